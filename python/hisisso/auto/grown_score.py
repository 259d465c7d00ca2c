"""Two classes told apart by the sign of one formula, which is grown to fit -1 and 1."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..estimation.base import models_table
from ..estimation.fold_fits import held_out_of
from ..estimation.held_out import HeldOut
from ..estimation.problem import Problem
from ..model import Model
from ..running.context import Context
from .regressor import AutoRegressor


def grown_score(
    regressor: AutoRegressor, problem: Problem, others: HeldOut, context: Context
) -> tuple[Model, HeldOut] | None:
    """The classifier and its test in the folds of the `others`, if it beats chance."""
    fold_of = np.empty(len(problem.y), int)
    for number, (_, test) in enumerate(others.splits):
        fold_of[test] = number
    signs = replace(problem, y=2 * problem.y - 1, classes=(), groups=fold_of)
    found = regressor.fit_problem(signs, context).assessment_
    tested, numbers = found.held_out, found.held_out.problem.group_keys()
    if not found.beats_chance or len(tested.splits) < len(others.splits):
        return None

    def classifier(score: Model) -> Model:
        heads = problem.heads()
        return Model([score.expression], [[0], [1]], [0, 0], target=problem.target, heads=heads)

    order = np.argsort([numbers[test[0]] for _, test in tested.splits])
    models = [classifier(tested.models[place]) for place in order]
    return classifier(found.model), held_out_of(others.problem, others.splits, models)


def listing(model: Model, problem: Problem) -> pd.DataFrame:
    """Its row of `models_`. On a line, the classes overlap where their ranges do."""
    score = problem.evaluate(model.descriptors)[0]
    own = [score[problem.y == code] for code in (0, 1)]
    mixed = (max(map(np.min, own)) <= score) & (score <= min(map(np.max, own)))
    errors = problem.score(problem.predictions(model)).wrong
    return models_table([(model, errors, int(mixed.sum()))], ("errors", "overlap"))
