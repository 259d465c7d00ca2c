"""Samples in the plane of two descriptors."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba
from numpy.typing import NDArray

from ..errors import InputError
from ..model import Model, model_of
from ..model.graph import column
from ..tables.columns import as_columns, as_numbers
from .common import add_legend, axes_or_new, label, plain, typeset

Points = NDArray[np.float64]


def descriptor_map(
    source: Any, X: Any, y: Any = None, *, descriptors: Sequence[int] = (0, 1), ax: Any = None
) -> Any:
    """The rows of X in the plane of two descriptors, coloured by the target.

    Parameters
    ----------
    source : Model or fitted regressor
        A model of exactly two descriptors also has its predictions drawn as contours.
    X : DataFrame or array
    y : Series or array, optional
        The values to colour by; by default the model's predictions.
    descriptors : pair of int
        The positions in `model.descriptors` of the horizontal and the vertical axis.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    model = model_of(source)
    if model.heads and model.heads.outputs:
        raise InputError("Use class_map for a classifier, or model.head(i) for one of its targets.")
    points = _points(model, X, descriptors)
    values = model.predict(X) if y is None else as_numbers(y)
    if len(values) != len(points):
        raise InputError(f"X has {len(points)} rows, but y has {len(values)}.")
    ax = axes_or_new(ax)
    dots = ax.scatter(*points.T, c=values, s=18, edgecolor="white", linewidth=0.3, zorder=2)
    if model.dimension == 2 and not model.heads:
        _contours(ax, model, descriptors, dots)
    name = model.target if y is not None else f"predicted {model.target}"
    ax.figure.colorbar(dots, ax=ax, label=label(name, model.unit))
    return _labelled(ax, model, descriptors, points)


def class_map(source: Any, X: Any, y: Any, *, task: Any = None, ax: Any = None) -> Any:
    """The classes in the plane of a two-descriptor classifier, with their hulls and the boundary.

    Parameters
    ----------
    source : Model or fitted classifier
    X, y
        The rows to show, and their true classes.
    task : optional
        The task to show, for a model that has several.
    ax : Axes, optional

    Returns
    -------
    Figure
    """
    model = model_of(source)
    if not (model.heads and model.heads.classes) or model.dimension != 2:
        raise InputError(
            "class_map needs a classifier's model with two descriptors; `models_` lists them."
        )
    if task not in (heads := model.heads.by_task()):
        raise InputError(f"task must be one of {list(heads)}, not {task!r}.")
    points, labels = _points(model, X, (0, 1)), np.asarray(y)
    if labels.shape != (len(points),):
        raise InputError(f"y must hold one class for each of the {len(points)} rows.")
    if task is not None:
        ours = as_columns(X).cells(model.columns[-1]) == task
        points, labels = points[ours], labels[ours]
    ax = axes_or_new(ax)
    classes = dict.fromkeys([*model.heads.outputs, *pd.unique(labels).tolist()])
    entries = [
        (_class(ax, points[labels == name], f"C{index}", marker), name)
        for index, (name, marker) in enumerate(zip(classes, cycle("os^Dv"), strict=False))
    ]
    _regions(ax, model, heads[task])
    add_legend(ax, entries, title=plain(model.target))
    return _labelled(ax, model, (0, 1), points)


def _points(model: Model, X: Any, descriptors: Sequence[int]) -> Points:
    if len(set(descriptors)) != 2 or not set(descriptors) <= set(range(model.dimension)):
        raise InputError(
            f"A map needs two of the model's {model.dimension} descriptor(s), counted from 0, "
            f"not {descriptors!r}."
        )
    return model.transform(X)[:, list(descriptors)]


def _labelled(ax: Any, model: Model, descriptors: Sequence[int], points: Points) -> Any:
    across, up = (model.descriptors[index] for index in descriptors)
    ax.set(xlabel=typeset(across, model.digits), ylabel=typeset(up, model.digits))
    if lost := int(np.isnan(points).any(axis=1).sum()):
        ax.set_title(f"{lost} undefined row(s) not shown", fontsize="small")
    return ax.figure


def _contours(ax: Any, model: Model, descriptors: Sequence[int], dots: Any) -> None:
    across, up = np.meshgrid(*(np.linspace(a, b, 120) for a, b in (ax.get_xlim(), ax.get_ylim())))
    weights = model.coefficients[list(descriptors)]
    plane = Model([column("across"), column("up")], weights, model.intercept, link=model.link)
    values = plane.scores({"across": across.ravel(), "up": up.ravel()}).reshape(across.shape)
    if dots.norm.vmin < dots.norm.vmax:
        levels = np.linspace(dots.norm.vmin, dots.norm.vmax, 13)
        ax.contourf(across, up, values, levels, norm=dots.norm, alpha=0.3, extend="both")


def _class(ax: Any, points: Points, colour: str, marker: str) -> Any:
    points = points[np.isfinite(points).all(axis=1)]
    ax.fill(*_hull(points).T, facecolor=to_rgba(colour, 0.2), edgecolor=colour)
    return ax.scatter(*points.T, color=colour, marker=marker, s=18, zorder=3)


def _hull(points: Points) -> Points:
    from scipy.spatial import ConvexHull

    points = np.unique(points, axis=0)
    if len(points) < 3:
        return points
    spans = np.ptp(points, axis=0)
    scaled = (points - points.min(axis=0)) / np.where(spans > 0, spans, 1)
    # QJ jiggles the input, so that points on one line have a hull too.
    return np.asarray(points[ConvexHull(scaled, qhull_options="QJ").vertices])


def _regions(ax: Any, model: Model, rows: dict[int, int]) -> None:
    """Shade where each class has the largest score, and draw the edges between those regions."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    planes = np.column_stack([model.coefficients, model.intercept])
    for index, row in rows.items():
        region = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
        for rival in set(rows.values()) - {row}:
            region = _clipped(region, planes[row] - planes[rival])
        tint = to_rgba(f"C{index}", 0.06)
        ax.fill(*region.T, facecolor=tint, edgecolor="black", linewidth=1, zorder=1)
    ax.set(xlim=(left, right), ylim=(bottom, top))


def _clipped(polygon: Points, plane: Points) -> Points:
    """The part of a convex polygon in which plane · (x, y, 1) is not negative."""
    heights = polygon @ plane[:2] + plane[2]
    corners = []
    for here in range(len(polygon)):
        before = here - 1
        if (heights[before] < 0) != (heights[here] < 0):
            share = heights[before] / (heights[before] - heights[here])
            corners.append(polygon[before] + share * (polygon[here] - polygon[before]))
        if heights[here] >= 0:
            corners.append(polygon[here])
    return np.reshape(corners, (-1, 2))
