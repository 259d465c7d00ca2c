"""An assessment of any search."""

from dataclasses import replace
from typing import Any

from sklearn.base import clone

from ..errors import InputError
from ..estimation.base import SymbolicEstimator
from ..estimation.examiner import Examiner
from ..running.pool import nearest
from ..validation import Validation, nested_cv
from .verdict import Assessment


def assess(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    **options: Any,
) -> Assessment:
    """Fit a search to all rows, test it in folds, and say how far to trust its formula.

    Parameters
    ----------
    estimator : hisisso estimator
        It is cloned. An `AutoRegressor` tests itself, unless `options` are given.
    X, y, sample_weight, groups
        As for `fit`, with one target.
    options
        Those of `nested_cv`, but for `param_grid`. `inner_cv` is None by default, which tests the
        search as it is set. With inner folds, the model gets the size that they typically chose.

    Returns
    -------
    Assessment
        Its `model` knows its test error, and has intervals.
    """
    if not isinstance(estimator, SymbolicEstimator) or "param_grid" in options:
        raise InputError(f"assess takes one hisisso search, with no grid, and not {estimator!r}.")
    data: dict[str, Any] = {"sample_weight": sample_weight, "groups": groups}
    if estimator.supports().validates_itself and not options:
        own: Assessment = clone(estimator).fit(X, y, **data).assessment_
        return own
    options.setdefault("inner_cv", None)
    validation = nested_cv(estimator, X, y, **data, **options)
    return assessed(clone(estimator).fit(X, y, **data), validation, options.get("n_jobs"))


def assessed(fitted: SymbolicEstimator, validation: Validation, n_jobs: int | None) -> Assessment:
    """That of an estimator which was fitted to the rows that `validation` tested it on."""
    model = fitted.model_
    if not validation.selection.empty:
        offered, typical = fitted.choices(), sorted(validation.choices)
        model = offered[nearest(typical[(len(typical) - 1) // 2], tuple(offered))]
    problem = validation.held_out.problem
    examiner = Examiner(problem, fitted.is_relative())
    held_out = replace(validation.held_out, knee=examiner.knee(model))
    model = held_out.calibrated(model if model.trust else examiner.examined(model))
    return Assessment(model, held_out, repr(fitted), n_jobs)


def assessment_of(source: Any) -> Assessment:
    found = getattr(source, "assessment_", source)
    if not isinstance(found, Assessment):
        raise InputError(
            "This needs held-out predictions. Give a fitted AutoRegressor, or for another search "
            f"hisisso.assess(estimator, X, y), and not this {type(source).__name__}."
        )
    return found
