"""Summaries of prediction errors, in which an undefined prediction is never passed over."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

METRICS = ("rmse", "mae", "r2")


def scores(actual: Any, predicted: Any, weights: Any = None) -> dict[str, float]:
    """RMSE, MAE and R², which are NaN if a prediction is undefined, and the count of those."""
    actual, predicted = np.asarray(actual), np.asarray(predicted)
    weights = np.ones(len(actual)) if weights is None else np.asarray(weights)
    defined = np.isfinite(predicted)
    misses = np.where(defined, np.abs(predicted - actual), np.nan)
    with np.errstate(all="ignore"):
        mean_square = _mean(misses**2, weights)
        variance = _mean((actual - _mean(actual, weights)) ** 2, weights)
        return {
            "rmse": float(np.sqrt(mean_square)),
            "mae": float(_mean(misses, weights)),
            "r2": float(1 - mean_square / variance) if np.ptp(actual) else np.nan,
            "undefined": int(np.sum(~defined)),
            "rmse_defined": float(np.sqrt(_mean(misses[defined] ** 2, weights[defined]))),
        }


def scores_of(rows: pd.DataFrame) -> dict[str, float]:
    """The scores of a table of actual and predicted values."""
    return scores(rows["actual"], rows["predicted"], rows.get("weight"))


def prefixed(part: str, scored: dict[str, float]) -> dict[str, float]:
    """RMSE, MAE and R² under names such as test_rmse."""
    return {f"{part}_{metric}": scored[metric] for metric in METRICS}


def _mean(values: NDArray[np.float64], weights: NDArray[np.float64]) -> Any:
    return np.sum(values * weights) / np.sum(weights)
