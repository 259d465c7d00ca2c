"""Checks of estimators' parameters, which name the parameter and what it may be."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

from ._engine import OPERATORS
from .errors import InputError, suggest

T = TypeVar("T")

SEARCHABLE = tuple(name for name, operator in OPERATORS.items() if operator.searchable)


def whole(name: str, value: Any, least: int, most: int = 2**31 - 1) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        span = f"of at least {least}" if most == 2**31 - 1 else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def real(name: str, value: Any, least: float = 0.0, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        span = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise InputError(f"{name} must be a number {span}, not {value!r}.")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def one_of(name: str, value: Any, options: Sequence[Any]) -> None:
    if not any(
        value is option or (isinstance(value, str) and value == option) for option in options
    ):
        allowed = " or ".join(map(repr, options))
        raise InputError(f"{name} must be {allowed}, not {value!r}.{suggest(value, options)}")


def group(name: str, value: T | None, kind: type[T]) -> T:
    """A parameter that holds a group of settings, or their defaults for None."""
    if value is not None and not isinstance(value, kind):
        raise InputError(f"{name} must be hisisso.{kind.__name__}(...) or None, not {value!r}.")
    return kind() if value is None else value


def operator_codes(names: Any, also: tuple[str, ...] = ()) -> tuple[int, ...]:
    """The engine's codes of operators given as a list, or as one string of names."""
    if isinstance(names, str):
        names = names.replace(",", " ").split()
    if not isinstance(names, Iterable):
        raise InputError(f"operators must be a list of names, not {names!r}.")
    names, known = list(names), SEARCHABLE + also
    for name in names:
        if name not in known:
            raise InputError(
                f"operators: there is no operator {name!r}.{suggest(name, known)} "
                f"The operators are: {' '.join(known)}."
            )
    return tuple(sorted({OPERATORS[name].code for name in names}))
