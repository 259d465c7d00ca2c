"""The report's content. The template escapes all of it, but for MathML that we wrote ourselves."""

import base64
import io
import os
import platform
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import jinja2
import numpy as np
from matplotlib import pyplot

from .. import __version__, plots
from .._files import write_atomically
from .._labels import printable
from ..assessment import Assessment, assessment_of
from ..importance import key_parameters
from ..model.exports import to_mathml
from ..model.graph import Expr, walk
from ..reading import Roles
from ..tables.columns import Array

_WORST_ROWS, _MOST_EQUATIONS = 10, 40
# A fold has a term if a part of its formula correlates with it this well.
_SAME_TERM = 0.98
_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn")


def report(
    source: Any,
    path: str | os.PathLike[str],
    *,
    command: str | None = None,
    notes: Sequence[str] = (),
    roles: Roles | None = None,
) -> None:
    """Write one HTML page about a fit, which needs no network and no other file.

    Parameters
    ----------
    source : fitted AutoRegressor, or the result of `hisisso.assess` for any other search
    path
        It is replaced only once the page is complete.
    command : str, optional
        What reproduces the fit. By default, the estimator with its settings.
    notes : sequence of str
        Sentences to add about the table.
    roles
        The command's account of the columns. By default, the estimator's.
    """
    found = assessment_of(source)
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"plain": printable, "number": _number}
    versions = {"hisisso": __version__, "Python": platform.python_version()}
    page = pages.get_template("page.html").render(
        found=found,
        model=found.model,
        is_long=found.model.mathml().count('class="equation"') > _MOST_EQUATIONS,
        figures=_figures(found),
        terms=_recurring_terms(found),
        worst=_worst_rows(found),
        roles=roles or Roles.of_problem(found.held_out.problem),
        notes=notes,
        command=command or f"hisisso.assess({found.method}, X, y)",
        versions=versions | {name: version(name) for name in _LIBRARIES},
    )
    write_atomically(path, page.encode())


def _number(value: float, digits: int = 4) -> str:
    return "undefined" if np.isnan(value) else f"{value:.{digits}g}"


def _figures(found: Assessment) -> dict[str, str]:
    problem, model = found.held_out.problem, found.model
    rows, draw = problem.table.take(problem.rows), dict[str, Callable[[], Any]]()
    models = [model, *found.held_out.models]
    if model.classifies:
        draw["The classes against the predictions"] = partial(plots.confusion, found)
        if model.dimension == 2 and not problem.task:
            draw["The classes in the plane"] = partial(
                plots.class_map, model, rows, problem.labels(problem.y)
            )
        # The first class's score is the one that the others are measured against.
        models = [m.head(k) for m in models for k, own in enumerate(m.coefficients) if own.any()]
    else:
        log = bool(found.held_out.knee and problem.y.min() > 0)
        draw["Predicted against actual values"] = partial(plots.parity, found, log=log)
        draw["Errors against predicted values"] = partial(plots.residuals, found)
    if found.front is not None:
        draw["front"] = partial(plots.error_by_size, found)
    if model.leaves and models:
        draw["parameters"] = partial(plots.key_parameters, key_parameters(models, rows))
    with pyplot.ioff():
        return {name: _embedded(figure()) for name, figure in draw.items()}


def _embedded(figure: Any) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=160)
    pyplot.close(figure)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"


def _recurring_terms(found: Assessment) -> list[tuple[str, int]]:
    """Each term, or factor of a lone one, as MathML, and how many folds found it too."""
    problem, model = found.held_out.problem, found.model
    terms = model.descriptors if model.dimension > 1 else _factors(model.descriptors)
    own, counts = _directions(problem.evaluate(terms)), np.zeros(len(terms), int)
    for fold in found.held_out.models:
        parts = _directions(problem.evaluate(walk(fold.descriptors, stop_at=("named",))))
        counts += (np.abs(own @ parts.T) > _SAME_TERM).any(axis=1)
    written = (to_mathml.expression(each, model.digits) for each in terms)
    return list(zip(written, counts.tolist(), strict=True))


def _factors(exprs: Sequence[Expr]) -> list[Expr]:
    found = ([e] if e.op not in ("mul", "div") else _factors(e.args) for e in exprs)
    return [factor for each in found for factor in each if factor.op != "constant"]


def _directions(values: Array) -> Array:
    """Rows whose products are correlations; NaN for one that is constant or somewhere undefined."""
    with np.errstate(all="ignore"):
        centred = values - values.mean(axis=1, keepdims=True)
        centred /= np.abs(centred).max(axis=1, keepdims=True)
        return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))


def _worst_rows(found: Assessment) -> list[tuple[str, str, str]]:
    held_out = found.held_out
    tested, misses = held_out.tested, np.abs(held_out.misses(held_out.predicted))
    order = np.argsort(-np.nan_to_num(misses, nan=np.inf), kind="stable")[:_WORST_ROWS]
    order = order[misses[order] > 0] if tested.classes else order
    pairs = zip(
        tested.labels(tested.y[order]), tested.labels(held_out.predicted[order]), strict=True
    )
    shown = printable if tested.classes else _number
    return [
        (tested.table.place(row), shown(a), shown(b))
        for row, (a, b) in zip(tested.rows[order], pairs, strict=True)
    ]
