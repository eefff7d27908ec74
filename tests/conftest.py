import os
import sys
from pathlib import Path

import pytest

from hepatex.cli import main


@pytest.fixture(scope="session")
def data():
    """The folder of real cohorts and reference values."""
    folder = Path(os.environ.get("HEPATEX_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}; set HEPATEX_DATA")
    return folder.resolve()


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command line in this process, and return its exit status and all it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hepatex", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run
