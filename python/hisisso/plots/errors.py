"""Distributions of test errors, and errors against the size of the model."""

from typing import Any

import numpy as np
import pandas as pd

from ..assessment import assessment_of
from ..errors import InputError
from ..model import model_of
from ..validation import Validation
from .common import add_legend, axes_or_new, label, plain, subplots, validations

_NOT_SETTINGS = (
    *("fold", "dimension", "chosen", "undefined"),
    *("validation_rmse", "validation_mae", "validation_r2"),
)


def error_violins(results: Any) -> Any:
    """The target's histogram beside each method's absolute test errors (Foppa et al., Fig. 2).

    Parameters
    ----------
    results : Comparison, Validation, or dict of Validations by name

    Returns
    -------
    Figure
        Each violin has a box for the quartiles, whiskers at 5% and 95%, and a dot at the mean.
    """
    named = validations(results)
    first = next(iter(named.values()))
    width = 1.4 + 1.15 * len(named)
    figure, (left, right) = subplots(2.6 + width, 4.2, 1, 2, width_ratios=[2.6, width])
    left.hist(first.predictions.drop_duplicates("row")["actual"], bins=25, color="0.6")
    left.set(xlabel=label(first.target, first.unit), ylabel="samples")
    ticks = []
    for position, (name, each) in enumerate(named.items()):
        misses = each.predictions["error"].abs().to_numpy()
        defined = misses[np.isfinite(misses)]
        _violin(right, position, defined)
        lost = len(misses) - len(defined)
        ticks.append(plain(name, 14) + (f"\n({lost} undefined)" if lost else ""))
    right.set_xticks(range(len(named)), ticks, fontsize="small")
    right.set(ylabel=label(f"absolute test error of {first.target}", first.unit), ylim=(0, None))
    return figure


def _violin(ax: Any, position: int, misses: Any) -> None:
    if not len(misses):
        return
    if np.ptp(misses) > 0:
        (body,) = ax.violinplot(misses, [position], widths=0.85, showextrema=False)["bodies"]
        body.set(facecolor=f"C{position}", edgecolor=f"C{position}", alpha=0.65)
    low, lower, median, upper, high = np.percentile(misses, [5, 25, 50, 75, 95])
    ax.vlines([position] * 2, [low, lower], [high, upper], color="0.15", linewidth=[1, 6])
    ax.plot(position, median, "_", color="white", markersize=6)
    ax.plot(position, misses.mean(), "o", color="white", markeredgecolor="0.15", markersize=4)


def error_by_dimension(source: Any, *, ax: Any = None) -> Any:
    """RMSE against the number of terms, with a line for each stage and setting.

    Parameters
    ----------
    source : Validation or fitted estimator
        A result of `nested_cv` gives the inner validation error, as its mean and range over the
        outer folds. A fitted estimator gives the training error of its best models.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    if isinstance(source, Validation):
        table = source.selection.rename(columns={"validation_rmse": "rmse"})
        keys = [key for key in source.selection if key not in _NOT_SETTINGS]
        title = label(f"validation RMSE of {source.target}", source.unit)
    else:
        model, table = model_of(source), getattr(source, "models_", pd.DataFrame())
        table = table[table["rank"] == 1] if "rank" in table else table
        keys = [key for key in table if key == "stage"]
        title = label(f"training RMSE of {model.target}", model.unit)
    if not {"dimension", "rmse"} <= set(table):
        raise InputError(
            "Give a fitted SISSO regressor or hierarchy, or its result from nested_cv."
        )
    ax = axes_or_new(ax)
    names = [", ".join(f"{key} {row[key]}" for key in keys) for row in table.to_dict("records")]
    lines = [(_curve(ax, part), name) for name, part in table.groupby(np.array(names), sort=False)]
    if len(lines) > 1:
        add_legend(ax, lines)
    ax.set(xlabel="dimension", ylabel=title, xticks=sorted(set(table["dimension"])))
    return ax.figure


def _curve(ax: Any, part: pd.DataFrame) -> Any:
    errors = part.groupby("dimension")["rmse"]
    mean = errors.agg(lambda values: values.mean(skipna=False))
    (line,) = ax.plot(mean.index, mean, "o-")
    ax.fill_between(
        mean.index, errors.min(), errors.max(), color=line.get_color(), alpha=0.15, lw=0
    )
    return line


def error_by_size(source: Any, *, ax: Any = None) -> Any:
    """The front of an automatic search: RMSE against size, with the rivals' test errors.

    Parameters
    ----------
    source : fitted AutoRegressor, or its Assessment
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    found = assessment_of(source)
    if (front := found.front) is None:
        raise InputError("Only an AutoRegressor has a front of test errors.")
    ax, sizes, errors = axes_or_new(ax), front["size"], front["test_rmse"]
    chosen = front[[model is found.model for model in front["model"]]]
    entries = [
        (ax.plot(sizes, front["train_rmse"], ".-", color="0.6")[0], "training"),
        (ax.plot(sizes, errors, ".-", color="C3")[0], "expected on new rows"),
        (ax.plot(chosen["size"], chosen["test_rmse"], "ko", fillstyle="none", ms=10)[0], "chosen"),
    ]
    margins = errors - front["test_se"], errors + front["test_se"]
    ax.fill_between(sizes, *margins, color="C3", alpha=0.15, lw=0)
    for style, (name, error) in zip(
        [":", "-.", "--", "-"], found.scores["test_rmse"][1:].items(), strict=False
    ):
        entries.append((ax.axhline(error, color="C0", linestyle=style, linewidth=1), name))
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.set(xlabel="operators", ylabel=label(f"RMSE of {found.model.target}", found.model.unit))
    ax.set_ylim(0, None)
    add_legend(ax, entries)
    return ax.figure
