import os
from pathlib import Path

import pytest
from hypothesis import settings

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
