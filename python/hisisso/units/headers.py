"""A header as a name and a unit."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..errors import InputError
from .scales import is_known
from .unit import Unit

Parts = tuple[str, str | None]

# Each may as well be part of a name: IP(A), x[Fe], c/a.
_STYLES = {
    "square": re.compile(r"([^\[]+?)\s*\[([^\[\]]+)\]"),
    "round": re.compile(r"(.*?[^\s(/])\(((?:[^()]|\([^()]*\))+)\)"),
    "slash": re.compile(r"([^/]+?)\s*/\s*(.+)"),
    "words": re.compile(r"(.+?)(?:,\s*| in )(.+)"),
}
_FUNCTION = re.compile(r"(.*[\W_])?(ln|lg|log\d*|exp|sqrt|cbrt|abs|sin|cos|tan)")
_PER_PARTICLE = ("atom", "atoms", "molecule", "particle", "f.u.")
_LONGEST = 200


class _Option(NamedTuple):
    style: str
    name: str
    text: str
    known: bool

    @property
    def unmistakable(self) -> bool:
        return self.known and not re.fullmatch("[A-Za-z0-9]", self.text)


def header_of(name: str, unit: Unit | None) -> str:
    """A column's header: its name, and its unit if it has one."""
    return name if unit is None or unit.dimensionless else f"{name} ({unit})"


def split_header(header: str) -> Parts:
    """The name and the unit's text, which is None if there is none, of a header on its own."""
    return split_headers([header])[0]


def split_headers(headers: Sequence[str]) -> list[Parts]:
    """The name and the unit's text of each of a table's headers.

    `name (unit)` takes any word for a unit. `r [AA]`, `T(K)`, `T/K` and `T, K` take known units,
    if the names stay distinct, and if the headers of that style all have known units or one has
    an unmistakable one.
    """
    parts = [_spaced(header) for header in headers]
    options = {
        k: o for k, (name, unit) in enumerate(parts) if unit is None and (o := _option(name))
    }
    names = Counter(options[k].name if k in options else name for k, (name, _) in enumerate(parts))
    sure = {option.style for option in options.values() if option.unmistakable}
    doubted = {option.style for option in options.values() if not option.known} - sure
    for k, option in options.items():
        is_ratio = option.style == "slash" and option.text in names and option.style not in sure
        # This is how formulas print any unit, known or not.
        printed = option.style in sure and parts[k][0].endswith(f" [{option.text}]")
        fits = option.known or (printed and parsed(option.text) is not None)
        if fits and option.style not in doubted and names[option.name] == 1 and not is_ratio:
            parts[k] = option.name, option.text
    return parts


def parsed(text: str) -> Unit | None:
    """The unit that `text` spells, if it is well-formed."""
    try:
        return Unit.parse(text)
    except InputError:
        return None


def trailing_bracket(header: str) -> Parts:
    """What stands before and inside a last round bracket that follows a space."""
    text, depth = header.strip(), 0
    for start in range(len(text) - 1, 0, -1) if text.endswith(")") else ():
        depth += (text[start] == ")") - (text[start] == "(")
        if depth == 0:
            if text[start - 1].isspace():
                return text[:start].rstrip(), text[start + 1 : -1].strip()
            break
    return text, None


def _spaced(header: str) -> Parts:
    name, text = trailing_bracket(header)
    return (header.strip(), None) if text is None or parsed(text) is None else (name, text)


@lru_cache(maxsize=4096)
def _option(header: str) -> _Option | None:
    options = []
    for style, pattern in _STYLES.items() if len(header) <= _LONGEST else ():
        if (found := pattern.fullmatch(header)) and _is_name(found[1]):
            text = found[2].strip()
            unit = parsed(text)
            known = unit is not None and is_known(unit) and text not in (*_PER_PARTICLE, "1", "10")
            options.append(_Option(style, found[1], text, known))
    # In k/W(m K)-1 or D(cm2/s), the style is the one that leaves a unit.
    return max(options, key=lambda option: option.known, default=None)


def _is_name(text: str) -> bool:
    balanced = text.count("(") == text.count(")") and text.count("[") == text.count("]")
    return balanced and any(map(str.isalpha, text)) and not _FUNCTION.fullmatch(text)
