import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls

import oracles
from hisisso import InputError, Ranking, SISSORegressor
from spaces import generated, make_rows


def constrained_error(columns, y, rows):
    """The least squared error over all patterns of signs, by non-negative least squares."""
    design, target = rows.centred(columns).T, rows.centred(y)
    return min(
        sum(nnls(design[task] * signs, target[task])[1] ** 2 for task in rows.masks())
        for signs in itertools.product((1, -1), repeat=len(columns))
    )


def problem(rows, features=6):
    """Each task has its own signs, and the columns are correlated."""
    columns, rng = generated("signed", features, rows.count), np.random.default_rng(3)
    columns += 0.8 * columns[0]
    slopes = rng.normal(size=(3, features))[rows.tasks]
    y = (slopes * columns.T).sum(axis=1) + rng.normal(size=rows.count)
    return columns, pd.DataFrame(columns.T).add_prefix("x").assign(kind=rows.tasks), y


@pytest.mark.parametrize("weighting", ["rows", "equal"])
@pytest.mark.parametrize("fitting", ["tasks", "tasks weights", "tasks origin"])
def test_the_best_subsets_equal_brute_force(fitting, weighting):
    rows = make_rows(49, fitting)
    columns, X, y = problem(rows)
    ranking = Ranking(4, task_weighting=weighting)
    settings = {"n_select": 6, "search": "classic", "task": "kind", "ranking": ranking}
    estimator = SISSORegressor(4, 0, fit_intercept=rows.intercept, shared_signs=True, **settings)
    models = estimator.fit(X, y, rows.weights).models_
    weights = np.ones(49) if rows.weights is None else rows.weights
    if weighting == "equal":
        weights = weights / np.bincount(rows.tasks, weights)[rows.tasks]
    rows = oracles.Rows(49, rows.tasks, weights, rows.intercept)
    for dimension, ranked in models.groupby("dimension"):
        subsets = itertools.combinations(range(6), dimension)
        errors = np.sort([constrained_error(columns[list(s)], y, rows) for s in subsets])[:4]
        np.testing.assert_allclose(ranked["rmse"] ** 2, errors * weights.max() / weights.sum())
    for model, rmse in zip(models["model"], models["rmse"], strict=True):
        slopes = np.array(model.coefficients)
        assert ((slopes >= 0).all(axis=0) | (slopes <= 0).all(axis=0)).all()
        assert np.average((model.predict(X) - y) ** 2, weights=weights) == pytest.approx(rmse**2)
    assert not np.all(estimator.model_.coefficients)


def test_the_refined_search_keeps_the_signs_too():
    _, X, y = problem(make_rows(49, "tasks"), 4)
    free, tied = (
        SISSORegressor(2, 1, task="kind", shared_signs=s).fit(X, y) for s in (False, True)
    )
    products = [
        np.min(m.coefficients, 0) * np.max(m.coefficients, 0) for m in (free.model_, tied.model_)
    ]
    assert products[0].min() < 0 <= products[1].min()


def test_tuning_would_break_the_signs_and_is_refused():
    _, X, y = problem(make_rows(49, "tasks"), 4)
    with pytest.raises(InputError, match="cannot be combined"):
        SISSORegressor(task="kind", shared_signs=True, tuned_operators="exp").fit(X, y)
