"""An outcome written in one file works in the window, on the command line and in a saved study."""

import runpy
import subprocess
import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

import backvalley as bv
from backvalley.core.outcomes import OUTCOMES

SOURCE = """
import numpy as np

import backvalley as bv


class Arc(bv.Outcome):
    key, label = "arc", "Arc"
    measures = (bv.Measure("arc_length", "Arc length", "mm", "How long the curve is."),)

    def observe(self, visit):
        return np.linalg.norm(np.diff(visit.curve.points, axis=0), axis=1).sum(keepdims=True)

    def measure(self, observed):
        return {"arc_length": observed[:, 0]}


bv.register_outcome(Arc())

if __name__ == "__main__":
    from backvalley.cli.app import main

    main()
"""


def grown(case):
    return replace(case, after=bv.Visit(bv.Curve(case.before.curve.points * 1.1)))


COHORT = bv.Cohort(tuple(map(grown, bv.demo_cohort(cases=14, surfaces=False).cases)))
NEW = bv.Case("new", bv.demo_cohort(cases=1, seed=7, surfaces=False).cases[0].before)
STUDY = bv.Study(COHORT).with_only(["mean"]).with_settings(folds=3)
ARC = np.linalg.norm(np.diff(NEW.before.curve.points, axis=0), axis=1).sum()


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "arc.py"
    path.write_text(SOURCE)
    with patch.dict(OUTCOMES):
        runpy.run_path(str(path))
        yield path


def test_in_the_window(file, new_window, user, qtbot):
    window = new_window()
    window.state.open(STUDY.with_case(NEW))
    window.shell.trainer.start()
    qtbot.waitUntil(lambda: not window.shell.trainer.running, timeout=120_000)
    window.state.select(NEW.id)
    user.wait()
    cells = window.workspace().results.measures.cells[-1]
    assert cells[:3] == ("Arc length", f"{ARC:.0f} mm", f"{1.1 * ARC:.0f} mm")


def test_on_the_command_line(file, tmp_path):
    bv.save_study(STUDY, study := tmp_path / "s.backvalley")
    np.savetxt(curve := tmp_path / "new.csv", NEW.before.curve.points, delimiter=",")
    command = [file, "predict", study, curve, "--axes", "LPS", "--out", tmp_path / "out"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True)
    (line,) = (line for line in done.stdout.splitlines() if "Arc length" in line)
    assert f"{1.1 * ARC:.0f} mm" in line


def test_in_a_saved_study_which_opens_without_it_too(file, tmp_path):
    bv.save_study(bv.train(STUDY), path := tmp_path / "s.backvalley")
    outcome = OUTCOMES.pop("arc")
    bv.save_study(bv.train(bv.load_study(path)), path)
    assert "arc_length" not in bv.Forecaster(bv.load_study(path)).predict(NEW).estimates
    bv.register_outcome(outcome)
    study = bv.load_study(path)
    assert not list(study.untrained())
    estimate = bv.Forecaster(study).predict(NEW).estimates["arc_length"]
    assert estimate.value == pytest.approx(1.1 * ARC, rel=1e-4)
    assert study.without_case("demo-001").status("outcome:arc") == "stale"
