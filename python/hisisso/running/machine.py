"""The memory that this machine offers to one process."""

import functools
import os
import re
from pathlib import Path

import psutil

from .resources import Resources

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
# How Open MPI, MPICH or Intel MPI, and SLURM's srun say how many ranks share a node.
_RANKS_ON_NODE = ("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE")


def memory_budget(resources: Resources) -> float:
    """The bytes that this process may use: as given, or its share of half of what there is."""
    return resources.memory_bytes() or memory_limit() / 2 / _ranks_on_node()


def _ranks_on_node() -> int:
    # SLURM lists every node's count, as in "4(x2),3".
    listed = ",".join(os.environ.get(name, "") for name in _RANKS_ON_NODE)
    return max([1, *map(int, re.findall(r"(?:^|,)(\d+)", listed))])


@functools.cache
def memory_limit() -> float:
    """Bytes of physical memory, or fewer if a container or a batch system says so."""
    limits = [float(psutil.virtual_memory().total)]
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        own = Path(group.lstrip("/"))
        files = [_CGROUPS / controllers / folder / name for folder in (own, *own.parents)]
        sizes = [file.read_text().strip() for file in files if file.exists()]
        limits += [float(size) for size in sizes if size.isdecimal()]
    return min(limits)
