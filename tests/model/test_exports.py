import ast
import html
import io
import re

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from sympy.core.alphabets import greeks

from formulas import (
    ODD_NAMES,
    TABLE,
    assert_agree,
    assert_same_predictions,
    deep_hierarchy,
    deep_values,
    examples,
    expected_predictions,
    exported,
    models,
    oracle,
    predict_quietly,
    stable_rows,
    table_for,
    trees,
)
from hisisso import HisissoWarning, InputError
from hisisso.model import Heads, Model
from hisisso.model.exports.text import quoted
from hisisso.model.graph import apply, column, named
from hisisso.typed.parser import parse

MODELS = examples()
ODD_TABLE = table_for(ODD_NAMES)
names = st.sampled_from(ODD_NAMES) | st.text(min_size=1, max_size=8).filter(
    lambda s: s.strip() == s
)

GOLDEN = {
    "linear": "a0 [AA] = 3 [AA] + 2 [eV] * r_A/E - 0.5 [AA^(1/2)] * sqrt(r_A)",
    "power_law": "y [eV] = 2.71828182846 [AA^(3/2)/eV] * r_A^(-1.5)*abs(E)^2",
    "typed": "y = 0.5 + r_A^1.5",
    "hierarchy": """\
B0 [eV] = 0.25 [eV/AA^2] * a0_1^2 + 7 [AA] * E/a0_1
where
  a0_1 [AA] = 3 [AA] + 2 [eV] * r_A/E - 0.5 [AA^(1/2)] * sqrt(r_A)""",
    "multi_task": """\
y for site A = 3 + 2*r_A/E - 0.5*sqrt(r_A)
y for site B = -1 + r_A/E + 4*sqrt(r_A)""",
    "several_targets": """\
a0 [AA] = 3 [AA] + 2 [eV] * r_A/E - 0.5 [AA^(1/2)] * sqrt(r_A)
gap [eV] = -1 [eV] + r_A/E + 4 [eV/AA^(1/2)] * sqrt(r_A)""",
    "classifier": """\
y is the class with the largest score:
score of RS = 3 + 2*r_A/E - 0.5*sqrt(r_A)
score of ZB = -1 + r_A/E + 4*sqrt(r_A)""",
}


def in_terminal(model):
    console = Console(file=io.StringIO(), width=500)
    console.print(model)
    return console.file.getvalue().removesuffix("\n")


def in_notebook(model):
    return html.unescape(re.sub(r"</?(pre|b|span)\b[^>]*>", "", model._repr_html_()))


def read_back(text, columns):
    """The formula that a model's display shows, with its intermediates."""
    symbols = {name: column(name) for name in columns}
    first, *definitions = re.sub(r"\n +(?=[-+] )", " ", text).replace("\nwhere", "").split("\n")
    for line in definitions:
        left, right = line.split(" = ")
        name = parse(re.sub(r" \[[^\[\]]*\]$", "", left)).name
        assert name not in symbols
        symbols[name] = parse(right, symbols)
    return parse(first.split(" = ")[1], symbols)


def from_latex(latex):
    """LaTeX in the columns a, b and c, turned into the parser's syntax by plain rewriting."""
    text = re.sub(r"\\mathrm\{(\w)\}", r"\1", latex).split(" = ")[1]
    text = re.sub(r" \\times 10\^\{(-?\d+)\}", r"e\1", text)
    for old, new in [
        (r"\ln\left|", "log_abs("), (r"\left|", "abs("), (r"\right|", ")"), (r"\left", ""),
        (r"\right", ""), (r"\cdot", "*"), (r"\pi", "pi*"), (r"\sqrt[3]", "cbrt"),
        (r"\frac", "div"), ("}{", ","), ("{", "("), ("}", ")"), ("\\", ""),
    ]:  # fmt: skip
        text = text.replace(old, new)
    return parse(text, {name: column(name) for name in "abc"})


@pytest.mark.parametrize("kind", MODELS)
def test_displays(kind):
    model = MODELS[kind]
    assert str(model) == in_terminal(model) == in_notebook(model) == GOLDEN[kind]


