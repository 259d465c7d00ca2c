import itertools
import json
import math
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest

import hisisso as hs
import searches
from hisisso import InputError
from hisisso.sisso.shards import runner
from hisisso.sisso.shards.runner import Runner
from hisisso.validation import nested_cv
from searches import COMMAND, answer, generated, regressor, started, write_job, write_table

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

# Forks one attempt after another, and kills each a random while after it has begun. The whiles
# grow, so that an attempt finishes in the end on any machine.
KILLER = """
import json, os, random, signal, sys, time
import searches
from hisisso.sisso.shards import runner

runner.SAVE_SECONDS, runner.SHARD_SECONDS = 0.0, 0.002
work, folder = getattr(searches, sys.argv[1]), sys.argv[2]
random.seed(0)
for kills in range(1000):
    if (child := os.fork()) == 0:
        print(json.dumps([kills, work(checkpoint=folder)]), flush=True)
        os._exit(0)
    time.sleep(random.uniform(0, 0.02 * 1.15**kills))
    os.kill(child, signal.SIGKILL)
    if (status := os.waitpid(child, 0)[1]) != signal.SIGKILL:
        sys.exit(status != 0)
"""


@posix
@pytest.mark.parametrize("work", ["search", "validation"])
def test_work_killed_at_any_moment_resumes_to_the_same_answer(tmp_path, work):
    out = searches.output_of([sys.executable, "-c", KILLER, work, tmp_path])
    kills, resumed = json.loads(out.splitlines()[-1])
    assert kills > 1
    assert resumed == getattr(searches, work)()


@pytest.fixture
def interrupt(monkeypatch):
    """Presses Ctrl-C once, after the first shard of the nth step. The classic search has two steps
    for each dimension."""
    run = Runner.run
    monkeypatch.setattr(runner, "SHARD_SECONDS", 1e-9)

    def at(step):
        numbers = itertools.count(1)

        def stop(share):
            raise KeyboardInterrupt

        def stopping(self, work, seconds, report):
            return run(self, work, seconds, stop if next(numbers) == step else report)

        monkeypatch.setattr(Runner, "run", stopping)

    return at


@pytest.mark.parametrize("kind", ["classic", "refined"])
def test_a_resumed_search_repeats_nothing(tmp_path, monkeypatch, interrupt, kind):
    starts, shards = [], Runner._local_shards

    def spy(self, job, done, seconds):
        starts.append((self.steps, done))
        return shards(self, job, done, seconds)

    expected = searches.search(search=kind)
    interrupt(3)
    with pytest.raises(KeyboardInterrupt):
        searches.search(search=kind, checkpoint=tmp_path)
    monkeypatch.setattr(Runner, "_local_shards", spy)
    assert searches.search(search=kind, checkpoint=tmp_path, n_jobs=2, memory="1GB") == expected
    assert starts[0] == (3, 4)
    starts.clear()
    assert searches.search(search=kind, checkpoint=tmp_path) == expected
    assert not starts


def test_a_foreign_checkpoint_is_refused_and_left_alone(tmp_path, monkeypatch):
    X, y = generated()
    regressor(rung=1, checkpoint=tmp_path).fit(X, y)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for attempt in (
        lambda: regressor(rung=1, checkpoint=tmp_path).fit(X, np.nextafter(y, 9)),
        lambda: regressor(rung=1, checkpoint=tmp_path).fit(X, y, sample_weight=X["x0"]),
        lambda: regressor(rung=1, checkpoint=tmp_path).set_params(n_select=41).fit(X, y),
        lambda: searches.validation(checkpoint=tmp_path),
    ):
        with pytest.raises(InputError, match=r"other data, other settings.*another folder"):
            attempt()
    monkeypatch.setattr(runner, "signature", lambda space: "another space")
    with pytest.raises(InputError, match="this machine has another space"):
        regressor(rung=1, checkpoint=tmp_path).fit(X, y)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_ctrl_c_keeps_the_finished_dimensions(interrupt):
    whole, cut = searches.search(), regressor()
    interrupt(5)
    with pytest.raises(KeyboardInterrupt):
        cut.fit(*generated())
    assert cut.model_.dimension == 2
    assert answer(cut) == whole[:20]


