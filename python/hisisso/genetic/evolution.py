"""The generation loop. Each call into the engine handles a whole population."""

import itertools
import math
from collections.abc import Iterator, Sequence

from .._engine import core
from .breeding import Breeding

# Steps of tuning for a child, and for a formula on the front.
CHILD_STEPS, FRONT_STEPS = 2, 6
# A population makes progress while its best error falls by this share.
PROGRESS = 0.02


class Evolution:
    """Iterating breeds one generation after another. `best` is the front of all that were seen.

    The way to a true law often leads through formulas that the guard cannot prove. So the first
    judge, which asks for no proof, decides who survives until `turn_careful`. The second always
    decides on `best`.
    """

    def __init__(
        self,
        breeder: "core.Breeder",
        judges: Sequence["core.Judge"],
        breeding: Breeding,
        size: int,
        seed: int,
        threads: int,
    ) -> None:
        self.breeder, self.breeding = breeder, breeding
        self.judge, self.careful = judges[0], judges[-1]
        self.size, self.threads = size, threads
        self.seeds = itertools.count(seed << 32)
        self.best = core.Population()
        self.evaluations = self.nodes = 0

    def __iter__(self) -> Iterator[None]:
        while True:
            population = self._survivors(core.Population(), self._newcomers(self.size))
            record, stale, judge = math.inf, 0, self.judge
            while stale != self.breeding.patience:
                if judge is not self.judge:
                    record, judge = math.inf, self.judge
                    judge.assess(population, 0.0, 0, 0, self.threads)
                young = self.breeder.children(population, self.size, next(self.seeds), self.threads)
                young.take(self._newcomers(self.breeding.newcomers))
                population = self._survivors(population, young)
                error = population.errors.min()
                record, stale = (
                    (error, 0) if error < (1 - PROGRESS) * record else (record, stale + 1)
                )
                yield

    def turn_careful(self) -> None:
        self.judge = self.careful

    def _newcomers(self, count: int) -> "core.Population":
        return self.breeder.newcomers(count, next(self.seeds), self.threads)

    def _survivors(
        self, population: "core.Population", young: "core.Population"
    ) -> "core.Population":
        self.judge.assess(young, self.breeding.tuned, CHILD_STEPS, next(self.seeds), self.threads)
        self.evaluations += len(young)
        self.nodes += int(young.sizes.sum())
        if self.breeding.tuned:
            promising = young.front()
            self.judge.assess(promising, 1.0, FRONT_STEPS, 0, self.threads)
            young.take(promising)
        front = young.front()
        if self.judge is not self.careful:
            self.careful.assess(front, 0.0, 0, 0, self.threads)
        self.best.take(front)
        self.best = self.best.front()
        population.take(young)
        if self.breeding.survival == "fronts":
            population.cull_by_fronts(self.size)
        else:
            population.cull_by_pairs(self.size, next(self.seeds))
        population.grow_older()
        return population
