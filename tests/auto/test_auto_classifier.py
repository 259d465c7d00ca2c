"""What classifiers share with regressors: folds, probabilities, ensembles, verdict and report."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

import hisisso as hs
from hisisso.validation import compare, nested_cv


def generated(rows=300, seed=0, shift=0.0):
    """Also gives each row's true chance of being a metal."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(1, 3, (rows, 3)), columns=["a (AA)", "b (AA)", "idle"])
    chance = expit(6 * (X["a (AA)"] / X["b (AA)"] - 1 - shift)).to_numpy()
    return X, pd.Series(np.where(random.random(rows) < chance, "metal", "gap"), name="kind"), chance


def true_descriptor(X):
    return (X["a (AA)"] / X["b (AA)"]).to_frame("ratio")


def worst_bin(found, chance):
    return pd.Series(found - chance).groupby(pd.qcut(found, 5), observed=True).mean().abs().max()


def search(**settings):
    return hs.SISSOClassifier(**{"dimension": 1, "rung": 1, "n_select": 10} | settings)


def auto(**settings):
    return hs.AutoClassifier(**{"rung": 1, "n_select": 10} | settings)


def test_validation_agrees_with_scikit_learn_on_stratified_folds():
    X, y, _ = generated(100)
    results = compare({"ours": search(), "theirs": LogisticRegression()}, X, y)
    for result, estimator in zip(results.values(), (search(), LogisticRegression()), strict=True):
        expected = cross_val_predict(estimator, X, y, cv=result.held_out.splits)
        assert result.predictions["predicted"].tolist() == expected.tolist()
        assert result.accuracy == pytest.approx(np.mean(expected == y))
    metals = results["ours"].predictions.query("actual == 'metal'")["fold"].value_counts()
    assert np.ptp(metals.to_numpy()) <= 1
    assert "test_accuracy" in repr(results)


