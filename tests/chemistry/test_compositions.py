"""Chemical formulas as features. The targets are generated."""

import io
import itertools
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hisisso as hs
from hisisso.chemistry.compositions import Compositions
from hisisso.chemistry.elements import default_elements
from hisisso.chemistry.formulas import shares_of
from hisisso.validation import ElementSplit, compare, nested_cv

pytest.importorskip("pymatgen.core")

OWN = pd.DataFrame(
    {
        "r (AA)": [1.5, 1.9, 2.2, 1.4, 0.6, 1.0, 1.2, 2.6],
        "chi": [1.0, 0.9, 0.8, 1.5, 3.4, 2.6, 2.5, np.nan],
    },
    ["Li", "Na", "K", "Ti", "O", "S", "Se", "Cs"],
)


def plain_statistics(formula, values):
    shares = shares_of(formula)
    own, weights = values[list(shares)].to_numpy(), list(shares.values())
    mean = np.average(own, weights=weights)
    return mean, np.average((own - mean) ** 2, weights=weights) ** 0.5, own.min(), own.max()


def law(formula):
    return (
        3 * plain_statistics(formula, OWN["r (AA)"])[0] * plain_statistics(formula, OWN["chi"])[3]
    )


@pytest.fixture(scope="module")
def table():
    parts = itertools.product(["Li", "Na", "K", "Ti"], "123", ["O", "S", "Se"], "23")
    formulas = list(map("".join, parts))
    return pd.DataFrame({"formula": formulas, "E (eV)": list(map(law, formulas))})


def search(**settings):
    return hs.AutoRegressor(0.05, **{"composition": "formula", "elements": OWN} | settings)


@pytest.fixture(scope="module")
def fitted(table):
    return search().fit(table[["formula"]], table["E (eV)"])


@pytest.mark.parametrize(
    ("text", "atoms"),
    [
        ("K4[Fe(CN)6]", {"K": 4, "Fe": 1, "C": 6, "N": 6}),
        ("Al0.25 Co1 Fe1", {"Al": 0.25, "Co": 1, "Fe": 1}),
        ("Li1/3Mn2/3O2", {"Li": 1, "Mn": 2, "O": 6}),
        ("La0,7Sr0,3O₃", {"La": 0.7, "Sr": 0.3, "O": 3}),
        ("CuSO4·5H2O", {"Cu": 1, "S": 1, "O": 9, "H": 10}),
        ("CuSO4.5H2O", {"Cu": 1, "S": 1, "O": 9, "H": 10}),
        ("CuSO4 * 5 H2O", {"Cu": 1, "S": 1, "O": 9, "H": 10}),
        ("CaSO4.0.5H2O", {"Ca": 1, "S": 1, "O": 4.5, "H": 1}),
        ("CaSO4·½H2O", {"Ca": 1, "S": 1, "O": 4.5, "H": 1}),
        ("NaCl.H2O", {"Na": 1, "Cl": 1, "O": 1, "H": 2}),
        ("3CaO·Al2O3", {"Ca": 3, "Al": 2, "O": 6}),
        ("K0.5H2O", {"K": 0.5, "H": 2, "O": 1}),
        ("NaN", {"Na": 1, "N": 1}),
    ],
)
def test_formulas_as_people_write_them(text, atoms):
    total = sum(atoms.values())
    assert shares_of(text) == pytest.approx({s: count / total for s, count in atoms.items()})


@pytest.mark.parametrize(
    "text", ["nacl", "Xx2O", "Bi2Te3-x", "(NaCl", "Fe0", "Fe2+", "MgO·", "7", "Fe" * 600]
)
def test_what_is_no_formula_names_its_row(table, text):
    X = table[["formula"]].copy()
    X.loc[5, "formula"] = text
    with pytest.raises(
        hs.InputError, match=r"Row 5, column 'formula' holds .* no chemical formula"
    ):
        search().fit(X, table["E (eV)"])


def test_statistics_agree_with_plain_loops():
    formulas, radii = ["LiO2", "K2TiS3", "Se", "LiO2", "NaK(SeO4)2"], OWN["r (AA)"]
    parsed = Compositions(np.array(formulas, object))
    found = [parsed.statistic(s, tuple(radii.items())) for s in ("mean", "std", "min", "max")]
    np.testing.assert_allclose(np.transpose(found), [plain_statistics(f, radii) for f in formulas])


def test_the_default_properties_are_those_of_the_textbooks():
    iron = default_elements().loc["Fe"]
    expected = {
        "Z": 26,
        "EN": 1.83,
        "volume (AA^3)": 11.8,
        "Tm (K)": 1811,
        "valence": 8,
        "unfilled": 4,
    }
    assert iron[list(expected)].to_dict() == pytest.approx(expected, rel=0.01)


