import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from backvalley.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real patients' files, whose licence keeps them out of the repository."""
    beside_checkout = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("BACKVALLEY_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip("no real data: set BACKVALLEY_DATA to its folder")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
