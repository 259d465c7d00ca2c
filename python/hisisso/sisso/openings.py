"""Where a scale and a shift go inside an operator, and the values that their tuning starts from."""

from collections.abc import Callable, Collection, Iterable
from itertools import count
from typing import Literal, NamedTuple

from .._engine import OPERATORS
from ..model.graph import Expr, apply, constant, walk
from ..tables.columns import Array
from ..units import Unit


class Start(NamedTuple):
    """A scale per standard deviation of the operand, and where a shift alone puts its zero."""

    gain: float
    zero: Literal["below", "above", "within"]


# None leaves the operand as it is.
STARTS = (None, Start(1.0, "below"), Start(-1.0, "above"), Start(3.0, "within"))


class Opener:
    """Puts constants into the named operators: only those that no outer coefficient stands for."""

    def __init__(self, operators: Collection[str], values: Callable[[Expr], Array]) -> None:
        self._operators, self._values = operators, values
        self._numbers = count()

    def opens(self, expr: Expr) -> bool:
        return any(node.op in self._operators for node in walk([expr]))

    def opened(self, expr: Expr, start: Start | None) -> Expr:
        if not expr.args:
            return expr
        args = [self.opened(arg, start) for arg in expr.args]
        if expr.op in self._operators:
            for place in range(len(args)) if expr.op in ("mul", "div") else (-1,):
                args[place] = self._operand(expr, expr.args[place], args[place], start)
        return apply(expr.op, *args)

    def _operand(self, outer: Expr, plain: Expr, operand: Expr, start: Start | None) -> Expr:
        op, unit = outer.op, plain.unit
        is_function = OPERATORS[op].unit_rule == "none"
        # A function's scale also takes the operand's unit away.
        scaled = is_function and (op not in ("log", "log_abs") or _has_unit(plain))
        scaled |= OPERATORS[op].unit_rule == "same"
        scale, shift = self._start_values(outer, plain, scaled, start)
        if scaled:
            own = None if unit is None else unit**-1 if is_function else Unit()
            operand = apply("mul", self._constant(scale, own), operand)
        if op in ("add", "sub", "exp", "neg_exp"):
            return operand
        if start and start.zero == "above" and OPERATORS[op].domain in ("positive", "nonnegative"):
            return apply("sub", self._constant(-shift, operand.unit), operand)
        return apply("add", operand, self._constant(shift, operand.unit))

    def _start_values(
        self, outer: Expr, plain: Expr, scaled: bool, start: Start | None
    ) -> tuple[float, float]:
        if start is None:
            return 1.0, 0.0
        if OPERATORS[outer.op].unit_rule == "same":
            return start.gain, 0.0
        values = self._values(plain)
        spread = float(values.std()) or 1.0
        if scaled and outer.op not in ("log", "log_abs"):
            return start.gain / spread, -start.gain * values.mean() / spread
        zeros = {"below": values.min() - spread, "above": values.max() + spread}
        return 1.0, -zeros.get(start.zero, values.mean())

    def _constant(self, value: float, unit: Unit | None) -> Expr:
        return constant(value, unit, f"c{next(self._numbers)}")


def idle_values(exprs: Iterable[Expr]) -> dict[Expr, float]:
    """The constants that can be done without, each with the value at which it does nothing."""
    idle = {}
    for node in walk(exprs):
        if node.op == "add" and node.args[1].op == "constant":
            idle[node.args[1]] = 0.0
        elif node.op == "mul" and node.args[0].op == "constant" and not _has_unit(node.args[0]):
            idle[node.args[0]] = 1.0
    return idle


def closed(expr: Expr) -> Expr:
    """An opened expression without idle constants, and with negative shifts subtracted."""
    if not expr.args:
        return constant(expr.value, expr.unit) if expr.op == "constant" else expr
    idle = idle_values([expr])
    args = [closed(arg) for arg in expr.args if idle.get(arg) != arg.value]
    if len(args) < len(expr.args):
        return args[0]
    if expr.op == "add" and args[1].value < 0:
        return apply("sub", args[0], constant(-args[1].value, args[1].unit))
    return apply(expr.op, *args)


def _has_unit(expr: Expr) -> bool:
    return expr.unit not in (None, Unit())
