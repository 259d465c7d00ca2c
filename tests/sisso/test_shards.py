import importlib.util
import json
import multiprocessing
import os
import pickle
import shutil
import sys
import threading
import weakref
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

import hisisso as hs
import searches
from hisisso import InputError
from hisisso.sisso.shards import cluster as spreading
from hisisso.sisso.shards import worker
from hisisso.sisso.shards.worker import Source, run_shard
from searches import COMMAND, generated, output_of, regressor, write_job, write_table

FIT = "fit t.csv -t y --search classic --n-select 40"
VALIDATE = "validate t.csv -t y --rung 1 --stages 2 --dimension 2 --folds 3 --inner-folds 2"


@pytest.fixture(scope="module")
def alone():
    return [searches.search(), searches.validation()]


def spread(executor):
    return [searches.search(executor=executor), searches.validation(executor=executor)]


class Watched(ThreadPoolExecutor):
    """Threads that get their work pickled, as processes do, and note what comes and goes."""

    def __init__(self, threads, run=run_shard):
        super().__init__(threads)
        self.run, self.shards, self.answers, self.most_waiting = run, [], [], 0

    def submit(self, work):
        (shard,) = pickle.loads(pickle.dumps(work)).args
        self.shards.append(shard)
        self.most_waiting = max(self.most_waiting, len(self.shards) - len(self.answers))
        return super().submit(self._answer, shard)

    def _answer(self, shard):
        self.answers.append(answer := self.run(shard))
        return answer


@pytest.fixture
def built(monkeypatch):
    """Weak references to the spaces that workers in this process build."""
    spaces, build = [], Source.space

    def spy(source):
        spaces.append(weakref.ref(space := build(source)))
        return space

    monkeypatch.setattr(Source, "space", spy)
    return spaces


@pytest.mark.parametrize("kind", ["classic", "refined"])
def test_threads_share_one_space_and_release_it(built, kind):
    with Watched(3) as pool:
        assert searches.search(search=kind, executor=pool) == searches.search(search=kind)
        assert len(pool.shards) > 20
        assert [space() for space in built] == [None]


def test_data_travel_in_proportion_to_workers_and_not_to_shards(monkeypatch):
    monkeypatch.setattr(spreading, "SHARD_SECONDS", 1e-9)
    estimator = regressor().set_params(dimension=2, n_select=8000)
    expected = searches.answer(estimator.fit(*generated()))
    with Watched(2) as pool:
        estimator.set_params(resources=hs.Resources(executor=pool)).fit(*generated())
    assert searches.answer(estimator) == expected
    assert len(pool.shards) > 500
    assert pool.most_waiting <= spreading.FIRST_SHARDS
    assert sum(shard.source is not None for shard in pool.shards) <= spreading.FIRST_SHARDS
    with_step = Counter(shard.name for shard in pool.shards if shard.step)
    assert max(with_step.values()) <= spreading.FIRST_SHARDS
    # Whole lists would be 8,000 rows for each shard of a screening.
    assert sum(len(answer.rows) for answer in pool.answers) < 20 * 8000


def test_a_worker_that_lost_its_data_asks_again(monkeypatch, alone):
    def forgetful(shard):
        if len(pool.answers) % 7 == 6:
            worker.release(shard.owner)
        return run_shard(shard)

    monkeypatch.setattr(spreading, "FIRST_SHARDS", 1)
    with Watched(1, forgetful) as pool:
        assert searches.search(executor=pool) == alone[0]
    assert any(answer is None for answer in pool.answers)


def test_a_shard_run_again_makes_up_for_its_lost_answer(alone):
    with Watched(2, lambda shard: run_shard(shard) and run_shard(shard)) as pool:
        assert searches.search(executor=pool) == alone[0]


def test_a_worker_keeps_one_search_and_forgets_it_when_idle(monkeypatch, built):
    monkeypatch.setattr(spreading, "release", lambda owner: None)  # As if in another process.
    with ThreadPoolExecutor(1) as pool:
        hs.HierarchicalRegressor(regressor(rung=1, executor=pool), 3).fit(*generated())
        assert [space() is not None for space in built] == [False, False, True]
        monkeypatch.setattr(worker, "IDLE_SECONDS", 0.05)
        searches.search(rung=1, executor=pool)
        for timer in [each for each in threading.enumerate() if isinstance(each, threading.Timer)]:
            timer.join(30)
        assert not any(space() for space in built)


def test_searches_that_share_workers_do_not_disturb_each_other(built, alone):
    with ThreadPoolExecutor(2) as pool, ThreadPoolExecutor(3) as drivers:
        results = [drivers.submit(searches.search, executor=pool) for _ in range(3)]
        assert [result.result() for result in results] == [alone[0]] * 3
    assert len(built) == 3


def test_a_worker_with_another_space_is_refused():
    def elsewhere(shard):
        return run_shard(replace(shard, source=replace(shard.source, signature="another space")))

    with Watched(1, elsewhere) as pool, pytest.raises(InputError, match="same version"):
        searches.search(rung=1, executor=pool)


def test_a_failed_cluster_leaves_a_checkpoint_that_one_process_finishes(tmp_path, alone):
    def failing(shard):
        if len(pool.answers) > 20:
            raise ConnectionError
        return run_shard(shard)

    with Watched(2, failing) as pool, pytest.raises(ConnectionError):
        searches.search(executor=pool, checkpoint=tmp_path)
    assert searches.search(checkpoint=tmp_path) == alone[0]


