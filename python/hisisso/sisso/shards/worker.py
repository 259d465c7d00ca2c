"""A worker's side of a cluster: runs shards, and keeps the space and the job between them."""

import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ... import __version__
from ..._engine import core, resolve_threads
from ...errors import InputError
from ..space import SpaceSpec
from ..steps import Step

# No call reaches every worker to say that a search is over, so one left idle this long forgets it.
IDLE_SECONDS = 300.0

_TOKEN = uuid.uuid4().hex


def owner() -> str:
    """A name for this thread that no other has, on any node."""
    return f"{_TOKEN}-{os.getpid()}-{threading.get_ident()}"


def signature(space: "core.Space") -> str:
    """Recipes and items are numbers within a space, and mean nothing in one built otherwise."""
    return f"hisisso {__version__}, {space.stored:.0f} of {space.size:.0f} expressions stored"


@dataclass(frozen=True)
class Source:
    """What a worker needs in order to build the space, and the `signature` that it must have."""

    spec: SpaceSpec
    cache_bytes: int
    n_jobs: int
    signature: str

    def space(self) -> "core.Space":
        space = self.spec.build(self.cache_bytes, resolve_threads(self.n_jobs))
        if signature(space) != self.signature:
            raise InputError(
                f"A worker has {signature(space)}, but the search has {self.signature}. Give "
                "every node the same version of hisisso, and the same HISISSO_ISA."
            )
        return space


@dataclass(frozen=True)
class Shard:
    """Items of the step `name` in `search`. An `owner` runs one search at a time."""

    owner: str
    search: str
    name: str
    begin: int
    end: int
    source: Source | None = None
    step: Step | None = None


class Answer(NamedTuple):
    """Rows of a job's state, and who found them."""

    worker: str
    rows: NDArray[np.int64]


def run_shard(shard: Shard) -> Answer | None:
    """The shard's findings, or None if this worker lacks the data and the shard brings none."""
    with _shelf().opened(shard) as kept:
        job = kept.job(shard) if kept else None
        return Answer(owner(), job.run(shard)) if job else None


def release(name: str) -> None:
    """Forget what this process keeps for an owner."""
    _shelf().release(name)


class _Job:
    """It outlives a shard, so that the worker's bar keeps rising from one to the next."""

    def __init__(self, job: "core.Job", threads: int) -> None:
        self._job, self._threads = job, threads
        self._begun: set[int] = set()
        self._sent = np.empty(0, np.uint64)

    def run(self, shard: Shard) -> NDArray[np.int64]:
        """The rows that the shard added. One that comes twice lost its answer, and gets all."""
        repeated = shard.begin in self._begun
        self._begun.add(shard.begin)
        self._job.run(shard.begin, shard.end, self._threads)
        state = self._job.state()
        keys = pd.util.hash_pandas_object(pd.DataFrame(state), index=False).to_numpy()
        sent, self._sent = self._sent, keys
        return state if repeated else state[~np.isin(keys, sent)]


@dataclass(eq=False)
class _Kept:
    """One search's space, and each thread's job for the current step."""

    search: str
    source: Source
    users: int = 0
    timer: threading.Timer | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _space: "core.Space | None" = None
    _name: str = ""
    _step: Step | None = None
    _jobs: dict[int, _Job] = field(default_factory=dict)

    def job(self, shard: Shard) -> _Job | None:
        with self._lock:
            self._space = self._space or self.source.space()
            if shard.step and shard.name != self._name:
                self._name, self._step, self._jobs = shard.name, shard.step, {}
            if shard.name != self._name or self._step is None:
                return None
            space, step, jobs = self._space, self._step, self._jobs
        if (thread := threading.get_ident()) not in jobs:
            threads = resolve_threads(self.source.n_jobs)
            jobs[thread] = _Job(step.job(space, threads), threads)
        return jobs[thread]


class _Shelf:
    """What one process keeps: for each owner, its latest search."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, _Kept] = {}

    @contextmanager
    def opened(self, shard: Shard) -> Iterator[_Kept | None]:
        kept = self._take(shard)
        try:
            yield kept
        finally:
            if kept:
                self._put_back(shard.owner, kept)

    def release(self, name: str) -> None:
        with self._lock:
            if (kept := self._kept.pop(name, None)) and kept.timer:
                kept.timer.cancel()

    def _take(self, shard: Shard) -> _Kept | None:
        with self._lock:
            kept = self._kept.get(shard.owner)
            if kept and kept.timer and (kept.search == shard.search or shard.source):
                kept.timer.cancel()
            if kept is None or kept.search != shard.search:
                if shard.source is None:
                    return None
                kept = self._kept[shard.owner] = _Kept(shard.search, shard.source)
            kept.users += 1
            return kept

    def _put_back(self, name: str, kept: _Kept) -> None:
        with self._lock:
            kept.users -= 1
            if kept.users == 0 and self._kept.get(name) is kept:
                kept.timer = threading.Timer(IDLE_SECONDS, self.release, [name])
                kept.timer.daemon = True
                kept.timer.start()


_shelves: dict[int, _Shelf] = {}


def _shelf() -> _Shelf:
    # A forked child starts afresh: its parent's locks may be held, and its timers are gone.
    return _shelves.setdefault(os.getpid(), _Shelf())
