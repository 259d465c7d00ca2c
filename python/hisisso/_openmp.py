"""Keeps OpenMP from confining the process to one core. It loads with the package, so it is light.

Asked to bind threads, GCC's runtime binds the thread that loads it to the first of its places.
Every later thread, child process and copy of the runtime inherits that place as all there is, and
scikit-learn and PyTorch each bring a copy. So nothing stays bound here: the places only say which
cores the process has.
"""

import ctypes
import importlib
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

_BINDING = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY")
_PROCESS = os.getpid()


def start() -> None:
    """Load the engine's runtime now, because `threadpool_limits` reaches only loaded ones."""
    if sys.platform != "linux" or not any(name in os.environ for name in _BINDING):
        default_threads()
        return
    _unbind()  # From the runtimes before ours, so that it sees every core.
    default_threads()
    _unbind()
    os.environ["OMP_PROC_BIND"] = "false"  # For the runtimes after ours, and for child processes.


def default_threads() -> int:
    """This thread's limit: from `threadpool_limits`, else OMP_NUM_THREADS, else the cores."""
    return int(importlib.import_module("hisisso._cpu").default_threads())


def forked() -> bool:
    """Whether this is a fork of the process that imported the package."""
    return os.getpid() != _PROCESS


def stay_unbound(libraries: "ThreadpoolController") -> None:
    """Keep a new thread on its cores. A runtime binds it only once, when first asked its place."""
    for runtime in _binding(libraries):
        cores = os.sched_getaffinity(0)
        runtime.omp_get_place_num()
        os.sched_setaffinity(0, cores)


def _unbind() -> None:
    """If this thread is on a runtime's first place, give it all of that runtime's places."""
    from threadpoolctl import ThreadpoolController

    own = os.sched_getaffinity(0)
    places = {runtime: _places(runtime) for runtime in _binding(ThreadpoolController())}
    seen = {runtime: set().union(*each) for runtime, each in places.items() if each[:1] == [own]}
    cores = own.union(*seen.values())
    os.sched_setaffinity(0, cores)
    for runtime in seen:
        # One that was loaded on the bound thread took its size from there too.
        if seen[runtime] != cores and "OMP_NUM_THREADS" not in os.environ:
            runtime.omp_set_num_threads(len(cores))


def _binding(libraries: "ThreadpoolController") -> list[ctypes.CDLL]:
    """The loaded runtimes that bind their threads."""
    if sys.platform != "linux":
        return []
    runtimes = (each.dynlib for each in libraries.select(user_api="openmp").lib_controllers)
    return [
        each
        for each in runtimes
        if hasattr(each, "omp_get_num_places") and each.omp_get_proc_bind()
    ]


def _places(runtime: ctypes.CDLL) -> list[set[int]]:
    places = []
    for place in range(runtime.omp_get_num_places()):
        cores = (ctypes.c_int * runtime.omp_get_place_num_procs(place))()
        runtime.omp_get_place_proc_ids(place, cores)
        places.append(set(cores))
    return places
