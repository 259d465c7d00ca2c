import pickle

import numpy as np
import pandas as pd
import pytest

from formulas import (
    AA,
    EV,
    TABLE,
    TERMS,
    E,
    R,
    assert_same_predictions,
    deep_hierarchy,
    deep_values,
    examples,
    expected_predictions,
    exported,
)
from hisisso import InputError, UndefinedWarning, Unit, load
from hisisso.model import Heads, Model
from hisisso.model.graph import apply, column, evaluate

MODELS = examples()
LINEAR = MODELS["linear"]


def frame(**columns):
    return pd.DataFrame(TABLE | columns, index=["NaCl", "KBr", "LiF"])


@pytest.mark.parametrize("kind", MODELS)
def test_predictions_and_pickle(kind):
    model = pickle.loads(pickle.dumps(MODELS[kind]))
    assert model == MODELS[kind]
    assert hash(model) == hash(MODELS[kind])
    assert_same_predictions(model.predict(frame()), expected_predictions()[kind])
    assert len(model.predict(frame().iloc[:0])) == 0


def test_columns_are_found_by_name_or_header_in_any_order():
    table = pd.DataFrame({"note": [None] * 3, "E": TABLE["E"], "r_A (Ang)": ["1", "4", "9"]})
    np.testing.assert_allclose(LINEAR.predict(table), expected_predictions()["linear"])
    assert LINEAR.predict({"r_A": 4, "E": -1}).tolist() == [-6]
    assert LINEAR.predict({"E": -1, "r_A": [4, 4]}).tolist() == [-6, -6]


def test_arrays_serve_only_positional_names():
    model = Model([column("x1")], [2.0], 1.0)
    assert model.predict(np.array([[0, 1], [0, 2]])).tolist() == [3, 5]
    assert model.predict(pd.DataFrame([[0, 1]])).tolist() == [3]
    assert Model([], [], 4.0).predict([[1], [2]]).tolist() == [4, 4]
    with pytest.raises(InputError, match="by name"):
        LINEAR.predict(np.ones((3, 2)))
    with pytest.raises(InputError, match="two dimensions"):
        model.predict([1, 2])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (frame().rename(columns={"r_A": "r_a"}), "needs 'r_A'.*Did you mean 'r_a'"),
        (frame().rename(columns={"r_A": "r_A (eV)"}), "is in eV.*fitted with 'r_A' in AA"),
        (frame().rename(columns={"r_A": "r_A (AA^)"}), r"Did you mean 'r_A \(AA\^\)'"),
        (frame().rename(columns={"site": "E (eV)"}), "share the name 'E'"),
        (frame(E=[1, np.nan, 2]), "Row 'KBr', column 'E' is missing"),
        (frame(E=pd.array([1, 2, None], dtype="Int64")), "Row 'LiF', column 'E' is missing"),
        (frame(E=[1, 2, "n/a"]), "Row 'LiF', column 'E' holds 'n/a'"),
        (frame(E=[np.inf, 2, 1]), "Row 'NaCl', column 'E' holds inf"),
        (frame(E=[1j, 2, 1]), "not real numbers"),
        ({"r_A": [1, 2], "E": [1, 2, 3]}, "has 2 rows"),
    ],
)
def test_bad_tables(table, message):
    with pytest.raises(InputError, match=message):
        LINEAR.predict(table)


def test_unknown_units_are_not_checked_but_absent_ones_are():
    assert Model([column("r")], [1.0]).predict({"r (nm)": 2}) == 2
    with pytest.raises(InputError, match="without a unit"):
        Model([column("r", Unit())], [1.0]).predict({"r (nm)": 2})


def test_the_training_header_stays_valid_when_its_unit_was_overridden(tmp_path):
    Model([column("IP", Unit.parse("eV_IP"), header_unit="eV")], [1.0]).save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    for predict in (model.predict, exported(model)):
        assert predict({"IP (eV)": 2}) == predict({"IP (eV_IP)": 2}) == 2
        with pytest.raises(ValueError, match="meV"):
            predict({"IP (meV)": 2})


def test_undefined_rows_are_named_and_explained():
    table = frame(r_A=[1, -4, 9], E=[2, 1, 0])
    with pytest.warns(UndefinedWarning, match="rows 'KBr', 'LiF'.*negative") as caught:
        predicted = LINEAR.predict(table)
    assert caught[0].filename == __file__
    assert np.isnan(predicted).tolist() == [False, True, True]
    assert LINEAR.why_undefined(table).to_dict() == {
        "KBr": "r_A is negative in sqrt(r_A)",
        "LiF": "E is zero in r_A/E",
    }
    assert LINEAR.why_undefined(frame()).empty
    overflow = Model([apply("exp", E)], [1.0]).why_undefined({"E": [1, 1000]})
    assert overflow.to_dict() == {1: "exp(E) overflows"}


