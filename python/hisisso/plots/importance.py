"""The key parameters as bars."""

from typing import Any

import pandas as pd
from matplotlib.cm import ScalarMappable

from .._parameters import whole
from ..errors import InputError
from .common import plain, subplots

_COLUMNS = ["share", "share_low", "share_high", "rising", "recurrence"]


def key_parameters(table: pd.DataFrame, *, top: int = 20) -> Any:
    """Each feature's share of the sensitivity, beside how often it recurs.

    Parameters
    ----------
    table : DataFrame
        A result of `hisisso.key_parameters`.
    top : int
        The most features to show.

    Returns
    -------
    Figure
        Bars are red where the prediction rises with the feature and blue where it falls. Lines
        span the quartiles over the models.
    """
    if not isinstance(table, pd.DataFrame) or not set(_COLUMNS) <= set(table) or table.empty:
        raise InputError("Give a table from hisisso.key_parameters that has at least one feature.")
    shown = 100 * table[_COLUMNS].head(whole("top", top, 1))
    places = range(len(shown))
    figure, (left, right) = subplots(
        7.6, 2.0 + 0.22 * len(shown), 1, 2, sharey=True, width_ratios=[3, 2]
    )
    colours = ScalarMappable(cmap="coolwarm")
    colours.set_clim(0, 100)
    fills = colours.to_rgba(shown["rising"].to_numpy())
    left.barh(places, shown["share"], color=fills, edgecolor="0.3", linewidth=0.5)
    left.hlines(places, shown["share_low"], shown["share_high"], color="0.15", linewidth=1)
    left.set_yticks(places, [plain(name, 30) for name in shown.index])
    left.set(xlabel="share of the sensitivity (%)", ylim=(len(shown) - 0.4, -0.6))
    if len(shown) < len(table):
        left.set_title(f"the {len(shown)} largest of {len(table)} features", fontsize="small")
    right.barh(places, shown["recurrence"], color="0.6")
    right.set(xlabel="formulas that use it (%)", xlim=(0, 100))
    figure.colorbar(colours, ax=right, label="rows on which the\nprediction rises with it (%)")
    return figure
