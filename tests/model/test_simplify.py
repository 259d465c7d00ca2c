import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formulas import E, R, assert_agree, oracle, predict_quietly, stable_rows, table_for, trees
from hisisso.model.graph import apply, column, named
from hisisso.model.simplify import as_model, simplify, split_affine
from hisisso.typed.parser import parse

TABLE = table_for("xy")
leaves = st.builds(column, st.sampled_from("xy"))
algebraic = trees(
    leaves,
    unary=("sqrt", "cbrt", "square", "cube", "inv", "neg", "abs"),
    binary=("mul", "mul", "div", "add", "sub"),
    max_leaves=10,
)
any_tree = algebraic | trees(leaves, max_leaves=10)


def nodes(expr):
    return 1 + sum(map(nodes, expr.args))


def defined_rows(expr):
    return np.isfinite(oracle(expr, TABLE)) & stable_rows(expr, TABLE)


@pytest.mark.parametrize(
    ("text", "simplest"),
    [
        ("(1 + 2)*x", "3*x"),
        ("2*x*(3*y)/4", "1.5*x*y"),
        ("x*x*x", "x^3"),
        ("x*y*x*x*x/y", "x^4"),
        ("x - x", "0"),
        ("abs_diff(x, 0*y)", "abs(x)"),
        ("x*y - y*x + 1", "1"),
        ("(x + y)/(y + x)", "1"),
        ("inv(inv(x))", "x"),
        ("--x", "x"),
        ("x + 0*y + x + x", "3*x"),
        ("2*(x + 1) + 3", "2*x + 5"),
        ("x - -y", "x + y"),
        ("x - -2*y", "x + 2*y"),
        ("x + -2", "x - 2"),
        ("sqrt(x)*sqrt(x)", "x"),
        ("sqrt(x*x)", "abs(x)"),
        ("sqrt(x*y)", "sqrt(x*y)"),
        ("sqrt(-x)*sqrt(-x)", "-x"),
        ("sqrt(sqrt(x))^6", "x^1.5"),
        ("cbrt(x)^3", "x"),
        ("cbrt(8*x^3)", "2*x"),
        ("abs(x)^2", "x^2"),
        ("log(exp(x)) + exp(log(y))", "x + y"),
        ("x/(y - y)", "x/0"),
        ("1e200*x*1e200", "1e+200*x*1e+200"),
    ],
)
def test_examples(text, simplest):
    assert str(simplify(parse(text))) == simplest


@settings(max_examples=600)
@given(any_tree)
def test_values_are_kept_and_formulas_never_grow(expr):
    simpler = simplify(expr)
    assert simpler.complexity <= expr.complexity
    assert nodes(simpler) <= nodes(expr)
    assert_agree(oracle(simpler, TABLE), oracle(expr, TABLE), defined_rows(expr))


@settings(max_examples=200)
@given(any_tree)
def test_as_model_keeps_values(expr):
    assert_agree(predict_quietly(as_model(expr), TABLE), oracle(expr, TABLE), defined_rows(expr))


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("3 - 2*(x + 4*y + 1)", (-2, "x + 4*y", 1)),
        ("x*6/(2*y)", (3, "x/y", 0)),
        ("5/x - 1", (5, "1/x", -1)),
        ("sin(2*x)", (1, "sin(2*x)", 0)),
        ("2*3 + 1", (0, "None", 7)),
    ],
)
def test_split_affine(text, parts):
    scale, core, offset = split_affine(parse(text))
    assert (scale, str(core), offset) == parts


def test_units_and_intermediates_are_kept():
    part = named("s", apply("sub", R, R), R.unit)
    assert simplify(apply("div", apply("mul", part, E), E)) is part
    assert simplify(apply("sub", E, E)).unit == E.unit
