"""`hisisso predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .._files import check_destination
from ..errors import InputError
from . import terminal
from .options import FileOptions, TablePath

if TYPE_CHECKING:
    import pandas as pd

    from ..model import Model
    from ..tables import Table
    from ..units import Unit


def predict(
    model_file: Annotated[Path, Argument(metavar="MODEL", help="Saved by `fit` or `run`.")],
    table: TablePath,
    file: FileOptions,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A .csv, .tsv or .xlsx file to write."),
    ] = None,
) -> None:
    """Predict each row of a table with a saved model.

    The table needs only the columns that the formula uses, in any order. If it has the target
    too, the error is reported. Without --output, the predictions are printed as CSV.
    """
    from ..model import load
    from ..model.scoring import predict_table, targets_of
    from ..tables.write import to_csv, write_table

    if output:
        check_destination(output, [model_file, table])
    model = load(model_file)
    samples = file.open(table, [*model.columns, *targets_of(model)])
    headers = [samples.header(name) for name in model.columns]
    samples.require_numbers(headers[: len(model.column_units)])
    try:
        predicted = predict_table(model, samples.frame, "predicted ")
    except InputError as error:
        raise InputError(f"{table}: {error}") from None
    result = _with_reasons(model, samples.frame, predicted)
    if output:
        write_table(result, output)
        terminal.show(f"Wrote {len(result):,} predictions to {output}")
    else:
        sys.stdout.write(to_csv(result))
    for (name, unit), (_, values) in zip(targets_of(model).items(), predicted.items(), strict=True):
        _report_error(model, samples, name, unit, values, aside=not output)


def _with_reasons(model: "Model", X: "pd.DataFrame", predicted: "pd.DataFrame") -> "pd.DataFrame":
    if not predicted.isna().any(axis=None):
        return predicted
    reasons = model.why_undefined(X.reset_index(drop=True))
    return predicted.assign(undefined=reasons.reindex(range(len(X))).to_numpy())


def _report_error(
    model: "Model", table: "Table", name: str, unit: "Unit | None", values: "pd.Series", aside: bool
) -> None:
    """The predictions stand whatever is wrong with the known values, so that is only noted."""
    from .._columns import Columns
    from ..model.inputs import read_samples
    from ..model.scoring import classifies
    from .report import show_errors

    if name not in Columns(table.frame):
        return
    try:
        header = table.header(name)
        read_samples(table.frame.iloc[:0], {name: unit}, None)  # Refuses another unit.
        if not classifies(model):
            table.require_numbers([header], gaps=True)
    except InputError as error:
        terminal.show(f"Note: the error is not reported. {error}", "yellow", aside=True)
        return
    show_errors("Prediction error", model, table.frame[header], values, aside)
