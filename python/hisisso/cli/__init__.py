"""The `hisisso` command.

A command's module imports NumPy, pandas and scikit-learn only inside its function, so that
`--help` answers at once.
"""

import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from .. import __version__
from ..errors import HisissoWarning, InputError
from . import terminal
from .demo import demo
from .export import export
from .fit import fit
from .groups import with_option_groups
from .plan import plan
from .predict import predict
from .run import run
from .suggest import suggest
from .validate import validate

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in (demo, fit, predict, suggest, export, validate, plan, run):
    app.command()(with_option_groups(_command))


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hisisso {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find short formulas, with units, in a table of materials. Start with `hisisso demo`."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 1 for bad input, 2 for bad usage, and 130 after Ctrl-C."""
    terminal.prepare_output()
    terminal.RUN.arguments, terminal.RUN.notes = (
        sys.argv[1:] if arguments is None else arguments,
        [],
    )
    with warnings.catch_warnings():
        warnings.simplefilter("always", HisissoWarning)
        warnings.showwarning = terminal.show_warning
        try:
            app(arguments, prog_name="hisisso")
        except (InputError, ImportError, OSError, MemoryError) as error:
            terminal.show_error(error)
            sys.exit(1)
