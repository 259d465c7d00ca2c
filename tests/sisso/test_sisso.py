import pickle
import signal
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import oracles
from hisisso import (
    HierarchicalRegressor,
    HisissoWarning,
    InputError,
    Ranking,
    Rules,
    SISSORegressor,
    Transfer,
    Unit,
    read_table,
)
from spaces import generated, make_rows

SEARCHES = pytest.mark.parametrize("search", ["classic", "refined"])
HEADERS = ["r (AA)", "s (AA)", "E (eV)", "F (eV)", "n"]


@pytest.fixture
def table():
    return pd.DataFrame(generated("positive", 5, 80).T, columns=HEADERS)


@pytest.fixture
def y(table):
    r, s, E, F, n = table.to_numpy().T
    noise = np.random.default_rng(1).normal(0, 0.05, len(table))
    return pd.Series(3 + np.tanh(r * E / (s * F)) + np.sqrt(n) * r + noise, name="a (AA)")


def best(estimator, score="rmse"):
    return estimator.models_.query("rank == 1")[score].to_numpy()


@parametrize_with_checks(
    [SISSORegressor(2, 1, n_select=5, search=search) for search in ("refined", "classic")]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_residuals", [1, 6])
@pytest.mark.parametrize("fitting", ["plain", "origin", "weights", "log"])
def test_the_classic_search_equals_the_naive_method(table, y, fitting, n_residuals):
    rows, operators, X = make_rows(80, fitting), "add mul div sqrt", table.to_numpy()[:, :4]
    fitted = SISSORegressor(
        operators=operators,
        n_select=7,
        n_residuals=n_residuals,
        search="classic",
        link="log" if rows.log_link else "identity",
        fit_intercept=rows.intercept,
        ranking=Ranking(n_models=5),
    ).fit(X, y, rows.weights)
    terms = oracles.enumerate_terms(X.T, oracles.Grammar([operators] * 2), rows)
    target = np.log(y.to_numpy()) if rows.log_link else y.to_numpy()
    spread = np.sqrt(np.average(oracles.least_squares(X.T[:0], target, rows) ** 2, 0, rows.weights))
    expected = [
        losses[:5] for losses in oracles.classic_sisso(terms, target, rows, 3, 7, n_residuals)
    ]
    errors = fitted.models_["log_rmse" if rows.log_link else "rmse"]
    np.testing.assert_allclose(errors, spread * np.ravel(expected), rtol=1e-8)


def test_the_reference_job_of_fortran_sisso(data_dir):
    table = read_table(data_dir / "perovskites_a0" / "cubic_perovskites.csv")
    y = table.pop("lat (AA)")
    operators = "add sub mul div abs_diff inv square cube sqrt cbrt"
    fitted = SISSORegressor(operators=operators, n_select=100, n_residuals=1, search="classic")
    errors = best(fitted.fit(table, y))
    np.testing.assert_allclose(errors, [0.1064214, 0.0871897, 0.0751567], atol=1e-7)
    assert set(fitted.models_["model"][0].columns) == {"rS_A", "rS_B", "Z_B", "rP_B"}


@SEARCHES
@pytest.mark.parametrize("link", ["identity", "log"])
def test_every_listed_model_has_its_listed_errors(table, y, search, link):
    fitted = SISSORegressor(search=search, link=link, n_select=20).fit(table, y)
    models = fitted.models_
    assert list(models["dimension"]) == [1] * 10 + [2] * 10 + [3] * 10
    assert fitted.model_ is models["model"][20]
    misses = np.array([model.predict(table) - y for model in models["model"]])
    np.testing.assert_allclose(models["rmse"], np.sqrt((misses**2).mean(axis=1)), rtol=1e-7)
    np.testing.assert_allclose(models["max_error"], np.abs(misses).max(axis=1), rtol=1e-7)
    assert fitted.stats_.screened >= 3 * fitted.stats_.expressions > fitted.stats_.stored


@SEARCHES
@pytest.mark.parametrize(
    ("kind", "law", "complexity"),
    [
        ("positive", lambda a, b, c: 2 - 3 * a, 0),
        ("positive", lambda a, b, c: 1e6 + np.sqrt(a) / (b + c), 3),
        ("positive", lambda a, b, c: 1e-200 * np.exp(-a) * b, 2),
        ("positive", lambda a, b, c: a / (b - c), 2),
        ("signed", lambda a, b, c: 5 + np.cbrt(a) / c, 2),
        ("signed", lambda a, b, c: np.log(np.abs(a - c)), 2),
        ("heavy", lambda a, b, c: np.sqrt(a * b), 2),
    ],
    ids=["linear", "offset", "tiny", "pole", "signed pole", "logarithm", "heavy tail"],
)
def test_a_one_term_law_comes_back_as_one_term(search, kind, law, complexity):
    X, fresh = np.hsplit(generated(kind, 4, 200), 2)
    model = SISSORegressor(search=search).fit(X.T, law(*X[:3])).model_
    assert (model.dimension, model.complexity) == (1, complexity)
    np.testing.assert_allclose(model.predict(fresh.T), law(*fresh[:3]), rtol=1e-7)


@SEARCHES
def test_a_two_term_law_with_its_coefficients(table, search):
    r, s, E, _, n = table.to_numpy().T
    fitted = SISSORegressor(4, search=search).fit(table, 0.5 + 2 * r * E - 7 * n / (r + s))
    assert sorted(fitted.model_.coefficients) == pytest.approx([-7, 2])
    assert fitted.model_.intercept == pytest.approx(0.5)


@SEARCHES
def test_a_power_law(table, search):
    r, s, E, *_ = table.to_numpy().T
    fitted = SISSORegressor(4, 1, link="log", search=search).fit(
        table, 5 * (r + s) ** -3.5 * E**0.7
    )
    assert sorted(fitted.model_.coefficients) == pytest.approx([-3.5, 0.7])
    assert np.exp(fitted.model_.intercept) == pytest.approx(5)


@SEARCHES
@pytest.mark.parametrize("link", ["identity", "log"])
def test_metres_and_angstroms_give_the_same_formulas(table, y, search, link):
    metres = table * [1e-10, 1e-10, 1.6e-19, 1.6e-19, 1]
    metres.columns = ["r (m)", "s (m)", "E (J)", "F (J)", "n"]
    estimator = SISSORegressor(search=search, link=link, n_select=25)
    ours = clone(estimator).fit(table, y).models_
    theirs = estimator.fit(metres, (y * 1e-10).rename("a (m)")).models_
    np.testing.assert_allclose(theirs["rmse"], ours["rmse"] * 1e-10, rtol=1e-7)
    for first, second in zip(ours["model"], theirs["model"], strict=True):
        assert list(map(str, first.descriptors)) == list(map(str, second.descriptors))


@SEARCHES
def test_the_answer_does_not_depend_on_the_threads(table, y, search):
    one, many = (
        SISSORegressor(4, search=search, n_select=30, units=None, n_jobs=n_jobs).fit(table, y)
        for n_jobs in (1, 4)
    )
    pd.testing.assert_frame_equal(
        one.models_.iloc[:, :-1], many.models_.iloc[:, :-1], check_exact=True
    )


def test_units_and_rules_decide_what_can_be_found(table):
    def error(y, **settings):
        return best(SISSORegressor(1, **settings).fit(table, y.to_numpy()))[0]

    mixed = np.exp(table["r (AA)"] - table["E (eV)"])
    assert error(mixed, units=None) < 1e-12 < 0.01 < error(mixed)
    decay = np.exp(-table["r (AA)"])
    assert error(decay, rules=Rules(functions_take_units=True)) < 1e-12 < 1e-4 < error(decay)
    triple = table.iloc[:, :3].prod(axis=1)
    assert error(triple) < 1e-12
    for limit in ({"max_complexity": 1}, {"rung": 1}, {"operators": [["mul"], ["sqrt"]]}):
        assert error(triple, **limit) > 0.1
    for rules in (Rules(max_leaves=2), Rules(max_magnitude=3), Rules(min_magnitude=30)):
        assert error(triple, rules=rules) > 0.1


def test_an_overridden_unit_accepts_the_header_that_it_overrode(table, y):
    units = {"r": "AA_bond", "E": "eV_gap"}
    fitted = SISSORegressor(3, 1, units=units).fit(table, y, candidates=table)
    assert fitted.model_.column_units["r"] == Unit.parse("AA_bond")
    assert fitted.score(table, y) > 0.9
    with pytest.raises(InputError, match="is in nm"):
        fitted.predict(table.rename(columns={"r (AA)": "r (nm)"}))
    transfers = [Transfer("size", fitted.model_)]
    deep = HierarchicalRegressor(SISSORegressor(1, 1), 1, transfers=transfers).set_params(
        estimator__units=units
    )
    assert deep.fit(table, y.rename("b (AA)")).score(table, y) > 0.9


@SEARCHES
def test_descriptors_are_defined_on_the_candidates(table, search):
    y, candidates = np.log(table["n"].to_numpy()), table.assign(n=-table["n"])
    fitted = SISSORegressor(search=search).fit(table, y, candidates=candidates)
    assert all(np.isfinite(model.predict(candidates)).all() for model in fitted.models_["model"])


@pytest.mark.parametrize("link", ["identity", "log"])
def test_ranking_by_the_largest_error(table, y, link):
    estimator = SISSORegressor(1, 1, search="classic", link=link)
    every = clone(estimator).set_params(ranking=Ranking(1000)).fit(table, y).models_
    ranked = estimator.set_params(ranking=Ranking(metric="max_error")).fit(table, y).models_
    np.testing.assert_allclose(ranked["max_error"], np.sort(every["max_error"])[:10])
    assert list(ranked["formula"]) != list(every["formula"][:10])


@SEARCHES
def test_a_small_space_gives_fewer_terms_and_says_so(table, y, search):
    with pytest.warns(HisissoWarning, match="only 2 independent"):
        fitted = SISSORegressor(3, 1, operators="add sub", search=search).fit(table.iloc[:, :2], y)
    assert fitted.model_.dimension == 2


@SEARCHES
@pytest.mark.parametrize(
    ("settings", "message"),
    [({"rules": Rules(min_magnitude=1e9)}, "within the rules"), ({"link": "log"}, "positive")],
)
def test_an_empty_space_is_explained(table, y, search, settings, message):
    with pytest.raises(InputError, match=f"No expression.*{message}"):
        SISSORegressor(rung=0, search=search, **settings).fit(-table, y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dimension": 0}, "dimension must be a whole number from 1 to 12"),
        ({"dimension": 2.5}, "dimension must"),
        ({"rung": -1}, "rung must"),
        ({"rung": 5}, "Lower rung"),
        ({"max_complexity": -1}, "max_complexity must"),
        ({"operators": "add sqr"}, "no operator 'sqr'.*sqrt"),
        ({"operators": ["pow"]}, "no operator 'pow'"),
        ({"operators": 3}, "operators must"),
        ({"operators": [["add"]]}, "1 lists, but rung=2"),
        ({"n_select": 0}, "n_select must"),
        ({"n_select": [5, 5]}, "2 sizes, but dimension=3"),
        ({"n_select": "all"}, "n_select must"),
        ({"n_select": 5000, "dimension": 8}, "Lower n_select"),
        ({"n_residuals": 0}, "n_residuals must"),
        ({"search": "clasic"}, "search must.*classic"),
        ({"link": "logit"}, "link must"),
        ({"fit_intercept": "no"}, "fit_intercept must"),
        ({"rules": {"max_leaves": 2}}, "rules must be hisisso.Rules"),
        ({"n_jobs": 0}, "n_jobs must"),
        ({"features": ["R"]}, "features.*'R'"),
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(table, y, settings, message):
    with pytest.raises(InputError, match=message):
        SISSORegressor(**settings).fit(table, y)


@pytest.mark.parametrize(
    ("group", "name", "value"),
    [
        (Rules, "min_magnitude", -1),
        (Rules, "max_magnitude", float("nan")),
        (Rules, "max_leaves", 0),
        (Rules, "ban_nesting", "no"),
        (Ranking, "n_models", 0),
        (Ranking, "metric", "mae"),
        (Ranking, "task_weighting", "same"),
    ],
)
def test_a_bad_grouped_setting_is_named(group, name, value):
    with pytest.raises(InputError, match=f"{name} must"):
        group(**{name: value})


def test_bad_input_is_named(table, y):
    with pytest.raises(InputError, match="dimension=3 needs at least 5 rows, but there are 4"):
        SISSORegressor().fit(table[:4], y[:4])
    with pytest.raises(InputError, match="positive target, but 'a' is 0 in row 6"):
        SISSORegressor(link="log").fit(table, y.mask(y.index == 6, 0))
    with pytest.raises(InputError, match="'a' is constant"):
        SISSORegressor().fit(table, y * 0)
    table.loc[11, "E (eV)"] = np.inf
    with pytest.raises(InputError, match="Row 11, column 'E"):
        SISSORegressor().fit(table, y)


def test_a_pickled_estimator_predicts_the_same(table, y):
    with warnings.catch_warnings(action="error"):
        fitted = SISSORegressor().fit(table, y)
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(copy.predict(table), fitted.predict(table))


def test_progress_is_shown_only_when_asked_for(table, y, capsys, monkeypatch):
    SISSORegressor().fit(table, y)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("tqdm.std.time", iter(range(10**6)).__next__)
    SISSORegressor(verbose=True).fit(table, y)
    out, err = capsys.readouterr()
    assert out == ""
    assert all(text in err for text in ("dimension 1: screening", "dimension 3: subsets", "left"))


INTERRUPTED = """
import signal
import numpy as np
from hisisso import SISSORegressor
from hisisso.sisso.shards.runner import Runner

signal.signal(signal.SIGINT, signal.default_int_handler)
shards = Runner._local_shards

def one_endless_shard(self, job, done, seconds):
    if self.steps == 10:
        print("searching", flush=True)
        job.run(0, job.items, 2)
    return shards(self, job, done, seconds)

Runner._local_shards = one_endless_shard
X = np.random.default_rng(0).uniform(1, 2, (40, 6))
estimator = SISSORegressor(5, n_select=[5, 5, 5, 5, 1500], search="classic")
try:
    estimator.fit(X[:, :5], X[:, 5])
except KeyboardInterrupt:
    print(estimator.model_.dimension, len(estimator.predict(X[:, :5])))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_the_engine_and_keeps_the_finished_dimensions():
    command = [sys.executable, "-c", INTERRUPTED]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "searching\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=120)[0] == "4 40\n"
        finally:
            process.kill()
