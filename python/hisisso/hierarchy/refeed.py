"""A fitted model and its components as named primary features."""

from itertools import count
from string import ascii_lowercase

from ..estimation.problem import Problem
from ..model import Model
from ..model.graph import Expr, named, walk
from ..tables.columns import free_name
from ..units import Unit
from ..units.scales import absolute


def refeed(
    model: Model, target: str, stage: int, problem: Problem, stem: str | None = None
) -> tuple[Expr, ...]:
    """The whole model, named like a0_1, and then its components, named a0_1a, a0_1b, ...

    A power law has no components, and a lone term without an intercept is the whole.
    """
    parts = model.components if model.dimension > 1 or model.intercept else ()
    suffixes = ["", *ascii_lowercase, *(f"_{i + 1}" for i in range(26, len(parts)))]
    taken = {*problem.table.names, *problem.table.headers, problem.target}
    taken |= {expr.name for expr in walk([*problem.primaries, *model.descriptors])}
    unit = refed_unit(model.unit, target, problem)
    # A term of a temperature in °C is a difference.
    of_terms = absolute(unit) if unit and problem.converts else unit
    return tuple(
        named(
            free_name(f"{stem or target}_{stage}{suffix}", taken),
            expr,
            of_terms if suffix else unit,
        )
        for suffix, expr in zip(suffixes, (model.expression, *parts), strict=False)
    )


def next_stage_number(model: Model, stem: str) -> int:
    """The stage that `model` was, going by the names of its intermediates."""
    names = [expr.name for expr in walk(model.descriptors) if expr.op == "named"]
    stems = {name.rstrip("_" + ascii_lowercase) for name in names}
    return next(stage for stage in count(1) if f"{stem}_{stage}" not in stems)


def refed_unit(own: Unit | None, stem: str, problem: Problem) -> Unit | None:
    """The unit that the search gives to a model whose target has the unit `own`."""
    if all(expr.unit is None for expr in problem.primaries):
        return None
    if own is not None:
        return own
    if all(unit.dimensionless for unit in problem.units):
        return Unit()
    # Calling an unknown unit dimensionless would allow its sum with counts, and its exponential.
    return Unit.of_its_own(stem)
