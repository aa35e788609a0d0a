import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from backvalley.cli.app import main
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.study.running import train
from backvalley.core.study.study import Study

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


@pytest.fixture(scope="session")
def trained_study():
    """30 synthetic patients with surfaces, and the default methods trained on five folds."""
    return train(Study(demo_cohort(cases=30)).with_settings(folds=5))
