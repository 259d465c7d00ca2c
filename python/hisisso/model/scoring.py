"""A model's predictions as a labelled table, and their errors against known values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..units import Unit
from . import Model


@dataclass(frozen=True)
class Errors:
    """How predictions compare with the values known for `rows` rows.

    Numbers have `rmse`, `mae` and `max_error`; classes have the count that are `wrong`.
    """

    rows: int
    rmse: float | None = None
    mae: float | None = None
    max_error: float | None = None
    wrong: int | None = None

    def __str__(self) -> str:
        if not self.rows:
            return "no row has both a known value and a prediction"
        if self.wrong is not None:
            right = self.rows - self.wrong
            return f"{right} of {self.rows} rows right ({right / self.rows:.1%})"
        return (
            f"RMSE {self.rmse:.6g}, MAE {self.mae:.6g}, largest error {self.max_error:.6g} "
            f"on {self.rows} rows"
        )


def classifies(model: Model) -> bool:
    """Whether the model predicts classes."""
    return bool(model.heads and model.heads.classes)


def targets_of(model: Model) -> dict[str, Unit | None]:
    """The name and unit of each column that the model predicts."""
    heads = model.heads
    if heads is None or not heads.targets:
        return {model.target: model.unit}
    return dict(zip(heads.targets, heads.units or [model.unit] * heads.count, strict=True))


def header_of(name: str, unit: Unit | None) -> str:
    """A column's header: its name, and its unit if it has one."""
    return name if unit is None or unit.dimensionless else f"{name} ({unit})"


def predict_table(model: Model, X: pd.DataFrame, prefix: str = "") -> pd.DataFrame:
    """The predictions for X, with one column for each target."""
    headers = [header_of(prefix + name, unit) for name, unit in targets_of(model).items()]
    values = model.predict(X).reshape(len(X), len(headers))
    return pd.DataFrame(values, X.index, headers)


def errors_of(known: pd.Series, predicted: pd.Series, classes: bool) -> Errors:
    """Compare on the rows that have both. An undefined class counts as wrong."""
    if classes:
        pairs = [(a, b) for a, b in zip(known, predicted, strict=True) if not pd.isna(a)]
        return Errors(len(pairs), wrong=sum(a != b and str(a) != str(b) for a, b in pairs))
    sizes = np.abs(known.to_numpy(float) - predicted.to_numpy(float))
    sizes = sizes[~np.isnan(sizes)]
    if not len(sizes):
        return Errors(0)
    return Errors(len(sizes), np.sqrt(np.mean(sizes**2)), sizes.mean(), sizes.max())
