"""Symbolic regression for materials science: hierarchical SISSO and genetic programming.

Names are imported on first use, so that the command starts without scikit-learn or pandas.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

_HOMES = {
    "Breeding": "genetic",
    "Domain": "candidates.domain",
    "EnsembleRegressor": "ensemble",
    "FormulaRegressor": "typed",
    "GeneticRegressor": "genetic",
    "HierarchicalRegressor": "hierarchy",
    "HisissoWarning": "errors",
    "InputError": "errors",
    "Model": "model",
    "Plan": "sisso",
    "Ranking": "sisso",
    "Resources": "running.resources",
    "Rules": "sisso",
    "SISSOClassifier": "sisso",
    "SISSORegressor": "sisso",
    "Transfer": "hierarchy",
    "UndefinedWarning": "errors",
    "Unit": "units",
    "key_parameters": "importance",
    "load": "model",
    "read_table": "tables",
    "write_table": "tables",
}
_MODULES = ("baselines", "candidates", "datasets", "jobs", "plots", "validation")

__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from .candidates.domain import Domain as Domain
    from .ensemble import EnsembleRegressor as EnsembleRegressor
    from .errors import HisissoWarning as HisissoWarning
    from .errors import InputError as InputError
    from .errors import UndefinedWarning as UndefinedWarning
    from .genetic import Breeding as Breeding
    from .genetic import GeneticRegressor as GeneticRegressor
    from .hierarchy import HierarchicalRegressor as HierarchicalRegressor
    from .hierarchy import Transfer as Transfer
    from .importance import key_parameters as key_parameters
    from .model import Model as Model
    from .model import load as load
    from .running.resources import Resources as Resources
    from .sisso import Plan as Plan
    from .sisso import Ranking as Ranking
    from .sisso import Rules as Rules
    from .sisso import SISSOClassifier as SISSOClassifier
    from .sisso import SISSORegressor as SISSORegressor
    from .tables import read_table as read_table
    from .tables import write_table as write_table
    from .typed import FormulaRegressor as FormulaRegressor
    from .units import Unit as Unit


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f".{name}", __name__)
    if name in _HOMES:
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_MODULES])
