import json
import shutil
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

import hisisso as hs
from hisisso import HisissoWarning, InputError, Unit
from hisisso.jobs import read_job, run_job

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore:The table mixes", "ignore:.*its keys are those of"
)

GENERATED = pd.DataFrame(
    np.random.default_rng(0).uniform(1, 3, (12, 3)).round(3),
    pd.Index([f"s{i}" for i in range(12)], name="name"),
    ["a", "b", "c"],
)
GENERATED.insert(0, "E", 2 * GENERATED["a"] * GENERATED["b"] - 3 * GENERATED["c"] + 1)
FORTRAN = "nsample=12 ! rows\nnsf= 3\nops='(+)(*)'\nfcomplexity=1\nnf_sis=10\n"
SISSOPP = {"property_key": "E", "desc_dim": 2, "n_sis_select": 10, "max_rung": 1}


@pytest.fixture
def fortran(tmp_path):
    def write(lines="", table=GENERATED, base=FORTRAN):
        table.to_csv(tmp_path / "train.dat", sep=" ")
        (tmp_path / "SISSO.in").write_text(base + lines.replace("; ", "\n"))
        return tmp_path / "SISSO.in"

    return write


@pytest.fixture
def sissopp(tmp_path):
    def write(table=GENERATED, **settings):
        table.to_csv(tmp_path / "data.csv")
        text = json.dumps(SISSOPP | settings, indent=1).replace("{", "{ // note\n/* a\nb */", 1)
        (tmp_path / "sisso.json").write_text(text)
        return tmp_path / "sisso.json"

    return write


def test_fortran_keys_become_settings(fortran):
    path = fortran(
        "desc_dim=3; nf_sis=5,6,7; fcomplexity=2; ops='(|-|)(scd)','(^-1)'; fmax_max=1.0D4; "
        "fit_intercept=.FALSE.; metric= 'MaxAE'; nmodel=4; funit=(1:2)"
    )
    found = read_job(path).estimator
    assert (found.dimension, found.n_select, found.rung, found.max_complexity) == (
        3,
        [5, 6, 7],
        2,
        2,
    )
    assert found.operators == [["abs_diff", "cauchy"], ["inv"]]
    assert (found.search, found.n_residuals, found.fit_intercept) == ("classic", 1, False)
    assert found.ranking == hs.Ranking(4, "max_error", "equal", "variance", "never")
    assert found.rules == hs.Rules(
        True, True, 1e-3, 1e4, True, positive_roots=True, constant_operands=True
    )
    assert found.units == {"a": Unit.parse("u1"), "b": Unit.parse("u1"), "c": Unit()}


@pytest.mark.parametrize(
    ("lines", "depth"),
    [
        ("fcomplexity=0", (0, None)),
        ("", (2, None)),
        ("fcomplexity=4", (3, 4)),
        ("fcomplexity=7", (3, None)),
        ("rung=3; maxcomplexity=3", (3, 3)),
        ("rung=1; maxcomplexity=7", (1, None)),
    ],
)
def test_depth_and_complexity_in_both_generations(fortran, lines, depth):
    found = read_job(fortran(lines, base="nsample=12\nnsf=3\nopset='(+)'\n")).estimator
    assert (found.rung, found.max_complexity) == depth


def test_a_unit_file_overrides_the_groups(fortran, tmp_path):
    (tmp_path / "feature_units").write_text("1 0\n0.5 -1.0\n0 0.333\n")
    units = read_job(fortran("funit=(1:2)(3:3)")).estimator.units
    assert list(units.values()) == [Unit.parse(u) for u in ("u1", "u1^(1/2)/u2", "u2^(1/3)")]


def test_tasks_and_classes_come_from_row_order(fortran):
    job = read_job(fortran("ptype=2; ntask=2; nsample=(2,3),(4,3)", GENERATED.drop(columns="E")))
    assert job.y.tolist() == [1, 1, 2, 2, 2, 1, 1, 1, 1, 2, 2, 2]
    assert job.X[job.estimator.task].tolist() == [1] * 5 + [2] * 7
    assert isinstance(job.estimator, hs.SISSOClassifier)


