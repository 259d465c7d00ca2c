"""A digest of data and settings that is the same in every process."""

import dataclasses
import dis
import pickle
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pandas as pd
from joblib.hashing import NumpyHasher

from ..errors import InputError
from ..model.graph import Expr, flatten
from ..units import Unit

# These change how a run is carried out and never its answer, so a resumed run may alter them.
_INCIDENTAL = frozenset({"n_jobs", "resources", "verbose"})


def fingerprint(value: object) -> str:
    try:
        return str(_Hasher().hash(value))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"A checkpoint needs settings that can be pickled, to know them again: {error.args[0]}"
        ) from None


class _Hasher(NumpyHasher):
    """joblib's hash, with stand-ins for what pickle takes by name, by layout or by identity."""

    def __init__(self) -> None:
        super().__init__("sha256")
        self._functions: dict[FunctionType, int] = {}

    def save(self, value: Any) -> None:
        super().save(self._stand_in(value))

    def _stand_in(self, value: Any) -> Any:
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, type):
            return value.__qualname__
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, Expr | Unit):
            return repr(flatten([value]) if isinstance(value, Expr) else value)
        if isinstance(value, pd.DataFrame):
            return [value.columns.tolist(), pd.util.hash_pandas_object(value).to_numpy()]
        if hasattr(type(value), "get_params"):
            settings = value.get_params(deep=False).items()
            return [type(value), {k: v for k, v in settings if k not in _INCIDENTAL}]
        if dataclasses.is_dataclass(value):
            fields = [field.name for field in dataclasses.fields(value) if field.compare]
            return [type(value), *(getattr(value, name) for name in fields)]
        return value

    def _function(self, function: FunctionType) -> list[Any]:
        name = function.__qualname__
        if function in self._functions:
            return [self._functions[function]]
        self._functions[function] = len(self._functions)
        parts = [name, function.__code__, function.__defaults__, function.__kwdefaults__]
        if "<" not in name and function.__module__ != "__main__":
            return parts
        # A user's own function also depends on the variables that it reads from around it.
        around = function.__globals__
        parts += [cell.cell_contents for cell in function.__closure__ or ()]
        return parts + [around[key] for key in _names(function.__code__) if key in around]


def _names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
