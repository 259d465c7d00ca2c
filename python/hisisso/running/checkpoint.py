"""Folders of finished work, from which a killed run resumes."""

import io
import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from .._files import write_atomically
from ..errors import InputError
from .fingerprint import fingerprint

_MANIFEST = "checkpoint.json"
_PLAIN = "__plain__"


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
