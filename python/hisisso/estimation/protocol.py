"""The protocol through which validations, hierarchies and ensembles drive an estimator."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..chemistry.compositions import as_formula_table
from ..model import Model
from ..running.context import Context
from ..running.pool import Choice
from ..tables.columns import Array
from .arguments import aligned, as_table, read_groups, read_weights, sample_rows, target_table
from .intake import Intake, Support
from .problem import Problem


class Learner(ABC):
    """Declares what it supports, fits a `Problem`, and offers the models to choose between.

    A driver takes the table in once, with `problem`, and fits clones to rows of that.
    """

    def supports(self) -> Support:
        """What it can fit, and what it needs."""
        return Support()

    def intake(self) -> Intake:
        """Which columns it reads, and in which units."""
        return Intake()

    @abstractmethod
    def fit_problem(self, problem: Problem, context: Context) -> Self:
        """Fit to the problem's samples, within what the context allows."""

    @abstractmethod
    def predict_problem(self, problem: Problem) -> Array:
        """Predict other samples of the problem that was fitted."""

    def choices(self) -> dict[Choice, Model]:
        """The fitted formulas that held-out rows may choose between, `model_` among them."""
        return {}

    def problem(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        candidates: Any = None,
        groups: Any = None,
        withheld: frozenset[str] = frozenset(),
    ) -> Problem:
        """The arguments of `fit`, checked. Rows of weight zero are left out.

        Without weights, so are the summary rows of a table that `read_table` has not seen.
        """
        source, support = self.intake().composition, self.supports()
        table = as_table(as_formula_table(X, source))
        targets = target_table(y, table, several=support.several_targets)
        weights, labels = read_weights(sample_weight, table), read_groups(groups, table)
        rows = sample_rows(table, targets) if weights is None else np.flatnonzero(weights)
        weights, labels = (None if each is None else each[rows] for each in (weights, labels))
        further = [] if candidates is None else [as_formula_table(candidates, source)]
        tables = [
            aligned(each, table.headers, table.named, type(self).__name__) for each in further
        ]
        watched = tuple((each, np.arange(len(each))) for each in tables)
        intake = replace(self.intake(), withheld=withheld)
        return intake.problem(support, table, targets, rows, weights, labels, watched)
