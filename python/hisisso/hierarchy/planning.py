"""The plan of a hierarchy, whose later stages are surveyed with stand-ins for what is refed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..estimation.problem import Problem
from ..model.graph import column
from ..running.context import Context
from ..sisso import SISSORegressor
from ..sisso.planning.planner import Plan, Planner
from ..units import Unit
from .refeed import refed_unit
from .stages import template_of

# Of a deep hierarchy's stages, about this many are surveyed, and the others interpolated.
SURVEYED_STAGES = 4
_GROWING = ("expressions", "stored", "subsets", "memory", "seconds")


def stage_plans(
    templates: Sequence[Any], problem: Problem, context: Context, depth: int
) -> list[Plan]:
    """One plan for each stage. The last template repeats."""
    spread = np.geomspace(len(templates), depth, SURVEYED_STAGES).round().astype(int).tolist()
    numbers = sorted({*range(1, len(templates)), *spread})
    plans = [_planner(templates, problem, context, number).plan() for number in numbers]
    stages = []
    for number in range(1, depth + 1):
        sizes: dict[str, Any] = {
            name: _interpolate(number, numbers, [getattr(plan, name) for plan in plans])
            for name in _GROWING
        }
        plan = plans[np.searchsorted(numbers, number, side="right") - 1]
        refusal = plan.refusal and _in_stage(number, plan.refusal)
        stages.append(replace(plan, refusal=refusal, **sizes))
    return stages


def combined(plans: Sequence[Plan]) -> Plan:
    """Searches that run one after another: their work adds up, and their memory does not."""
    return replace(
        max(plans, key=lambda plan: plan.memory),
        expressions=sum(plan.expressions for plan in plans),
        stored=sum(plan.stored for plan in plans),
        subsets=sum(plan.subsets for plan in plans),
        seconds=sum(plan.seconds for plan in plans),
        refusal=next((plan.refusal for plan in plans if plan.refusal), None),
        truncated=any(plan.truncated for plan in plans),
    )


def check_later_stages(
    templates: Sequence[Any], problem: Problem, context: Context, depth: int
) -> None:
    """Refuse now what a later stage would refuse only after the earlier ones had run."""
    if not all(isinstance(template, SISSORegressor) for template in templates):
        return
    for number in sorted({*range(1, len(templates)), depth} - {1}):
        # Surveying a first rung would take a good part of the time of fitting it.
        if len(_search(templates, number).settings(problem).operators) > 1 and (
            refusal := _planner(templates, problem, context, number).plan(timed=False).refusal
        ):
            raise InputError(_in_stage(number, refusal))


def refed_counts(templates: Sequence[Any], depth: int) -> list[int]:
    """How many features each stage offers: its model, and unless it is a power law its terms."""
    stages = [_search(templates, number) for number in range(1, depth + 1)]
    return [1 if stage.link == "log" else 1 + stage.dimension for stage in stages]


def with_stand_ins(problem: Problem, count: int, stem: str, unit: Unit | None) -> Problem:
    """`problem` with `count` more features in the unit of a refed model, and of random values."""
    candidates, random = problem.candidates, np.random.default_rng(len(problem.primaries))
    signs = np.resize([1.0, 1.0, -1.0], (count, 1))

    def drawn(rows: int) -> Any:
        return signs * random.uniform(0.5, 2.0, (count, rows))

    if candidates is not None:
        candidates = np.vstack([candidates, drawn(candidates.shape[1])])
    return replace(
        problem,
        primaries=problem.primaries + (column(stem, refed_unit(unit, stem, problem)),) * count,
        values=np.vstack([problem.values, drawn(len(problem.y))]),
        candidates=candidates,
    )


def _planner(templates: Sequence[Any], problem: Problem, context: Context, number: int) -> Planner:
    count = sum(refed_counts(templates, number - 1))
    extended = with_stand_ins(problem, count, problem.target, problem.unit)
    return _search(templates, number).planner(extended, context)


def _search(templates: Sequence[Any], number: int) -> SISSORegressor:
    template = template_of(templates, number)
    if not isinstance(template, SISSORegressor):
        raise InputError(f"Only SISSO has a plan, and a stage is a {type(template).__name__}.")
    return template


def _interpolate(number: int, numbers: list[int], sizes: list[float]) -> float:
    if number in numbers:
        return sizes[numbers.index(number)]
    return float(np.expm1(np.interp(np.log(number), np.log(numbers), np.log1p(sizes))))


def _in_stage(number: int, refusal: str) -> str:
    return refusal if number == 1 else f"Stage {number}, with the refed features: {refusal}"
