"""What a job's files amount to."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError
from ..sisso import Plan
from ..sisso.settings import SettingsError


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
    keys
        The settings file's own key for each parameter that a refusal may name.
    fortran
        Whether `run_job` writes Fortran SISSO's files too.
    """

    estimator: Any
    X: pd.DataFrame
    y: pd.Series
    X_test: pd.DataFrame | None = None
    y_test: pd.Series | None = None
    inputs: tuple[Path, ...] = ()
    keys: Mapping[str, str] = field(default_factory=dict)
    fortran: bool = False

    def plan(self) -> Plan:
        """The estimator's plan. A refusal names the settings file's keys."""
        with self.own_words():
            plan: Plan = self.estimator.plan(self.X, self.y)
        return replace(plan, refusal=plan.refusal and self._reworded(plan.refusal))

    @contextmanager
    def own_words(self) -> Iterator[None]:
        """Within this, a refusal of the settings names the file and its keys."""
        try:
            yield
        except SettingsError as error:
            raise InputError(self._reworded(str(error))) from None

    def _reworded(self, message: str) -> str:
        for ours, theirs in self.keys.items():
            message = message.replace(ours, theirs)
        return f"{self.inputs[0]}: {message}" if self.inputs else message
