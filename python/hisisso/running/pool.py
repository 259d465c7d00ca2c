"""Runs whole fits side by side or on an executor, and keeps finished ones in a checkpoint."""

import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from threadpoolctl import ThreadpoolController

from .._openmp import stay_unbound
from ..errors import InputError
from ..model import Model, load
from ..tables.columns import Array
from .checkpoint import Checkpoint
from .context import Context

# A longer fit keeps all cores busy by itself, and may need the whole memory budget.
SMALL_FIT_SECONDS = 1.0

# One of a fit's models, as in (("stage", 2), ("dimension", 3)). Simpler models sort first.
Choice = tuple[tuple[str, int], ...]


def nearest(choice: Choice, offered: tuple[Choice, ...]) -> Choice:
    """`choice`, or where a search stopped short of it, the largest model that it reached."""
    return max((other for other in offered if other <= choice), default=min(offered))


@dataclass(frozen=True, eq=False)
class Outcome:
    """The test predictions of each of a fit's models, and of a kept one the training ones too."""

    choices: tuple[Choice, ...]
    test: Array
    train: Array | None = None
    models: tuple[Model, ...] = ()
    arrays: Mapping[str, Array] = field(default_factory=dict)  # Whatever else the task found.

    def save(self, checkpoint: Checkpoint, name: str) -> None:
        for number, model in enumerate(self.models):
            model.save(self._path(checkpoint, name, number))
        entry = {"choices": self.choices, "test": self.test, "train": self.train}
        checkpoint.save(name, {**self.arrays, **entry, "models": len(self.models)})

    @classmethod
    def load(cls, checkpoint: Checkpoint, name: str) -> Self | None:
        if (entry := checkpoint.load(name)) is None:
            return None
        choices = tuple(tuple((key, value) for key, value in c) for c in entry.pop("choices"))
        paths = (cls._path(checkpoint, name, number) for number in range(entry.pop("models")))
        models = tuple(each for each in map(load, paths) if isinstance(each, Model))
        return cls(choices, entry.pop("test"), entry.pop("train"), models, entry)

    @staticmethod
    def _path(checkpoint: Checkpoint, name: str, number: int) -> Path:
        return checkpoint.folder / (f"{name}-model-{number + 1}.json" if number else f"{name}.json")


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """One fit. `name` is its place in a checkpoint, and `description` is for errors."""

    name: str
    description: str
    learner: Any

    @abstractmethod
    def run(self, context: Context) -> Outcome: ...


Finished = Generator[tuple[Task, Outcome], None, None]


@dataclass
class Pool:
    """Runs `total` tasks over one or more calls. `counted` gets how many of them are done.

    `pace` is the seconds that a task is known to take on all threads.
    """

    context: Context
    total: int
    checkpoint: Checkpoint | None = None
    counted: Callable[[int, int], object] | None = None
    pace: float | None = None
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    _parts: dict[str, Context] = field(default_factory=dict)

    def run(self, tasks: Sequence[Task]) -> None:
        """Add the outcome of each task to `outcomes`."""
        self._count()
        for task in tasks:
            self._parts[task.name] = self.context.part(task.name, self.total - len(self._parts))
            if self.checkpoint and (outcome := Outcome.load(self.checkpoint, task.name)):
                self._record(task, outcome)
        with closing(self._finish([t for t in tasks if t.name not in self.outcomes])) as finished:
            for task, outcome in finished:
                if self.checkpoint:
                    outcome.save(self.checkpoint, task.name)
                self._record(task, outcome)

    def _record(self, task: Task, outcome: Outcome) -> None:
        self.outcomes[task.name] = outcome
        self._count()
        self._parts[task.name].report(1.0, "")
        if self.counted:
            self.counted(len(self.outcomes), self.total)

    def _count(self) -> None:
        self.context.progress.caption = f"{len(self.outcomes)} of {self.total} fits"

    def _finish(self, tasks: list[Task]) -> Finished:
        resources = self.context.resources
        if resources.executor is None:
            for _, alike in groupby(tasks, key=lambda task: id(task.learner)):
                yield from self._locally(list(alike))
            return
        # A worker may share its node, and may have another working directory.
        folder = resources.checkpoint and Path(resources.checkpoint).absolute()
        moved = replace(resources, checkpoint=folder, executor=None)
        remote = {"n_jobs": self.context.n_jobs or 1, "resources": moved, "on_worker": True}
        yield from self._submit(resources.executor, tasks, **remote)

    def _locally(self, tasks: list[Task]) -> Finished:
        """Small fits run side by side. Without a `pace`, the first is timed on all threads."""
        (first, *rest), pace, started = tasks, self.pace, time.perf_counter()
        if pace is None:
            yield first, _run(first, self._parts[first.name])
            pace = time.perf_counter() - started
        else:
            rest = tasks
        workers = min(self.context.threads, len(rest))
        if workers > 1 and (pace < SMALL_FIT_SECONDS or not first.learner.supports().threads):
            # A fit refused its share of the memory may do with all of it. Other faults come again.
            with suppress(InputError):
                yield from self._side_by_side(rest, workers)
        for task in rest:
            if task.name not in self.outcomes:
                yield task, _run(task, self._parts[task.name])

    def _side_by_side(self, tasks: list[Task], workers: int) -> Finished:
        context, libraries, stop = self.context, ThreadpoolController(), threading.Event()
        threads = context.threads // workers
        share = {"n_jobs": threads, "capped": True, "sharing": context.sharing * workers}
        pool = ThreadPoolExecutor(workers, initializer=partial(_prepare, libraries, threads))
        try:
            with libraries.limit(limits=threads):
                yield from self._submit(pool, tasks, **share, stops=(*context.stops, stop))
        except InputError:
            stop.set()
            pool.shutdown()  # What is tried next needs these fits' memory.
            raise
        finally:
            # Our own fits end within a shard's time. Those of other libraries cannot be stopped.
            stop.set()
            pool.shutdown(wait=False)

    def _submit(self, executor: Executor, tasks: list[Task], **changes: Any) -> Finished:
        # Dask merges calls that look equal, and looks inside arguments but not inside a partial.
        calls = (partial(_run, task, replace(self._parts[task.name], **changes)) for task in tasks)
        futures = {
            executor.submit(call, uuid.uuid4().hex): task
            for call, task in zip(calls, tasks, strict=True)
        }
        try:
            for future in as_completed(futures):
                yield futures[future], future.result()
        finally:
            for future in futures:
                future.cancel()


def _prepare(libraries: ThreadpoolController, threads: int) -> None:
    """Most OpenMP runtimes keep their limit and their binding for each thread apart."""
    libraries.limit(limits=threads, user_api="openmp")
    stay_unbound(libraries)


def _run(task: Task, context: Context, ticket: str = "") -> Outcome:
    try:
        return task.run(context)
    except Exception as error:
        error.add_note(f"This happened in {task.description}.")
        raise
