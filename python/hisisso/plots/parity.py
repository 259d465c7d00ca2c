"""Predicted against actual values, and their differences."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from .._defaults import COVERAGE
from ..assessment import Assessment, assessment_of
from ..errors import InputError
from ..model import model_of
from ..tables.columns import Columns
from ..validation import Validation
from ..validation.results import scores_of
from .common import add_legend, axes_or_new, label, plain, subplots, validations

_STYLES: dict[str, dict[str, Any]] = {
    "training": {"color": "0.6", "marker": "o", "s": 12},
    "test": {"color": "C3", "marker": "^", "s": 16},
    "given rows": {"color": "C0", "marker": "o", "s": 12},
}
# Beyond this many points, each gets smaller and fainter, so that their density shows.
_CROWD = 300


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
    source : Validation, Comparison, dict of Validations, Assessment, Model or fitted estimator
        Each estimator, and each part of an `ExtrapolationSplit`, gets a panel, all on the same
        axes. An `AutoRegressor` alone shows its held-out rows.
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
    if isinstance(source, Assessment) or hasattr(source, "assessment_"):
        found, ax = assessment_of(source), subplots(4.4, 4.4)[1] if ax is None else ax
        _draw(ax, {"test": found.predictions}, found.model.target, found.model.unit, log)
        return _squared([ax])
    named = validations(source)
    first = next(iter(named.values()))
    panels = [(name, shown) for shown in _folds(first, fold) for name in named]
    if ax is not None and len(panels) > 1:
        raise InputError(f"ax holds one panel, but there are {len(panels)}: pick one, or omit ax.")
    axes = [ax] if ax is not None else _grid(len(panels), len(named))
    for (name, shown), panel in zip(panels, axes, strict=True):
        _draw(panel, _parts(named[name], shown), first.target, first.unit, log)
        panel.set_title(plain(name if shown is None else f"{name}: {shown}", 36), fontsize="medium")
    return _squared(axes)


def residuals(source: Any, *, ax: Any = None) -> Any:
    """Held-out errors against the predictions, with the band of the 90% intervals.

    Parameters
    ----------
    source : Assessment or fitted AutoRegressor
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    found, ax = assessment_of(source), axes_or_new(ax)
    rows, model = found.predictions.dropna(), found.model
    entries = [(_scatter(ax, rows["predicted"], -rows["error"], "test"), "held-out rows")]
    calibration = model.trust and model.trust.calibration
    if calibration and len(rows) and math.isfinite(calibration.factor(COVERAGE)):
        levels = np.linspace(rows["predicted"].min(), rows["predicted"].max(), 200)
        band = calibration.intervals(levels, None, COVERAGE).sub(levels, axis=0)
        shade = ax.fill_between(levels, band["lower"], band["upper"], color="0.88", zorder=0)
        entries.append((shade, f"{COVERAGE:.0%} interval"))
    ax.axhline(0, color="0.2", linewidth=0.8, zorder=1)
    ax.set_xlabel(label(f"predicted {model.target}", model.unit))
    ax.set_ylabel(label("actual less predicted", model.unit))
    add_legend(ax, entries)
    return ax.figure


def _model_parity(source: Any, X: Any, y: Any, log: bool, ax: Any) -> Any:
    model = model_of(source)
    if X is None or y is None or (model.heads and model.heads.outputs):
        raise InputError("The parity of a model needs X and y, and one numeric target.")
    pair = Columns({"predicted": source.predict(X), "y": y})
    rows = pd.DataFrame({"actual": pair.column("y"), "predicted": pair.cells("predicted")})
    _draw(ax, {"given rows": rows}, model.target, model.unit, log)
    return _squared([ax])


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
        points = _scatter(ax, shown["actual"], shown["predicted"], name)
        counts = {"undefined": scored.undefined}
        counts["not positive"] = len(rows) - len(shown) - scored.undefined
        notes = "".join(f", {count} {why}" for why, count in counts.items() if count)
        fit = f"RMSE {scored.rmse_defined:.3g}, R² {(scored.rest or scored).r2:.3f}"
        entries.append((points, f"{name}: {fit}{notes}"))
    if log:
        ax.set(xscale="log", yscale="log")
    ax.set(xlabel=label(f"actual {target}", unit), ylabel=label(f"predicted {target}", unit))
    add_legend(ax, entries, loc="upper left")


def _scatter(ax: Any, across: Any, up: Any, kind: str) -> Any:
    style, thinning = dict(_STYLES[kind]), math.sqrt(_CROWD / max(len(up), _CROWD))
    size, alpha = max(2, style.pop("s") * thinning), max(0.08, 0.7 * thinning**0.6)
    ax.scatter(across, up, size, alpha=alpha, lw=0, rasterized=thinning < 1, **style)
    return Line2D([], [], linestyle="", markersize=4, **style)


def _squared(axes: list[Any]) -> Any:
    """The same range on both axes of every panel, and the diagonal."""
    ends = [end for ax in axes for end in (*ax.get_xlim(), *ax.get_ylim())]
    span = (min(ends), max(ends))
    for ax in axes:
        ax.plot(span, span, color="0.2", linewidth=0.8, zorder=0)
        ax.set(xlim=span, ylim=span, aspect="equal")
    return axes[0].figure
