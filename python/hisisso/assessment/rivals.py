"""What a formula has to beat: the mean, a linear model and a forest, on the same folds."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV

from ..estimation.held_out import HeldOut
from ..estimation.problem import Problem
from ..model.calibration import linked, unlinked
from ..tables.columns import Array

FORMULA, MEAN, LINEAR, FOREST = "formula", "mean", "linear model", "random forest"
START, MAJORITY, LOGISTIC = "starting formula", "majority class", "logistic regression"
# A tree draws at most this many rows, and a split tries at most that many columns.
_TREES, _ROWS, _COLUMNS = 100, 2000, 32


def rivals_of(held_out: HeldOut, threads: int) -> dict[str, Array]:
    """Each rival's predictions of the held-out samples. They count errors as the formula does."""
    found: dict[str, list[Array]] = {}
    for train, test in held_out.splits:
        seen = held_out.problem.take(train).refilled()
        new = held_out.problem.take(test).with_primaries(seen.primaries)
        X, further = _standardised(_features(seen), _features(new))
        weights = None if seen.weights is None else seen.weights / seen.weights.mean()
        y, knee = linked(seen.y, held_out.knee), held_out.knee
        centre, scale = (0, 1) if seen.classes else _moments(y)
        for name, rival in _rivals(X, seen, threads).items():
            fitted = rival.fit(X, (y - centre) / scale, sample_weight=weights)
            predicted = centre + scale * _predicted(fitted, further)
            found.setdefault(name, []).append(unlinked(predicted, knee))
    return {name: np.concatenate(parts) for name, parts in found.items()}


def _rivals(X: Array, seen: Problem, threads: int) -> dict[str, Any]:
    (rows, columns), classes = X.shape, bool(seen.classes)
    rivals = {MAJORITY: DummyClassifier()} if classes else {MEAN: DummyRegressor()}
    if not columns:
        return rivals
    forest = (RandomForestClassifier if classes else RandomForestRegressor)(
        _TREES,
        max_features="sqrt" if classes else min(columns, _COLUMNS),
        max_samples=_ROWS if rows > _ROWS else None,
        n_jobs=threads,
        random_state=0,
    )
    linear = LogisticRegression(max_iter=2000) if classes else RidgeCV(np.logspace(-6, 4, 11))
    # Neither can be fitted to one class or one row.
    linear = linear if np.ptp(seen.y) else clone(*rivals.values())
    return rivals | {LOGISTIC if classes else LINEAR: linear, FOREST: forest}


def _predicted(fitted: Any, X: Array) -> Array:
    # Threads would add up the trees' predictions in a varying order.
    if hasattr(fitted, "n_jobs"):
        fitted.n_jobs = 1
    return np.asarray(fitted.predict(X))


def _features(problem: Problem) -> Array:
    codes = problem.task_codes
    tasks = [] if codes is None else [codes == k for k in range(len(problem.task_labels))]
    return np.vstack([problem.values, *tasks]).T


def _moments(values: Array) -> tuple[Array, Array]:
    centre = values.mean(axis=0)
    size = np.abs(values - centre).max(axis=0).clip(1e-300)
    spread = size * ((values - centre) / size).std(axis=0)
    return centre, np.where(spread > 0, spread, 1.0)


def _standardised(seen: Array, new: Array) -> tuple[Array, Array]:
    """Trees work in float32, which neither a far offset nor a far row may overwhelm."""
    centre, scale = _moments(seen)
    return (seen - centre) / scale, ((new - centre) / scale).clip(-1e30, 1e30)
