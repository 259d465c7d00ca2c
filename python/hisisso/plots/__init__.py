"""Figures of validations and models. Each function returns a matplotlib Figure.

They need the `plot` extra.
"""

from .errors import error_by_dimension, error_violins
from .importance import key_parameters
from .maps import class_map, descriptor_map
from .parity import parity

__all__ = [
    "class_map",
    "descriptor_map",
    "error_by_dimension",
    "error_violins",
    "key_parameters",
    "parity",
]