def test_smaller_counts_run_with_a_warning(fortran):
    with pytest.warns(HisissoWarning, match="first (10 of the 12 rows|2 of the 3 feature)"):
        job = read_job(fortran(), {"nsample": 10, "nsf": 2})
    pd.testing.assert_frame_equal(job.X, GENERATED.iloc[:10, 1:3])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("nsample=13", "asks for 13 rows of data, but .* has 12"),
        ("nsf=4", "asks for 4 feature columns, but .* has 3"),
        ("nsample=N1,N2,...", "unfilled template"),
        ("ntask=2", "each of the 2"),
        ("npf_must=2", "npf_must=2 asks for"),
        ("nreaction=3", "nreaction=3 asks for"),
        ("ffdecorr=.true.; decorr_theta=0.9", "ffdecorr=.true. asks for"),
        ("fmax_max=1e-4", "fmax_max=1e-4 must be a number, 0.001 or more"),
        ("desc_dim=two", "desc_dim=two"),
        ("desc_dim=3; nf_sis=5,6", "2 sizes"),
        ("funit=(2)", "range"),
    ],
)
def test_fortran_refusals(fortran, lines, message):
    with pytest.raises(InputError, match=message):
        read_job(fortran(lines))


@pytest.mark.parametrize(
    ("lines", "warning", "setting", "value"),
    [
        ("method_so='L1L0'", "method_so='L1L0' runs as L0", "search", "classic"),
        ("ops='()(+)'", r"'\(\)' in ops is no operator", "operators", ["add"]),
        ("ops='(+)(sqr)'", r"Did you mean '\(sqrt\)'", "operators", ["add"]),
        ("ops=(/)(+)", "Fortran would stop at the /", "operators", ["div", "add"]),
        ("ops='(+)','(*)'", "only 1 are used", "operators", [["add"]]),
        ("desc_dim=3  terms, at most", "followed by 'terms, at most'", "dimension", 3),
        ("nf_sis=7 # or 9, later", "followed by '# or 9, later'", "n_select", 7),
        ("desc_dim=11", "desc_dim=11 is lowered to 10, the most that 12 rows", "dimension", 10),
        ("nmodel=120000", "nmodel=120000 is lowered to 100,000", "dimension", 2),
        ("funit=(2:1)", "runs backwards", "units", dict.fromkeys("abc", Unit())),
    ],
)
def test_what_fortran_runs_gets_a_warning(fortran, lines, warning, setting, value):
    with pytest.warns(HisissoWarning, match=warning):
        assert getattr(read_job(fortran(lines)).estimator, setting) == value


@pytest.mark.parametrize(
    ("lines", "setting", "value"),
    [
        ("ops='(+),(-),(*)'", "operators", ["add", "sub", "mul"]),
        ("ntask=2; nsample=2*6; scmt=T", "shared_signs", True),
        ("ffdecorr=.true.", "dimension", 1),
    ],
)
def test_fortrans_ways_to_write_a_value(fortran, lines, setting, value):
    assert getattr(read_job(fortran(lines)).estimator, setting) == value


@pytest.mark.parametrize(
    ("lines", "version", "expected"),
    [
        ("opset='(+)'; maxcomplexity=3", "3.0", (1, 1, 1, 1e-8)),
        ("opset='(+)'; fcomplexity=3", "3.1", (1, 2, 20, 1e-3)),
        ("ops='(+)'; nmodels=5", "3.2 or 3.3", (1, 2, 20, 1e-3)),
        ("ops='(+)'; nmodels=5; fstore=1", None, (2, 2, 50000, 1e-3)),
    ],
)
def test_a_file_gets_the_defaults_of_its_version(fortran, lines, version, expected):
    named = pytest.warns(HisissoWarning, match=f"version {version}, so.*desc_dim=1")
    with named if version else nullcontext():
        found = read_job(fortran(lines, base="nsample=12\nnsf=3\n")).estimator
    assert (found.dimension, found.rung, found.n_select, found.rules.min_magnitude) == expected


def test_classes_without_a_hull_are_named_by_task(fortran):
    lines = "ptype=2; ntask=2; nsample=(3,3),(3,3); isconvex=(1,1),(0,1)"
    with pytest.warns(HisissoWarning, match="cannot enclose a class"):
        job = read_job(fortran(lines, GENERATED.drop(columns="E")))
    assert job.estimator.nonconvex == {1: [], 2: [1]}


