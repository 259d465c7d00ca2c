"""A column's cells as numbers in one unit, or as text."""

import math
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..units import Unit
from ..units.headers import parsed
from ..units.scales import conversion, is_known
from .cells import Unread, answers, is_text, to_number, to_text
from .numerals import Numeral, is_ambiguous, marks_of, numeral

_PLAIN_TEXT = re.compile(r"[-+.0-9eE ]*")
_MARKS = {".": "point", ",": "comma"}
_SAY_WHICH = "give the decimal mark (decimal, --decimal)."


@dataclass(frozen=True)
class Decimal:
    """A file's decimal mark, or None if its cells leave that open; and whether the user gave it."""

    mark: str | None = "."
    stated: bool = False


class Typed(NamedTuple):
    """A column's values, the errors written beside them, and a unit that only the cells give."""

    values: np.ndarray
    errors: np.ndarray | None = None
    unit: str | None = None


def typed(column: pd.Series, decimal: Decimal, name: str = "", unit: str | None = None) -> Typed:
    """A column as text or as numbers. A stray cell among numbers stays, for a message to quote."""
    if column.dtype.kind in "biuf":
        return Typed(_narrowed(column.to_numpy()))
    cells = column.tolist()
    if decimal.mark == "." and _is_plain(cells[:10]) and _is_plain(cells):
        with suppress(ValueError):  # At once is many times faster.
            return Typed(_narrowed(np.array(cells, dtype=float)))
    truths = answers(column.to_numpy())
    if truths is not None and {str(cell).strip().lower() for cell in cells} & {"true", "false"}:
        return Typed(truths if np.isnan(truths).any() else truths.astype(bool))
    if truths is not None or is_text(column):
        return Typed(np.array([to_text(cell) or np.nan for cell in cells], dtype=object))
    numbers = [_plain(cell, decimal.mark) for cell in cells]
    if None not in numbers:
        return Typed(_narrowed(np.array(numbers)))
    return _annotated(cells, numbers, decimal, name, unit)


def _is_plain(cells: list[Any]) -> bool:
    return bool(_PLAIN_TEXT.fullmatch(" ".join(map(str, cells))))


def _plain(cell: Any, mark: str | None) -> float | None:
    if mark is None and isinstance(cell, str) and "." in cell:
        return None
    return to_number(cell, mark or ".")


def _annotated(
    cells: list[Any], numbers: list[Any], decimal: Decimal, name: str, stated: str | None
) -> Typed:
    """Read the cells that are more than a plain number."""
    rest = [row for row, number in enumerate(numbers) if number is None]
    parts = {row: each for row in rest if (each := numeral(to_text(cells[row])))}
    bare = [row for row, number in enumerate(numbers) if number is not None and number == number]
    unit = stated or _usual_unit([*(each.unit for each in parts.values()), *[""] * len(bare)])
    reader = _Reader(decimal, _shows_thousands(parts, decimal.mark), name, unit, bool(stated))
    values, errors = np.array(numbers, dtype=object), np.full(len(cells), math.nan)
    for row in rest:
        text = to_text(cells[row])
        values[row], errors[row] = reader.read(text, parts[row]) if row in parts else (text, np.nan)
        if isinstance(cells[row], Unread):
            values[row] = cells[row]
    for row in bare if unit and not stated else ():
        values[row] = reader.without_unit(to_text(cells[row]))
    if all(isinstance(value, float) for value in values):
        values = _narrowed(values.astype(float))
    own = None if stated or unit in ("", "%") else unit
    return Typed(values, None if np.isnan(errors).all() else errors, own)


def _usual_unit(units: list[str]) -> str:
    usual = max(Counter(units).items(), key=lambda pair: pair[1], default=("", 0))[0]
    unit = parsed(usual)
    return usual if unit is not None and (is_known(unit) or len(set(units)) == 1) else ""


def _shows_thousands(parts: dict[int, Numeral], mark: str | None) -> bool:
    """Whether a cell such as 1,250.5 shows that this column marks its thousands."""
    other = "." if mark == "," else ","
    return any(other in each.digits and marks_of(each.digits) == mark for each in parts.values())


@dataclass(frozen=True)
class _Reader:
    decimal: Decimal
    has_thousands: bool
    name: str
    unit: str
    unit_is_stated: bool

    def read(self, text: str, parts: Numeral) -> tuple[float | Unread, float]:
        """A cell's value and its error, in the column's unit."""
        if cause := self._doubt(parts.digits):
            return Unread(text, f"holds {text!r}, {cause}"), math.nan
        if parts.error and parts.unit == "%" and self._step("%") is None:
            parts = parts._replace(relative=True, unit="")
        if self.unit and not self.unit_is_stated and not parts.unit:
            return self.without_unit(text), math.nan
        if (step := self._step(parts.unit)) is None:
            among = f"numbers in {self.unit}" if self.unit else "numbers without a unit"
            cause = f"holds {text!r}, among {among}. Write them all in units that convert."
            return Unread(text, cause), math.nan
        mark, (factor, offset) = self.decimal.mark or marks_of(parts.digits)[0], step
        value = parts.value(mark)
        converted = value if step == (1, 0) else float(f"{value * factor + offset:.15g}")
        return converted, parts.uncertainty(mark) * factor

    def without_unit(self, text: str) -> Unread:
        cause = f"holds {text!r} without a unit, among numbers in {self.unit}. Give it its unit."
        return Unread(text, cause)

    def _doubt(self, digits: str) -> str | None:
        mark = self.decimal.mark
        if mark is None:
            open_question = f"in which the mark may be for thousands or for decimals: {_SAY_WHICH}"
            return open_question if is_ambiguous(digits) else None
        among = f"among decimal {_MARKS[mark]}s"
        if mark not in marks_of(digits):
            return f"{among}. Write the whole table with one kind of decimal mark."
        trusted = self.decimal.stated or self.has_thousands or mark in digits
        if is_ambiguous(digits) and not trusted:
            return (
                f"{among}. If its mark is for decimals, write the whole table with one kind; if it "
                f"is for thousands, {_SAY_WHICH}"
            )
        return None

    def _step(self, text: str) -> tuple[float, float] | None:
        # A percentage is a fraction, as in a spreadsheet, unless the header says %.
        wanted = Unit() if self.unit == "%" and not self.unit_is_stated else parsed(self.unit)
        given = parsed(text or self.unit)
        if given is None or wanted is None or (text and not self.unit):
            return None
        return conversion(given, wanted, self.name)


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Whole numbers as integers, so that 1 and 1.0 name the same class or task in every file."""
    if values.dtype.kind == "f" and np.all((np.abs(values) < 2**53) & (values == np.rint(values))):
        return values.astype(np.int64)
    return values
