"""Figures of validations and models. Each function returns a matplotlib Figure."""

from .confusion import confusion
from .errors import error_by_dimension, error_by_size, error_violins
from .importance import key_parameters
from .maps import class_map, descriptor_map
from .parity import parity, residuals

__all__ = [
    "class_map",
    "confusion",
    "descriptor_map",
    "error_by_dimension",
    "error_by_size",
    "error_violins",
    "key_parameters",
    "parity",
    "residuals",
]