def test_an_undefined_row_has_no_class():
    with pytest.warns(UndefinedWarning, match="row 'KBr'"):
        predicted = MODELS["classifier"].predict(frame(E=[2, 0, 3]))
    assert pd.isna(predicted).tolist() == [False, True, False]


def test_tasks():
    with pytest.raises(InputError, match=r"Row 'LiF', column 'site'.*no task 'C'"):
        MODELS["multi_task"].predict(frame(site=["A", "B", "C"]))
    numbered = Model([], [[], []], [10, 20], heads=Heads(task="k", tasks=np.array([1, 2])))
    assert numbered.predict({"k": [2.0, 1.0]}).tolist() == [20, 10]
    assert numbered.predict({"k": ["2", "1"]}).tolist() == [20, 10]


def test_each_task_chooses_among_its_own_classes():
    heads = Heads(task="site", tasks=("A", "A", "B", "B"), classes=(0, 1, 1, 2))
    model = Model([E], [[0], [1], [0], [-1]], [-9, -9, -9, -9], heads=heads)
    table = {"E": [-1, 1, 1, -1], "site": list("AABB")}
    assert model.predict(table).tolist() == exported(model)(table).tolist() == [0, 1, 1, 2]


@pytest.mark.parametrize("kind", ["linear", "power_law", "hierarchy", "multi_task"])
def test_gradient_matches_finite_differences(kind):
    model = MODELS[kind]
    slopes = model.gradient(frame())
    assert slopes.index.tolist() == ["NaCl", "KBr", "LiF"]
    for name in ("r_A", "E"):
        up, down = (model.predict(frame(**{name: TABLE[name] + h})) for h in (1e-6, -1e-6))
        np.testing.assert_allclose(slopes[name], (up - down) / 2e-6, rtol=1e-6, atol=1e-8)


def test_gradient_of_several_targets():
    slopes = MODELS["several_targets"].gradient(TABLE)
    np.testing.assert_allclose(slopes["gap", "E"], -TABLE["r_A"] / TABLE["E"] ** 2)


def test_parts_carry_their_units():
    assert LINEAR.coefficient_units == (EV, Unit.parse("AA^(1/2)"))
    assert [part.unit for part in (*LINEAR.components, LINEAR.expression)] == [AA] * 3
    assert Model([column("x")], [2.0], unit=EV).components[0].unit == EV
    assert MODELS["power_law"].expression.unit == EV
    total = evaluate(LINEAR.components, TABLE).sum(axis=0) + LINEAR.intercept
    np.testing.assert_allclose(total, expected_predictions()["linear"])
    np.testing.assert_allclose(LINEAR.transform(TABLE), [[0.5, 1], [-4, 2], [3, 3]])


def test_counts():
    model = MODELS["hierarchy"]
    assert (model.dimension, model.complexity, model.size) == (2, 2, 8)
    assert MODELS["multi_task"].columns == ("r_A", "E", "site")


def test_a_power_law_in_extreme_units_does_not_overflow():
    model = Model([R], [40.0], 40 * np.log(1e10), link="log")
    assert model.predict({"r_A": 2e-10}) == pytest.approx(2.0**40)


def test_models_are_frozen_and_checked():
    with pytest.raises(AttributeError):
        LINEAR.intercept = 0
    with pytest.raises(ValueError, match="read-only"):
        LINEAR.coefficients[0] = 0
    with pytest.raises(InputError, match="shape"):
        Model(TERMS, [1.0])
    with pytest.raises(InputError, match="finite"):
        Model(TERMS, [1.0, np.nan])
    with pytest.raises(InputError, match=r"head\(row\)"):
        _ = MODELS["multi_task"].expression
    assert Model(TERMS, [2.0, -0.5], 3.1, target="a0", unit=AA) != LINEAR


def test_a_hierarchy_too_deep_for_recursion_or_for_a_tree(tmp_path):
    stages, x = 400, np.linspace(-1, 1, 5)
    model = deep_hierarchy(stages)
    model.save(tmp_path / "deep.json")
    assert load(tmp_path / "deep.json") == model == pickle.loads(pickle.dumps(model))
    assert model == deep_hierarchy(stages) != deep_hierarchy(stages - 1)
    for predict in (model.predict, exported(model)):
        np.testing.assert_allclose(predict({"x": x}), deep_values(x, stages))
    assert str(model).count(" = ") == model.latex().count("&=") == stages
