import numpy as np
import pytest

from formulas import BINARY
from hisisso._engine import OPERATORS, core
from oracles import EVERY, FUNCTIONS

SPECIAL = [0.0, -0.0, 1, -1, 8, -27, 1e-300, -1e-300, 1e-310, 700, -700, 720, -720, 1e300, -1e300]


def run(function, name, a, b, outputs, threads=1):
    ops = [OPERATORS[op].code for op in ("column", "column", name)]
    return function(ops, [0, 1, 0], [-1, -1, 1], [0, 0, 0], [a, b], len(a), outputs, threads)


def expected(name, a, b):
    args = (a, b) if name in BINARY else (a,)
    with np.errstate(all="ignore"):
        values = FUNCTIONS[name](*args)
    return np.where(np.isfinite([values, *args]).all(axis=0), values, np.nan)


def test_the_table_holds_the_documented_operators():
    assert {name for name, op in OPERATORS.items() if op.searchable} == set(EVERY.split())
    assert set(OPERATORS) == {*FUNCTIONS, "column", "constant"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_over_many_magnitudes(name):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 2001)) * 10 ** rng.uniform(-12, 5, (2, 2001))
    values = run(core.evaluate, name, a, b, [2])[0]
    np.testing.assert_allclose(values, expected(name, a, b), rtol=4e-15, atol=1e-307)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_what_is_not_finite_is_nan(name):
    points = [*SPECIAL, np.inf, -np.inf, np.nan]
    a, b = (grid.ravel() for grid in np.meshgrid(points, points))
    values = run(core.evaluate, name, a, b, [2])[0]
    np.testing.assert_allclose(values, expected(name, a, b), rtol=4e-15, atol=1e-307)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_derivatives_equal_central_differences(name):
    rng, step = np.random.default_rng(1), 1e-6
    a, b = rng.uniform(0.2, 1.3, (2, 50)) * rng.choice([-1, 1], (2, 50))
    by_a = expected(name, a + step, b) - expected(name, a - step, b)
    by_b = expected(name, a, b + step) - expected(name, a, b - step)
    defined = np.isfinite(by_a)
    slopes = run(core.gradient, name, a, b, [0, 1])
    np.testing.assert_allclose(
        slopes[:, defined], np.array([by_a, by_b])[:, defined] / (2 * step), rtol=1e-7, atol=1e-8
    )
    assert np.isnan(slopes[0, ~defined]).all()


def test_a_shared_operand_collects_every_path():
    x = np.linspace(0.5, 2, 9)
    ops = [OPERATORS[op].code for op in ("column", "mul", "constant", "add", "div")]
    program = ops, [0, 0, -1, 1, 3], [-1, 0, -1, 2, 0], [0, 0, 3.0, 0, 0], [x], 9
    np.testing.assert_allclose(core.evaluate(*program, [4], 1)[0], (x * x + 3) / x)
    np.testing.assert_allclose(core.gradient(*program, [0], 1)[0], 1 - 3 / x**2)


@pytest.mark.parametrize("rows", [0, 1, 7, 8, 9, 511, 512, 513, 200_001])
def test_a_row_does_not_depend_on_its_place_or_the_threads(rows):
    a = np.random.default_rng(2).normal(size=rows)
    forward = run(core.evaluate, "exp", a, a, [2])[0]
    backward = run(core.evaluate, "exp", a[::-1], a, [2], threads=2)[0]
    np.testing.assert_array_equal(forward, backward[::-1])
    np.testing.assert_allclose(forward, np.exp(a), rtol=1e-15)


@pytest.mark.parametrize(
    ("ops", "left", "outputs"),
    [([0, 99], [0, 0], [1]), ([0, 7], [0, 1], [1]), ([0, 7], [1, 0], [1]), ([0, 7], [0, 0], [2])],
)
def test_a_malformed_program_is_refused(ops, left, outputs):
    with pytest.raises(ValueError, match=r"unknown operator|refers to nothing"):
        core.evaluate(ops, left, [-1, -1], [0, 0], [np.ones(3)], 3, outputs, 1)


@pytest.mark.parametrize("name", sorted(BINARY))
def test_the_table_says_which_operators_commute(name):
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 9))
    assert OPERATORS[name].commutes == np.allclose(expected(name, a, b), expected(name, b, a))
