"""Running a job, and the folder of its results."""

import os
from pathlib import Path

import pandas as pd

from .._files import check_destination, unused_path
from ..errors import InputError
from ..model import Model
from ..tables import write_table
from ..tables.columns import Columns
from ..units import header_of
from .fortran_files import PATTERNS, write_fortran_files
from .job import ImportedJob

_FILES = ("model.json", "ranking.csv", "train.csv", "test.csv")


def run_job(
    job: ImportedJob, folder: str | os.PathLike[str], *, overwrite: bool = False
) -> pd.DataFrame:
    """Fit the job's estimator, and write its results.

    For each dimension D the folder gets ``dimD_ranking.csv`` with the ranked formulas,
    ``dimD_model.json`` with the best of them, and ``dimD_train.csv`` (and ``dimD_test.csv``) with
    its predictions and descriptor values. ``model.json`` is the best of the highest dimension.
    A Fortran job also gets ``SISSO.out``, ``Models`` and ``SIS_subspaces`` in the layout of 3.5.
    After Ctrl-C the finished dimensions go to a new subfolder, ``interrupted``.

    Parameters
    ----------
    job
        From `read_job`. Its estimator is fitted in place.
    folder
        Made if need be. Nothing in it is deleted.
    overwrite
        Whether earlier results may be replaced. The job's own files never are.

    Returns
    -------
    DataFrame
        The rows of the estimator's ``models_`` that are the best of their dimension.
    """
    out = Path(folder)
    _prepare(job, out, overwrite)
    try:
        with job.own_words():
            job.estimator.fit(job.X, job.y)
    except KeyboardInterrupt as interruption:
        if hasattr(job.estimator, "model_"):
            apart = unused_path(out / "interrupted")
            apart.mkdir()
            _write(job, apart)
            interruption.add_note(f"Wrote the finished dimensions to {apart}")
        raise
    return _write(job, out)


def _write(job: ImportedJob, out: Path) -> pd.DataFrame:
    models = job.estimator.models_
    for dimension, ranked in models.groupby("dimension"):
        model_file, ranking, train, test = _paths(out, dimension)
        model = ranked["model"].iloc[0]
        model.save(model_file)
        write_table(ranked.drop(columns=["dimension", "model"]).set_index("rank"), ranking)
        write_table(_samples(model, job.X, job.y), train)
        if job.X_test is not None:
            write_table(_samples(model, job.X_test, job.y_test), test)
    best = models[models["rank"] == 1].sort_values("dimension")
    best["model"].iloc[-1].save(out / "model.json")
    if job.fortran:
        write_fortran_files(job, out)
    return best


def _paths(folder: Path, dimension: int) -> list[Path]:
    return [folder / f"dim{dimension}_{name}" for name in _FILES]


def _prepare(job: ImportedJob, folder: Path, overwrite: bool) -> None:
    """Find out before the search, which may be long, whether its results can be written."""
    for path in (folder, *((folder / pattern).parent for pattern in PATTERNS if job.fortran)):
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, but the results need a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    earlier = [path for name in _FILES for path in folder.glob(f"dim[0-9]*_{name}")]
    if job.fortran:
        earlier += [path for pattern in PATTERNS for path in folder.glob(pattern)]
    for path in (folder / "model.json", *earlier):
        check_destination(path, job.inputs)
        if path.exists() and not overwrite:
            raise InputError(
                f"{path} exists. Choose another folder, or ask for the results there to be "
                "replaced (overwrite, --overwrite)."
            )


def _samples(model: Model, X: pd.DataFrame, y: pd.Series | None) -> pd.DataFrame:
    """Each sample's task, known value, prediction and descriptor values."""
    task = X[Columns(X).header(model.heads.task)] if model.heads and model.heads.task else None
    headers = [header_of(f"d{i}: {d}", d.unit) for i, d in enumerate(model.descriptors, 1)]
    descriptors = pd.DataFrame(model.transform(X), X.index, headers)
    return pd.concat([task, y, model.predict_table(X, "predicted "), descriptors], axis=1)
