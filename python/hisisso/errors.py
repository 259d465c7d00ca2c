"""The package's own errors and warnings, and the wording that they share."""

import difflib
import importlib
import inspect
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType

# A warning skips these packages' frames, such as those of a pipeline or a grid search.
_LIBRARIES = ("hisisso", "sklearn", "joblib", "contextlib")


class InputError(ValueError):
    """A table, file or setting cannot be used. The message names the cause."""


class HisissoWarning(UserWarning):
    """Something in the input was left out or deserves a second look."""


class UndefinedWarning(HisissoWarning):
    """A formula has no value on some rows, which are predicted as NaN."""


class OutsideWarning(HisissoWarning):
    """Some rows lie beyond the ranges on which a formula is proved, or far from its training."""


# What each run that is under way has said.
_SAID: list[set[str]] = []


@contextmanager
def each_notice_once() -> Iterator[None]:
    """For a run of many fits, each of which would repeat a notice about the table. The rows that
    they cannot predict are for the run to report."""
    said: set[str] = set()
    _SAID.append(said)
    try:
        yield
    finally:
        _SAID[:] = [each for each in _SAID if each is not said]


def notify(message: str, category: type[Warning] = HisissoWarning) -> None:
    """Warn at the line of the user's own code that led here."""
    for said in _SAID[:1]:
        if message in said or category in (UndefinedWarning, OutsideWarning):
            return
        said.add(message)
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def abridged(names: Sequence[str], limit: int = 12) -> str:
    """Names on one line, the first few if there are many."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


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