# In a process of its own, so that a hang is a failure. The first fit starts OpenMP's threads.
POOLS = """
import json, multiprocessing
from concurrent.futures import ProcessPoolExecutor
from joblib import Parallel, delayed
from searches import search, validation

found = [[search(n_jobs=2), validation(n_jobs=2)]]
with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
    found.append([search(n_jobs=2, executor=pool), validation(n_jobs=2, executor=pool)])
for backend in ("multiprocessing", "loky", "threading"):
    found.append(Parallel(2, backend)(delayed(work)(n_jobs=2) for work in (search, validation)))
print(json.dumps(found))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
def test_forked_and_joblib_workers_do_not_hang(alone):
    assert json.loads(output_of([sys.executable, "-c", POOLS])) == [alone] * 5


def note_builds(folder):
    """Make this worker write a line to a file of its own for each space that it builds."""
    build = Source.space

    def noted(source):
        with (folder / str(os.getpid())).open("a") as file:
            file.write("built\n")
        return build(source)

    Source.space = noted


def test_spawned_workers_build_the_space_once(tmp_path, alone):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(2, context, note_builds, (tmp_path,)) as pool:
        assert spread(pool) == alone
    assert {path.read_text() for path in tmp_path.iterdir()} == {"built\n"}


@pytest.fixture
def mpiexec(tmp_path):
    """Runs a line on some ranks of this machine, which talk through shared memory and loopback."""
    if not (importlib.util.find_spec("mpi4py") and shutil.which("mpiexec")):
        pytest.skip("needs mpi4py and mpiexec")
    environment = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_oob_tcp_if_include": "127.0.0.1/8",
        "OMPI_MCA_mpi_yield_when_idle": "1",
    }

    def run(ranks, *line):
        return output_of(["mpiexec", "-n", ranks, *line], environment=environment, cwd=tmp_path)

    return run


MPI_SCRIPT = """
import json
from mpi4py.futures import MPIPoolExecutor
from searches import search, validation

if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        print(json.dumps([pool.num_workers, search(executor=pool), validation(executor=pool)]))
"""


def test_mpi_from_python(mpiexec, tmp_path, alone):
    (tmp_path / "script.py").write_text(MPI_SCRIPT)
    out = mpiexec(3, sys.executable, "-m", "mpi4py.futures", "script.py")
    assert json.loads(out) == [2, *alone]


@pytest.mark.parametrize(("ranks", "line"), [(3, FIT), (2, VALIDATE)], ids=["fit", "validate"])
def test_mpi_from_the_command(mpiexec, command, tmp_path, ranks, line):
    write_table(tmp_path)
    assert mpiexec(ranks, *COMMAND, *line.split(), "--mpi") == command(line).out


@pytest.mark.parametrize(("ranks", "message"), [(1, "mpiexec -n 4"), (2, "missing.csv")])
def test_mpi_ends_with_a_message_on_bad_input(mpiexec, ranks, message):
    with pytest.raises(AssertionError, match=f"Error: .*{message}"):
        mpiexec(ranks, *COMMAND, "fit", "missing.csv", "-t", "y", "--mpi")


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_dask_from_python(client, alone):
    assert spread(client.get_executor()) == alone


@pytest.mark.parametrize("line", [FIT, VALIDATE, "run SISSO.in -o out --overwrite"])
def test_dask_from_the_command(client, command, tmp_path, line):
    write_table(tmp_path)
    write_job(tmp_path)
    (tmp_path / "scheduler.json").write_text(json.dumps({"address": client.scheduler.address}))
    scheduler = client.scheduler.address if line == FIT else "scheduler.json"
    before = tasks_run(client)
    assert command(f"{line} --dask {scheduler}").out == command(line).out
    assert tasks_run(client) > before + 3


def test_the_manuals_dask_worker_is_not_held_to_one_cores_memory(request):
    cli = pytest.importorskip("distributed.cli.dask_worker")
    manual = (request.config.rootpath / "docs" / "clusters.md").read_text("utf-8")
    arguments = manual.partition("\ndask worker ")[2].partition("&")[0].split()
    given = cli.main.make_context("worker", arguments).params
    memory = pytest.importorskip("distributed.worker_memory")
    limit = memory.parse_memory_limit(given["memory_limit"], given["nthreads"], 64, logger=None)
    assert (given["nthreads"], limit) == (1, None)


def die_once(marker, work, *arguments):
    """The first worker to get here is killed, with its work in hand."""
    result = work(*arguments)
    with suppress(FileExistsError):
        marker.touch(exist_ok=False)
        psutil.Process().kill()
    return result


@pytest.mark.parametrize(("kind", "victim"), [(0, 12), (1, 4)], ids=["shards", "folds"])
def test_a_killed_dask_worker_changes_nothing(client, tmp_path, alone, kind, victim):
    executor, submitted = client.get_executor(), []
    submit = executor.submit

    def fatal(*call):
        submitted.append(call)
        return (
            submit(die_once, tmp_path / "died", *call)
            if len(submitted) == victim
            else submit(*call)
        )

    executor.submit = fatal
    assert (searches.search, searches.validation)[kind](executor=executor) == alone[kind]
    assert (tmp_path / "died").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [("--mpi --dask s.json", "not both"), ("--dask s.json", "no scheduler file s.json")],
)
def test_cluster_options_are_checked(command, options, message):
    pytest.importorskip("distributed")
    done = command(f"{FIT} {options}")
    assert done.code == 1
    assert message in done.err
