"""Conversions of units inside formulas.

A search sees its features converted to one coherent system. Its formulas are then restated in the
columns' own units, with a factor only where a sum or a function needs one.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..units import Unit
from ..units.scales import absolute, coherent, conversion
from .formula import Formula
from .graph import CONVERSION, Expr, apply, constant, exponent_of, named, walk, with_unit

Kind = TypeVar("Kind", bound=Formula)

# Factors that have been multiplied and divided agree to this share.
_ROUNDING = 1e-12
_SUMS = ("add", "sub", "abs_diff")


class _Scaled(NamedTuple):
    """The value `scale` times `expr`."""

    scale: float
    expr: Expr


def in_unit(expr: Expr, unit: Unit) -> Expr:
    """`expr` in a unit that its own converts to."""
    if expr.unit is None or (step := conversion(expr.unit, unit, expr.name)) is None:
        return expr
    factor, offset = step
    if offset:
        degrees = absolute(expr.unit)
        shift = constant(float(f"{offset / factor:.15g}"), degrees, CONVERSION)
        expr = with_unit(apply("add", expr, shift), degrees)
    return expr if expr.unit == unit else _times(factor, expr, unit)


def in_one_system(features: Sequence[Expr], target: Unit | None) -> list[Expr]:
    """The features in units that are equal wherever they convert, with temperatures absolute."""
    given = [target, *(expr.unit for expr in features)]
    chosen = coherent(absolute(unit) for unit in given if unit is not None)
    return [e if e.unit is None else _renamed(e, chosen[absolute(e.unit)]) for e in features]


def is_fitted(feature: Expr) -> bool:
    """Whether a feature holds a model, and not only columns."""
    is_model = feature.op == "named" and not _is_converted(feature)
    return is_model or any(map(is_fitted, feature.args))


def restated(model: Kind) -> Kind:
    """The same model without the intermediates of `in_one_system`."""
    nodes = walk(model.descriptors, stop_at=("named",))
    if not any(map(_is_converted, nodes)):
        return model
    done: dict[Expr, _Scaled] = {}
    for expr in nodes:
        done[expr] = _restate(expr, done)
    scales = np.array([done[descriptor].scale for descriptor in model.descriptors])
    is_power_law = model.link == "log"
    return type(model)(
        [done[descriptor].expr for descriptor in model.descriptors],
        model.coefficients * (1 if is_power_law else scales),
        model.intercept + (model.coefficients @ np.log(scales) if is_power_law else 0),
        link=model.link,
        target=model.target,
        unit=model.unit,
        heads=model.heads,
    )


def with_matching_sums(formula: Expr) -> Expr:
    """A typed formula in which each sum of columns in different units converts its right side.

    A side that holds a number is left alone, since that may be its author's own conversion.
    """
    done: dict[Expr, Expr] = {}
    for expr in walk([formula], stop_at=("named",)):
        args = [done.get(arg, arg) for arg in expr.args]
        if expr.op in _SUMS and args[0].unit and not any(map(_holds_number, expr.args)):
            args[1] = in_unit(args[1], args[0].unit)
        done[expr] = expr if tuple(args) == expr.args else apply(expr.op, *args)
    return done[formula]


def _holds_number(expr: Expr) -> bool:
    nodes = walk([expr], stop_at=("named",))
    operands = [arg for each in nodes for arg in each.args[: 1 if each.op == "pow" else 2]]
    return any(each.op == "constant" for each in (expr, *operands))


def _renamed(feature: Expr, unit: Unit) -> Expr:
    """A converted feature under a name of its own, which makes it a leaf to every search."""
    if feature.unit == unit:
        return feature
    suffix = "pure" if unit.dimensionless else re.sub(r"\W+", "_", str(unit)).strip("_")
    return named(f"{feature.name or 'feature'}_{suffix}", in_unit(feature, unit), unit)


def _is_converted(expr: Expr) -> bool:
    return expr.op == "named" and any(arg.name == CONVERSION for arg in expr.args[0].args)


def _is_shifted(expr: Expr) -> bool:
    return expr.op == "add" and expr.args[1].name == CONVERSION


def _times(factor: float, expr: Expr, unit: Unit | None) -> Expr:
    ratio = unit / expr.unit if unit and expr.unit else None
    return apply("mul", constant(float(f"{factor:.15g}"), ratio, CONVERSION), expr)


def _restate(expr: Expr, done: dict[Expr, _Scaled]) -> _Scaled:
    if _is_converted(expr):
        return _unwrapped(expr)
    if expr.op == "named" or all(done[arg].expr is arg for arg in expr.args):
        return _Scaled(1.0, expr)
    operands = [done[arg] for arg in expr.args]
    left, right = operands[0], operands[-1]
    if expr.op in _SUMS:
        return _sum(expr.op, left, right)
    if expr.op in ("mul", "div"):
        scale = left.scale * right.scale if expr.op == "mul" else left.scale / right.scale
    elif (exponent := exponent_of(expr)) is not None:
        scale = left.scale**exponent
    else:
        pairs = zip(operands, expr.args, strict=True)
        return _Scaled(1.0, apply(expr.op, *(_written(new, old.unit) for new, old in pairs)))
    return _Scaled(scale, apply(expr.op, *(operand.expr for operand in operands)))


def _unwrapped(expr: Expr) -> _Scaled:
    scale = 1.0
    while _is_converted(expr):
        expr = expr.args[0]
        if expr.op == "mul":
            scale, expr = scale * expr.args[0].value, expr.args[1]
    return _Scaled(scale, expr)


def _sum(op: str, left: _Scaled, right: _Scaled) -> _Scaled:
    # A side with a tuned constant adapts without showing one more number.
    adapts_left = _with_tuned_factor(left.expr, 1.0, None) or left.expr.op == "constant"
    scale, unit = (right.scale, right.expr.unit) if adapts_left else (left.scale, left.expr.unit)
    sides = [_written(_Scaled(side.scale / scale, side.expr), unit) for side in (left, right)]
    if op != "add" and all(map(_is_shifted, sides)) and sides[0].args[1] is sides[1].args[1]:
        sides = [side.args[0] for side in sides]
    return _Scaled(scale, with_unit(apply(op, *sides), unit))


def _written(value: _Scaled, unit: Unit | None) -> Expr:
    """The value as one expression in `unit`."""
    scale, expr = value
    same = unit is None or expr.unit in (unit, None)
    if same and math.isclose(scale, 1, rel_tol=_ROUNDING):
        return expr
    if expr.op == "constant":
        return constant(scale * expr.value, expr.unit and unit, expr.name)
    ratio = unit / expr.unit if unit and expr.unit else None
    return _with_tuned_factor(expr, scale, ratio) or _times(scale, expr, unit)


def _with_tuned_factor(expr: Expr, scale: float, ratio: Unit | None) -> Expr | None:
    """`expr` times `scale`, if it starts with a tuned constant."""
    if expr.op == "constant" and expr.name != CONVERSION:
        return constant(scale * expr.value, expr.unit and ratio and expr.unit * ratio, expr.name)
    if expr.op in ("mul", "div", "neg") and (
        first := _with_tuned_factor(expr.args[0], scale, ratio)
    ):
        return apply(expr.op, first, *expr.args[1:])
    return None
