"""All that a model or an ensemble can say about each new row."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ..errors import OutsideWarning, UndefinedWarning
from ..estimation.base import model_of
from ..model import Ensemble, Model
from ..tables.columns import Columns
from ..units import header_of


def predictor_of(source: Any) -> Model | Ensemble:
    found = getattr(source, "ensemble_", source)
    return found if isinstance(found, Ensemble) else model_of(source)


def forecast(
    predictor: Model | Ensemble, rows: Columns, prefix: str = "", coverage: float | None = None
) -> pd.DataFrame:
    """The predictions, and as far as the predictor knows them `lower`, `upper`, `outside` and
    `why_outside`; then `undefined`. A reason is empty text where there is none."""
    model, trust = model_of(predictor), predictor.trust
    with warnings.catch_warnings():
        for category in (UndefinedWarning, OutsideWarning):
            warnings.simplefilter("ignore", category)
        if coverage is not None or (trust and trust.calibration):
            table = predictor.predict_interval(rows, coverage)
            table.columns = [header_of(prefix + model.target, model.unit), "lower", "upper"]
        else:
            table = model.predict_table(rows, prefix)
    # The reasons come back under the rows' positions, since labels may repeat.
    numbered, notes = rows.numbered(), {}
    if trust:
        why = _each_row(predictor.why_outside(numbered), len(rows))
        notes = {"outside": why != "", "why_outside": why}
    lost = table.iloc[:, : len(model.targets)].isna().any(axis=None)
    notes["undefined"] = _each_row(predictor.why_undefined(numbered) if lost else None, len(rows))
    return pd.concat([table, pd.DataFrame(notes, table.index)], axis=1)


def _each_row(reasons: pd.Series | None, rows: int) -> Any:
    found = np.full(rows, "", dtype=object)
    if reasons is not None:
        found[reasons.index] = reasons.to_numpy()
    return found
