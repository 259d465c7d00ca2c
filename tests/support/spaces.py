"""The engine's spaces and jobs on generated features, set beside the oracles."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

import oracles
from hisisso._engine import OPERATORS, core
from hisisso.estimation.guard import boxes_of

NAMES = {operator.code: name for name, operator in OPERATORS.items()}

# Each makes features x rows.
COLUMNS = {
    "positive": lambda rng, shape: rng.uniform(0.5, 3, shape),
    "signed": lambda rng, shape: rng.normal(rng.normal(size=(shape[0], 1)), size=shape),
    "scaled": lambda rng, shape: (
        rng.uniform(1, 3, shape) * 10.0 ** rng.choice([-30, -3, 0, 25], (shape[0], 1))
    ),
    "heavy": lambda rng, shape: rng.lognormal(0, 4, shape),
    "flat": lambda rng, shape: (
        1 + rng.normal(size=shape) * 10 ** rng.uniform(-5, -1, (shape[0], 1))
    ),
    "parallel": lambda rng, shape: rng.uniform(1, 3, shape[1]) + 1e-4 * rng.normal(size=shape),
    "whole": lambda rng, shape: rng.integers(0, 4, shape) + rng.integers(0, 2, (shape[0], 1)) * 1.0,
}


def generated(kind, features, rows, seed=0):
    return COLUMNS[kind](np.random.default_rng(seed), (features, rows))


def make_rows(count, fitting="plain"):
    """`fitting` names any of: tasks, weights, origin (no intercept) and log."""
    rng, words = np.random.default_rng(count), fitting.split()
    return oracles.Rows(
        count,
        tasks=rng.permutation(np.arange(count) % 7 // 2 % 3) if "tasks" in words else None,
        weights=rng.lognormal(0, 1.5, count) if "weights" in words else None,
        intercept="origin" not in words,
        log_link="log" in words,
    )


def as_recipes(count):
    return np.array([(OPERATORS["column"].code, i, -1) for i in range(count)]).reshape(-1, 3)


def finish(job, threads=1):
    job.run(0, job.items, threads)
    return job.state()


def options(count, excluded=(), excess=np.inf, share=1.0):
    return core.ScreenOptions(count, np.array(excluded, dtype=np.int64), excess, share)


class Case:
    """One space, as the engine builds it and as the oracle does."""

    def __init__(self, features, grammar, rows=None, cache_bytes=2**26, threads=1):
        self.features, self.grammar = np.asarray(features, dtype=float), grammar
        self.rows = rows = rows or oracles.Rows(self.features.shape[1])
        samples = core.Samples(
            np.zeros(rows.count) if rows.tasks is None else rows.tasks,
            np.empty(0) if rows.weights is None else rows.weights,
            rows.intercept,
            rows.log_link,
        )
        rules = {name: value for name, value in vars(grammar).items() if name != "units"}
        rules["operators"] = [[OPERATORS[n].code for n in s.split()] for s in grammar.operators]
        units = [_unit_row(unit) for unit in grammar.units or [()] * len(features)]
        training, candidates = np.hsplit(self.features, [rows.count])
        self.box = boxes_of(training, candidates)[0]
        self.space = core.Space(
            samples, training, candidates, units, core.Grammar(**rules), cache_bytes, self.box
        )
        while not self.space.complete:
            self.space.grow(threads)

    @cached_property
    def terms(self):
        return oracles.enumerate_terms(self.features, self.grammar, self.rows)

    @cached_property
    def descriptors(self):
        """The oracle's terms, standardised."""
        return self.rows.standardised([term.values[: self.rows.count] for term in self.terms])

    def text(self, recipe):
        op, *operands = recipe
        if NAMES[op] == "column":
            return f"x{operands[0]}"
        args = [self.text(self.space.recipe(i)) for i in operands if i >= 0]
        return f"{NAMES[op]}({', '.join(args)})"

    def values(self, recipe):
        """A recipe's training values, by NumPy."""
        op, *operands = recipe
        if NAMES[op] == "column":
            return self.features[operands[0], : self.rows.count]
        args = [self.values(self.space.recipe(i)) for i in operands if i >= 0]
        return oracles.FUNCTIONS[NAMES[op]](*args)

    def standardised(self, recipes):
        values = np.reshape([self.values(recipe) for recipe in recipes], (-1, self.rows.count))
        return self.rows.standardised(values)

    def everything(self, **guards):
        """The state of a screening that keeps the whole space."""
        residual = np.random.default_rng(1).normal(size=(1, self.rows.count))
        return finish(core.screen_by_correlation(self.space, residual, options(10**6, **guards)))

    def texts(self, **guards):
        return {self.text(recipe) for recipe in self.everything(**guards)[:, 2:5]}


