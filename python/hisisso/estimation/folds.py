"""The one fold maker. Rows that belong together are held out together."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from ..errors import InputError
from ..tables.columns import Rows
from .problem import Problem

Split = tuple[Rows, Rows]


def folds(
    problem: Problem, count: int, seed: Any, name: str, *, at_most: bool = False
) -> list[Split]:
    """The training and test samples of shuffled folds, each with its share of every class or task.

    A fold holds whole groups. Without `problem.groups`, rows with equal features are a group, since
    a test row whose twin was trained on tests nothing, and if those groups are few so are the
    folds. `at_most` allows that for given groups too. `name` opens an error message.
    """
    given = problem.groups is not None
    codes = pd.factorize(problem.group_keys(), sort=given)[0]
    groups = int(codes.max()) + 1
    kind, most = ("groups", groups) if given and not at_most else ("rows", len(codes))
    if not 2 <= count <= most:
        raise InputError(
            f"{name}: there must be at least 2 folds, and {count} need as many {kind}, but there "
            f"are {most}."
        )
    if groups < 2:
        raise InputError(f"{name}: all rows are in one group or have the same features.")
    count = min(count, groups)
    order, dealt = check_random_state(seed).permutation(groups), np.arange(groups) % count
    if (strata := problem.strata()) is None:
        dealt.sort()  # These are then the folds of scikit-learn's KFold and GroupKFold.
    else:
        first = np.unique(codes, return_index=True)[1]
        order = order[np.argsort(strata[first][order], kind="stable")]
    fold_of = dealt[np.argsort(order)][codes]
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(count)]


def splits(
    problem: Problem, cv: Any, seed: Any, name: str, *, at_most: bool = False
) -> list[Split]:
    """Those `folds` if `cv` is a number, and else the checked splits of a splitter or a list."""
    if isinstance(cv, Integral):
        return folds(problem, int(cv), seed, name, at_most=at_most)
    try:
        given = check_cv(cv).split(problem.frame(), problem.y, problem.groups)
        positions = np.arange(len(problem.y))
        found = [(positions[train], positions[test]) for train, test in given]
    except (ValueError, IndexError) as error:
        raise InputError(f"{name}: {error}") from None
    if not found or not all(len(train) and len(test) for train, test in found):
        raise InputError(f"{name} must give splits that have both training and test rows.")
    if any(np.intersect1d(train, test).size for train, test in found):
        raise InputError(f"{name} gives a split that tests on some of its training rows.")
    return found
