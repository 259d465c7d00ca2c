"""Running a model on samples: values, derivatives, and the reasons for undefined rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, UndefinedWarning, abridged, notify, suggest
from ..tables.columns import row_name
from .formula import Formula
from .graph import Expr, Program, walk
from .inputs import Inputs

_ROWS_NAMED = 5
_VALUES_PER_BLOCK = 4_000_000


def predict(model: Formula, samples: Inputs) -> NDArray[Any]:
    """The model's answer for each sample, with a warning if some are undefined."""
    values, undefined = scores(model, samples)
    if undefined.any():
        _warn(model, samples, np.flatnonzero(undefined))
    if model.trust:
        model.trust.warn(samples, values[0])
    heads = model.heads
    if heads is None or not heads.outputs:
        return np.asarray(values[0])
    if heads.targets:
        return values.T
    classes = np.array(heads.outputs)[np.nan_to_num(values, nan=-np.inf).argmax(axis=0)]
    if undefined.any():
        classes = classes.astype(float if classes.dtype.kind in "iuf" else object)
        classes[undefined] = np.nan
    return np.asarray(classes)


def scores(model: Formula, samples: Inputs) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """One row of values per output, NaN where a task lacks it; and which samples are undefined."""
    values = np.full((_outputs(model), len(samples)), np.nan)
    undefined = np.zeros(len(samples), dtype=bool)
    for rows, part, formulas in _by_task(model, samples):
        found = part.evaluate(list(formulas.values()))
        for output, row in zip(formulas, found, strict=True):
            values[output, rows] = row
        undefined[rows] = np.isnan(found).any(axis=0)
    return values, undefined


def class_scores(model: Formula, samples: Inputs, classes: tuple[Any, ...]) -> NDArray[np.float64]:
    """Of shape (samples, classes): -inf for one that the model or the task lacks."""
    assert model.heads
    values, undefined = scores(model, samples)
    found = np.full((len(samples), len(classes)), -np.inf)
    for label, own in zip(model.heads.outputs, values, strict=True):
        if label in classes:
            found[:, classes.index(label)] = np.where(np.isnan(own), -np.inf, own)
    found[undefined] = np.nan
    return found


def gradient(model: Formula, samples: Inputs) -> NDArray[np.float64]:
    """Derivatives of shape (outputs, columns, samples), NaN where the model is undefined."""
    slopes = np.zeros((_outputs(model), len(samples.columns), len(samples)))
    for rows, part, formulas in _by_task(model, samples):
        for output, formula in formulas.items():
            program = Program([formula])
            slopes[output][:, rows] = program.column_gradient(part.columns, len(part), part.threads)
    return np.where(np.isnan(scores(model, samples)[0])[:, None], np.nan, slopes)


def reasons(model: Formula, samples: Inputs) -> NDArray[np.object_]:
    """For samples that are all undefined, the first step of the formula that fails on each."""
    found = np.empty(len(samples), dtype=object)
    for rows, part, formulas in _by_task(model, samples):
        nodes = walk(formulas.values())
        program, step = Program(nodes), _VALUES_PER_BLOCK // len(nodes) + 1
        blocks = (part.take(slice(start, start + step)) for start in range(0, len(part), step))
        found[rows] = [reason for block in blocks for reason in _diagnose(nodes, program, block)]
    return found


def _diagnose(nodes: list[Expr], program: Program, samples: Inputs) -> NDArray[np.object_]:
    values = program.evaluate(samples.columns, len(samples))
    first = np.isnan(values).argmax(axis=0)
    found = np.empty(len(samples), dtype=object)
    for index in np.unique(first):
        expr, rows = nodes[index], first == index
        found[rows] = f"{expr} overflows"
        if expr.coding.statistic:
            for row, symbols in samples.beyond(dict(expr.coding.elements)).items():
                found[row] = f"{symbols} has no value for {expr}" if rows[row] else found[row]
        if expr.coding.categories:
            known = abridged(expr.coding.categories)
            found[rows] = f"{expr.source} is none of the categories of training: {known}"
        if expr.op in ("div", "inv", "log", "log_abs", "sqrt", "pow"):
            operand = expr.args[-1 if expr.op == "div" else 0]
            value = values[nodes.index(operand)]
            found[rows & (value == 0)] = f"{operand} is zero in {expr}"
            if expr.op in ("log", "sqrt", "pow"):
                found[rows & (value < 0)] = f"{operand} is negative in {expr}"
    return found


def _warn(model: Formula, samples: Inputs, rows: NDArray[np.intp]) -> None:
    names = ", ".join(row_name(samples.labels, row) for row in rows[:_ROWS_NAMED])
    more = f" and {len(rows) - _ROWS_NAMED:,} more" if len(rows) > _ROWS_NAMED else ""
    reason = reasons(model, samples.take(rows[:1]))[0]
    which = f"row {names}: " if len(rows) == 1 else f"rows {names}{more}. On the first, "
    notify(f"The formula is undefined, and gives NaN, on {which}{reason}.", UndefinedWarning)


def _outputs(model: Formula) -> int:
    return max(1, len(model.heads.outputs)) if model.heads else 1


def _by_task(
    model: Formula, samples: Inputs
) -> Iterator[tuple[NDArray[np.intp] | slice, Inputs, dict[int, Expr]]]:
    """For each task: where its samples are, those samples, and its formula for each output."""
    groups = model.heads.by_task() if model.heads else {None: {0: 0}}
    codes = None if samples.tasks is None else _task_codes(model, samples, list(groups))
    for code, group in enumerate(groups.values()):
        rows = slice(None) if codes is None else np.flatnonzero(codes == code)
        part = samples.take(rows)
        if len(part):
            yield rows, part, {output: model.expressions[row] for output, row in group.items()}


def _task_codes(model: Formula, samples: Inputs, tasks: list[Any]) -> NDArray[np.intp]:
    # A task read from a text file may be "1" where the training table had 1, or the reverse.
    known = {task: code for code, task in enumerate(tasks)}
    spelled = {str(task): code for task, code in known.items()}
    cells, labels = pd.factorize(samples.tasks, use_na_sentinel=False)
    codes = np.array([known.get(x, spelled.get(str(x), -1)) for x in labels], dtype=np.intp)[cells]
    if (codes < 0).any():
        row = int(codes.argmin())
        raise InputError(
            f"Row {row_name(samples.labels, row)}, column {model.columns[-1]!r}: the model has no "
            f"task {row_name(samples.tasks, row)}.{suggest(labels[cells[row]], tasks)}"
        )
    return np.asarray(codes)
