"""Results in the layout of Fortran SISSO 3.5, for its own utilities and its users' scripts.

Those find their figures by Fortran's labels, and some by counting lines from one.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from .._files import write_atomically
from ..errors import notify
from ..model import Model
from ..model.graph import Expr
from ..model.inputs import leaves_of, read_inputs
from ..tables.columns import Array, Columns
from .job import ImportedJob

PATTERNS = (
    "SISSO.out",
    "Models/top*_D*",
    "Models/data_top1/desc_D*.dat",
    "SIS_subspaces/Uspace*.dat",
    "SIS_subspaces/Uspace.expressions",
)
# At 20 bytes each, and far slower to print than to find.
MAX_SUBSPACE_VALUES = 2 * 10**7

_RULE = "=" * 80
_SPELLINGS = {
    "add": "({}+{})",
    "sub": "({}-{})",
    "mul": "({}*{})",
    "div": "({}/{})",
    "abs_diff": "abs({}-{})",
    "neg_exp": "exp(-{})",
    "inv": "({})^-1",
    "square": "({})^2",
    "cube": "({})^3",
    "sixth": "({})^6",
    "cauchy": "scd({})",
}


def write_fortran_files(job: ImportedJob, folder: Path) -> None:
    """SISSO.out, Models and SIS_subspaces, for the highest dimension of the fitted estimator."""
    for name, lines in _Layout(job).files():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, "".join(f"{line}\n" for line in lines).encode())


class _Layout:
    def __init__(self, job: ImportedJob) -> None:
        self._job, self._estimator = job, job.estimator
        self._table, self._model = Columns(job.X), job.estimator.model_
        self._screened = job.estimator.screened()
        ids = zip(self._screened["descriptor"], self._screened.index, strict=True)
        # A tuned descriptor was never screened, and has the ID 0.
        self._ids = defaultdict(int, ids)
        self._texts: dict[Expr, str] = {}
        self._ranked = job.estimator.models_.query(f"dimension == {self._model.dimension}")
        task = job.estimator.task
        tasks = job.X[task].to_numpy() if task else np.ones(len(job.X), int)
        # Each task's rows, by the suffix of its files.
        self._tasks = {f"_t{t:03}" * bool(task): tasks == t for t in np.unique(tasks)}
        self._y = job.y.to_numpy(float)

    def files(self) -> Iterator[tuple[str, Iterable[str]]]:
        dimension = f"D{self._model.dimension:03}"
        top = f"Models/top{len(self._ranked):04}_{dimension}"
        yield "SISSO.out", self._log()
        yield top, self._ranking()
        if not self._model.classifies:
            yield f"{top}_coeff", self._coefficients()
        for suffix, rows in self._tasks.items():
            yield f"Models/data_top1/desc_{dimension}{suffix}.dat", self._samples(rows)
        yield "SIS_subspaces/Uspace.expressions", self._expressions()
        yield from self._subspaces()

    def _log(self) -> Iterator[str]:
        seconds, dimension = self._estimator.stats_.seconds["total"], self._model.dimension
        yield f"Written by hisisso {__version__}, in the layout of Version SISSO.3.5\n"
        yield f"Property type:   {1 + self._model.classifies:3}"
        yield f"Number of tasks: {len(self._tasks):8}"
        yield f"Descriptor dimension: {dimension:8}"
        sizes = "".join(f" {rows.sum():5}" for rows in self._tasks.values())
        yield f"Number of samples for the task(s): {sizes}"
        yield f"Number of scalar features: {len(self._estimator.features):8}"
        for step in range(1, dimension + 1):
            selected = (self._screened["dimension"] <= step).sum()
            yield f"\nDimension: {step:3}\n{'-' * 19}"
            yield f"Total number of SIS-selected features for this DI: {selected:10}"
        kind = ": " if self._model.classifies else "/model(y=sum(ci*di)+c0) : "
        yield f" \n{dimension:3}D descriptor{kind}\n{_RULE}"
        for place, term in enumerate(self._model.descriptors, 1):
            yield f"     d{place:03} = {self._written(term)}    feature_ID:{self._ids[term]:06}"
        yield " "
        yield from self._overlap() if self._model.classifies else self._errors()
        yield f"{_RULE}\nTotal time (second): {seconds:15.2f}\n\nHave a nice day !\n"

    def _errors(self) -> Iterator[str]:
        misses = np.abs(self._y - self._model.predict(self._job.X))
        for (suffix, rows), (intercept, *slopes) in zip(
            self._tasks.items(), _coefficients_of(self._model), strict=True
        ):
            if suffix:
                yield f"     task_{suffix[2:]}"
            yield f"{'coeff.(ci): ':>20}{_numbers(slopes)}\n{'c0: ':>20}{_numbers([intercept])}"
            errors = np.sqrt(np.mean(misses[rows] ** 2)), misses[rows].max()
            yield f"{'RMSE and MaxAE: ':>20}{_numbers(errors)}"
        if len(self._tasks) > 1:
            best = self._ranked.iloc[0]
            yield f"\n     Overall RMSE and MaxAE:  {best['rmse']:9.6f} {best['max_error']:9.6f}"

    def _overlap(self) -> Iterator[str]:
        best = self._ranked.iloc[0]
        count = best["overlap"]
        yield f"Number of data (double-counting removed) in all overlap regions: {count:10}"
        if "size" in best and self._model.dimension <= 2:
            yield f"Size of the overlap (1D:length, 2D:area, 3D:volume):{best['size']:15.5f}"

    def _ranking(self) -> Iterator[str]:
        if self._model.classifies:
            yield f"{'rank':>10}{'#data_overlap':>20}{'size_overlap':>20}{'feature_ID':>20}"
        else:
            yield f"{'Rank':>12}{'RMSE':>12}{'MaxAE':>12}{'Feature_ID':>12}"
        for row in self._ranked.to_dict("records"):
            ids = "".join(f" {self._ids[term]:7}" for term in row["model"].descriptors)
            if self._model.classifies:
                count, size = row.get("pairwise", row["overlap"]), row.get("size", np.nan)
                yield f"{row['rank']:10}{count:20}{size:20.5f}   ({ids})"
            else:
                yield f"{row['rank']:12} {row['rmse']:11.6f} {row['max_error']:11.6f}  ({ids})"

    def _coefficients(self) -> Iterator[str]:
        yield "Model_ID, [(c_i,i=0,n)_j,j=1,ntask]"
        for rank, model in enumerate(self._ranked["model"], 1):
            yield f"{rank:12}{_numbers(_coefficients_of(model).ravel())}"

    def _samples(self, rows: Any) -> Iterator[str]:
        X = self._job.X[rows]
        names = "".join(f"{f'descriptor_{k + 1}':>20}" for k in range(self._model.dimension))
        if self._model.classifies:
            yield f"{'index':>20}{'classified?':>20}{names}"
            mixed = self._estimator.overlapping_[rows]
            leads = [f"{i:20}{'NO' if m else 'YES':>20}" for i, m in enumerate(mixed, 1)]
        else:
            yield f"{'Index':>10}{'y_true':>20}{'y_pred':>20}{names}"
            pairs = zip(self._y[rows], self._model.predict(X), strict=True)
            leads = [f"{i:10}{_numbers(pair)}" for i, pair in enumerate(pairs, 1)]
        for lead, values in zip(leads, self._model.transform(X), strict=True):
            yield lead + _numbers(values)

    def _expressions(self) -> list[str]:
        table: pd.DataFrame = self._screened
        if "overlap" in table:
            pairs = zip(table["overlap"], table["size"], strict=True)
            scores = [f"    N_overlap ={n:6.0f}    S_overlap ={size:12.4f}" for n, size in pairs]
        else:
            scores = [f"     SIS_score ={score:12.4f}" for score in table["correlation"]]
        return [
            self._written(d) + text for d, text in zip(table["descriptor"], scores, strict=True)
        ]

    def _subspaces(self) -> Iterator[tuple[str, Iterable[str]]]:
        descriptors = self._screened["descriptor"].tolist()
        if (count := len(descriptors) * len(self._y)) > MAX_SUBSPACE_VALUES:
            notify(
                f"SIS_subspaces gets no Uspace.dat, which would hold {count:,} values. The limit "
                f"is {MAX_SUBSPACE_VALUES:,}."
            )
            return
        values = read_inputs(self._table, leaves_of(descriptors)).evaluate(descriptors)
        values = values if self._model.classifies else np.vstack([self._y, values])
        for suffix, rows in self._tasks.items():
            yield f"SIS_subspaces/Uspace{suffix}.dat", map(_numbers, values.T[rows])

    def _written(self, descriptor: Expr) -> str:
        return self._text(descriptor) if descriptor.args else f"({self._text(descriptor)})"

    def _text(self, expr: Expr) -> str:
        if expr.op == "constant":
            return f"({np.format_float_positional(expr.value)})"
        if expr not in self._texts:
            operands = [self._text(arg) for arg in expr.args]
            spelling = _SPELLINGS.get(expr.op, expr.op + "({})")
            self._texts[expr] = (
                spelling.format(*operands) if operands else self._table.header(expr.name)
            )
        return self._texts[expr]


def _coefficients_of(model: Model) -> Array:
    """For each task, the intercept and then the slopes."""
    return np.column_stack([np.atleast_1d(model.intercept), np.atleast_2d(model.coefficients)])


def _numbers(values: Any) -> str:
    numbers = tuple(np.asarray(values).tolist())
    return "%20.9E" * len(numbers) % numbers
