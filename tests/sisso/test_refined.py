import numpy as np
import pytest

import oracles
from hisisso import Ranking, SISSORegressor
from hisisso.estimation.guard import Guard, boxes_of
from hisisso.model.graph import evaluate
from hisisso.sisso.least_squares import LeastSquares
from spaces import generated, make_rows

OPERATORS = "add sub mul div square sqrt"


def noise(rows, size):
    return np.random.default_rng(5).normal(0, size, rows)


@pytest.mark.parametrize("fitting", ["plain", "origin", "weights", "log"])
def test_no_single_replacement_lowers_the_error(fitting, monkeypatch):
    """With 12 rows no descriptor is a spike, and any that is tame may replace a term."""
    monkeypatch.setattr(Guard, "proves", lambda *_: True)
    X, rows, operators = generated("positive", 4, 12), make_rows(12, fitting), "add mul div sqrt"
    y = 3 + np.sin(X[0] * X[1]) + X[2] / X[3]
    link = "log" if rows.log_link else "identity"
    fitted = SISSORegressor(
        operators=operators, link=link, fit_intercept=rows.intercept, n_select=3
    )
    model = fitted.fit(X.T, y, rows.weights).model_
    terms = oracles.enumerate_terms(X, oracles.Grammar([operators] * 2), rows)
    box, excess = boxes_of(X, relative=rows.log_link)[0], np.inf if rows.log_link else 3
    space = rows.standardised([t.values for t in terms if t.is_tame(box, excess)])
    chosen = rows.standardised(evaluate(model.descriptors, {f"x{i}": x for i, x in enumerate(X)}))
    target = np.log(y) if rows.log_link else y
    for k in range(3):
        others = np.delete(chosen, k, axis=0)
        own, *rivals = oracles.addition_losses(np.vstack([chosen[k], space]), others, target, rows)
        assert own <= min(rivals) * (1 + 1e-6)


def test_a_term_that_overlaps_the_first_is_found_by_its_drop_in_error():
    a, b, *others = generated("signed", 12, 100)
    y = 4 * a + b
    X = np.array([a + 0.05 * b, a, *(b + other for other in others)])

    def error(search):
        fitted = SISSORegressor(2, 0, n_select=1, n_residuals=1, search=search).fit(X.T, y)
        return fitted.models_["rmse"].min()

    assert error("refined") < 1e-9 < 0.1 < error("classic")


def test_an_outlier_gets_no_term_of_its_own():
    X = generated("positive", 5, 120)
    y = X[0] + 0.1 * X[1] + noise(120, 0.05)
    y[17] += 8
    X[3, 17] = 1e6

    def miss(search):
        return y[17] - SISSORegressor(2, 0, search=search).fit(X.T, y).predict(X.T)[17]

    assert miss("classic") < 1 < 5 < miss("refined")


@pytest.mark.parametrize("seed", [224, 255, 1133])
def test_near_copies_of_a_descriptor_keep_their_own_coefficients(seed):
    """Passes may pick different forms of one descriptor, where features are nearly proportional."""
    rng, X = np.random.default_rng(seed), generated("positive", 4, 6, seed=1)
    X[1], X[3] = X[0] * (1 + 1e-8 * rng.normal(size=6)), -2 * X[2] + 1e-9 * rng.normal(size=6)
    y = rng.normal(size=6)
    models = SISSORegressor(2, n_select=3).fit(X.T, y).models_
    errors = [np.sqrt(np.mean((model.predict(X.T) - y) ** 2)) for model in models["model"]]
    np.testing.assert_allclose(models["rmse"], errors, atol=1e-3)


@pytest.mark.parametrize("size", [0, 1e-3])
def test_a_real_pole_beside_a_tame_term_is_found(size):
    X, fresh = np.hsplit(generated("positive", 4, 300), 2)

    def law(a, b, c, d):
        return a / (b - c) + 20 * a * d

    fitted = SISSORegressor(2).fit(X.T, law(*X) + noise(150, size))
    np.testing.assert_allclose(fitted.predict(fresh.T), law(*fresh), rtol=1e-3, atol=1e-2)


