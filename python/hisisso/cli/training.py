"""From the options of `fit` and `validate` to data and an estimator."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..auto import AutoClassifier, AutoRegressor
from ..errors import InputError, abridged, notify
from ..estimation.arguments import read_weights
from ..estimation.constraints import Constraints
from ..estimation.features import error_weights, no_features
from ..estimation.gaps import usable_rows
from ..estimation.intake import Intake
from ..genetic import GeneticRegressor
from ..hierarchy.regressor import HierarchicalRegressor, default_stage
from ..hierarchy.transfer import Transfer
from ..reading import Roles
from ..running.context import Context
from ..sisso import SISSOClassifier, SISSORegressor
from ..tables.cells import holds_classes
from ..tables.columns import Array, Columns, Rows
from ..typed import FormulaRegressor
from . import terminal
from .options import ColumnOptions, FileOptions, Gaps, Method, SearchOptions, assignments, flag_of
from .resources import apply_resources

_NAMES_SHOWN = 40
_CONSTRAINTS = ("max_columns", "require", "positive", "lowest", "highest", "rising", "falling")
_ESTIMATORS = {
    Method.auto: AutoRegressor,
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
    fills: bool = False
    weights: Array | None = None
    group: str | None = None
    candidates: Columns | None = None
    roles: Roles | None = None
    composition: str | None = None
    elements: Any = None

    @cached_property
    def X(self) -> Columns:
        extra = [h for h in (self.task, self.composition, *self.transfers) if h and h in self.table]
        return self.table.select(dict.fromkeys(self.features + extra)).weighted(self.weights)

    @property
    def y(self) -> Columns:
        return self.table.select(self.targets)

    @property
    def groups(self) -> Rows | None:
        return self.table.codes(self.group)[0] if self.group else None

    def fit(self, estimator: Any) -> float:
        """Gives the seconds that the fit was planned to take."""
        with Context() as estimator.outer_context:
            try:
                estimator.fit(self.X, self.y, None, self.candidates, self.groups)
                return float(estimator.outer_context.progress.planned)
            finally:
                del estimator.outer_context


def read_training(path: Path, file: FileOptions, columns: ColumnOptions) -> Training:
    """Read a table, give its columns their roles, and say what was understood."""
    singles = [columns.task, columns.group, columns.weights, *(columns.transfer or [])]
    needed = [*columns.target, *filter(None, singles), *_split(columns.features or [])]
    table = file.open(path, needed, errors=columns.target if columns.weight_by_errors else ())
    targets = list(dict.fromkeys(map(table.header, columns.target)))
    task, group, weights, *_ = headers = [name and table.header(name) for name in singles]
    transfers = list(filter(None, headers[3:]))
    if clash := set(targets) & {task, weights, *transfers}:
        raise InputError(f"{clash.pop()!r} is the target, so cannot be a task, weight or transfer.")
    units = None if columns.no_units else assignments(columns.unit, "--unit") or "headers"
    source = _formula_column(table, columns.composition)
    taken = {*targets, task, weights, source, *transfers}
    others = [header for header in table.headers if header not in taken]
    reasons = no_features(table, _distinct_names(table, others), table.select(targets))
    features = _features(table, columns, taken, group, reasons)
    fills = columns.gaps == Gaps.fill
    training = Training(table, targets, features, task, transfers, units, fills, group=group)
    training = replace(training, composition=source, elements=_elements(columns))
    roles = _roles(training, weights, reasons)
    terminal.show(f"{roles.headline}\n")
    rows = [(*key, abridged(names, _NAMES_SHOWN)) for key, names in roles.groups.items()]
    terminal.show_table(["role", "unit", "columns"], rows)
    terminal.show()
    training = _without_gaps(training, columns.gaps)
    further = FileOptions().open(columns.candidates, features) if columns.candidates else None
    return replace(training, weights=_weights(training, columns), candidates=further, roles=roles)


def make_estimator(
    options: SearchOptions, training: Training, resources: dict[str, Any], verbose: bool = False
) -> Any:
    """The estimator that the options describe."""
    chosen = {key: value for key, value in asdict(options).items() if value not in (None, [])}
    method, stages, seed = chosen.pop("method", None), chosen.pop("stages", 1), chosen.pop("seed")
    chosen = {key: str(value) if isinstance(value, str) else value for key, value in chosen.items()}
    if training.task:
        chosen["task"] = training.task
    chosen |= _prior_knowledge(chosen, training)
    chosen |= {"features": training.features} | ({"gaps": "fill"} if training.fills else {})
    sisso_only = [flag_of(key) for key in ("memory", "max_hours") if resources.get(key) is not None]
    sisso_only += ["A second --target"] * (len(training.targets) > 1)
    is_hierarchy = options.stages is not None or training.transfers
    classifies = method in (None, Method.auto) and holds_classes(training.y.cells(0))
    if not (method or classifies) and pd.Series(training.y.cells(0)).nunique() == 2:
        notify("The target has only two values. If they are classes, use --method classifier.")
    method = Method.classifier if classifies else method
    method = method or (Method.sisso if sisso_only or is_hierarchy else _method_with(chosen))
    if method == Method.auto and sisso_only:
        raise InputError(f"{sisso_only[0]} does not apply to --method auto.")
    staged = stages != 1
    estimator = default_stage() if staged and method == Method.sisso else _ESTIMATORS[method]()
    estimator = AutoClassifier() if classifies else estimator
    offered = estimator.set_params(units=_units(training), verbose=verbose).get_params()
    for key in chosen.keys() - offered.keys():
        flag = "A constraint" if key == "constraints" else flag_of(key)
        raise InputError(f"{flag} does not apply to --method {method}.")
    apply_resources(estimator, resources)
    estimator.set_params(**({"random_state": seed} if "random_state" in offered else {}) | chosen)
    if not staged and not training.transfers:
        return estimator
    if method != Method.sisso:
        raise InputError(f"--stages and --transfer do not apply to --method {method}.")
    source = HierarchicalRegressor(estimator, stages)
    transfers = [Transfer(header, source) for header in training.transfers]
    return HierarchicalRegressor(estimator, stages, transfers, random_state=seed)


def _prior_knowledge(chosen: dict[str, Any], training: Training) -> dict[str, Any]:
    """The parameters that stand for some of the `chosen` options, which are taken out."""
    given = {key: chosen.pop(key) for key in _CONSTRAINTS if key in chosen}
    if {"lowest", "highest"} & given.keys():
        given["bounds"] = given.pop("lowest", None), given.pop("highest", None)
    for key in given.keys() & {"require", "rising", "falling"}:
        names = [
            n
            for each in given.pop(key)
            for n in ([each] if each in training.table else _split([each]))
        ]
        given["required" if key == "require" else key] = names
    found: dict[str, Any] = {"constraints": Constraints(**given)} if given else {}
    if constants := chosen.pop("constants", None):
        if "start" not in chosen:
            raise InputError("--constants names those of a formula: give it with --start.")
        found["start"] = FormulaRegressor(chosen["start"], constants)
    if training.composition:
        found |= {"composition": training.composition, "elements": training.elements}
    return found


def _formula_column(table: Columns, name: str | None) -> str | None:
    """The formulas often label the rows."""
    return name if name is None or name == table.index.name else table.header(name, "--composition")


def _elements(columns: ColumnOptions) -> Any:
    if columns.elements and not columns.composition:
        raise InputError("--elements needs --composition, the column of chemical formulas.")
    return columns.elements and FileOptions(keep_rows=True).open(columns.elements, ()).frame


def _method_with(parameters: Iterable[str]) -> Method:
    """The first method that lacks the fewest of these."""
    return min(_ESTIMATORS, key=lambda m: len({*parameters} - _ESTIMATORS[m]().get_params().keys()))


def _distinct_names(table: Columns, headers: list[str]) -> list[str]:
    """A name that two columns share is an error only if one of them is used."""
    names = dict(zip(table.headers, table.names, strict=True))
    counts = Counter(table.names)
    return [names[header] for header in headers if counts[names[header]] == 1]


def _without_gaps(training: Training, gaps: Gaps) -> Training:
    """Rows are dropped here, so that the folds and the reported errors see the same table."""
    if gaps == Gaps.refuse:
        return training
    inputs = [*training.features, *filter(None, [training.composition])]
    table, checked = training.table, inputs if gaps == Gaps.drop else []
    rows = usable_rows("drop", table, checked, training.y, np.arange(len(table)))
    return replace(training, table=table.take(rows))


def _units(training: Training) -> Any:
    """The `units` parameter, without the columns that are not in use."""
    if not isinstance(training.units, dict):
        return training.units
    used = {*training.X.headers, *training.targets}
    table = training.table
    return {name: unit for name, unit in training.units.items() if table.header(name) in used}


def _split(patterns: Iterable[str]) -> list[str]:
    return [part.strip() for pattern in patterns for part in pattern.split(",") if part.strip()]


def _matches(
    table: Columns, patterns: Iterable[str], option: str, unfit: Container[str] = ()
) -> list[str]:
    """The headers that the patterns name. A column's own name wins over commas and wildcards.

    A wildcard passes over the `unfit` columns.
    """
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
            fitting = [header for header, own in pairs if shape.fullmatch(own) and own not in unfit]
            if not fitting:
                raise InputError(f"{option} {name!r} matches no column of {table.source}.")
            found += fitting
    return list(dict.fromkeys(found))


def _features(
    table: Columns,
    columns: ColumnOptions,
    taken: set[str | None],
    group: str | None,
    unfit: Container[str],
) -> list[str]:
    taken = taken | set(_matches(table, columns.exclude or [], "--exclude"))
    if columns.features:
        offered = _matches(table, columns.features, "--features", unfit)
    else:
        taken.add(group)
        offered = [
            h for h, name in zip(table.headers, table.names, strict=True) if name not in unfit
        ]
    features = [header for header in offered if header not in taken]
    if not features and not columns.composition:
        raise InputError(f"{table.source} has no column of numbers left to use as a feature.")
    return features


def _weights(training: Training, columns: ColumnOptions) -> Array | None:
    if columns.weights and columns.weight_by_errors:
        raise InputError("Give --weights or --weight-by-errors, not both.")
    if columns.weights:
        return read_weights(training.table.column(columns.weights), training.table)
    return error_weights(training.table, training.y) if columns.weight_by_errors else None


def _roles(training: Training, weights: str | None, reasons: dict[str, str]) -> Roles:
    table, intake = training.table, Intake(units=training.units)
    headers = {"target": training.targets, "transferred": training.transfers}
    headers["features"] = training.features
    used = [
        (role, name, intake.unit_of(table, name))
        for role, own in headers.items()
        for name in map(table.name, own)
    ]
    singles = {"task": training.task, "groups": training.group, "weights": weights}
    used += [(role, table.name(header), None) for role, header in singles.items() if header]
    used += [("composition", training.composition, None)] if training.composition else []
    return Roles.of(table, used, reasons)
