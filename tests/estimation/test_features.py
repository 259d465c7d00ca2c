"""Leaking columns, gaps and categories, in Python and through the command."""

import numpy as np
import pandas as pd
import pytest

import hisisso as hs
from formulas import exported
from hisisso import HisissoWarning, InputError, UndefinedWarning
from hisisso.validation import compare, nested_cv

pytestmark = pytest.mark.filterwarnings("ignore::hisisso.HisissoWarning")


def quick(**settings):
    return hs.SISSORegressor(**{"dimension": 2, "rung": 1} | settings)


@pytest.fixture
def table():
    random = np.random.default_rng(1)
    a, b = random.uniform(1, 3, (2, 30))
    columns = {"a (AA)": a, "b (eV)": b, "gap (eV)": 1 + 2 * a * b}
    return pd.DataFrame(columns, pd.Index([f"m{i}" for i in range(30)], name="material"))


def split(table):
    return table.drop(columns="gap (eV)"), table["gap (eV)"]


def features(table, **settings):
    return quick(**settings).problem(*split(table)).inputs


WHOLE, SMALL = np.arange(30), np.linspace(0.1, 0.3, 30)
LEAKS = {
    "k": WHOLE + 1,
    "order": WHOLE * 7 % 30,
    "SampleID": WHOLE // 2 + 100,
    "run no.": WHOLE * 3 + 5,
    "Unnamed: 0": WHOLE * 2,
    "note": ["ok", "redo"] * 15,
    **dict.fromkeys(["gap_err (meV)", "SD(gap)", "sigma_gap", "gap ±", "uncertainty (eV)"], SMALL),
}
NO_LEAKS = {
    "Z": WHOLE + 21,
    "t (h)": WHOLE,
    "Row": WHOLE % 4 + 2,
    "acid": WHOLE * 2,
    **dict.fromkeys(["refractive index", "sigma", "gap_PBE (eV)", "sigma_gap (MPa)", "Se"], SMALL),
}


@pytest.mark.parametrize("header", LEAKS)
def test_a_leaking_column_is_no_feature_unless_named(table, header):
    table.insert(1, header, LEAKS[header])
    with pytest.warns(HisissoWarning, match="No features, unless"):
        assert features(table) == ("a", "b")
    assert len(features(table, features=["a", header])) == 2


@pytest.mark.parametrize("header", NO_LEAKS)
def test_columns_that_only_resemble_leaks_are_features(table, header):
    assert len(features(table.assign(**{header: NO_LEAKS[header]}))) == 3


def test_a_baseline_takes_text_but_no_leaks(table):
    X, y = split(table.assign(k=WHOLE, phase=["a", "b"] * 15))
    assert hs.baselines.RandomForest().problem(X, y).inputs == ("a", "b", "phase")


def test_classes_may_look_like_numbers(table):
    X, y = split(table)
    bins = np.where(y < 9, "0-9", ">9")
    assert hs.SISSOClassifier(1, 1).fit(X, bins).predict(X).tolist() == bins.tolist()


def test_the_only_variable_may_count_the_rows():
    fitted = quick().fit(pd.DataFrame({"n": WHOLE + 1}), (WHOLE + 1.0) ** 2)
    assert fitted.model_.columns == ("n",)


def test_summaries_in_any_frame_are_left_out(table):
    whole = pd.concat([table, table.agg(["mean", "std"]).set_axis(["x", "y"])])
    with pytest.warns(HisissoWarning, match="left out row 'x': the mean"):
        assert len(quick().problem(*split(whole)).y) == 30
    assert len(quick().problem(*split(whole), sample_weight=1).y) == 32


@pytest.mark.parametrize("in_cells", [True, False])
def test_errors_weight_the_fit(command, table, in_cells):
    errors = np.where(WHOLE < 5, 1e4, 0.01)
    table["gap (eV)"] += 3.0 * (WHOLE < 5)
    expected = quick(dimension=1).fit(*split(table), sample_weight=errors**-2).model_
    cells = [f"{value!r} ± {error}" for value, error in zip(table["gap (eV)"], errors, strict=True)]
    table.assign(**{"gap (eV)": cells} if in_cells else {"gap_sd": errors}).to_csv("t.csv")
    assert command("fit t.csv -t gap --rung 1 --dimension 1 --weight-by-errors -o m.json").code == 0
    assert hs.load("m.json").predict(table) == pytest.approx(expected.predict(table))
    assert expected.coefficients == pytest.approx([2])
    table.to_csv("t.csv")
    assert "one set of errors" in command("fit t.csv -t gap --weight-by-errors").err


@pytest.fixture
def gappy(table):
    table.iloc[[2, 5], 0] = table.iloc[7, 1] = table.iloc[9, 2] = np.nan
    return table


def test_one_message_lists_all_gaps(gappy):
    listed = r"'m2', 'm5', column 'a .*'m7', column 'b .*'m9', column 'gap .*gaps='drop'.*'fill'"
    with pytest.raises(InputError, match=listed):
        quick().fit(*split(gappy))


def test_dropping_equals_a_table_without_those_rows(gappy):
    with pytest.warns(HisissoWarning, match="4 row.s. are left out"):
        fitted = quick(gaps="drop").fit(*split(gappy))
    assert fitted.model_ == quick().fit(*split(gappy.dropna())).model_
    rivals = {"ours": quick(gaps="drop"), "filled": quick(gaps="fill")}
    cv = [(np.arange(20), np.arange(20, 30)), (np.arange(10, 30), np.arange(10))]
    for result in compare(rivals, *split(gappy), cv=cv).values():
        assert result.predictions["row"].tolist() == [0, 1, 3, 4, 6, 8, *range(20, 30)]
        assert result.predictions.index[2] == "m3"


