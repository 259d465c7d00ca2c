"""One running search: its two operations, screening and subset search, and their bookkeeping."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._engine import core
from ..estimation.problem import Problem
from ..running.checkpoint import Checkpoint
from ..running.context import Context
from ..tables.columns import Array
from .planning.planner import Planner
from .screened import Selection
from .settings import MAX_SELECT, Settings
from .shards.cluster import Cluster
from .shards.runner import Runner
from .shards.worker import Source, signature
from .space import Recipe, Translator, as_array
from .steps import Classes, Criterion, Screening, Step, Subsets, Taming

# Selected descriptors by identity, which scaled and shifted copies share; the best first.
Terms = dict[int, Recipe]

UNTAMED = Taming()
# Under a cap on correlations, one pass screens this many expressions for each that is wanted.
_APPLICANTS = 100


class _Picks(NamedTuple):
    """What a screening selected, list by list and the best first."""

    lists: NDArray[np.int64]
    identities: NDArray[np.int64]
    recipes: NDArray[np.int64]
    losses: Array

    def at(self, places: Any) -> "_Picks":
        return _Picks(*(column[places] for column in self))

    def terms(self) -> Terms:
        recipes = zip(*self.recipes.T.tolist(), strict=True)
        return dict(zip(self.identities.tolist(), recipes, strict=True))


class Subset(NamedTuple):
    """A model's descriptors. The loss lies in [0, 1]; a regression's is its relative RMSE."""

    loss: float
    terms: Terms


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
        self, problem: Problem, settings: Settings, context: Context, checkpoint: Checkpoint | None
    ) -> None:
        self._started = time.perf_counter()
        self.problem, self.settings, self._context = problem, settings, context
        self._planner = planner = Planner(problem, settings, context)
        context.report(0.0, "expanding")
        self.spec, self.space = planner.spec, planner.space()
        self.expression = Translator(self.space.recipe, problem.primaries)
        cluster = None
        if (executor := context.resources.executor) is not None:
            threads, expected = context.n_jobs or 1, signature(self.space)
            source = Source(planner.spec, planner.cache_bytes, threads, expected)
            cluster = Cluster(executor, source)
        self._runner = Runner(self.space, context.threads, checkpoint, cluster)
        self._work, self._work_done = planner.work, planner.costs.expansion()
        self._seconds = {"expansion": self._elapsed(), "screening": 0.0, "subsets": 0.0}
        self._screened = self._subsets = 0
        # A dimension's first search and its state. Each round of exchanges adds to its pool.
        self._base: tuple[Subsets, NDArray[np.int64]] | None = None
        self.threads = context.threads
        self._size = int(self.space.size)
        self.dimension = 1
        self.held_back = False  # Whether its last dimensions lacked a proof.
        self.selections: list[Selection] = []

    def screen(
        self,
        criterion: Criterion,
        count: int,
        excluded: Terms | None = None,
        taming: Taming = UNTAMED,
        wanted: Callable[[Selection], int] | None = None,
    ) -> list[Terms]:
        """The `count` best expressions of the whole space, for each of the criterion's lists.

        Of a single list, `wanted` may say how many to keep after all.
        """
        step = Screening(criterion, count, np.fromiter(excluded or (), np.int64), taming)
        if self.settings.ranking.max_correlation < 1:
            picks = self._uncorrelated(step, list((excluded or {}).values()))
        else:
            picks = self._picks(step)
        if wanted:
            picks = picks.at(slice(wanted(self._selection(picks))))
        self.selections.append(self._selection(picks))
        return [picks.at(picks.lists == index).terms() for index in range(criterion.lists)]

    def best_subsets(self, target: Array | Classes, pool: Terms) -> list[Subset]:
        """The finalists among all subsets of `pool` that have the current dimension."""
        dimension, entries = self.dimension, list(pool.items())
        step = Subsets(target, as_array(pool.values()), dimension, self.settings.finalists)
        if self._base and step.extends(self._base[0]):
            step = replace(step, searched=len(self._base[0].recipes), known=self._base[1])
        state = self._run(step, "subsets", self._planner.costs.subsets(len(pool), dimension))
        if not self._base or self._base[0].dimension != dimension:
            self._base = step, state
        self._subsets += math.comb(len(pool), dimension) - math.comb(step.searched, dimension)
        return [
            Subset(finalist.loss, dict(entries[k] for k in finalist.members))
            for finalist in core.finalists(state)
        ]

    def report(self, stage: str) -> None:
        """Show that a stage is running whose work has not been estimated."""
        self._context.report(self._work_done / self._work, f"dimension {self.dimension}: {stage}")

    def stats(self) -> SearchStats:
        seconds = self._seconds | {"total": self._elapsed()}
        stored = int(self.space.stored)
        return SearchStats(self._size, stored, self._screened, self._subsets, seconds)

    def close(self) -> None:
        if self._runner.cluster:
            self._runner.cluster.close()

    def _selection(self, picks: _Picks) -> Selection:
        return Selection(self.dimension, picks.recipes, picks.losses)

    def _picks(self, step: Screening) -> _Picks:
        criterion = step.criterion
        cost = self._planner.costs.screening(criterion.directions, step.count * criterion.lists)
        self._screened += self._size
        return _Picks(*core.picks(self._run(step, "screening", cost)))

    def _uncorrelated(self, step: Screening, selected: list[Recipe]) -> _Picks:
        """From the best on, each expression that is unlike all those selected before it."""
        limit = self.settings.ranking.max_correlation
        batch = min(_APPLICANTS * step.count, MAX_SELECT)
        taken = _Picks(*core.picks(np.empty(0, np.int64)))
        while (wanted := step.count - len(taken.losses)) > 0:
            apart = np.vstack([as_array(selected), taken.recipes])
            known = np.concatenate([step.excluded, taken.identities])
            picks = self._picks(Screening(step.criterion, batch, known, step.taming, apart, limit))
            new = picks.at(core.uncorrelated(self.space, picks.recipes, limit, wanted))
            taken = _Picks._make(map(np.concatenate, zip(taken, new, strict=True)))
            if len(picks.losses) < batch:
                break
        return taken

    def _run(self, step: Step, stage: str, cost: float) -> NDArray[np.int64]:
        label = f"dimension {self.dimension}: {stage}"
        # The number of refining rounds is only guessed; more of them add to the whole.
        self._work = max(self._work, self._work_done + cost)

        def report(share: float) -> None:
            self._context.report((self._work_done + share * cost) / self._work, label)

        started = time.perf_counter()
        state = self._runner.run(step, cost, report)
        self._seconds[stage] += time.perf_counter() - started
        self._work_done += cost
        return state

    def _elapsed(self) -> float:
        return time.perf_counter() - self._started


class Objective(Protocol):
    """What a search fits: numbers by least squares, or classes."""

    search: Search

    def correlated(self, previous: list[Subset], count: int, excluded: Terms) -> Terms:
        """The expressions that best explain what any of the `previous` models leaves."""

    def best_subsets(self, pool: Terms) -> list[Subset]: ...

    def replacements(self, terms: Terms, offered: Terms, taming: Taming) -> Terms:
        """The expressions that could best replace one of the terms; none if none can."""

    def is_exact(self, subset: Subset) -> bool: ...

    def beats_chance(self, subset: Subset, other: Subset) -> bool: ...

    def scores(self, losses: Array) -> dict[str, Array]:
        """The columns of `screened()` that stand for a screening's losses."""

    def tabulate(self, subsets: list[Subset]) -> pd.DataFrame:
        """The `models_` table of these subsets."""