def test_a_space_of_nothing_but_spikes_still_gives_a_model():
    X = np.eye(3, 100) * 1000 + generated("positive", 3, 100)
    assert SISSORegressor(2, 0).fit(X.T, X[0] - X[2]).model_.columns in (("x0", "x2"), ("x2", "x0"))


def test_stopping_at_noise_keeps_only_the_real_terms():
    X = generated("positive", 4, 200)
    y = X[0] * X[1] + 3 * X[2] / X[3] + noise(200, 0.02)
    fitted = SISSORegressor(5, 1, n_select=30, ranking=Ranking(stop="noise")).fit(X.T, y)
    assert fitted.model_.dimension == 2


def test_the_held_out_error_equals_refitting_without_each_row(monkeypatch):
    X, rows, seen = generated("positive", 2, 20), make_rows(20, "weights"), []
    y, scored = X[0] + noise(20, 0.3), LeastSquares.scored_model

    def spy(self, subset):
        seen.append(self.held_out_error(subset) * self.scale)
        return scored(self, subset)

    monkeypatch.setattr(LeastSquares, "scored_model", spy)
    SISSORegressor(2, 0).fit(X.T, y, rows.weights)
    without = [oracles.Rows(20, weights=rows.weights * (np.arange(20) != i)) for i in range(20)]
    misses = np.array([oracles.least_squares(X, y, rest)[i] for i, rest in enumerate(without)])
    assert seen[-1] == pytest.approx(np.sqrt(np.average(misses**2, weights=rows.weights)))


@pytest.mark.parametrize("seed", range(4))
def test_an_exact_law_keeps_no_term_that_it_does_not_need(seed):
    X = np.random.default_rng(seed).uniform(1, 3, (150, 6))
    y = X[:, 0] * X[:, 1] + 3 * np.sqrt(X[:, 2]) / X[:, 3]
    fitted = SISSORegressor(dimension=5).fit(X, y)
    assert fitted.model_.dimension == fitted.models_["dimension"].max() == 2
    np.testing.assert_allclose(fitted.predict(X), y, rtol=1e-9)


def test_a_column_with_a_long_tail_is_not_refused_as_a_spike():
    random = np.random.default_rng(0)
    X = random.lognormal(0, 0.6, (200, 5))
    y = X[:, 2] / X[:, 2].std() + 2 * random.normal(size=200)
    assert SISSORegressor(1, 0).fit(X, y).model_.columns == ("x2",)


def test_a_proved_model_is_preferred_to_a_slightly_better_one(monkeypatch):
    X = generated("positive", 4, 12)
    y = 3 + np.sin(X[0] * X[1]) + X[2] / X[3]
    estimator = SISSORegressor(operators="add mul div sqrt", n_select=3)
    proved = estimator.fit(X.T, y).model_
    assert estimator.proved_
    monkeypatch.setattr(Guard, "proves", lambda *_: True)
    assert estimator.fit(X.T, y).model_ != proved


def test_a_column_that_thins_out_towards_zero_is_a_denominator_only_if_the_data_demand_it():
    random = np.random.default_rng(0)
    X = np.column_stack([random.uniform(2, 3, 60), np.linspace(0.15, 2, 60)])
    signal = 1 / X[:, 1] / np.std(1 / X[:, 1])

    def descriptor(noise, search="refined"):
        y = signal + noise * np.resize([1, -1], 60)
        estimator = SISSORegressor(1, 1, operators="inv sqrt", search=search)
        return estimator.fit(X, y).model_.descriptors[0].op

    assert (descriptor(1.5, "classic"), descriptor(1.5), descriptor(0.05)) == ("inv", "sqrt", "inv")


def test_a_term_too_small_to_matter_is_not_added_for_its_chance_gain():
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (80, 2)) * [1, 1e-5]
    y = X[:, 0] + 0.3 * random.normal(size=80)

    def found(search, y):
        return SISSORegressor(1, 1, operators="add sub", search=search).fit(X, y).model_.complexity

    assert (found("classic", y), found("refined", y)) == (1, 0)
    assert found("refined", X[:, 0] + X[:, 1]) == 1
