"""Screening: build new compositions from per-element features, and rank them by a model.

>>> data = datasets.load_perovskites()
>>> sites = site_tables(data.features, data.extras)
>>> rank(model, build(["ABO3", "A2BB'O6"], sites)).head(10)
"""

import itertools
import math
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ._columns import Columns
from ._predictions import classifies, header_of, predict_table, targets_of
from .domain import Domain
from .errors import HisissoWarning, InputError, UndefinedWarning, suggest
from .model import Model
from .units import split_header

__all__ = ["MAX_CANDIDATES", "build", "for_site", "rank", "site_tables"]

MAX_CANDIDATES = 20_000_000

Rule: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]
Mix: TypeAlias = str | Rule | Mapping[str, str | Rule]

_RULES: dict[str, Rule] = {
    "mean": lambda values, shares: shares @ values,
    "geometric": lambda values, shares: np.prod(values ** shares[:, None], axis=0),
    "harmonic": lambda values, shares: 1 / (shares @ (1 / values)),
    "min": lambda values, shares: values.min(axis=0),
    "max": lambda values, shares: values.max(axis=0),
}
_SYMBOL = re.compile(r"([A-Z][a-z]*)('*)(\d+\.?\d*|\.\d+)?")


@dataclass(frozen=True)
class _Slot:
    """One symbol of a pattern: B' in A2BB'O6 is the second slot of the site B."""

    name: str
    site: str
    amount: float
    start: int


def for_site(
    elements: pd.DataFrame,
    site: str,
    members: Iterable[str] | None = None,
    name: str = "{name}_{site}",
) -> pd.DataFrame:
    """One site's table, from a table of elements that several sites share.

    Parameters
    ----------
    elements
        One row per element, indexed by its symbol.
    site
        The site's letter in the patterns.
    members
        The elements that may occupy the site. By default, all.
    name
        How the site enters a column's name: by default ``r (AA)`` becomes ``r_A (AA)``.

    Returns
    -------
    DataFrame
        An entry for the `sites` of `build`.
    """
    symbols = list(elements.index if members is None else members)
    for symbol in symbols:
        if symbol not in elements.index:
            hint = suggest(symbol, elements.index)
            raise InputError(f"The table of elements has no row {symbol!r}.{hint}")

    def rename(header: str) -> str:
        stem, unit = split_header(header)
        return name.format(name=stem, site=site) + (f" ({unit})" if unit else "")

    return elements.loc[symbols].rename(columns=rename)


