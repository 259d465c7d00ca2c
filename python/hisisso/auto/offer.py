"""From the searches' fronts to the models on offer, each with what the folds say of its size."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..estimation.examiner import Examiner
from ..estimation.folds import Split
from ..estimation.guard import FAR_BETTER, knee_of
from ..estimation.held_out import HeldOut
from ..estimation.problem import Problem
from ..estimation.scores import standard_error
from ..growth.ground import Language
from ..growth.search import Fronts, Result
from ..growth.terms import model_from, reader_size
from ..model.calibration import linked
from ..model.conversions import restated
from .choice import Tested

# The most training rows of a fold on which its training error is taken.
_FITTED_ROWS = 16_000


@dataclass(frozen=True, eq=False)
class FoldFronts:
    """What one fold found on `training`, which has its own fills for gaps."""

    fronts: Fronts
    training: Problem
    split: Split

    def stand_ins(self, front: Sequence[Result], daring: bool) -> list[Result]:
        """For each of another front's formulas, the largest of this fold's that is no larger."""
        own = self.fronts.every if daring else self.fronts.sound
        sizes = [r.size for r in own[1:]]
        # Each front starts with its constant.
        return [own[0 if r.term.op == "constant" else bisect_right(sizes, r.size)] for r in front]


class Offer:
    """The front is of proved formulas, unless daring is far better. `chosen` is a place on it."""

    def __init__(
        self,
        final: Fronts,
        folds: Sequence[FoldFronts],
        problem: Problem,
        language: Language,
        robust: bool,
    ) -> None:
        self._folds, self._problem, self._robust = folds, problem, robust
        self.relative = final.relative
        self._knee = knee_of(problem.y) if final.relative else None
        self._models = {
            id(each): restated(model_from(each.term, problem))
            for each in (*final.sound, *final.every)
        }

        def fits(result: Result) -> bool:
            """In the columns' own units, it may need a factor that the search did not count."""
            model = self._models[id(result)]
            admitted = not model.dimension or language.constraints.admits(model)
            return admitted and reader_size(model) <= language.max_size

        sound = self._test(list(filter(fits, final.sound)), daring=False)
        every = self._test(list(filter(fits, final.every)), daring=True)
        if len(every.front) == 1 and language.constraints.required:
            raise InputError(
                "No formula was found that meets the constraints. Raise max_size, or drop some."
            )
        # An exact fit with rows to spare is no chance, even if some folds missed it.
        exact = final.exact and fits(final.every[-1]) and len(problem.y) > 3 * every.front[-1].size
        bar = FAR_BETTER if robust else FAR_BETTER**2
        self._daring = exact or every.means.min() < bar * sound.means.min()
        self._tested = every if self._daring else sound
        self.chosen = len(every.front) - 1 if exact else self._tested.chosen()

    def table(self) -> pd.DataFrame:
        examiner, records = Examiner(self._problem, self.relative), []
        # The folds' own favourites say something even if they do not beat chance.
        committee = [restated(model_from(f.fronts.best, f.training)) for f in self._folds]
        for place, result in enumerate(self._tested.front):
            held_out = replace(self._held_out(place), models=committee)
            model = held_out.calibrated(examiner.examined(self._models[id(result)]))
            rmse, error = self._problem.scored(model)[1], held_out.scores.rmse
            with np.errstate(all="ignore"):
                squares = ((held_out.predicted - held_out.tested.y) / error) ** 2
            expected = held_out.expected_rmse(rmse)
            margin = expected / 2 * standard_error(squares, held_out.tested.shares) if error else 0
            proved = bool(model.trust and model.trust.proved)
            records.append((reader_size(model), rmse, expected, margin, proved, model))
        columns = ["size", "train_rmse", "test_rmse", "test_se", "proved", "model"]
        return pd.DataFrame(records, columns=columns)

    def held_out(self) -> HeldOut:
        """That of the chosen size, with the folds' formulas."""
        models = [
            restated(model_from(self._stand_in(fold, self.chosen).term, fold.training))
            for fold in self._folds
        ]
        return replace(self._held_out(self.chosen), models=models)

    def _stand_in(self, fold: FoldFronts, place: int) -> Result:
        return fold.stand_ins([self._tested.front[place]], self._daring)[0]

    def _held_out(self, place: int) -> HeldOut:
        errors = []
        for fold in self._folds:
            rows = fold.training.take(np.arange(min(len(fold.training.y), _FITTED_ROWS)))
            errors.append(rows.score(self._stand_in(fold, place).term.values(rows.values)).rmse)
        fitted = math.hypot(*errors) / math.sqrt(len(errors))
        splits = [fold.split for fold in self._folds]
        return HeldOut(self._problem, splits, self._tested.predicted[place], fitted, self._knee)

    def _test(self, front: list[Result], daring: bool) -> Tested:
        problem, parts = self._problem, []
        for fold in self._folds:
            # Gaps in the test rows are filled as in that fold.
            values = problem.take(fold.split[1]).with_primaries(fold.training.primaries).values
            parts.append([each.term.values(values) for each in fold.stand_ins(front, daring)])
        predicted = np.hstack(parts)
        tested = problem.take(np.concatenate([fold.split[1] for fold in self._folds]))
        misses = linked(predicted, self._knee) - linked(tested.y, self._knee)
        misses /= 1 if self._knee else problem.spread
        misses = np.nan_to_num(np.abs(misses), nan=np.inf).clip(max=1e50)
        return Tested(front, predicted, misses if self._robust else misses**2, tested.shares)
