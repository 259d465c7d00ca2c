import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import oracles
from hisisso import InputError, Ranking, SISSORegressor
from spaces import generated, make_rows

SEARCHES = pytest.mark.parametrize("search", ["classic", "refined"])
OPERATORS = "add mul div sqrt"
ROWS = make_rows(70, "tasks")


@pytest.fixture
def table():
    table = pd.DataFrame(generated("positive", 4, 70).T, columns=list("abcd"))
    return table.assign(kind=np.array(["p", "q", "r"])[ROWS.tasks])


@pytest.fixture
def y(table):
    a, b, c, d = table[list("abcd")].to_numpy().T
    return np.choose(ROWS.tasks, [np.sin(a * b) + c, 3 * np.tanh(c / d) * a, 0.3 * b**d])


def descriptors(estimator):
    return [set(map(str, model.descriptors)) for model in estimator.models_["model"]]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("score", ["variance", "mean"])
@pytest.mark.parametrize("weighting", ["rows", "equal"])
def test_the_classic_search_equals_the_naive_method(table, y, weighting, score, weighted):
    given = make_rows(70, "weights").weights if weighted else np.ones(70)
    ranking = Ranking(4, task_weighting=weighting, task_score=score)
    fitted = SISSORegressor(
        operators=OPERATORS,
        n_select=6,
        n_residuals=3,
        search="classic",
        task="kind",
        ranking=ranking,
    ).fit(table, y, given if weighted else None)

    weights = given / np.bincount(ROWS.tasks, given)[ROWS.tasks] if weighting == "equal" else given
    rows = oracles.Rows(70, ROWS.tasks, weights)

    def screened(residual):
        """Under either weighting, screening takes the rows at their given weights."""
        squares = np.bincount(ROWS.tasks, given * residual**2)[ROWS.tasks]
        return residual * np.sqrt(given / weights / (squares if score == "mean" else 1))

    X = table[list("abcd")].to_numpy().T
    terms = oracles.enumerate_terms(X, oracles.Grammar([OPERATORS] * 2), rows)
    expected = [losses[:4] for losses in oracles.classic_sisso(terms, y, rows, 3, 6, 3, screened)]
    spread = np.sqrt(np.average(oracles.least_squares(X[:0], y, rows) ** 2, weights=weights))
    np.testing.assert_allclose(fitted.models_["rmse"], spread * np.ravel(expected), rtol=1e-8)
    error = np.sqrt(np.average((fitted.predict(table) - y) ** 2, weights=weights))
    assert error == pytest.approx(spread * expected[-1][0])


@SEARCHES
def test_one_descriptor_with_coefficients_for_each_task(table, search):
    slopes, intercepts = np.array([2.0, -2.0, 0.01]), np.array([1.0, 50.0, -3.0])
    y = slopes[ROWS.tasks] * table.eval("a * b / c").to_numpy() + intercepts[ROWS.tasks]
    fitted = SISSORegressor(task="kind", search=search).fit(table, y)
    np.testing.assert_allclose(fitted.model_.coefficients, slopes[:, None])
    np.testing.assert_allclose(fitted.model_.intercept, intercepts)
    np.testing.assert_allclose(fitted.predict(table[::-1]), y[::-1])


@SEARCHES
def test_a_descriptor_that_is_constant_in_a_task_has_no_slope_there(table, search):
    table.loc[ROWS.tasks == 1, "a"] = 2.0
    fitted = SISSORegressor(task="kind", search=search).fit(table, 3 * table["a"].to_numpy() ** 2)
    np.testing.assert_allclose(fitted.model_.coefficients, [[3], [0], [3]])
    np.testing.assert_allclose(fitted.model_.intercept, [0, 12, 0], atol=1e-12)


@SEARCHES
def test_a_single_task_is_an_ordinary_fit(table, y, search):
    plain = SISSORegressor(search=search, n_select=10).fit(table.drop(columns="kind"), y)
    tasked = clone(plain).set_params(task="kind").fit(table.assign(kind="p"), y)
    assert descriptors(tasked) == descriptors(plain)


@SEARCHES
def test_targets_with_gaps_are_tasks(table, y, search):
    features = table.drop(columns="kind")
    targets = pd.DataFrame({"u": y, "v": np.log(table["a"] + table["d"]) * table["b"]})
    targets.loc[::3, "u"] = targets.loc[::4, "v"] = np.nan
    stacked = features.join(targets).melt(list("abcd"), var_name="kind").dropna()
    wide = SISSORegressor(search=search, n_select=10).fit(features, targets)
    long = clone(wide).set_params(task="kind").fit(stacked.drop(columns="value"), stacked["value"])
    assert descriptors(wide) == descriptors(long)
    np.testing.assert_allclose(wide.predict(features).T[targets.notna().T], long.predict(stacked))


@pytest.mark.parametrize(
    "settings",
    [{}, {"link": "log"}, {"fit_intercept": False}, {"task": "kind", "features": None}],
    ids=str,
)
def test_sample_weights_are_repeated_rows(table, y, settings):
    counts, y = np.random.default_rng(3).integers(0, 4, 70), y + 2
    weighted = SISSORegressor(search="classic", n_select=20, features=list("abcd"))
    weighted.set_params(**settings).fit(table, y, sample_weight=counts)
    repeated = clone(weighted).fit(table.loc[table.index.repeat(counts)], y.repeat(counts))
    assert descriptors(weighted) == descriptors(repeated)
    np.testing.assert_allclose(weighted.models_["rmse"], repeated.models_["rmse"], rtol=1e-8)


@SEARCHES
@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_only_the_ratios_of_the_weights_matter(table, y, search, factor):
    weights = make_rows(70, "weights").weights
    estimator = SISSORegressor(2, search=search, task="kind", n_select=10)
    expected = clone(estimator).fit(table, y, weights).predict(table)
    np.testing.assert_allclose(estimator.fit(table, y, weights * factor).predict(table), expected)


def test_a_task_with_too_few_rows_is_named(table, y):
    table.loc[:1, "kind"] = "rare"
    with pytest.raises(InputError, match="needs at least 4 rows, but the task 'rare' has 2"):
        SISSORegressor(task="kind").fit(table, y)


@pytest.mark.parametrize("search", ["refined", "classic"])
def test_a_target_in_a_tiny_unit_counts_as_much_as_the_others(search):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (60, 4)), columns=list("abcd"))
    y = pd.DataFrame({"E (eV)": X.a * X.b, "r (m)": 1e-10 * X.c / X.d})
    model = SISSORegressor(2, 1, search=search).fit(X, y).model_
    np.testing.assert_allclose(model.predict(X), y, rtol=1e-9)
