"""What a user does in the window, as named steps. Each is taken before the next is made."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import Mock, patch

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from backvalley.core.study.saved_figures import Panel
from backvalley.gui.app import dialogs, exporting
from backvalley.gui.app.main_window import MainWindow
from backvalley.gui.compare.errors_card import VIEWS
from backvalley.gui.patients import editing, workspace
from backvalley.gui.patients.columns import ERROR

from .driving import confirm, spin

Steps = Iterator[tuple[str, Callable[[], Any]]]


def looking(window: MainWindow) -> Steps:
    patients = window.workspace("patients")
    view, results = patients.view, patients.results
    for mode, widget in reversed(view.bar.modes.items()):
        yield f"show {mode}", widget.click
    yield "arrows", lambda: view.bar.change(actual_arrows=True, predicted_arrows=True)
    for on in (True, False):
        arrows = partial(view.bar.change, actual_skin_arrows=on, predicted_skin_arrows=on)
        yield "arrows over the skin", arrows
    yield "view from the left", view.views["left"].click
    yield "point at a level", lambda: patients.viewport.level_pointed.emit("T8")
    yield "play", lambda: (view.player.play.click(), spin(1.7))
    for tab in (*range(1, results.tabs.count()), 0):
        yield f"tab {results.tabs.tabText(tab)}", partial(results.tabs.setCurrentIndex, tab)
    yield "overlay a neighbour", lambda: results.similar.overlaid.emit(_neighbour(patients))
    if (
        len(visits := [stage for stage, stop in view.timeline.stops.items() if stop.shown.visit])
        > 2
    ):
        yield "compare two follow-ups", partial(view.compare, (visits[-2], visits[-1]))
        yield "back to the prediction", view.back.click
        for place in (1, 0):
            yield "switch the task", window.header.task.buttons[place].click
    yield "another method", results.method.learned.click
    yield "next case", lambda: QTest.keyClick(patients.browser.table, Qt.Key.Key_Down)
    yield "resize", lambda: window.resize(window.width() - 10, window.height())
    for _ in range(2):
        for name in ("Dark theme", "Presentation mode"):
            yield name.lower(), window.commands[name].trigger
    yield "no arrows", lambda: view.bar.change(actual_arrows=False, predicted_arrows=False)
    yield "the first method", results.method.recommended.click


def mapping(window: MainWindow, folder: Path) -> Steps:
    view, left = window.workspace("patients").view, Qt.MouseButton.LeftButton
    plot = view.maps.plot

    def drag() -> None:
        start = plot.places["hip_right"].toPoint()
        QTest.mousePress(plot, left, pos=start)
        QTest.mouseRelease(plot, left, pos=start - QPoint(8, 8))

    yield "show the maps", view.in_maps.click
    for part, widget in reversed(view.maps.parts.items()):
        yield f"map {part}", widget.click
    yield "drag a landmark", drag
    yield "report the measures", _saving(view.report.click, folder / "measures.pdf")
    yield "save the map", _saving(view.maps.save, folder / "map.png")
    yield "undo the landmark", window.state.undo
    yield "back to 3D", view.in_3d.click


def browsing(window: MainWindow) -> Steps:
    browser = window.workspace("patients").browser
    yield "search", lambda: browser.search.setText("demo-1 female")
    yield "clear the search", browser.search.clear
    yield "sort", lambda: browser.table.horizontalHeader().sectionClicked.emit(1)
    yield "open a filter", lambda: browser.filters.edit(("", ERROR))
    yield "filter", lambda: browser.filters.editor.sliders[0].setValue(20)
    yield "remove the filter", lambda: (browser.filters.editor.close(), browser.filters.clear())
    yield "open the columns", lambda: browser.chooser.menu().popup(QPoint(0, 0))
    yield "close the columns", browser.chooser.menu().close
    yield "study details", window.commands["Details"].trigger
    yield "close the details", _close_dialog


def arriving(window: MainWindow, file: Path) -> Steps:
    yield f"drop {file.name}", lambda: window.take([file])
    if (dialog := QApplication.activeModalWidget()).orientation.isVisible():
        yield f"turn {file.name}", dialog.turns["Turn"].click
        yield "undo the turn", dialog.editor.undo.click
        yield "open the crop", dialog.crop.click
        yield "cancel the crop", _close_dialog
    yield f"predict from {file.name}", confirm


def visiting(window: MainWindow, file: Path, folder: Path) -> Steps:
    shell, state = window.shell, window.state
    yield from arriving(window, file)
    if state.case.before.surface:
        yield "unconfirm the scan", lambda: _unconfirm(window)
        yield from reviewing(window)
        yield "edit the curve", lambda: shell.importer.edit_curve(state.case_id, "before")
        yield from _editing(QApplication.activeModalWidget())
        yield from mapping(window, folder)
        subject = window.workspace().summary.subject
        trunk = partial(workspace.save_predicted_trunk, shell, subject)
        for name in ("trunk.ply", "trunk.stl", "trunk.obj", "trunk.vtp"):
            yield f"save {name}", _saving(trunk, folder / name)
        distances = partial(workspace.save_distances, shell, subject, "before", "predicted")
        yield "export the distances", _saving(distances, folder / "distances.csv")
        animate = partial(exporting.save_animation, shell, state.case_id)
        for name in ("trunk.gif", "trunk.webp"):
            yield f"save {name}", _saving(animate, folder / name)
    report = partial(exporting.save_report, shell, state.case_id)
    yield "report", _saving(report, folder / "report.pdf")
    yield "save the view", _saving(window.workspace().save_view, folder / "view.png")
    yield "choose the outcome", lambda: _attach(window, file)
    yield "confirm and attach", confirm
    yield "add to the cohort", lambda: editing.include(shell, state.case_id)
    yield "edit attributes", lambda: editing.edit_attributes(shell, state.case_id)
    yield "cancel the attributes", _close_dialog
    yield "edit a visit", lambda: editing.edit_visit(shell, state.case_id, "before")
    yield "cancel the visit", _close_dialog
    yield "exclude the case", lambda: _exclude(window)
    yield "remove the case", lambda: editing.remove(shell, state.case_id)
    yield "undo", state.undo
    yield "redo", state.redo


def reviewing(window: MainWindow) -> Steps:
    yield "open the review queue", window.commands["Check the scans"].trigger
    dialog = QApplication.activeModalWidget()
    view, left = dialog.view, Qt.MouseButton.LeftButton

    def drag_l5() -> None:
        start = view.shown.pixels(view.size(), view.draft.controls)[0].toPoint()
        QTest.mousePress(view, left, pos=start)
        QTest.mouseMove(view, end := start - QPoint(0, 12))
        QTest.mouseRelease(view, left, pos=end)

    yield "show the curvature", dialog.styles["Curvature"].click
    yield "drag L5 in the queue", drag_l5
    yield "undo in the queue", dialog.undo.click
    while QApplication.activeModalWidget():
        yield "confirm and go on", confirm


def keeping(window: MainWindow, folder: Path) -> Steps:
    study = folder / "study.backvalley"
    measures = window.workspace("patients").browser.export.click
    yield "export all measures", _saving(measures, folder / "measures.csv")
    exported, sheet = Path(tempfile.mkdtemp(dir=folder)), folder / "sheet.csv"
    yield "export the cohort", _choosing(window, "Export the cohort", exported)
    ids = (case.id for case in window.state.study.cohort.cases)
    sheet.write_text("id,risser\n" + "".join(f"{name},3\n" for name in ids), "utf-8")
    yield "preview a spreadsheet", _choosing(window, "Update from a spreadsheet", sheet)
    yield "apply the spreadsheet", confirm
    yield "undo the spreadsheet", window.state.undo
    yield "choose files to add", window.commands["Add patients or visits"].trigger
    yield "cancel adding", _close_dialog
    yield "save", _saving(window.shell.documents.save_as, study)
    yield "open", lambda: window.take([study])


def importing(window: MainWindow, table: Path, *, trained: bool = True) -> Steps:
    yield "drop a table", lambda: window.take([table])
    dialog = QApplication.activeModalWidget()
    pairs = dialog.table.pairs
    yield "preview another patient", lambda: dialog.table.selectRow(pairs.rowCount() - 1)
    yield "leave a patient out", lambda: pairs.setData(pairs.index(0, 0), False)
    if trained:
        yield "import and train", confirm
    else:
        yield "import and cancel", lambda: (confirm(), spin(5), window.status.cancel.click())


def comparing(window: MainWindow) -> Steps:
    yield "show Compare", lambda: window.show_workspace("compare")
    compare = window.workspace()
    for tab in (1, 2, 3, 0):
        yield f"tab {compare.tabs.tabText(tab)}", partial(compare.tabs.setCurrentIndex, tab)
    compare.tabs.setCurrentIndex(1)
    yield "modes on the trunk", partial(compare.tab.view.setCurrentIndex, 1)
    yield "the first tab", partial(compare.tabs.setCurrentIndex, 0)
    yield "shared settings", partial(compare.methods.tabs.setCurrentIndex, 1)
    if (switch := compare.methods.switch).isVisible():
        yield "score surfaces", switch.surface.click
        yield "the error map from the left", partial(compare.errors_card.side.setCurrentIndex, 1)
        yield "train the rest on surfaces", compare.methods.train.click
        yield "surfaces side by side", partial(compare.errors_card.show_view, "side-by-side")
        yield "score curves", switch.curve.click
    for view in (view for view in reversed(VIEWS) if view != "error-map"):
        yield f"view {view}", partial(compare.errors_card.show_view, view)
    for _ in range(2):
        yield "theme in Compare", window.commands["Dark theme"].trigger
    yield "show Figures", lambda: window.show_workspace("figures")
    for kind in ("polar", "overlay", "displacement"):
        yield f"preview {kind}", partial(window.state.figure_requested.emit, Panel(kind=kind))
    yield "copy the figure", window.workspace().copy.click
    yield "show Patients", lambda: window.show_workspace("patients")


def _editing(dialog: Any) -> Steps:
    editor, viewport, left = dialog.editor, dialog.viewport, Qt.MouseButton.LeftButton

    def place_of(control: int) -> QPoint:
        return viewport.position_of(editor.imported.draft.controls[control]).toPoint()

    def drag(control: int) -> None:
        QTest.mousePress(viewport.overlay, left, pos=place_of(control))
        QTest.mouseMove(viewport.overlay, end := place_of(control) + QPoint(8, 8))
        QTest.mouseRelease(viewport.overlay, left, pos=end)

    def place_l5() -> None:
        editor.place["L5"].click()
        QTest.mouseClick(viewport.overlay, left, pos=place_of(0) - QPoint(0, 25))

    yield "drag a point", lambda: drag(3)
    yield "find the valley", editor.retrace.click
    yield "drag C7", lambda: drag(-1)
    yield "place L5", place_l5
    yield "confirm the curve", confirm


def _neighbour(patients: Any) -> str | None:
    return next((each.case_id for each in patients.summary.neighbours), None)


def _attach(window: MainWindow, file: Path) -> None:
    with patch.object(dialogs, "ask_open_path", return_value=file):
        window.shell.importer.attach_outcome(window.state.case_id)


def _unconfirm(window: MainWindow) -> None:
    case = window.state.case
    proposed = replace(case, before=replace(case.before, confirmed=False))
    window.state.edit(lambda study: study.with_case(proposed))


def _exclude(window: MainWindow) -> None:
    with patch.object(dialogs, "ask_text", return_value="Moved during the scan"):
        editing.exclude(window.shell, window.state.case_id)


def _choosing(window: MainWindow, command: str, path: Path) -> Callable[[], None]:
    def run() -> None:
        answers = {"ask_folder": path, "ask_open_path": path, "choose": "Curves only"}
        with patch.multiple(dialogs, **{n: Mock(return_value=v) for n, v in answers.items()}):
            window.commands[command].trigger()

    return run


def _close_dialog() -> None:
    QApplication.activeModalWidget().reject()


def _saving(action: Callable[[], Any], path: Path) -> Callable[[], None]:
    def save() -> None:
        with patch.object(dialogs, "ask_save_path", return_value=path):
            action()

    return save
