"""What each row of a model's coefficients is for: a task, a target or a class."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..units import Unit

PER_ROW = ("tasks", "targets", "units", "classes")


@dataclass(frozen=True)
class Heads:
    """The meaning of each row of coefficients, in a model that has several.

    Each tuple is either empty or has one entry per row.

    Parameters
    ----------
    task, tasks
        The column that holds each sample's task, and the task of each row.
    targets, units
        The target that each row predicts, and its unit.
    classes
        The class that each row scores. The class with the largest score is predicted.
    """

    task: str | None = None
    tasks: tuple[Any, ...] = ()
    targets: tuple[str, ...] = ()
    units: tuple[Unit | None, ...] = ()
    classes: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        for field in PER_ROW:
            labels = (x.item() if isinstance(x, np.generic) else x for x in getattr(self, field))
            object.__setattr__(self, field, tuple(labels))
        if (self.task is None) != (not self.tasks):
            raise InputError("Heads need both the task column and its tasks, or neither.")
        if self.targets and self.classes:
            raise InputError("Heads cannot have both targets and classes.")
        if not self.count or {len(getattr(self, field)) for field in PER_ROW} - {0, self.count}:
            raise InputError("Heads need one task, target or class for each row of coefficients.")
        if len(set(self.labels)) < self.count:
            raise InputError("Two heads have the same task, target and class.")

    @property
    def count(self) -> int:
        """The number of rows."""
        return len(self.tasks or self.targets or self.classes)

    @property
    def labels(self) -> tuple[Any, ...]:
        """Each row's task, target or class; a pair where it has a task and one of the others."""
        outputs = self.targets or self.classes
        if self.tasks and outputs:
            return tuple(zip(self.tasks, outputs, strict=True))
        return self.tasks or outputs

    @property
    def outputs(self) -> tuple[Any, ...]:
        """The distinct targets or classes, in order; empty if there are only tasks."""
        return tuple(dict.fromkeys(self.targets or self.classes))

    def by_task(self) -> dict[Any, dict[int, int]]:
        """For each task (None without tasks), the row that gives each position in `outputs`."""
        position = {output: index for index, output in enumerate(self.outputs)}
        outputs = self.targets or self.classes
        groups: dict[Any, dict[int, int]] = {}
        for row, task in enumerate(self.tasks or [None] * self.count):
            groups.setdefault(task, {})[position[outputs[row]] if outputs else 0] = row
        return groups


def plain_label(label: object) -> object:
    """A task or class as JSON and Python source can hold it: a finite number, a bool or text."""
    if type(label) in (int, bool) or (type(label) is float and math.isfinite(label)):
        return label
    return str(label)
