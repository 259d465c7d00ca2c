"""`hisisso fit`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._files import check_destination, unused_path
from . import terminal
from .options import ColumnOptions, FileOptions, SearchOptions, TablePath
from .resources import ResourceOptions

if TYPE_CHECKING:
    from .training import Training


def fit(
    table: TablePath,
    columns: ColumnOptions,
    search: SearchOptions,
    file: FileOptions,
    resources: ResourceOptions,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="Save the model, as JSON.")
    ] = None,
) -> None:
    """Find a formula for one column of a table.

    \b
    hisisso fit perovskites.csv --target a0 --exclude B0 -o a0.json
    """
    with resources.session() as session:
        from .training import make_estimator, read_training

        if output:
            check_destination(output, [table])
        training = read_training(table, file, columns)
        estimator = make_estimator(search, training, resources.limits() | session, verbose=True)
        try:
            estimator.fit(training.X, training.y)
        except KeyboardInterrupt:
            if hasattr(estimator, "model_"):
                terminal.show("The search was cut short. This is what it had finished:\n")
                _report(estimator, training, output and _beside_earlier(output))
            raise
        _report(estimator, training, output)


def _beside_earlier(output: Path) -> Path:
    """An unfinished search does not replace the model of an earlier one."""
    other = output.with_stem(f"{output.stem}-interrupted")
    return unused_path(other) if output.exists() else output


def _report(estimator: Any, training: "Training", output: Path | None) -> None:
    from .summary import show_errors, show_result, show_trust, write_and_show

    def show(saved: bool) -> None:
        show_result(estimator, saved)
        show_errors("Training error", estimator.model_, training.X, training.y)
        show_trust(estimator)
        if saved:
            terminal.show(f"Saved the model as {output}")

    write_and_show(partial(estimator.model_.save, output) if output else None, show)
