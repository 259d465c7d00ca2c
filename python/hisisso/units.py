"""Units as exact rational powers of symbols. They are compared, and never converted."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from ._labels import latex_label
from .errors import InputError

MAX_LENGTH = 1000
MAX_NESTING = 20

# An empty value means no unit. Keys are in Unicode's NFKC form, as parsed text is.
ALIASES = {
    **dict.fromkeys(["Å", "Ang", "ang", "angstrom", "Angstrom", "ångström", "Ångström"], "AA"),
    **dict.fromkeys(["Unitless", "unitless", "Dimensionless", "dimensionless"], ""),
    "Bohr": "bohr",
    "Hartree": "Ha",
    "KJ": "kJ",
    "at.%": "at%",
    "degC": "°C",
    "hartree": "Ha",
    "um": "μm",
    "wt.%": "wt%",
}

_SCALES = {
    "length": ("AA", "bohr", "cm", "dm", "km", "m", "mm", "nm", "pm", "μm"),
    "energy": ("Ha", "J", "MeV", "Ry", "cal", "eV", "kJ", "kcal", "keV", "mJ", "meV"),
    "pressure": ("GPa", "MPa", "Pa", "TPa", "atm", "bar", "kPa", "kbar"),
    "mass": ("amu", "g", "kg", "mg"),
    "time": ("fs", "h", "min", "ms", "ns", "ps", "s", "μs"),
    "temperature": ("K", "°C", "°F"),
    "frequency": ("GHz", "Hz", "MHz", "THz", "kHz"),
    "power": ("W", "kW", "mW"),
}

_SYMBOL = re.compile(r"(?:[^\W\d]|[%°$€])[\w%°$€.]*")
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_TOKEN = re.compile(rf"{_SYMBOL.pattern}|1[eE][-+]?\d+|{_NUMBER.pattern}|\S")
_SUPERSCRIPT = re.compile("[⁻⁺]?[⁰¹²³⁴-⁹]+")
_PUNCTUATION = str.maketrans({"−": "-", "·": " ", "⋅": " ", "×": "*", "{": "(", "}": ")"})
# Conductivities and heat capacities are commonly written with the denominator run together.
_RUN_TOGETHER = re.compile(r"(W\s*/\s*c?m|J\s*/\s*(?:mol|k?g))K(?![\w%°$€.])")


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
        totals: dict[str, Fraction] = {}
        for symbol, exponent in self.exponents:
            totals[symbol] = totals.get(symbol, 0) + Fraction(exponent)
        merged = tuple(sorted(pair for pair in totals.items() if pair[1]))
        object.__setattr__(self, "exponents", merged)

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
        return Unit((("unit_of_" + re.sub(r"\W", "_", _normalised(name))[:40], Fraction(1)),))

    @property
    def dimensionless(self) -> bool:
        return not self.exponents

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
        if len(below) == 1 and not _RUN_TOGETHER.search(plain):
            return plain
        return f"{text}/({' '.join(below)})"


def as_fraction(number: float) -> Fraction | None:
    """The simple fraction of which `number` is the nearest float, if there is one."""
    if not abs(number) < 1e6:
        return None
    fraction = Fraction(number).limit_denominator(1000)
    return fraction if float(fraction) == number else None


def split_header(header: str) -> tuple[str, str | None]:
    """Split `name (unit)` into the name and the unit's text, which is None if there is none.

    A unit is a trailing bracket after a space, so `IP(A)` and `log(x)` are names.
    """
    text = header.strip()
    if not text.endswith(")"):
        return text, None
    depth = 0
    for start in range(len(text) - 1, 0, -1):
        depth += (text[start] == ")") - (text[start] == "(")
        if depth == 0:
            if text[start - 1].isspace():
                return text[:start].rstrip(), text[start + 1 : -1].strip()
            break
    return text, None


def header_of(name: str, unit: Unit | None) -> str:
    """A column's header: its name, and its unit if it has one."""
    return name if unit is None or unit.dimensionless else f"{name} ({unit})"