def test_a_law_of_the_elements_is_found_and_predicts_from_formulas_alone(fitted, tmp_path):
    assert sorted(fitted.model_.column_units) == ["chi_max", "r_mean"]
    assert fitted.model_.column_units["r_mean"] == hs.Unit.parse("AA")
    fitted.model_.save(tmp_path / "m.json")
    model, new = hs.load(tmp_path / "m.json"), ["NaKTiO4", "Li2(SO4)·TiO2"]
    scope = {}
    exec(model.to_python(), scope)
    forms = [new, pd.Series(new), {"formula": new}, pd.DataFrame(index=new)]
    for predict in (model.predict, pickle.loads(pickle.dumps(fitted)).predict):
        for X in forms:
            np.testing.assert_allclose(predict(X), list(map(law, new)))
    for X in forms[2:]:
        np.testing.assert_allclose(scope["predict"](X), list(map(law, new)))
    assert model.predict("NaKTiO4") == pytest.approx([law("NaKTiO4")])


def test_a_stored_file_holds_its_own_elemental_values():
    path = Path(__file__).parents[1] / "fixtures" / "format2" / "composition.json"
    assert any(
        n.get("elements", {}).get("Cs") == 2.6 for n in json.loads(path.read_bytes())["nodes"]
    )
    ranked = hs.candidates.rank(hs.load(path), ["NaKTiO4", "O2Li"])
    np.testing.assert_allclose(ranked["E (eV)"], [law("LiO2"), law("NaKTiO4")])
    assert ranked["known"].tolist() == [True, False]


def test_a_new_element_is_outside_and_a_lacking_value_is_no_zero(fitted):
    with (
        pytest.warns(hs.UndefinedWarning, match="Cs has no value for chi_max"),
        pytest.warns(hs.OutsideWarning, match="no training row has Cs"),
    ):
        assert np.isnan(fitted.predict(["CsO2", "LiO2"])).tolist() == [True, False]
    assert fitted.model_.why_outside(["LiO2", "CsFeO2"]).to_dict() == {
        "CsFeO2": "no training row has Cs and Fe"
    }


def test_a_property_that_a_training_element_lacks_is_left_out(table):
    X = table[["formula"]].replace("K1O2", "CsO2")
    with pytest.warns(hs.HisissoWarning, match=r"no value: chi \(Cs\)"):
        problem = search().problem(X, table["E (eV)"])
    assert not any(leaf.name.startswith("chi") for leaf in problem.primaries)


def test_equal_compositions_share_a_fold_whatever_else_differs(table):
    X = pd.DataFrame(
        {"formula": [*table["formula"][:20], *(f"({f})2" for f in table["formula"][:20])]}
    )
    X["T (K)"] = np.linspace(300, 900, 40)
    genetic = hs.GeneticRegressor(generations=2, population_size=20, composition="formula")
    folds = nested_cv(genetic, X, X["T (K)"].to_numpy() ** 2, inner_cv=None).predictions["fold"]
    assert folds[:20].tolist() == folds[20:].tolist()
    assert "T" in {leaf.name for leaf in genetic.problem(X, np.arange(40)).primaries}


def test_whole_elements_are_held_out(table):
    X = table.set_index("formula")
    y = X.pop("E (eV)")
    result = compare([search()], X, y, cv=ElementSplit("formula", ["S", "Ti"]))["AutoRegressor"]
    assert result.folds["test_rows"].to_dict() == {"S": 24, "Ti": 18}
    assert not result.training.query("fold == 'Ti'").index.str.contains("Ti").any()
    assert ElementSplit("formula", 4).held_out(X) == ["O", "S", "Se", "K"]


def test_from_a_file_of_formulas_to_suggestions(command, table, tmp_path):
    table.to_csv("t.csv", index=False, sep=";", decimal=",")
    OWN.rename_axis("symbol").to_csv("own.csv")
    Path("new.csv").write_text("formula\nO3K3\nK9O\nOK9\nLiSe\nK5NaO2\n")
    options = "t.csv -t E --composition formula --elements own.csv --effort 0.05"
    assert "r_mean" in command(f"fit {options} -o m.json").out
    printed = pd.read_csv(io.StringIO(command("predict m.json new.csv").out), index_col=0)
    assert printed["predicted E (eV)"]["K9O"] == pytest.approx(law("K9O"))
    assert command("suggest m.json new.csv -n 5 -o next.csv").code == 0
    assert pd.read_csv("next.csv")["formula"].tolist() == ["K9O", "K5NaO2"]
    assert "Fold Ti:" in command(f"validate {options} --hold-out Ti").out
    assert "no column 'fromula'" in command("fit t.csv -t E --composition fromula").err


def test_labels_that_may_be_ids_are_not_read_as_formulas(fitted):
    with pytest.raises(hs.InputError, match="no column 'formula'"):
        fitted.model_.predict(pd.DataFrame({"T": [1.0]}, pd.Index(["S1"], name="sample")))


@pytest.mark.parametrize("labels", [False, True])
def test_a_row_without_a_formula_is_named_or_dropped(table, labels):
    holed = table.replace("Li1O3", None)
    holed = holed.set_index("formula") if labels else holed
    y = holed.pop("E (eV)")
    with pytest.raises(hs.InputError, match="'formula' is empty"):
        search(gaps="fill").problem(holed, y)
    with pytest.warns(hs.HisissoWarning, match="1 row"):
        assert len(search(gaps="drop").problem(holed, y).y) == len(table) - 1
