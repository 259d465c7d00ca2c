"""A column of chemical formulas, and stoichiometric statistics of elemental values."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, require
from ..tables.cells import to_text
from ..tables.columns import Array, Columns, Rows, as_columns
from .formulas import shares_of

STATISTICS = ("mean", "std", "min", "max")
# The one statistic that takes an element without a value for a zero.
SHARE = "share"
MAX_LENGTH = 1000
_NAMES_OF_FORMULAS = ("formula", "composition", "compound", "material")

Values = tuple[tuple[str, float], ...]


class Compositions:
    """Each row's elements and their shares. A formula that repeats is read once."""

    def __init__(self, cells: Any) -> None:
        require("pymatgen.core", "composition")
        self._codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        self.texts = [to_text(cell) for cell in distinct]
        self._shares = list(map(_shares_or_none, self.texts))
        self.unread: NDArray[np.bool_] = np.array([not each for each in self._shares], bool)[
            self._codes
        ]
        parts = [each or {"": 1.0} for each in self._shares]
        self._starts = np.cumsum([0, *map(len, parts)])[:-1]
        symbols = np.array([symbol for each in parts for symbol in each], dtype=object)
        self._members, self._symbols = pd.factorize(symbols)
        self._amounts = np.array([share for each in parts for share in each.values()])
        self._found: dict[tuple[str, Values], Array] = {}

    def text(self, row: int) -> str:
        return str(self.texts[self._codes[row]])

    def shares(self, row: int) -> Mapping[str, float]:
        return self._shares[self._codes[row]] or {}

    def keys(self) -> NDArray[np.object_]:
        """Text that equal compositions share, however they are written."""
        return np.asarray(
            np.array([key_of(each or {}) for each in self._shares], object)[self._codes]
        )

    def counts(self, rows: Rows) -> dict[str, int]:
        """In how many of these rows each element occurs."""
        times = np.bincount(self._codes[rows], minlength=len(self._starts))
        sizes = np.diff(self._starts, append=len(self._members))
        totals = np.bincount(self._members, np.repeat(times, sizes), len(self._symbols))
        return {s: int(n) for s, n in sorted(zip(self._symbols, totals, strict=True)) if s and n}

    def holding(self, symbols: Iterable[str]) -> NDArray[np.bool_]:
        """Which rows have any of these elements."""
        return self.statistic(SHARE, tuple((symbol, 1.0) for symbol in symbols)) > 0

    def statistic(self, name: str, values: Values) -> Array:
        """Over each row's atoms; NaN where an element has no value."""
        if (name, values) not in self._found:
            known, lacking = dict(values), 0.0 if name == SHARE else np.nan
            each = np.array([known.get(symbol, lacking) for symbol in self._symbols])
            self._found[name, values] = self._reduced(name, each[self._members])[self._codes]
        return self._found[name, values]

    def _reduced(self, name: str, values: Array) -> Array:
        if not len(values):
            return values
        if name in ("min", "max"):
            return (np.minimum if name == "min" else np.maximum).reduceat(values, self._starts)
        # From a row's first value, so that equal values have exactly their mean and no spread.
        sizes, first = np.diff(self._starts, append=len(values)), values[self._starts]
        values = values - np.repeat(first, sizes)
        means = np.add.reduceat(self._amounts * values, self._starts)
        if name != "std":
            return np.asarray(first + means)
        squares = self._amounts * (values - np.repeat(means, sizes)) ** 2
        return np.asarray(np.sqrt(np.add.reduceat(squares, self._starts)))


def has_formulas(table: Columns, source: str) -> bool:
    """Whether the table has that column, or labels that stand for it.

    Under another name they may be IDs, and S1 would be read as sulphur.
    """
    name = str(table.index.name or source).casefold()
    labelled = table.has_text_labels and name in (source.casefold(), *_NAMES_OF_FORMULAS)
    return source in table or source in table.parsed or labelled


def compositions_of(table: Columns, source: str, rows: Rows | None = None) -> Compositions:
    """The formulas of a table, which must be sound on these rows, or on all."""
    if not has_formulas(table, source):
        table.position(source, "composition")
    if source not in table.parsed:
        table.parsed[source] = Compositions(table.cells(source) if source in table else table.index)
    found: Compositions = table.parsed[source]
    if len(bad := np.flatnonzero(found.unread) if rows is None else rows[found.unread[rows]]):
        text, file = found.text(bad[0]), f"{table.source}, row" if table.source else "Row"
        holds = f"holds {text[:60]!r}, which is no chemical formula" if text else "is empty"
        others = f" The column has {len(bad)} such cells." * (len(bad) > 1)
        raise InputError(
            f"{file} {table.place(bad[0])}, column {source!r} {holds}. Write elements with their "
            f"capitals and numbers as amounts, like La0.7Sr0.3MnO3 or Ca(OH)2·H2O.{others}"
        )
    return found


def as_formula_table(X: Any, source: str | None) -> Any:
    """X, or if it is only one formula or a list of them, a table with those as its labels."""
    if source is None or isinstance(X, Columns) or hasattr(X, "columns") or np.ndim(X) > 1:
        return X
    if isinstance(X, pd.Series):
        return X.to_frame(source)
    return (
        X
        if hasattr(X, "keys")
        else as_columns(pd.DataFrame(index=pd.Index(np.ravel(X), object, name=source)))
    )


def key_of(shares: Mapping[str, float]) -> str:
    total = sum(shares.values())
    return "".join(f"{symbol}{shares[symbol] / total:.6g}" for symbol in sorted(shares))


def _shares_or_none(text: str) -> dict[str, float] | None:
    if len(text) <= MAX_LENGTH:
        with suppress(ValueError, KeyError, OverflowError):
            return shares_of(text)
    return None
