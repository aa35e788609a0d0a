"""The Patients workspace beside a bare pyvista window. It needs a display."""

import gc
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.study.file.saving import save_study
from backvalley.core.study.running import train
from backvalley.core.study.study import Study
from backvalley.gui.app.main_window import MainWindow

from . import inputs
from .driving import bare_frame, orbit, settle, spin
from .harness import Run, measure, report, resident_mb

BARE_START = """
import os
from PySide6.QtWidgets import QApplication, QSplitter
application = QApplication([])
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from pyvistaqt import QtInteractor
window = QSplitter()
window.addWidget(view := QtInteractor(window))
window.addWidget(FigureCanvasQTAgg())
window.resize(1366, 740)
window.show()
view.frameSwapped.connect(lambda: os._exit(0))
application.exec()
"""
OUR_START = """
import os, sys
from backvalley.cli.app import main
from backvalley.gui.viewport.viewport import Viewport
paint = Viewport.paint_overlay
def painted(self, painter):
    paint(self, painter)
    if any(scene.skins and scene.tube for scene in self.scenes):
        self.plotter.frameSwapped.connect(lambda: os._exit(0))
Viewport.paint_overlay = painted
main(sys.argv[1:])
"""


def step(workspace: Any, key: Qt.Key = Qt.Key.Key_Down) -> float:
    """From the key until the next case's trunk and numbers are on screen."""
    start = time.perf_counter()
    QTest.keyClick(workspace.browser.table, key)
    while not workspace.summary or workspace.summary.subject.case is not workspace.state.case:
        spin(30, workspace.viewport.plotter.frameSwapped)
    return time.perf_counter() - start


def report_start(study: Study, folder: Path) -> None:
    save_study(study, path := folder / "study.backvalley")

    def launch(*arguments: str) -> Run:
        command = [sys.executable, "-c", *arguments]
        return measure(lambda: subprocess.run(command, check=True, timeout=120, env=compiled))

    # As on any launch but the first, modules are not compiled anew. The first pair does that.
    compiled = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder)}
    pairs = [(launch(BARE_START), launch(OUR_START, str(path))) for _ in range(6)][1:]
    bare, ours = (sorted(runs, key=lambda run: run.seconds)[2] for runs in zip(*pairs, strict=True))
    report("Launch to the first prediction on screen", ours, ("a bare window", bare))


def report_stepping(workspace: Any) -> None:
    size = workspace.viewport.size()
    plain, bare = bare_frame(100_000, size, multi_samples=0), bare_frame(100_000, size)
    report("Bare pyvista frame, 100,000 triangles", bare)
    report("The same without multisampling", plain)
    for name, pause in (("after a second's look", 1.0), ("with the key held", 0.0)):
        times = [(spin(pause), step(workspace))[1] for _ in range(11)]
        run = Run(median(times), resident_mb(), None)
        note = f"({run.seconds / plain.seconds:.2f} x without multisampling)"
        report(f"Next case, {name}", run, ("a bare frame", bare), note)


def report_memory(workspace: Any) -> None:
    def memory_after(changes: int) -> float:
        for number in range(changes):
            step(workspace, Qt.Key.Key_Up if number % 100 >= 50 else Qt.Key.Key_Down)
        settle()
        gc.collect()
        return resident_mb(children=False)

    before = memory_after(100)
    run = measure(lambda: memory_after(500))
    report("500 case changes", run, note=f"the window from {before:.0f} to {run.result:.0f} MB")


def report_large_scan(workspace: Any, study: Study) -> None:
    bare = bare_frame(2_000_000, workspace.viewport.size())
    workspace.state.open(inputs.with_large_scans(study))
    settle()
    ours = orbit(workspace.viewport)
    note = f"{bare.seconds / ours.seconds:.1f} times faster"
    report("Orbiting a 2-million-triangle scan, a frame", ours, ("pyvista's defaults", bare), note)


def main() -> None:
    study = train(Study(demo_cohort()).with_only(["kriging", "lmnn"]).with_settings(folds=5))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BACKVALLEY_HOME"] = folder
        report_start(study, Path(folder))
        application = QApplication.instance() or QApplication([])
        window = MainWindow()
        window.show()
        window.state.open(study)
        workspace = window.workspace("patients")
        settle()
        report_stepping(workspace)
        report("Orbiting a demo case, a frame", orbit(workspace.viewport))
        report_memory(workspace)
        report_large_scan(workspace, study)
        window.close()
        application.processEvents()


if __name__ == "__main__":
    main()
