"""From the best trees to the front of error against size, and the model chosen from it."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._engine import core
from ..errors import InputError
from ..estimation.base import models_table
from ..estimation.guard import FAR_BETTER, Guard
from ..estimation.problem import Problem
from ..estimation.rounding import TIE
from ..estimation.scores import rms
from ..model import Model
from ..model.graph import CONVERSION, Expr, Program, walk
from .arena import Arena

POLISH_STEPS = 60


class Scored(NamedTuple):
    model: Model
    rmse: float
    max_error: float


def operators_in(model: Model) -> int:
    """Its place on the front: the outer scale counts as one."""
    return model.complexity + model.dimension


def polish(trees: "core.Population", arena: Arena, rows: int, threads: int) -> None:
    """Tune the constants in float64 on all rows, and round those that the data cannot tell apart
    from a simple number."""
    judge = arena.precise_judge()
    judge.assess(trees, 1.0, POLISH_STEPS, 0, threads)
    judge.round_constants(trees, 1 + 4 / rows, threads)


def scored_front(trees: "core.Population", arena: Arena, problem: Problem) -> list[Scored]:
    """The simplified models, by rising complexity and falling error as `predict` gives it."""
    models = []
    for index in np.flatnonzero(np.isfinite(trees.errors)):
        try:
            models.append(arena.model(trees, int(index)))
        except InputError:  # Its constants overflow when they are merged.
            continue
    mean = np.average(problem.y, weights=problem.weights)
    models.append(Model((), (), mean, target=problem.target, unit=problem.unit))
    models = [m for m in models if np.isfinite(problem.on_candidates(m.expressions)).all()]
    scored = [Scored(*each) for each in map(problem.scored, models) if np.isfinite(each[1])]
    floor = TIE * scored[-1].rmse
    scored.sort(key=lambda entry: (operators_in(entry.model), entry.rmse))
    front = scored[:1]
    for entry in scored[1:]:
        if max(entry.rmse, floor) < front[-1].rmse * (1 - TIE):
            front.append(entry)
    return front


def choose(front: list[Scored], problem: Problem, guard: Guard | None) -> Model:
    """The shortest description: the formula's own length plus that of its held-out errors. Under
    a guard, one without a proof must also be far better than the shortest with one."""
    held_out = {id(entry): _held_out_error(entry.model, problem) for entry in front}
    rows, floor = len(problem.y), TIE * front[0].rmse
    per_operator = math.log(8 * len(problem.primaries))

    def length(entry: Scored) -> float:
        constants = sum(_is_tuned(expr) for expr in walk(entry.model.descriptors))
        operators = operators_in(entry.model)
        errors = rows * math.log(max(held_out[id(entry)], floor))
        return errors + per_operator * (operators - constants) + constants * math.log(rows) / 2

    best, *_ = ranked = sorted(front, key=length)
    sound = next((each for each in ranked if not guard or guard.proves(each.model)), best)
    return (best if held_out[id(best)] < FAR_BETTER * held_out[id(sound)] else sound).model


def _is_tuned(expr: Expr) -> bool:
    return expr.op == "constant" and expr.name != CONVERSION


def _held_out_error(model: Model, problem: Problem) -> float:
    """The leave-one-out RMSE with the formula linearised in its constants, so that a constant which
    is tuned to a single row gains nothing."""
    program, rows = Program([model.expression]), len(problem.y)
    constants = [at for expr, at in program.position.items() if _is_tuned(expr)]
    columns = problem.columns(program.column_position)
    roots = 1.0 if problem.weights is None else np.sqrt(problem.weights)
    slopes = np.nan_to_num(program.gradient(columns, rows, constants)) * roots
    slopes /= np.abs(slopes).max(axis=1, keepdims=True).clip(1e-300)
    _, strengths, directions = np.linalg.svd(slopes, full_matrices=False)
    leverages = (directions[strengths > 1e-7 * strengths.max(initial=0)] ** 2).sum(axis=0)
    misses = program.evaluate(columns, rows)[0] - problem.y
    return rms(misses / np.maximum(1 - leverages, 1e-3), problem.shares)


def tabulate(front: list[Scored]) -> pd.DataFrame:
    """The `models_` table, the simplest first. Rank 1 is the most accurate."""
    table = models_table(front)
    table["rank"] = np.arange(len(front), 0, -1)
    return table