def test_long_equations_get_a_line_per_term():
    model = Model([parse(f"x{i}/(a - b)") for i in range(3)], [np.pi, -np.e, 1e-7 / 3], 1 / 7)
    assert str(model).splitlines() == [
        "y = 0.142857142857",
        "  + 3.14159265359*x0/(a - b)",
        "  - 2.71828182846*x1/(a - b)",
        "  + 3.33333333333e-08*x2/(a - b)",
    ]
    assert model.text(digits=2) == "y = 0.14 + 3.1*x0/(a - b) - 2.7*x1/(a - b) + 3.3e-08*x2/(a - b)"
    with pytest.raises(InputError, match="digits"):
        model.text(digits=0)


def test_golden_html_latex_and_formula():
    assert MODELS["typed"]._repr_html_() == (
        '<pre class="hisisso-model" style="line-height:1.5"><b>y</b> = 0.5 + r_A^1.5</pre>'
    )
    assert MODELS["hierarchy"].latex(units=False).splitlines() == [
        r"\begin{aligned}",
        r"\mathrm{B0} &= 0.25 \cdot \mathrm{a0}_{\mathrm{1}}^2"
        r" + 7 \cdot \frac{\mathrm{E}}{\mathrm{a0}_{\mathrm{1}}} \\",
        r"\text{where} & \\",
        r"\mathrm{a0}_{\mathrm{1}} &= 3 + 2 \cdot \frac{\mathrm{r}_{\mathrm{A}}}{\mathrm{E}}"
        r" - 0.5 \cdot \sqrt{\mathrm{r}_{\mathrm{A}}}",
        r"\end{aligned}",
    ]
    assert r"+ 2\,[\mathrm{eV}] \cdot" in MODELS["linear"].latex()
    assert MODELS["hierarchy"].formula == "0.25*a0_1^2 + 7*E/a0_1"
    assert MODELS["multi_task"].formula.startswith("A: 3 + 2*r_A/E - 0.5*sqrt(r_A); B: -1 + ")


def test_printed_digits_survive_terms_that_nearly_cancel():
    model = Model([parse("x"), parse("x + 1e-7*z")], [-1e7 * np.pi, 1e7 * np.pi + 1 / 3], np.e)
    table = {"x": np.array([1.0, 2.0]), "z": np.array([3.0, 5.0])}
    np.testing.assert_allclose(oracle(parse(model.formula), table), model.predict(table), rtol=1e-4)


@given(models())
def test_text_agrees_with_predict(model):
    shown = read_back(model.text(digits=17), model.columns)
    rows = stable_rows(model.expression, ODD_TABLE) & stable_rows(shown, ODD_TABLE)
    assert_agree(oracle(shown, ODD_TABLE), predict_quietly(model, ODD_TABLE), rows)


@given(models())
def test_python_agrees_with_predict_including_undefined_rows(model):
    rows = stable_rows(model.expression, ODD_TABLE)
    assert_agree(exported(model)(ODD_TABLE), predict_quietly(model, ODD_TABLE), rows)


@given(models())
def test_sympy_agrees_with_predict_where_that_is_defined(model):
    predicted = predict_quietly(model, ODD_TABLE)
    rows = np.flatnonzero(stable_rows(model.expression, ODD_TABLE) & np.isfinite(predicted))
    formula = model.sympy()
    for row in rows[-3:]:
        values = {
            symbol: sympy.Float(ODD_TABLE[symbol.name][row], 30) for symbol in formula.free_symbols
        }
        value = complex(formula.xreplace(values).doit())
        assert value == pytest.approx(predicted[row], rel=1e-7, abs=1e-12)


@given(trees(st.builds(column, st.sampled_from("abc")), max_leaves=6))
def test_latex_agrees_with_predict(expr):
    model, table = Model([expr], [1.0]), table_for("abc")
    shown = from_latex(model.latex())
    rows = stable_rows(expr, table) & stable_rows(shown, table)
    assert_agree(oracle(shown, table), predict_quietly(model, table), rows)


