"""Tables of per-element features, one for each site of a crystal."""

import re
from collections import Counter
from collections.abc import Container, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import null_space

from ..errors import InputError, notify, suggest
from ..tables.cells import to_text
from ..tables.columns import Array, Columns
from ..units import split_headers

# A shared site's mean may have been rounded, by this share of the column's range.
_ROUNDED = 0.01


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

    A column goes to the first site whose elements decide its value. Where a site is shared, that
    is their mean, as `build` takes it. A column that no single site decides, such as a ratio of two
    radii, is left out with a warning: compute it on the result of `build`.

    Parameters
    ----------
    features
        One row per material.
    elements
        The same rows, with one column of element symbols per site, named as in the patterns. The
        second element of a shared site is in a primed column such as B', which is empty or the same
        where there is none; or both are in one cell, such as "Zn/Bi" or "ZnBi".

    Returns
    -------
    dict
        For each site, a table with one row per element, in their order of first appearance.
    """
    if not features.index.equals(elements.index):
        raise InputError("features and elements must have the same rows, in the same order.")
    headers = np.array(features.columns)
    values = Columns(features).numbers(Columns(features).names).T
    free, tables = np.ones(len(headers), dtype=bool), {}
    for site, shares in _occupations(elements).items():
        own, decided = _per_element(shares, values)
        tables[site] = pd.DataFrame(own, shares.columns.rename("element"), headers)
        tables[site] = tables[site].loc[:, free & decided].drop(_undetermined(site, shares))
        free &= ~decided
    if free.any():
        notify(
            f"No single site decides these columns, now left out: {headers[free].tolist()}. If a "
            "site is shared in some rows, give its second element in a column such as B'."
        )
    return tables


def _occupations(elements: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each site, each element's share of it in each row."""
    sites = [str(header).rstrip("'′’") for header in elements.columns]
    found = {}
    for site in dict.fromkeys(sites):
        cells = elements.loc[:, [each == site for each in sites]].map(to_text).to_numpy()
        alone = set(cells.ravel())
        rows = [[s for cell in row for s in _symbols(cell, alone)] for row in cells]
        if not all(rows):
            raise InputError(
                f"Row {elements.index[rows.index([])]!r} has no element for site {site!r}."
            )
        counts = pd.DataFrame(map(Counter, rows)).fillna(0.0)
        found[site] = counts.div(counts.sum(axis=1), axis=0)
    return found


def _symbols(cell: str, alone: Container[str]) -> list[str]:
    """MA is one cation, and ZnBi two: each part has a small letter, or occurs by itself."""
    parts = re.findall(r"[A-Z][a-z]?", cell)
    if "".join(parts) == cell and all(len(part) == 2 or part in alone for part in parts):
        return parts
    return re.findall(r"[^\s/,;]+", cell)


def _per_element(shares: pd.DataFrame, values: Array) -> tuple[Array, NDArray[np.bool_]]:
    """Each element's values, from a row that it has to itself if there is one; and which columns
    those give back."""
    weights = shares.to_numpy()
    pure, first = (weights == 1).any(axis=0), (weights == 1).argmax(axis=0)
    own = np.where(pure[:, None], values[first], 0.0)
    own[~pure] = np.linalg.lstsq(weights[:, ~pure], values - weights @ own, rcond=None)[0]
    is_shared = (weights.max(axis=1) < 1)[:, None]
    allowed = np.where(is_shared, _ROUNDED * np.ptp(values, axis=0), 0) + 1e-9 * np.abs(values).max(
        axis=0
    )
    return own, (np.abs(weights @ own - values) <= allowed).all(axis=0)


def _undetermined(site: str, shares: pd.DataFrame) -> list[str]:
    """Two elements that only ever occur together cannot be told apart."""
    weights = shares.to_numpy()
    loose = np.abs(null_space(weights.T @ weights)).max(axis=1, initial=0) > 1e-6
    if names := shares.columns[loose].tolist():
        notify(
            f"The rows do not tell these elements of site {site!r} apart, now left out: {names}."
        )
    return list(names)
