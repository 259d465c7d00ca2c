"""Expressions as an immutable graph in which equal subexpressions are one object.

A hierarchy written out as a tree is astronomically long, so everything here visits each distinct
node once, and without recursion.
"""

from __future__ import annotations

import sys
import threading
import weakref
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine import OPERATORS, core
from ..errors import InputError, suggest
from ..units import Unit, as_fraction

LEAVES = ("column", "constant")
# The engine's table, read once: each attribute of its entries costs a call into C++.
ARITY = {name: 0 if name in LEAVES else op.arity for name, op in OPERATORS.items()} | {"named": 1}
_CODES = {name: op.code for name, op in OPERATORS.items()}
_UNIT_RULES = {name: op.unit_rule for name, op in OPERATORS.items()}
_POWERS = {
    name: op.power[0] if op.power[1] == 1 else Fraction(*op.power)
    for name, op in OPERATORS.items()
    if op.unit_rule == "power"
}
_DIMENSIONLESS = Unit()
# The name of a constant that only converts a unit.
CONVERSION = "unit conversion"


class Coding(NamedTuple):
    """How a column node's numbers come from a table's cells, where they are not just those.

    Attributes
    ----------
    fill
        What stands in for a gap.
    source, category, categories
        For an indicator: its column of text, the text for which it is 1, and all that are known.
    statistic, elements
        For a feature of the chemical formulas in `source`: what is taken over a formula's atoms,
        and each element's value.
    """

    fill: float | None = None
    source: str = ""
    category: str = ""
    categories: tuple[str, ...] = ()
    statistic: str = ""
    elements: tuple[tuple[str, float], ...] = ()


PLAIN = Coding()


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Expr:
    """One node of a formula. Build it with `column`, `constant`, `apply`, `power` or `named`.

    Equal expressions are the same object, so comparing and hashing take constant time.

    Attributes
    ----------
    op
        An operator's name, "column", "constant" or "named".
    args
        The operands.
    value
        A constant's value; 0.0 for other nodes.
    name
        The name of a column, an intermediate or a fitted constant; empty for other nodes.
    unit
        The unit, or None where it is unknown.
    header_unit
        The unit that a column's header gave in training, if `unit` was set otherwise; else empty.
    coding
        A column's filling of gaps, and its categories.
    complexity
        The number of operators as printed: a named intermediate counts as a leaf, and a conversion
        of units does not count.
    """

    op: str
    args: tuple[Expr, ...]
    value: float
    name: str
    unit: Unit | None
    header_unit: str
    coding: Coding
    complexity: int

    # Set by exports.text, which lies above the graph.
    write: ClassVar[Callable[[Expr], str]]

    @property
    def source(self) -> str:
        """The table's column that a column node reads."""
        return self.coding.source or self.name

    def __str__(self) -> str:
        return Expr.write(self)

    def __repr__(self) -> str:
        return f"<Expr {self}>"

    def __reduce__(self) -> tuple[Callable[..., Expr], tuple[object, ...]]:
        return _last_of, (flatten([self])[0],)

    def __deepcopy__(self, memo: object) -> Expr:
        return self


_LIVING: weakref.WeakValueDictionary[tuple[object, ...], Expr] = weakref.WeakValueDictionary()
_CREATING = threading.RLock()


def node(
    op: str,
    args: tuple[Expr, ...],
    value: float,
    name: str,
    unit: Unit | None,
    header_unit: str = "",
    coding: Coding = PLAIN,
) -> Expr:
    """The one node that has these fields."""
    key = (op, args, value, name, unit, header_unit, coding)
    with _CREATING:
        expr = _LIVING.get(key)
        if expr is None:
            expr = _LIVING[key] = Expr()
            own = all(arg.name != CONVERSION for arg in args)
            count = own + sum([arg.complexity for arg in args]) if args and op != "named" else 0
            vars(expr).update(op=op, args=args, value=value, name=name, unit=unit, coding=coding)
            vars(expr).update(header_unit=header_unit, complexity=min(count, sys.maxsize))
    return expr


def column(name: str, unit: Unit | None = None, header_unit: str | None = None) -> Expr:
    """A table's column, by its name without the unit.

    `header_unit` is the unit's text in the training table's header. Where the user has put
    another `unit` in its place, a table with that same header is still accepted.
    """
    overridden = unit and header_unit and not unit.is_spelled(header_unit)
    return node("column", (), 0.0, str(name), unit, str(header_unit) if overridden else "")


def indicator(source: str, category: str, categories: tuple[str, ...], unit: Unit | None) -> Expr:
    """1 where the column of text `source` holds `category`, and 0 for the other `categories`."""
    coding = Coding(None, source, category, categories)
    return node("column", (), 0.0, f"{source}={category}", unit, "", coding)


