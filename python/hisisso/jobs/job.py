"""What a job's files amount to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False)
class ImportedJob:
    """An estimator and its data: ``job.estimator.fit(job.X, job.y)`` runs the search.

    Attributes
    ----------
    estimator
        An unfitted `SISSORegressor` or `SISSOClassifier`.
    X, y
        The training rows. X includes the task column, if there is one.
    X_test, y_test
        The rows of ``predict.dat`` or those left out, and their targets; None without any.
    inputs
        The files that were read, which no result may replace.
    """

    estimator: Any
    X: pd.DataFrame
    y: pd.Series
    X_test: pd.DataFrame | None = None
    y_test: pd.Series | None = None
    inputs: tuple[Path, ...] = ()
