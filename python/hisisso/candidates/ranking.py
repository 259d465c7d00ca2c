"""Candidates in the order of a model's predictions."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, UndefinedWarning
from ..model import Model
from ..tables.columns import Columns, as_columns
from ..units import header_of
from .domain import Domain


def rank(
    model: Any,
    candidates: Any,
    *,
    ascending: bool = True,
    target: str | None = None,
    training: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Order candidates by a model's prediction.

    Parameters
    ----------
    model
        A `Model`, or a fitted estimator that has one. An `EnsembleRegressor` ranks by its own
        prediction, and adds intervals and its training domain.
    candidates
        A table with the columns that the model uses, in units that convert.
    ascending
        Whether the lowest prediction comes first.
    target
        Which target to order by, if the model predicts several.
    training
        The table that the model was fitted to, which gives any model a `Domain`.

    Returns
    -------
    DataFrame
        ``rank`` from 1, the prediction under the target's header, and ``undefined``. Candidates on
        which the formula has no value come last, without a rank and with the reason in
        ``undefined``, which is empty for the others. An ensemble adds the ``lower`` and ``upper``
        ends of each interval, and a domain adds ``outside`` and ``why_outside``.
    """
    formula = getattr(model, "model_", model)
    if not isinstance(formula, Model) or formula.classifies:
        raise InputError("rank needs a Model that predicts numbers, or a regressor that is fitted.")
    if target is None and len(formula.targets) > 1:
        raise InputError(f"Say which target to rank by: {', '.join(formula.targets)}.")
    candidates = as_columns(candidates).frame
    predictor = model if hasattr(model, "predict_interval") else formula
    domain = getattr(model, "domain_", None) if training is None else Domain(formula, training)
    table = _predictions(predictor, candidates)
    values = Columns(table).cells(target or 0)
    undefined = _reasons(predictor, candidates, np.flatnonzero(np.isnan(values)))
    notes = [] if domain is None else list(domain.check(candidates).items())
    for name, note in [*notes, ("undefined", undefined)]:
        table.insert(table.shape[1], name, np.asarray(note), allow_duplicates=True)
    order = np.argsort(values if ascending else -values, kind="stable")
    ranks = pd.arrays.IntegerArray(np.arange(1, len(order) + 1), np.isnan(values[order]))
    table = table.iloc[order]
    table.insert(0, "rank", ranks, allow_duplicates=True)
    return table


def _predictions(predictor: Any, candidates: pd.DataFrame) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=UndefinedWarning):
        if isinstance(predictor, Model):
            return predictor.predict_table(candidates)
        table = predictor.predict_interval(candidates)
    names = (predictor.model_.target, "lower", "upper")
    return table.set_axis([header_of(name, predictor.model_.unit) for name in names], axis=1)


def _reasons(predictor: Any, candidates: pd.DataFrame, undefined: np.ndarray) -> np.ndarray:
    """Why each of the `undefined` rows is so, and empty text for the others."""
    reasons = np.full(len(candidates), "", dtype=object)
    if len(undefined):
        why = predictor.why_undefined(candidates.iloc[undefined].set_axis(undefined))
        reasons[why.index] = why.to_numpy()
    return reasons
