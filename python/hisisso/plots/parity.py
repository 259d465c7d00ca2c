"""Predicted against actual values."""

import math
from typing import Any

import pandas as pd

from ..errors import InputError
from ..estimation.base import model_of
from ..tables.columns import Columns
from ..validation import Validation
from ..validation.results import scores_of
from .common import add_legend, axes_or_new, label, plain, subplots, validations

_STYLES = {
    "training": {"color": "0.6", "marker": "o", "s": 12},
    "test": {"color": "C3", "marker": "^", "s": 16},
    "given rows": {"color": "C0", "marker": "o", "s": 12},
}


def parity(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    fold: Any = None,
    log: bool = False,
    ax: Any = None,
) -> Any:
    """Predicted against actual values, with training rows in grey and test rows in red.

    Parameters
    ----------
    source : Validation, Comparison, dict of Validations, Model or fitted estimator
        Each estimator, and each part of an `ExtrapolationSplit`, gets a panel.
    X, y : optional
        The rows to predict, for a model or a fitted estimator.
    fold : int or str, optional
        Shows one fold with its training rows. Otherwise numbered folds' test rows are pooled.
    log : bool
        Logarithmic axes. Points that they cannot show are counted in the legend.
    ax : Axes, optional
        Where to draw a single panel.

    Returns
    -------
    Figure
    """
    if X is not None or y is not None:
        return _model_parity(source, X, y, log, axes_or_new(ax))
    named = validations(source)
    first = next(iter(named.values()))
    panels = [(name, shown) for shown in _folds(first, fold) for name in named]
    if ax is not None and len(panels) > 1:
        raise InputError(f"ax holds one panel, but there are {len(panels)}: pick one, or omit ax.")
    axes = [ax] if ax is not None else _grid(len(panels), len(named))
    for (name, shown), panel in zip(panels, axes, strict=True):
        _draw(panel, _parts(named[name], shown), first.target, first.unit, log)
        panel.set_title(plain(name if shown is None else f"{name}: {shown}", 36), fontsize="medium")
    return axes[0].figure


def _model_parity(source: Any, X: Any, y: Any, log: bool, ax: Any) -> Any:
    model = model_of(source)
    if X is None or y is None or (model.heads and model.heads.outputs):
        raise InputError("The parity of a model needs X and y, and one numeric target.")
    pair = Columns({"predicted": source.predict(X), "y": y})
    rows = pd.DataFrame({"actual": pair.column("y"), "predicted": pair.cells("predicted")})
    _draw(ax, {"given rows": rows}, model.target, model.unit, log)
    return ax.figure


def _folds(result: Validation, fold: Any) -> list[Any]:
    labels = result.folds.index.tolist()
    if fold is None:
        return labels if isinstance(labels[0], str) else [None]
    if fold not in labels:
        raise InputError(f"fold must be one of {labels}, not {fold!r}.")
    return [fold]


def _parts(result: Validation, fold: Any) -> dict[str, pd.DataFrame]:
    parts = {"training": result.training, "test": result.predictions}
    if fold is not None:
        return {name: rows[rows["fold"] == fold] for name, rows in parts.items()}
    return parts if len(result.folds) == 1 else {"test": result.predictions}


def _grid(panels: int, estimators: int) -> list[Any]:
    columns = min(panels, 4) if estimators in (1, panels) else estimators
    rows = math.ceil(panels / columns)
    side = 4.4 if panels == 1 else 3.4
    axes = list(subplots(side * columns, side * rows, rows, columns, squeeze=False)[1].flat)
    for spare in axes[panels:]:
        spare.remove()
    return axes[:panels]


def _draw(ax: Any, parts: dict[str, pd.DataFrame], target: str, unit: Any, log: bool) -> None:
    entries = []
    for name, rows in parts.items():
        scored = scores_of(rows)
        shown = rows[(rows["actual"] > 0) & (rows["predicted"] > 0)] if log else rows.dropna()
        points = ax.scatter(shown["actual"], shown["predicted"], alpha=0.7, lw=0, **_STYLES[name])
        counts = {"undefined": scored.undefined}
        counts["not positive"] = len(rows) - len(shown) - scored.undefined
        notes = "".join(f", {count} {why}" for why, count in counts.items() if count)
        entries.append((points, f"{name}: RMSE {scored.rmse_defined:.3g}{notes}"))
    if log:
        ax.set(xscale="log", yscale="log")
    ends = [*ax.get_xlim(), *ax.get_ylim()]
    span = (min(ends), max(ends))
    ax.plot(span, span, color="0.2", linewidth=0.8, zorder=0)
    ax.set(xlim=span, ylim=span, aspect="equal")
    ax.set(xlabel=label(f"actual {target}", unit), ylabel=label(f"predicted {target}", unit))
    add_legend(ax, entries, loc="upper left")
