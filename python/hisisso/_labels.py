"""Showing names from users' tables, so that they stay text wherever they are put."""

import re
import unicodedata

_ESCAPE = re.compile(r"\\u\{(10[0-9a-f]{4}|[0-9a-f]{1,5})\}")

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_LATEX = {
    **{char: "\\" + char for char in "_%&#${} "},
    **{
        unicodedata.lookup(
            f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER "
            + name.upper().replace("LAMBDA", "LAMDA")
        ): f"{{\\{name}}}"
        for name in _GREEK.split()
    },
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "°": r"{{}^{\circ}}",
    "Å": r"{\mathring{A}}",
}


def printable(text: object) -> str:
    r"""`text` on one line, with each control character written like \u{1b}."""
    plain = str(text).replace("\\u{", "\\u{5c}u{")
    if plain.isprintable():
        return plain
    return "".join(char if char.isprintable() else f"\\u{{{ord(char):x}}}" for char in plain)


def from_printable(text: str) -> str:
    """The inverse of `printable`."""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


def latex_label(text: object) -> str:
    """`text` as upright letters in LaTeX's math mode."""
    return r"\mathrm{" + "".join(map(_latex_character, printable(text))) + "}"


def _latex_character(char: str) -> str:
    if char in _LATEX:
        return _LATEX[char]
    if not char.isascii():
        return rf"\text{{{char}}}"
    return char if char.isalnum() else f"{{{char}}}"
