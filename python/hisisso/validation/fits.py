"""One fit on one split: the unit of work that is run, sent to a worker, and checkpointed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from ..estimation.base import Choice, SymbolicEstimator
from ..model import Model, load
from ..running.checkpoint import Checkpoint
from .data import Data
from .splits import Rows


@dataclass(frozen=True, eq=False)
class Outcome:
    """The test predictions of each of a fit's models, and for a final fit the chosen one."""

    choices: tuple[Choice, ...]
    test: NDArray[np.float64]
    train: NDArray[np.float64] | None = None
    model: Model | None = None

    def predictions(self, choice: Choice) -> NDArray[np.float64]:
        """The test predictions of the model that stands for `choice`."""
        return np.asarray(self.test[self.choices.index(nearest(choice, self.choices))])

    def save(self, checkpoint: Checkpoint, name: str) -> None:
        if self.model is not None:
            self.model.save(checkpoint.folder / f"{name}.json")
        entry = {"choices": self.choices, "test": self.test, "train": self.train}
        checkpoint.save(name, {**entry, "has_model": self.model is not None})

    @classmethod
    def load(cls, checkpoint: Checkpoint, name: str) -> Self | None:
        entry = checkpoint.load(name)
        if entry is None:
            return None
        choices = tuple(tuple((key, value) for key, value in c) for c in entry["choices"])
        model = load(checkpoint.folder / f"{name}.json") if entry["has_model"] else None
        return cls(choices, entry["test"], entry["train"], model)


@dataclass(frozen=True, eq=False)
class Job(ABC):
    """What a runner runs. `name` is its place in a checkpoint, and `description` is for errors."""

    name: str
    description: str
    estimator: Any

    def run(self) -> Outcome:
        try:
            return self._run()
        except Exception as error:
            error.add_note(f"This happened in {self.description}.")
            raise

    @abstractmethod
    def _run(self) -> Outcome: ...


@dataclass(frozen=True, eq=False)
class Fit(Job):
    """An estimator and a split. A final fit keeps one model: `choice`, or else its own."""

    data: Data
    train: Rows
    test: Rows
    final: bool = False
    choice: Choice | None = None

    def _run(self) -> Outcome:
        train, test = self.data.take(self.train), self.data.X.iloc[self.test]
        weights = {} if train.weights is None else {"sample_weight": train.weights}
        estimator = clone(self.estimator)
        estimator.fit(train.X, train.y, **weights)
        symbolic = isinstance(estimator, SymbolicEstimator)
        models = self._models(estimator) if symbolic else {(): estimator}
        predicted = np.array([_predict(model, test) for model in models.values()])
        if not self.final:
            return Outcome(tuple(models), predicted)
        (kept,) = models.values()
        return Outcome(
            tuple(models), predicted, _predict(kept, train.X), kept if symbolic else None
        )

    def _models(self, estimator: SymbolicEstimator) -> dict[Choice, Any]:
        models = estimator._choices()
        if not self.final:
            return models
        if self.choice is None:
            own = [choice for choice, model in models.items() if model == estimator.model_]
            return {own[-1] if own else (): estimator.model_}
        choice = nearest(self.choice, tuple(models))
        return {choice: models[choice]}


def nearest(choice: Choice, offered: tuple[Choice, ...]) -> Choice:
    """`choice`, or where a search stopped short of it, the largest model that it reached."""
    return max((other for other in offered if other <= choice), default=min(offered))


def _predict(model: Any, X: Any) -> NDArray[np.float64]:
    return np.asarray(model.predict(X), dtype=np.float64).reshape(len(X))
