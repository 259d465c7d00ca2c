import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from hisisso.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets; a test that needs it is skipped without it."""
    folder = os.environ.get("HISISSO_DATA")
    if not folder:
        pytest.skip("HISISSO_DATA is not set")
    return Path(folder)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split() if isinstance(line, str) else line)
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run