def filling(leaf: Expr, fill: float) -> Expr:
    """A column node that takes `fill` for a gap."""
    coding = leaf.coding._replace(fill=float(fill))
    return node("column", (), 0.0, leaf.name, leaf.unit, leaf.header_unit, coding)


def constant(value: float, unit: Unit | None = None, name: str | None = None) -> Expr:
    """A number. A name tells a fitted constant from others of equal value, and is not printed."""
    return node("constant", (), float(value) + 0.0, name or "", unit)  # Adding 0.0 unsigns a zero.


def named(name: str, expr: Expr, unit: Unit | None) -> Expr:
    """An intermediate quantity, which is printed once and then referred to by name."""
    return node("named", (expr,), 0.0, name, unit)


def apply(op: str, *args: Expr) -> Expr:
    """An operator on its operands. The unit is None where the operands' units do not fix it."""
    if op not in _CODES or op in LEAVES:
        raise InputError(f"There is no operator {op!r}.{suggest(op, _CODES)}")
    if len(args) != ARITY[op]:
        raise InputError(f"{op} takes {ARITY[op]} operand(s), not {len(args)}.")
    return node(op, args, 0.0, "", _unit_of(op, args))


def power(expr: Expr, exponent: float | Fraction) -> Expr:
    """`expr` to a real power, which is undefined for a negative base unless it is whole."""
    return apply("pow", expr, constant(float(exponent), _DIMENSIONLESS))


def with_unit(expr: Expr, unit: Unit | None) -> Expr:
    """`expr` declared to have `unit`. Columns and intermediates keep their own."""
    return expr if expr.name else node(expr.op, expr.args, expr.value, "", unit)


def exponent_of(expr: Expr) -> float | None:
    """p, if scaling the first operand by any s > 0 scales `expr` by s^p."""
    if expr.op == "pow":
        return expr.args[1].value if expr.args[1].op == "constant" else None
    power = 1 if expr.op in ("neg", "abs") else _POWERS.get(expr.op)
    return None if power is None else float(power)


def _unit_of(op: str, args: tuple[Expr, ...]) -> Unit | None:
    rule, left, right = _UNIT_RULES[op], args[0].unit, args[-1].unit
    if rule == "none":
        return _DIMENSIONLESS
    if rule == "same":
        # A number of unknown unit takes the unit of what it is added to.
        units = {arg.unit for arg in args if arg.unit or arg.op != "constant"}
        return units.pop() if len(units) == 1 else None
    if left is None:
        return None
    if rule == "power":
        return left ** _POWERS[op]
    if rule == "exponent":
        if left.dimensionless:
            return left
        exponent = as_fraction(args[1].value) if args[1].op == "constant" else None
        return None if exponent is None else left**exponent
    if right is None:
        return None
    return left * right if rule == "product" else left / right


def walk(exprs: Iterable[Expr], stop_at: Container[str] = ()) -> list[Expr]:
    """Every distinct node, each after its operands. Operators in `stop_at` are not entered."""
    done: dict[Expr, None] = {}
    stack = [(expr, False) for expr in exprs][::-1]
    while stack:
        expr, entered = stack.pop()
        if entered or not expr.args or expr.op in stop_at:
            done[expr] = None
        elif expr not in done:
            stack.append((expr, True))
            stack += [(arg, False) for arg in expr.args[::-1]]
    return list(done)


def columns_of(exprs: Iterable[Expr]) -> tuple[str, ...]:
    """The names of the columns that `exprs` read, in order of first use."""
    return tuple(dict.fromkeys(expr.name for expr in walk(exprs) if expr.op == "column"))


def substitute(exprs: Sequence[Expr], replacements: Mapping[Expr, Expr]) -> list[Expr]:
    """`exprs` with each key of `replacements` replaced by its value."""
    new = dict(replacements)
    for expr in walk(exprs):
        if expr not in new and any(arg in new for arg in expr.args):
            args = [new.get(arg, arg) for arg in expr.args]
            is_named = expr.op == "named"
            new[expr] = named(expr.name, args[0], expr.unit) if is_named else apply(expr.op, *args)
    return [new.get(expr, expr) for expr in exprs]


def with_leaves(exprs: Sequence[Expr], replacements: Mapping[Expr, Expr]) -> list[Expr]:
    """Like `substitute`, for replacements in the same units: every node keeps its own."""
    new = dict(replacements)
    for e in walk(exprs):
        if any(arg in new for arg in e.args):
            new[e] = node(e.op, tuple(new.get(arg, arg) for arg in e.args), 0.0, e.name, e.unit)
    return [new.get(expr, expr) for expr in exprs]


class Record(NamedTuple):
    """A node in a flat list, whose operands are positions earlier in that list."""

    op: str
    args: tuple[int, ...]
    value: float
    name: str
    unit: Unit | None
    header_unit: str
    coding: Coding = PLAIN


