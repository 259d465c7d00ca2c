"""Folders of finished work, from which a killed run resumes."""

import dataclasses
import functools
import hashlib
import io
import json
import os
import types
import zipfile
from collections.abc import Iterator, Mapping, Set
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from .._files import write_atomically
from ..errors import InputError

_MANIFEST = "checkpoint.json"
_PLAIN = "__plain__"
# These change how a run is carried out and never its answer, so a resumed run may alter them.
_INCIDENTAL = frozenset({"n_jobs", "resources", "verbose"})


class Checkpoint:
    """Named entries in a folder that belongs to one set of data and settings.

    Parameters
    ----------
    folder : path
        Created if need be.
    *identity
        All that decides the answer: problems, tables, arrays, estimators and plain values.

    Raises
    ------
    InputError
        If the folder holds a checkpoint with another identity.
    """

    def __init__(self, folder: str | os.PathLike[str], *identity: object) -> None:
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        manifest = self.folder / _MANIFEST
        expected = json.dumps({"hisisso": __version__, "fingerprint": fingerprint(identity)})
        if manifest.exists() and manifest.read_bytes() == expected.encode():
            return
        if manifest.exists() or any(self.folder.glob("*.checkpoint")):
            raise InputError(
                f"The checkpoint in {str(self.folder)!r} comes from other data, other settings or "
                "another version of hisisso. Name another folder, or delete this one to start anew."
            )
        write_atomically(manifest, expected.encode())

    def save(self, name: str, entry: Mapping[str, Any]) -> None:
        """Store numeric arrays and JSON values under `name`, entirely or not at all."""
        arrays: dict[str, Any] = {k: v for k, v in entry.items() if isinstance(v, np.ndarray)}
        plain = json.dumps({key: value for key, value in entry.items() if key not in arrays})
        arrays[_PLAIN] = np.frombuffer(plain.encode(), np.uint8)
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        write_atomically(self._path(name), buffer.getvalue())

    def load(self, name: str) -> dict[str, Any] | None:
        """The entry saved under `name`, or None if there is none. Loading runs no code."""
        path = self._path(name)
        if not path.exists():
            return None
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                entry = dict(stored)
            plain = json.loads(entry.pop(_PLAIN).tobytes())
        except (ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"The checkpoint file {str(path)!r} is damaged. Delete it to redo that part."
            ) from error
        return {**entry, **plain}

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.checkpoint"


def fingerprint(value: object) -> str:
    """A digest that is the same in every process for equal data and settings."""
    return _digest(value, {}).hex()


def _digest(value: Any, seen: dict[int, tuple[Any, bytes]]) -> bytes:
    # Each object is visited once, and kept alive so that its id is not reused.
    if id(value) not in seen:
        seen[id(value)] = (value, b"cycle")
        digest = hashlib.sha256()
        for part in _parts(value):
            digest.update(part if type(part) is bytes else _digest(part, seen))
        seen[id(value)] = (value, digest.digest())
    return seen[id(value)][1]


def _parts(value: Any) -> Iterator[Any]:
    """Bytes, and further objects, that together identify `value`."""
    if isinstance(value, np.generic):
        value = value.item()
    yield type(value).__name__.encode()
    if value is None or isinstance(value, str | int | float | Fraction | range | os.PathLike):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray):
        yield (value.dtype.str, value.shape)
        yield value.tolist() if value.dtype.hasobject else value.tobytes()
    elif isinstance(value, pd.DataFrame | pd.Series):
        yield value.columns.tolist() if value.ndim == 2 else value.name
        yield pd.util.hash_pandas_object(value).to_numpy()
    elif isinstance(value, list | tuple):
        yield from value
    elif isinstance(value, Mapping):
        yield from sorted(value.items(), key=lambda item: repr(item[0]))
    elif isinstance(value, Set):
        yield from sorted(value, key=repr)
    else:
        yield _state(value)


def _state(value: Any) -> Any:
    if isinstance(value, types.FunctionType):
        return value.__qualname__, value.__code__, value.__defaults__
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, type | np.ufunc | types.BuiltinFunctionType):
        return value.__name__
    if hasattr(value, "get_params"):
        return {k: v for k, v in value.get_params(deep=False).items() if k not in _INCIDENTAL}
    if dataclasses.is_dataclass(value) and "__reduce__" not in vars(type(value)):
        return [getattr(value, f.name) for f in dataclasses.fields(value) if f.compare]
    return value.__reduce_ex__(2)
