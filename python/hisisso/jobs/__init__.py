"""Jobs written for Fortran SISSO or SISSO++, translated into this package's estimators."""

import os
from collections.abc import Mapping
from pathlib import Path

from .fortran import read_fortran_job
from .job import ImportedJob
from .results import run_job
from .sissopp import read_sissopp_job

__all__ = ["ImportedJob", "read_job", "run_job"]


def read_job(
    path: str | os.PathLike[str], overrides: Mapping[str, object] | None = None
) -> ImportedJob:
    """Read a job's settings and data, without running it.

    The estimator uses the classic search and the other program's rules; change it with
    ``job.estimator.set_params``. An unknown key is named in a warning, and a setting that is not
    offered and would change the answer is an error.

    Parameters
    ----------
    path
        A SISSO++ file ending in ``.json``, or else a Fortran ``SISSO.in``. Data files are looked
        for relative to its folder.
    overrides
        Values that replace the file's, under the other program's keys: ``{"nsample": 437}``.

    Returns
    -------
    ImportedJob
    """
    file = Path(path)
    read = read_sissopp_job if file.suffix.lower() == ".json" else read_fortran_job
    return read(file, overrides or {})
