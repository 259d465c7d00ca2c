"""One whole search: choose the scale of errors, grow several formulas apart, then one from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .._engine import core
from ..estimation.guard import FAR_BETTER
from ..estimation.problem import Problem
from ..running.context import Context
from .consensus import disagreement, with_consensus
from .ground import Ground, Language
from .narrowing import promising_columns
from .seeds import additive, monomials, required_sums
from .terms import columns_in, negated, renumbered

Loss = Literal["auto", "absolute", "relative", "robust"]
Terms = Sequence["core.Term"]

# Work is counted in passes over the rows. These are for an effort of 1.
PILOT_WORK, ISLANDS_WORK, JOINT_WORK, ADVISED_WORK = 3e5, 3.6e6, 2e6, 5e6
ISLANDS, ISLAND_SHARE, CHAINS = 3, 0.85, 2
# The search sees at most this many rows, and its results are tuned on at most that many.
SEARCHED_ROWS, TUNED_ROWS = 2000, 20_000
# A consensus is of use if the error is above this share of the target's spread, and the formulas
# differ by over that share of the error.
NOISY, UNSETTLED = 0.02, 0.25
# Relative errors are tried if the target spans this factor. They are taken if they make the rows
# likelier and are small, or else likelier by this many nats a row.
WIDE_SPAN, SMALL_ERROR, CLEAR_GAIN = 2.5, 0.06, 1.2
ROBUST_ROUNDS = 4
# What a pass costs.
_SECONDS_A_ROW, _OVERHEAD_ROWS = 3e-10, 300


@dataclass(frozen=True)
class Result:
    """A formula of the problem's primaries, with its description's length in nats."""

    term: "core.Term"
    size: int
    length: float


@dataclass(frozen=True)
class Fronts:
    """The fronts of proved formulas and of all, the smallest first, and the most promising one."""

    sound: list[Result]
    every: list[Result]
    best: "core.Term"
    relative: bool
    exact: bool


class Growth:
    def __init__(
        self, problem: Problem, language: Language, effort: float, seed: int, context: Context
    ) -> None:
        self.problem, self.language, self.effort, self.context = problem, language, effort, context
        self.random = np.random.default_rng(seed)
        # In nats: an operator names one of about 8p choices, or brings a constant to fit.
        self.price = math.log(max(8 * len(problem.primaries), len(problem.y))) / 2
        self._seeds: list[core.Term] = []
        self._given: list[core.Term] = []

    def search(
        self, loss: Loss, advisers: Terms = (), seeds: Terms = (), given: Terms = ()
    ) -> Fronts:
        """`advisers` are formulas that were grown apart already, and `seeds` further starts. What
        the user has `given` starts every search within this one."""
        given = [*given, *required_sums(self.problem, self.language.constraints)]
        kept = promising_columns(self.problem, columns_in([*advisers, *given]), self.random)
        place = np.cumsum(kept) - 1
        self._given = [renumbered(term, place) for term in given]
        advisers = [renumbered(term, place) for term in advisers]
        self._seeds = [renumbered(term, place) for term in seeds if kept[columns_in([term])].all()]
        whole = self._ground(self.problem.keeping(kept), loss, advisers)
        work = ADVISED_WORK if advisers else JOINT_WORK
        ground = whole.sample(SEARCHED_ROWS, self.random)
        advisers = advisers or self._islands(ground)
        grower = self._started(ground, [*advisers, *self._seeds])
        advised, plain = self._best(grower), self._plain_sum(ground)
        error = math.sqrt(advised.held_out)
        smoothed = NOISY * ground.spread < error < disagreement(ground, advisers) / UNSETTLED
        if self._length(plain) < self._length(advised):
            grower, smoothed = self._started(ground, [plain.term, *advisers, *self._seeds]), False
        if smoothed:
            joined = with_consensus(ground, advisers, self.random)
            grower = self._started(joined, [*advisers, *self._seeds])
        self._run(grower, work, self.context.part("joint", label=""))
        sampled = len(whole.y) > SEARCHED_ROWS
        tuner = whole.sample(TUNED_ROWS, self.random).grower(self.random) if sampled else grower

        def front(daring: bool) -> list[Result]:
            grown = grower.front(daring)
            if sampled or not smoothed:
                grown = [tuner.polished(each.term, not smoothed) for each in grown]
            return [
                Result(renumbered(g.term, np.flatnonzero(kept)), g.size, self._length(g))
                for g in grown
                if math.isfinite(g.cost) and (daring or not g.daring)
            ]

        best = renumbered(self._best(grower).term, np.flatnonzero(kept))
        return Fronts(front(False), front(True), best, ground.scale == "relative", grower.exact)

    def _ground(self, problem: Problem, loss: Loss, advisers: Terms) -> Ground:
        ground = Ground.of(problem, self.language, relative=loss == "relative")
        low, high = np.quantile(np.abs(problem.y), [0.05, 0.95])
        if loss == "auto" and 0 < WIDE_SPAN * low <= high:
            return self._likelier(ground, Ground.of(problem, self.language, True), advisers)
        return self._reweighted(ground, advisers) if loss == "robust" else ground

    def _pilot(self, ground: Ground, advisers: Terms) -> "core.Grown":
        grower = self._started(ground, [*advisers, *self._seeds[-1:]])
        self._run(grower, PILOT_WORK, self.context.part("pilot", of=20, label=""))
        best = self._best(grower)
        self._seeds.append(best.term)
        return best

    def _likelier(self, absolute: Ground, relative: Ground, advisers: Terms) -> Ground:
        rows = np.sort(self.random.permutation(len(absolute.y))[:SEARCHED_ROWS])
        plain, scaled = (self._pilot(g.take(rows), advisers).held_out for g in (absolute, relative))
        # The derivative of the link makes the two likelihoods comparable.
        stretch = absolute.weights @ np.log(np.hypot(absolute.y, absolute.knee))
        gain = (math.log(plain) - math.log(scaled)) / 2 - stretch
        return relative if gain > CLEAR_GAIN or (gain > 0 and scaled < SMALL_ERROR**2) else absolute

    def _reweighted(self, ground: Ground, advisers: Terms) -> Ground:
        """Rows count less the farther they lie from one short search after another."""
        misses, weighted = np.abs(ground.y - np.median(ground.y)), ground
        for _ in range(ROBUST_ROUNDS):
            weighted = ground.without_outliers(misses)
            best = self._pilot(weighted.sample(SEARCHED_ROWS, self.random), advisers)
            misses = np.abs(best.term.values(ground.values) - ground.y)
        return ground.without_outliers(misses)

    def _islands(self, ground: Ground) -> list["core.Term"]:
        """Formulas that are grown apart, each on most of the rows."""
        count, bests = max(ISLANDS, round(ISLANDS * math.sqrt(self.effort))), []
        pilots = self._seeds[-1:]
        for number in range(count):
            island = ground.sample(max(3, math.ceil(ISLAND_SHARE * len(ground.y))), self.random)
            part = self.context.part(f"island-{number}", of=count - number + 2, label="")
            grower = self._started(island.variant(number), pilots * (number == 0))
            self._run(grower, ISLANDS_WORK / count, part)
            if ground.scale == "relative":
                terms = [each.term for each in grower.front(True)]
                grower = self._started(island, [*terms, *map(negated, terms)])
            bests.append(self._best(grower).term)
            self._seeds += [each.term for each in grower.front(True)[::4]]
            if grower.exact:
                break
        return bests

    def _plain_sum(self, ground: Ground) -> "core.Grown":
        """A sum over the columns, tuned and pruned.

        The islands do not start from it, since they would then all make the same errors.
        """
        grower = ground.grower(np.random.default_rng(0))
        grower.adopt(additive(ground), False)
        return self._best(grower)

    def _started(self, ground: Ground, terms: Terms) -> "core.Grower":
        grower = ground.grower(self.random)
        for term in [*monomials(ground), *self._given, *terms]:
            grower.adopt(term, any(term is each for each in self._given))
        return grower

    def _run(self, grower: "core.Grower", work: float, context: Context) -> None:
        start, work = grower.work, work * self.effort
        chains = CHAINS * math.ceil(math.sqrt(self.effort))
        # An exact formula may have a shorter form, and the more likely so the longer it is.
        while (done := grower.work - start) < work and not (
            grower.exact and done > 3000 * grower.front(True)[-1].size ** 2
        ):
            context.report(done / work, "growing")
            grower.grow(chains, max(work - done, work / 3) / chains, context.threads)

    def _length(self, formula: "core.Grown") -> float:
        return formula.cost + self.price * formula.size

    def _best(self, grower: "core.Grower") -> "core.Grown":
        sound, bold = (min(grower.front(daring), key=self._length) for daring in (False, True))
        return bold if bold.held_out < FAR_BETTER**2 * sound.held_out else sound


def planned_seconds(rows: int, effort: float, folds: int, threads: int) -> float:
    """Of the folds' searches side by side, and then that of all rows, on the reference machine."""
    passes = math.ceil(folds / threads) * (ISLANDS_WORK + JOINT_WORK) + ADVISED_WORK
    return effort * passes * _SECONDS_A_ROW * (min(rows, SEARCHED_ROWS) + _OVERHEAD_ROWS)