def site_tables(features: pd.DataFrame, elements: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Recover each site's per-element features from a training table.

    A column goes to the first site whose element decides its value. A column that no single site
    decides, such as a ratio of two radii, is left out with a warning: compute it on the result of
    `build`.

    Parameters
    ----------
    features
        One row per material.
    elements
        The same rows, with one column of element symbols per site, named as in the patterns.

    Returns
    -------
    dict
        For each site, a table with one row per element, in their order of first appearance.
    """
    if not features.index.equals(elements.index):
        raise InputError("features and elements must have the same rows, in the same order.")
    headers = np.array(features.columns)
    values = Columns(features).numbers(Columns(features).names)
    tolerance = 1e-9 * np.abs(values).max(axis=1, keepdims=True)
    free = np.ones(len(headers), dtype=bool)
    tables = {}
    for site, symbols in elements.items():
        if symbols.isna().any():
            raise InputError(f"Row {symbols.isna().idxmax()!r} has no element for site {site!r}.")
        codes, members = pd.factorize(symbols)
        own = values[:, np.unique(codes, return_index=True)[1]]
        decided = free & (np.abs(own[:, codes] - values) <= tolerance).all(axis=1)
        tables[site] = pd.DataFrame(own[decided].T, members.rename("element"), headers[decided])
        free &= ~decided
    if free.any():
        message = (
            f"No single site decides these columns, which are left out: {headers[free].tolist()}."
        )
        warnings.warn(message, HisissoWarning, stacklevel=2)
    return tables


def build(
    patterns: str | Sequence[str], sites: Mapping[str, pd.DataFrame], mix: Mix = "mean"
) -> pd.DataFrame:
    """Every composition that fits the patterns, with its features; 20 million at most.

    Parameters
    ----------
    patterns
        Such as ``"ABO3"``, ``"A2BB'O6"`` or ``"A0.75A'0.25BX3"``. A symbol in `sites` is filled by
        each of that site's elements, and any other is kept. Primed symbols share a site among
        different elements; where their amounts are equal, each set of elements appears once.
    sites
        For each site, its features with one row per element: see `site_tables` and `for_site`.
    mix
        The feature of a shared site. ``"mean"``, ``"geometric"`` and ``"harmonic"`` are weighted by
        the amounts; there are also ``"min"`` and ``"max"``. A function takes the values, of shape
        (elements sharing, compositions), and the elements' shares, and returns one value per
        composition. A mapping gives rules by column name, and the mean for the rest.

    Returns
    -------
    DataFrame
        Indexed by formula, with every site's columns.
    """
    texts = [patterns] if isinstance(patterns, str) else list(patterns)
    if not texts or not sites:
        raise InputError("Give at least one pattern and one site.")
    rules = _rules(_check_sites(sites), mix)
    parsed = [_parse(text, sites) for text in texts]
    count = sum(_count(slots, sites) for slots in parsed)
    if count > MAX_CANDIDATES:
        raise InputError(
            f"The patterns give {count:,} compositions, and the limit is {MAX_CANDIDATES:,}. "
            "Split one site's elements over several calls."
        )
    parts = [_compose(text, slots, sites, rules) for text, slots in zip(texts, parsed, strict=True)]
    return pd.concat(parts)


def rank(
    model: Any,
    candidates: pd.DataFrame,
    *,
    ascending: bool = True,
    target: str | None = None,
    training: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Order candidates by a model's prediction.

    Parameters
    ----------
    model
        A `Model`, or a fitted estimator that has one. An `EnsembleRegressor` ranks by its own
        prediction, and adds intervals and its training domain.
    candidates
        A table with the columns that the model uses, in the same units.
    ascending
        Whether the lowest prediction comes first.
    target
        Which target to order by, if the model predicts several.
    training
        The table that the model was fitted to, which gives any model a `Domain`.

    Returns
    -------
    DataFrame
        ``rank`` from 1, the prediction under the target's header, and ``undefined``. Candidates on
        which the formula has no value come last, without a rank and with the reason in
        ``undefined``, which is empty for the others. An ensemble adds the ``lower`` and ``upper``
        ends of each interval, and a domain adds ``outside`` and ``why_outside``.
    """
    formula = getattr(model, "model_", model)
    if not isinstance(formula, Model) or classifies(formula):
        raise InputError("rank needs a Model that predicts numbers, or a regressor that is fitted.")
    if target is None and len(targets_of(formula)) > 1:
        raise InputError(f"Say which target to rank by: {', '.join(targets_of(formula))}.")
    predictor = model if hasattr(model, "predict_interval") else formula
    domain = getattr(model, "domain_", None) if training is None else Domain(formula, training)
    table = _predictions(predictor, candidates)
    values = Columns(table).cells(target or 0).to_numpy()
    undefined = _reasons(predictor, candidates, np.flatnonzero(np.isnan(values)))
    notes = [] if domain is None else list(domain.check(candidates).items())
    for name, note in [*notes, ("undefined", undefined)]:
        table.insert(table.shape[1], name, np.asarray(note), allow_duplicates=True)
    order = np.argsort(values if ascending else -values, kind="stable")
    ranks = pd.arrays.IntegerArray(np.arange(1, len(order) + 1), np.isnan(values[order]))
    table = table.iloc[order]
    table.insert(0, "rank", ranks, allow_duplicates=True)
    return table


def _predictions(predictor: Any, candidates: pd.DataFrame) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=UndefinedWarning):
        if isinstance(predictor, Model):
            return predict_table(predictor, candidates)
        table = predictor.predict_interval(candidates)
    names = (predictor.model_.target, "lower", "upper")
    return table.set_axis([header_of(name, predictor.model_.unit) for name in names], axis=1)


def _reasons(predictor: Any, candidates: pd.DataFrame, undefined: np.ndarray) -> np.ndarray:
    """Why each of the `undefined` rows is so, and empty text for the others."""
    reasons = np.full(len(candidates), "", dtype=object)
    if len(undefined):
        why = predictor.why_undefined(candidates.iloc[undefined].set_axis(undefined))
        reasons[why.index] = why.to_numpy()
    return reasons


def _check_sites(sites: Mapping[str, pd.DataFrame]) -> Columns:
    """All the sites' columns, which must differ in name."""
    owners: dict[str, str] = {}
    for site, table in sites.items():
        if table.index.has_duplicates:
            twice = table.index[table.index.duplicated()][0]
            raise InputError(f"Site {site!r} lists {twice!r} twice.")
        for name in Columns(table).names:
            if owners.setdefault(name, site) != site:
                raise InputError(
                    f"Sites {owners[name]!r} and {site!r} both have a column {name!r}. "
                    "Use for_site to tell them apart."
                )
    return Columns(pd.DataFrame(columns=[header for table in sites.values() for header in table]))


