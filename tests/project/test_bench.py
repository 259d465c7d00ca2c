import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench"
LAST_ROWS = {
    "sisso": "Peak memory",
    "study": "Predicting",
    "tasks": "Classification",
    "large_jobs": "Ten times the rows",
    "budget": "Peak memory",
    "sweep": "command: predict",
}


def test_two_versions_are_timed_in_turn():
    command = [sys.executable, BENCH / "versions.py", "--beside", sys.executable, "--only", "small"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    assert run.stdout.endswith("| yes |\n")


@pytest.mark.skipif(sys.platform != "linux", reason="the drivers read memory from /proc")
@pytest.mark.parametrize("driver", LAST_ROWS)
def test_a_driver_runs_to_its_last_table(driver, data_dir):
    if driver == "sweep":
        pytest.importorskip("openpyxl")
    command = [sys.executable, BENCH / f"{driver}.py", "--quick"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    assert f"\n| {LAST_ROWS[driver]}" in run.stdout
