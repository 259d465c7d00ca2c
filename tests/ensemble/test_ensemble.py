import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from hisisso import (
    EnsembleRegressor,
    FormulaRegressor,
    HierarchicalRegressor,
    HisissoWarning,
    InputError,
    Model,
    Resources,
    SISSORegressor,
    Transfer,
    UndefinedWarning,
    candidates,
)
from hisisso.model.calibration import Calibration, ordered_scores
from hisisso.model.ensemble import consensus
from hisisso.model.graph import apply, column
from hisisso.validation import compare


def search(**settings):
    return SISSORegressor(**{"rung": 1, "dimension": 2, "n_select": 5, **settings})


def generated(rows, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(1, 3, (rows, 4)), columns=["r (AA)", "E (eV)", "Z", "idle"])
    law = X["E (eV)"] / X["r (AA)"] + X["Z"] ** 2
    return X, (law + rng.normal(0, noise, rows)).rename("B (eV)")


def covered(ensemble, X, y, **options):
    intervals = ensemble.predict_interval(X, **options)
    return y.set_axis(intervals.index).between(intervals["lower"], intervals["upper"]).mean()


@pytest.fixture(scope="module")
def fitted():
    return EnsembleRegressor(search(), 24).fit(*generated(600))


@parametrize_with_checks(
    [EnsembleRegressor(search(), 3)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "repeated rows are resampled separately"
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("coverage", "sigmas"), [(0.9, 1.645), (0.5, 0.674)])
def test_intervals_are_those_of_the_planted_noise(fitted, coverage, sigmas):
    X, y = generated(4000, seed=1)
    assert covered(fitted, X, y, coverage=coverage) == pytest.approx(coverage, abs=0.04)
    intervals = fitted.predict_interval(X, coverage)
    half = (intervals["upper"] - intervals["lower"]).median() / 2
    assert half == pytest.approx(0.1 * sigmas, rel=0.15)


def test_calibration_is_on_held_out_rows_when_members_overfit():
    rng = np.random.default_rng(0)
    X, y = rng.uniform(1, 2, (3040, 12)), pd.Series(rng.normal(size=3040))
    ensemble = EnsembleRegressor(search(dimension=5), 24).fit(X[:40], y[:40])
    training = np.std(ensemble.model_.predict(X[:40]) - y[:40])
    assert np.std(ensemble.held_out_["predicted"] - y[:40]) > 1.4 * training
    assert covered(ensemble, X[40:], y[40:]) > 0.8


@pytest.mark.parametrize("groups", [None, np.arange(60) % 10])
def test_a_row_or_group_never_shapes_its_own_held_out_prediction(groups):
    X, y = generated(60)
    corrupted = y.index == 7 if groups is None else groups == 7
    ensemble = EnsembleRegressor(search(), 9, drop_features=0)
    before = ensemble.fit(X, y, groups=groups).held_out_["predicted"]
    after = ensemble.fit(X, y.mask(corrupted, 50.0), groups=groups).held_out_["predicted"]
    np.testing.assert_allclose(after[corrupted], before[corrupted], rtol=1e-9)
    assert not np.allclose(after, before)


def test_the_formula_is_the_estimators_own_and_the_prediction_is_the_median(fitted):
    X, y = generated(600)
    assert fitted.model_ == search().fit(X, y).model_
    votes = [member.predict(X) for member in fitted.members_]
    np.testing.assert_allclose(fitted.predict(X), np.median(votes, axis=0))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), fitted.predict(X))


def test_only_features_that_can_be_spared_stay_dropped():
    X, y = generated(60, noise=0)
    ensemble = EnsembleRegressor(search(), 12, drop_features=0.5).fit(X, y)
    assert ensemble.offered_.all().to_dict() == {"r": True, "E": True, "Z": True, "idle": False}
    np.testing.assert_allclose(ensemble.predict_interval(X), np.transpose([y, y, y]), rtol=1e-9)


@given(arrays(float, (7, 3), elements=st.floats(-1e6, 1e6)), st.sampled_from([np.nan, 1e308]))
def test_a_minority_of_wild_votes_cannot_carry_the_consensus(sound, wild):
    centre, spread = consensus(np.vstack([sound, np.full((6, 3), wild)]), 13)
    assert (sound.min(axis=0) - 1e-300 <= centre).all()
    assert (centre <= sound.max(axis=0) + 1e-300).all()
    assert (spread <= np.ptp(sound, axis=0) + 1e-300).all()


def test_the_factor_is_the_conformal_rank_and_undefined_rows_are_misses():
    centre = np.append(np.arange(1.0, 19), np.nan)
    calibration = Calibration(ordered_scores(centre), (0.0,), (1.0,))
    widths = [calibration.factor(share) for share in (0.5, 0.9, 0.95)]
    assert widths == pytest.approx([10, 18, np.inf])


def test_rows_on_which_half_the_members_are_undefined_are_flagged():
    X, y = generated(30)
    ensemble = EnsembleRegressor(search(), 4).fit(X, y)
    root, plain = Model([apply("sqrt", column("Z"))], [1.0]), Model([column("Z")], [1.0])
    new = X.head(2).assign(Z=[-1.0, 1.0]).set_axis(["odd", "fine"])
    ensemble.members_ = (root, plain, plain, plain)
    assert ensemble.predict(new).tolist() == [-1, 1]
    ensemble.members_ = (root, root, plain, plain)
    with pytest.warns(UndefinedWarning, match="'odd', 2 of 4 members"):
        assert np.isnan(ensemble.predict(new)).tolist() == [True, False]
    reasons = candidates.rank(ensemble, new)["undefined"].to_dict()
    assert reasons["odd"] == "2 of 4 members are undefined; in one, Z is negative in sqrt(Z)"


