"""What a user lets a search take: memory, time, a checkpoint folder and workers."""

import math
import os
import re
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, Self

from .._defaults import MAX_HOURS
from .._parameters import real
from ..errors import InputError

_SIZE = re.compile(r"\s*(\d+(?:\.\d*)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Resources:
    """What a search may use. None of this changes its answer.

    Parameters
    ----------
    memory : int, str or None
        Bytes, or a size such as ``"4GB"``, per process. By default, half of what the machine or
        its container allows, shared between the MPI ranks on it. Within it values are recomputed
        rather than stored.
    max_hours : float
        A search estimated to take longer on this machine is refused. It is not applied with an
        executor, whose size is unknown.
    checkpoint : path or None
        A folder in which progress is kept. The same fit, started again, resumes from it.
    executor : concurrent.futures.Executor or None
        Spreads the search over its workers, each with `n_jobs` threads (one by default). It is
        shared by copies of the estimator, and is not pickled with it.
    """

    memory: int | str | None = None
    max_hours: float = MAX_HOURS
    checkpoint: str | os.PathLike[str] | None = None
    executor: Executor | None = None

    def __post_init__(self) -> None:
        self.memory_bytes()
        real("max_hours", self.max_hours)
        if self.checkpoint is not None and not isinstance(self.checkpoint, str | os.PathLike):
            raise InputError(f"checkpoint must be a folder, not {self.checkpoint!r}.")
        if self.executor is not None and not isinstance(self.executor, Executor):
            raise InputError(
                f"executor must be a concurrent.futures.Executor, not {self.executor!r}. "
                "For a Dask client, pass client.get_executor()."
            )

    def memory_bytes(self) -> float | None:
        if not isinstance(self.memory, str):
            return None if self.memory is None else real("memory", self.memory, 1)
        if not (size := _SIZE.fullmatch(self.memory)):
            raise InputError(f"memory must be a size such as '4GB', not {self.memory!r}.")
        number, prefix, binary = size.groups()
        power = " kmgt".index((prefix or " ").lower())
        return float(number) * math.pow(1024 if binary else 1000, power)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, executor=None))
