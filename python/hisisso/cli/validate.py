"""`hisisso validate`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._defaults import FOLDS
from .._files import check_destination
from ..errors import InputError
from . import terminal
from .options import ColumnOptions, FileOptions, Method, SearchOptions, TablePath
from .resources import ResourceOptions

if TYPE_CHECKING:
    from ..tables import Columns
    from ..validation import Validation


def validate(
    table: TablePath,
    columns: ColumnOptions,
    search: SearchOptions,
    file: FileOptions,
    resources: ResourceOptions,
    folds: Annotated[
        int | None,
        Option(metavar="N", min=2, help=f"Outer folds. [default: {FOLDS}, or one per group]"),
    ] = None,
    inner_folds: Annotated[
        int, Option(metavar="N", min=0, help="Folds that choose the size; 0 tests it as given.")
    ] = FOLDS,
    group: Annotated[
        str | None,
        Option(metavar="NAME", help="Hold out together the rows that share this column's value."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write each row's test prediction."),
    ] = None,
) -> None:
    """Estimate the error on new rows, by nested cross-validation.

    The inner folds choose the number of terms and stages, up to those given. --method auto
    chooses its own size.
    """
    with resources.session() as session:
        from ..tables import write_table
        from ..validation import nested_cv
        from .summary import write_and_show
        from .training import make_estimator, read_training

        if search.method == Method.classifier or len(columns.target) > 1:
            raise InputError(
                "validate takes one target of numbers, so no classifier and one --target."
            )
        if output:
            check_destination(output, [table])
        training = read_training(table, file, columns, group)
        settings = _splits(training.table, folds, inner_folds, group) | session
        settings |= {"random_state": search.seed, "n_jobs": search.n_jobs}
        estimator = make_estimator(search, training, resources.limits())
        result = nested_cv(estimator, training.X, training.y, verbose=True, **settings)
    predictions = result.predictions.drop(columns="row")
    write = partial(write_table, predictions, output) if output else None
    write_and_show(write, partial(_show, result, output))


def _splits(table: "Columns", folds: int | None, inner: int, group: str | None) -> dict[str, Any]:
    if inner == 1:
        raise InputError("--inner-folds must be 0, or at least 2.")
    if group is None:
        return {"cv": folds or FOLDS, "inner_cv": inner or None}
    codes, labels = table.codes(group)
    if len(labels) < (needed := max(folds or 0, 3 if inner else 2)):
        raise InputError(
            f"{group!r} has {len(labels)} different values, but the folds need {needed}."
        )
    return {"cv": folds or len(labels), "inner_cv": inner or None, "groups": codes}


def _show(result: "Validation", output: Path | None, written: bool) -> None:
    from ..validation.results import scores_of

    scores = ["stage", "dimension", "operators", "train_rmse", "validation_rmse", "test_rmse"]
    terminal.show_frame(result.folds.filter(scores).rename_axis("fold").reset_index())
    terminal.show()
    for fold, formula in result.folds["formula"].items():
        terminal.show(f"Fold {fold}: {result.target} = {formula}")
    terminal.show(f"\nTest error for {result.header}: {scores_of(result.predictions)}")
    if written:
        terminal.show(f"Wrote the test predictions to {output}")
