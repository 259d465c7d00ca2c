"""From the options of `fit` and `validate` to checked data and an estimator."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import hisisso

from .._columns import Columns
from ..errors import InputError, abridged
from ..estimation.intake import Intake
from ..tables import Table
from ..tables.cells import is_text
from . import terminal
from .options import ColumnOptions, FileOptions, Method, SearchOptions, assignments, flag_of
from .resources import apply_resources

_ESTIMATORS = {
    Method.sisso: "SISSORegressor",
    Method.genetic: "GeneticRegressor",
    Method.classifier: "SISSOClassifier",
}


@dataclass(frozen=True, eq=False)
class Training:
    """A table, and the headers of the columns in each role."""

    table: Table
    targets: list[str]
    features: list[str]
    task: str | None
    transfers: list[str]
    units: Any

    @property
    def X(self) -> pd.DataFrame:
        extra = [header for header in (self.task, *self.transfers) if header]
        return self.table.frame[list(dict.fromkeys(self.features + extra))]

    @property
    def y(self) -> pd.Series | pd.DataFrame:
        return self.table.frame[self.targets if len(self.targets) > 1 else self.targets[0]]


def read_training(
    path: Path, file: FileOptions, columns: ColumnOptions, method: Method, group: str | None = None
) -> Training:
    """Read a table, give its columns their roles, check them, and say what was understood."""
    singles = [name for name in (columns.task, group, *(columns.transfer or [])) if name]
    table = file.open(path, [*columns.target, *singles, *_split(columns.features or [])])
    targets = list(dict.fromkeys(map(table.header, columns.target)))
    task = table.header(columns.task) if columns.task else None
    transfers = [table.header(name) for name in columns.transfer or []]
    if clash := set(targets) & {task, *transfers}:
        raise InputError(f"{clash.pop()!r} is the target, so cannot be a task or be transferred.")
    features = _features(table, columns, {*targets, task, *transfers}, group)
    units = None if columns.no_units else assignments(columns.unit, "--unit") or "headers"
    training = Training(table, targets, features, task, transfers, units)
    _check_cells(training, method)
    _summarise(training)
    return training


def make_estimator(
    options: SearchOptions, training: Training, resources: dict[str, Any], verbose: bool = False
) -> Any:
    """The estimator that the options describe."""
    chosen = {key: value for key, value in asdict(options).items() if value is not None}
    method, stages, seed = (chosen.pop(key) for key in ("method", "stages", "seed"))
    chosen = {key: str(value) if isinstance(value, str) else value for key, value in chosen.items()}
    if training.task:
        chosen["task"] = training.task
    estimator = getattr(hisisso, _ESTIMATORS[method])(units=_units(training), verbose=verbose)
    offered = estimator.get_params()
    for key in chosen.keys() - offered.keys():
        raise InputError(f"{flag_of(key)} does not apply to --method {method}.")
    apply_resources(estimator, resources)
    defaults = {"random_state": seed} if "random_state" in offered else {}
    if stages == 1 and not training.transfers:
        return estimator.set_params(**defaults | chosen)
    if method != Method.sisso:
        raise InputError(f"--stages and --transfer do not apply to --method {method}.")
    estimator.set_params(**({"rung": 1, "dimension": 5} if stages != 1 else {}) | chosen)
    source = hisisso.HierarchicalRegressor(estimator, n_stages=stages)
    transfers = [hisisso.Transfer(header, source) for header in training.transfers]
    return hisisso.HierarchicalRegressor(estimator, n_stages=stages, transfers=transfers)


def _units(training: Training) -> Any:
    """The `units` parameter, without the columns that are not in use."""
    if not isinstance(training.units, dict):
        return training.units
    used = {*training.X.columns, *training.targets}
    table = training.table
    return {name: unit for name, unit in training.units.items() if table.header(name) in used}


def _split(patterns: Iterable[str]) -> list[str]:
    return [part.strip() for pattern in patterns for part in pattern.split(",") if part.strip()]


def _matches(table: Table, patterns: Iterable[str], option: str) -> list[str]:
    """The headers that the patterns name. A column's own name wins over commas and wildcards."""
    columns, found = Columns(table.frame), []
    for pattern in patterns:
        for name in [pattern] if pattern in columns else _split([pattern]):
            if option == "--exclude" and name == table.frame.index.name:
                continue
            if name in columns or not {"*", "?"} & set(name):
                found.append(columns.headers[columns.position(name, table.source)])
                continue
            shape = re.compile(re.escape(name).replace(r"\*", ".*").replace(r"\?", "."))
            pairs = zip(columns.headers, columns.names, strict=True)
            fitting = [header for header, own in pairs if shape.fullmatch(own)]
            if not fitting:
                raise InputError(f"{option} {name!r} matches no column of {table.source}.")
            found += fitting
    return list(dict.fromkeys(found))


def _features(
    table: Table, columns: ColumnOptions, taken: set[str | None], group: str | None
) -> list[str]:
    taken = taken | set(_matches(table, columns.exclude or [], "--exclude"))
    if columns.features:
        offered = _matches(table, columns.features, "--features")
    else:
        taken.add(table.header(group) if group else None)
        offered = [
            h for h, cells in table.frame.items() if cells.notna().any() and not is_text(cells)
        ]
    features = [header for header in offered if header not in taken]
    if not features:
        raise InputError(f"{table.source} has no column of numbers left to use as a feature.")
    return features


def _check_cells(training: Training, method: Method) -> None:
    table = training.table
    if method == Method.classifier:
        table.require_filled(training.targets[0])
        if table.frame[training.targets[0]].dtype.kind == "f":
            raise InputError(
                f"{table.source}: the target {training.targets[0]!r} holds fractions, but classes "
                "are words or whole numbers."
            )
    elif is_text(table.frame[training.targets[0]]):
        raise InputError(
            f"{table.source}: the target {training.targets[0]!r} holds text. To predict classes, "
            "add --method classifier."
        )
    else:
        table.require_numbers(training.targets, gaps=len(training.targets) > 1)
    if training.task:
        table.require_filled(training.task)
    table.require_numbers(training.transfers, gaps=True)
    try:
        table.require_numbers(training.features)
    except InputError as error:
        raise InputError(
            f"{error} Correct the file, or leave the column out with --exclude."
        ) from None


def _summarise(training: Training) -> None:
    frame = training.table.frame
    columns, intake = Columns(frame), Intake(units=training.units)
    roles = {
        "target": training.targets,
        "transferred": training.transfers,
        "features": training.features,
    }
    groups: dict[tuple[str, str], list[str]] = {}
    for role, headers in roles.items():
        for name in map(columns.name, headers):
            unit = intake.unit_of(columns, name)
            shown = "ignored" if unit is None else "none" if unit.dimensionless else str(unit)
            groups.setdefault((role, shown), []).append(name)
    used = {*training.X.columns, *training.targets}
    groups["task", ""] = [training.task] if training.task else []
    groups["not used", ""] = [
        header + " (text)" * is_text(cells) for header, cells in frame.items() if header not in used
    ]
    terminal.show(f"{training.table.source}: {len(frame):,} rows. {frame.attrs['label']}\n")
    rows = [(*key, abridged(names)) for key, names in groups.items() if names]
    terminal.show_table(["role", "unit", "columns"], rows)
    terminal.show()
