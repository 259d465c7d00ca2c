"""Fortran SISSO's SISSO.in, versions 3.0 to 3.5, as an estimator."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from .. import sisso
from .._engine import core
from ..errors import suggest
from ..sisso.options import MAX_MODELS
from ..sisso.regressor import most_terms
from ..sisso.settings import MAX_SELECT
from .fortran_data import BRACKET, PLACEHOLDER, Data, items_of, read_data, read_units
from .fortran_settings import read_settings
from .job import ImportedJob
from .keywords import Keywords

OPERATORS = {
    "(+)": "add",
    "(-)": "sub",
    "(*)": "mul",
    "(/)": "div",
    "(|-|)": "abs_diff",
    "(exp)": "exp",
    "(exp-)": "neg_exp",
    "(^-1)": "inv",
    "(^2)": "square",
    "(^3)": "cube",
    "(^6)": "sixth",
    "(sqrt)": "sqrt",
    "(cbrt)": "cbrt",
    "(log)": "log",
    "(sin)": "sin",
    "(cos)": "cos",
    "(scd)": "cauchy",
}
_CLASSIFIES = {"1": False, "2": True, "quanti": False, "quali": True}
_WEIGHTINGS: dict[str, Literal["equal", "rows"]] = {"1": "equal", "2": "rows"}
_METRICS: dict[str, Literal["rmse", "max_error"]] = {
    "RMSE": "rmse",
    "MaxAE": "max_error",
    "LS_RMSE": "rmse",
    "LS_MaxAE": "max_error",
}
_NOT_OFFERED = {
    "npf_must": "descriptors whose names hold the letters A, B and so on",
    "nvf": "vector features",
    "nreaction": "fitting reaction energies",
}


def read_fortran_job(path: Path, overrides: Mapping[str, object]) -> ImportedJob:
    """Read SISSO.in, with the train.dat, predict.dat and feature_units beside it."""
    settings = read_settings(path, overrides)
    classify = settings.choice("ptype", _CLASSIFIES)
    _check_offered(settings, classify)
    data = read_data(settings, classify)
    units, unit_files = read_units(settings, data.features)
    kind = sisso.SISSOClassifier if classify else sisso.SISSORegressor
    own = (_classifier_parameters if classify else _regressor_parameters)(settings, data)
    shared = _search_parameters(settings, own["dimension"], classify)
    estimator = kind(**own, **shared, features=data.features, units=units, task=data.task)
    inputs = (path, *data.files, *unit_files)
    return ImportedJob(
        estimator, *data.train, *data.test, inputs, _own_keys(settings), fortran=True
    )


def _own_keys(settings: Keywords) -> dict[str, str]:
    depth = "rung or " * _has_rung(settings) + settings.name("fcomplexity")
    return {
        "rung or max_complexity": depth,
        "n_select": settings.name("nf_sis"),
        "dimension": "desc_dim",
        "nonconvex": "isconvex",
        "max_correlation": "decorr_theta",
    }


def _check_offered(settings: Keywords, classify: bool) -> None:
    for key in ("nsample", "isconvex") if classify else ("nsample",):
        if PLACEHOLDER.search(settings.text(key, "")):
            raise settings.error(key, "is an unfilled template. Put in your own numbers.")
    for key, what in _NOT_OFFERED.items():
        if settings.whole(key, 0, minimum=0):
            raise settings.unsupported(key, what, "Set it to 0.")
    if settings.choice("method_so", {"L0": False, "L1L0": True}, "L0"):
        settings.warn(
            f"{settings.quoted('method_so')} runs as L0: the whole subspace is searched, and not "
            "only the part that LASSO would pick."
        )
    if settings.flag("restart", False):
        settings.warn("restart is ignored, and the search starts from the beginning.")


def _regressor_parameters(settings: Keywords, data: Data) -> dict[str, Any]:
    intercept = settings.flag("fit_intercept", True)
    rows = [sum(task) for task in data.counts]
    if (allowed := most_terms(rows, intercept)) < 1:
        raise settings.error("nsample", "has too few rows to fit even one term.")
    why = f"the most that {min(rows)} rows allow" if allowed < core.MAX_DIMENSION else "the limit"
    return {
        "dimension": settings.at_most("desc_dim", min(allowed, core.MAX_DIMENSION), why),
        "fit_intercept": intercept,
        "shared_signs": settings.flag("scmt", False),
    }


def _classifier_parameters(settings: Keywords, data: Data) -> dict[str, Any]:
    nonconvex = {}
    for task, (text, sizes) in enumerate(
        zip(BRACKET.findall(settings.text("isconvex", "")), data.counts, strict=False), 1
    ):
        flags = [settings.to_whole("isconvex", item, minimum=0) for item in items_of(text)]
        nonconvex[task] = [label for label, flag in enumerate(flags[: len(sizes)], 1) if not flag]
    if hull_less := any(nonconvex.values()):
        settings.warn(
            f"{settings.quoted('isconvex')} guides the search, but predictions come from linear "
            "boundaries, which cannot enclose a class."
        )
    return {
        "dimension": settings.at_most("desc_dim", core.MAX_DIMENSION),
        "margin": settings.real("bwidth"),
        "free_copies": True,
        "nonconvex": (nonconvex if data.task else nonconvex[1]) if hull_less else None,
    }


def _search_parameters(settings: Keywords, dimension: int, classify: bool) -> dict[str, Any]:
    rung, max_complexity = _depth(settings)
    operators = _operators(settings, rung)
    return {
        "rung": rung if operators else 0,
        "max_complexity": max_complexity,
        "operators": operators or None,
        "n_select": _subspace_sizes(settings, dimension),
        "n_residuals": 1,
        "search": "classic",
        "ranking": _ranking(settings, classify),
        "rules": sisso.Rules(
            functions_take_units=True,
            ban_nesting=True,
            positive_roots=True,
            constant_operands=True,
            min_magnitude=settings.real("fmax_min"),
            max_magnitude=settings.real("fmax_max", minimum=settings.real("fmax_min")),
            build_on_out_of_bounds=True,
        ),
    }


def _ranking(settings: Keywords, classify: bool) -> sisso.Ranking:
    count = max(settings.at_most("nmodel", MAX_MODELS, minimum=0), 1)
    return sisso.Ranking(
        n_models=count,
        metric="rmse" if classify else settings.choice("metric", _METRICS, "RMSE"),
        task_weighting="rows" if classify else settings.choice("task_weighting", _WEIGHTINGS),
        stop="never",
        max_correlation=_max_correlation(settings),
    )


def _max_correlation(settings: Keywords) -> float:
    """Versions 3.1 to 3.3 compare features whose scores, which are at most 1, lie within delta."""
    limit = min(settings.real("decorr_theta", 1), 1)
    if limit < 1 and not settings.flag("ffdecorr", False):
        settings.warn("decorr_theta is ignored, as Fortran does without ffdecorr=.true.")
        return 1
    if limit < 1 and settings.real("decorr_delta", 0) < 1:
        what = "a cap on correlations within a window of scores"
        raise settings.unsupported("ffdecorr", what, "Set decorr_delta=1 to cap them all.")
    return limit


def _has_rung(settings: Keywords) -> bool:
    """Whether the depth has a key of its own, as up to version 3.0."""
    is_newer = "fcomplexity" in settings and settings.name("fcomplexity") == "fcomplexity"
    return not is_newer and ("rung" in settings or "rung" in settings.defaults)


def _depth(settings: Keywords) -> tuple[int, int | None]:
    """The rung, and the cap on operators if it is below what that rung allows anyway."""
    cap = settings.whole("fcomplexity", minimum=0)
    if _has_rung(settings):
        rung = settings.whole("rung", minimum=0)
        if "fcomplexity" not in settings and "rung" not in settings.defaults:
            return rung, None
    else:
        rung = cap.bit_length()
        if "rung" in settings:
            settings.warn(f"rung is ignored, as Fortran does beside fcomplexity; it is {rung}.")
    return rung, cap if (cap + 1).bit_length() <= rung else None


def _operators(settings: Keywords, rung: int) -> list[str] | list[list[str]]:
    """One set of operators, or one for each rung."""
    text = str(settings.get("ops"))
    quoted = [single or double for single, double in re.findall(r"'([^']*)'|\"([^\"]*)\"", text)]
    if not quoted and "(/)" in text and "ops" in settings:
        settings.warn(f"{settings.name('ops')} has no quotes, so Fortran would stop at the /.")
    sets = [_operator_set(settings, part) for part in quoted or text.split(",")]
    if len(sets) == 1:
        if rung and not sets[0]:
            settings.warn(f"{settings.name('ops')} names no operator, so none is applied.")
        return sets[0]
    if len(sets) < rung:
        raise settings.error(
            "ops", f"has {len(sets)} sets of operators, but there are {rung} rungs."
        )
    if len(sets) > rung:
        settings.warn(f"{settings.quoted('ops')} has a set for each rung, so only {rung} are used.")
    return sets[:rung]


def _operator_set(settings: Keywords, text: str) -> list[str]:
    words = list(dict.fromkeys(re.findall(r"\([^()]*\)|[^\s()'\",]+", text)))
    for word in (word for word in words if word not in OPERATORS):
        hint = suggest(word, OPERATORS) if word.strip("() ") else ""
        settings.warn(f"{word!r} in {settings.name('ops')} is no operator, and is ignored.{hint}")
    return [OPERATORS[word] for word in words if word in OPERATORS]


def _subspace_sizes(settings: Keywords, dimension: int) -> int | list[int]:
    text = settings.text("nf_sis")
    items = items_of(text) or [""]
    wanted = dimension if "," in text else 1
    if len(items) < wanted:
        raise settings.error("nf_sis", f"has {len(items)} sizes, but desc_dim is {dimension}.")
    if len(items) > wanted:
        settings.warn(f"{settings.quoted('nf_sis')} is read as {','.join(items[:wanted])}.")
    sizes = [settings.to_whole("nf_sis", item) for item in items[:wanted]]
    if max(sizes) > MAX_SELECT:
        settings.warn(f"{settings.quoted('nf_sis')} is lowered to {MAX_SELECT:,}, the limit.")
    sizes = [min(size, MAX_SELECT) for size in sizes]
    return sizes if wanted > 1 else sizes[0]
