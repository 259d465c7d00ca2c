"""The options for memory, time, checkpoints and clusters, which all long commands share."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from .._defaults import MAX_HOURS
from ..errors import InputError, require
from . import terminal
from .options import flag_of


@dataclass(frozen=True)
class ResourceOptions:
    """What a search may use."""

    memory: Annotated[
        str | None,
        Option(metavar="SIZE", help="Each process's budget: 4GB. [default: half of what there is]"),
    ] = None
    max_hours: Annotated[
        float | None,
        Option(
            metavar="HOURS",
            min=0,
            help=f"Refuse a search planned to be longer. [default: {MAX_HOURS:g}]",
        ),
    ] = None
    checkpoint: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Keep progress here. The same command resumes from it."),
    ] = None
    mpi: Annotated[
        bool, Option("--mpi", help="Under mpiexec or srun: give the work to the other ranks.")
    ] = False
    dask: Annotated[
        str | None,
        Option(
            metavar="SCHEDULER",
            help="Give the work to a Dask cluster: tcp://HOST:PORT, or its scheduler's .json file.",
        ),
    ] = None

    def limits(self) -> dict[str, Any]:
        """The arguments of `Resources` that hold for every single search."""
        return {"memory": self.memory, "max_hours": self.max_hours}

    @contextmanager
    def session(self) -> Iterator[dict[str, Any]]:
        """The `checkpoint` and `executor` of a run. Enter it first: MPI's workers go no further."""
        try:
            with self._executor() as executor:
                yield {"checkpoint": self.checkpoint, "executor": executor}
        except KeyboardInterrupt:
            terminal.show(f"Interrupted.{self._how_to_resume()}", "yellow", aside=True)
            raise
        except BrokenExecutor as error:
            raise OSError(f"The workers failed: {error}.{self._how_to_resume()}") from error

    def _how_to_resume(self) -> str:
        return f" The same command resumes from {self.checkpoint}." if self.checkpoint else ""

    def _executor(self) -> AbstractContextManager[Executor | None]:
        if self.mpi and self.dask:
            raise InputError("Give --mpi or --dask, not both.")
        return (
            _mpi_ranks() if self.mpi else _dask_workers(self.dask) if self.dask else nullcontext()
        )


def apply_resources(estimator: Any, settings: dict[str, Any]) -> None:
    """Set the estimator's `resources` to those of the settings that were given."""
    from ..running.resources import Resources

    given = {name: value for name, value in settings.items() if value is not None}
    if given and "resources" not in estimator.get_params():
        flag = "--mpi or --dask" if "executor" in given else flag_of(next(iter(given)))
        raise InputError(f"{flag} does not apply to a {type(estimator).__name__}.")
    if given:
        estimator.set_params(resources=Resources(**given))


@contextmanager
def _mpi_ranks() -> Iterator[Executor]:
    if require("mpi4py.MPI", "mpi").COMM_WORLD.size < 2:
        raise InputError("--mpi needs a rank to lead and others to work: mpiexec -n 4 hisisso ...")
    with require("mpi4py.futures", "mpi").MPICommExecutor() as executor:
        if executor is not None:
            yield executor
            return
    raise Exit


@contextmanager
def _dask_workers(scheduler: str) -> Iterator[Executor]:
    distributed = require("distributed", "dask")
    in_file = scheduler.endswith(".json")
    if in_file and not Path(scheduler).is_file():
        raise InputError(f"--dask: there is no scheduler file {scheduler}.")
    try:
        client = distributed.Client(**{"scheduler_file" if in_file else "address": scheduler})
    except (ValueError, OSError) as error:
        raise InputError(f"--dask: no scheduler answers at {scheduler}. {error}") from error
    with client:
        if not client.nthreads():
            terminal.show("The Dask cluster has no workers yet; waiting for them.", aside=True)
        try:
            yield client.get_executor(pure=False)
        except (distributed.KilledWorker, CancelledError) as error:
            raise BrokenExecutor(str(error).rstrip(".") or "the cluster closed") from error
