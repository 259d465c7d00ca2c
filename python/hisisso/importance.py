"""Key parameters, or "materials genes": the primary features on which a property depends."""

from typing import Any

import numpy as np
import pandas as pd

from .ensemble import EnsembleRegressor
from .errors import InputError
from .estimation.base import Estimator
from .model import Model
from .units import header_of
from .validation import Validation


def key_parameters(source: Any, X: Any) -> pd.DataFrame:
    """How much each primary feature matters, by exact derivatives and by recurrence.

    Derivatives pass through every stage and transfer down to the table's columns. They are
    partial ones: features that vary together, such as two radii of one atom, can stand in for each
    other, which shows as a low recurrence of both. They describe the formulas, and not causes.

    Parameters
    ----------
    source : Model, list of Models, fitted estimator, EnsembleRegressor or Validation
        An ensemble gives its members, and a result of `nested_cv` the model of each fold.
    X : DataFrame or array
        The rows to average over, usually the training table. Rows on which a derivative is
        undefined are left out of its average.

    Returns
    -------
    DataFrame
        One row for each feature that some model uses, the largest `share` first.

        - ``effect``, in the target's unit: the mean size of the derivative times the feature's
          standard deviation; the median over the models that use the feature.
        - ``share``: its part of the sum of a model's effects, as the mean over all models.
          ``share_low`` and ``share_high`` are the quartiles.
        - ``rising``: the part of the rows on which the prediction rises with the feature.
        - ``recurrence``: the part of the models that use it, among those that could.
    """
    models = _models(source)
    table = source.table_of(X) if isinstance(source, Estimator) else X
    slopes = [_slopes(model, table) for model in models]
    effects = pd.DataFrame([each.abs().mean() for each in slopes])
    used = pd.DataFrame([dict.fromkeys(each, True) for each in slopes]).notna()
    offered = (source.offered_ if isinstance(source, EnsembleRegressor) else pd.DataFrame()).sum()
    shares = effects.div(effects.sum(axis=1), axis=0).fillna(0.0)
    columns = {
        header_of("effect", models[0].unit): effects.median(),
        "share": shares.mean(),
        "share_low": shares.quantile(0.25),
        "share_high": shares.quantile(0.75),
        "rising": pd.DataFrame([(each > 0).sum() / each.count() for each in slopes]).mean(),
        "recurrence": used.sum() / offered.reindex(used.columns, fill_value=len(models)),
    }
    result = pd.DataFrame(columns, dtype=float).rename_axis("feature")
    return result.sort_values("share", ascending=False, kind="stable")


def _slopes(model: Model, X: Any) -> pd.DataFrame:
    """The derivative on each row by each feature, per standard deviation of that feature."""
    columns = model.inputs(X).columns
    slopes = model.gradient(X)
    if len(slopes) < 2:
        raise InputError("X needs at least two rows, to give each feature's standard deviation.")
    slopes *= [np.nanstd(columns[name]) for name in slopes]
    return slopes.where(np.isfinite(slopes))


def _models(source: Any) -> list[Model]:
    found = source.models if isinstance(source, Validation) else getattr(source, "model_", source)
    if isinstance(source, EnsembleRegressor) and found is not source:
        found = source.members_
    models = list(found) if isinstance(found, list | tuple) else [found]
    if not models or not all(isinstance(model, Model) for model in models):
        raise InputError(
            "Give a Model, a list of them, a fitted hisisso regressor or its result from "
            f"nested_cv, not this {type(source).__name__}."
        )
    if any(model.heads and model.heads.outputs for model in models):
        raise InputError("This model has several targets or classes: give model.head(i) for one.")
    if len({(model.target, model.unit) for model in models}) > 1:
        raise InputError("These models are of different targets, or in different units.")
    return models
