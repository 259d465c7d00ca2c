"""Candidates in the order of a model's predictions."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model import model_of
from ..tables.columns import Columns
from .domain import Domain
from .forecast import candidate_table, forecast, known_rows, predictor_of, with_units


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
        A `Model`, an `Ensemble`, or a fitted estimator that has one. An ensemble ranks by its own
        prediction.
    candidates
        A table with the columns that the model uses, in units that convert; or a list of formulas.
    ascending
        Whether the lowest prediction comes first.
    target
        Which target to order by, if the model predicts several.
    training
        The table that the model was fitted to, which adds the finer tests of a `Domain`.

    Returns
    -------
    DataFrame
        ``rank`` from 1, the prediction under the target's header, and ``undefined``. Candidates on
        which the formula has no value come last, without a rank and with the reason in
        ``undefined``, which is empty for the others. A fitted model adds ``outside``,
        ``why_outside``, and ``known`` for its training rows. One whose error was measured adds the
        ``lower`` and ``upper`` ends of each interval.
    """
    predictor = predictor_of(model)
    formula, rows = model_of(predictor), candidate_table(predictor, candidates)
    if formula.classifies:
        raise InputError("rank needs a Model that predicts numbers, or a regressor that is fitted.")
    if target is None and len(formula.targets) > 1:
        raise InputError(f"Say which target to rank by: {', '.join(formula.targets)}.")
    table, count = forecast(predictor, rows), len(formula.targets)
    predicted, notes = table.iloc[:, :count], table.iloc[:, count:]
    values = Columns(predicted).cells(target or 0)
    domain = getattr(model, "domain_", None) if training is None else Domain(formula, training)
    if domain is not None:
        checked = {name: note.to_numpy() for name, note in domain.check(rows).items()}
        notes = notes.drop(columns="undefined").assign(
            **checked, undefined=notes["undefined"].array
        )
    if predictor.trust or training is not None:
        notes = notes.assign(known=known_rows(predictor, rows, training))
    order = np.argsort(values if ascending else -values, kind="stable")
    ranks = pd.arrays.IntegerArray(np.arange(1, len(order) + 1), np.isnan(values[order]))
    table = pd.concat([predicted, with_units(notes, formula)], axis=1).iloc[order]
    table.insert(0, "rank", ranks, allow_duplicates=True)
    return table