def flatten(exprs: Sequence[Expr]) -> tuple[list[Record], list[int]]:
    """The graph as a flat list, and the positions of `exprs` in it."""
    position = {expr: index for index, expr in enumerate(walk(exprs))}
    records = [
        Record(
            e.op,
            tuple(position[arg] for arg in e.args),
            e.value,
            e.name,
            e.unit,
            e.header_unit,
            e.coding,
        )
        for e in position
    ]
    return records, [position[expr] for expr in exprs]


def unflatten(records: Iterable[Record]) -> list[Expr]:
    """The node of each record."""
    exprs: list[Expr] = []
    for op, args, *fields in records:
        exprs.append(node(op, tuple(exprs[arg] for arg in args), *fields))  # type: ignore[arg-type]
    return exprs


def _last_of(records: list[Record]) -> Expr:
    return unflatten(records)[-1]


class Program:
    """Expressions laid out for the engine. `values` may be changed between runs."""

    def __init__(self, exprs: Sequence[Expr]) -> None:
        self.position: dict[Expr, int] = {}
        self.column_position: dict[str, int] = {}
        # Models that were fitted to different rows fill the same column differently.
        self._inputs: dict[tuple[str, float | None], int] = {}
        self._steps: list[tuple[int, int, int]] = []
        nodes = walk(exprs)
        for expr in nodes:
            self.position[expr] = self._place(expr)
        self.values = np.zeros(len(self._steps))
        for expr in nodes:
            if expr.op == "constant":
                self.values[self.position[expr]] = expr.value
        self._outputs = [self.position[expr] for expr in exprs]
        self._code = np.array(self._steps, dtype=np.int32).reshape(-1, 3).T.copy()

    @property
    def arrays(self) -> tuple[ArrayLike, ArrayLike, ArrayLike, ArrayLike]:
        """The operators, their two operands and the constants, as the engine takes them."""
        return self._code[0], self._code[1], self._code[2], self.values

    def evaluate(
        self, columns: Mapping[str, ArrayLike], rows: int, threads: int = 1
    ) -> NDArray[np.float64]:
        """One row of values for each expression, NaN where it is undefined."""
        return self._run(core.evaluate, columns, rows, self._outputs, threads)

    def gradient(
        self, columns: Mapping[str, ArrayLike], rows: int, by: Sequence[int], threads: int = 1
    ) -> NDArray[np.float64]:
        """The derivatives of the program's one expression by the nodes at positions `by`."""
        return self._run(core.gradient, columns, rows, by, threads)

    def column_gradient(
        self, columns: Mapping[str, ArrayLike], rows: int, threads: int = 1
    ) -> NDArray[np.float64]:
        """Its derivatives by each of `columns`."""
        slopes = self.gradient(columns, rows, list(self._inputs.values()), threads)
        totals = {name: np.zeros(rows) for name in columns}
        for (name, _), slope in zip(self._inputs, slopes, strict=True):
            totals[name] += slope
        return np.array(list(totals.values())).reshape(len(totals), rows)

    def _run(
        self,
        kernel: Callable[..., NDArray[np.float64]],
        columns: Mapping[str, ArrayLike],
        rows: int,
        outputs: Sequence[int],
        threads: int,
    ) -> NDArray[np.float64]:
        if not rows or not outputs:
            return np.empty((len(outputs), rows))
        data = [_filled(columns[name], fill) for name, fill in self._inputs]
        return kernel(*self.arrays, data, rows, outputs, threads)

    def _place(self, expr: Expr) -> int:
        operands = [self.position[arg] for arg in expr.args] or [0]
        if expr.op == "named":
            return operands[0]
        if expr.op == "column":
            if (key := (expr.name, expr.coding.fill)) in self._inputs:
                return self._inputs[key]
            operands = [len(self._inputs)]
            self._inputs[key] = len(self._steps)
            self.column_position.setdefault(expr.name, len(self._steps))
        self._steps.append((_CODES[expr.op], operands[0], operands[-1]))
        return len(self._steps) - 1


def _filled(cells: ArrayLike, fill: float | None) -> NDArray[np.float64]:
    values = np.ascontiguousarray(cells, np.float64)
    return values if fill is None else np.where(np.isnan(values), fill, values)


def evaluate(
    exprs: Sequence[Expr],
    columns: Mapping[str, ArrayLike],
    threads: int = 1,
    rows: int | None = None,
) -> NDArray[np.float64]:
    """The values of `exprs`, of shape (len(exprs), rows), with NaN where one is undefined.

    `rows` is needed only if `columns` is empty.
    """
    if rows is None:
        rows = np.size(next(iter(columns.values()), 0.0))
    return Program(exprs).evaluate(columns, rows, threads)
