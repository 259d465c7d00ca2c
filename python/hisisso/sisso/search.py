"""One running search: its two operations, screening and subset search, and their bookkeeping."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._engine import core
from ..estimation.problem import Problem
from ..running.checkpoint import Checkpoint
from ..running.progress import Progress
from .planning import Planner
from .runner import Runner
from .settings import Settings
from .shards import Source, signature
from .space import Recipe, Translator, as_array
from .steps import Guard, Screening, Step, Subsets
from .workers import Cluster

# Selected descriptors by identity, which scaled and shifted copies share; the best first.
Pool = dict[int, Recipe]

UNGUARDED = Guard()


class Subset(NamedTuple):
    """A model's descriptors. The loss lies in [0, 1]; a regression's is its relative RMSE."""

    loss: float
    terms: Pool


@dataclass(frozen=True)
class SearchStats:
    """What a search did.

    Attributes
    ----------
    expressions, stored
        The size of the space, and of its stored part.
    screened, subsets
        Expressions screened over all passes, and subsets tried.
    seconds
        The time of "expansion", "screening", "subsets", and the "total".
    """

    expressions: int
    stored: int
    screened: int
    subsets: int
    seconds: Mapping[str, float]


class Search:
    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        checkpoint: Checkpoint | None,
        progress: Progress,
    ) -> None:
        self._started = time.perf_counter()
        self.problem, self.settings, self._progress = problem, settings, progress
        self._planner = planner = Planner(problem, settings)
        progress.show(0.0, "expanding")
        self.space = planner.space()
        self.expression = Translator(self.space, problem)
        cluster = None
        if (executor := settings.resources.executor) is not None:
            threads, expected = settings.worker_threads, signature(self.space)
            source = Source(planner.spec, planner.cache_bytes, threads, expected)
            cluster = Cluster(executor, source)
        self._runner = Runner(self.space, settings.threads, checkpoint, cluster)
        self._work, self._work_done = planner.work, planner.costs.expansion()
        self._seconds = {"expansion": self._elapsed(), "screening": 0.0, "subsets": 0.0}
        self._screened = self._subsets = 0
        self._size = int(self.space.size)
        self.dimension = 1

    def screen(
        self,
        criterion: str,
        arguments: tuple[Any, ...],
        count: int,
        *,
        directions: int,
        lists: int = 1,
        excluded: Pool | None = None,
        guard: Guard = UNGUARDED,
    ) -> list[Pool]:
        """The `count` best expressions of the whole space, for each of the criterion's lists."""
        known = np.fromiter(excluded or (), np.int64)
        step = Screening(criterion, arguments, count, known, guard)
        cost = self._planner.costs.screening(directions, count * lists)
        pools: list[Pool] = [{} for _ in range(lists)]
        for _, _, op, left, right, index, identity in self._run(step, "screening", cost).tolist():
            pools[index][identity] = (op, left, right)
        self._screened += self._size
        return pools

    def best_subsets(self, criterion: str, arguments: tuple[Any, ...], pool: Pool) -> list[Subset]:
        """The finalists among all subsets of `pool` that have the current dimension."""
        dimension, entries = self.dimension, list(pool.items())
        recipes = as_array(pool.values())
        step = Subsets(criterion, arguments, recipes, dimension, self.settings.finalists)
        state = self._run(step, "subsets", self._planner.costs.subsets(len(pool), dimension))
        self._subsets += math.comb(len(pool), dimension)
        return [
            Subset(row[0] * core.LOSS_GRID, dict(entries[k] for k in row[1 + dimension : 1 : -1]))
            for row in state.tolist()
        ]

    def stats(self) -> SearchStats:
        seconds = self._seconds | {"total": self._elapsed()}
        stored = int(self.space.stored)
        return SearchStats(self._size, stored, self._screened, self._subsets, seconds)

    def close(self) -> None:
        if self._runner.cluster:
            self._runner.cluster.close()

    def _run(self, step: Step, stage: str, cost: float) -> NDArray[np.int64]:
        label = f"dimension {self.dimension}: {stage}"
        # The number of refining rounds is only guessed; more of them add to the whole.
        self._work = max(self._work, self._work_done + cost)

        def report(share: float) -> None:
            self._progress.show((self._work_done + share * cost) / self._work, label)

        started = time.perf_counter()
        state = self._runner.run(step, cost, report)
        self._seconds[stage] += time.perf_counter() - started
        self._work_done += cost
        return state

    def _elapsed(self) -> float:
        return time.perf_counter() - self._started
