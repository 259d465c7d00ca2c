"""Spreads the shards of a step over an executor's workers."""

import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .._engine import core, resolve_threads
from .space import SpaceSpec
from .steps import Step

# A shard is about this much work for one core, within these counts.
SHARD_SECONDS = 5.0
FEWEST_SHARDS, MOST_SHARDS = 8, 20_000
# Two searches can share a worker without rebuilding their spaces by turns.
SPACES_KEPT = 2

_spaces: dict[str, "core.Space"] = {}
_building = threading.Lock()
_this_thread = threading.local()


@dataclass(frozen=True)
class Source:
    """What a worker needs in order to build the space, and the name under which it keeps it."""

    spec: SpaceSpec
    cache_bytes: int
    n_jobs: int
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    def space(self) -> "core.Space":
        with _building:
            if self.name not in _spaces:
                while len(_spaces) >= SPACES_KEPT:
                    del _spaces[next(iter(_spaces))]
                _spaces[self.name] = self.spec.build(self.cache_bytes, resolve_threads(self.n_jobs))
            return _spaces[self.name]


@dataclass(frozen=True)
class Cluster:
    executor: Executor
    source: Source

    def shards(self, step: Step, job: "core.Job", done: int, seconds: float) -> Iterator[int]:
        """Run the items from `done` on into `job`, yielding how many of the first are finished."""
        count = int(np.clip(seconds / SHARD_SECONDS, FEWEST_SHARDS, MOST_SHARDS))
        edges = sorted({done + (job.items - done) * k // count for k in range(count + 1)})
        # Dask looks inside arguments, but not inside a partial.
        work = partial(_run_shard, self.source, step, uuid.uuid4().hex)
        waiting = {self.executor.submit(work, *shard): shard for shard in pairwise(edges)}
        ends: dict[int, int] = {}
        try:
            for future in as_completed(waiting):
                job.absorb(future.result())
                begin, ends[begin] = waiting.pop(future)
                while done in ends:
                    done = ends.pop(done)
                yield done
        finally:
            for future in waiting:
                future.cancel()


def _run_shard(source: Source, step: Step, name: str, begin: int, end: int) -> NDArray[np.int64]:
    """The job outlives the shard, so that the worker's bar keeps rising from one to the next."""
    threads = resolve_threads(source.n_jobs)
    if getattr(_this_thread, "name", None) != name:
        _this_thread.name = _this_thread.job = None  # Free the last job before making this one.
        _this_thread.job, _this_thread.name = step.job(source.space(), threads), name
    job: core.Job = _this_thread.job
    job.run(begin, end, threads)
    return job.state()
