"""The searches of one fit, as tasks for the pool: one in each fold, and one on all rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._engine import core
from ..estimation.problem import Problem
from ..estimation.rounding import is_constant
from ..growth.ground import Language
from ..growth.search import Fronts, Growth, Loss, Result
from ..growth.terms import term_of
from ..model import Model
from ..model.graph import constant
from ..running.context import Context
from ..running.pool import Outcome, Task
from .start import start_terms

# Fewer rows cannot test anything but their mean.
_FEWEST_ROWS = 4


@dataclass(frozen=True, eq=False)
class GrowthTask(Task):
    """Grows on the problem's rows, helped by what the `earlier` tasks found."""

    problem: Problem
    language: Language
    loss: Loss
    effort: float
    seed: int
    start: Model | None = None
    earlier: Sequence[Outcome] = ()

    def run(self, context: Context) -> Outcome:
        problem, earlier = self.problem, [fronts_of(outcome) for outcome in self.earlier]
        if len(problem.y) < _FEWEST_ROWS or is_constant(problem.y):
            mean = Result(term_of(constant(float(problem.shares @ problem.y)), ()), 0, 0.0)
            return _packed(Fronts([mean], [mean], mean.term, False, False))
        seeds = [each.term for fronts in earlier for each in fronts.every[::-4]]
        growth = Growth(problem, self.language, self.effort, self.seed, context)
        given = start_terms(self.start, problem) if self.start else []
        return _packed(growth.search(self.loss, [fronts.best for fronts in earlier], seeds, given))


def _packed(fronts: Fronts) -> Outcome:
    results = [*fronts.sound, *fronts.every]
    arrays = {
        "formulas": core.records_of([*(each.term for each in results), fronts.best]),
        "facts": np.array([(each.size, each.length) for each in results]),
        "summary": np.array([len(fronts.sound), fronts.relative, fronts.exact], dtype=float),
    }
    return Outcome((), np.empty(0), arrays=arrays)


def fronts_of(outcome: Outcome) -> Fronts:
    *terms, best = core.terms_of(outcome.arrays["formulas"])
    results = [
        Result(term, int(size), length)
        for term, (size, length) in zip(terms, outcome.arrays["facts"], strict=True)
    ]
    sound, relative, exact = map(int, outcome.arrays["summary"])
    return Fronts(results[:sound], results[sound:], best, bool(relative), bool(exact))
