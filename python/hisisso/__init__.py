"""Symbolic regression for materials science: hierarchical SISSO and genetic programming.

The names in __init__.pyi are imported on first use, so that the command starts without NumPy.
"""

import lazy_loader

from . import _openmp

__version__ = "0.2.0"

_openmp.start()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
