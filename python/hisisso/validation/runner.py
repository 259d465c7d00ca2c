"""Runs fits side by side or on an executor, and keeps finished ones in a checkpoint."""

import threading
import time
import uuid
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from .._engine import resolve_threads
from ..errors import InputError
from ..estimation.nested import estimators_in, use_subfolder
from ..estimation.parameters import group
from ..running.checkpoint import Checkpoint
from ..running.progress import stop_on
from .fits import Job, Outcome

# A longer fit keeps all cores busy by itself, and may need the whole memory budget.
SMALL_FIT_SECONDS = 1.0

Finished = Generator[tuple[Job, Outcome], None, None]


@dataclass
class Runner:
    """Where and how a set of fits runs. `total` is their number, for `progress`."""

    total: int
    n_jobs: int | None = None
    executor: Executor | None = None
    checkpoint: Checkpoint | None = None
    progress: Callable[[int, int], object] | None = None
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def run(self, fits: Sequence[Job]) -> None:
        """Add the outcome of each fit to `outcomes`."""
        for fit in fits:
            if self.checkpoint and (outcome := Outcome.load(self.checkpoint, fit.name)):
                self._record(fit, outcome)
        pending = [fit for fit in fits if fit.name not in self.outcomes]
        with closing(self._finish(pending)) as finished:
            for fit, outcome in finished:
                if self.checkpoint:
                    outcome.save(self.checkpoint, fit.name)
                self._record(fit, outcome)

    def _record(self, fit: Job, outcome: Outcome) -> None:
        self.outcomes[fit.name] = outcome
        if self.progress:
            self.progress(len(self.outcomes), self.total)

    def _finish(self, fits: list[Job]) -> Finished:
        if self.executor is not None:
            threads = None if self.n_jobs is None else resolve_threads(self.n_jobs)
            yield from _submit(self.executor, [self._prepared(fit, threads) for fit in fits])
            return
        for _, alike in groupby(fits, key=lambda fit: id(fit.estimator)):
            yield from self._locally(list(alike), resolve_threads(self.n_jobs))

    def _locally(self, fits: list[Job], threads: int) -> Finished:
        """Time the first fit on all threads; if it is small, run the rest side by side."""
        started = time.perf_counter()
        yield fits[0], self._prepared(fits[0], threads).run()
        small = time.perf_counter() - started < SMALL_FIT_SECONDS
        rest = fits[1:]
        workers = min(threads, len(rest)) if small or not _threaded(fits[0].estimator) else 1
        if workers > 1:
            # A fit refused its share of the memory may do with all of it. Other faults come again.
            with suppress(InputError):
                share = threads // workers
                shared = [self._prepared(fit, share, workers) for fit in rest]
                yield from _side_by_side(shared, workers, share)
        for fit in rest:
            if fit.name not in self.outcomes:
                yield fit, self._prepared(fit, threads).run()

    def _prepared(self, fit: Job, threads: int | None, at_once: int = 1) -> Job:
        """The fit with its own estimator, checkpoint folder, and share of threads and memory."""
        estimator = clone(fit.estimator)
        if threads is not None:
            limit_threads(estimator, threads)
        for inner in _threaded(estimator):
            inner.n_jobs = inner.n_jobs or 1  # An executor's workers may share a node.
        for inner in estimators_in(estimator):
            if _is_ours(inner) and hasattr(inner, "resources"):
                inner.resources = self._resources(inner.resources, at_once)
        use_subfolder(estimator, fit.name)
        return replace(fit, estimator=estimator)

    def _resources(self, resources: Any, at_once: int) -> Any:
        from ..sisso import Resources
        from ..sisso.machine import memory_budget

        resources = group("resources", resources, Resources)
        if folder := resources.checkpoint or (self.checkpoint and self.checkpoint.folder):
            # A worker may have another working directory.
            resources = replace(resources, checkpoint=Path(folder).absolute())
        if at_once > 1:
            resources = replace(resources, memory=max(1, int(memory_budget(resources) / at_once)))
        # An executor cannot travel to a worker, and one that waited for its own pool could hang.
        return resources if self.executor is None else replace(resources, executor=None)


def limit_threads(estimator: Any, threads: int) -> None:
    """Let no estimator within `estimator` use more threads than this."""
    for inner in _threaded(estimator):
        inner.n_jobs = min(threads, resolve_threads(inner.n_jobs or threads))


def _is_ours(estimator: Any) -> bool:
    return any(kind.__module__.startswith("hisisso.") for kind in type(estimator).__mro__)


def _threaded(estimator: Any) -> list[Any]:
    """The estimators within that use several threads: for scikit-learn's, None means one."""
    return [
        inner
        for inner in estimators_in(estimator)
        if hasattr(inner, "n_jobs") and (inner.n_jobs is not None or _is_ours(inner))
    ]


def _side_by_side(fits: list[Job], workers: int, threads: int) -> Finished:
    pools, stop = ThreadpoolController(), threading.Event()

    def start_thread() -> None:
        pools.limit(limits=threads, user_api="openmp")
        stop_on(stop)

    pool = ThreadPoolExecutor(workers, initializer=start_thread)
    try:
        with pools.limit(limits=threads, user_api="blas"):
            yield from _submit(pool, fits)
    except InputError:
        stop.set()
        pool.shutdown()  # What is tried next needs these fits' memory.
        raise
    finally:
        # Our own fits end within a shard's time. Those of other libraries cannot be stopped.
        stop.set()
        pool.shutdown(wait=False)


def _submit(executor: Executor, fits: list[Job]) -> Finished:
    # Dask merges calls that look equal, and looks inside arguments but not inside a partial.
    futures = {executor.submit(partial(_run, fit), uuid.uuid4().hex): fit for fit in fits}
    try:
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        for future in futures:
            future.cancel()


def _run(fit: Job, ticket: str) -> Outcome:
    return fit.run()
