"""The package's own errors and warnings, and the wording that they share."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """A table, file or setting cannot be used. The message names the cause."""


class HisissoWarning(UserWarning):
    """Something in the input was left out or deserves a second look."""


class UndefinedWarning(HisissoWarning):
    """A formula has no value on some rows, which are predicted as NaN."""


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence to append to a message, naming the known name nearest to `name`, if any."""
    by_folded = {str(option).casefold(): str(option) for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, which the {extra!r} extra provides. "
            f'In the hisisso source folder, run: pip install ".[{extra}]"'
        ) from error