def test_all_columns_of_a_unit_file_are_used_and_shown(fortran, tmp_path, command):
    path = fortran()
    (tmp_path / "feature_units").write_text("1 0 length\n1 -1 speed\n1 0\n")
    with pytest.warns(HisissoWarning, match="Fortran would read only 1"):
        assert read_job(path).estimator.units["b"] == Unit.parse("u1/u2")
    assert "  u1: a, c\n  u1/u2: b\n" in command("run SISSO.in -o out").out


def test_a_constant_column_is_an_operand(fortran):
    table = GENERATED.assign(c=0.4, E=np.exp(-GENERATED["a"] / 0.4))
    job = read_job(fortran("ops='(/)(exp-)'; fcomplexity=2; desc_dim=1", table))
    assert str(job.estimator.fit(job.X, job.y).model_.descriptors[0]) == "exp(-a/c)"


def test_no_fault_of_predict_dat_stops_the_search(fortran, tmp_path):
    path = fortran()
    (tmp_path / "predict.dat").write_text("name E a b c\nnew xxx 1 2 3\n")
    assert (read_job(path).X_test.shape, read_job(path).y_test) == ((1, 3), None)
    (tmp_path / "predict.dat").write_text("name E a b c\nnew 0 1 xxx 3\n")
    with pytest.warns(HisissoWarning, match="predict.dat is not predicted.*column 'b'"):
        assert read_job(path).X_test is None


def test_a_refusal_names_the_files_own_keys(fortran, sissopp, tmp_path):
    huge = "nsample=12; nsf=3; opset='(+)(*)(/)'; rung=3; subs_sis=900000; desc_dim=4"
    job = read_job(fortran(huge, base=""))
    assert "Lower subs_sis or desc_dim" in job.plan().refusal
    with pytest.raises(InputError, match=r"SISSO\.in: .*Lower subs_sis or desc_dim"):
        run_job(job, tmp_path)
    job = read_job(sissopp(max_feat_cross_correlation=0.9))
    job.estimator.set_params(search="refined")
    with pytest.raises(InputError, match="max_feat_cross_correlation applies to the classic"):
        run_job(job, tmp_path)


def test_parametric_operators_are_tuned(sissopp, tmp_path):
    table = GENERATED.assign(E=5 * np.exp(-0.7 * GENERATED["b"]))
    run_job(read_job(sissopp(table, opset=["mult"], param_opset=["exp"])), tmp_path)
    assert hs.load(tmp_path / "model.json").formula == "5*exp(-0.7*b)"


def test_a_bad_cell_is_named(fortran):
    table = GENERATED.astype(object)
    table.loc["s3", "b"] = "NaN"
    with pytest.raises(InputError, match=r"train\.dat, row 5 \(s3\), column 'b'"):
        read_job(fortran(table=table))


def test_sissopp_keys_become_settings(sissopp):
    path = sissopp(
        GENERATED.assign(task=["x", "y"] * 6),
        opset=["mult", "six_pow"],
        fix_intercept=True,
        n_residual=3,
        max_leaves=4,
        calc_type="log_regression",
        leave_out_inds=[0, 5],
        leave_out_frac=0.5,
    )
    job = read_job(path)
    found = job.estimator
    assert (found.operators, found.fit_intercept, found.link) == (["mul", "sixth"], False, "log")
    assert (found.task, found.n_residuals, found.ranking.n_models) == ("task", 3, 3)
    assert found.rules == hs.Rules(
        False, False, 1e-50, 1e50, False, 4, convert_units=False, ban_self_products=True
    )
    assert (list(job.y_test.index), len(job.X)) == (["s0", "s5"], 10)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"param_opset": ["exp"], "calc_type": "classification"}, "param_opset.*does not offer"),
        ({"loss_type": "silhouette"}, "loss_type"),
        ({"leave_out_inds": [12]}, "count from 0"),
        ({"property_key": "e"}, "Did you mean 'E'"),
        ({"data_file": "a//b.csv"}, "a/b.csv, which is not a file"),
        ({"opset": ["mul"]}, "Did you mean 'mult'"),
    ],
)
def test_sissopp_refusals(sissopp, settings, message):
    with pytest.raises(InputError, match=message):
        read_job(sissopp(**settings))


