"""A file's text, within the limit on its size."""

from pathlib import Path

from ..errors import InputError

MAX_FILE_BYTES = 2 * 10**9
_ENCODINGS = ["utf-8", "windows-1252"]


def check_size(path: Path, size: int, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse a file that holds more than `limit` bytes."""
    if size > limit:
        raise InputError(
            f"{path} holds {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB."
        )


def read_lines(path: Path, encoding: str | None = None, limit: int = MAX_FILE_BYTES) -> list[str]:
    """The lines of a text file in UTF-8, UTF-16 or Windows-1252, or else in `encoding`."""
    from bs4.dammit import UnicodeDammit

    check_size(path, path.stat().st_size, limit)
    stated = [encoding] if encoding else []
    text = UnicodeDammit(path.read_bytes(), stated, user_encodings=_ENCODINGS).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path} holds NUL characters, so is not plain text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
