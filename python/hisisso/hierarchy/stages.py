"""The hierarchy's loop: fit, refeed, and fit again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sklearn.base import clone

from ..estimation.base import SymbolicRegressor
from ..estimation.problem import Problem
from ..estimation.rounding import EXACT
from ..model.graph import Expr
from ..running.context import Context
from .refeed import refeed


def template_of(templates: Sequence[SymbolicRegressor], number: int) -> SymbolicRegressor:
    """What fits the stage with this number, from 1. The last template repeats."""
    return templates[min(number, len(templates)) - 1]


@dataclass
class Hierarchy:
    """The stages begun so far, and the features that each finished one offers to later ones.

    `stem` starts the intermediates' names, in place of the target's name.
    """

    templates: Sequence[SymbolicRegressor]
    problem: Problem
    stem: str | None = None
    stages: list[SymbolicRegressor] = field(default_factory=list)
    refed: list[tuple[Expr, ...]] = field(default_factory=list)
    exact: bool = False

    def deepen(self, context: Context) -> None:
        """Fit one more stage, or try again one that failed."""
        problem, number = self.problem, len(self.refed) + 1
        self.stages[number - 1 :] = [clone(template_of(self.templates, number))]
        model = self.stages[-1].fit_problem(problem, context).model_
        self.refed.append(refeed(model, problem.target, number, problem, self.stem))
        self.exact = problem.score(problem.predictions(model)).rmse <= EXACT * problem.spread
        self.problem = problem.extended(self.refed[-1])
