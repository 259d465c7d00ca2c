"""Writing files: a crash never leaves half of one, and a bad place is refused before long work."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from .errors import InputError


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace `path` by a file holding `data` and of the same mode, or leave it as it was."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if _is_read_only(target):
            raise PermissionError(errno.EACCES, "The file is read-only")
        with scratch.open("xb") as file:
            if target.exists():
                shutil.copymode(target, scratch)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def unused_path(path: Path) -> Path:
    """`path`, or if that is taken the first free one of name-2, name-3 and so on."""
    names = (path if n == 1 else path.with_stem(f"{path.stem}-{n}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that is one of `inputs`, is no plain file, or cannot be written."""
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input, and would be overwritten. Name another file.")
    if _is_read_only(path):
        raise InputError(f"Cannot write {path}: the file is read-only.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {path.parent} is read-only.")


def _is_read_only(path: Path) -> bool:
    # Renaming over a file ignores its mode, and so does os.access for the superuser.
    return path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))
