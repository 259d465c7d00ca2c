import math
import re

import numpy as np
import pytest

import hisisso as hs
from hisisso import InputError, Resources
from hisisso.running import machine
from hisisso.sisso.planning.planner import Planner
from hisisso.sisso.shards.runner import Runner
from hisisso.validation import nested_cv
from searches import answer, generated, regressor, search, write_job, write_table


@pytest.fixture
def nothing_runs(monkeypatch):
    """A plan, and a refusal, come before the first step of a search."""
    monkeypatch.setattr(Runner, "run", lambda *_: pytest.fail("a step was run"))


def near(estimate, actual):
    return actual / 2 <= estimate <= actual * 2


def test_a_plan_counts_what_the_search_then_does():
    plan, stats = regressor().plan(*generated()), regressor().fit(*generated()).stats_
    assert (plan.expressions, plan.stored) == (stats.expressions, stats.stored)
    assert plan.subsets == 40 + math.comb(80, 2) + math.comb(120, 3) == stats.subsets
    assert plan.refusal is None
    assert 0 < plan.memory < plan.budget


@pytest.mark.parametrize(("rung", "depth"), [(1, 1), (1, 2), (1, 9), (2, 2)])
def test_a_hierarchy_is_planned_with_its_refed_features(rung, depth):
    hierarchy = hs.HierarchicalRegressor(regressor(rung=rung), depth)
    plan = hierarchy.plan(*generated())
    assert not hasattr(hierarchy, "model_")
    stages = hierarchy.fit(*generated()).stats_.stages
    assert near(plan.expressions, sum(stage.expressions for stage in stages))
    assert near(plan.subsets, sum(stage.subsets for stage in stages))


def test_a_plan_includes_transfers_and_bounds_automatic_depth():
    X, y = generated()
    X["other"] = X["x0"] * X["x1"] + np.cos(X["x4"])
    stage = regressor(rung=1)
    transfers = [hs.Transfer("other", stage, powers=[2])]
    hierarchy = hs.HierarchicalRegressor(stage, 2, transfers).fit(X, y)
    searches = [hierarchy.transfers_["other"].stats_, *hierarchy.stats_.stages]
    plan = hierarchy.plan(X, y)
    assert plan.expressions == pytest.approx(sum(s.expressions for s in searches), rel=0.3)
    assert hierarchy.set_params(n_stages="auto").plan(X, y).subsets > 10 * plan.subsets


def test_a_stage_that_is_no_search_has_no_plan():
    with pytest.raises(InputError, match=r"Only SISSO.*FormulaRegressor"):
        hs.HierarchicalRegressor(hs.FormulaRegressor("a*x0", ["a"])).plan(*generated())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_select": 1_000_000}, r"Lower n_select.*Resources\(memory=.*--memory"),
        ({"n_select": 500, "dimension": 7}, r"Lower n_select.*Resources\(max_hours=.*--max-hours"),
        ({"rung": 4}, r"Lower rung or max_complexity"),
        ({"rung": 5}, r"Lower rung or max_complexity"),
        ({"rung": 3, "resources": Resources(memory="10MB")}, r"10 MB.*Lower rung.*--memory"),
        ({"rung": 3, "resources": Resources(max_hours=1e-3)}, r"Lower rung.*--max-hours"),
    ],
)
def test_a_refusal_names_the_setting_and_the_limit(nothing_runs, settings, message):
    estimator = hs.SISSORegressor(search="classic", **settings)
    assert re.search(message, estimator.plan(*generated(features=8)).refusal)
    with pytest.raises(InputError, match=message):
        estimator.fit(*generated(features=8))


def test_an_unfinished_survey_gives_lower_bounds():
    X, y = generated(features=8)
    for estimator in (hs.SISSORegressor(rung=5), hs.HierarchicalRegressor(regressor(rung=5))):
        text = str(estimator.plan(X, y))
        assert re.search(r"expressions +more than.*memory +more than [\d.]+ [TP]B", text, re.S)
    assert "more than" not in str(hs.SISSORegressor(rung=3).plan(X, y))


def test_a_wide_table_is_refused_at_rung_two(nothing_runs, data_dir):
    X = hs.read_table(data_dir / "wide_redox" / "train.dat")
    y = X.pop("Target")
    X = X.loc[:, X.nunique() > 1]
    with pytest.raises(InputError, match=r"Lower rung.*fewer features.*Resources\("):
        hs.SISSORegressor(rung=2, n_jobs=2).fit(X, y)
    assert hs.SISSORegressor(rung=1).plan(X, y).refusal is None


