"""`hisisso validate`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._files import check_destination
from ..errors import InputError
from ..running.progress import Progress
from . import terminal
from .options import ColumnOptions, FileOptions, Method, SearchOptions, TablePath
from .resources import ResourceOptions

if TYPE_CHECKING:
    from ..tables import Table
    from ..validation import Validation

_FOLDS = 5


def validate(
    table: TablePath,
    columns: ColumnOptions,
    search: SearchOptions,
    file: FileOptions,
    resources: ResourceOptions,
    folds: Annotated[
        int | None,
        Option(metavar="N", min=2, help="Outer folds. [default: 5, or one per group]"),
    ] = None,
    inner_folds: Annotated[
        int, Option(metavar="N", min=0, help="Folds that choose the size; 0 tests it as given.")
    ] = _FOLDS,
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

    The inner folds choose the number of terms and stages, up to those given.
    """
    with resources.session() as session:
        from ..tables import write_table
        from ..validation import nested_cv
        from .training import make_estimator, read_training

        if search.method == Method.classifier or len(columns.target) > 1:
            raise InputError(
                "validate takes one target of numbers, so no classifier and one --target."
            )
        if output:
            check_destination(output, [table])
        training = read_training(table, file, columns, search.method, group)
        settings = _splits(training.table, folds, inner_folds, group) | session
        settings |= {"random_state": search.seed, "n_jobs": search.n_jobs}
        estimator = make_estimator(search, training, resources.limits())
        with _counted_fits() as progress:
            result = nested_cv(estimator, training.X, training.y, progress=progress, **settings)
    if output:
        write_table(result.predictions.drop(columns="row"), output)
    _show(result)
    if output:
        terminal.show(f"Wrote the test predictions to {output}")


@contextmanager
def _counted_fits() -> Iterator[Callable[[int, int], None]]:
    with closing(Progress(visible=True)) as progress:
        yield lambda done, total: progress.show(done / total, f"{done} of {total} fits")


def _splits(table: "Table", folds: int | None, inner: int, group: str | None) -> dict[str, Any]:
    if inner == 1:
        raise InputError("--inner-folds must be 0, or at least 2.")
    if group is None:
        return {"cv": folds or _FOLDS, "inner_cv": inner or None}
    header = table.header(group)
    table.require_filled(header)
    groups = table.frame[header].astype(str)
    count = groups.nunique()
    needed = max(folds or 0, 3 if inner else 2)
    if count < needed:
        raise InputError(f"{header!r} has {count} different values, but the folds need {needed}.")
    return {
        "cv": folds or count,
        "inner_cv": _GroupFolds(inner) if inner else None,
        "groups": groups.to_numpy(),
    }


class _GroupFolds:
    """Folds that keep groups whole: as many as asked for, or as a training set has groups."""

    def __init__(self, most: int) -> None:
        self.most = most

    def get_n_splits(self, X: Any, y: Any, groups: Any) -> int:
        return min(self.most, len(set(groups)))

    def split(self, X: Any, y: Any, groups: Any) -> Any:
        from sklearn.model_selection import GroupKFold

        return GroupKFold(self.get_n_splits(X, y, groups)).split(X, y, groups)


def _show(result: "Validation") -> None:
    from ..model.scoring import errors_of

    scores = ["stage", "dimension", "train_rmse", "validation_rmse", "test_rmse"]
    terminal.show_frame(result.folds.filter(scores).rename_axis("fold").reset_index())
    terminal.show()
    for fold, formula in result.folds["formula"].items():
        terminal.show(f"Fold {fold}: {result.target} = {formula}")
    rows = result.predictions
    errors = errors_of(rows["actual"], rows["predicted"], classes=False)
    undefined = len(rows) - errors.rows
    rest = f"; the formula is undefined on {undefined} more" if undefined else ""
    terminal.show(f"\nTest error for {result.header}: {errors}{rest}")
