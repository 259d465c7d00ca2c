"""Runs fits side by side or on an executor, and keeps finished ones in a checkpoint."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any

from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from .._engine import resolve_threads
from .._nested import estimators_in, use_subfolder
from ..checkpoint import Checkpoint
from .fits import Fit, Outcome

# A longer fit keeps all cores busy by itself, may need the whole memory budget, and must be on the
# main thread to be interrupted.
SMALL_FIT_SECONDS = 1.0

Finished = Iterator[tuple[Fit, Outcome]]


@dataclass
class Runner:
    """Where and how the fits of one validation run. `total` is their number, for `progress`."""

    total: int
    n_jobs: int | None = None
    executor: Executor | None = None
    checkpoint: Checkpoint | None = None
    progress: Callable[[int, int], object] | None = None
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def run(self, fits: Sequence[Fit]) -> None:
        """Add the outcome of each fit to `outcomes`."""
        for fit in fits:
            if self.checkpoint and (outcome := Outcome.load(self.checkpoint, fit.name)):
                self._record(fit, outcome)
        pending = [fit for fit in fits if fit.name not in self.outcomes]
        for fit, outcome in self._finish(pending):
            if self.checkpoint:
                outcome.save(self.checkpoint, fit.name)
            self._record(fit, outcome)

    def _record(self, fit: Fit, outcome: Outcome) -> None:
        self.outcomes[fit.name] = outcome
        if self.progress:
            self.progress(len(self.outcomes), self.total)

    def _finish(self, fits: list[Fit]) -> Finished:
        if self.executor is not None:
            threads = None if self.n_jobs is None else resolve_threads(self.n_jobs)
            yield from _submit(self.executor, [self._prepared(fit, threads) for fit in fits])
            return
        for _, alike in groupby(fits, key=lambda fit: id(fit.estimator)):
            yield from self._locally(list(alike), resolve_threads(self.n_jobs))

    def _locally(self, fits: list[Fit], threads: int) -> Finished:
        """Time the first fit on all threads; if it is small, run the rest side by side."""
        started = time.perf_counter()
        yield fits[0], self._prepared(fits[0], threads).run()
        small = time.perf_counter() - started < SMALL_FIT_SECONDS
        rest = fits[1:]
        workers = min(threads, len(rest)) if small or not _threaded(fits[0].estimator) else 1
        if workers <= 1:
            yield from ((fit, self._prepared(fit, threads).run()) for fit in rest)
            return
        share, pools = threads // workers, ThreadpoolController()
        limit_openmp = partial(pools.limit, limits=share, user_api="openmp")
        with (
            pools.limit(limits=share, user_api="blas"),
            ThreadPoolExecutor(workers, initializer=limit_openmp) as pool,
        ):
            yield from _submit(pool, [self._prepared(fit, share) for fit in rest])

    def _prepared(self, fit: Fit, threads: int | None) -> Fit:
        """The fit with its own copy of the estimator, checkpoint folder and share of threads."""
        estimator = clone(fit.estimator)
        if threads is not None:
            for inner in _threaded(estimator):
                inner.n_jobs = min(threads, resolve_threads(inner.n_jobs or threads))
        for inner in estimators_in(estimator):
            if _is_ours(inner) and hasattr(inner, "resources"):
                inner.resources = self._resources(inner.resources)
        use_subfolder(estimator, fit.name)
        return replace(fit, estimator=estimator)

    def _resources(self, resources: Any) -> Any:
        from ..sisso import Resources

        resources = resources or Resources()
        if self.checkpoint and resources.checkpoint is None:
            resources = replace(resources, checkpoint=self.checkpoint.folder)
        # An executor cannot travel to a worker, and one that waited for its own pool could hang.
        return resources if self.executor is None else replace(resources, executor=None)


def _is_ours(estimator: Any) -> bool:
    return any(kind.__module__.startswith("hisisso.") for kind in type(estimator).__mro__)


def _threaded(estimator: Any) -> list[Any]:
    """The estimators within that use several threads: for scikit-learn's, None means one."""
    return [
        inner
        for inner in estimators_in(estimator)
        if hasattr(inner, "n_jobs") and (inner.n_jobs is not None or _is_ours(inner))
    ]


def _submit(executor: Executor, fits: list[Fit]) -> Finished:
    # Dask merges calls that look equal, and looks inside arguments but not inside a partial.
    futures = {executor.submit(partial(_run, fit), uuid.uuid4().hex): fit for fit in fits}
    try:
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        for future in futures:
            future.cancel()


def _run(fit: Fit, ticket: str) -> Outcome:
    return fit.run()
