import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import oracles
from hisisso import InputError, Model, Ranking, SISSORegressor
from hisisso.sisso import search
from spaces import generated, make_rows

OPERATORS = "add mul div sqrt"
X = pd.DataFrame(generated("positive", 3, 40).T, columns=list("abc"))
Y = np.sin(X["a"] * X["b"]) + X["c"]


def values_of(screened):
    return Model(screened["descriptor"].tolist(), np.ones(len(screened))).transform(X).T


def classic(**settings):
    return SISSORegressor(2, operators=OPERATORS, n_residuals=1, search="classic", **settings)


@pytest.mark.parametrize("intercept", [True, False])
def test_scores_are_correlations_with_the_target_and_then_the_residual(intercept):
    fitted = classic(n_select=8, fit_intercept=intercept).fit(X, Y)
    screened = pickle.loads(pickle.dumps(fitted)).screened()
    assert screened["dimension"].tolist() == [1] * 8 + [2] * 8
    residual = Y - fitted.models_["model"][0].predict(X)
    wanted = [Y] * 8 + [residual] * 8
    expected = [
        abs(np.corrcoef(v, w)[0, 1]) for v, w in zip(values_of(screened), wanted, strict=True)
    ]
    np.testing.assert_allclose(screened["correlation"], expected, atol=1e-8)


def test_the_refined_search_lists_each_descriptor_of_its_models_once():
    with pytest.raises(NotFittedError):
        SISSORegressor().screened()
    fitted = SISSORegressor(operators=OPERATORS, n_select=8).fit(X, Y)
    listed = fitted.screened()["descriptor"]
    assert listed.is_unique
    assert {d for model in fitted.models_["model"] for d in model.descriptors} <= set(listed)


@pytest.mark.parametrize("applicants", [1, 100])
@pytest.mark.parametrize("limit", [0.3, 0.9])
def test_a_cap_on_correlations_equals_the_greedy_choice(limit, applicants, monkeypatch):
    monkeypatch.setattr(search, "_APPLICANTS", applicants)
    fitted = classic(n_select=6, ranking=Ranking(max_correlation=limit)).fit(X, Y)
    rows = make_rows(40)
    terms = oracles.enumerate_terms(X.to_numpy().T, oracles.Grammar([OPERATORS] * 2), rows)
    every, chosen = rows.standardised([term.values for term in terms]), []
    for wanted in (Y, Y - fitted.models_["model"][0].predict(X)):
        room = len(chosen) + 6
        for index in np.argsort(oracles.correlation_losses(every, [wanted], rows)):
            if len(chosen) < room and (np.abs(every[chosen] @ every[index]) <= limit).all():
                chosen.append(index)
    ours = rows.standardised(values_of(fitted.screened()))
    np.testing.assert_allclose(np.abs((ours * every[chosen]).sum(axis=1)), 1)


def test_the_refined_search_refuses_the_cap():
    with pytest.raises(InputError, match="max_correlation applies to the classic search"):
        SISSORegressor(ranking=Ranking(max_correlation=0.9)).fit(X, Y)
