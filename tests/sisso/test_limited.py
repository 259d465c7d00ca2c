"""SISSO under limits on its columns, on generated tables."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from hisisso import Constraints, InputError, SISSOClassifier, SISSORegressor


def generated(width):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(1, 3, (80, width))).add_prefix("x")
    return X, X.eval("3*x0*x1 + x2/x3 + 0.3*x4").to_numpy() + random.normal(0, 0.05, 80)


def search(**settings):
    return SISSORegressor(3, 1, search="classic", n_select=30, **settings)


@pytest.mark.parametrize(("width", "most"), [(5, 2), (5, 3), (12, 3)])
def test_the_best_few_columns_are_those_of_trying_every_set(width, most):
    X, y = generated(width)
    fitted = search(constraints=Constraints(max_columns=most)).fit(X, y)
    sets = combinations(X.columns[:5], most)
    best = min(search(features=list(each)).fit(X, y).models_["rmse"].min() for each in sets)
    assert fitted.models_["rmse"].min() == pytest.approx(best, rel=0.01)
    assert max(len(model.columns) for model in fitted.models_["model"]) == most


@pytest.mark.parametrize("most", [None, 3])
def test_a_required_column_is_used_however_idle(most):
    X, y = generated(12)
    fitted = search(constraints=Constraints(max_columns=most, required="x9")).fit(X, y)
    assert {"x0", "x1", "x9"} <= set(fitted.model_.columns)
    assert all("x9" in model.columns for model in fitted.models_["model"])


def test_a_classifier_is_limited_too():
    X, y = generated(5)
    fitted = SISSOClassifier(2, 1, n_select=10, constraints={"max_columns": 2}).fit(X, y > 13)
    assert set(fitted.model_.columns) == {"x0", "x1"}


def test_what_sisso_cannot_meet_is_named():
    with pytest.raises(InputError, match="For the rest, use AutoRegressor"):
        search(constraints={"positive": True}).fit(*generated(5))
    with pytest.raises(InputError, match="No model has all the required columns"):
        SISSORegressor(1, 0, constraints={"required": ["x0", "x1"]}).fit(*generated(5))
