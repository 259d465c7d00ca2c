"""A settings file's values, each checked as it is read."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError, notify, suggest
from ..tables.cells import to_number

MAX_SETTINGS_BYTES = 10**7

T = TypeVar("T")
_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


@dataclass(frozen=True)
class Keywords:
    """Values by their current key. `spellings` has the older keys that the file uses for some."""

    path: Path
    values: Mapping[str, Any]
    spellings: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def name(self, key: str) -> str:
        """A key as the file spells it."""
        return self.spellings.get(key, key)

    def quoted(self, key: str) -> str:
        """A setting as the file has it."""
        return self.name(key) + (f"={str(self.values[key])[:80]}" if key in self else "")

    def error(self, key: str, complaint: str) -> InputError:
        """An error that quotes a setting."""
        return InputError(f"{self.path}: {self.quoted(key)} {complaint}")

    def unsupported(self, key: str, what: str, remedy: str) -> InputError:
        """The error for a setting that would change the answer."""
        return self.error(key, f"asks for {what}, which hisisso does not offer. {remedy}")

    def warn(self, message: str) -> None:
        """Warn, naming the file."""
        notify(f"{self.path}: {message}")

    def warn_of_unknown(self, known: Collection[str]) -> None:
        """Name the keys that nothing reads."""
        unknown = [key for key in self.values if key not in known]
        if unknown:
            hint = suggest(unknown[0], known) if len(unknown) == 1 else ""
            self.warn(f"unknown, and so ignored: {', '.join(unknown)}.{hint}")

    def get(self, key: str, default: Any = None) -> Any:
        """A value as it stands. Without a default, the key is required."""
        default = self.defaults.get(key, default)
        if key not in self and default is None:
            raise self.error(key, "is required, but is not set.")
        return self.values.get(key, default)

    def text(self, key: str, default: str | None = None) -> str:
        """A value without its quotes."""
        return str(self.get(key, default)).strip().strip("'\"").strip()

    def real(self, key: str, default: float | None = None, minimum: float = 0) -> float:
        """A number."""
        number = to_number(str(self.get(key, default)))
        if number is None or not number >= minimum:
            raise self.error(key, f"must be a number, {minimum:g} or more.")
        return number

    def whole(self, key: str, default: int | None = None, minimum: int = 1) -> int:
        """A whole number."""
        return self.to_whole(key, self.get(key, default), minimum)

    def at_most(self, key: str, most: int, why: str = "the limit", minimum: int = 1) -> int:
        """A whole number, lowered with a warning if need be."""
        if (number := self.whole(key, minimum=minimum)) > most:
            self.warn(f"{self.quoted(key)} is lowered to {most:,}, {why}.")
        return min(number, most)

    def to_whole(self, key: str, item: Any, minimum: int = 1) -> int:
        """One item of a value as a whole number."""
        number = to_number(str(item))
        if number is None or not math.isfinite(number) or number % 1 or number < minimum:
            raise self.error(key, f"has {item!r} where a whole number, {minimum} or more, belongs.")
        return int(number)

    def flag(self, key: str, default: bool) -> bool:
        """A truth value, as Fortran or JSON spells it."""
        word = self.text(key, str(default)).strip(".").lower()
        if word not in _TRUTHS:
            raise self.error(key, "must be true or false.")
        return _TRUTHS[word]

    def choice(self, key: str, options: Mapping[str, T], default: str | None = None) -> T:
        """The meaning of one of a few words, in any letter case."""
        meanings = {word.lower(): meaning for word, meaning in options.items()}
        word = self.text(key, default).lower()
        if word not in meanings:
            raise self.error(key, f"must be one of {', '.join(options)}.")
        return meanings[word]

    def operators(self, key: str, words: Collection[Any], ours: Mapping[str, str]) -> list[str]:
        """Our names for the other program's operators."""
        for word in words:
            if str(word) not in ours:
                raise self.error(key, f"has the unknown operator {word!r}.{suggest(word, ours)}")
        return list(dict.fromkeys(ours[word] for word in words))