def test_a_mistyped_key_is_named(sissopp):
    with pytest.warns(HisissoWarning, match="n_residuals. Did you mean 'n_residual'"):
        read_job(sissopp(n_residuals=3))


def test_results_hold_the_planted_law_and_are_not_replaced_unasked(fortran, tmp_path):
    path, out = fortran(), tmp_path / "out"
    GENERATED.iloc[:3].to_csv(tmp_path / "predict.dat", sep="\t")
    run_job(read_job(path), out)
    np.testing.assert_allclose(hs.load(out / "model.json").predict(GENERATED), GENERATED["E"])
    test = hs.read_table(out / "dim2_test.csv")
    np.testing.assert_allclose(test["predicted E"], GENERATED["E"][:3])
    assert test.shape == (3, 4)
    assert hs.read_table(out / "dim1_ranking.csv", label="rank")["rmse"].is_monotonic_increasing
    (out / "model.json").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        run_job(read_job(path), out)
    assert (out / "model.json").read_text() == "mine"
    run_job(read_job(path), out, overwrite=True)
    assert hs.load(out / "model.json").dimension == 2


def test_several_tasks_are_each_predicted(fortran, tmp_path, command):
    table = GENERATED.assign(E=GENERATED["E"] * np.repeat([1, -2], 6))
    GENERATED.iloc[:2].to_csv(tmp_path / "predict.dat", sep=" ")
    run_job(read_job(fortran("ntask=2; nsample=6,6", table)), tmp_path)
    predicted = hs.read_table(tmp_path / "dim2_test.csv")["predicted E"]
    np.testing.assert_allclose(predicted, np.outer([1, -2], GENERATED["E"][:2]).ravel())
    assert command("predict model.json predict.dat -o again.csv").code == 0
    again = pd.read_csv(tmp_path / "again.csv")
    np.testing.assert_allclose(again["predicted E"], predicted)
    assert again["task"].tolist() == [1, 1, 2, 2]


def test_an_input_is_never_replaced(sissopp, tmp_path):
    path = sissopp().rename(tmp_path / "model.json")
    with pytest.raises(InputError, match="is an input"):
        run_job(read_job(path), tmp_path, overwrite=True)


def test_the_steel_job_has_the_wrong_count(data_dir):
    path = data_dir / "jobs/steel_fatigue/SISSO.in"
    with pytest.raises(InputError, match=r"473 rows.*has 437"):
        read_job(path)
    assert read_job(path, {"nsample": 437}).X.shape == (437, 21)


def test_the_alloy_job_runs_with_its_decorrelation_turned_off(data_dir, tmp_path):
    job = read_job(data_dir / "jobs/alloy_yield/SISSO.in")
    assert run_job(job, tmp_path)["dimension"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("layout", ["", "regression_multitask", "classification_multitask"])
def test_templates_are_named_as_such(data_dir, tmp_path, layout):
    folder = data_dir / "jobs/fortran_templates"
    if layout:
        shutil.copyfile(folder / "SISSO.in", tmp_path / "SISSO.in")
        shutil.copyfile(folder / f"train.dat_{layout}", tmp_path / "train.dat")
    with pytest.raises(InputError, match="unfilled template"):
        read_job((tmp_path if layout else folder) / "SISSO.in")


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("octet/sisso-reg.json", [0.125912, 0.0931541, 0.0725522, 0.0588116]),
        ("exfoliation/rung_1/sisso.json", [0.512441, 0.494782, 0.481847]),
    ],
)
def test_real_jobs_match_sissopp(data_dir, tmp_path, name, published):
    ratios = run_job(read_job(data_dir / "jobs" / name), tmp_path)["rmse"].to_numpy() / published
    assert ratios[0] < 1 + 1e-5
    assert ratios.max() < 1.02


def test_the_octet_classification_job_runs(data_dir, tmp_path):
    job = read_job(data_dir / "jobs/octet/sisso-clf.json")
    run_job(job, tmp_path)
    assert (hs.load(tmp_path / "model.json").predict(job.X) == job.y).mean() > 0.95