@pytest.mark.parametrize(("step", "stages", "terms"), [(3, 1, 1), (7, 1, 3), (15, 2, 3)])
def test_ctrl_c_keeps_the_finished_stages(interrupt, step, stages, terms):
    X, y = generated()
    hierarchy = hs.HierarchicalRegressor(regressor(rung=1), 3)
    whole = answer(hierarchy.fit(X, y))
    interrupt(step)
    with pytest.raises(KeyboardInterrupt):
        hierarchy.fit(X, y)
    assert (hierarchy.n_stages_, hierarchy.model_.dimension) == (stages, terms)
    assert answer(hierarchy) == whole[: 10 * stages * terms]
    assert np.std(hierarchy.predict(X) - y) == pytest.approx(answer(hierarchy)[-10][1])


@posix
def test_ctrl_c_stops_fits_side_by_side(monkeypatch):
    both_running, ended = threading.Barrier(2), threading.Semaphore(0)
    shards = Runner._local_shards

    def endless(self, job, done, seconds):
        if threading.current_thread() is threading.main_thread():
            yield from shards(self, job, done, seconds)
            return
        if both_running.wait(60) == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        try:
            for _ in range(6000):
                time.sleep(0.01)
                yield 0
        except GeneratorExit:
            ended.release()

    monkeypatch.setattr(Runner, "_local_shards", endless)
    monkeypatch.setattr("hisisso.running.pool.SMALL_FIT_SECONDS", math.inf)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            nested_cv(regressor(None, rung=1), *generated(), n_jobs=2)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert ended.acquire(timeout=30)
    assert ended.acquire(timeout=30)


FIT = "fit t.csv -t y --search classic --n-select 40 -o m.json"


def test_an_interrupted_fit_spares_earlier_models_and_resumes(command, tmp_path, interrupt):
    write_table(tmp_path)
    command(FIT)
    earlier = (tmp_path / "m.json").read_bytes()
    for step, name, terms in ((3, "m-interrupted.json", 1), (5, "m-interrupted-2.json", 2)):
        interrupt(step)
        done = command(f"{FIT} --checkpoint kept")
        assert done.code == 130
        assert name in done.out
        assert "resumes from kept" in done.err
        assert hs.load(tmp_path / name).dimension == terms
        assert (tmp_path / "m.json").read_bytes() == earlier
    (tmp_path / "m.json").unlink()
    assert command(f"{FIT} --checkpoint kept").code == 0
    assert (tmp_path / "m.json").read_bytes() == earlier
    assert "other settings" in command(f"{FIT} --checkpoint kept --rung 1").err


def test_a_fit_interrupted_with_nothing_finished_writes_nothing(command, tmp_path, interrupt):
    write_table(tmp_path)
    interrupt(1)
    assert command(f"{FIT} --stages 2").code == 130
    assert not list(tmp_path.glob("*.json"))


def test_an_interrupted_job_is_kept_apart_and_resumes(command, tmp_path, interrupt):
    write_job(tmp_path)
    interrupt(3)
    done = command("run SISSO.in -o out --checkpoint out/kept")
    assert done.code == 130
    assert "Training error" in done.out
    assert hs.load(tmp_path / "out/interrupted/model.json").dimension == 1
    assert command("run SISSO.in -o out --checkpoint out/kept").code == 0
    command("run SISSO.in -o whole")
    assert hs.load(tmp_path / "out/model.json") == hs.load(tmp_path / "whole/model.json")


def test_an_interrupted_validate_resumes(command, tmp_path, interrupt):
    write_table(tmp_path)
    line = "validate t.csv -t y --rung 1 --search classic --folds 3 --inner-folds 2 -j 1"
    whole = command(line).out
    interrupt(20)
    assert command(f"{line} --checkpoint kept").code == 130
    assert len(list(tmp_path.glob("kept/*.checkpoint"))) == 3
    assert command(f"{line} --checkpoint kept").out == whole


@posix
def test_a_real_ctrl_c_reaches_into_the_engine(tmp_path):
    write_table(tmp_path)
    line = "fit t.csv -t y --search classic --dimension 12 --n-select 20 --max-hours inf"
    arguments = [*COMMAND, *line.split(), "--checkpoint", "kept", "-o", "m.json"]

    def accept_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with started(arguments, cwd=tmp_path, preexec_fn=accept_ctrl_c) as process:
        while process.poll() is None and not (tmp_path / "kept/step-11.checkpoint").exists():
            time.sleep(0.05)
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=120)
    assert process.returncode == 130, err
    assert hs.load(tmp_path / "m.json").dimension >= 5
