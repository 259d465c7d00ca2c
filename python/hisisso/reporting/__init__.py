"""One self-contained page about a fit."""

from .page import report

__all__ = ["report"]
