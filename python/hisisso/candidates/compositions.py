"""Every composition that fits a pattern of sites, with its features."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError, suggest
from ..tables.columns import Columns

MAX_CANDIDATES = 20_000_000

Mixer: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]
Mix: TypeAlias = str | Mixer | Mapping[str, str | Mixer]

_RULES: dict[str, Mixer] = {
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


def _rules(columns: Columns, mix: Mix) -> dict[str, Mixer]:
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
    site: str,
    table: pd.DataFrame,
    ways: np.ndarray,
    amounts: np.ndarray,
    rules: Mapping[str, Mixer],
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
    pattern: str, slots: list[_Slot], sites: Mapping[str, pd.DataFrame], rules: Mapping[str, Mixer]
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
