"""A table gives the same model in any units that convert."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hisisso as hs
from formulas import exported
from hisisso import HisissoWarning, Unit
from hisisso.model.conversions import in_one_system, restated
from hisisso.model.graph import apply, column, constant

EV = 1.602176634e-19
# For each column, its spellings as (unit, a, b): the value is a*x + b for x in the first.
LENGTHS = [("AA", 1, 0), ("nm", 0.1, 0), ("m", 1e-10, 0), ("pm", 100, 0)]
ENERGIES = [("eV", 1, 0), ("meV", 1e3, 0), ("kJ/mol", EV * 6.02214076e20, 0), ("J", EV, 0)]
SPELLINGS = {
    "r": LENGTHS,
    "d": LENGTHS,
    "E": ENERGIES,
    "U": ENERGIES,
    "B": [("eV/AA^3", 1, 0), ("GPa", EV * 1e21, 0), ("kbar", EV * 1e22, 0)],
    "T": [("K", 1, 0), ("°C", 1, -273.15), ("°F", 1.8, -459.67)],
}
RANDOM = np.random.default_rng(3)
BASE = pd.DataFrame(RANDOM.uniform(1, 3, (50, 6)), columns=list(SPELLINGS)).eval("T = 150*T")
NOISE = RANDOM.normal(0, 0.02, 50)
Y = (BASE.eval("(E - B*d**3)/(r + d) + 0.3*sqrt(T)") + NOISE).rename("F (eV/AA)")
mixes = st.fixed_dictionaries({name: st.sampled_from(each) for name, each in SPELLINGS.items()})
PLAIN = {name: each[0] for name, each in SPELLINGS.items()}


def spelled(mix):
    pairs = [(name, mix[name]) for name in SPELLINGS]
    return pd.DataFrame({f"{n} ({unit})": a * BASE[n] + b for n, (unit, a, b) in pairs})


@pytest.mark.parametrize(
    "estimator",
    [
        hs.SISSORegressor(2, 2, n_select=20),
        hs.SISSORegressor(2, 1, link="log", n_select=20),
        hs.HierarchicalRegressor(hs.SISSORegressor(2, 1, n_select=20), 3),
    ],
)
@settings(max_examples=12)
@given(mixes, mixes)
def test_any_mix_of_units_gives_the_same_predictions(estimator, fitted_in, predicted_in):
    y = Y + 50
    expected = estimator.fit(spelled(PLAIN), y).predict(spelled(PLAIN))
    model = estimator.fit(spelled(fitted_in), y).model_
    for predict in (model.predict, exported(model)):
        np.testing.assert_allclose(predict(spelled(predicted_in)), expected, rtol=1e-8)
    # Without units in the headers, the columns are taken as they were in training.
    bare = spelled(fitted_in).set_axis(list(SPELLINGS), axis=1)
    np.testing.assert_allclose(model.predict(bare), expected, rtol=1e-8)


def formula(columns, y, **settings):
    fitted = hs.SISSORegressor(**{"dimension": 1} | settings).fit(pd.DataFrame(columns), y)
    assert fitted.models_["rmse"].min() < 1e-9 * np.std(y)
    assert fitted.models_["formula"].iloc[0] == fitted.model_.formula
    return fitted.model_


def test_a_formula_shows_a_factor_only_where_a_sum_needs_it():
    r, d = BASE["r"], BASE["d"]
    columns = {"r (nm)": r / 10, "d (AA)": d}
    total = formula(columns, 10 / (r + d).to_numpy())
    assert str(total.descriptors[0]) == "1/(r + 0.1*d)"
    assert "0.1 [nm/AA] * d" in str(total)
    assert total.complexity == total.size == 2
    product = formula(columns, (r * d).to_numpy())
    assert (str(product.descriptors[0]), product.coefficients[0]) == ("r*d", pytest.approx(10))


def test_celsius_is_made_absolute_but_for_differences():
    T, other = BASE["T"].to_numpy(), 100 * BASE["r"].to_numpy()
    assert "sqrt(T + 273.15 [K])" in str(formula({"T (°C)": T - 273.15}, np.sqrt(T)))
    assert "sqrt(dT)" in str(formula({"dT (°C)": T}, np.sqrt(T)))
    both = {"T (°C)": T - 273.15, "Tg (°C)": other - 273.15}
    assert "273" not in formula(both, (T - other) ** 2).formula


def test_a_function_takes_a_ratio_of_units_that_convert():
    columns = {"E (eV)": BASE["E"], "U (meV)": 1e3 * BASE["U"]}
    assert "exp(1000*E/U)" in formula(columns, np.exp(BASE["E"] / BASE["U"]).to_numpy()).formula


def test_a_constant_with_a_unit_is_a_building_block():
    E, b = BASE["E"].to_numpy() / 40, BASE["r"].to_numpy()
    columns = {"E (eV)": E, "b": b, "kT (meV)": 25.85}
    assert "kT" in formula(columns, b * np.exp(-E / 0.02585)).columns
    assert "kT" not in formula(columns, 3 * b * E).columns
    assert "kT" not in formula(columns, 3 * E).columns
    without_sums = hs.SISSORegressor(1, 1, operators="mul inv").fit(
        pd.DataFrame(columns), 1 / (E + 0.02585)
    )
    assert "kT" not in without_sums.model_.columns
    assert "kT" in formula(columns, 1 / (E + 0.02585)).columns
    constants = {"E (eV)": E, "k (J/K)": 1.380649e-23, "T (°C)": 26.85}
    assert len(formula(constants, np.exp(-E * EV / (1.380649e-23 * 300))).columns) == 3


def test_genetic_programming_converts_too():
    X = pd.DataFrame({"E (eV)": BASE["E"], "U (meV)": 1e3 * BASE["U"]})
    y = ((BASE["E"] - BASE["U"]) ** 2).rename("y (eV^2)")
    fitted = hs.GeneticRegressor(generations=20, random_state=0).fit(X, y)
    assert fitted.predict(X) == pytest.approx(y.to_numpy(), abs=1e-6)
    assert "where" not in str(fitted.model_)


def test_a_tuned_constant_takes_up_the_conversion():
    U, d = (column(name, Unit.parse(unit)) for name, unit in (("U", "meV"), ("d", "nm")))
    U, d = in_one_system([U, d, column("r", Unit.parse("AA"))], Unit.parse("eV"))[:2]
    rate = apply("exp", apply("mul", constant(2.0, Unit.parse("1/eV")), U))
    model = hs.Model([rate, apply("sub", constant(3.0, Unit.parse("eV")), U), d], [1, 1, 1])
    assert restated(model).text() == "y = exp(0.002 [1/meV] * U) + 0.001*(3000 [meV] - U) + d"


def test_a_typed_formula_converts_only_sums_of_columns():
    X, y = pd.DataFrame({"r (nm)": BASE["r"] / 10, "d (AA)": BASE["d"]}), BASE.eval("r + d")
    for text in ("d + r", "d + 10*r"):
        assert hs.FormulaRegressor(text).fit(X, y).predict(X) == pytest.approx(y.to_numpy())
    with pytest.warns(HisissoWarning, match="takes 'T' in °C"):
        hs.FormulaRegressor("2*T").fit(pd.DataFrame({"T (°C)": BASE["T"]}), y)


def test_a_saved_model_is_transferred_to_a_table_in_other_units():
    source = hs.Model([apply("square", column("r", Unit.parse("AA")))], [2.0], unit=Unit.parse("K"))
    X = pd.DataFrame({"r (nm)": BASE["r"] / 10, "d (nm)": BASE["d"]})
    y = BASE.eval("r**2 * d + r").to_numpy()
    fitted = hs.HierarchicalRegressor(hs.SISSORegressor(2, 1), 1, [hs.Transfer("s", source)])
    assert fitted.fit(X, y).predict(X) == pytest.approx(y)


@pytest.mark.parametrize(
    "header", ["c [nm]", "c(nm)", "c / nm", "c, nm", "c/a", "c(B)", "c (eV)", "c (A)"]
)
def test_the_export_takes_and_refuses_the_same_headers(header):
    model = hs.Model([column("c", Unit.parse("AA"))], [1.0])
    for predict in (model.predict, exported(model)):
        if "nm" in header:
            assert predict({header: [2.0]}) == 20
        else:
            with pytest.raises(ValueError, match=r"no column|convert"):
                predict({header: [2.0]})


def test_a_model_whose_name_holds_the_unit_still_finds_its_column():
    model = hs.Model([column("r [nm]", Unit())], [1.0])
    assert model.predict({"r [nm]": [2.0]}) == exported(model)({"r [nm]": [2.0]}) == 2


def test_the_command_converts_columns_and_the_known_target(command):
    hs.Model([column("x", Unit.parse("AA"))], [2.0], target="E", unit=Unit.parse("eV")).save("m")
    pd.DataFrame({"x [nm]": [0.5, 0.25], "E [meV]": [10_000, 5000]}).to_csv("t.csv", index=False)
    done = command("predict m t.csv")
    assert done.out.split("\n")[1:3] == ["10.0", "5.0"]
    assert "E (eV): RMSE 0," in done.err


def test_a_sissopp_job_keeps_its_own_rules(tmp_path):
    table = pd.DataFrame(
        {"prop": BASE.eval("r + d"), "r (nm)": BASE["r"] / 10, "d (AA)": BASE["d"]}
    )
    table.loc["Mean"] = table.mean()
    table.assign(ID=np.arange(51)).to_csv(tmp_path / "data.csv")
    keys = {"desc_dim": 1, "max_rung": 1, "n_sis_select": 5, "opset": ["add"]}
    (tmp_path / "sisso.json").write_text(json.dumps(keys))
    job = hs.jobs.read_job(tmp_path / "sisso.json")
    problem = job.estimator.problem(job.X, job.y)
    assert (len(problem.y), [str(unit) for unit in problem.units]) == (51, ["nm", "AA", "1"])