def mixed_scales(units: Iterable[Unit | None]) -> list[str]:
    """A notice for each kind of quantity whose several scales keep `units` from being added.

    Å with nm^3 is such a case. Å with km/s is none, unless a time could cancel the seconds.
    """
    powers = [dict(unit.exponents) for unit in set(units) if unit]
    symbols = {symbol for unit in powers for symbol in unit}
    used = {kind: [s for s in scale if s in symbols] for kind, scale in _SCALES.items()}
    return [
        f"The table mixes {scale[0]} with {' and '.join(scale[1:])} for {kind}. Units are never "
        "converted, so columns on different scales are not added or subtracted."
        for kind, scale in used.items()
        if len(scale) > 1
        and _rank(powers, [*used.values(), *([s] for s in scale)]) > _rank(powers, used.values())
    ]


def _rank(powers: list[dict[str, Fraction]], bases: Iterable[list[str]]) -> int:
    """How many of these units are independent, if the symbols of each base count as one."""
    exponents = [[sum(unit.get(s, 0) for s in base) for unit in powers] for base in bases]
    return int(np.linalg.matrix_rank(np.array(exponents, dtype=float)))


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


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


@lru_cache(maxsize=4096)
def _parse(text: str) -> Unit:
    if text.strip() in ("", "-"):
        return Unit()
    reader = _Reader(text)
    unit = reader.quotient(depth=0)
    reader.expect("")
    return unit


class _Reader:
    """Recursive descent over a unit's tokens. The empty token marks the end."""

    def __init__(self, text: str) -> None:
        self.text = text
        plain = _normalised(_SUPERSCRIPT.sub(r"^\g<0> ", text)).translate(_PUNCTUATION)
        plain = _RUN_TOGETHER.sub(r"\1 K", plain.replace("**", "^"))
        self.tokens: list[str] = ["", *reversed(_TOKEN.findall(plain))]

    def quotient(self, depth: int) -> Unit:
        if depth > MAX_NESTING:
            raise self.error(f"its brackets nest more than {MAX_NESTING} deep")
        unit = self.product(depth)
        while self.tokens[-1] in ("*", "/"):
            sign = 1 if self.tokens.pop() == "*" else -1
            unit *= self.product(depth) ** sign
        return unit

    def product(self, depth: int) -> Unit:
        unit = self.power(depth)
        while self.tokens[-1] in ("(", "10") or _SYMBOL.match(self.tokens[-1]):
            unit *= self.power(depth)
        return unit

    def power(self, depth: int) -> Unit:
        unit = self.base(depth)
        if self.accept("^") or re.match(r"-\d", self.tokens[-1]):
            return unit ** self.exponent()
        return unit

    def base(self, depth: int) -> Unit:
        if self.accept("("):
            unit = self.quotient(depth + 1)
            self.expect(")")
            return unit
        if self.accept("1"):
            return Unit()
        # A power of ten, as in 10^-6/K, is carried like any other symbol.
        if self.accept("10"):
            return Unit((("10", Fraction(1)),))
        if re.match(r"1[eE]", self.tokens[-1]):
            return Unit((("10", Fraction(self.tokens.pop()[2:])),))
        if not _SYMBOL.match(self.tokens[-1]):
            raise self.unexpected("a symbol")
        return _symbol(self.tokens.pop())

    def exponent(self) -> Fraction:
        if not self.accept("("):
            return self.number()
        numerator = self.number()
        denominator = self.number() if self.accept("/") else 1
        if not denominator:
            raise self.error("an exponent divides by zero")
        self.expect(")")
        return numerator / denominator

    def number(self) -> Fraction:
        if not _NUMBER.fullmatch(self.tokens[-1]):
            raise self.unexpected("an exponent")
        return Fraction(self.tokens.pop())

    def accept(self, token: str) -> bool:
        found = self.tokens[-1] == token
        if found:
            self.tokens.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(repr(token) if token else "the end")

    def unexpected(self, wanted: str) -> InputError:
        found = repr(self.tokens[-1]) if self.tokens[-1] else "the end"
        return self.error(f"expected {wanted} but found {found}")

    def error(self, cause: str) -> InputError:
        return InputError(
            f"The unit {self.text!r} is malformed: {cause}. "
            "Units are written like eV/AA^3, W/(m K) or m^(1/2)."
        )


def _symbol(word: str) -> Unit:
    # cm3 is a volume, but u1 and u2 are two symbols: only lengths take a bare exponent.
    if word[-1] in "23" and ALIASES.get(word[:-1], word[:-1]) in _SCALES["length"]:
        return _symbol(word[:-1]) ** int(word[-1])
    symbol = ALIASES.get(word, word)
    return Unit(((symbol, Fraction(1)),)) if symbol else Unit()
