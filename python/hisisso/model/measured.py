"""Digests of the training rows, by which a model knows them again without holding them."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..chemistry.compositions import compositions_of, has_formulas, key_of
from ..tables.cells import is_text
from ..tables.columns import Columns, Rows

Digests = NDArray[np.uint64]

_PART = re.compile(r"([A-Z][a-z]?)(\d+\.?\d*)?\s*")
_SIMPLE_FORMULA = re.compile(rf"(?:{_PART.pattern}){{2,}}")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Measured:
    """A row is known by its name, if no training row shares that, or by its cells in `columns`.

    The name is the formula in `composition`, or else a label of text.
    """

    columns: tuple[str, ...]
    composition: str | None
    # Most fits never ask for the digests, which would take longer than a small search.
    make: Callable[[], Digests]

    @classmethod
    def of(cls, table: Columns, rows: Rows, columns: Sequence[str], source: str | None) -> Self:
        names = tuple(name for name in columns if name != source)
        labels = _labels(table, source, rows)
        cells = _cell_digests(table, names, rows)
        return cls(names, source, partial(_training_digests, labels, cells, source))

    @cached_property
    def digests(self) -> Digests:
        return self.make()

    def among(self, table: Columns) -> NDArray[np.bool_]:
        """Which of the table's rows were measured."""
        rows, known = np.arange(len(table)), np.zeros(len(table), dtype=bool)
        if self.composition and not has_formulas(table, self.composition):
            return known
        names = _name_digests(_labels(table, self.composition, rows), self.composition)
        if len(names):
            known = np.isin(names, self.digests)
        if all(name in table for name in self.columns):
            cells = _cell_digests(table, self.columns, rows)
            known |= np.isin(_joined(cells, names, self.composition), self.digests)
        return known

    def like(self, table: Columns) -> "Measured":
        """The rows of another table, known in the same way as far as it has the columns."""
        rows, whole = np.arange(len(table)), all(name in table for name in self.columns)
        if whole:
            return Measured.of(table, rows, self.columns, self.composition)
        names = _name_digests(_labels(table, self.composition, rows), self.composition)
        return Measured(self.columns, self.composition, names.copy)

    def repeats(self, table: Columns) -> NDArray[np.bool_]:
        """Which rows have an earlier row's name and cells, if they have either."""
        rows, columns = np.arange(len(table)), [name for name in self.columns if name in table]
        source = (
            self.composition if self.composition and has_formulas(table, self.composition) else None
        )
        names = _name_digests(_labels(table, source, rows), source)
        if not len(names) and len(columns) < len(self.columns):
            return np.zeros(len(table), dtype=bool)
        cells = _cell_digests(table, columns, rows)
        return np.asarray(pd.Index(_mixed(cells, names) if len(names) else cells).duplicated())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Measured) and self._key() == other._key()

    def _key(self) -> tuple[Any, ...]:
        return self.columns, self.composition, self.digests.tobytes()


def _labels(table: Columns, source: str | None, rows: Rows) -> Any:
    if source:
        return compositions_of(table, source, rows).keys()[rows]
    return table.index[rows] if table.has_text_labels else ()


def _training_digests(labels: Any, cells: Digests, source: str | None) -> Digests:
    names = _name_digests(labels, source)
    lone = names[~pd.Index(names).duplicated(keep=False)]
    return np.union1d(lone, _joined(cells, names, source))


def _joined(cells: Digests, names: Digests, source: str | None) -> Digests:
    return _mixed(cells, names) if source else cells


def _name_digests(labels: Any, source: str | None) -> Digests:
    return _text_digests(labels if source else map(_in_any_order, map(str, labels)))


def _in_any_order(name: str) -> str:
    """Cs2ZnBiO6 and Cs2BiZnO6 as one text, and CsZn0.5Bi0.5O3 too."""
    amounts: dict[str, float] = {}
    for symbol, amount in _PART.findall(name) if _SIMPLE_FORMULA.fullmatch(name.strip()) else ():
        amounts[symbol] = amounts.get(symbol, 0.0) + float(amount or 1)
    return key_of(amounts) if len(amounts) > 1 and all(amounts.values()) else name.strip()


def _text_digests(texts: Iterable[str]) -> Digests:
    data = b"".join(hashlib.blake2b(ascii(text).encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(data, "<u8")


def _cell_digests(table: Columns, names: Sequence[str], rows: Rows) -> Digests:
    """Numbers count to float32's seven digits."""
    digests = np.ones(len(rows), np.uint64)
    for name in names:
        if is_text(table.cells(name)):
            own = _text_digests(table.texts(name, rows))
        else:
            fractions, exponents = np.frexp(
                np.nan_to_num(table.column(name, rows, gaps=True), nan=1e300)
            )
            own = (np.rint(fractions * 2**24).astype(np.int64) * 4096 + exponents).view(np.uint64)
        digests = _mixed(digests, own)
    return digests


def _mixed(digests: Digests, more: Digests) -> Digests:
    product = (digests ^ more) * _MIXER
    return np.asarray(product ^ (product >> np.uint64(29)))
