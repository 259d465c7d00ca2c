"""Constants that carry units: each gets the one that its place in a formula needs."""

from .._engine import OPERATORS
from ..units import Unit, as_fraction
from .graph import Expr, apply, constant, exponent_of, walk, with_unit

_PURE = Unit()


def with_carriers(formula: Expr) -> Expr:
    """A formula whose constants are pure numbers, made consistent in units.

    Where a sum or a function needs another unit and no constant can carry it, a factor of 1 does.
    """
    done: dict[Expr, Expr] = {}
    for expr in walk([formula], stop_at=("named",)):
        done[expr] = (
            _consistent(expr.op, [done[arg] for arg in expr.args]) if expr.complexity else expr
        )
    return done[formula]


def _consistent(op: str, args: list[Expr]) -> Expr:
    rule, first, last = OPERATORS[op].unit_rule, args[0], args[-1]
    if rule == "none":
        return apply(op, _carrying(last, _PURE) or _times_one(last, _PURE))
    if rule != "same" or first.unit == last.unit:
        return apply(op, *args)
    if first.unit and (right := _carrying(last, first.unit)):
        return apply(op, first, right)
    if last.unit and (left := _carrying(first, last.unit)):
        return apply(op, left, last)
    return apply(op, first, _times_one(last, first.unit))


def _times_one(expr: Expr, unit: Unit | None) -> Expr:
    return apply("mul", constant(1.0, unit / expr.unit), expr) if unit and expr.unit else expr


def _carrying(expr: Expr, unit: Unit) -> Expr | None:
    """The same numbers in `unit`, if the constants of `expr` can make that so."""
    if expr.op == "constant":
        return with_unit(expr, unit)
    if expr.unit == unit:
        return expr
    if expr.op in ("column", "named"):
        return None
    if expr.unit is None:  # An odd power has no unit that could be named.
        return with_unit(expr, unit)
    first, last, change = expr.args[0], expr.args[-1], unit / expr.unit
    if OPERATORS[expr.op].unit_rule == "same":
        left, right = _carrying(first, unit), _carrying(last, unit)
        return left and right and apply(expr.op, left, right)
    if expr.op in ("mul", "div") and first.unit and last.unit:
        if left := _carrying(first, first.unit * change):
            return apply(expr.op, left, last)
        right = _carrying(last, last.unit * change if expr.op == "mul" else last.unit / change)
        return right and apply(expr.op, first, right)
    exponent = as_fraction(exponent_of(expr) or 0.0)
    base = (
        _carrying(first, first.unit * change ** (1 / exponent)) if exponent and first.unit else None
    )
    return base and apply(expr.op, base, *expr.args[1:])
