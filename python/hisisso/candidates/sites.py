"""Tables of per-element features, one for each site of a crystal."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..errors import InputError, notify, suggest
from ..tables.columns import Columns
from ..units import split_headers


def for_site(
    elements: pd.DataFrame,
    site: str,
    members: Iterable[str] | None = None,
    name: str = "{name}_{site}",
) -> pd.DataFrame:
    """One site's table, from a table of elements that several sites share.

    Parameters
    ----------
    elements
        One row per element, indexed by its symbol.
    site
        The site's letter in the patterns.
    members
        The elements that may occupy the site. By default, all.
    name
        How the site enters a column's name: by default ``r (AA)`` becomes ``r_A (AA)``.

    Returns
    -------
    DataFrame
        An entry for the `sites` of `build`.
    """
    symbols = list(elements.index if members is None else members)
    for symbol in symbols:
        if symbol not in elements.index:
            hint = suggest(symbol, elements.index)
            raise InputError(f"The table of elements has no row {symbol!r}.{hint}")

    headers = [
        name.format(name=stem, site=site) + (f" ({unit})" if unit else "")
        for stem, unit in split_headers(list(elements.columns))
    ]
    return elements.loc[symbols].set_axis(headers, axis=1)


def site_tables(features: pd.DataFrame, elements: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Recover each site's per-element features from a training table.

    A column goes to the first site whose element decides its value. A column that no single site
    decides, such as a ratio of two radii, is left out with a warning: compute it on the result of
    `build`.

    Parameters
    ----------
    features
        One row per material.
    elements
        The same rows, with one column of element symbols per site, named as in the patterns.

    Returns
    -------
    dict
        For each site, a table with one row per element, in their order of first appearance.
    """
    if not features.index.equals(elements.index):
        raise InputError("features and elements must have the same rows, in the same order.")
    headers = np.array(features.columns)
    values = Columns(features).numbers(Columns(features).names)
    tolerance = 1e-9 * np.abs(values).max(axis=1, keepdims=True)
    free = np.ones(len(headers), dtype=bool)
    tables = {}
    for site, symbols in elements.items():
        if symbols.isna().any():
            raise InputError(f"Row {symbols.isna().idxmax()!r} has no element for site {site!r}.")
        codes, members = pd.factorize(symbols)
        own = values[:, np.unique(codes, return_index=True)[1]]
        decided = free & (np.abs(own[:, codes] - values) <= tolerance).all(axis=1)
        tables[site] = pd.DataFrame(own[decided].T, members.rename("element"), headers[decided])
        free &= ~decided
    if free.any():
        notify(f"No single site decides these columns, now left out: {headers[free].tolist()}.")
    return tables
