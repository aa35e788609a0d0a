"""Each feature through the window, at the usual size and ten times that. It needs a display."""

import gc
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from PySide6.QtWidgets import QApplication

from backvalley.core.study.saved_figures import Panel
from backvalley.gui.app import dialogs, exporting
from backvalley.gui.app.main_window import MainWindow

from . import inputs
from .driving import bare_frame, confirm, settle, watch
from .harness import measure, report, resident_mb


class Stopwatch:
    def __init__(self, window: MainWindow) -> None:
        self.frame = bare_frame(100_000, window.workspace("patients").viewport.size())
        report("Bare pyvista frame, 100,000 triangles", self.frame)
        self.size = ""

    def __call__(self, name, action, saving_to=None):
        with patch.object(dialogs, "ask_save_path", return_value=saving_to):
            run = measure(lambda: watch(action))
        run = replace(run, seconds=run.result.seconds)
        report(f"Window, {self.size}: {name}", run, ("that frame", self.frame))


def time_cohort(window: MainWindow, timed: Stopwatch, folder: Path, cases: int, points: int):
    state, shell, saved = window.state, window.shell, folder / "study.backvalley"
    table, curve = inputs.long_table(folder, cases, points), inputs.new_curve(folder)
    timed.size = f"{cases} x {points}"
    timed("drop a long table", lambda: window.take([table]))
    timed(
        "import and train",
        lambda: (confirm(), state.edit(lambda s: s.with_settings(points=points))),
    )
    assert (len(state.study.cohort), state.study.pending) == (cases, ())
    timed("show Compare", lambda: window.show_workspace("compare"))
    compare = window.workspace()
    for tab in (1, 2, 3):
        timed(f"tab {compare.tabs.tabText(tab)}", lambda tab=tab: compare.tabs.setCurrentIndex(tab))
    timed("methods side by side", lambda: compare.errors_card.show_view("side-by-side"))
    compare.errors_card.show_view("polar")
    timed("sweep k", lambda: compare.tab.runs.sweep("euclidean", "k", ["1", "3", "9"]))
    for kind in ("polar", "displacement"):
        timed(f"preview {kind}", lambda kind=kind: state.figure_requested.emit(Panel(kind=kind)))
        timed(f"export {kind}", window.workspace().save_view, folder / f"{kind}.pdf")
    window.show_workspace("patients")
    timed("drop a curve", lambda: window.take([curve]))
    timed("confirm and predict", confirm)
    timed("report", lambda: exporting.save_report(shell, state.case_id), folder / "report.pdf")
    timed("save", shell.documents.save_as, saved)
    timed("open", lambda: window.take([saved]))
    timed("switch theme", lambda: state.set_look(dark=not state.dark))


def time_scan(window: MainWindow, timed: Stopwatch, folder: Path, triangles: int) -> None:
    scan = inputs.new_scan(folder, triangles)
    timed.size = f"{triangles:,} triangles"
    timed("drop a scan", lambda: window.take([scan]))
    timed("confirm and predict", confirm)
    shell, case_id = window.shell, window.state.case_id
    timed("report", lambda: exporting.save_report(shell, case_id), folder / "report.pdf")
    window.state.undo()


def reopen_often(window: MainWindow, study: Path) -> None:
    def memory_after(openings: int) -> float:
        for _ in range(openings):
            window.take([study])
            for name in ("compare", "patients"):
                window.show_workspace(name)
                settle()
        gc.collect()
        return resident_mb(children=False)

    before = memory_after(5)
    run = measure(lambda: memory_after(20))
    report("20 studies opened", run, note=f"the window from {before:.0f} to {run.result:.0f} MB")


def main() -> None:
    discard = patch.object(dialogs, "choose", return_value="Close without saving")
    complain = patch.object(dialogs, "tell", print)
    with tempfile.TemporaryDirectory() as name, discard, complain:
        os.environ["BACKVALLEY_HOME"], folder = name, Path(name)
        application = QApplication([])
        window = MainWindow()
        window.show()
        settle()
        timed = Stopwatch(window)
        for cases, points in inputs.COHORT_SIZES:
            time_cohort(window, timed, folder, cases, points)
        reopen_often(window, folder / "study.backvalley")
        for triangles in inputs.SCAN_TRIANGLES:
            time_scan(window, timed, folder, triangles)
        window.close()
        application.processEvents()


if __name__ == "__main__":
    main()
