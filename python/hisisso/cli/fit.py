"""`hisisso fit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .._destinations import check_destination
from . import terminal
from .options import ColumnOptions, FileOptions, SearchOptions, TablePath


def fit(
    table: TablePath,
    columns: ColumnOptions,
    search: SearchOptions,
    file: FileOptions,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="Save the model, as JSON.")
    ] = None,
) -> None:
    """Find a formula for one column of a table.

    \b
    hisisso fit perovskites.csv --target a0 --exclude B0 --stages 2 -o a0.json
    """
    from .._predictions import predict_table
    from .report import show_best, show_errors
    from .training import make_estimator, read_training

    if output:
        check_destination(output, [table])
    training = read_training(table, file, columns, search.method)
    estimator = make_estimator(search, training, terminal.wants_progress())
    model = estimator.fit(training.X, training.y).model_
    if output:
        model.save(output)
    show_best(estimator.models_)
    terminal.show(model)
    terminal.show()
    predicted = predict_table(model, training.X)
    for target, (_, values) in zip(training.targets, predicted.items(), strict=True):
        show_errors("Training error", model, training.table.frame[target], values)
    if output:
        terminal.show(f"Saved the model as {output}")
