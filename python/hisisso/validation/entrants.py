"""The estimators of a validation, each with the settings to try and the columns it may see."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import ParameterGrid

from .._columns import Columns
from ..errors import InputError, suggest
from ..estimation.base import SymbolicEstimator
from ..estimation.intake import Intake
from ..estimation.nested import estimators_in, spell_out
from ..hierarchy import HierarchicalRegressor
from ..model import Model


@dataclass(frozen=True)
class Variant:
    """An unfitted estimator at one point of its grid."""

    params: dict[str, Any]
    estimator: Any


def variants(name: str, estimator: Any, grid: Any, random_state: int | None) -> list[Variant]:
    """The estimator at each point of the grid, seeded so that a repeated fit is the same fit."""
    if not isinstance(estimator, BaseEstimator) or not hasattr(estimator, "predict"):
        raise InputError(f"{name!r} must be an unfitted scikit-learn regressor, not {estimator!r}.")
    if is_classifier(estimator):
        raise InputError(f"{name!r} is a classifier: use scikit-learn's cross_validate for it.")
    try:
        points = list(ParameterGrid(grid or {}))
    except (TypeError, ValueError) as error:
        raise InputError(f"The grid of {name!r}: {error}") from None
    found = [Variant(params, _configured(name, estimator, params)) for params in points]
    for inner in estimators_in([variant.estimator for variant in found]):
        _refuse_saved_models(inner)
        if getattr(inner, "random_state", 0) is None:
            inner.random_state = random_state
    return found


def _configured(name: str, estimator: Any, params: Mapping[str, Any]) -> Any:
    copy = clone(estimator)
    spell_out(copy)
    known = copy.get_params()
    for key in params:
        if key not in known and key.partition("__")[0] not in params.keys() - {key}:
            nested = [other for other in known if other.endswith(f"__{key}")]
            hint = f" Did you mean {nested[0]!r}?" if nested else suggest(key, known)
            raise InputError(f"{name!r} has no parameter {key!r}.{hint}")
    return copy.set_params(**{key: clone(value, safe=False) for key, value in params.items()})


def _refuse_saved_models(estimator: Any) -> None:
    if not isinstance(estimator, HierarchicalRegressor):
        return
    for transfer in estimator._transfers():
        if isinstance(transfer.estimator, Model) and not transfer.from_other_data:
            raise InputError(
                f"Transfer {transfer.name!r} holds a fitted Model, which may have seen the test "
                "rows. Give an estimator to refit in each fold, or from_other_data=True if the "
                "model was fitted on other samples."
            )


def reserved_columns(estimator: Any, table: Columns) -> set[str]:
    """The task and Transfer columns of `estimator`."""
    # Inside a pipeline the columns may have been renamed, so absent ones are no error here.
    keys = [
        key
        for intake in _intakes(estimator)
        for key in (intake.task, *intake.transferred, *intake.modelled)
    ]
    return {table.name(key) for key in keys if isinstance(key, int) or (key and key in table)}


def hidden_columns(estimator: Any, reserved: set[str], table: Columns) -> set[str]:
    """Those of the `reserved` columns that `estimator` neither reserves nor asks for by name."""
    hidden = reserved - reserved_columns(estimator, table)
    if not hidden:
        return hidden
    for intake in _intakes(estimator):
        if isinstance(intake.task, int) or any(isinstance(key, int) for key in _listed(intake)):
            raise InputError("Give task and features by name when estimators use other columns.")
        hidden -= set(replace(intake, modelled=tuple(reserved)).feature_names(table))
    return hidden


def _listed(intake: Intake) -> list[Any]:
    return [] if intake.features is None else list(intake.features)


def _intakes(estimator: Any) -> Iterator[Intake]:
    if isinstance(estimator, SymbolicEstimator):
        yield estimator._intake()
        return
    for inner in estimators_in(estimator):
        if isinstance(inner, SymbolicEstimator):
            yield inner._intake()
        elif getattr(inner, "features", None) is not None:
            yield Intake(features=inner.features)
