"""The 3D view, its layers and its exports."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.figures.look import AFTER, BEFORE, DARK, PREDICTED
from backvalley.core.figures.scenes.building import SceneOptions
from backvalley.core.figures.scenes.camera import Camera
from backvalley.core.figures.scenes.meshes import Mesh
from backvalley.core.figures.scenes.scene import Framing, Handle, Scene, Skin
from backvalley.core.io.meshes.reading import SurfaceFile
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.model.surface import Surface
from backvalley.core.study.saved_figures import Panel
from backvalley.core.study.study import Study

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def patients(window):
    return window.workspace("patients")


def pick(button, text):
    button.menu().aboutToShow.emit()
    next(action for action in button.menu().actions() if action.text() == text).trigger()


def drag(qtbot, widget, start, end):
    qtbot.mousePress(widget, LEFT, pos=start)
    qtbot.mouseMove(widget, end)
    qtbot.mouseRelease(widget, LEFT, pos=end)


def skin(pixels):
    red, green, blue = np.moveaxis(pixels, -1, 0)
    return (red > green) & (green > blue) & (red - blue < 25) & (red > 90)


def test_the_first_view_shows_trunk_and_curves_from_either_side(patients, user, qtbot, window):
    def curves_show():
        middle = user.pixels(patients.viewport)[:, 200:-200]
        colours = [list(bytes.fromhex(each[1:])) for each in (BEFORE, PREDICTED, AFTER)]
        return all((np.abs(middle - each).max(axis=2) < 40).sum() > 60 for each in colours)

    assert skin(user.pixels(patients.viewport)).mean() > 0.1
    assert curves_show()
    qtbot.mouseClick(patients.view.views["front"], LEFT)
    window.state.set_look(dark=True)
    # The panes take the theme one a tick, which is no background work to wait for.
    qtbot.waitUntil(
        lambda: user.count(patients.viewport, DARK.background, 2) > 100_000, timeout=60_000
    )
    assert curves_show()
    assert not patients.viewport.plotter.render_timer.isActive()
    assert not any(w.acceptDrops() for w in (patients.viewport.plotter, patients.viewport.overlay))


def test_a_scans_own_colours_show_only_when_asked_for(new_window, user, tmp_path):
    def shows_skin(widget):
        user.wait()
        red, green, blue = np.moveaxis(user.pixels(widget), -1, 0)
        return ((green < 30) & (red > 120) & (blue > 120)).mean() > 0.03

    cohort = demo_cohort(3, 2)
    patient, before = cohort.patients[0], cohort.cases[0].before
    surface = before.surface.load()
    magenta = np.tile(np.uint8([255, 0, 255]), (len(surface.vertices), 1))
    write_mesh(tmp_path / "a.ply", replace(surface, colours=magenta))
    visit = replace(before, surface=SurfaceFile.of(tmp_path / "a.ply", np.eye(3)))
    window = new_window()
    window.state.open(Study(cohort.with_patients([replace(patient, visits={"before": visit})])))
    patients = window.workspace("patients")
    user.wait()
    patients.view.in_3d.click()
    assert not shows_skin(patients.viewport)
    pick(patients.view.bar.layers, "Scan's own colours")
    assert shows_skin(patients.viewport)
    assert "scan_colours" not in patients._panel().options
    window.state.set_look(presenting=True)
    assert not shows_skin(patients.viewport)
    window.state.set_look(presenting=False)
    assert shows_skin(patients.viewport)

    window.state.figure_requested.emit(Panel(kind="overlay", options={"scan_colours": True}))
    preview = window.workspace("figures").preview
    assert shows_skin(preview)
    window.state.set_look(presenting=True)
    assert not shows_skin(preview)


def test_the_render_and_the_vectors_agree_and_the_skin_can_be_picked(patients, user, qtbot):
    viewport = patients.viewport
    corners = np.array([[-90, 0, 20], [-90, 0, 80], [-30, 0, 80], [-30, 0, 20]], float)
    patch = Skin(Mesh.of(Surface(corners, np.array([[0, 1, 2], [0, 2, 3]]))))
    framing, handle = Framing((0, 0, 0), 400, 400), Handle(corners.mean(axis=0), BEFORE)
    viewport.show_scenes([Scene(framing), Scene(framing, (patch,), handles=(handle,))], DARK)
    viewport.set_camera(Camera(turn=25, zoom=1.3, shift_right=-20, shift_up=15))
    user.wait()
    above_the_side_marks = int(0.64 * viewport.height())
    rows, columns = np.nonzero(skin(user.pixels(viewport)[:above_the_side_marks]))
    expected = np.array([viewport.position_of(corner, 1).toTuple() for corner in corners])
    assert np.allclose(np.percentile(columns, [1, 99]), np.sort(expected[:, 0])[[0, -1]], atol=3)
    assert np.allclose(np.percentile(rows, [1, 99]), np.sort(expected[:, 1])[[0, -1]], atol=3)

    target = np.array([-80.0, 0, 30])
    there, camera = viewport.position_of(target, 1).toPoint(), viewport.camera
    with qtbot.waitSignal(viewport.picked) as picked:
        qtbot.mouseClick(viewport.overlay, LEFT, pos=there)
    with qtbot.waitSignal(viewport.handle_dragged) as dragged:
        drag(qtbot, viewport.overlay, viewport.position_of(handle.point, 1).toPoint(), there)
    assert np.allclose([picked.args[0], dragged.args[1]], target, atol=1.5)
    assert viewport.camera == camera


def test_the_camera_follows_the_mouse_and_stays_for_the_next_case(patients, user, qtbot, window):
    viewport = patients.viewport
    drag(qtbot, viewport.overlay, QPoint(300, 200), QPoint(200, 200))
    assert viewport.camera.axes[2, 0] < -0.5, "dragging left brings the right side into view"
    c7 = viewport.scenes[0].spine.c7
    spot = viewport.position_of(c7)
    still = Qt.MouseButton.NoButton, Qt.KeyboardModifier(0), Qt.ScrollPhase.NoScrollPhase, False
    wheel = QWheelEvent(spot, QPointF(), QPoint(), QPoint(0, 240), *still)
    QApplication.sendEvent(viewport.overlay, wheel)
    assert viewport.camera.zoom > 1
    assert (viewport.position_of(c7) - spot).manhattanLength() < 0.01

    origin, picture = viewport.position_of(np.zeros(3)), user.pixels(viewport)
    qtbot.keyClick(patients.browser.table, Qt.Key.Key_Down)
    user.wait()
    assert window.state.case_id == patients.view.name.text() == "demo-002"
    assert viewport.position_of(np.zeros(3)) == origin
    assert (user.pixels(viewport) != picture).any()


def test_layers_reach_the_screen_and_the_figure(patients, user, qtbot, window):
    bar, viewport = patients.view.bar, patients.viewport
    pick(bar.layers, "Curve: After")
    pick(bar.layers, "Arrows: predicted shift")
    qtbot.mouseClick(bar.modes["distance"], LEFT)
    user.wait()
    pick(patients.view.pair, "Before and Predicted")
    viewport.set_camera(Camera(view="left", turn=12, zoom=1.5))
    user.wait()
    assert user.count(viewport, AFTER, 10) == 0
    assert [each.title for each in viewport.scenes[0].bars] == [
        "Distance (mm)",
        "Displacement (mm)",
    ]
    window.state.figure_requested.disconnect()
    with qtbot.waitSignal(window.state.figure_requested) as requested:
        pick(patients.view.export, "Open view in Figures")
    options = SceneOptions(**requested.args[0].options)
    assert options == patients.options
    assert (options.turn, options.after, options.pair) == (12, False, "before and predicted")


def test_uncertainty_and_arrows_over_the_skin(patients, user):
    view = patients.view
    assert "learned from the cohort" in view.illustration.text()
    view.bar.modes["uncertainty"].click()
    user.wait()
    (bar,) = patients.viewport.scenes[0].bars
    assert bar.title == "90% range (mm)"
    assert user.count(patients.viewport, bar.colours[2]) > 2000
    assert view.bar.modes["uncertainty"].isChecked()
    pick(view.bar.layers, "Arrows over the skin: predicted shift")
    user.wait()
    assert len(patients.viewport.scenes[0].arrows[0].starts) > 50


def test_play_ends_on_the_predicted_trunk_which_can_be_saved(patients, user, qtbot, tmp_path):
    view, subject = patients.view, patients.summary.subject
    qtbot.mouseClick(view.player.play, LEFT)
    qtbot.waitUntil(lambda: not view.player.playing, timeout=60_000)
    qtbot.waitUntil(lambda: "mm from the true back" in view.illustration.text(), timeout=60_000)
    user.wait()
    assert patients.viewport.scenes[0].skins[0].mesh is subject.mesh("predicted")
    assert view.bar.modes["predicted"].isChecked()

    user.paths = [tmp_path / "back.ply", tmp_path / "distances.csv"]
    pick(view.export, "Save predicted trunk as a mesh…")
    view.bar.change(surface="distance")
    user.wait()
    pick(view.export, "Export the distances…")
    user.wait()
    header, body = (tmp_path / "back.ply").read_bytes().split(b"end_header\n", 1)
    shown = subject.mesh("predicted").surface.vertices + subject.case.before.curve.l5
    assert np.allclose(np.frombuffer(body, "<f4", shown.size), shown.ravel(), atol=0.01)
    assert b"synthetic" in header
    assert b"illustration" in header
    lines = (tmp_path / "distances.csv").read_text("utf-8-sig").splitlines()
    rows = list(csv.DictReader(line for line in lines if not line.startswith("#")))
    assert {row["data"] for row in rows} == {"synthetic"}
    written = [float(row["distance_mm"] or "nan") for row in rows]
    on_screen = patients.viewport.scenes[0].skins[0].values
    assert np.nanmedian(np.abs(written - on_screen)) < 0.01


def test_pointing_at_a_level_marks_it_in_every_view(patients, user, qtbot):
    viewport, results = patients.viewport, patients.results
    results.tabs.setCurrentWidget(results.curves)
    user.wait()
    unmarked = user.count(results.curves, "#4756C4")
    anchor = next(each.anchor for each in viewport.scenes[0].labels if each.text == "T8")
    qtbot.mouseMove(viewport.overlay, viewport.position_of(anchor).toPoint())
    qtbot.waitUntil(lambda: results.curves.level == results.errors.level == "T8")
    qtbot.waitUntil(lambda: user.count(results.curves, "#4756C4") > unmarked + 50)

    for plot in (results.curves, results.errors):
        results.tabs.setCurrentWidget(plot)
        user.wait()
        start, end = map(plot.position_of, plot.spots(plot.figure.axes, 0.111)[0])
        qtbot.mouseMove(plot, (start + 0.7 * (end - start)).toPoint())
        qtbot.waitUntil(lambda: viewport.level == "L3")
        viewport.mark_level(None)
