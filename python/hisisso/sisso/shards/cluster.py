"""Spreads the shards of a step over an executor's workers.

An executor cannot address one worker, nor say how many it has. So only a step's first shards carry
its data, a worker that lacks the data hands its shard back to be sent again with them, and the
shards under way are kept in proportion to the workers that have answered.
"""

import uuid
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field, replace
from functools import partial

from ..._engine import core, resolve_threads
from ..steps import Step
from .worker import Answer, Shard, Source, owner, release, run_shard

# A shard takes a worker about this long, or less where there would be too few to go round.
SHARD_SECONDS, SHORTEST_SECONDS = 5.0, 0.1
FEWEST_SHARDS = 8
# The shards under way: at first, and then for each worker that has answered.
FIRST_SHARDS, SHARDS_PER_WORKER = 32, 4


@dataclass
class Cluster:
    executor: Executor
    source: Source
    _owner: str = field(default_factory=owner)
    _search: str = field(default_factory=lambda: uuid.uuid4().hex)
    _workers: set[str] = field(default_factory=set)

    def shards(self, step: Step, job: "core.Job", done: int, seconds: float) -> Iterator[int]:
        """Run the items from `done` on into `job`, yielding how many of the first are finished."""
        size, name = self._shard_size(job.items, seconds), uuid.uuid4().hex
        unsent = (
            Shard(self._owner, self._search, name, begin, min(begin + size, job.items))
            for begin in range(done, job.items, size)
        )
        waiting: dict[Future[Answer | None], Shard] = {}
        ends: dict[int, int] = {}
        try:
            self._top_up(waiting, unsent, None if self._workers else self.source, step)
            while waiting:
                for future in wait(waiting, return_when=FIRST_COMPLETED).done:
                    shard, answer = waiting.pop(future), future.result()
                    if answer is None:
                        self._submit(waiting, replace(shard, source=self.source, step=step))
                        continue
                    job.absorb(answer.rows)
                    self._workers.add(answer.worker)
                    ends[shard.begin] = shard.end
                self._top_up(waiting, unsent)
                while done in ends:
                    done = ends.pop(done)
                yield done
        finally:
            for future in waiting:
                future.cancel()

    def close(self) -> None:
        """Free what workers in this process keep. Those in others free it when they fall idle."""
        release(self._owner)

    @property
    def _under_way(self) -> int:
        return max(FIRST_SHARDS, SHARDS_PER_WORKER * len(self._workers))

    def _shard_size(self, items: int, seconds: float) -> int:
        seconds /= resolve_threads(self.source.n_jobs)
        to_go_round = min(self._under_way, seconds / SHORTEST_SECONDS)
        return max(1, int(items / max(FEWEST_SHARDS, to_go_round, seconds / SHARD_SECONDS)))

    def _top_up(
        self,
        waiting: dict[Future[Answer | None], Shard],
        unsent: Iterator[Shard],
        source: Source | None = None,
        step: Step | None = None,
    ) -> None:
        while len(waiting) < self._under_way and (shard := next(unsent, None)):
            self._submit(waiting, replace(shard, source=source, step=step))

    def _submit(self, waiting: dict[Future[Answer | None], Shard], shard: Shard) -> None:
        # Dask looks inside arguments, but not inside a partial.
        waiting[self.executor.submit(partial(run_shard, shard))] = shard
