import copy
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

from formulas import (
    AA,
    BINARY,
    EV,
    ODD_NAMES,
    UNARY,
    E,
    R,
    assert_agree,
    odd_columns,
    oracle,
    stable_rows,
    table_for,
    trees,
)
from hisisso import InputError, Unit
from hisisso.model.graph import (
    ARITY,
    apply,
    column,
    columns_of,
    constant,
    evaluate,
    named,
    power,
    substitute,
)


def test_the_oracle_knows_every_operator():
    assert set(ARITY) == {*UNARY, *BINARY, "column", "constant", "named"}


@given(trees(odd_columns, name_parts=True))
def test_evaluate_agrees_with_numpy(expr):
    table = table_for(ODD_NAMES)
    assert_agree(evaluate([expr], table)[0], oracle(expr, table), stable_rows(expr, table))


def test_an_infinite_step_cannot_be_undone():
    twice = apply("inv", apply("inv", column("x")))
    np.testing.assert_array_equal(evaluate([twice], {"x": np.array([0.0, 2.0])}), [[np.nan, 2]])


def test_unit_rules():
    assert apply("div", E, apply("cube", R)).unit == Unit.parse("eV/AA^3")
    assert apply("cbrt", R).unit == power(R, 1 / 3).unit == AA ** Fraction(1, 3)
    assert apply("add", R, constant(1.0)).unit == AA
    assert apply("log", E).unit == Unit()
    assert apply("add", R, E).unit is None
    assert power(E, np.pi).unit is None
    assert apply("mul", column("x"), E).unit is None


def test_equal_expressions_are_one_object():
    expr = named("s", apply("mul", R, E), EV)
    assert expr is named("s", apply("mul", column("r_A", Unit.parse("Å")), E), EV)
    assert expr is pickle.loads(pickle.dumps(expr)) is copy.deepcopy(expr)
    assert expr != named("s", apply("mul", E, R), EV)
    with pytest.raises(AttributeError):
        expr.name = "t"


def test_complexity_stops_at_intermediates_and_columns_do_not():
    expr = apply("sqrt", named("s", apply("mul", R, E), None))
    assert (expr.complexity, columns_of([expr]), str(expr)) == (1, ("r_A", "E"), "sqrt(s)")


def test_substitute_rederives_units():
    assert substitute([apply("square", R)], {R: E})[0].unit == EV**2


def test_bad_operators():
    with pytest.raises(InputError, match="Did you mean 'sqrt'"):
        apply("sqr", R)
    with pytest.raises(InputError, match="2 operand"):
        apply("add", R)
