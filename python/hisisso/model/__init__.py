"""Formulas as graphs, and the one Model that every search returns."""

from .ensemble import Ensemble, load
from .graph import Expr
from .heads import Heads
from .model import Model, model_of

__all__ = ["Ensemble", "Expr", "Heads", "Model", "load", "model_of"]
