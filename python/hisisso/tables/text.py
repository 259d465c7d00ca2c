"""A file's text, within the limit on its size."""

import codecs
from pathlib import Path

from ..errors import InputError

MAX_FILE_BYTES = 2 * 10**9
# Latin-1 takes any bytes, so the library never asks whichever guesser happens to be installed.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]


def check_size(path: Path, size: int, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse a file that holds more than `limit` bytes."""
    if size > limit:
        raise InputError(
            f"{path} holds {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB."
        )


def read_lines(path: Path, limit: int = MAX_FILE_BYTES) -> list[str]:
    """The lines of a text file in UTF-8, UTF-16 or Windows-1252."""
    return decode_lines(path, None, limit)[0]


def decode_lines(
    path: Path, encoding: str | None, limit: int = MAX_FILE_BYTES
) -> tuple[list[str], str]:
    """The same, or strictly in `encoding`; and the encoding that was used."""
    check_size(path, path.stat().st_size, limit)
    text, used = _stated(path, encoding) if encoding else _unstated(path)
    if "\0" in text:
        raise InputError(f"{path} holds NUL characters, so is not plain text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), used


def _unstated(path: Path) -> tuple[str, str]:
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(path.read_bytes(), user_encodings=_ENCODINGS)
    return decoded.unicode_markup or "", decoded.original_encoding or _ENCODINGS[0]


def _stated(path: Path, encoding: str) -> tuple[str, str]:
    try:
        codec = codecs.lookup(encoding).name
        return path.read_bytes().decode("utf-8-sig" if codec == "utf-8" else codec), encoding
    except LookupError:
        raise InputError(f"There is no encoding called {encoding!r}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path} is not in {encoding}: line {line} has the byte "
            f"{error.object[error.start]:#04x}. Give its true encoding (encoding, --encoding)."
        ) from None