@pytest.mark.parametrize("kind", MODELS)
def test_python_export_of_every_kind(kind):
    table = pd.DataFrame(TABLE).rename(columns={"r_A": "r_A (Å)"})
    assert_same_predictions(exported(MODELS[kind])(table), expected_predictions()[kind])
    with pytest.raises(ValueError, match="must be in AA"):
        exported(MODELS[kind])(table.rename(columns={"r_A (Å)": "r_A (eV)"}))


def test_python_export_takes_arrays_only_for_positional_names():
    assert exported(Model([column("x1")], [2.0]))(np.array([[0, 1], [0, 2]])).tolist() == [2, 4]
    with pytest.raises(ValueError, match="by name"):
        exported(MODELS["linear"])(np.ones((2, 2)))


def test_sympy_of_heads():
    r, e = sympy.symbols("r_A E", real=True)
    assert MODELS["multi_task"].sympy()["B"] == -1 + r / e + 4 * sympy.sqrt(r)


def test_sympy_keeps_the_intermediates_of_a_deep_hierarchy():
    model = deep_hierarchy(12)
    with pytest.warns(HisissoWarning, match="sympy_definitions"):
        formula = model.sympy()
    values = {sympy.Symbol("x", real=True): sympy.Float(0.3)}
    for symbol, definition in model.sympy_definitions().items():
        values[symbol] = definition.xreplace(values)
    assert float(formula.xreplace(values)) == pytest.approx(deep_values(0.3, 12))


def test_clashing_names_are_told_apart():
    x = column("s")
    parts = [named("s", apply("square", x), None), named("s", apply("cube", x), None)]
    model = Model([x, *parts, named("s_2", apply("inv", x), None)], [1, 1, 1, 1])
    assert str(model) == "y = s + s_3 + s_4 + s_2\nwhere\n  s_3 = s^2\n  s_4 = s^3\n  s_2 = 1/s"


@pytest.mark.parametrize("shared", [True, False])
def test_graphs_without_names_are_written_in_linear_space(shared):
    x = expr = column("x")
    for _ in range(1500):
        expr = apply("sin", apply("add", expr, expr if shared else x))
    model, table = Model([expr], [1.0]), {"x": np.array([0.5])}
    for text in (str(model), model.formula, model.latex(), model.to_python()):
        assert len(text) < 1500 * 400
    assert exported(model)(table) == pytest.approx(model.predict(table))


def labelled(name):
    """A classifier with `name` in every place where a user's text can be."""
    heads = Heads(task=name + "t", tasks=(name, name), classes=(name, name + "c"))
    part = named(name, apply("square", column(name)), None)
    return Model([part], [[2.0], [3.0]], [1.0, 0.0], target=name, heads=heads)


@given(names)
def test_a_name_changes_only_strings_in_python(name):
    def skeleton(model):
        return [type(node) for node in ast.walk(ast.parse(model.to_python()))]

    assert skeleton(labelled(name)) == skeleton(labelled("plain"))
    assert exported(labelled(name))({name: [0.0], name + "t": np.array([name], object)}).size == 1


@given(names)
def test_a_name_stays_text_in_displays(name):
    model = labelled(name)
    assert all(line.isprintable() for line in str(model).split("\n"))
    assert in_terminal(model) == in_notebook(model) == str(model)
    assert set(re.findall(r"<(\w*)", model._repr_html_())) == {"", "pre", "b", "span"}
    assert parse(quoted(name)) is column(name)


@given(names)
def test_a_name_stays_text_in_latex(name):
    latex = Model([column(name)], [2.0], target=name).latex()
    harmless = {"mathrm", "text", "cdot", "langle", "rangle", "backslash", "wedge", "sim"}
    harmless |= {"circ", "mathring"}
    commands = {word.lower() for word in re.findall(r"\\([a-zA-Z]+)", latex)}
    assert commands <= harmless | set(greeks)
    bare = re.sub(r"\\[^a-zA-Z]", "", latex)
    assert not set(bare) & set("%$&#~\n")
    depths = np.cumsum([(char == "{") - (char == "}") for char in bare])
    assert depths.min() == depths[-1] == 0
