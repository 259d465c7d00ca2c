"""All that decides how a fit is carried out, passed from each driver to the fits within it."""

import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from .._engine import resolve_threads
from .._parameters import group
from .checkpoint import Checkpoint
from .machine import memory_budget
from .progress import Progress
from .resources import Resources


@dataclass(frozen=True, kw_only=True)
class Context:
    """Threads, memory, executor, checkpoint folder, progress and cancellation of one fit.

    Whoever starts a run opens one in a `with` block. An estimator adds its own settings with
    `narrowed`, and gives each fit within it a `part`.

    Attributes
    ----------
    n_jobs, capped
        The threads of an estimator that sets none, and whether it may ask for more.
    sharing
        How many fits divide the memory budget.
    on_worker
        Whether this runs on an executor, and so uses none: waiting for its own pool could hang.
    path
        The names of the parts that lead here, and so the subfolder of a checkpoint.
    seed
        For an estimator that has no seed of its own.
    """

    n_jobs: int | None = None
    capped: bool = False
    resources: Resources = field(default_factory=Resources)
    sharing: int = 1
    on_worker: bool = False
    path: tuple[str, ...] = ()
    seed: Any = None
    progress: Progress = field(default_factory=Progress)
    stops: tuple[threading.Event, ...] = ()

    @property
    def threads(self) -> int:
        return resolve_threads(self.n_jobs)

    @property
    def memory(self) -> float:
        """The budget in bytes."""
        return memory_budget(self.resources) / self.sharing

    def narrowed(
        self,
        n_jobs: int | None = None,
        resources: Resources | None = None,
        verbose: bool = False,
        seed: Any = None,
    ) -> Self:
        """This context under an estimator's own parameters."""
        if verbose:
            self.progress.reveal()
        if n_jobs is not None and self.capped:
            n_jobs = min(resolve_threads(n_jobs), self.threads)
        own = group("resources", resources, Resources)
        merged = replace(
            self.resources if resources is None else own,
            checkpoint=own.checkpoint or self.resources.checkpoint,
            executor=None if self.on_worker else own.executor or self.resources.executor,
        )
        return replace(
            self,
            n_jobs=self.n_jobs if n_jobs is None else n_jobs,
            capped=self.capped or n_jobs is not None,
            resources=merged,
            seed=self.seed if seed is None else seed,
        )

    def using(self, **resources: Any) -> Self:
        """This context with other values for some of its `resources`."""
        return replace(self, resources=replace(self.resources, **resources))

    def part(self, name: str, of: float = 1, label: str | None = None) -> Self:
        """The context of the next of `of` fits that are left, with a folder of its own."""
        progress = self.progress.part(name if label is None else label, of)
        return replace(self, path=(*self.path, name), progress=progress)

    def checkpoint(self, *identity: object) -> Checkpoint | None:
        """This fit's checkpoint, if the run keeps any. `identity` decides the answer."""
        folder = self.resources.checkpoint
        return None if folder is None else Checkpoint(Path(folder, *self.path), *identity)

    def expect(self, seconds: float) -> None:
        """This fit is planned to take so long on its threads. A cluster's size is not known."""
        spread = self.resources.executor is not None or self.on_worker
        self.progress.expect(seconds / self.sharing, quietly=spread)

    def report(self, share: float, label: str) -> None:
        """Show progress. Ctrl-C reaches only the main thread, so a fit on another ends here."""
        if any(stop.is_set() for stop in self.stops):
            raise KeyboardInterrupt
        self.progress.show(share, label)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.progress.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"progress": None, "stops": ()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, progress=Progress())
