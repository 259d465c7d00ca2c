"""`hisisso predict`."""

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
    from ..tables import Columns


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
    from ..tables.write import to_csv, write_table

    if output:
        check_destination(output, [model_file, table])
    model = load(model_file)
    samples = file.open(table, [*model.columns, *model.targets])
    predicted = model.predict_table(samples, "predicted ")
    result = _with_reasons(model, samples.frame, predicted)
    if output:
        write_table(result, output)
        terminal.show(f"Wrote {len(result):,} predictions to {output}")
    else:
        terminal.write(to_csv(result))
    for name, (_, values) in zip(model.targets, predicted.items(), strict=True):
        if name in samples:
            terminal.show(_error_of(model, samples, name, values), aside=not output)


def _with_reasons(model: "Model", X: "pd.DataFrame", predicted: "pd.DataFrame") -> "pd.DataFrame":
    if not predicted.isna().any(axis=None):
        return predicted
    reasons = model.why_undefined(X.reset_index(drop=True))
    return predicted.assign(undefined=reasons.reindex(range(len(X))).to_numpy())


def _error_of(model: "Model", table: "Columns", name: str, predicted: "pd.Series") -> str:
    """The predictions stand whatever is wrong with the known values, so that is only noted."""
    from ..estimation.scores import score
    from ..units import header_of

    try:
        factor, offset = table.step_to(name, model.targets[name])
        known = table.cells(name) if model.classifies else table.column(name, gaps=True)
    except InputError as error:
        return f"Note: the error is not reported. {error}"
    header = table.header(name)
    if (factor, offset) != (1, 0):
        known, header = factor * known + offset, header_of(name, model.targets[name])
    return f"Prediction error for {header}: {score(known, predicted, classes=model.classifies)}"
