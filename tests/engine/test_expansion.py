from fractions import Fraction

import numpy as np
import pytest

from oracles import DEFAULT, EVERY, Grammar, Rows
from spaces import Case, assert_same_space, generated, make_rows

UNITS = [(1, 0), (1, 0), (0, Fraction(1, 2)), (0, 0)]


@pytest.mark.parametrize("kind", ["positive", "signed", "whole"])
@pytest.mark.parametrize(
    ("features", "operators"),
    [(4, []), (5, [EVERY]), (2, [EVERY] * 2), (2, ["sub div sqrt"] * 3), (1, [DEFAULT] * 2)],
    ids=["rung 0", "rung 1", "rung 2", "rung 3", "one feature"],
)
def test_every_rung_equals_the_naive_enumeration(kind, features, operators):
    assert_same_space(Case(generated(kind, features, 13), Grammar(operators)))


@pytest.mark.parametrize("cap", [0, 1, 2, 3, 4])
def test_a_cap_on_complexity(cap):
    grammar = Grammar(["sub mul sqrt"] * 3, max_complexity=cap)
    case = Case(generated("positive", 3 if cap < 4 else 2, 11), grammar)
    assert_same_space(case)
    assert case.everything()[:, 1].max() == cap


@pytest.mark.parametrize(
    "operators", [["add mul", "log div"], ["exp", "sub", "mul inv"], ["abs_diff", "sqrt"]]
)
def test_operators_by_rung(operators):
    assert_same_space(Case(generated("positive", 3, 12), Grammar(operators)))


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"functions_take_units": True},
        {"functions_take_units": True, "ban_nesting": True},
        {"min_magnitude": 0.7, "max_magnitude": 6.0},
        {"min_magnitude": 0.7, "max_magnitude": 6.0, "build_on_out_of_bounds": False},
        {"positive_roots": True},
        {"ban_self_products": True},
        {"max_leaves": 1},
        {"max_leaves": 3},
        {"max_complexity": 2},
    ],
    ids=str,
)
def test_units_and_rules(rules):
    assert_same_space(Case(generated("positive", 4, 10), Grammar([DEFAULT] * 2, UNITS, **rules)))


@pytest.mark.parametrize("operands", [False, True])
def test_a_constant_feature_is_at_most_an_operand(operands):
    features = np.vstack([generated("positive", 2, 11), np.full(11, 0.7)])
    case = Case(features, Grammar([DEFAULT] * 2, constant_operands=operands))
    assert_same_space(case)
    assert any("x2" in text for text in case.texts()) == operands


def test_nesting_bans_below_the_last_rung():
    operators = ["mul div log", "mul div exp", "cbrt log"]
    features = generated("positive", 3, 10) + 1
    banned, free = (Case(features, Grammar(operators, ban_nesting=ban)) for ban in (True, False))
    assert_same_space(banned)
    assert banned.space.stored < free.space.stored


def test_fractional_units_are_exact():
    grammar = Grammar(["cbrt sqrt", "add"], [(3,), (2,), (1,)])
    texts = Case(generated("positive", 3, 9), grammar).texts()
    assert {text for text in texts if text.startswith("add")} == {
        "add(x2, sqrt(x1))",
        "add(x2, cbrt(x0))",
        "add(sqrt(x1), cbrt(x0))",
    }


def test_equal_values_of_different_units_are_both_operands():
    a, b = generated("positive", 2, 9)
    case = Case([a, a, a, b], Grammar(["add"], [(1,), (1,), (0,), (0,)]))
    assert case.space.stored == 3
    assert case.texts() == {"x0", "x3", "add(x2, x3)"}


def test_both_orders_of_a_difference_reach_a_root():
    a, b = generated("positive", 2, 9)
    assert "sqrt(sub(x1, x0))" in Case([a, b + 5], Grammar(["sub", "sqrt"])).texts()
    assert "sqrt(sub(x0, x1))" in Case([a + 5, b], Grammar(["sub", "sqrt"])).texts()


@pytest.mark.parametrize("fitting", ["origin", "log", "log origin", "tasks weights"])
def test_what_collapses_depends_on_the_fit(fitting):
    features = generated("positive", 3, 17) + np.array([[0], [3], [-5]])
    assert_same_space(Case(features, Grammar(["sub mul div square"] * 2), make_rows(17, fitting)))


@pytest.mark.parametrize("fitting", ["plain", "log"])
def test_expressions_are_defined_on_the_candidates(fitting):
    features = generated("positive", 3, 16)
    features[0, 13], features[1, 14], features[2, 15] = -1.0, features[2, 14], 800.0
    grammar = Grammar(["sub div sqrt exp"] * 2)
    case = Case(features, grammar, make_rows(13, fitting))
    assert_same_space(case)
    unchecked = Case(features[:, :13], grammar, case.rows).texts()
    assert {
        "div(x0, x2)" if fitting == "log" else "sqrt(x0)",
        "exp(x2)",
    } <= unchecked - case.texts()


def test_what_varies_only_on_the_candidates_is_constant():
    features = np.array([[1, 2, 3, 5, 8], [4, 4, 4, 4, 9]])
    assert Case(features, Grammar([]), Rows(4)).texts() == {"x0"}


@pytest.mark.parametrize("rows_alike", [1, 9, 12])
def test_a_difference_at_rounding_level_is_no_denominator(rows_alike):
    features = generated("positive", 3, 12)
    features[1] += 3
    features[1, :rows_alike] = features[0, :rows_alike] * (1 + 4e-8)
    case = Case(features, Grammar(["sub abs_diff", "div inv log cbrt", "inv"]))
    assert_same_space(case)
    assert max(np.abs(case.values(recipe)).max() for recipe in case.everything()[:, 2:5]) < 1e5


def test_poles_between_the_rows_can_be_left_out():
    features = generated("positive", 3, 30) - np.array([[0], [0], [1.5]])
    case = Case(features, Grammar(["sub mul abs_diff square inv tan", "mul div inv log"]))
    assert_same_space(case, case.everything(excess=1e9), lambda t: t.is_tame(case.box, 1e9))
    assert {"log(square(x2))", "tan(x0)"} <= case.texts() - case.texts(excess=1e9)


@pytest.mark.parametrize("cached", [0, 5, 40])
def test_recomputed_values_and_threads_change_nothing(cached):
    features, grammar = generated("signed", 2, 200), Grammar(["sub mul exp cbrt"] * 3)
    lean = Case(features, grammar, cache_bytes=cached * 200 * 8, threads=3)
    np.testing.assert_array_equal(lean.everything(), Case(features, grammar).everything())


def test_values_whose_squares_overflow_are_left_out():
    features = generated("positive", 2, 9) * np.array([[1e100], [1e-100]])
    case = Case(features, Grammar(["mul div square"], [(1, 0), (0, 1)]))
    assert case.texts() == {"x0", "x1", "mul(x0, x1)"}
