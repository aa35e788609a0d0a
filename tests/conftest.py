import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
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


@pytest.fixture(scope="session")
def backs():
    """Twelve patients' (before, after) points: LPS mm, L5 first, away from the origin."""
    return [
        tuple((v.curve.resampled(15) + np.array([12, -1020, 900])).round(2) for v in visits)
        for visits in ((case.before, case.after) for case in demo_cohort(12, 0, False).cases)
    ]


@pytest.fixture(scope="session")
def back(backs):
    return backs[0][0]


@pytest.fixture(scope="session")
def lines():
    """Points as lines of text, each through a format string."""

    def text(points, form="{},{},{}"):
        return "".join(form.format(*point, n=n) + "\n" for n, point in enumerate(points.tolist()))

    return text


@pytest.fixture
def save(tmp_path):
    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def save_curve(save, lines):
    return lambda name, points: save(name, "x,y,z\n" + lines(points))


@pytest.fixture
def long_text(lines):
    """A long table of (before, after) pairs, with the IDs 000, 001 and so on."""

    def text(pairs, stages=("pre", "post")):
        return "id,stage,x,y,z\n" + "".join(
            lines(points, f"{number:03d},{stage},{{}},{{}},{{}}")
            for number, pair in enumerate(pairs)
            for stage, points in zip(stages, pair, strict=False)
        )

    return text
