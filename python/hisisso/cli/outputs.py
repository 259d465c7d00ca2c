"""The files that a command writes about a model."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .._files import check_destination, write_atomically
from ..errors import InputError
from . import terminal
from .options import assignments

if TYPE_CHECKING:
    from ..assessment import Assessment
    from ..model import Model
    from .training import Training

FILE_FLAGS = ("--report", "--latex", "--python", "--symbol")

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="Saved by `fit` or `run`.")]
ReportPath = Annotated[
    Path | None, Option("--report", metavar="FILE", help="Write one HTML page about the fit.")
]
# What is written, where to, and by what.
Output = tuple[str, Path | None, Callable[[Path], object]]


@dataclass(frozen=True)
class ExportOptions:
    """The formula for a paper, or for another program."""

    latex: Annotated[Path | None, Option(metavar="FILE", help="Write the formula as LaTeX.")] = None
    python: Annotated[
        Path | None, Option(metavar="FILE", help="Write it as a module that needs only NumPy.")
    ] = None
    symbol: Annotated[
        list[str] | None,
        Option(metavar="NAME=LATEX", help="Your own LaTeX for a name: 'logk=\\ln\\kappa'."),
    ] = None

    def check(self, others: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
        """Refuse, before any long work, a place that cannot take its file."""
        assignments(self.symbol, "--symbol")
        paths, sources = list(filter(None, [self.latex, self.python, *others])), [*inputs]
        for place, path in enumerate(paths):
            check_destination(path, filter(None, sources))
            if path.resolve() in map(Path.resolve, paths[:place]):
                raise InputError(f"{path} is named for two results. Give each its own file.")

    def outputs(self, model: "Model") -> list[Output]:
        def write(text: Callable[[], str], path: Path) -> None:
            write_atomically(path, f"{text().rstrip()}\n".encode())

        latex = partial(model.latex, symbols=assignments(self.symbol, "--symbol"))
        return [
            ("Wrote the LaTeX to", self.latex, partial(write, latex)),
            ("Wrote the Python module to", self.python, partial(write, model.to_python)),
        ]


def report_output(found: "Assessment", training: "Training", path: Path | None) -> Output:
    def write(path: Path) -> None:
        from ..reporting import report

        command = shlex.join(["hisisso", *terminal.RUN.arguments])
        report(found, path, command=command, notes=terminal.RUN.notes, roles=training.roles)

    return "Wrote the report to", path, write


def write_and_show(outputs: Iterable[Output], show: Callable[[bool], None]) -> None:
    """Write each file that can be written, and show the result even if one cannot.

    The first is written before anything slow, and `show` learns whether that worked.
    """
    first, *others = outputs
    errors: list[Exception] = []
    written = _written([first], errors)
    show(bool(written))
    for line in written + _written(others, errors):
        terminal.show(line)
    if errors:
        raise errors[0]


def _written(outputs: Iterable[Output], errors: list[Exception]) -> list[str]:
    lines = []
    for words, path, write in outputs:
        try:
            if path:
                write(path)
                lines.append(f"{words} {path}")
        except (InputError, ImportError, OSError) as error:
            errors.append(error)
    return lines
