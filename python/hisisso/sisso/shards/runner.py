"""Runs a step in shards, here or on an executor, with progress and checkpoints between them."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._engine import core
from ...errors import InputError
from ...running.checkpoint import Checkpoint
from ..steps import Step
from .cluster import Cluster
from .worker import signature

# A local shard is grown to take about this long, which sets how often progress is shown.
SHARD_SECONDS = 0.4
SAVE_SECONDS = 20.0


@dataclass
class Runner:
    """Steps are numbered as they come. A search is deterministic, so a resumed one meets the same
    steps in the same order, and finds each finished or partly done in the checkpoint."""

    space: "core.Space"
    threads: int
    checkpoint: Checkpoint | None = None
    cluster: Cluster | None = None
    steps: int = 0

    def run(self, step: Step, seconds: float, report: Callable[[float], None]) -> NDArray[np.int64]:
        """The step's final state. `seconds` is an estimate, and `report` gets the share done."""
        self.steps += 1
        name = f"step-{self.steps}"
        saved = self._load(name)
        if saved and saved["finished"]:
            return np.asarray(saved["state"])
        job = step.job(self.space, self.threads)
        done = saved["done"] if saved else 0
        if saved:
            job.absorb(saved["state"])
        if self.cluster:
            shards = self.cluster.shards(step, job, done, seconds)
        else:
            shards = self._local_shards(job, done, seconds)
        last_saved = time.monotonic()
        try:
            for done in shards:
                report(done / job.items)
                if time.monotonic() - last_saved > SAVE_SECONDS:
                    self._save(name, job, done)
                    last_saved = time.monotonic()
        finally:
            self._save(name, job, done)
        return job.state()

    def _local_shards(self, job: "core.Job", done: int, seconds: float) -> Iterator[int]:
        """Run the items from `done` on, yielding how many are finished."""
        share = min(1.0, SHARD_SECONDS / 4 / max(seconds, 1e-9))
        size = max(int(job.items * share), 4 * self.threads)
        while done < job.items:
            started, end = time.perf_counter(), min(done + size, job.items)
            job.run(done, end, self.threads)
            yield (done := end)
            growth = min(2.0, SHARD_SECONDS / max(time.perf_counter() - started, 1e-9))
            # Many items a thread, so that few of them wait at a shard's end.
            size = max(int(size * growth), 16 * self.threads)

    def _load(self, name: str) -> dict[str, Any] | None:
        saved = self.checkpoint.load(name) if self.checkpoint else None
        if saved and saved["space"] != signature(self.space):
            raise InputError(
                f"The checkpoint was made with {saved['space']}, but this machine has "
                f"{signature(self.space)}. Resume with the same HISISSO_ISA, or in another folder."
            )
        return saved

    def _save(self, name: str, job: "core.Job", done: int) -> None:
        if self.checkpoint:
            entry = {"state": job.state(), "done": done, "finished": done == job.items}
            self.checkpoint.save(name, entry | {"space": signature(self.space)})