def test_a_saved_model_fills_as_in_training(gappy, tmp_path):
    known = gappy.dropna(subset="gap (eV)")
    filled = known.fillna(known.median())
    quick(gaps="fill").fit(*split(gappy)).model_.save(tmp_path / "m.json")
    model, expected = hs.load(tmp_path / "m.json"), quick().fit(*split(filled)).predict(filled)
    in_nm = known.assign(**{"a (nm)": known["a (AA)"] / 10}).drop(columns="a (AA)")
    for predict in (model.predict, exported(model)):
        assert predict(known) == pytest.approx(expected)
        assert predict(in_nm) == pytest.approx(expected)


def test_each_fold_fills_from_its_own_training_rows(gappy):
    known = gappy.dropna(subset="gap (eV)")
    result = nested_cv(quick(gaps="fill"), *split(gappy), inner_cv=None)
    for fold, model in enumerate(result.models, 1):
        medians = known.drop(result.predictions.query(f"fold == {fold}").index).median()
        for leaf in model.leaves:
            assert leaf.coding.fill == medians[f"{leaf.name} ({leaf.unit})"]
    assert np.isfinite(result.rmse)


@pytest.mark.parametrize(
    "estimator",
    [
        hs.HierarchicalRegressor(quick(gaps="fill"), "auto"),
        hs.EnsembleRegressor(quick(gaps="fill"), 6),
        hs.FormulaRegressor("c*a*b", ["c"], gaps="fill"),
    ],
)
def test_every_driver_fills(gappy, estimator):
    X, y = split(gappy)
    assert np.corrcoef(estimator.fit(X, y).predict(X), y.fillna(y.mean()))[0, 1] > 0.8
    assert hs.key_parameters(estimator, X)["share"].sum() == pytest.approx(1)


@pytest.mark.parametrize(("policy", "rows"), [("drop", 26), ("fill", 29)])
def test_gaps_through_the_command(command, gappy, policy, rows):
    gappy.to_csv("t.csv")
    options = f"t.csv -t gap --rung 1 --dimension 2 --gaps {policy}"
    assert f"on {rows} rows" in command(f"fit {options} -o m.json").out
    assert hs.load("m.json") == quick(gaps=policy).fit(*split(gappy)).model_
    assert f"on {rows} rows" in command(f"validate {options} --inner-folds 0").out


@pytest.fixture
def phases(table):
    table["phase"] = ["fcc", "bcc", "None"] * 10
    table["gap (eV)"] += 5 * (table["phase"] == "fcc")
    return table


def test_a_named_text_column_becomes_indicators(phases, tmp_path):
    quick(features=["a", "b", "phase"]).fit(*split(phases)).model_.save(tmp_path / "m.json")
    model = hs.load(tmp_path / "m.json")
    assert "5*`phase=fcc`" in model.formula
    assert set(model.columns) == {"a", "b", "phase"}
    new = phases[:3].assign(phase=["fcc", " bcc", "hcp"])
    expected = [*phases["gap (eV)"][:2], np.nan]
    with pytest.warns(UndefinedWarning, match="row 'm2': phase is none of the categories"):
        assert model.predict(new) == pytest.approx(expected, nan_ok=True)
    assert exported(model)(new) == pytest.approx(expected, nan_ok=True)
    with pytest.raises(InputError, match="'m0', column 'phase' is missing"):
        model.predict(new.assign(phase=None))


def test_categories_in_other_estimators(phases):
    X, y = split(phases)
    for estimator in (
        hs.FormulaRegressor("1 + 2*a*b + c*`phase=fcc`", ["c"]),
        hs.GeneticRegressor(generations=30, features=list(X), units=None, random_state=0),
        hs.EnsembleRegressor(quick(features=list(X)), 6),
    ):
        assert estimator.fit(X, y).predict(X) == pytest.approx(y.to_numpy(), rel=1e-4)


def test_categories_through_the_command(command, phases):
    phases.assign(ID=WHOLE + 7).to_csv("t.csv")
    done = command("fit t.csv -t gap --rung 1 --dimension 2 -f *,phase -o m.json")
    assert "`phase=fcc`" in done.out
    assert "ID (an ID)" in done.out
    phases.assign(phase="hcp").to_csv("new.csv")
    assert "none of the categories" in command("predict m.json new.csv").out


def test_polars_frames(phases):
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(phases.to_dict("list"))
    X, y = frame.drop("gap (eV)"), frame.select("gap (eV)")
    for target in (y, y.to_series()):
        model = quick(features=X.columns).fit(X, target).model_
        assert (model.target, str(model.unit)) == ("gap", "eV")
    assert hs.candidates.rank(model, X).index[0] == phases["gap (eV)"].argmin()
    assert exported(model)(X) == pytest.approx(phases["gap (eV)"].to_numpy())
    assert nested_cv(quick(), X, y, inner_cv=None).header == "gap (eV)"


def test_a_constant_column_builds_nothing_where_units_are_ignored():
    X = pd.DataFrame({"E (eV)": np.arange(1.0, 10), "kT (eV)": 0.3})
    with pytest.warns(hs.HisissoWarning, match="left out of the features: 'kT"):
        problem = hs.SISSORegressor(units=None).problem(X, X["E (eV)"] ** 2)
    assert len(problem.primaries) == 1
