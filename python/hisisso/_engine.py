"""Loads the build of the engine that suits this processor, and counts threads for it."""

import importlib
import importlib.util
import os
from numbers import Integral
from typing import TYPE_CHECKING

import joblib

from . import _openmp
from .errors import InputError


def available_levels() -> list[str]:
    """The instruction sets that are both installed and supported here, the fastest last."""
    supported = importlib.import_module("hisisso._cpu").levels()
    return [level for level in supported if importlib.util.find_spec(f"hisisso._core_{level}")]


def _choose_level() -> str:
    levels = available_levels()
    level = os.environ.get("HISISSO_ISA") or levels[-1]
    if level not in levels:
        raise ImportError(f"HISISSO_ISA is {level!r}, but this machine runs {', '.join(levels)}.")
    return level


LEVEL = _choose_level()

if TYPE_CHECKING:
    from . import _core as core
else:
    core = importlib.import_module(f"hisisso._core_{LEVEL}")

OPERATORS = {operator.name: operator for operator in core.operators()}
OPERATOR_NAMES = {operator.code: name for name, operator in OPERATORS.items()}

_CORES: int = joblib.cpu_count()


def resolve_threads(n_jobs: int | None) -> int:
    """The threads to use. None or -1 is all that the container and OpenMP's limit allow."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a non-zero whole number or None, not {n_jobs!r}.")
    if _openmp.forked():
        return 1  # OpenMP's pool does not survive a fork: a second thread would hang.
    if n_jobs is not None and n_jobs > 0:
        return min(int(n_jobs), 4 * _CORES)
    return max(1, min(_openmp.default_threads(), _CORES) + 1 + int(n_jobs or -1))


__all__ = ["LEVEL", "OPERATORS", "OPERATOR_NAMES", "available_levels", "core", "resolve_threads"]