def test_rank_shows_intervals_and_the_domain(fitted):
    new = pd.DataFrame([[2, 2, 9, 2], [2, 2, 2, 2]], ["far", "near"], fitted.feature_names_in_)
    ranked = candidates.rank(fitted, new)
    assert ranked.columns.tolist() == [
        *("rank", "B (eV)", "lower (eV)", "upper (eV)", "outside", "why_outside"),
        *("undefined", "known"),
    ]
    assert ranked["outside"].to_dict() == {"near": False, "far": True}
    assert ranked.loc["far", "why_outside"].startswith("feature Z is 9, outside its training range")
    assert ranked.loc["near", "lower (eV)"] < 5 < ranked.loc["near", "upper (eV)"]
    widths = ranked["upper (eV)"] - ranked["lower (eV)"]
    assert widths["far"] > widths["near"]


def test_a_power_law_has_multiplicative_intervals():
    X, _ = generated(100)
    y = X["Z"].to_numpy() ** 6 * np.random.default_rng(1).lognormal(0, 0.8, 100)
    ensemble = EnsembleRegressor(search(rung=0, dimension=1, link="log"), 6).fit(X, y)
    predicted, lower, upper = ensemble.predict_interval(X).to_numpy().T
    np.testing.assert_allclose(upper / predicted, predicted / lower)
    assert np.median(upper / predicted) == pytest.approx(np.exp(1.645 * 0.8), rel=0.3)


def test_dropped_features_stay_out_of_transfers_and_the_column_is_not_needed():
    X, y = generated(90)
    table = X.assign(twin=X["Z"] + 1e-3 * X["idle"], size=(X["Z"] ** 2).mask(X.index < 9))
    deep = HierarchicalRegressor(search(), transfers=[Transfer("size", search(dimension=1))])
    ensemble = EnsembleRegressor(deep, 12, drop_features=0.3).fit(table, y)
    assert not ensemble.offered_["Z"].all()
    assert np.std(ensemble.predict(table.drop(columns="size")) - y) < 0.15
    result = compare({"ensemble": ensemble.set_params(n_members=3)}, table, y, cv=3, n_jobs=2)
    assert result["ensemble"].rmse < 0.25


def test_tasks_typed_formulas_weights_and_checkpoints(tmp_path):
    X, y = generated(90)
    tasks = np.where(X.index < 15, "rare", "common")
    table, shifted = X.assign(kind=tasks), y + 10 * (tasks == "rare")
    by_task = EnsembleRegressor(search(task="kind", resources=Resources(checkpoint=tmp_path)), 6)
    assert np.std(by_task.fit(table, shifted).held_out_["predicted"] - shifted) < 0.3
    typed = EnsembleRegressor(FormulaRegressor("c*E/r + Z^2", ["c"]), 6, drop_features=0.9)
    typed.fit(X, y.mask(X.index < 6, 1e3), sample_weight=X.index >= 6)
    assert typed.held_out_.index.tolist() == list(range(6, 90))
    assert np.std(typed.predict(X) - y) < 0.12


def test_the_answer_depends_on_the_seed_and_not_on_how_it_is_run():
    X, y = generated(60)
    alone = EnsembleRegressor(search(), 6, n_jobs=1).fit(X, y).members_
    assert EnsembleRegressor(search(), 6, n_jobs=2).fit(X, y).members_ == alone
    with ThreadPoolExecutor(2) as pool:
        assert EnsembleRegressor(search(), 6).fit(X, y, executor=pool).members_ == alone
    assert EnsembleRegressor(search(), 6, random_state=1).fit(X, y).members_ != alone


def test_too_few_rows_give_unbounded_intervals():
    X, y = generated(8)
    ensemble = EnsembleRegressor(search(dimension=1), 3).fit(X, y)
    with pytest.warns(HisissoWarning, match="8 held-out predictions are too few"):
        assert np.isinf(ensemble.predict_interval(X)["upper"]).all()


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"coverage": 90}, {}, "coverage must be"),
        ({"coverage": 1}, {}, "coverage must lie between"),
        ({"n_members": 2}, {}, "n_members must be a whole number from 3"),
        ({"drop_features": -1}, {}, "drop_features"),
        ({"estimator": Ridge()}, {}, "must be a hisisso regressor"),
        ({}, {"groups": [1, 2]}, "one label for each of the 30 rows"),
        ({}, {"groups": [1, 2] * 15}, "as many groups, but there are 2"),
        ({}, {"groups": [1, None, 3] * 10}, "no label for row 1"),
        ({}, {"y": np.arange(60.0).reshape(30, 2)}, "y must be one column"),
    ],
)
def test_bad_input_is_named(settings, arguments, message):
    X, y = generated(30)
    with pytest.raises(InputError, match=message):
        EnsembleRegressor(**settings).fit(X, **{"y": y, **arguments})