def test_a_late_stage_is_refused_before_the_first_one_runs(nothing_runs):
    hierarchy = hs.HierarchicalRegressor([regressor(rung=1), regressor(rung=4)])
    assert hierarchy.plan(*generated()).refusal.startswith("Stage 2")
    with pytest.raises(InputError, match=r"Stage 2.*Lower rung"):
        hierarchy.fit(*generated())


def test_the_time_limit_can_be_lifted():
    with pytest.raises(InputError, match="max_hours"):
        search(max_hours=1e-12)
    assert search(max_hours=math.inf) == search()


def least_memory(estimator, X, y):
    """A budget that leaves next to nothing for keeping values."""
    return int(1.01 * estimator.set_params(resources=Resources(memory=1)).plan(X, y).memory)


@pytest.mark.parametrize("kind", ["classic", "refined"])
def test_a_small_budget_gives_the_same_answer(kind):
    X, y = generated(rows=500)
    roomy = regressor(search=kind)
    tight = regressor(search=kind, memory=least_memory(regressor(search=kind), X, y))
    assert tight.plan(X, y).memory < roomy.plan(X, y).memory
    assert answer(tight.fit(X, y)) == answer(roomy.fit(X, y))


def test_fits_side_by_side_share_the_budget_or_take_turns(monkeypatch):
    X, y = generated()
    least = least_memory(regressor(2, rung=1), X, y)
    budgets, space = [], Planner.space

    def spy(planner):
        built = space(planner)
        budgets.append(planner.budget)
        return built

    monkeypatch.setattr(Planner, "space", spy)
    monkeypatch.setattr("hisisso.running.pool.SMALL_FIT_SECONDS", math.inf)
    folds = {"cv": 4, "inner_cv": None, "n_jobs": 2}
    shared = nested_cv(regressor(None, rung=1, memory="1GB"), X, y, **folds)
    assert budgets == [1e9, 5e8, 5e8, 5e8]
    budgets.clear()
    in_turn = nested_cv(regressor(None, rung=1, memory=least), X, y, **folds)
    assert budgets == [least] * 4
    assert in_turn.predictions.equals(shared.predictions)


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step", {"job/memory.max": "300000000", "job/step/memory.max": "max"}),
        ("4:cpu:/\n3:memory:/job", {"memory/job/memory.limit_in_bytes": "300000000"}),
    ],
)
def test_a_container_limits_the_memory(tmp_path, monkeypatch, membership, files):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    assert machine.memory_limit.__wrapped__() == 3e8


@pytest.mark.parametrize(
    ("name", "value"),
    [("OMPI_COMM_WORLD_LOCAL_SIZE", "4"), ("SLURM_STEP_TASKS_PER_NODE", "3(x9),4")],
)
def test_ranks_on_a_node_share_the_default_budget(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert machine.memory_budget(Resources()) == machine.memory_limit() / 8
    assert machine.memory_budget(Resources(memory="2GiB")) == 2**31


def test_the_command_plans_a_table(command, tmp_path, nothing_runs):
    write_table(tmp_path)
    done = command("plan t.csv -t y --search classic --n-select 40 --memory 2GB -o m.json")
    assert done.code == 0
    assert str(regressor().plan(*generated())).splitlines()[0] in done.out
    assert "budget of 2.0 GB" in done.out
    assert command("plan t.csv -t y --stages 3").code == 0
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_the_command_plans_a_job(command, tmp_path, nothing_runs):
    write_job(tmp_path)
    assert f"subsets      {20 + math.comb(40, 2)}" in command("plan SISSO.in").out
    assert f"subsets      {5 + math.comb(10, 2)}" in command("plan SISSO.in --set nf_sis=5").out


def test_the_command_shows_a_refused_plan(command, tmp_path):
    write_table(tmp_path)
    done = command("plan t.csv -t y --max-hours 0")
    assert done.code == 1
    assert re.search(r"refused .*--max-hours", done.out)
    assert command("plan t.csv -t y --max-hours 0 --mpi").code == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("plan t.csv", "--target"),
        ("plan t.csv -t y --set a=1", "--set applies to a job"),
        ("plan t.csv -t y --method genetic", "--max-time"),
        ("plan SISSO.in --rung 3", "--rung applies to a table"),
        ("fit t.csv -t y --memory lots", "size such as '4GB'"),
        ("fit t.csv -t y --memory 1kB", "--memory"),
        ("fit t.csv -t y --stages 2 --max-hours 0", "--max-hours"),
        ("validate t.csv -t y --memory 1kB", "--memory"),
        ("run SISSO.in -o out --max-hours 0", "--max-hours"),
    ],
)
def test_the_commands_refuse_in_one_line(command, tmp_path, line, message):
    write_table(tmp_path)
    write_job(tmp_path)
    done = command(line)
    assert done.code == 1
    assert message in done.err.splitlines()[-1]
