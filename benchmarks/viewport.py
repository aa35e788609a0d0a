"""The Patients workspace beside a bare pyvista window. It needs a display."""

import gc
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.model.cohort import Case, Visit
from backvalley.core.study.file.saving import save_study
from backvalley.core.study.running import train
from backvalley.core.study.study import Study
from backvalley.gui.main_window import MainWindow

from .driving import bare_frame, frames, settle, spin, watch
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
paint = Viewport.paint_glass
def painted(self, painter):
    paint(self, painter)
    if any(scene.skins and scene.tube for scene in self.scenes):
        self.plotter.frameSwapped.connect(lambda: os._exit(0))
Viewport.paint_glass = painted
main(sys.argv[1:])
"""


def orbit(workspace: Any, count: int = 12) -> Run:
    view = workspace.viewport
    return frames(view.plotter, lambda: view.set_camera(view.camera.orbited(2, 0)), count)


def step(workspace: Any, key: Qt.Key = Qt.Key.Key_Down) -> float:
    """From the key until the next case's trunk and numbers are on screen."""
    start = time.perf_counter()
    QTest.keyClick(workspace.browser.table, key)
    while not workspace.reading or workspace.reading.subject.case is not workspace.state.case:
        spin(30, workspace.viewport.plotter.frameSwapped)
    return time.perf_counter() - start


def report_stalls(name: str, workspace: Any, actions: dict[str, Callable[[], Any]]) -> None:
    """Each less the time of one frame of the view that the action leaves on screen."""
    stalls = {
        what: max(watch(action).stall - orbit(workspace, 3).seconds, 0.0)
        for what, action in actions.items()
    }
    worst = sorted(stalls, key=stalls.__getitem__, reverse=True)
    beyond = ", ".join(f"{w} {1000 * stalls[w]:.0f} ms" for w in worst[:4])
    run = Run(stalls[worst[0]], resident_mb(), None)
    report(f"Longest stall beyond a frame, {name}", run, note=beyond)


def view_actions(workspace: Any) -> dict[str, Callable[[], Any]]:
    tabs, bar = workspace.results.tabs, workspace.view.bar
    return {
        **{mode: widget.click for mode, widget in reversed(bar.modes.items())},
        "arrows": lambda: bar.change(actual_arrows=True),
        "play": lambda: (workspace.view.player.play.click(), spin(1.7)),
        **{tabs.tabText(n): lambda n=n: tabs.setCurrentIndex(n) for n in (1, 2, 3, 0)},
        "method": workspace.results.method.learned.click,
        "next case": lambda: step(workspace),
    }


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
    def enlarged(case: Case) -> Case:
        def visit(each: Visit) -> Visit:
            return replace(each, surface=replace(each.surface, triangles=2_000_000))

        return replace(case, before=visit(case.before), after=visit(case.after))

    bare = bare_frame(2_000_000, workspace.viewport.size())
    for case in study.cohort.cases[:3]:
        study = study.with_case(enlarged(case))
    workspace.view.bar.change(surface="before", actual_arrows=False)
    report_stalls("opening a large scan", workspace, {"open": lambda: workspace.state.open(study)})
    ours = orbit(workspace)
    note = f"{bare.seconds / ours.seconds:.1f} times faster"
    report("Orbiting a 2-million-triangle scan, a frame", ours, ("pyvista's defaults", bare), note)
    report_stalls("2 million triangles", workspace, view_actions(workspace))


def report_large_cohort(workspace: Any) -> None:
    study, browser = Study(demo_cohort(20_000)), workspace.browser
    actions = {
        "open": lambda: workspace.state.open(study),
        "search": lambda: browser.search.setText("demo-1 female"),
        "sort": lambda: browser.table.horizontalHeader().sectionClicked.emit(1),
        "clear": browser.search.clear,
        "next case": lambda: step(workspace),
    }
    report_stalls("20,000 cases", workspace, actions)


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
        report("Orbiting a demo case, a frame", orbit(workspace))
        report_memory(workspace)
        actions = view_actions(workspace) | {"theme": lambda: window.state.set_look(dark=True)}
        report_stalls("the demo", workspace, actions)
        report_large_scan(workspace, study)
        report_large_cohort(workspace)
        window.close()
        application.processEvents()


if __name__ == "__main__":
    main()
