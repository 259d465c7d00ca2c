"""Taking values of a known type out of a model file's JSON."""

import math
from typing import Any

from ..errors import InputError

MAX_ENTRIES = 50_000
MAX_NAME_LENGTH = 1000
NOTHING = type(None)


def listed(entry: dict[str, Any], key: str, *kinds: type, limit: int = MAX_ENTRIES) -> Any:
    items = field(entry, key, list)
    if len(items) > limit:
        raise InputError(f'"{key}" has {len(items):,} entries, over the limit of {limit:,}.')
    return [checked(item, key, kinds) for item in items]


def field(entry: dict[str, Any], key: str, *kinds: type) -> Any:
    if key not in entry and NOTHING not in kinds:
        raise InputError(f'"{key}" is missing.')
    return checked(entry.get(key), key, kinds)


def checked(value: Any, key: str, kinds: tuple[type, ...]) -> Any:
    kind = type(value)
    if kind not in kinds:
        raise InputError(f'"{key}" holds a value of the wrong type.')
    if (kind is float and not math.isfinite(value)) or (kind is int and abs(value) > 1e308):
        raise InputError(f'"{key}" holds a number that is not finite.')
    if kind is str and len(value) > MAX_NAME_LENGTH:
        raise InputError(f'"{key}" holds text over the limit of {MAX_NAME_LENGTH} characters.')
    return value