def _rules(columns: Columns, mix: Mix) -> dict[str, Rule]:
    """The rule of each column, by name."""
    chosen = dict.fromkeys(columns.names, "mean" if isinstance(mix, Mapping) else mix)
    if isinstance(mix, Mapping):
        chosen |= {columns.name(key, "mix"): rule for key, rule in mix.items()}
    for rule in chosen.values():
        if not callable(rule) and rule not in _RULES:
            raise InputError(f"mix has no rule {rule!r}.{suggest(rule, _RULES)}")
    return {name: rule if callable(rule) else _RULES[rule] for name, rule in chosen.items()}


def _parse(pattern: str, sites: Mapping[str, pd.DataFrame]) -> list[_Slot]:
    plain = pattern.replace("′", "'").replace("’", "'")
    slots = []
    for match in _SYMBOL.finditer(plain):
        site, primes, amount = match.groups()
        if site in sites:
            slots.append(_Slot(site + primes, site, float(amount or 1), match.start()))
        elif primes:
            raise InputError(f"In {pattern!r}, {site + primes} has a prime, but is not a site.")
    names = [slot.name for slot in slots]
    for site in sites:
        if not any(slot.site == site for slot in slots):
            raise InputError(f"The pattern {pattern!r} does not contain the site {site!r}.")
    if len(set(names)) < len(names) or not all(slot.amount for slot in slots):
        raise InputError(
            f"In {pattern!r}, a site is repeated or has an amount of 0. Share a site with primes, "
            "as in A2BB'O6."
        )
    return slots


def _count(slots: list[_Slot], sites: Mapping[str, pd.DataFrame]) -> int:
    count = 1
    for site, table in sites.items():
        amounts = [slot.amount for slot in slots if slot.site == site]
        if len(table) < len(amounts):
            raise InputError(f"Site {site!r} needs {len(amounts)} elements, but has {len(table)}.")
        orders = math.prod(map(math.factorial, Counter(amounts).values()))
        count *= math.perm(len(table), len(amounts)) // orders
    return count


def _occupations(members: int, amounts: Sequence[float]) -> np.ndarray:
    """The ways to fill a site, one column each. Slots of equal amount take elements in order."""
    ways = np.zeros((0, 1), dtype=np.intp)
    for slot, amount in enumerate(amounts):
        allowed = np.ones((ways.shape[1], members), dtype=bool)
        for earlier, other in zip(ways, amounts[:slot], strict=True):
            compare = np.less if other == amount else np.not_equal
            allowed &= compare(earlier[:, None], np.arange(members))
        kept, added = np.nonzero(allowed)
        ways = np.vstack([ways[:, kept], added])
    return ways


def _mixed(
    site: str, table: pd.DataFrame, ways: np.ndarray, amounts: np.ndarray, rules: Mapping[str, Rule]
) -> np.ndarray:
    """A site's features, one row per column of its table and one column per way to fill it."""
    columns = Columns(table)
    try:
        values = columns.numbers(columns.names, gaps=True)
    except InputError as error:
        raise InputError(f"Site {site!r}: {error}") from None
    if len(ways) == 1:
        return values[:, ways[0]]
    mixed = np.empty((len(values), ways.shape[1]))
    with np.errstate(all="ignore"):  # Where a rule has no value, `rank` flags the candidate.
        for row, name in enumerate(columns.names):
            mixed[row] = rules[name](values[row][ways], amounts / amounts.sum())
    return mixed


def _compose(
    pattern: str, slots: list[_Slot], sites: Mapping[str, pd.DataFrame], rules: Mapping[str, Rule]
) -> pd.DataFrame:
    """Fill each site on its own, then combine the sites in every way."""
    own = {site: [slot for slot in slots if slot.site == site] for site in sites}
    ways = {site: _occupations(len(sites[site]), [s.amount for s in own[site]]) for site in sites}
    picks = np.indices([way.shape[1] for way in ways.values()]).reshape(len(sites), -1)
    blocks = []
    symbols: dict[_Slot, np.ndarray] = {}
    for (site, table), pick in zip(sites.items(), picks, strict=True):
        amounts = np.array([slot.amount for slot in own[site]])
        blocks.append(_mixed(site, table, ways[site], amounts, rules).take(pick, axis=1))
        members = np.array([str(member) for member in table.index], dtype=object)
        symbols |= dict(zip(own[site], members[ways[site][:, pick]], strict=True))
    headers = [header for table in sites.values() for header in table]
    index = pd.Index(_formulas(pattern, slots, symbols), name="material")
    return pd.DataFrame(np.vstack(blocks).T, index, headers, copy=False)


def _formulas(pattern: str, slots: list[_Slot], symbols: Mapping[_Slot, np.ndarray]) -> list[str]:
    pieces: list[Iterable[str]] = []
    done = 0
    for slot in slots:
        pieces += [itertools.repeat(pattern[done : slot.start]), symbols[slot].tolist()]
        done = slot.start + len(slot.name)
    return list(map("".join, zip(*pieces, itertools.repeat(pattern[done:]), strict=False)))
