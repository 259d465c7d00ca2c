"""Units as exact rational powers of symbols."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from .._labels import latex_label
from ..errors import InputError
from . import grammar

MAX_LENGTH = 1000
_OWN = "unit_of_"


@dataclass(frozen=True, repr=False)
class Unit:
    """A product of symbols with rational exponents. `Unit()` is dimensionless.

    Units multiply, divide and take rational powers, and `str()` gives text that parses back.

    Parameters
    ----------
    exponents
        Pairs of a symbol and its exponent. They are merged and sorted.
    """

    exponents: tuple[tuple[str, Fraction], ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "exponents", grammar.merged(self.exponents))

    @staticmethod
    def parse(text: str) -> Unit:
        """Read a unit such as `eV/AA^3`, `W/(m K)`, `g/cm³`, `m^(1/2)` or `wt%`.

        Any word is a symbol. `*` and `/` apply from left to right, and a space binds tighter
        than both, so `J/mol K` is `J/(mol K)`. Raises InputError for malformed text.
        """
        if not isinstance(text, str):
            raise InputError(f"A unit must be text such as 'eV/AA^3', not {text!r}.")
        if len(text) > MAX_LENGTH:
            raise InputError(f"The unit {text[:30]!r}... is over {MAX_LENGTH} characters long.")
        return _parse(text)

    @staticmethod
    def of_its_own(name: str) -> Unit:
        """A new base unit for the quantity called `name`, which may be any text."""
        word = re.sub(r"\W", "_", unicodedata.normalize("NFKC", name))[:40]
        return Unit(((_OWN + word, Fraction(1)),))

    @property
    def dimensionless(self) -> bool:
        return not self.exponents

    @property
    def is_shown(self) -> bool:
        """Whether it tells a reader anything, which one that stands in for none does not."""
        return bool(self.exponents) and not any(s.startswith(_OWN) for s, _ in self.exponents)

    def is_spelled(self, text: str) -> bool:
        """Whether `text` is a way to write this unit. Malformed text is none."""
        try:
            return Unit.parse(text) == self
        except InputError:
            return False

    def latex(self) -> str:
        """The unit for LaTeX's math mode; empty if it is dimensionless."""
        return r"\,".join(
            latex_label("Å" if symbol == "AA" else symbol) + ("" if power == 1 else f"^{{{power}}}")
            for symbol, power in sorted(self.exponents, key=lambda pair: pair[1] < 0)
        )

    def __mul__(self, other: Unit) -> Unit:
        return _product(self, other)

    def __truediv__(self, other: Unit) -> Unit:
        return _product(self, _power(other, -1))

    def __pow__(self, exponent: int | float | Fraction) -> Unit:
        exact = as_fraction(exponent) if isinstance(exponent, float) else exponent
        if exact is not None:
            return _power(self, exact)
        if self.dimensionless:
            return self
        raise InputError(f"The unit {self} cannot be raised to {exponent}: no simple fraction.")

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Callable[..., Unit], tuple[object, ...]]:
        return Unit, (self.exponents,)  # The cached hash holds for one process only.

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Unit.parse({self._text!r})"

    @cached_property
    def _hash(self) -> int:
        return hash(self.exponents)

    @cached_property
    def _text(self) -> str:
        above = [_factor(symbol, power) for symbol, power in self.exponents if power > 0]
        below = [_factor(symbol, -power) for symbol, power in self.exponents if power < 0]
        text = " ".join(above) or "1"
        if not below:
            return text
        plain = f"{text}/{below[0]}"
        if len(below) == 1 and not grammar.RUN_TOGETHER.search(plain):
            return plain
        return f"{text}/({' '.join(below)})"


def as_fraction(number: float) -> Fraction | None:
    """The simple fraction of which `number` is the nearest float, if there is one."""
    if not abs(number) < 1e6:
        return None
    fraction = Fraction(number).limit_denominator(1000)
    return fraction if float(fraction) == number else None


@lru_cache(maxsize=4096)
def _product(left: Unit, right: Unit) -> Unit:
    return Unit(left.exponents + right.exponents)


@lru_cache(maxsize=4096)
def _power(unit: Unit, exponent: int | Fraction) -> Unit:
    return Unit(tuple((symbol, power * exponent) for symbol, power in unit.exponents))


def _factor(symbol: str, power: Fraction) -> str:
    if power == 1:
        return symbol
    return f"{symbol}^{power}" if power.denominator == 1 else f"{symbol}^({power})"


@lru_cache(maxsize=4096)
def _parse(text: str) -> Unit:
    try:
        return Unit(grammar.parse(text))
    except ValueError as error:
        raise InputError(str(error)) from None
