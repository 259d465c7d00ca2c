"""Predicted against actual classes."""

from typing import Any

import numpy as np
import pandas as pd

from ..assessment import assessment_of
from ..errors import InputError
from ..validation import Validation
from .common import plain, subplots


def confusion(source: Any, *, ax: Any = None) -> Any:
    """How often each class was taken for each other, on held-out rows.

    Parameters
    ----------
    source : Validation or Assessment of a classifier, or a fitted AutoClassifier
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    held_out = (source if isinstance(source, Validation) else assessment_of(source)).held_out
    if not (classes := held_out.problem.classes):
        raise InputError("These results are for numbers: use plots.parity.")
    names = [
        *(plain(each, 14) for each in classes),
        *["undefined"] * bool(held_out.scores.undefined),
    ]
    predicted = np.nan_to_num(held_out.predicted, nan=len(classes))
    counts = pd.crosstab(held_out.tested.y, predicted).reindex(
        index=range(len(classes)), columns=range(len(names)), fill_value=0
    )
    side = 3.0 + 0.35 * len(classes)
    ax = subplots(side, side)[1] if ax is None else ax
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        ax.text(column, row, str(count), color=colour, ha="center", va="center", fontsize="small")
    ax.set_xticks(range(len(names)), names, rotation=90 * (len(names) > 4))
    ax.set_yticks(range(len(classes)), names[: len(classes)])
    target = held_out.problem.target
    ax.set(xlabel=plain(f"predicted {target}"), ylabel=plain(f"actual {target}"))
    return ax.figure