def test_inner_folds_choose_the_dimension_and_groups_stay_whole():
    X, y, _ = generated(120)
    result = nested_cv(search(dimension=2), X, y, cv=3, inner_cv=2, groups=np.arange(120) // 10)
    assert result.predictions.groupby(np.arange(120) // 10)["fold"].nunique().max() == 1
    chosen = result.selection.query("chosen").set_index("fold")["validation_accuracy"]
    assert chosen.equals(result.selection.groupby("fold")["validation_accuracy"].max())
    with pytest.raises(hs.InputError, match="not both"):
        compare([search(), hs.SISSORegressor()], X, y)


@pytest.mark.parametrize(
    "estimator",
    [search(), auto(), hs.EnsembleClassifier(search(), 6)],
    ids=lambda e: type(e).__name__,
)
def test_probabilities_are_calibrated(estimator):
    (X, y, _), (new, _, chance) = generated(600), generated(2000, 1)
    found = estimator.fit(X, y).predict_proba(new)
    oracle = (
        LogisticRegression(C=1e6).fit(true_descriptor(X), y).predict_proba(true_descriptor(new))
    )
    assert worst_bin(found[:, 1], chance) < worst_bin(oracle[:, 1], chance) + 0.06
    assert estimator.classes_[found.argmax(axis=1)].tolist() == estimator.predict(new).tolist()


def test_a_search_that_fits_noise_gives_no_confident_probabilities():
    X, y, _ = generated(40)
    y = np.random.default_rng(3).permutation(y)
    fitted = search(dimension=3, rung=2).fit(X, y)
    assert fitted.score(X, y) > 0.75
    assert np.median(fitted.predict_proba(generated(500, 1)[0]).max(axis=1)) < 0.7
    assert auto().fit(X, y).assessment_.verdict.startswith("Do not trust")


def test_class_weights_are_sample_weights():
    X, y, _ = generated(shift=0.9)
    rare = (y == "metal").to_numpy()
    balanced = search(class_weight="balanced").fit(X, y)
    weighted = search().fit(X, y, np.where(rare, 0.5 / rare.mean(), 0.5 / (~rare).mean()))
    np.testing.assert_allclose(
        balanced.model_.coefficients, weighted.model_.coefficients, rtol=1e-6
    )
    assert (balanced.predict(X) == "metal").sum() > (search().fit(X, y).predict(X) == "metal").sum()
    with pytest.raises(hs.InputError, match="Did you mean 'metal'"):
        search(class_weight={"metl": 2}).fit(X, y)


def test_a_class_of_one_row_does_no_harm():
    X, y, _ = generated(60)
    y[7] = "odd"
    fitted = auto(dimension=2).fit(X, y)
    np.testing.assert_allclose(fitted.predict_proba(X).sum(axis=1), 1)
    assert "beats chance" in str(fitted.assessment_)


def ring(rows, seed):
    """No line parts these classes in any few descriptors without constants."""
    X = pd.DataFrame(np.random.default_rng(seed).uniform(1, 9, (rows, 2)), columns=["p", "T (K)"])
    radius = np.hypot(X["p"] - 4, X["T (K)"] - 6)
    return X, pd.Series(np.where(radius.between(1.6, 3.4), "ordered", "mixed"), name="phase")


def test_a_grown_descriptor_wins_where_short_ones_fail(tmp_path):
    X, y = ring(300, 0)
    fitted = hs.AutoClassifier(2, n_select=10).fit(X, y)
    assert fitted.model_ is fitted.models_["model"].iloc[-1]
    assert fitted.models_["errors"].iloc[-1] == (fitted.predict(X) != y).sum()
    assert fitted.score(*ring(1000, 1)) > 0.88 > auto(dimension=2, rung=2).fit(X, y).score(X, y)
    # Each fold's formula is tested on the rows that it was not grown on.
    held_out = fitted.assessment_.held_out
    for model, (_, test) in zip(held_out.models, held_out.splits, strict=True):
        right = model.predict(X) == y
        assert right.drop(test).mean() > 0.9
    assert held_out.scores.accuracy < fitted.score(X, y)
    fitted.model_.save(tmp_path / "m.json")
    loaded = hs.load(tmp_path / "m.json")
    np.testing.assert_allclose(loaded.predict_proba(X), fitted.predict_proba(X))


def test_a_short_descriptor_that_does_as_well_is_preferred():
    X = generated(200)[0]
    fitted = hs.AutoClassifier(2, n_select=10).fit(X, np.where(X["a (AA)"] > X["b (AA)"], "a", "b"))
    assert fitted.model_ is fitted.models_["model"].iloc[0]
    assert fitted.models_["complexity"].iloc[-1] > fitted.model_.complexity


def test_an_ensemble_of_classifiers_saves_and_loads(tmp_path):
    X, y, _ = generated(90)
    fitted = hs.EnsembleClassifier(search(), 6).fit(X, y)
    fitted.save(tmp_path / "e.json")
    np.testing.assert_array_equal(
        hs.load(tmp_path / "e.json").predict_proba(X), fitted.predict_proba(X)
    )
    assert nested_cv(fitted, X, y, cv=2, inner_cv=None).accuracy > 0.7


@pytest.mark.parametrize("kind", ["probabilities", "class_ensemble"])
def test_stored_files_still_give_probabilities(kind):
    loaded = hs.load(Path(__file__).parents[1] / "fixtures" / "format2" / f"{kind}.json")
    found = loaded.predict_proba({"a": [1.2, 2.0, 2.8], "b": [2.8, 2.0, 1.2]})["metal"]
    np.testing.assert_allclose(found, [0.03, 0.5, 1.0], atol=0.1)


def test_a_text_target_gets_a_verdict_a_report_and_probabilities(command):
    X, y, _ = generated(150)
    X.assign(kind=y).to_csv("t.csv", index=False)
    out = command("fit t.csv -t kind --rung 1 --n-select 10 -o m.json --report r.html").out
    for words in ("majority class", "logistic regression", "random forest", "beats chance"):
        assert words in out
        assert words in Path("r.html").read_text("utf-8")
    assert hs.load("m.json").dimension < 4
    rows = pd.read_csv(io.StringIO(command("predict m.json t.csv").out))
    assert rows["probability"].between(0.5, 1).all()
    line = (
        "validate t.csv -t kind --method classifier --rung 1 --n-select 10 --class-weight balanced"
    )
    assert "The formula to keep" in command(f"{line} --folds 3 --inner-folds 2").out


def test_a_target_of_two_numbers_gets_a_hint(command):
    X, y, _ = generated(40)
    X.assign(metal=(y == "metal").astype(int)).to_csv("t.csv", index=False)
    assert "--method classifier" in command("fit t.csv -t metal --rung 1 --no-validate").err


@parametrize_with_checks(
    [auto(dimension=2, n_select=3), hs.EnsembleClassifier(search(dimension=2, n_select=3), 3)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "a repeated row moves the folds"
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
