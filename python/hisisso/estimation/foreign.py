"""The one adapter for estimators from other packages, which may have ours inside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier

from ..errors import InputError
from ..running.context import Context
from ..tables.columns import Array, Columns
from .base import Estimator
from .intake import Intake, Support
from .problem import Problem
from .protocol import Learner


def as_learner(estimator: Any) -> Learner:
    return estimator if isinstance(estimator, Learner) else Foreign(estimator)


@dataclass(eq=False, repr=False)
class Foreign(Learner, BaseEstimator):
    """A scikit-learn estimator as a `Learner`. It fits the one that it holds, so clone it first."""

    estimator: Any

    def supports(self) -> Support:
        ours, others = _parts(self.estimator)
        return Support(
            classes=is_classifier(self.estimator),
            raw_cells=True,
            # For scikit-learn, None means one thread.
            threads=bool(ours) or any(getattr(part, "n_jobs", None) for part in others),
            fitted_models=tuple(name for part in ours for name in part.supports().fitted_models),
        )

    def intake(self) -> Intake:
        ours, others = _parts(self.estimator)
        inner = [part.intake() for part in ours]
        inner += [Intake(features=part.features) for part in others if hasattr(part, "features")]
        # Inside a pipeline the columns may have been renamed, so absent ones are no error.
        keys = [key for each in inner for key in (each.task, *each.transferred, *each.modelled)]
        return _WholeTable(modelled=tuple(key for key in keys if key is not None), inner=inner)

    def fit_problem(self, problem: Problem, context: Context) -> Self:
        ours, others = _parts(self.estimator)
        for part in ours:
            # A wrapper may fit it many times, and a folder holds only one search.
            part.outer_context = context.using(checkpoint=None)
        for part in others:
            if getattr(part, "n_jobs", None) is not None:
                part.n_jobs = context.narrowed(part.n_jobs).threads
            if getattr(part, "random_state", 0) is None:
                part.random_state = context.seed
        X = problem.frame()
        weights = {} if problem.weights is None else {"sample_weight": problem.weights}
        self.estimator.fit(
            X,
            pd.Series(problem.labels(problem.y), X.index, name=problem.target).infer_objects(),
            **weights,
        )
        return self

    def predict_problem(self, problem: Problem) -> Array:
        predicted = np.reshape(self.estimator.predict(problem.frame()), len(problem.y))
        if problem.classes:
            predicted = pd.Index(problem.classes).get_indexer(predicted)
        return predicted.astype(float)


@dataclass(frozen=True, kw_only=True)
class _WholeTable(Intake):
    """Every column, but for the withheld ones that nothing inside reserves or asks for by name."""

    inner: list[Intake]

    def left_out(self, table: Columns, names: Sequence[str], targets: Columns) -> dict[str, str]:
        return {}  # A pipeline may pick any column by its name.

    def feature_names(self, table: Columns) -> list[str]:
        hidden = self.withheld - self.reserved_names(table)
        for intake in self.inner if hidden else ():
            if any(
                isinstance(key, int) for key in [intake.task, *np.ravel(intake.features).tolist()]
            ):
                raise InputError(
                    "Give task and features by name when estimators use other columns."
                )
            hidden -= set(replace(intake, withheld=self.withheld).feature_names(table))
        return [name for name in table.names if name not in hidden]


def _parts(estimator: Any) -> tuple[list[Estimator], list[Any]]:
    """The outermost estimators of ours within `estimator`, and all those of other packages."""
    found = list(_within(estimator))
    ours = [part for part in found if isinstance(part, Estimator)]
    return ours, [part for part in found if not isinstance(part, Estimator)]


def _within(value: Any) -> Iterator[Any]:
    if isinstance(value, BaseEstimator):
        yield value
        if not isinstance(value, Estimator):
            yield from _within(list(value.get_params(deep=False).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _within(item)
