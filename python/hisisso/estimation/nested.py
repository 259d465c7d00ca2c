"""Settings that must reach every estimator inside another: threads, seeds and checkpoints."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator

from .base import SymbolicEstimator


def estimators_in(value: Any) -> Iterator[Any]:
    """`value`, if it is an estimator, and every estimator among its parameters."""
    if isinstance(value, BaseEstimator):
        yield value
        yield from estimators_in(list(value.get_params(deep=False).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from estimators_in(item)
    elif is_dataclass(value) and "estimator" in [field.name for field in fields(value)]:
        yield from estimators_in(vars(value)["estimator"])


def spell_out(estimator: Any) -> None:
    """Make default inner estimators explicit, so that `estimators_in` reaches them."""
    for inner in estimators_in(estimator):
        if isinstance(inner, SymbolicEstimator):
            inner._spell_out()


def use_subfolder(estimator: Any, name: str) -> None:
    """Move each checkpoint inside `estimator` to a subfolder: a folder holds only one search."""
    for inner in estimators_in(estimator):
        folder = getattr(getattr(inner, "resources", None), "checkpoint", None)
        if folder is not None:
            inner.resources = replace(inner.resources, checkpoint=Path(folder) / name)
