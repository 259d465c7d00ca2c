"""`nested_cv` and `compare`, which are one procedure for one estimator and for several."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from .._columns import Columns, free_name
from ..errors import HisissoWarning, InputError, UndefinedWarning, notify, suggest
from ..running.checkpoint import Checkpoint
from .data import Data
from .entrants import hidden_columns, reserved_columns, variants
from .folds import Entrant, Fold
from .results import Comparison, Validation
from .runner import Runner
from .splits import ExtrapolationSplit, make_splits


def nested_cv(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    inner_cv: Any = 5,
    param_grid: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Validation:
    """Test errors of a model whose size is chosen inside each training set.

    The inner folds choose the dimension and, for a hierarchy, the last stage, up to those that
    the estimator is set to. One fit serves all of them, so five folds by five take 30 fits.

    Parameters
    ----------
    estimator : regressor
        Any scikit-learn regressor. It is cloned for each fit.
    X, y : DataFrame or array, and Series or array
        The table and one target.
    cv : int, splitter, or iterable of (train, test) positions
        The outer splits. A number means that many shuffled folds.
    inner_cv : int, splitter or None
        The splits of each training set. With None, the estimator's own `model_` is tested.
    param_grid : dict of lists, optional
        Further settings to choose between, such as ``{"rung": [1, 2]}``, or for a hierarchy
        ``{"estimator__rung": [1, 2]}``. Each one takes inner fits of its own.
    groups : array, optional
        A label for each row, such as its A element, given to both splitters. A number of folds
        then keeps each group whole.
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
    )[name]


def compare(
    estimators: Mapping[str, Any] | Sequence[Any],
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    inner_cv: Any = None,
    param_grids: Mapping[str, Any] | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Comparison:
    """Training and test errors of several estimators on the same splits.

    A column that is any estimator's `task` or `Transfer` column is withheld from the others,
    unless their `features` or formula names it.

    Parameters
    ----------
    estimators : dict of regressors by name, or a list of them
        Any scikit-learn regressors.
    inner_cv : int or splitter, optional
        Also validates inside each training set, which chooses each model as `nested_cv` does and
        adds validation scores.
    param_grids : dict, optional
        A `param_grid` for some of the estimators, by name. It needs `inner_cv`.
    X, y, cv, groups, sample_weight, random_state, n_jobs, executor, checkpoint, progress
        As in `nested_cv`.

    Returns
    -------
    Comparison
    """
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}. "
            "For Dask, give client.get_executor()."
        )
    data = Data.read(X, y, sample_weight, groups)
    entrants = _entrants(_by_name(estimators), param_grids or {}, data, random_state)
    if inner_cv is None and any(len(entrant.variants) > 1 for entrant in entrants):
        raise InputError("A grid of settings needs inner_cv to choose between them.")
    folds = _folds(data, cv, inner_cv, random_state)
    total = sum(1 + len(each.variants) * len(fold.inner) for each in entrants for fold in folds)
    store = None if checkpoint is None else Checkpoint(checkpoint, entrants, folds)
    with _each_warning_once():
        result = _run(entrants, folds, Runner(total, n_jobs, executor, store, progress))
    _warn_of_undefined(result)
    return result


def _run(entrants: list[Entrant], folds: list[Fold], runner: Runner) -> Comparison:
    runner.run([fit for entrant in entrants for fit in entrant.inner_fits(folds)])
    chosen = {e: {fold: e.select(fold, runner.outcomes) for fold in folds} for e in entrants}
    runner.run([e.final_fit(fold, chosen[e][fold]) for e in entrants for fold in folds])
    return Comparison(tuple(e.result(chosen[e], runner.outcomes) for e in entrants))


def _by_name(estimators: Any) -> dict[str, Any]:
    if not isinstance(estimators, Mapping | list | tuple) or not estimators:
        raise InputError("estimators must be a dict of regressors by name, or a list of them.")
    if isinstance(estimators, Mapping):
        return {str(name): estimator for name, estimator in estimators.items()}
    named: dict[str, Any] = {}
    for estimator in estimators:
        named[free_name(type(estimator).__name__, named)] = estimator
    return named


def _entrants(
    estimators: dict[str, Any], grids: Mapping[str, Any], data: Data, random_state: int | None
) -> list[Entrant]:
    for name in grids:
        if name not in estimators:
            raise InputError(f"param_grids: no estimator is {name!r}.{suggest(name, estimators)}")
    tried = {
        name: variants(name, e, grids.get(name), random_state) for name, e in estimators.items()
    }
    table = Columns(data.X)
    every = [variant.estimator for each in tried.values() for variant in each]
    reserved = {column for estimator in every for column in reserved_columns(estimator, table)}
    entrants = []
    for number, (name, each) in enumerate(tried.items(), 1):
        tables = [data.without(hidden_columns(v.estimator, reserved, table)) for v in each]
        entrants.append(Entrant(number, name, each, tables))
    return entrants


def _folds(data: Data, cv: Any, inner_cv: Any, random_state: int | None) -> list[Fold]:
    if not (inner_cv is None or isinstance(inner_cv, Integral) or hasattr(inner_cv, "split")):
        raise InputError("inner_cv must be a number of folds, a splitter or None.")
    outer = make_splits(cv, "cv", data.X, data.y, data.groups, random_state)
    folds = []
    for number, (train, test) in enumerate(outer, 1):
        part, inner = data.take(train), []
        if inner_cv is not None:
            inner = make_splits(inner_cv, "inner_cv", part.X, part.y, part.groups, random_state)
        label = cv.parts[number - 1] if isinstance(cv, ExtrapolationSplit) else number
        folds.append(Fold(number, label, train, test, [(train[a], train[b]) for a, b in inner]))
    return folds


@contextmanager
def _each_warning_once() -> Iterator[None]:
    """Every fold would repeat a notice about the table. Undefined rows are reported at the end."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", HisissoWarning)
        yield
    for category, text in dict.fromkeys((each.category, str(each.message)) for each in caught):
        if not issubclass(category, UndefinedWarning):
            notify(text, category)


def _warn_of_undefined(result: Comparison) -> None:
    for name, each in result.items():
        if count := each.folds["undefined"].sum():
            first = each.predictions.index[~(each.predictions["error"].abs() < float("inf"))]
            notify(
                f"{name!r} has no prediction for {count} test row(s), the first being "
                f"{first.tolist()[0]!r}, so its test scores are NaN. The summary's "
                "test_rmse_defined covers the other rows.",
                UndefinedWarning,
            )
