"""`nested_cv` and `compare`, which are one procedure for one estimator and for several."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from .._defaults import FOLDS
from ..chemistry.compositions import as_formula_table
from ..errors import InputError, UndefinedWarning, each_notice_once, notify
from ..estimation.arguments import as_table, read_weights, target_table, without_target
from ..estimation.folds import splits
from ..estimation.problem import Problem
from ..running.context import Context
from ..running.pool import Pool
from ..running.resources import Resources
from ..tables.columns import Columns, free_name
from .elements import ElementSplit
from .entrants import read_variants
from .extrapolation import ExtrapolationSplit
from .nesting import Entrant, Fold
from .results import Comparison, Validation

_NAN_SCORES = "its test scores are NaN. The summary's test_rmse_defined covers the other rows."


def nested_cv(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = FOLDS,
    inner_cv: Any = FOLDS,
    param_grid: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
    verbose: bool = False,
) -> Validation:
    """Test errors of a model whose size is chosen inside each training set.

    The inner folds choose the dimension and, for a hierarchy, the last stage, up to those that
    the estimator is set to; for genetic programming, the place on the front. One fit serves all
    of them, so five folds by five take 30 fits.

    Parameters
    ----------
    estimator : regressor or classifier
        Any of scikit-learn's kind. It is cloned for each fit.
    X, y : DataFrame or array, and Series or array
        The table and one target.
    cv : int, splitter, or iterable of (train, test) positions
        The outer splits. A number means that many shuffled folds, each with its share of every
        class.
    inner_cv : int, splitter or None
        The splits of each training set. With None, the estimator's own `model_` is tested.
    param_grid : dict of lists, optional
        Further settings to choose between, such as ``{"rung": [1, 2]}``, or for a hierarchy
        ``{"estimator__rung": [1, 2]}``. Each one takes inner fits of its own.
    groups : array, optional
        A label for each row, such as its A element, given to both splitters. A number of folds
        then keeps each group whole. By default it keeps rows with equal features together.
    sample_weight : array, optional
        Weights for the fits and for RMSE, MAE and R².
    random_state : int or None
        Seeds the shuffled folds, and any estimator that has no seed of its own.
    n_jobs : int, optional
        The threads that all fits share; by default all cores. With an executor, those of each fit;
        by default the estimator's own `n_jobs`, or else one.
    executor : concurrent.futures.Executor, optional
        Runs the fits, for example on MPI ranks or Dask workers. The answer is the same.
    checkpoint : path, optional
        A folder that keeps finished work. The same call resumes from it; another is refused.
    progress : callable, optional
        Called with the number of finished fits and their total.
    verbose : bool
        Show one progress bar for all fits, as a verbose estimator does too.

    Returns
    -------
    Validation
    """
    name = type(estimator).__name__
    return compare(
        {name: estimator},
        X,
        y,
        cv=cv,
        inner_cv=inner_cv,
        param_grids={name: param_grid},
        groups=groups,
        sample_weight=sample_weight,
        random_state=random_state,
        n_jobs=n_jobs,
        executor=executor,
        checkpoint=checkpoint,
        progress=progress,
        verbose=verbose,
    )[name]


def compare(
    estimators: Mapping[str, Any] | Sequence[Any],
    X: Any,
    y: Any,
    *,
    cv: Any = FOLDS,
    inner_cv: Any = None,
    param_grids: Mapping[str, Any] | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
    verbose: bool = False,
) -> Comparison:
    """Training and test errors of several estimators on the same splits.

    A column that is any estimator's `task` or `Transfer` column is withheld from the others,
    unless their `features` or formula names it.

    Parameters
    ----------
    estimators : dict of estimators by name, or a list of them
        Any scikit-learn regressors, or any classifiers.
    inner_cv : int or splitter, optional
        Also validates inside each training set, which chooses each model as `nested_cv` does and
        adds validation scores.
    param_grids : dict, optional
        A `param_grid` for some of the estimators, by name. It needs `inner_cv`.
    X, y, cv, groups, sample_weight, random_state, n_jobs, executor, checkpoint, progress, verbose
        As in `nested_cv`.

    Returns
    -------
    Comparison
    """
    resources = Resources(checkpoint=checkpoint, executor=executor)
    with each_notice_once(), Context() as context:
        context = context.narrowed(n_jobs, resources, verbose, random_state)
        named = _by_name(estimators)
        source = next(filter(None, (getattr(e, "composition", None) for e in named.values())), None)
        table, target = _without_target(as_table(as_formula_table(X, source)), y)
        weights = read_weights(sample_weight, table)
        tried = read_variants(named, param_grids or {}, table, target, weights, groups)
        entrants = [Entrant(n, *each, target.headers[0]) for n, each in enumerate(tried.items(), 1)]
        if inner_cv is None and any(len(entrant.variants) > 1 for entrant in entrants):
            raise InputError("A grid of settings needs inner_cv to choose between them.")
        problems = [variant.problem for entrant in entrants for variant in entrant.variants]
        folds = _folds(problems, cv, inner_cv, random_state)
        total = sum(
            1 + len(each.variants) * len(each.inner(fold)) for each in entrants for fold in folds
        )
        store = context.checkpoint(entrants, folds, table.frame, random_state)
        result = _run(entrants, folds, Pool(context, total, store, progress))
    _warn_of_undefined(result)
    return result


def _without_target(table: Columns, y: Any) -> tuple[Columns, Columns]:
    names, target = without_target(table.names, table, target_table(y, table))
    kept = Columns(table.among(names), lines=table.lines) if len(names) < table.width else table
    return kept, target


def _run(entrants: list[Entrant], folds: list[Fold], pool: Pool) -> Comparison:
    variants = (each for e in entrants for each in zip(*map(e.inner_fits, folds), strict=True))
    pool.run([fit for variant in variants for fits in variant for fit in fits])
    chosen = {e: {fold: e.select(fold, pool.outcomes) for fold in folds} for e in entrants}
    pool.run([e.final_fit(fold, chosen[e][fold][1]) for e in entrants for fold in folds])
    return Comparison(tuple(e.result(chosen[e], pool.outcomes) for e in entrants))


def _by_name(estimators: Any) -> dict[str, Any]:
    if not isinstance(estimators, Mapping | list | tuple) or not estimators:
        raise InputError("estimators must be a dict of regressors by name, or a list of them.")
    if isinstance(estimators, Mapping):
        return {str(name): estimator for name, estimator in estimators.items()}
    named: dict[str, Any] = {}
    for estimator in estimators:
        named[free_name(type(estimator).__name__, named)] = estimator
    return named


def _folds(problems: list[Problem], cv: Any, inner_cv: Any, seed: int | None) -> list[Fold]:
    """The splits that all share. Rows count as equal if they are so for every estimator."""
    if not (inner_cv is None or isinstance(inner_cv, Integral) or hasattr(inner_cv, "split")):
        raise InputError("inner_cv must be a number of folds, a splitter or None.")
    inputs = tuple(dict.fromkeys(name for problem in problems for name in problem.inputs))
    source = next((problem.composition for problem in problems if problem.composition), None)
    whole = max(problems, key=lambda each: each.task is not None)
    whole = replace(whole, inputs=inputs, composition=source)
    labels = cv.held_out(whole.frame()) if isinstance(cv, ElementSplit) else []
    labels, folds = list(cv.parts) if isinstance(cv, ExtrapolationSplit) else labels, []
    for number, (train, test) in enumerate(splits(whole, _on_samples(cv, whole), seed, "cv"), 1):
        inner = []
        if inner_cv is not None:
            inner = splits(whole.take(train), inner_cv, seed, "inner_cv", at_most=True)
        label = labels[number - 1] if labels else number
        folds.append(Fold(number, label, (train, test), [(train[a], train[b]) for a, b in inner]))
    return folds


def _on_samples(cv: Any, problem: Problem) -> Any:
    """Splits that are given as positions in the table, without the rows that were left out."""
    listed = cv.split() if isinstance(cv, PredefinedSplit) else cv
    if len(problem.rows) == len(problem.table) or not isinstance(listed, Iterable):
        return cv
    positions = np.arange(len(problem.table))
    return [
        [np.flatnonzero(np.isin(problem.rows, positions[part])) for part in pair] for pair in listed
    ]


def _warn_of_undefined(result: Comparison) -> None:
    for name, each in result.items():
        if count := each.folds["undefined"].sum():
            first = each.predictions.index[
                each.predictions["predicted"].replace([np.inf, -np.inf], np.nan).isna()
            ]
            counted = "they count as wrong." if each.held_out.problem.classes else _NAN_SCORES
            notify(
                f"{name!r} has no prediction for {count} test row(s), the first being "
                f"{first.tolist()[0]!r}, so {counted}",
                UndefinedWarning,
            )
