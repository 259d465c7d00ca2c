"""All that a model or an ensemble can say about each new row."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..chemistry.compositions import as_formula_table
from ..errors import OutsideWarning, UndefinedWarning
from ..model import Ensemble, Model, model_of
from ..model.inputs import formula_column
from ..model.measured import Measured
from ..tables.columns import Columns, as_columns
from ..units import header_of


def predictor_of(source: Any) -> Model | Ensemble:
    found = getattr(source, "ensemble_", source)
    return found if isinstance(found, Ensemble) else model_of(source)


def candidate_table(predictor: Model | Ensemble, candidates: Any) -> Columns:
    """Chemical formulas label the rows, unless something else does."""
    source = _measured(predictor).composition or formula_column(model_of(predictor).leaves)
    rows = as_columns(as_formula_table(candidates, source))
    if source and source in rows and isinstance(rows.index, pd.RangeIndex):
        return rows.labelled(pd.Index(rows.cells(source), name=source))
    return rows


def known_rows(predictor: Model | Ensemble, rows: Columns, others: Any = None) -> NDArray[np.bool_]:
    """Which rows are training rows, or are in the table of `others`."""
    measured = _measured(predictor)
    known = measured.among(rows)
    if others is None:
        return known
    table = candidate_table(predictor, others)
    return known | measured.like(table).among(rows)


def repeats(predictor: Model | Ensemble, rows: Columns) -> NDArray[np.bool_]:
    """Which rows are an earlier one again."""
    return _measured(predictor).repeats(rows)


def with_units(table: pd.DataFrame, model: Model) -> pd.DataFrame:
    return table.rename(columns={name: header_of(name, model.unit) for name in ("lower", "upper")})


def _measured(predictor: Model | Ensemble) -> Measured:
    """A model of an earlier version knows no rows."""
    unknown = Measured(predictor.columns, None, np.empty(0, np.uint64).copy)
    return (predictor.trust and predictor.trust.measured) or unknown


def forecast(
    predictor: Model | Ensemble, rows: Columns, prefix: str = "", coverage: float | None = None
) -> pd.DataFrame:
    """The predictions, and as far as the predictor knows them `lower` and `upper` or `probability`,
    `outside` and `why_outside`; then `undefined`. A reason is empty text where there is none."""
    model, trust = model_of(predictor), predictor.trust
    with warnings.catch_warnings():
        for category in (UndefinedWarning, OutsideWarning):
            warnings.simplefilter("ignore", category)
        if model.classifies and trust and trust.temperature:
            table = pd.DataFrame({prefix + model.target: predictor.predict(rows)}, rows.index)
            table["probability"] = predictor.predict_proba(rows).max(axis=1).to_numpy()
        elif coverage is not None or (trust and trust.calibration):
            table = predictor.predict_interval(rows, coverage)
            table.columns = [header_of(prefix + model.target, model.unit), "lower", "upper"]
        else:
            table = model.predict_table(rows, prefix)
    # The reasons come back under the rows' positions, since labels may repeat.
    numbered, notes = rows.labelled(pd.RangeIndex(len(rows))), {}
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
