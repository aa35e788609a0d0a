"""How long each action holds up the window, beyond one frame. It needs a display."""

import os
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import median
from unittest.mock import patch

from PySide6.QtWidgets import QApplication

from backvalley import Study, demo_cohort
from backvalley.gui.app import dialogs
from backvalley.gui.app.main_window import MainWindow
from backvalley.gui.viewport.viewport import Viewport

from . import inputs, tour
from .driving import orbit, settle, watch
from .harness import Run, report, resident_mb
from .tour import Steps

AIM_SECONDS = 0.1
LARGE_COHORT = 20_000
LARGE_AIM_SECONDS = 1.0


def frame_seconds(window: MainWindow) -> float:
    """One frame of the 3D view that is in front now. Without one, nothing is allowed for."""
    front = QApplication.activeModalWidget() or window
    shown = [view for view in front.findChildren(Viewport) if view.plotter.isVisible()]
    return orbit(shown[0], 3).seconds if shown else 0.0


def opening(window: MainWindow, study: Study) -> Steps:
    yield "open and train", lambda: (window.state.open(study), window.shell.trainer.start())


def large_study() -> Study:
    study = Study(demo_cohort(LARGE_COHORT, inputs.SEED, surfaces=False))
    return study.with_only(["ridge", "mean"]).with_settings(folds=3)


def tours(window: MainWindow, folder: Path) -> Iterator[tuple[str, Steps]]:
    curve, (small, large) = inputs.new_curve(folder), inputs.SCAN_TRIANGLES
    yield (
        "the demo",
        chain(
            [("open the demo", window.commands["Open the demo"].trigger)],
            tour.looking(window),
            tour.browsing(window),
            tour.comparing(window),
            tour.visiting(window, inputs.new_scan(folder, small), folder),
            tour.keeping(window, folder),
        ),
    )
    yield (
        f"{large:,} triangles",
        chain(
            opening(window, inputs.with_large_scans(window.state.study)),
            tour.looking(window),
            tour.visiting(window, inputs.new_scan(folder, large), folder),
            *(
                tour.arriving(window, inputs.new_scan(folder, large, suffix))
                for suffix in (".stl", ".obj", ".vtp")
            ),
            tour.arriving(window, inputs.new_cloud(folder, large)),
        ),
    )
    yield (
        "1,410 cases",
        chain(
            tour.importing(window, inputs.long_table(folder, 1410, 50)),
            tour.comparing(window),
            tour.visiting(window, curve, folder),
        ),
    )
    yield (
        f"{LARGE_COHORT:,} cases",
        chain(
            tour.importing(window, inputs.long_table(folder, LARGE_COHORT, 50), trained=False),
            opening(window, large_study()),
            tour.looking(window),
            tour.browsing(window),
            tour.comparing(window),
            tour.visiting(window, curve, folder),
            tour.keeping(window, folder),
        ),
    )


def report_stalls(window: MainWindow, name: str, steps: Steps) -> None:
    # Making the tour's inputs is no action of the user's.
    settle()
    stalls = [(watch(act).stall, frame_seconds(window), what) for what, act in steps]
    beyond = sorted(((stall - frame, what) for stall, frame, what in stalls), reverse=True)
    whole = [stall for stall, _, _ in stalls]
    aim = LARGE_AIM_SECONDS if len(window.state.study.cohort) >= LARGE_COHORT else AIM_SECONDS
    note = (
        f"{sum(seconds > aim for seconds, _ in beyond)} of {len(stalls)} over {1000 * aim:.0f} ms; "
        + ", ".join(f"{what} {1000 * seconds:.0f} ms" for seconds, what in beyond[:4])
        + f"; with the frame, median {1000 * median(whole):.0f} and longest {1000 * max(whole):.0f}"
    )
    report(
        f"Longest stall beyond a frame, {name}", Run(beyond[0][0], resident_mb(), None), note=note
    )


def main(wanted: list[str]) -> None:
    """`wanted` has words of the tours' names, such as 20,000. Without any, all are taken."""
    agree = patch.object(dialogs, "choose", lambda *asked: asked[-1][-1])
    with tempfile.TemporaryDirectory() as folder, agree, patch.object(dialogs, "tell", print):
        os.environ["BACKVALLEY_HOME"] = folder
        application = QApplication([])
        window = MainWindow()
        window.show()
        start = Run(watch(window.start).stall, resident_mb(), None)
        report("Longest stall while the window starts", start, note="its first paint included")
        for name, steps in tours(window, Path(folder)):
            if not wanted or any(word in name for word in wanted):
                report_stalls(window, name, steps)
        window.close()
        application.processEvents()


if __name__ == "__main__":
    main(sys.argv[1:])
