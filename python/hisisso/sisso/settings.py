"""An estimator's parameters, checked and with every default filled in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .._defaults import SISSO_OPERATORS
from .._engine import core
from .._parameters import flag, group, one_of, operator_codes, whole
from ..errors import InputError
from .options import Ranking, Rules

MAX_SELECT = 10_000_000
MAX_RESIDUALS = 1000
# Ranking by largest error looks at this many least-squares fits.
MAX_ERROR_FINALISTS = 1000
# A refined regression tries this many of its best subsets for a proof.
PROOFS = 30

# What n_select="auto" may spend on one l0 search: subsets, and multiplications for the Gram matrix.
_AUTO_SUBSETS = {"classic": 2e9, "refined": 1e8}
_AUTO_PRODUCTS = 2e9
_AUTO_CLASSIFIED = 1e8
_AUTO_MOST = 1000


class SettingsError(InputError):
    """It names parameters and quotes nothing of the user's, so a job can put in its own keys."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    dimension: int
    operators: tuple[tuple[int, ...], ...]  # One entry per rung.
    max_complexity: int | None
    # For each dimension, how many expressions it takes from each screening so far.
    subspaces: tuple[tuple[int, ...], ...]
    n_residuals: int
    search: str
    log_link: bool
    fit_intercept: bool
    classify: bool
    ranking: Ranking
    rules: Rules
    shared_signs: bool = False
    tuned_operators: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.ranking.max_correlation < 1:
            self.require_classic("max_correlation")

    def require_classic(self, name: str) -> None:
        if self.search != "classic":
            raise SettingsError(f"{name} applies to the classic search only. Ask for that one.")

    @property
    def n_select(self) -> tuple[int, ...]:
        """The expressions that each dimension's screening selects."""
        return tuple(sizes[-1] for sizes in self.subspaces)

    @property
    def finalists(self) -> int:
        """How many subsets of each dimension the engine must keep."""
        by_max_error = MAX_ERROR_FINALISTS if self.ranking.metric == "max_error" else 0
        spare = PROOFS if self.search == "refined" and not self.classify else 0
        return max(self.ranking.n_models + spare, self.n_residuals, by_max_error)


def read_settings(
    estimator: Any, rows: int, *, classify: bool, link: str = "identity", fit_intercept: bool = True
) -> Settings:
    """Check the parameters of a SISSO estimator that is about to be fitted on `rows` samples."""
    dimension = whole("dimension", estimator.dimension, 1, core.MAX_DIMENSION)
    one_of("search", estimator.search, ("refined", "classic"))
    one_of("link", link, ("identity", "log"))
    cap = estimator.max_complexity
    cap = None if cap is None else whole("max_complexity", cap, 0)
    operators = _operators_by_rung(estimator.operators, estimator.rung, cap)
    return Settings(
        dimension=dimension,
        operators=operators,
        max_complexity=cap,
        subspaces=_subspaces(estimator.n_select, dimension, estimator.search, rows, classify),
        n_residuals=whole("n_residuals", estimator.n_residuals, 1, MAX_RESIDUALS),
        search=estimator.search,
        log_link=link == "log",
        fit_intercept=flag("fit_intercept", fit_intercept),
        classify=classify,
        ranking=group("ranking", estimator.ranking, Ranking),
        rules=group("rules", estimator.rules, Rules),
    )


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _operators_by_rung(given: Any, rung: Any, cap: int | None) -> tuple[tuple[int, ...], ...]:
    rung = whole("rung", rung, 0, core.MAX_RUNG)
    reachable = rung if cap is None else min(rung, cap)
    given = SISSO_OPERATORS if given is None else list(given) if _is_list(given) else given
    if not (_is_list(given) and given and all(map(_is_list, given))):
        return (operator_codes(given),) * reachable
    if len(given) != rung:
        raise InputError(f"operators has {len(given)} lists, but rung={rung} needs one per rung.")
    return tuple(map(operator_codes, given))[:reachable]


def _subspaces(
    given: Any, dimension: int, search: str, rows: int, classify: bool
) -> tuple[tuple[int, ...], ...]:
    dimensions = range(1, dimension + 1)
    if isinstance(given, str):
        one_of("n_select", given, ("auto",))
        if search == "refined" and not classify:
            return tuple((_affordable(d, search, rows, classify),) * d for d in dimensions)
        given = _affordable(dimension, search, rows, classify)
    sizes = list(given) if _is_list(given) else [given] * dimension
    if len(sizes) != dimension:
        raise InputError(
            f"n_select has {len(sizes)} sizes, but dimension={dimension} needs one each."
        )
    checked = tuple(whole("n_select", size, 1, MAX_SELECT) for size in sizes)
    return tuple(checked[:d] for d in dimensions)


def _affordable(dimension: int, search: str, rows: int, classify: bool) -> int:
    """The largest size per dimension that keeps an l0 search within a fixed budget of work."""
    # A classifier's subset is judged on the rows, where a regression's needs five operations.
    subsets = _AUTO_CLASSIFIED / rows if classify else _AUTO_SUBSETS[search]
    columns = (subsets * math.factorial(dimension)) ** (1 / dimension) + (dimension - 1) / 2
    columns = min(columns, math.sqrt(2 * _AUTO_PRODUCTS / rows))
    return max(2, min(int(columns / dimension), _AUTO_MOST))
