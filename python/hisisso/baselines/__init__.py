"""What the two papers compare symbolic regression with: known formulas, a forest and a network."""

from .forest import RandomForest
from .formulas import debye_callaway, slack, verma_kumar
from .mlp import MLP

__all__ = ["MLP", "RandomForest", "debye_callaway", "slack", "verma_kumar"]
