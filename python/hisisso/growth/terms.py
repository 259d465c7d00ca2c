"""Between the engine's growing formulas and expressions with units."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from .._engine import OPERATORS, core
from ..estimation.problem import Problem
from ..model import Model
from ..model.graph import Expr, Program, apply, column, constant, power, substitute, walk, with_unit
from ..tables.columns import Rows
from ..units import Unit

_PURE = Unit()
# The first fields of the engine's records.
_OP, _COLUMN, _SCALE, _SHIFT = range(4)


def term_of(expr: Expr, primaries: Sequence[Expr]) -> "core.Term":
    """A formula of the primaries, to be grown further."""
    places = [column(str(place)) for place in range(len(primaries))]
    (plain,) = substitute([expr], dict(zip(primaries, places, strict=True)))
    program = Program([plain])
    ops, left, right, values = map(np.array, program.arrays)
    for name, step in program.column_position.items():
        left[step] = int(name)
    return core.Term(ops, left, right, values)


def columns_in(terms: Sequence["core.Term"]) -> Rows:
    """The places of the primaries that these formulas read."""
    records = core.records_of(terms)
    return np.unique(records[records[:, _OP] == OPERATORS["column"].code, _COLUMN]).astype(np.intp)


def renumbered(term: "core.Term", places: Rows) -> "core.Term":
    """The formula with column i moved to ``places[i]``."""
    records = core.records_of([term])
    records[:, _COLUMN] = places[records[:, _COLUMN].astype(np.intp)].clip(0)
    return core.terms_of(records)[0]


def negated(term: "core.Term") -> "core.Term":
    records = core.records_of([term])
    records[-1, [_SCALE, _SHIFT]] *= -1
    return core.terms_of(records)[0]


def model_from(term: "core.Term", problem: Problem) -> Model:
    """The outer sum's terms become descriptors, and each constant gets the unit that it needs."""
    parts = [] if term.op == "constant" else [term] if term.scaled else _summands(term)
    writer = _Writer(problem.primaries)
    return Model(
        [writer.inside(part) for part in parts],
        [part.scale for part in parts],
        term.shift,
        target=problem.target,
        unit=problem.unit,
    )


def reader_size(model: Model) -> int:
    """The operators that a reader sees, the outer sum's too. A named intermediate counts once."""
    named = [expr.args[0] for expr in walk([model.expression]) if expr.op == "named"]
    return sum(expr.complexity for expr in (model.expression, *named))


def _summands(term: "core.Term") -> list["core.Term"]:
    if term.op != "add":
        return [term]
    return [part for arg in term.args for part in ([arg] if arg.scaled else _summands(arg))]


class _Writer:
    def __init__(self, primaries: Sequence[Expr]) -> None:
        self._primaries = primaries
        self._pure = None if all(expr.unit is None for expr in primaries) else _PURE

    def inside(self, term: "core.Term") -> Expr:
        """The term without its own scale and shift."""
        if term.op == "column":
            return self._primaries[term.column]
        if term.op == "add":
            return self._sum(_summands(term), None, None)
        if term.op == "pow":
            return power(self.whole(term.args[0], None), term.power)
        is_function = OPERATORS[term.op].unit_rule == "none"
        return apply(
            term.op, *(self.whole(a, self._pure if is_function else None) for a in term.args)
        )

    def whole(self, term: "core.Term", unit: Unit | None) -> Expr:
        """The term, in `unit` if one is needed and a constant can supply it."""
        parts = [term] if term.scaled else _summands(term)
        return self._sum(parts, term.shift if term.shifted else None, unit)

    def _sum(self, parts: list["core.Term"], shift: float | None, unit: Unit | None) -> Expr:
        bodies = [(part, self.inside(part)) for part in parts]
        # A term without a constant sets the unit; failing that, the first one does.
        setter = next((body for part, body in bodies if not part.scaled), bodies[0][1])
        unit = setter.unit if unit is None else unit
        signed = [(part.scale < 0, self._sized(part, body, unit)) for part, body in bodies]
        if shift:
            signed.append((shift < 0, constant(abs(shift), unit)))
        (negative, first), *rest = sorted(signed, key=lambda pair: pair[0])
        if negative:
            first = self._sized(parts[0], bodies[0][1], unit, -1)
        return reduce(lambda a, b: apply("sub" if b[0] else "add", a, b[1]), rest, first)

    def _sized(self, term: "core.Term", body: Expr, unit: Unit | None, sign: int = 1) -> Expr:
        """`body` times the size of the term's scale, and times `sign`."""
        carrier = unit / body.unit if unit and body.unit else None
        if abs(term.scale) == 1 and (not term.scaled or carrier in (None, _PURE)):
            return body if sign > 0 else apply("neg", body)
        factor = constant(sign * abs(term.scale), carrier)
        scaled = (
            apply("div", factor, *body.args) if body.op == "inv" else apply("mul", factor, body)
        )
        return scaled if body.unit else with_unit(scaled, unit)
