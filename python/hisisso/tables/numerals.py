"""Numbers as people write them: with either decimal mark, thousands marks, an error or a unit."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

_SIGNS = str.maketrans("−–‐‑’", "----'")
_SUPERSCRIPT = re.compile("10([⁻⁺]?[⁰¹²³⁴-⁹]+)")
# Possessive, or a long run of digits before a letter would be tried in every division.
_DIGITS = r"(?:\d++(?:[.,']\d++| \d{3}(?!\d))*+[.,]?+|[.,]\d++)"
_POWER = r"(?:[eEdD][-+]?\d++| ?[x×*·⋅] ?10(?:\^|\*\*|(?=[-+]))[({]?[-+]?\d++[)}]?)"
_PLUS_MINUS = r"(?:±|\+ ?/? ?-|\\pm)"
_UNIT = r"(?:[^\W\d]|[%°/]|1/)[^±]*?"
_NUMERAL = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?) ?(?P<digits>{_DIGITS})(?P<power>{_POWER})?"
    rf"(?: ?\((?P<last>{_DIGITS})\)"
    rf"| ?(?P<early>{_UNIT})?? ?(?P<inner>\()?{_PLUS_MINUS} ?"
    rf"(?P<error>{_DIGITS})(?P<error_power>{_POWER})?(?(inner)\)))?"
    rf"(?(open)\))(?P<shared>{_POWER})? ?(?P<unit>{_UNIT})?"
)
_LONGEST = 100
_VOTES = 200
_PLAIN = {mark: re.compile(rf"\d*[{mark}]?\d*") for mark in ".,"}
_GROUPED = {
    mark: re.compile(rf"[1-9]\d{{0,2}}([{other}' ])\d{{3}}(\1\d{{3}})*([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


class Numeral(NamedTuple):
    """A cell's parts. `digits` and `error` still have their marks, and each its power of ten."""

    sign: str
    digits: str
    power: int = 0
    error: str = ""
    error_power: int = 0
    relative: bool = False
    unit: str = ""

    def value(self, mark: str) -> float:
        return _read(self.sign + self.digits, self.power, mark)

    def uncertainty(self, mark: str) -> float:
        """NaN if the cell gives none, or writes it with the other mark."""
        if not self.error or mark not in marks_of(self.error):
            return float("nan")
        error = _read(self.error, self.error_power, mark)
        return error * abs(self.value(mark)) / 100 if self.relative else error


def numeral(text: str) -> Numeral | None:
    """The parts of `1,480`, `1.67 ± 0.1 eV`, `1.67(3)` or `2×10⁻³`; None for other text."""
    if len(text) > _LONGEST:
        return None
    plain = unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"10^\1", text)).translate(_SIGNS)
    found = _NUMERAL.fullmatch(" ".join(plain.split()))
    # An accountant's (1.5) is negative, and a scientist's is doubtful.
    if not found or not marks_of(found["digits"]) or (found["open"] and not found["error"]):
        return None
    shared, error = _exponent(found["shared"]), found["error"] or found["last"] or ""
    power, error_power = (
        _exponent(found["power"]) + shared,
        _exponent(found["error_power"]) + shared,
    )
    if found["last"]:
        decimals = re.search(r"[.,](\d*)$", found["digits"])
        error_power = power - (len(decimals[1]) if decimals and error.isdigit() else 0)
    elif found["error_power"] and not found["power"] and not found["open"]:
        # In 1.5 ± 0.1 × 10^3 the power is that of both, but in 1.5 ± 1e-3 of the error alone.
        power += 0 if found["error_power"][0] in "eEdD" else error_power
    unit, late = found["early"] or found["unit"] or "", found["unit"] or ""
    relative = bool(found["early"]) and late == "%" != unit
    if late not in ("", unit) and not relative:
        return None
    return Numeral(found["sign"], found["digits"], power, error, error_power, relative, unit)


def marks_of(digits: str) -> str:
    """The decimal marks under which these digits are a number: both for 972 and for 1,480."""
    return "".join(m for m in ".," if _PLAIN[m].fullmatch(digits) or _GROUPED[m].fullmatch(digits))


def is_ambiguous(digits: str) -> bool:
    """Whether the value depends on which the decimal mark is."""
    return ("," in digits or "." in digits) and len(marks_of(digits)) == 2


def find_decimal(texts: Iterable[str]) -> str | None:
    """The decimal mark of most of the first cells that allow only one; None without any."""
    numerals = filter(None, (numeral(text) for text in texts if "," in text or "." in text))
    certain = (marks for each in numerals if len(marks := marks_of(each.digits)) == 1)
    votes = list(islice(certain, _VOTES))
    return max(".,", key=votes.count) if votes else None


def _read(digits: str, power: int, mark: str) -> float:
    plain = re.sub(rf"[^-\d{mark}]", "", digits).replace(",", ".")
    return float(f"{plain}e{power}")


def _exponent(power: str | None) -> int:
    return int(re.findall(r"[-+]?\d+", power)[-1]) if power else 0
