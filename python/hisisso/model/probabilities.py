"""From class scores to probabilities, by one temperature, which keeps the likeliest class."""

import numpy as np

from ..tables.columns import Array

# A score this far behind the leader is certain enough, and a pole must not outvote a majority.
_FARTHEST = 10.0


def likeliest(scores: Array) -> Array:
    """Each row's class with the largest score, or NaN if the scores are undefined."""
    undefined = ~np.isfinite(scores.max(axis=1))
    return np.where(undefined, np.nan, np.nan_to_num(scores).argmax(axis=1))


def behind(scores: Array) -> Array:
    """How far each score trails its row's largest, compressed. An absent class stays -inf."""
    with np.errstate(invalid="ignore"):
        return np.asarray(
            _FARTHEST * np.arcsinh((scores - scores.max(axis=1, keepdims=True)) / _FARTHEST)
        )


def probabilities(scores: Array, temperature: float) -> Array:
    odds = np.exp(behind(scores) / temperature)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def fitted_temperature(scores: Array, codes: Array, weights: Array) -> float:
    """The one under which the true classes are likeliest.

    As in Platt's method the truth is a little blurred, so that few rows give no certainty.
    """
    from scipy.optimize import minimize_scalar

    truth = codes[:, None] == np.arange(scores.shape[1])
    usable = np.isfinite(scores[truth]) & ~np.isnan(scores).any(axis=1)
    if not (usable & (weights > 0)).any():
        return 1.0
    scores, truth, shares = scores[usable], truth[usable], weights[usable] / weights[usable].sum()
    blur = 1 / (len(scores) + 2) * np.isfinite(scores)
    targets = (truth + blur) / (truth + blur).sum(axis=1, keepdims=True)

    def loss(log_temperature: float) -> float:
        found = probabilities(scores, np.exp(log_temperature)).clip(1e-300)
        return float(-shares @ (targets * np.log(found)).sum(axis=1))

    best = minimize_scalar(loss, bounds=(-7, 12), method="bounded")
    return float(np.exp(best.x))


def vote(scores: Array) -> Array:
    """One score from several members', of shape (members, rows, classes); NaN is no vote."""
    ballots = np.ma.masked_invalid([behind(each).clip(-_FARTHEST) for each in scores])
    return np.asarray(ballots.mean(axis=0).filled(np.nan))
