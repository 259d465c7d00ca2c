"""What a fitted model knows of itself, on generated tables."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.optimize import curve_fit

import hisisso as hs
from hisisso.model.graph import apply, column, evaluate
from hisisso.typed.parser import parse

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format2"


def generated(rows=80, noise=0.05, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"r (AA)": random.uniform(1, 2, rows), "Z": random.uniform(10, 20, rows)})
    return X, (3.1 + 0.37 * X["r (AA)"] * X["Z"] + random.normal(0, noise, rows)).rename("E (eV)")


def search():
    return hs.SISSORegressor(1, 1, operators="mul")


@pytest.fixture(scope="module")
def model():
    return hs.assess(search(), *generated()).model


def printed_values(text, X):
    return evaluate([parse(text.partition("=")[2])], {"r": X["r (AA)"], "Z": X["Z"]})[0]


@pytest.mark.parametrize(("offset", "noise"), [(0, 0.5), (0, 1e-3), (1e4, 0.05)])
def test_the_digits_are_the_fewest_that_keep_the_predictions(offset, noise):
    X, y = generated(noise=noise)
    X["Z"] += offset
    model = hs.SISSORegressor(3, 1).fit(X, y).model_
    exact = model.predict(X)
    allowed = np.sqrt(np.mean((exact - y) ** 2)) / 100
    texts = [model.text(digits, units=False) for digits in range(1, model.digits + 1)]
    *coarse, own = (np.abs(printed_values(" ".join(t.split()), X) - exact).max() for t in texts)
    assert own <= allowed < min(coarse)
    assert str(model) == model.text(model.digits)
    assert model.digits < 12


def test_an_exact_law_prints_its_own_digits():
    assert search().fit(*generated(noise=0)).model_.brief in ("3.1 + 0.37*r*Z", "3.1 + 0.37*Z*r")


@pytest.mark.parametrize("weighted", [False, True])
def test_standard_errors_are_those_of_curve_fit(weighted):
    X, y = generated()
    weights = np.linspace(1, 9, len(y)) if weighted else np.ones(len(y))
    fitted = hs.FormulaRegressor("a + b*Z*r^p", "a b p").fit(X, y, weights)
    r, Z = X.to_numpy().T
    values, spread = curve_fit(lambda _, a, b, p: a + b * Z * r**p, None, y, sigma=weights**-0.5)
    table = fitted.model_.constants.loc[["a", "b", "p"]]
    np.testing.assert_allclose(table["value"], values, rtol=1e-5)
    np.testing.assert_allclose(table["standard_error"], np.diag(spread) ** 0.5, rtol=1e-3)


def test_constants_that_only_matter_together_have_no_standard_error():
    errors = hs.FormulaRegressor("a + b*c*Z", "a b c").fit(*generated()).model_.constants
    assert np.isfinite(errors["standard_error"]).to_dict() == {"a": True, "b": False, "c": False}


def test_each_task_has_its_own_standard_errors():
    X, y = generated()
    X["kind"] = ["loud", "quiet"] * 40
    y += np.random.default_rng(1).normal(0, 1, 80) * (X["kind"] == "loud")
    errors = search().set_params(task="kind").fit(X, y).model_.constants["standard_error"]
    assert (errors[:2].to_numpy() > 10 * errors[2:].to_numpy()).all()


def test_rows_beyond_the_ranges_are_named_and_far_ones_warn(model):
    new = pd.DataFrame({"r (nm)": [0.15, 0.21, 0.9], "Z": 15.0}, ["in", "near", "far"])
    assert model.why_outside(new).index.tolist() == ["near", "far"]
    assert model.why_outside(new)["far"].startswith("feature r is 9, outside its training range")
    with warnings.catch_warnings(action="error"):
        model.predict(new[:2])
    with pytest.warns(hs.OutsideWarning, match="1 row.*'far', feature r is 9"):
        model.predict(new)


def test_candidates_widen_the_proved_ranges():
    new = pd.DataFrame({"r (AA)": [9.0], "Z": 15.0})
    model = search().fit(*generated(), candidates=new).model_
    assert model.trust.widened["r"][1] == 9
    assert len(model.why_outside(new)) == 1


def test_a_wild_prediction_between_the_rows_is_outside():
    x = np.append(np.linspace(-3, -1, 20), np.linspace(1, 3, 20))[:, None]
    fitted = hs.SISSORegressor(1, 1).fit(x, 1 / x[:, 0])
    with pytest.warns(hs.OutsideWarning, match="the prediction, 1000, is far beyond"):
        fitted.predict([[1e-3]])


def test_a_model_without_a_test_error_says_how_to_get_intervals():
    X, y = generated()
    with pytest.raises(hs.InputError, match=r"hisisso\.assess"):
        search().fit(X, y).model_.predict_interval(X)


def test_the_file_keeps_all_that_a_model_knows(model, tmp_path):
    model.save(tmp_path / "m.json")
    loaded, (new, _) = hs.load(tmp_path / "m.json"), generated(seed=1)
    assert loaded.trust == model.trust
    assert str(loaded) == str(model)
    assert loaded.predict_interval(new, 0.8).equals(model.predict_interval(new, 0.8))


@pytest.mark.parametrize("link", ["identity", "log"])
def test_an_ensemble_saves_and_loads(tmp_path, link):
    fitted = hs.EnsembleRegressor(search().set_params(link=link), 6, coverage=0.8).fit(*generated())
    fitted.save(tmp_path / "e.json")
    loaded, (new, _) = hs.load(tmp_path / "e.json"), generated(seed=1)
    assert loaded == fitted.ensemble_
    assert loaded.predict_interval(new).equals(fitted.predict_interval(new))
    assert "lower (eV)" in hs.candidates.rank(loaded, new)


@pytest.mark.parametrize(("kind", "half"), [("assessed", 0.08), ("ensemble", 0.162)])
def test_stored_files_still_give_their_intervals(kind, half):
    loaded, new = hs.load(FIXTURES / f"{kind}.json"), {"r": [1.5, 2.1], "Z": [15.0, 15.0]}
    predicted, lower, upper = loaded.predict_interval(new).iloc[0]
    assert predicted == pytest.approx(3.1 + 0.37 * 22.5, abs=0.02)
    assert [predicted - lower, upper - predicted] == pytest.approx([half, half], abs=0.03)
    assert loaded.why_outside(new).index.tolist() == [1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["assessed", "ensemble"])
def test_any_one_wrong_value_is_refused_or_predicts(tmp_path, kind):
    def places(value):
        keys = value if isinstance(value, dict) else range(min(len(value), 2))
        for key in list(keys):
            yield value, key
            if isinstance(value[key], dict | list) and key != "nodes":
                yield from places(value[key])

    content, path, refused = json.loads((FIXTURES / f"{kind}.json").read_bytes()), tmp_path / "m", 0
    for container, key in list(places(content.get("ensemble") or content["trust"])):
        right = container[key]
        for container[key] in (None, -1, "x", [], {}):
            path.write_text(json.dumps(content))
            try:
                assert len(hs.load(path).predict_interval({"r": [1.5], "Z": [99.0]})) == 1
            except hs.InputError:
                refused += 1
        container[key] = right
    assert refused > 80


def test_latex_takes_the_users_symbols(model):
    latex = model.latex(units=False, symbols={"E": r"\Delta E", "r": "r_0", "absent": "q"})
    assert latex.startswith(r"{\Delta E} = ")
    assert "{r_0}" in latex


def test_no_internal_unit_is_shown():
    X, y = generated()
    model = hs.HierarchicalRegressor(hs.SISSORegressor(2, 1)).fit(X, y.rename("logk")).model_
    assert "logk_1" in str(model)
    assert "unit_of" not in f"{model}{model.mathml()}{model.constants}"
    assert r"unit\_of" not in model.latex()


def test_the_derivative_of_an_absolute_value_has_a_value():
    formula = hs.Model([apply("abs_diff", column("a"), column("b"))], [2.0]).sympy()
    a, b = sympy.symbols("a b", real=True)
    assert sympy.lambdify([a, b], formula.diff(a))(1.0, 3.0) == -2
