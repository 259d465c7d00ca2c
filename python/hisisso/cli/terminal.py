"""Printing. Results go to standard output, and notices and errors to standard error."""

import io
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_OPEN_MPI = "OMPI_COMM_WORLD_SIZE"


def prepare_output() -> None:
    """Escape what the terminal's encoding lacks, such as Å under an ASCII locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def write(text: str, *, aside: bool = False) -> None:
    """Print text as it is. If nobody reads it, the command still goes on to write its files."""
    if (stream := sys.stderr if aside else sys.stdout) is None:
        return
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(
    item: Any = "", style: str | None = None, *, aside: bool = False, wrap: bool = False
) -> None:
    """Print text, or an object that rich can draw. Long lines stay whole, to be copied."""
    console, shown = _console(aside), _printable(item) if isinstance(item, str) else item
    with console.capture() as drawn:
        console.print(shown, style=style, soft_wrap=not wrap)
    write(drawn.get(), aside=aside)


def show_table(headers: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Print rows under their headers, with numbers to six digits."""
    from rich import box
    from rich.table import Column, Table

    columns = (Column(_printable(header), overflow="fold") for header in headers)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(f"{x:.6g}" if isinstance(x, float) else _printable(str(x)) for x in row))
    show(table, wrap=True)


def show_frame(frame: "pd.DataFrame") -> None:
    """Print a DataFrame without its index."""
    show_table([str(header) for header in frame.columns], frame.itertuples(index=False))


def show_error(error: Exception) -> None:
    """Print an error's cause, without a traceback."""
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}."
    elif isinstance(error, MemoryError):
        message = f"Out of memory; try a lower rung or fewer features. {message}"
    show(f"Error: {message}", "red", aside=True)


@dataclass
class _Run:
    """The command line, and the notes that it has printed."""

    arguments: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)


RUN = _Run()


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """A stand-in for `warnings.showwarning` that prints each message once, as a note."""
    if str(message) not in RUN.notes:
        RUN.notes.append(str(message))
        show(f"Note: {message}", "yellow", aside=True)


def _console(aside: bool = False) -> "Console":
    from rich.console import Console

    # Open MPI gives a rank a terminal for its output even when that ends in a log file.
    stream = sys.stderr if aside else sys.stdout
    is_log = not (stream and stream.isatty()) or (not aside and _OPEN_MPI in os.environ)
    # A column's name is never markup, and a log file has no margin to wrap at.
    log: dict[str, Any] = {"width": 10_000, "force_terminal": False} if is_log else {}
    return Console(stderr=aside, markup=False, emoji=False, highlight=False, **log)


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
