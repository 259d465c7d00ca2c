"""From a problem to the engine's space of expressions, and from its recipes back to formulas."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from .._engine import OPERATOR_NAMES, OPERATORS, core
from ..estimation.guard import Guard
from ..estimation.problem import Problem
from ..estimation.unit_table import unit_table
from ..model.conversions import is_fitted
from ..model.graph import Expr, apply
from .settings import Settings

Recipe = tuple[int, int, int]

_NO_LIMIT = 2**31 - 1
_COLUMN = OPERATORS["column"].code


@dataclass(frozen=True, eq=False)
class SpaceSpec:
    """All that defines a space, as plain data that can be sent to a worker."""

    settings: Settings
    tasks: NDArray[np.intp]
    weights: NDArray[np.float64]
    values: NDArray[np.float64]
    candidates: NDArray[np.float64]
    units: NDArray[np.int64]
    reaches: NDArray[np.float64]

    @classmethod
    def of(cls, problem: Problem, settings: Settings) -> "SpaceSpec":
        return cls(
            settings,
            task_codes(problem),
            np.empty(0) if problem.weights is None else problem.weights,
            problem.values,
            np.empty((0, 0)) if problem.candidates is None else problem.candidates,
            unit_table(problem.units),
            Guard(problem, settings.log_link).reaches(),
        )

    def start(self, cache_bytes: int) -> "core.Space":
        """The space with only its primary features stored."""
        settings, cap = self.settings, self.settings.max_complexity
        samples = samples_of(self, settings.log_link)
        rules = vars(replace(settings.rules, max_leaves=settings.rules.max_leaves or _NO_LIMIT))
        del rules["convert_units"]  # The primaries' units have settled that.
        grammar = core.Grammar(
            settings.operators,
            max_complexity=_NO_LIMIT if cap is None else cap,
            **rules,
        )
        primaries = self.values, self.candidates, self.units
        # The published screening is by Pearson's correlation, whether or not there is an intercept.
        centred = settings.search == "classic"
        return core.Space(samples, *primaries, grammar, cache_bytes, self.reaches, centred)

    def build(self, cache_bytes: int, threads: int) -> "core.Space":
        space = self.start(cache_bytes)
        while not space.complete:
            space.grow(threads)
        return space


def samples_of(spec: SpaceSpec, log_link: bool) -> "core.Samples":
    intercept, shared_signs = spec.settings.fit_intercept, spec.settings.shared_signs
    return core.Samples(spec.tasks, spec.weights, intercept, log_link, shared_signs)


def within_operators(problem: Problem, settings: Settings) -> Problem:
    """Without the primaries built on a constant column by an operator that the search lacks.

    A problem that has kept its constants has none of those, but is not yet in one system of units.
    """
    if settings.rules.constant_operands:
        return problem.converted()
    allowed = {OPERATOR_NAMES[code] for codes in settings.operators for code in codes}
    kept = [not e.complexity or e.op in allowed or is_fitted(e) for e in problem.primaries]
    return problem if all(kept) else problem.keeping(np.array(kept))


def task_codes(problem: Problem) -> NDArray[np.intp]:
    return np.zeros(len(problem.y), np.intp) if problem.task_codes is None else problem.task_codes


def as_array(recipes: Iterable[Recipe]) -> NDArray[np.int64]:
    return np.fromiter(chain.from_iterable(recipes), np.int64).reshape(-1, 3)


class Translator:
    """Turns recipes into expressions. `stored` gives the recipe of an operand."""

    def __init__(
        self, stored: Callable[[int], Recipe], primaries: Sequence[Expr] | Mapping[int, Expr]
    ) -> None:
        self._stored, self._primaries = stored, primaries
        self._known: dict[Recipe, Expr] = {}

    def __call__(self, recipe: Recipe) -> Expr:
        if recipe not in self._known:
            code, *operands = recipe
            if code == _COLUMN:
                return self._primaries[operands[0]]
            args = [self(self._stored(operand)) for operand in operands if operand >= 0]
            self._known[recipe] = apply(OPERATOR_NAMES[code], *args)
        return self._known[recipe]

    def detached(self, level: NDArray[np.int64]) -> "Translator":
        """One for only the recipes of `level`, which does not keep the space alive."""
        stored: dict[int, Recipe] = {}
        primaries: dict[int, Expr] = {}
        while len(level):
            leaves = level[:, 0] == _COLUMN
            primaries |= {place: self._primaries[place] for place in level[leaves, 1].tolist()}
            operands = set(np.unique(level[~leaves, 1:]).tolist()) - {-1, *stored}
            stored |= {operand: self._stored(operand) for operand in operands}
            level = as_array(stored[operand] for operand in operands)
        return Translator(stored.__getitem__, primaries)
