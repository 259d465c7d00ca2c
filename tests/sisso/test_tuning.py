import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

from hisisso import InputError, SISSORegressor, Unit, load
from spaces import generated, make_rows

X = pd.DataFrame(generated("positive", 3, 50).T, columns=["E (eV)", "r (AA)", "n"])
NEW = pd.DataFrame(generated("positive", 3, 50, seed=1).T, columns=X.columns)


def tuned(operators, dimension=1, **settings):
    return SISSORegressor(dimension, 1, n_select=5, tuned_operators=operators, **settings)


@pytest.mark.parametrize("search", ["classic", "refined"])
@pytest.mark.parametrize(
    ("operators", "dimension", "law"),
    [
        ("exp", 1, lambda E, r, n: 3 * np.exp(-1.7 * E) + 1),
        ("div", 1, lambda E, r, n: E / (r + 0.6)),
        ("sqrt", 1, lambda E, r, n: np.sqrt(4 - r)),
        ("sin log", 2, lambda E, r, n: 2 * np.sin(2.5 * n + 1) + 4 * np.log(r + 0.8)),
    ],
)
def test_a_planted_law_is_found_and_holds_on_new_rows(operators, dimension, law, search, tmp_path):
    fitted = tuned(operators, 3, search=search).fit(X, law(*X.to_numpy().T))
    assert fitted.model_.dimension == dimension
    fitted.model_.save(tmp_path / "model.json")
    predicted = load(tmp_path / "model.json").predict(NEW)
    np.testing.assert_allclose(predicted, law(*NEW.to_numpy().T), atol=1e-6)


def test_constants_carry_units_and_idle_ones_are_left_out():
    (descriptor,) = tuned("div").fit(X, X["E (eV)"] / (X["r (AA)"] + 0.6)).model_.descriptors
    assert (str(descriptor), descriptor.unit) == ("E/(r + 0.6)", Unit.parse("eV/AA"))


def test_weighted_tasks_reach_scipys_minimum():
    rows, E = make_rows(50, "tasks weights"), X["E (eV)"].to_numpy()
    noise = np.random.default_rng(0).normal(0, 0.02, 50)
    y = np.choose(rows.tasks, [2, -3, 5]) * np.exp(-1.2 * E) + rows.tasks + noise

    def misses(p):
        return (p[1 + rows.tasks] * np.exp(p[0] * E) + p[4 + rows.tasks] - y) * np.sqrt(
            rows.weights
        )

    best = least_squares(misses, [-1, 1, -1, 1, 0, 0, 0], xtol=1e-14, ftol=1e-14)
    fitted = tuned("exp", task="kind").fit(X.assign(kind=rows.tasks), y, rows.weights)
    expected = np.sqrt(2 * best.cost / rows.weights.sum())
    assert fitted.models_["rmse"][0] == pytest.approx(expected, rel=1e-6)


def test_a_power_law_of_a_shifted_column():
    y = 2 * (X["r (AA)"].to_numpy() + 1.5) ** 0.7
    np.testing.assert_allclose(tuned("sqrt", link="log").fit(X, y).predict(X), y, rtol=1e-6)


def test_tuning_never_raises_the_training_error():
    y = np.random.default_rng(0).normal(size=50)
    plain, better = (tuned(ops, 2, search="classic").fit(X, y).summary() for ops in (None, "mul"))
    ratios = better["rmse"].to_numpy() / plain["rmse"].to_numpy()
    assert ratios.min() < 0.999 < ratios.max() < 1 + 1e-9


def test_tuned_descriptors_are_defined_on_the_candidates():
    y, far = np.sqrt(4 - X["r (AA)"].to_numpy()), X[:1].assign(**{"r (AA)": 5.0})
    assert np.isfinite(tuned("sqrt").fit(X, y, candidates=far).model_.transform(far)).all()


def test_a_mistyped_operator_is_named():
    with pytest.raises(InputError, match="Did you mean 'exp'"):
        tuned("expo").fit(X, np.arange(50.0))
