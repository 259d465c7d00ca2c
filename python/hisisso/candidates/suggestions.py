"""The next candidates to measure."""

import math
from contextlib import suppress
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import erfcx, ndtr

from .._parameters import whole
from ..errors import InputError, notify
from ..model import Ensemble, Model, model_of
from ..model.calibration import linked
from ..model.inputs import leaves_of, read_inputs
from ..tables.columns import Array, Columns
from .forecast import candidate_table, forecast, known_rows, predictor_of, repeats, with_units

Goal = Literal["highest", "lowest"] | float

# The share of rows within one standard deviation.
_ONE_SIGMA = 0.68
# A pick makes those near it less worth measuring, up to this share of the typical distance.
_REACH = 0.15
# A batch comes from this many of the most promising candidates.
_SHORTLIST = 20_000


def suggest(
    model: Any, candidates: Any, n: int = 5, *, goal: Goal = "highest", measured: Any = None
) -> pd.DataFrame:
    """Pick the next candidates to measure.

    Each is weighed by its expected improvement on the best training row, or for a target value by
    its chance to hit it. Its prediction is the mean of the model's and the folds' formulas, and
    its uncertainty their disagreement together with the held-out error. A pick then counts against
    its near-twins. Training rows are left out, and so are candidates without a prediction.

    Parameters
    ----------
    model
        A fitted regressor, a `Model` or an `Ensemble`, with one target.
    candidates
        A table with the columns that it uses, or for a model of compositions a list of formulas.
    n
        The size of the batch.
    goal
        "highest", "lowest", or the value to hit, in the target's unit.
    measured
        A table of further rows to leave out, such as those that are being measured now.

    Returns
    -------
    DataFrame
        The picks, the most promising first, under their labels and with the columns of `rank`.
    """
    predictor, count = predictor_of(model), whole("n", n, 1)
    formula = model_of(predictor)
    if formula.heads and formula.heads.outputs:
        raise InputError("suggest needs a model of one numeric target.")
    rows = candidate_table(predictor, candidates)
    table, known = (
        with_units(forecast(predictor, rows), formula),
        known_rows(predictor, rows, measured),
    )
    open_rows = np.flatnonzero(~known & ~repeats(predictor, rows) & table.iloc[:, 0].notna())
    if not len(open_rows):
        raise InputError(f"None of the {len(rows):,} candidates is new and has a prediction.")
    members = _usable_members(predictor, rows)
    worth = _log_worth(predictor, members, rows, _checked(goal))[open_rows]
    shortlist = np.argsort(-worth, kind="stable")[: max(_SHORTLIST, count)]
    places = _places([formula, *members], rows)[open_rows[shortlist]]
    picks = open_rows[shortlist][_spread_out(worth[shortlist], places, count)]
    if len(picks) < count:
        notify(f"Only {len(picks)} of the candidates are new, distinct and have a prediction.")
    chosen = table.drop(columns="undefined").iloc[picks]
    chosen.insert(0, "rank", np.arange(1, len(picks) + 1), allow_duplicates=True)
    return chosen


def _checked(goal: Any) -> Goal:
    if goal in ("highest", "lowest") or (isinstance(goal, Real) and math.isfinite(goal)):
        return goal  # type: ignore[no-any-return]
    raise InputError(f"goal must be 'highest', 'lowest' or a number, not {goal!r}.")


def _usable_members(predictor: Model | Ensemble, rows: Columns) -> list[Model]:
    """A fold's formula may read columns that the candidates lack."""
    if isinstance(predictor, Ensemble):
        return list(predictor.members)
    usable = []
    for member in predictor.trust.committee if predictor.trust else ():
        with suppress(InputError):
            member.inputs(rows)
            usable.append(member)
    return usable


def _log_worth(
    predictor: Model | Ensemble, members: list[Model], rows: Columns, goal: Goal
) -> Array:
    model, trust = model_of(predictor), predictor.trust
    calibration = trust.calibration if trust else None
    knee = calibration.knee if calibration else None
    # A constant would only water the folds' formulas down.
    voters = [model, *members] if model.dimension or not members else members
    votes = np.array([each.scores(rows)[:, 0] for each in voters])
    ends = linked(np.array((trust and trust.targets) or [np.nanmin(votes), np.nanmax(votes)]), knee)
    # Beyond the targets' own range again, a formula says no more than "far".
    votes = linked(votes, knee).clip(*ends + np.ptp(ends) * np.array([-1, 1]))
    votes = np.ma.masked_invalid(votes)
    centre = votes.mean(axis=0).filled(ends.mean())
    if calibration and math.isfinite(factor := calibration.factor(_ONE_SIGMA)):
        noise = factor * np.interp(centre, calibration.levels, calibration.scales)
    else:
        notify("The model's test error is unknown, so all candidates count as equally uncertain.")
        noise = np.ptp(ends) / 10
    spread = np.hypot(votes.std(axis=0).filled(0), noise).clip(1e-9 * np.abs(ends).max() or 1)
    if isinstance(goal, str):
        gain = centre - ends[1] if goal == "highest" else ends[0] - centre
        return np.asarray(np.log(spread) + _log_improvement(gain / spread))
    return np.asarray(-np.log(spread) - ((centre - linked(np.array(goal), knee)) / spread) ** 2 / 2)


def _log_improvement(z: Array) -> Array:
    """ln E[max(z + e, 0)] for a standard normal e, which must not underflow far below zero."""
    low, high = np.clip(z, -1e6, 0), np.maximum(z, 0)
    tail = np.log((1 + low * math.sqrt(math.pi / 2) * erfcx(-low / math.sqrt(2))).clip(1e-300))
    below = tail - low**2 / 2 - math.log(2 * math.pi) / 2
    above = np.log(high * ndtr(high) + np.exp(-(high**2) / 2) / math.sqrt(2 * math.pi))
    return np.asarray(np.where(z < 0, below, above))


def _places(models: list[Model], rows: Columns) -> Array:
    """The candidates in all features that are known to matter, scaled to lie about 1 apart."""
    leaves = list({e.name: e for e in leaves_of(d for m in models for d in m.descriptors)}.values())
    values = pd.DataFrame(read_inputs(rows, leaves).evaluate(leaves).T)
    if not leaves:
        values = rows.frame.select_dtypes("number")
    scores = ((values - values.mean()) / values.std()).fillna(0.0).to_numpy()
    return np.asarray(scores / math.sqrt(2 * max(scores.shape[1], 1)))


def _spread_out(worth: Array, places: Array, count: int) -> list[int]:
    worth, picks = worth.copy(), list[int]()
    while len(picks) < count and np.isfinite(worth).any():
        picks.append(pick := int(np.argmax(worth)))
        distances = ((places - places[pick]) ** 2).sum(axis=1) / _REACH**2
        worth += np.log(-np.expm1(-distances / 2).clip(max=-1e-100))
        worth[pick] = -np.inf
    return picks
