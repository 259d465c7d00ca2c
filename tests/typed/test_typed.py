import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit
from sklearn.utils.estimator_checks import parametrize_with_checks

from hisisso import FormulaRegressor, InputError, datasets, load
from hisisso.model.graph import evaluate
from hisisso.typed.parser import parse

VERMA_KUMAR = "C0 + C1*(n_A*n_B)^C2/a0^3.5"


@pytest.fixture
def table():
    """Generated charges and lattice constants, beside a column that no formula can use."""
    rng = np.random.default_rng(0)
    columns = {"n_A": rng.integers(1, 4, 60), "n_B": rng.integers(3, 6, 60)}
    return pd.DataFrame({**columns, "a0 (AA)": rng.uniform(3.4, 4.6, 60), "note": "text"})


def verma_kumar(table, c0, c1, c2):
    return c0 + c1 * (table["n_A"] * table["n_B"]) ** c2 / table["a0 (AA)"] ** 3.5


@parametrize_with_checks([FormulaRegressor("a + b*x0", {"a": 0.0, "b": 1.0})])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("start", [0.0, 1.0, -1.0, 5.0])
@pytest.mark.parametrize("metres", [1.0, 1e-10])
def test_planted_constants_are_found_from_plain_starts(table, start, metres):
    table["a0 (AA)"] *= metres
    truth = [0.2, 60 * metres**3.5, 0.35]
    fitted = FormulaRegressor(VERMA_KUMAR, dict.fromkeys(["C0", "C1", "C2"], start))
    fitted.fit(table, verma_kumar(table, *truth))
    np.testing.assert_allclose(list(fitted.constants_.values()), truth, rtol=1e-7)


def test_weighted_fit_matches_curve_fit(table):
    rng = np.random.default_rng(1)
    y, weights = verma_kumar(table, 0.2, 60, 0.35) + rng.normal(0, 0.03, 60), rng.uniform(1, 9, 60)
    expected = curve_fit(
        lambda _, *c: verma_kumar(table, *c), None, y, [0.2, 60, 0.35], sigma=weights**-0.5
    )[0]
    fitted = FormulaRegressor(VERMA_KUMAR, ["C0", "C1", "C2"]).fit(table, y, weights)
    np.testing.assert_allclose(list(fitted.constants_.values()), expected, rtol=1e-4)


def test_the_model_is_the_typed_formula(table, tmp_path):
    y = verma_kumar(table, -0.25, 60, 0.5).rename("B0 (eV/AA^3)")
    FormulaRegressor(VERMA_KUMAR, "C0 C1 C2").fit(table, y).model_.save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    assert model.text(digits=8) == "B0 [eV/AA^3] = -0.25 + 60*(n_A*n_B)^0.5/a0^3.5"
    assert model.columns == ("n_A", "n_B", "a0")
    printed = evaluate([parse(model.formula)], table.rename(columns={"a0 (AA)": "a0"}), rows=60)
    np.testing.assert_allclose(printed[0], y)
    with pytest.raises(InputError, match="is in eV"):
        model.predict(table.rename(columns={"a0 (AA)": "a0 (eV)"}))


def test_no_constants_and_no_columns(table):
    y = table["a0 (AA)"].to_numpy() + 1
    fixed = FormulaRegressor("pi*`a0 (AA)`").fit(table, y)
    np.testing.assert_allclose(fixed.predict(table), np.pi * (y - 1))
    assert fixed.models_["max_error"][0] == pytest.approx(np.abs(np.pi * (y - 1) - y).max())
    mean = FormulaRegressor("c", ["c"]).fit(table, y)
    np.testing.assert_allclose(mean.predict(table), np.full(60, y.mean()), strict=True)


def test_purely_non_linear_constants_stay_inside_the_domain():
    x = np.linspace(1, 3, 20)[:, None]
    fitted = FormulaRegressor("log(x0 - c)", {"c": -5}).fit(x, np.log(x[:, 0] - 0.99))
    assert fitted.constants_["c"] == pytest.approx(0.99)


@pytest.mark.parametrize(
    ("formula", "constants", "message"),
    [
        ("C*n_a", ["C"], "Did you mean 'n_A'"),
        ("C*n_A", None, "'C' is neither a column nor a constant"),
        ("C*n_A", ["C", "D"], "'D', which the formula does not use"),
        ("C*n_A", {"C": np.nan}, "finite number"),
        ("C*n_A", [1.0], "must map names"),
        ("C*note", ["C"], "column 'note'"),
        ("log(C - n_B)", ["C"], "undefined on row 0 at the starting values: 1 - n_B is negative"),
        (None, None, "must be text"),
    ],
)
def test_refusals(table, formula, constants, message):
    with pytest.raises(InputError, match=message):
        FormulaRegressor(formula, constants).fit(table, np.arange(60.0))


@pytest.mark.parametrize("start", [0.0, 1.0, -1.0])
def test_verma_kumar_on_the_perovskites(data_dir, start):
    data = datasets.load_perovskites()
    X = data.features.join(data.targets)
    y = X.pop("B0 (eV/AA^3)")
    fitted = FormulaRegressor(VERMA_KUMAR, dict.fromkeys(["C0", "C1", "C2"], start)).fit(X, y)
    expected = curve_fit(lambda _, *c: verma_kumar(X, *c), None, y, [0.1, 50, 0.4])[0]
    np.testing.assert_allclose(list(fitted.constants_.values()), expected, rtol=1e-3)


def birch_murnaghan(V, E0=-3.7, B0=1.0, V0=16.5, Bp=4.5):
    strain = (V0 / V) ** (2 / 3)
    return E0 + 9 * V0 * B0 / 16 * ((strain - 1) ** 3 * Bp + (strain - 1) ** 2 * (6 - 4 * strain))


@pytest.mark.parametrize("scale", [1.0, 40.0, 1e-30])
def test_birch_murnaghan_from_starting_values_of_one(scale):
    s = "(V0/x0)^(2/3)"
    formula = f"E0 + 9*V0*B0/16*(({s} - 1)^3*Bp + ({s} - 1)^2*(6 - 4*{s}))"
    V = np.linspace(13, 20, 25)
    y = birch_murnaghan(V) + np.random.default_rng(0).normal(0, 1e-4, 25)
    fitted = FormulaRegressor(formula, "E0 B0 V0 Bp").fit(scale * V[:, None], y)
    expected = {"E0": -3.7, "B0": 1 / scale, "V0": 16.5 * scale, "Bp": 4.5}
    assert fitted.constants_ == pytest.approx(expected, rel=0.01, abs=0)
    assert fitted.stats_.converged


@pytest.mark.parametrize("unit", [1.0, 1e-10, 1e6])
def test_a_decay_length_is_found_in_any_unit(unit):
    r = np.linspace(1, 9, 30)
    fitted = FormulaRegressor("a + b*exp(-x0/l)", "a b l").fit(unit * r[:, None], 2 + 5 / 1.5**r)
    assert fitted.constants_ == pytest.approx(
        {"a": 2, "b": 5, "l": unit / np.log(1.5)}, abs=0, rel=1e-6
    )


def test_constants_that_run_off_are_not_called_converged():
    r = np.linspace(1, 9, 30)
    with pytest.warns(UserWarning, match="did not converge"):
        fitted = FormulaRegressor("a + b*exp(-x0/l)", "a b l").fit(r[:, None], 2 + 3 * r)
    assert not fitted.stats_.converged
