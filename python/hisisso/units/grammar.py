"""Reading a unit's text, and the step from one unit to another.

Exported formulas carry a copy of this file, so it imports only from the standard library.
"""

import math
import re
import unicodedata
from collections.abc import Mapping
from fractions import Fraction

# Pairs of a symbol and its exponent.
Powers = tuple[tuple[str, Fraction], ...]
# For each known symbol: its size in SI units, those units, and how far its zero is above theirs.
Scales = Mapping[str, tuple[float, str, float]]

MAX_NESTING = 20

# An empty value means no unit. Keys are in Unicode's NFKC form, as parsed text is.
_ALIASES = {
    **dict.fromkeys(["Å", "Ang", "ang", "angstrom", "Angstrom", "ångström", "Ångström"], "AA"),
    **dict.fromkeys(["Unitless", "unitless", "Dimensionless", "dimensionless"], ""),
    **dict.fromkeys(["Celsius", "celsius"], "°C"),
    "Bohr": "bohr",
    "Hartree": "Ha",
    "KJ": "kJ",
    "at.%": "at%",
    "hartree": "Ha",
    "um": "μm",
    "wt.%": "wt%",
}

# cm3 is a volume, but u1 and u2 are two symbols.
_TAKE_BARE_EXPONENTS = ("AA", "bohr", "cm", "dm", "km", "m", "mm", "nm", "pm", "μm", "s")
# In W/(mK) and ms-1, a space may be missing.
_KNOWN_ONLY_ALONE = ("mK", "ms")

_SYMBOL = re.compile(r"(?:[^\W\d]|[%°$€])[\w%°$€.]*")
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
_TOKEN = re.compile(rf"{_SYMBOL.pattern}|1[eE][-+]?\d+|{_NUMBER.pattern}|\S")
_SUPERSCRIPT = re.compile("[⁻⁺]?[⁰¹²³⁴-⁹]+")
_PUNCTUATION = str.maketrans({"−": "-", "·": " ", "⋅": " ", "×": "*", "{": "(", "}": ")"})
# Conductivities and heat capacities are commonly written with the denominator run together.
RUN_TOGETHER = re.compile(r"(W\s*/\s*c?m|J\s*/\s*(?:mol|k?g))K(?![\w%°$€.])")
_DEGREES = re.compile(r"(?:°\s*|\bdeg(?:rees?)?[\s._]*|\bo)([CF])\b")
_DIFFERENCE = re.compile(r"(?i:Δ|∆|delta)|dT|(?i:(.*[\W_])?(diff|difference|rise)([\W_]|$))")


def parse(text: str) -> Powers:
    """The symbols of a unit, or a ValueError that names what is malformed."""
    if text.strip() in ("", "-"):
        return ()
    reader = _Reader(text)
    unit = reader.quotient(depth=0)
    reader.expect("")
    return merged(unit)


def merged(unit: Powers) -> Powers:
    """Each symbol once, in sorted order."""
    totals: dict[str, Fraction] = {}
    for symbol, exponent in unit:
        totals[symbol] = totals.get(symbol, 0) + Fraction(exponent)
    return tuple(sorted(pair for pair in totals.items() if pair[1]))


def in_si(unit: Powers, scales: Scales) -> tuple[float, Powers]:
    """A unit's size and its SI units. A symbol that is not known stays a unit of its own."""
    size, alone = 1.0, [exponent for _, exponent in unit] == [1]
    bases: list[tuple[str, Fraction]] = []
    for symbol, exponent in unit:
        if symbol in scales and (alone or symbol not in _KNOWN_ONLY_ALONE):
            try:
                size *= scales[symbol][0] ** float(exponent)
            except OverflowError:
                size = math.inf
            bases += _raised(parse(scales[symbol][1]), exponent)
        else:
            bases.append((symbol, exponent))
    return (size, merged(tuple(bases))) if 1e-150 < size < 1e150 else (1.0, unit)


def zero_of(unit: Powers, name: str, scales: Scales) -> float:
    """What makes the column `name` absolute: 273.15 for °C, but 0 for °C/min or a difference."""
    if len(unit) != 1 or unit[0][1] != 1 or unit[0][0] not in scales or _DIFFERENCE.match(name):
        return 0.0
    return scales[unit[0][0]][2]


def step(given: Powers, wanted: Powers, name: str, scales: Scales) -> tuple[float, float] | None:
    """(a, b) such that a*x + b is the column `name` in the `wanted` unit; None if there is none."""
    (size, bases), (wanted_size, wanted_bases) = in_si(given, scales), in_si(wanted, scales)
    if bases != wanted_bases:
        return None
    factor = float(f"{size / wanted_size:.15g}")  # So that a nanometre is exactly 10 Å.
    return factor, factor * zero_of(given, name, scales) - zero_of(wanted, name, scales)


def _raised(unit: Powers, exponent: int | Fraction) -> Powers:
    return tuple((symbol, power * exponent) for symbol, power in unit)


def _symbol(word: str) -> Powers:
    if word[-1] in "23" and _ALIASES.get(word[:-1], word[:-1]) in _TAKE_BARE_EXPONENTS:
        return _raised(_symbol(word[:-1]), int(word[-1]))
    symbol = _ALIASES.get(word, word)
    return ((symbol, Fraction(1)),) if symbol else ()


class _Reader:
    """Recursive descent over a unit's tokens. The empty token marks the end."""

    def __init__(self, text: str) -> None:
        self.text = text
        plain = unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"^\g<0> ", text))
        plain = _DEGREES.sub("°\\1", plain.translate(_PUNCTUATION).replace("**", "^"))
        plain = RUN_TOGETHER.sub(r"\1 K", plain)
        self.tokens: list[str] = ["", *reversed(_TOKEN.findall(plain))]

    def quotient(self, depth: int) -> Powers:
        if depth > MAX_NESTING:
            raise self.error(f"its brackets nest more than {MAX_NESTING} deep")
        unit = self.product(depth)
        while self.tokens[-1] in ("*", "/"):
            sign = 1 if self.tokens.pop() == "*" else -1
            unit += _raised(self.product(depth), sign)
        return unit

    def product(self, depth: int) -> Powers:
        unit = self.power(depth)
        while self.tokens[-1] in ("(", "10") or _SYMBOL.match(self.tokens[-1]):
            unit += self.power(depth)
        return unit

    def power(self, depth: int) -> Powers:
        unit = self.base(depth)
        if self.accept("^") or re.match(r"-\d", self.tokens[-1]):
            return _raised(unit, self.exponent())
        return unit

    def base(self, depth: int) -> Powers:
        if self.accept("("):
            unit = self.quotient(depth + 1)
            self.expect(")")
            return unit
        if self.accept("1"):
            return ()
        # A power of ten, as in 10^-6/K, is carried like any other symbol.
        if self.accept("10"):
            return (("10", Fraction(1)),)
        if re.match(r"1[eE]", self.tokens[-1]):
            return (("10", Fraction(self.tokens.pop()[2:])),)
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

    def unexpected(self, wanted: str) -> ValueError:
        found = repr(self.tokens[-1]) if self.tokens[-1] else "the end"
        return self.error(f"expected {wanted} but found {found}")

    def error(self, cause: str) -> ValueError:
        return ValueError(
            f"The unit {self.text!r} is malformed: {cause}. "
            "Units are written like eV/AA^3, W/(m K) or m^(1/2)."
        )
