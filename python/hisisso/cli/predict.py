"""`hisisso predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .._defaults import COVERAGE
from .._files import check_destination
from ..errors import InputError
from . import terminal
from .options import FileOptions, TablePath
from .outputs import ModelPath

if TYPE_CHECKING:
    import pandas as pd

    from ..model import Model
    from ..tables import Columns


def predict(
    model_file: ModelPath,
    table: TablePath,
    file: FileOptions,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A .csv, .tsv or .xlsx file to write."),
    ] = None,
    coverage: Annotated[
        float | None,
        Option(metavar="SHARE", help=f"Of true values that intervals hold. [default: {COVERAGE}]"),
    ] = None,
) -> None:
    """Predict each row of a table with a saved model, and say which rows to doubt.

    The table needs only the columns that the formula uses, in any order. If it has the target
    too, the error is reported. Without --output, the predictions are printed as CSV.
    """
    from ..candidates.forecast import candidate_table, forecast
    from ..model import load, model_of
    from ..tables.write import to_csv, write_table

    if output:
        check_destination(output, [model_file, table])
    predictor = load(model_file)
    model = model_of(predictor)
    samples = candidate_table(predictor, file.open(table, [*predictor.columns, *model.targets]))
    task = model.heads and model.heads.task
    if every_task := bool(task and task not in samples):
        terminal.show(f"With no column {task!r}, each row is predicted for each task.", aside=True)
        samples = _for_each_task(model, samples)
    result = forecast(predictor, samples, "predicted ", coverage)
    if every_task:
        result[task] = samples.cells(str(task))
    if not result["undefined"].any():
        del result["undefined"]
    if output:
        write_table(result, output)
        terminal.show(f"Wrote {len(result):,} predictions to {output}")
    else:
        terminal.write(to_csv(result))
    for line in _doubts(result, model):
        terminal.show(line, "yellow", aside=not output)
    for name, (_, values) in zip(model.targets, result.items(), strict=False):
        if name in samples:
            terminal.show(_error_of(model, samples, name, values), aside=not output)


def _for_each_task(model: "Model", table: "Columns") -> "Columns":
    """The rows, once for each task. Known values belong to none, and are left out."""
    import pandas as pd

    from ..tables import Columns

    assert model.heads
    rows = table.frame.drop(columns=[table.header(name) for name in model.targets if name in table])
    name = str(model.heads.task)
    return Columns(pd.concat([rows.assign(**{name: task}) for task in model.heads.by_task()]))


def _doubts(result: "pd.DataFrame", model: "Model") -> Iterator[str]:
    kinds = {
        "undefined": "have no prediction",
        "why_outside": "lie outside the training rows, where the prediction may be badly wrong",
    }
    for column, words in kinds.items():
        if column in result and len(reasons := result[column][result[column] != ""]):
            first = f"On the first, {reasons.index.tolist()[0]!r}, {reasons.iloc[0]}."
            yield f"{len(reasons):,} of {len(result):,} rows {words}. {first}"
    if "lower" not in result and not model.heads:
        yield "The model's test error is unknown, so it has no intervals: see fit --validate."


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
