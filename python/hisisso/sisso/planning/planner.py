"""The size of a search, estimated before it starts, and the refusal of one that cannot finish."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ..._engine import core
from ...estimation.problem import Problem
from ...running.context import Context
from ...running.progress import duration
from ..settings import Settings, SettingsError
from ..space import SpaceSpec
from .costs import Costs, directions_for, slowness

# A rung with more values than this is sampled for the plan. A sample shows no duplicates, so
# it overrates the space.
SURVEYED_VALUES = 6e8
MAX_STORED = 2e9
# Beyond this, kept values no longer stay near the processor, and recomputing them is as fast.
MAX_CACHE_BYTES = 2.56e8
# Shorter estimates are not worth timing the machine for.
_TRIVIAL_SECONDS = 20.0
# The refined search screens and searches subsets about this often per dimension of a regression.
REFINED_ROUNDS = 4


class DimensionPlan(NamedTuple):
    """The columns of one dimension's subspace, its subsets, and core-seconds for both steps."""

    columns: int
    subsets: float
    screening: float
    searching: float


@dataclass(frozen=True)
class Plan:
    """What a search will take, within about a factor of two.

    Attributes
    ----------
    expressions, stored
        The size of the space, and of its part below the last rung.
    subsets
        The subsets tried, over all dimensions.
    memory, budget
        The bytes that the search adds to the process, and the bytes that it may add.
    seconds, threads
        Its duration on this machine, with this many threads.
    refusal
        Why `fit` would refuse it, or None.
    truncated
        Whether the space was too large to survey to its last rung. The figures are then only
        lower bounds.
    """

    expressions: float
    stored: float
    subsets: float
    memory: float
    budget: float
    seconds: float
    threads: int
    refusal: str | None
    truncated: bool = False

    def __str__(self) -> str:
        over = "more than " if self.truncated else ""
        stored = "" if self.truncated else f", of which {self.stored:.3g} are stored"
        lines = [
            f"expressions  {over}{self.expressions:.3g}{stored}",
            f"subsets      {self.subsets:.3g}",
            f"memory       {over}{_size(self.memory)}, of a budget of {_size(self.budget)}",
            f"time         {over}{duration(self.seconds)} on {self.threads} thread(s)",
        ]
        return "\n".join(lines + ([f"refused      {self.refusal}"] if self.refusal else []))


