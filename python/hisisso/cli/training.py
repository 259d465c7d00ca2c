"""From the options of `fit` and `validate` to data and an estimator."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError, abridged
from ..estimation.intake import Intake
from ..genetic import GeneticRegressor
from ..hierarchy.regressor import HierarchicalRegressor, default_stage
from ..hierarchy.transfer import Transfer
from ..sisso import SISSOClassifier, SISSORegressor
from ..tables.cells import is_text
from ..tables.columns import Columns
from . import terminal
from .options import ColumnOptions, FileOptions, Method, SearchOptions, assignments, flag_of
from .resources import apply_resources

_ESTIMATORS = {
    Method.sisso: SISSORegressor,
    Method.genetic: GeneticRegressor,
    Method.classifier: SISSOClassifier,
}


@dataclass(frozen=True, eq=False)
class Training:
    """A table, and the headers of the columns in each role."""

    table: Columns
    targets: list[str]
    features: list[str]
    task: str | None
    transfers: list[str]
    units: Any

    @cached_property
    def X(self) -> Columns:
        extra = [header for header in (self.task, *self.transfers) if header]
        return self.table.select(dict.fromkeys(self.features + extra))

    @property
    def y(self) -> Columns:
        return self.table.select(self.targets)


def read_training(
    path: Path, file: FileOptions, columns: ColumnOptions, group: str | None = None
) -> Training:
    """Read a table, give its columns their roles, and say what was understood."""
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
    staged = stages != 1
    estimator = default_stage() if staged and method == Method.sisso else _ESTIMATORS[method]()
    offered = estimator.set_params(units=_units(training), verbose=verbose).get_params()
    for key in chosen.keys() - offered.keys():
        raise InputError(f"{flag_of(key)} does not apply to --method {method}.")
    apply_resources(estimator, resources)
    estimator.set_params(**({"random_state": seed} if "random_state" in offered else {}) | chosen)
    if not staged and not training.transfers:
        return estimator
    if method != Method.sisso:
        raise InputError(f"--stages and --transfer do not apply to --method {method}.")
    source = HierarchicalRegressor(estimator, stages)
    transfers = [Transfer(header, source) for header in training.transfers]
    return HierarchicalRegressor(estimator, stages, transfers, random_state=seed)


def _units(training: Training) -> Any:
    """The `units` parameter, without the columns that are not in use."""
    if not isinstance(training.units, dict):
        return training.units
    used = {*training.X.headers, *training.targets}
    table = training.table
    return {name: unit for name, unit in training.units.items() if table.header(name) in used}


def _split(patterns: Iterable[str]) -> list[str]:
    return [part.strip() for pattern in patterns for part in pattern.split(",") if part.strip()]


def _matches(table: Columns, patterns: Iterable[str], option: str) -> list[str]:
    """The headers that the patterns name. A column's own name wins over commas and wildcards."""
    found = []
    for pattern in patterns:
        for name in [pattern] if pattern in table else _split([pattern]):
            if option == "--exclude" and name == table.index.name:
                continue
            if name in table or not {"*", "?"} & set(name):
                found.append(table.header(name))
                continue
            shape = re.compile(re.escape(name).replace(r"\*", ".*").replace(r"\?", "."))
            pairs = zip(table.headers, table.names, strict=True)
            fitting = [header for header, own in pairs if shape.fullmatch(own)]
            if not fitting:
                raise InputError(f"{option} {name!r} matches no column of {table.source}.")
            found += fitting
    return list(dict.fromkeys(found))


def _features(
    table: Columns, columns: ColumnOptions, taken: set[str | None], group: str | None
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


def _summarise(training: Training) -> None:
    frame = training.table.frame
    columns, intake = training.table, Intake(units=training.units)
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
    used = {*training.X.headers, *training.targets}
    groups["task", ""] = [training.task] if training.task else []
    groups["not used", ""] = [
        header + " (text)" * is_text(cells) for header, cells in frame.items() if header not in used
    ]
    terminal.show(f"{training.table.source}: {len(frame):,} rows. {frame.attrs['label']}\n")
    rows = [(*key, abridged(names)) for key, names in groups.items() if names]
    terminal.show_table(["role", "unit", "columns"], rows)
    terminal.show()
