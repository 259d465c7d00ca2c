import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import FunctionTransformer

from hisisso import InputError, Model, Unit
from hisisso.model.graph import apply, column, named
from hisisso.running.checkpoint import Checkpoint
from hisisso.running.fingerprint import fingerprint


def test_entries_come_back_exactly(tmp_path):
    values = np.array([[0.1, np.nan], [1e-310, -np.inf]])
    Checkpoint(tmp_path / "new", "job").save("step", {"values": values, "done": [1, 0.1, "κ"]})
    resumed = Checkpoint(tmp_path / "new", "job")
    assert resumed.load("step")["values"].tobytes() == values.tobytes()
    assert resumed.load("step")["done"] == [1, 0.1, "κ"]
    assert resumed.load("other") is None


def test_another_job_is_refused_and_nothing_is_lost(tmp_path):
    Checkpoint(tmp_path, np.arange(3)).save("step", {"done": 1})
    with pytest.raises(InputError, match="other data, other settings"):
        Checkpoint(tmp_path, np.arange(4))
    assert Checkpoint(tmp_path, np.arange(3)).load("step") == {"done": 1}


@pytest.mark.parametrize("kept", [0, 3, 60, -30])
def test_a_damaged_entry_is_named(tmp_path, kept):
    checkpoint = Checkpoint(tmp_path)
    checkpoint.save("step", {"values": np.arange(99)})
    path = tmp_path / "step.checkpoint"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"step\.checkpoint.* is damaged"):
        checkpoint.load("step")


def test_pickled_objects_are_not_loaded(tmp_path):
    checkpoint = Checkpoint(tmp_path)
    checkpoint.save("step", {"values": np.array([{}], dtype=object)})
    with pytest.raises(InputError, match="damaged"):
        checkpoint.load("step")


def distinct_things():
    table = pd.DataFrame({"a": [1.0, 2.0], "b": ["x", "y"]})
    metres = column("r", Unit.parse("m"))
    return [
        *(table, table[::-1], table.assign(b=["x", "z"]), table.rename(columns={"a": "c"})),
        *(np.zeros((2, 3)), np.zeros((3, 2)), 1, 1.0, "1", [1, [2]], [[1], 2], {"a", "b", "c"}),
        *(metres, column("r"), column("q"), Model([metres], [1.0]), Model([metres], [2.0])),
        *(RandomForestRegressor(n) for n in (5, 6)),
        *(FunctionTransformer(f) for f in (np.log, np.exp, lambda x: x + 1, lambda x: x + 2)),
        *(np.random.RandomState(seed) for seed in (0, 1)),
    ]


def test_fingerprints_tell_things_apart():
    prints = [fingerprint(thing) for thing in distinct_things()]
    assert len(set(prints)) == len(prints)


def test_fingerprints_hold_in_another_process(request):
    code = "from test_checkpoint import *; print(fingerprint(distinct_things()))"
    command = [sys.executable, "-c", code]
    other = subprocess.run(command, cwd=request.path.parent, capture_output=True, check=True)
    assert other.stdout.decode().strip() == fingerprint(distinct_things())


def test_threads_do_not_change_a_fingerprint():
    assert fingerprint(RandomForestRegressor(n_jobs=2)) == fingerprint(RandomForestRegressor())


def test_a_deep_formula_is_not_written_out():
    chain = [column("x")]
    for stage in range(2000):
        chain.append(named(f"s{stage}", apply("mul", chain[-1], chain[-1]), None))
    assert fingerprint(chain[-1]) != fingerprint(chain[-2])
