"""Formulas as graphs, and the one Model that every search returns."""

from .graph import Expr
from .heads import Heads
from .model import Model, load

__all__ = ["Expr", "Heads", "Model", "load"]
