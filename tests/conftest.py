import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real cohorts and reference values."""
    folder = Path(os.environ.get("HEPATEX_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}; set HEPATEX_DATA")
    return folder.resolve()
