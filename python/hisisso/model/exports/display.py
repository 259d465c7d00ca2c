"""A model laid out for a terminal or a notebook."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

from ..formula import Formula
from .equations import Equation, sheet
from .text import Text

if TYPE_CHECKING:
    import rich.text

# An equation longer than this gets one line per term.
_WIDTH = 80

Span = tuple[str, str]  # Text and its style: "bold", "dim" or none.


def plain(model: Formula, digits: int | None, units: bool) -> str:
    return "".join(words for words, _ in _spans(model, digits, units))


def styled(model: Formula) -> rich.text.Text:
    """The display as rich text, assembled from spans so that no name is read as markup."""
    import rich.text

    return rich.text.Text.assemble(*_spans(model, None, units=True))


def html(model: Formula) -> str:
    """The display as HTML. MathJax leaves <pre> alone, so a $ in a name stays a $."""
    tags = {"": "{}", "bold": "<b>{}</b>", "dim": '<span style="opacity:0.65">{}</span>'}
    spans = _spans(model, None, units=True)
    body = "".join(tags[style].format(escape(words)) for words, style in spans if words)
    return f'<pre class="hisisso-model" style="line-height:1.5">{body}</pre>'


def _spans(model: Formula, digits: int | None, units: bool) -> list[Span]:
    equations = sheet(model, Text, digits, units)
    spans = [(equations.note, "dim"), ("\n", "")] if equations.note else []
    for equation in equations.results:
        spans += _equation(equation, indent="")
    if equations.definitions:
        spans += [("where", "dim"), ("\n", "")]
    for equation in equations.definitions:
        spans += _equation(equation, indent="  ")
    return spans[:-1]


def _equation(equation: Equation, indent: str) -> Iterator[Span]:
    margin = len(indent + equation.name + equation.unit + equation.case)
    fits = margin + len(" = " + " ".join(equation.terms)) <= _WIDTH
    separator = " " if fits else "\n" + " " * (margin + 1)
    yield indent, ""
    yield equation.name, "bold"
    yield equation.unit, "dim"
    yield f"{equation.case} = {separator.join(equation.terms)}", ""
    yield "\n", ""
