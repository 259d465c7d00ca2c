"""Each case has a process of its own: OpenMP reads its settings once, as it is loaded."""

import json
import os
import sys

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from hisisso._engine import resolve_threads
from hisisso.validation import nested_cv
from searches import COMMAND, generated, output_of, regressor, write_table

CORES = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
pytestmark = pytest.mark.skipif(
    len(CORES) < 2 or resolve_threads(None) < 2, reason="needs two cores, on Linux"
)
BIND, PLACES = {"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "cores"}


def run(script, *arguments, **options):
    """The last line of a script's output, as JSON."""
    out = output_of([sys.executable, "-c", script, *arguments], **options)
    return json.loads(out.splitlines()[-1])


# The cores of every thread and process that works for hisisso, and the threads that it would use.
SURVEY = """
import json, os, subprocess, sys
import psutil
from sklearn.ensemble import HistGradientBoostingRegressor
from hisisso._engine import resolve_threads
from hisisso.validation import nested_cv
from searches import generated, search

def cores(thread=0):
    return sorted(os.sched_getaffinity(thread))

class Boosting(HistGradientBoostingRegressor):
    def fit(self, X, y):
        super().fit(X, y)
        found["fits"].append(cores())
        return self

before = {thread.id for thread in psutil.Process().threads()}
search(n_jobs=2)
team = [cores(thread.id) for thread in psutil.Process().threads() if thread.id not in before]
found = {"team": team, "fits": [], "threads": [resolve_threads(None), resolve_threads(10**6)]}
nested_cv(Boosting(max_iter=2), *generated(), cv=3, inner_cv=None, n_jobs=2)
child = "import os, hisisso, sklearn; print(sorted(os.sched_getaffinity(0)))"
found["child"] = [json.loads(subprocess.check_output([sys.executable, "-c", child]))]
print(json.dumps(found | {"caller": [cores()]}))
"""


@pytest.mark.parametrize(
    ("imports", "binding"),
    [
        ("hisisso, sklearn", BIND),
        ("sklearn, hisisso", PLACES),
        ("torch, hisisso", PLACES),
        ("sklearn, torch, hisisso", BIND),
    ],
)
def test_binding_costs_no_cores_in_any_order_of_imports(imports, binding):
    if "torch" in imports:
        pytest.importorskip("torch")
    found = run(f"import {imports}{SURVEY}", environment=binding)
    default, most = found.pop("threads")
    assert default > 1
    assert most == resolve_threads(10**6)
    for name in ("team", "fits", "child", "caller"):
        assert set(map(tuple, found[name])) == {tuple(CORES)}, name


ALLOWED = """
from hisisso._engine import resolve_threads
print([sorted(os.sched_getaffinity(0)), resolve_threads(None)])
"""


@pytest.mark.parametrize(
    ("start", "binding"),
    [
        ("import os; os.sched_setaffinity(0, {cores}); import sklearn, hisisso", BIND),
        ("import os, sklearn; os.sched_setaffinity(0, {cores}); import hisisso", BIND),
        ("import os, hisisso", {"OMP_PLACES": str(set(CORES[-1:]))}),
    ],
    ids=["taskset", "set later", "listed places"],
)
def test_a_real_restriction_is_kept(start, binding):
    found = run(start.format(cores=CORES[-1:]) + ALLOWED, environment=binding)
    assert found == [CORES[-1:], 1]


def test_the_command_plans_for_all_its_jobs_under_binding(tmp_path):
    line = [*COMMAND, "plan", write_table(tmp_path), "-t", "y", "--jobs", 8]
    assert "on 8 thread(s)" in output_of(line, environment=BIND | PLACES)


FORK = """
import json, multiprocessing, torch, hisisso

def work():
    from searches import search
    return search(n_jobs=2)

torch.set_num_threads(2)
torch.ones(10**6).exp()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(json.dumps(pool.apply_async(work).get(60) == work()))
"""


def test_a_fork_does_not_hang_on_the_threads_of_another_library():
    pytest.importorskip("torch")
    assert run(FORK)


LIMITED = """
import hisisso, threadpoolctl

with threadpoolctl.threadpool_limits(1):
    from hisisso._engine import resolve_threads
    within = [resolve_threads(n_jobs) for n_jobs in (None, -1, 2)]
print([*within, resolve_threads(None)])
"""


def test_threadpool_limits_set_the_default_even_before_the_first_estimator():
    assert run(LIMITED) == [1, 1, 2, resolve_threads(None)]


def test_omp_num_threads_sets_the_default():
    script = "from hisisso._engine import resolve_threads; print(resolve_threads(None))"
    assert run(script, environment={"OMP_NUM_THREADS": "1,2"}) == 1


def test_a_search_keeps_to_threadpool_limits():
    with threadpool_limits(1):
        assert regressor(None).plan(*generated()).threads == 1


def test_fits_side_by_side_leave_the_limits_as_they_were():
    before = threadpool_info()
    nested_cv(regressor(None, rung=1), *generated(), cv=3, inner_cv=None, n_jobs=2)
    assert [each for each in before if each not in threadpool_info()] == []
