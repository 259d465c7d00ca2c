import pickle
import threading

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import hisisso as hs
from hisisso.running import progress
from hisisso.running.context import Context
from hisisso.sisso.planning.planner import Planner
from hisisso.validation import nested_cv
from searches import generated


def stage(**settings):
    return hs.SISSORegressor(2, 1, n_select=5, **settings)


@pytest.fixture
def bars(monkeypatch):
    """The shares that each display is given."""
    shown = []

    class Recorder:
        def __init__(self):
            shown.append(self)
            self.shares = []

        def show(self, share, label):
            self.shares.append(share)

    monkeypatch.setattr(progress, "_Log", Recorder)
    return shown


@pytest.mark.parametrize(
    "work",
    [
        hs.HierarchicalRegressor(stage(verbose=True), "auto").fit,
        hs.HierarchicalRegressor(stage(), 2, [hs.Transfer("x4", stage())], verbose=True).fit,
        hs.EnsembleRegressor(hs.HierarchicalRegressor(stage()), 4, verbose=True).fit,
        lambda X, y: nested_cv(hs.EnsembleRegressor(stage(verbose=True), 3), X, y, inner_cv=None),
        lambda X, y: nested_cv(make_pipeline(stage()), X, y, cv=2, inner_cv=2, verbose=True),
    ],
)
def test_nested_work_has_one_bar_that_moves_within_each_fit(bars, work):
    work(*generated())
    (bar,) = bars
    assert (np.diff(bar.shares) >= 0).all()
    assert np.diff([0, *bar.shares]).max() < 0.35
    assert len(set(bar.shares)) > 15
    assert bar.shares[-1] > 0.7


def test_an_estimator_cannot_take_more_threads_than_its_caller_allows():
    assert Context().narrowed(2).threads == 2
    assert Context().narrowed(1).narrowed(2).threads == 1
    assert Context(n_jobs=1).narrowed(2).threads == 2


def test_a_context_reaches_into_other_packages_wrappers(monkeypatch, tmp_path):
    threads, space = [], Planner.space
    monkeypatch.setattr(Planner, "space", lambda self: threads.append(self.threads) or space(self))
    wrapped = GridSearchCV(stage(n_jobs=2), {"rung": [0, 1]}, cv=2)
    nested_cv(wrapped, *generated(), cv=2, inner_cv=None, n_jobs=1, checkpoint=tmp_path)
    assert threads == [1] * 10
    assert wrapped.estimator.outer_context is None


def test_a_stop_reaches_every_part_but_not_another_process():
    stop = threading.Event()
    part = Context(stops=(stop,)).part("a").part("b")
    stop.set()
    with pytest.raises(KeyboardInterrupt):
        part.report(0.5, "")
    sent = pickle.loads(pickle.dumps(part))
    sent.report(0.5, "")
    assert sent.path == ("a", "b")
