"""The verdict, on generated tables."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

import hisisso as hs

QUICK = 0.05


def generated(rows=100, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(1, 3, (rows, 3)), columns=["a (AA)", "b (AA)", "idle"])
    X.index = [f"m{k}" for k in range(rows)]
    y = 4 * X["a (AA)"] / X["b (AA)"] + random.normal(0, noise, rows)
    return X, y.rename("E (eV)")


def search(**settings):
    return hs.SISSORegressor(**{"dimension": 1, "rung": 1} | settings)


@pytest.fixture(scope="module")
def auto():
    return hs.AutoRegressor(QUICK).fit(*generated())


def test_a_law_beats_its_rivals_and_says_so(auto):
    found = auto.assessment_
    assert found.model is auto.model_
    assert found.test_rmse == auto.test_rmse_ == pytest.approx(0.1, rel=0.2)
    assert found.scores["test_rmse"].sort_values().index[[0, -1]].tolist() == ["formula", "mean"]
    assert "It beats the random forest and the linear model." in found.verdict
    assert not found.cautions
    assert str(found).startswith(str(auto.model_))
    assert found.verdict in " ".join(str(pickle.loads(pickle.dumps(auto)).assessment_).split())


def test_the_rivals_have_the_formulas_folds():
    X, y = generated()
    found = hs.assess(search(), X, y)
    rivals = {"linear model": LinearRegression(), "random forest": RandomForestRegressor()}
    expected = hs.validation.compare({"formula": search(), **rivals}, X, y).summary["test_rmse"]
    assert found.scores["test_rmse"]["formula"] == expected["formula"]
    np.testing.assert_allclose(found.scores["test_rmse"][expected.index], expected, rtol=0.06)
    means = [np.full(len(test), y.iloc[train].mean()) for train, test in found.held_out.splits]
    misses = np.concatenate(means) - found.held_out.tested.y
    assert found.scores["test_rmse"]["mean"] == pytest.approx(np.sqrt(np.mean(misses**2)))


@pytest.mark.parametrize("rows", [10, 40])
def test_a_shuffled_target_gets_no_formula(rows):
    X, y = generated(rows)
    y[:] = np.random.default_rng(1).permutation(y)
    found = hs.AutoRegressor(QUICK).fit(X, y).assessment_
    assert (found.beats_chance, found.model.dimension, found.shortest) == (False, 0, None)
    assert found.verdict.startswith("No formula beats chance")
    assert hs.assess(search(dimension=3), X, y).verdict.startswith("Do not trust")


def test_a_pattern_that_only_the_forest_finds_is_named():
    X, y = generated(200)
    y[:] = np.cos(3 * np.pi * X["a (AA)"])
    assert "The random forest does better" in hs.assess(search(rung=0), X, y).verdict


def test_the_shortest_is_smaller_and_nearly_as_good():
    X, y = generated(600, noise=0.3)
    fitted = hs.AutoRegressor(QUICK).fit(X, y + 0.16 * X["idle"].to_numpy())
    assert "idle" in fitted.model_.columns
    assert set(fitted.assessment_.shortest.columns) == {"a", "b"}
    assert fitted.test_rmse_ < fitted.assessment_.shortest.trust.test_rmse < 1.1 * fitted.test_rmse_


@pytest.mark.parametrize("factor", [10, -1, 1000])
def test_a_typo_in_the_target_is_named(factor):
    X, y = generated()
    y["m17"] *= factor
    found = hs.assess(search(), X, y)
    assert found.typos.index.tolist() == ["m17"]
    assert "Row m17 looks like a typo: E is" in str(found)


def test_a_typo_in_a_feature_is_named():
    X, y = generated()
    X.loc["m3", "idle"] *= 100
    assert hs.assess(search(), X, y).typos["m3"].startswith("idle is ")


def test_the_target_in_another_form_is_named():
    X, y = generated()
    X["copy (kJ/mol)"] = 96.5 * y * np.random.default_rng(2).normal(1, 0.01, len(y))
    found = hs.assess(search(), X, y)
    assert found.near_target == ["copy"]
    assert "Nearly equal to the target: copy." in found.cautions[0]


def test_inner_folds_choose_the_size_of_the_model():
    found = hs.assess(search(dimension=4), *generated(), inner_cv=3)
    assert found.model.dimension < 4
    assert found.model.trust.test_rmse == pytest.approx(0.1, rel=0.2)


def test_an_undefined_test_row_is_not_passed_over():
    x = np.append(np.linspace(1, 9, 29), -1)[:, None]
    with pytest.warns(hs.UndefinedWarning):
        found = hs.assess(search(operators="sqrt"), x, np.sqrt(np.abs(x[:, 0])))
    assert "no value for 1 of 30" in found.verdict
    assert np.isnan(found.test_rmse)


def test_a_fold_that_misses_a_law_in_training_does_not_raise_the_stated_error(auto):
    held_out = auto.assessment_.held_out
    missed = type(held_out)(held_out.problem, held_out.splits, held_out.tested.y + 1, 1.0)
    assert missed.expected_rmse(0.01) == pytest.approx(0.01, abs=1e-6)
    overfitted = type(held_out)(held_out.problem, held_out.splits, held_out.tested.y + 1, 0.0)
    assert overfitted.expected_rmse(0.0) == pytest.approx(0.8**0.5)


def test_intervals_follow_a_scatter_that_grows():
    def rows(count, seed):
        X, y = generated(count, seed, noise=0)
        return X, y + np.random.default_rng(seed + 9).normal(0, 0.05 * y)

    model, (new, actual) = hs.assess(search(), *rows(1500, 0)).model, rows(5000, 1)
    intervals = model.predict_interval(new)
    held = actual.between(intervals["lower"], intervals["upper"])
    assert held.mean() == pytest.approx(0.9, abs=0.02)
    assert held.groupby(pd.qcut(intervals["predicted"], 10), observed=True).mean().min() > 0.83


def test_a_notebook_gets_the_verdict_with_names_as_text():
    X, y = generated()
    page = hs.assess(search(), X.set_axis(["<i>", "b", "c"], axis=1), y)._repr_html_()
    assert "<mfrac>" in page
    assert "beats chance" in page
    assert "<i>" not in page


def test_what_cannot_be_assessed_is_refused():
    with pytest.raises(hs.InputError, match="one hisisso search"):
        hs.assess(LinearRegression(), *generated())
    with pytest.raises(hs.InputError, match=r"hisisso\.assess"):
        hs.report(search().fit(*generated()), "never.html")
