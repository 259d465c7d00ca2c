"""The genetic-programming regressor."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Self

import pandas as pd
from sklearn.utils import check_random_state

from .._engine import core
from .._parameters import group, one_of, operator_codes, real, whole
from ..errors import InputError
from ..estimation.base import SymbolicRegressor
from ..estimation.guard import Guard
from ..estimation.intake import Intake
from ..estimation.problem import Problem
from ..estimation.unit_table import unit_table
from ..model import Model
from ..running.context import Context
from ..running.pool import Choice
from ..units import Unit
from .arena import Arena
from .breeding import PRESETS, Breeding
from .evolution import Evolution
from .front import choose, operators_in, polish, scored_front, tabulate

DEFAULT_OPERATORS = "add sub mul div square sqrt exp log"
MAX_POPULATION, MAX_DEPTH, MAX_SIZE = 1_000_000, 50, 2047
# After an exact fit, breeding goes on for this long, to shorten the formula.
GENERATIONS_AFTER_EXACT = 25
# Processor time for one formula on one row, on the reference machine.
_TUNED_SECONDS, _PLAIN_SECONDS, _OVERHEAD_ROWS = 1e-8, 2e-9, 200


@dataclass(frozen=True)
class GeneticStats:
    """The generations bred, the formulas evaluated, their mean number of nodes, and the time."""

    generations: int
    evaluations: int
    mean_size: float
    seconds: float


@dataclass(eq=False, repr=False)
class GeneticRegressor(SymbolicRegressor):
    """Breeds formulas, and returns the front of error against size.

    By default every formula is consistent in units. Its constants may carry them, at the price of
    their nodes. No operator is protected: a formula that is undefined on a training row dies.
    `preset` gives the runs of Loftis et al., J. Phys. Chem. A 125, 435 (2021).

    Parameters
    ----------
    operators : list of str, str or None
        By default ``add sub mul div square sqrt exp log``; `SISSORegressor` lists them all.
    population_size, generations : int
        The formulas kept, and the most generations. An exact fit ends the run early.
    max_depth : int
        The most operators between the root and a leaf.
    max_size : int or None
        The most nodes. The outer scale and offset are not counted, nor the tuned factor that a
        term of a sum or the argument of a function may have.
    max_time : float or None
        Seconds after which breeding stops. The result then depends on the machine's speed.
    breeding : Breeding or None
        The rarely used settings.
    features, units, target_unit, gaps
        As for `SISSORegressor`.
    composition, elements
        As for `AutoRegressor`.
    random_state : int, RandomState or None
        The same seed gives the same result with any number of threads.
    n_jobs : int or None
        Threads; by default all cores.
    verbose : bool
        Show progress and the time remaining.

    Attributes
    ----------
    models_ : DataFrame
        The front, simplified and the simplest first: dimension, rank, rmse, max_error, complexity,
        formula and model. After Ctrl-C it holds the best so far.
    model_ : Model
        The one with the shortest description: its own length plus that of its errors.
    proved_ : bool
        As for `AutoRegressor`.
    stats_ : GeneticStats
    """

    operators: str | Sequence[str] | None = None
    _: KW_ONLY
    population_size: int = 1000
    generations: int = 300
    max_depth: int = 12
    max_size: int | None = 30
    max_time: float | None = None
    breeding: Breeding | None = None
    features: Sequence[str] | None = None
    units: Literal["headers"] | Mapping[str, Any] | None = "headers"
    target_unit: str | None = None
    gaps: Literal["refuse", "drop", "fill"] = "refuse"
    composition: str | None = None
    elements: Any = None
    random_state: Any = None
    n_jobs: int | None = None
    verbose: bool = False

    @classmethod
    def preset(cls, name: Literal["gp1", "gp2", "slack"], **overrides: Any) -> Self:
        """Age-fitness Pareto optimisation as the paper ran it, which ignores units.

        "gp1" and "gp2" are its two searches, and "slack" its rediscovery of Slack's formula.
        """
        one_of("preset", name, tuple(PRESETS))
        return cls(**PRESETS[name] | overrides)

    def intake(self) -> Intake:
        table = Intake(self.features, self.units, self.target_unit, gaps=self.gaps)
        return replace(table, composition=self.composition, elements=self.elements)

    def choices(self) -> dict[Choice, Model]:
        return {(("operators", operators_in(model)),): model for model in self.listed["model"]}

    def front(self) -> list[Model]:
        return list(self.listed["model"])

    def summary(self) -> pd.DataFrame:
        formulas = [model.brief for model in self.front()]
        return self.marked("rmse", "max_error", "complexity", "").assign(formula=formulas)

    def solve(self, problem: Problem, context: Context) -> None:
        started = time.perf_counter()
        context = context.narrowed(self.n_jobs, verbose=self.verbose, seed=self.random_state)
        breeding, threads = group("breeding", self.breeding, Breeding), context.threads
        size = whole("population_size", self.population_size, 2, MAX_POPULATION)
        seed = int(check_random_state(context.seed).randint(2**31))
        # Rounding steers a random search, so a repeated row must be exactly a heavier one.
        problem = problem.merged()
        context.expect(self._planned_seconds(size, len(problem.y), breeding, threads))
        arena = Arena(problem, breeding, seed)
        evolution = Evolution(
            self._breeder(problem, breeding), arena.judges(), breeding, size, seed, threads
        )
        self._generation = 0
        try:
            self._evolve(evolution, context, arena.exact, started)
            if breeding.tuned:
                polish(evolution.best, arena, len(problem.y), threads)
        finally:
            # After Ctrl-C too, the estimator holds the best so far.
            if evolution.evaluations:
                arena.precise_judge().assess(evolution.best, 0.0, 0, 0, threads)
                front = scored_front(evolution.best, arena, problem)
                guard = Guard(problem) if breeding.guarded else None
                self.models_, self.model_ = tabulate(front), choose(front, problem, guard)
                self.stats_ = GeneticStats(
                    self._generation,
                    evolution.evaluations,
                    evolution.nodes / evolution.evaluations,
                    time.perf_counter() - started,
                )

    def _planned_seconds(self, size: int, rows: int, breeding: Breeding, threads: int) -> float:
        children = size * whole("generations", self.generations, 1) / threads
        each = _TUNED_SECONDS if breeding.tuned else _PLAIN_SECONDS
        seconds = children * each * (min(rows, breeding.max_rows or rows) + _OVERHEAD_ROWS)
        return seconds if self.max_time is None else min(seconds, real("max_time", self.max_time))

    def _breeder(self, problem: Problem, breeding: Breeding) -> "core.Breeder":
        operators = operator_codes(DEFAULT_OPERATORS if self.operators is None else self.operators)
        if not operators:
            raise InputError("operators must name at least one operator.")
        max_size = MAX_SIZE if self.max_size is None else self.max_size
        return core.Breeder(
            operators,
            unit_table([*problem.units, problem.unit or Unit()]),
            max_depth=whole("max_depth", self.max_depth, 1, MAX_DEPTH),
            max_size=whole("max_size", max_size, 1, MAX_SIZE),
            first_depth=breeding.first_depth,
            constant_spread=breeding.constant_spread,
            crossover=breeding.crossover,
            small_edits=breeding.small_edits,
            tournament=breeding.tournament if breeding.survival == "fronts" else 1,
        )

    def _evolve(self, evolution: Evolution, context: Context, exact: float, started: float) -> None:
        last = whole("generations", self.generations, 1)
        allowed = float("inf") if self.max_time is None else real("max_time", self.max_time)
        for self._generation, _ in enumerate(evolution, 1):
            if evolution.best.errors.min(initial=float("inf")) <= exact:
                last = min(last, self._generation + GENERATIONS_AFTER_EXACT)
            spent = time.perf_counter() - started
            if self._generation >= last or spent >= allowed:
                return
            share = max(self._generation / last, spent / allowed)
            if share >= 0.5:
                evolution.turn_careful()
            context.report(share, f"generation {self._generation}")