class Planner:
    """Surveys the space, by sampling if it is large, and adds up the costs."""

    def __init__(self, problem: Problem, settings: Settings, context: Context) -> None:
        self.settings, self.threads = settings, context.threads
        self._context, self._resources = context, context.resources
        self.spec = SpaceSpec.of(problem, settings)
        self.budget = context.memory
        self._surveyed_cache = int(min(self.budget / 8, MAX_CACHE_BYTES / 4))
        self._whole: core.Space | None = None
        self.costs = self._survey(problem)
        self.dimensions = [self._dimension(d) for d in range(1, settings.dimension + 1)]
        self._space_bytes = self.costs.space_bytes(self.threads)
        self._subset_bytes = self.costs.subset_bytes(
            self.dimensions[-1].columns, settings.dimension, self.threads
        )
        spare = max(0.0, self.budget - self._space_bytes - self._subset_bytes)
        most = self._surveyed_cache if self._whole else MAX_CACHE_BYTES
        self.cache_bytes = int(min(spare / 2, most, self.costs.cache_bytes() * 1.5))

    @property
    def work(self) -> float:
        """Core-seconds on the reference machine."""
        return self.costs.expansion() + sum(d.screening + d.searching for d in self.dimensions)

    def plan(self, timed: bool = True) -> Plan:
        factor = slowness() if timed or self.work > _TRIVIAL_SECONDS else 1.0
        seconds = self.work * factor / self.threads
        cached = min(self.cache_bytes, self.costs.cache_bytes())
        return Plan(
            expressions=self.costs.expressions,
            stored=self.costs.stored,
            subsets=sum(dimension.subsets for dimension in self.dimensions),
            memory=self._space_bytes + self._subset_bytes + cached,
            budget=self.budget,
            seconds=seconds,
            threads=self.threads,
            refusal=self._too_large() or self._too_long(seconds),
            truncated=self._truncated,
        )

    def space(self) -> "core.Space":
        """The whole space, unless the search must be refused."""
        plan = self.plan(timed=False)
        if plan.refusal:
            raise SettingsError(plan.refusal)
        self._context.expect(plan.seconds)
        return self._whole or self.spec.build(self.cache_bytes, self.threads)

    def _survey(self, problem: Problem) -> Costs:
        rows, candidates = len(problem.y), self.spec.candidates.shape[1]
        affordable = min(SURVEYED_VALUES / (rows + candidates + 100), self.budget / 2000)
        sample = int(min(max(affordable / 10, 300), 40_000))
        space, whole = self.spec.start(self._surveyed_cache), True
        while not space.complete and space.pending <= MAX_STORED:
            whole &= space.pending <= max(affordable, sample)
            space.grow(self.threads, 0 if whole else sample)
        self._truncated = not space.complete
        if whole and space.complete:
            self._whole = space
        stored = space.stored + space.pending
        expressions = max(space.size, stored, 1.0)
        one_by_one = self.settings.classify and self.settings.search == "classic"
        return Costs(
            rows=rows,
            candidates=candidates,
            tasks=max(len(problem.task_labels), 1),
            features=len(problem.primaries),
            stored=stored,
            expressions=expressions,
            direct=1.0 if one_by_one else core.unsieved(space) / expressions,
            classes=len(problem.classes),
            by_overlap=one_by_one,
        )

    def _dimension(self, dimension: int) -> DimensionPlan:
        settings, costs = self.settings, self.costs
        count = settings.n_select[dimension - 1]
        columns = int(min(sum(settings.subspaces[dimension - 1]), costs.expressions))
        if settings.search == "refined":
            rounds, directions = (REFINED_ROUNDS if dimension > 1 else 2), dimension + 1
            rounds = dimension if settings.classify else rounds
        else:
            rounds = 1
            directions = 1 if dimension == 1 else directions_for(settings.n_residuals)
        return DimensionPlan(
            columns,
            rounds * float(math.comb(columns, dimension)),
            rounds * costs.screening(directions, count),
            rounds * costs.subsets(columns, dimension),
        )

    def _too_large(self) -> str | None:
        if self.costs.stored > MAX_STORED:
            return (
                f"The rungs below the last hold over {self.costs.stored:.2g} expressions, and the "
                f"limit is {MAX_STORED:.0e}. {self._advice(blame_space=True)}."
            )
        needed = self._space_bytes + self._subset_bytes
        if needed <= self.budget:
            return None
        return (
            f"This search needs about {_size(needed)} of memory, and its budget is "
            f"{_size(self.budget)}. {self._advice(self._space_bytes > self._subset_bytes)}, or "
            "raise the budget with resources=Resources(memory=...) or --memory."
        )

    def _too_long(self, seconds: float) -> str | None:
        resources = self._resources
        if seconds <= 3600 * resources.max_hours or resources.executor is not None:
            return None
        searching = sum(dimension.searching for dimension in self.dimensions)
        return (
            f"This search would take about {duration(seconds)}, and the limit is "
            f"{resources.max_hours:g} hours. {self._advice(searching < self.work / 2)}, or lift "
            "the limit with resources=Resources(max_hours=...) or --max-hours."
        )

    def _advice(self, blame_space: bool) -> str:
        if blame_space:
            return "Lower rung or max_complexity, or use fewer features or operators"
        return "Lower n_select or dimension"


def _size(count: float) -> str:
    for length, name in ((1e15, "PB"), (1e12, "TB")):
        if count >= length:
            return f"{count / length:.3g} {name}"
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.3g} MB"
