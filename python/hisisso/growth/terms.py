"""Between the engine's growing formulas and expressions with units."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from .._engine import OPERATORS, core
from ..estimation.problem import Problem
from ..model import Model
from ..model.carriers import with_carriers
from ..model.conversions import is_fitted
from ..model.graph import Expr, Program, apply, column, constant, power, substitute, walk
from ..tables.columns import Rows
from ..units import Unit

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
        [with_carriers(writer.inside(part)) for part in parts],
        [part.scale for part in parts],
        term.shift,
        target=problem.target,
        unit=problem.unit,
    )


def reader_size(model: Model) -> int:
    """The operators that a reader sees, the outer sum's too. A named intermediate counts once."""
    named = [
        expr.args[0] for expr in walk([model.expression]) if expr.op == "named" and is_fitted(expr)
    ]
    pairs = zip(model.coefficients, model.descriptors, strict=True)
    quotients = sum(abs(c) != 1 and d.op == "inv" for c, d in pairs if model.link == "identity")
    return sum(expr.complexity for expr in (model.expression, *named)) - int(quotients)


def _summands(term: "core.Term") -> list["core.Term"]:
    if term.op != "add":
        return [term]
    return [part for arg in term.args for part in ([arg] if arg.scaled else _summands(arg))]


class _Writer:
    def __init__(self, primaries: Sequence[Expr]) -> None:
        self._primaries = primaries
        self._pure = None if all(expr.unit is None for expr in primaries) else Unit()

    def inside(self, term: "core.Term") -> Expr:
        """The term without its own scale and shift."""
        if term.op == "column":
            return self._primaries[term.column]
        if term.op == "add":
            return self._sum(_summands(term), 0.0)
        operands = [self._sum([a] if a.scaled else _summands(a), a.shift) for a in term.args]
        return power(operands[0], term.power) if term.op == "pow" else apply(term.op, *operands)

    def _sum(self, parts: list["core.Term"], shift: float) -> Expr:
        signed = [(part.scale < 0, self._times(abs(part.scale), part)) for part in parts]
        signed += [(shift < 0, constant(abs(shift), self._pure))] if shift else []
        (negative, first), *rest = sorted(signed, key=lambda pair: pair[0])
        first = self._times(parts[0].scale, parts[0]) if negative else first
        return reduce(lambda a, b: apply("sub" if b[0] else "add", a, b[1]), rest, first)

    def _times(self, scale: float, term: "core.Term") -> Expr:
        body, factor = self.inside(term), constant(scale, self._pure)
        if abs(scale) == 1:
            return body if scale > 0 else apply("neg", body)
        return apply("div", factor, *body.args) if body.op == "inv" else apply("mul", factor, body)
