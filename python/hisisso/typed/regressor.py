"""Fitting the constants of a formula that the user types."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..errors import InputError, notify
from ..estimation.base import SymbolicRegressor, models_table
from ..estimation.features import indicators
from ..estimation.intake import Intake, Support
from ..estimation.problem import Problem
from ..model import Model, predict
from ..model.conversions import with_matching_sums
from ..model.graph import Expr, column, columns_of, constant, substitute, walk
from ..model.inputs import Inputs, leaves_of
from ..running.context import Context
from ..tables import Columns
from ..tables.cells import is_text
from ..units.scales import absolute
from .fitting import fit_constants
from .parser import parse


@dataclass(eq=False, repr=False)
class FormulaRegressor(SymbolicRegressor):
    """A known formula, with its constants fitted by least squares.

    Parameters
    ----------
    formula : str
        The right-hand side, such as ``"C0 + C1*(n_A*n_B)^C2/a0^3.5"``. It is parsed and never
        executed. It may hold numbers, `pi`, columns, constants, `+ - * /`, `^` or `**`, and the
        operators' names (and `ln`) as functions. A column's name that is not one plain word goes
        in backticks. Only the columns that it names are read.
    constants : mapping of names to starting values, or list of names, optional
        What to fit. Names in a list start at 1. A constant hides a column of the same name.
    units : "headers", mapping of names to units, or None
        Where the columns' units come from. The formula is evaluated in those units, and need not
        be dimensionally consistent. Only a sum of columns whose units convert gets a factor.
    target_unit : str, optional
        The target's unit, if its header does not give it.
    gaps : "refuse", "drop" or "fill"
        As for `SISSORegressor`.

    Attributes
    ----------
    model_ : Model
        The formula with the fitted numbers in place.
    constants_ : dict
        The fitted value of each constant. `model_.constants` adds their standard errors.
    models_ : DataFrame
        One row, with the model and its training errors.
    stats_ : FormulaStats
    """

    formula: str
    constants: Mapping[str, float] | Sequence[str] | None = None
    _: KW_ONLY
    units: Any = "headers"
    target_unit: Any = None
    gaps: str = "refuse"

    def supports(self) -> Support:
        return Support(threads=False, needs_every_feature=True)

    def intake(self) -> Intake:
        return _FormulaIntake(
            formula=self.formula,
            constants=_starting_constants(self.constants),
            units=self.units,
            target_unit=self.target_unit,
            gaps=self.gaps,
        )

    def solve(self, problem: Problem, context: Context) -> None:
        starts = _starting_constants(self.constants)
        primaries = {expr.name: expr for expr in problem.primaries}
        formula = _read(self.formula, starts, problem.table, primaries)
        formula = with_matching_sums(formula)
        _note_temperatures(formula)
        if len(problem.y) < len(starts):
            raise InputError(f"{len(starts)} constants cannot be fitted to {len(problem.y)} rows.")
        _check_defined(formula, problem)
        fit = fit_constants(formula, list(starts.values()), problem)
        if not fit.converged:
            notify(
                "The fit of the constants did not converge: the rows do not settle them. Try other "
                "starting values, or a formula with fewer constants."
            )
        self.constants_ = dict(zip(starts, fit.values.tolist(), strict=True))
        fitted = {starts[name]: constant(x, name=name) for name, x in self.constants_.items()}
        result = substitute([formula], fitted)
        self.model_ = Model(result, [1.0], None, target=problem.target, unit=problem.unit)
        self.models_ = models_table([problem.scored(self.model_)])
        self.stats_ = FormulaStats(fit.converged)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # The formula is given, whatever the data.
        return tags


@dataclass(frozen=True)
class FormulaStats:
    """Whether the search for the constants came to rest, at values that the rows determine."""

    converged: bool


@dataclass(frozen=True, kw_only=True)
class _FormulaIntake(Intake):
    """Takes the columns that a formula names as the features."""

    formula: str
    constants: Mapping[str, Expr]

    def left_out(self, table: Columns, names: Sequence[str], targets: Columns) -> dict[str, str]:
        return {}

    def feature_names(self, table: Columns) -> list[str]:
        every = {name: column(name) for name in table.names}
        for name in (name for name in table.names if f"`{name}=" in str(self.formula)):
            each = indicators(table, name, np.arange(len(table)), None)
            every |= {leaf.name: leaf for leaf in each}
        leaves = leaves_of([_read(self.formula, self.constants, table, every)])
        for leaf in (leaf for leaf in leaves if not leaf.coding.source):
            if is_text(table.cells(leaf.name)):
                raise InputError(
                    f"The formula takes column {leaf.name!r} for numbers, but it holds text. Name "
                    f"one of its categories: `{leaf.name}={table.texts(leaf.name)[0]}`."
                )
        return list(dict.fromkeys(leaf.source for leaf in leaves))


def _read(
    text: str, constants: Mapping[str, Expr], table: Columns, features: Mapping[str, Expr]
) -> Expr:
    pairs = zip(table.headers, table.names, strict=True)
    by_header = {header: features[name] for header, name in pairs if name in features}
    formula = parse(text, {**by_header, **features, **constants})
    nodes = set(walk([formula]))
    for name, leaf in constants.items():
        if leaf not in nodes:
            raise InputError(f"constants names {name!r}, which the formula does not use.")
    return formula


def _starting_constants(constants: Any) -> dict[str, Expr]:
    if constants is None:
        return {}
    names = constants.replace(",", " ").split() if isinstance(constants, str) else constants
    if not isinstance(names, Collection) or not all(isinstance(n, str) and n for n in names):
        raise InputError(f"constants must map names to starting values, not {constants!r}.")
    starts = names if isinstance(names, Mapping) else dict.fromkeys(names, 1.0)
    for name, value in starts.items():
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"constants: {name!r} must start at a finite number, not {value!r}.")
    return {name: constant(float(value), name=name) for name, value in starts.items()}


def _note_temperatures(formula: Expr) -> None:
    """A typed formula may be an empirical one for °C, so it is not made absolute."""
    factors = [arg for e in walk([formula]) if e.op not in ("add", "sub") for arg in e.args]
    for leaf in dict.fromkeys(arg for arg in factors if arg.op == "column"):
        if leaf.unit and absolute(leaf.unit) != leaf.unit:
            notify(
                f"The formula takes {leaf.name!r} in {leaf.unit}, as it is typed. If it needs an "
                "absolute temperature, add the offset in the formula."
            )


def _check_defined(formula: Expr, problem: Problem) -> None:
    undefined = np.flatnonzero(np.isnan(problem.evaluate([formula])[0]))[:1]
    part = problem.take(undefined)
    samples = Inputs(part.columns(columns_of([formula])), undefined)
    if len(undefined):
        reason = predict.reasons(Model([formula], [1.0]), samples)[0]
        has_constants = any(expr.name and expr.op == "constant" for expr in walk([formula]))
        raise InputError(
            f"The formula is undefined on row {problem.row_name(undefined[0])}"
            f"{' at the starting values' if has_constants else ''}: {reason}."
        )