def _unit_row(unit):
    denominator = math.lcm(*(Fraction(exponent).denominator for exponent in unit))
    return [int(exponent * denominator) for exponent in unit] + [denominator]


# Standardised descriptors this close may have been collapsed into one.
SAME = 1e-5


def assert_none(texts):
    assert not texts, f"{len(texts)} expressions, such as {texts[:5]}"


def assert_same_space(case, state=None, allowed=None):
    """Each side holds all of the other's descriptors, and the engine's form is the simplest."""
    state = case.everything() if state is None else state
    kept = [i for i, term in enumerate(case.terms) if allowed is None or allowed(term)]
    ours, theirs = case.standardised(state[:, 2:5]), case.descriptors[kept]
    distances, _ = oracles.nearest(ours, theirs)
    assert_none([case.text(recipe) for recipe in state[distances > SAME, 2:5]])
    distances, matches = oracles.nearest(theirs, ours)
    assert_none([case.terms[kept[i]].text for i in np.flatnonzero(distances > SAME)])
    simpler = np.array([case.terms[i].complexity for i in kept]) < state[matches, 1]
    assert_none([case.terms[kept[i]].text for i in np.flatnonzero(simpler & (distances < 1e-13))])


def assert_best(case, state, count, loss_of, allowed=True, tolerance=1e-8):
    """`state` is one list of a screening: the `count` best by `loss_of`, each once."""
    assert len(state) == count
    chosen, reported = case.standardised(state[:, 2:5]), state[:, 0] * core.LOSS_GRID
    np.testing.assert_allclose(reported, loss_of(chosen), rtol=0, atol=tolerance)
    assert (np.diff(reported) >= 0).all()
    better = np.flatnonzero((loss_of(case.descriptors) < reported[-1] - tolerance) & allowed)
    distances, _ = oracles.nearest(case.descriptors[better], chosen)
    assert_none([case.terms[i].text for i in better[distances > SAME]])
    assert (oracles.nearest(chosen[1:], chosen[:1])[0] > 1e-12).all()
    assert len(set(state[:, -1])) == count


def assert_splits_agree(make_job):
    """Items dealt at random to jobs, merged in any order and even twice, give the same state."""
    whole, rng = finish(make_job()), np.random.default_rng(0)
    assert len(whole) > 1
    assert make_job().items > 2
    np.testing.assert_array_equal(finish(make_job(), threads=3), whole)
    for parts in (1, 2, 5):
        jobs, merged = [make_job() for _ in range(parts)], make_job()
        for item in rng.permutation(merged.items):
            jobs[rng.integers(parts)].run(item, item + 1, 1)
        for job in [*reversed(jobs), jobs[-1]]:
            merged.absorb(job.state())
        np.testing.assert_array_equal(merged.state(), whole)
    first, resumed = make_job(), make_job()
    first.run(0, first.items // 2, 1)
    resumed.absorb(first.state())
    resumed.run(first.items // 2, first.items, 2)
    np.testing.assert_array_equal(resumed.state(), whole)
