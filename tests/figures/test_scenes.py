import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.demo.trunk import DemoSurface
from backvalley.core.figures.base import Context
from backvalley.core.figures.look import AFTER, BEFORE, LIGHT, PREDICTED
from backvalley.core.figures.registry import PATIENT_KINDS
from backvalley.core.figures.scenes.building import (
    ILLUSTRATION,
    SceneOptions,
    subject_scenes,
)
from backvalley.core.figures.scenes.camera import VIEWS, Camera, Projection, level_under, skin_under
from backvalley.core.figures.scenes.marks import marks
from backvalley.core.figures.scenes.meshes import Mesh, reduced
from backvalley.core.figures.scenes.scene import Arrows, Framing, Line, Scene, Skin, arrows_mesh
from backvalley.core.figures.scenes.shapes import Stroke, Text
from backvalley.core.figures.scenes.subject import Subject, shown_prediction
from backvalley.core.figures.scenes.thumbnail import thumbnail
from backvalley.core.figures.style import styled
from backvalley.core.geometry.surface_distance import signed_distance
from backvalley.core.model.cohort import Visit
from backvalley.core.model.curve import Curve
from backvalley.core.model.errors import InputError
from backvalley.core.model.surface import Surface
from backvalley.core.study.forecaster import Forecaster
from backvalley.core.study.study import Study

RIGHT = np.array([-1.0, 0.0, 0.0])
cameras = st.builds(
    Camera,
    view=st.sampled_from(list(VIEWS)),
    turn=st.floats(-180, 180),
    tilt=st.floats(-60, 60),
    zoom=st.floats(0.5, 4),
    shift_right=st.floats(-50, 50),
    shift_up=st.floats(-50, 50),
)


def case_scenes(forecaster, options):
    return subject_scenes(Subject.of(forecaster, options.case, options.method), options)


def case_scene(forecaster, options):
    return case_scenes(forecaster, options)[0]


@pytest.fixture(scope="module")
def forecaster(trained_study):
    return Forecaster(trained_study)


def square(y, left=-50.0, right=50.0):
    """Facing backwards, from z = 0 to 100."""
    corners = np.array([[left, y, 0], [left, y, 100], [right, y, 100], [right, y, 0]], float)
    return Surface(corners, np.array([[0, 1, 2], [0, 2, 3]]))


def texts(scenes, camera):
    shapes = marks(scenes, camera, 500, 400, LIGHT)
    return [shape for shape in shapes if isinstance(shape, Text)]


@pytest.mark.parametrize(
    ("view", "towards"),
    {
        "back": (0, 1, 0),
        "front": (0, -1, 0),
        "left": (1, 0, 0),
        "right": (-1, 0, 0),
        "top": (0, 0, 1),
        "bottom": (0, 0, -1),
    }.items(),
)
def test_each_view_faces_its_side(view, towards):
    assert np.allclose(Camera(view=view).axes[2], towards)


@given(cameras)
def test_no_camera_mirrors_and_the_r_mark_is_on_the_patients_right(camera):
    assert np.linalg.det(camera.axes) == pytest.approx(1)
    sides = {t.text: t.x for t in texts([Scene()], camera) if t.bold}
    word, direction = ("R", RIGHT) if "R" in sides else ("Front", np.array([0.0, -1.0, 0.0]))
    project = Projection(camera, Framing(), 500, 400)
    assert (project(direction)[0] > project(np.zeros(3))[0]) == (sides[word] > 250)


@given(cameras)
def test_the_scale_bar_is_as_long_as_it_says(camera):
    shapes = marks([Scene()], camera, 500, 400, LIGHT)
    stated = next(s.text for s in shapes if isinstance(s, Text) and s.text.endswith(" mm"))
    bar = next(s for s in shapes if isinstance(s, Stroke) and len(s.points) == 4)
    ends = Projection(camera, Framing(), 500, 400)(np.outer([0, int(stated[:-3])], camera.axes[0]))
    assert np.ptp(bar.points[:, 0]) == pytest.approx(np.ptp(ends[:, 0]))


def test_the_default_scene_has_the_trunk_and_three_distinct_curves(forecaster):
    scene = pickle.loads(pickle.dumps(case_scene(forecaster, SceneOptions())))
    curves = scene.lines[:3]
    assert [line.colour for line in curves] == [BEFORE, PREDICTED, AFTER]
    assert len({line.style for line in curves}) == 3
    assert len(scene.skins) == 1
    written = {text.text for text in texts([scene], Camera())}
    assert {"Before", "Predicted", "After", "90% range", "synthetic", "C7", "L5"} <= written


def test_a_visit_scanned_elsewhere_in_the_room_is_moved_to_the_shared_l5(trained_study):
    case, offset = trained_study.cohort.cases[0], np.array([300.0, -200.0, 900.0])

    class Moved:
        def load(self):
            return case.after.surface.load().shifted(offset)

    moved = replace(case, after=Visit(Curve(case.after.curve.points + offset), Moved()))
    here, there = (Subject(trained_study.cohort, each, None) for each in (case, moved))
    assert np.allclose(there.curves["after"].points, here.curves["after"].points)
    vertices = [subject.mesh("after").surface.vertices for subject in (here, there)]
    assert np.allclose(*vertices, atol=1e-3)


def test_the_predicted_trunk_carries_the_predicted_curve_and_the_slider_leads_there(forecaster):
    def scene(**layers):
        return case_scene(forecaster, SceneOptions(**layers))

    start, half, end = scene(), scene(surface="predicted", progress=0.5), scene(surface="predicted")
    first, middle, last = (each.skins[0].mesh.surface for each in (start, half, end))
    assert np.allclose(middle.vertices, (first.vertices + last.vertices) / 2, atol=1e-3)
    assert np.abs(signed_distance(Surface(end.lines[1].points), last)).max() < 1.5
    assert end.notes == half.notes == (ILLUSTRATION,)
    assert start.notes == ()


def test_side_by_side_gives_each_stage_its_own_pane(forecaster):
    scenes = case_scenes(forecaster, SceneOptions(surface="side by side", plumb_line=False))
    assert [(s.title, [line.colour for line in s.lines]) for s in scenes] == [
        ("Before", [BEFORE]),
        ("Predicted", [PREDICTED]),
        ("After", [AFTER]),
    ]


def test_distance_is_positive_where_the_later_trunk_stands_out(trained_study):
    case = trained_study.cohort.cases[0]

    def visit(y):
        source = type("Source", (), {"load": lambda _: square(y)})()
        return Visit(case.before.curve.starting_at(np.zeros(3)), source)

    study = Study(trained_study.cohort.with_case(replace(case, before=visit(0), after=visit(7))))
    (skin,) = case_scene(Forecaster(study), SceneOptions(surface="distance")).skins
    assert np.allclose(skin.values, 7)
    assert (skin.bar.low, skin.bar.high) == (-20, 20)


def test_arrows_end_on_the_outcome_and_state_their_magnification(forecaster):
    scene = case_scene(forecaster, SceneOptions(actual_arrows=True, magnification=3))
    (arrows,) = scene.arrows
    assert np.allclose(arrows.starts[-1] + arrows.vectors[-1], scene.lines[2].points[-1])
    assert "×3" in arrows.label
    one = Arrows(np.zeros((1, 3)), 10 * RIGHT[None], AFTER, magnification=3)
    assert arrows_mesh(one).surface.vertices[:, 0].min() == pytest.approx(-30)


def test_an_unreadable_surface_leaves_the_curves_and_a_reason(trained_study):
    class Gone:
        def load(self):
            raise InputError("The surface is no longer there.")

    case = trained_study.cohort.cases[0]
    broken = replace(case, before=replace(case.before, surface=Gone()))
    subject = Subject(trained_study.cohort, broken, None)
    assert subject.mesh("before") is None
    assert "no longer there" in str(subject.problems["before"])


def test_an_outcome_is_judged_by_the_prediction_that_was_saved(forecaster):
    case = forecaster.study.cohort.cases[0]
    saved = forecaster.predict(case, "mean")
    waiting = replace(case, id="new", exclusion="Not added yet")
    later = Forecaster(forecaster.study.with_case(waiting).with_saved_prediction("new", saved))
    assert shown_prediction(later, waiting, "kriging") is saved
    assert shown_prediction(later, replace(waiting, after=None), None).method == "Kriging"


def test_a_stale_result_gives_no_predicted_curve(trained_study):
    stale = Forecaster(trained_study.without_case("demo-030"))
    scene = case_scene(stale, SceneOptions(surface="predicted"))
    assert PREDICTED not in [line.colour for line in scene.lines]
    assert (scene.tube, scene.notes) == (None, ())


def test_a_reduced_surface_stays_on_the_full_one():
    full = DemoSurface(0, 0, "before", 200_000).load()
    small = reduced(full, 30_000)
    assert 20_000 < len(small.faces) < 36_000
    assert np.nanquantile(np.abs(signed_distance(small, full)), 0.95) < 0.5


@given(st.floats(-40, 40), st.floats(-25, 25), st.floats(-20, 20), st.floats(30, 70))
def test_picking_finds_the_nearer_of_two_sheets(turn, tilt, x, z):
    near, far = square(10), square(-30)
    both = Surface(np.r_[far.vertices, near.vertices], np.r_[far.faces, near.faces + 4])
    scene, point = Scene(skins=(Skin(Mesh.of(both)),)), np.array([x, 10, z])
    project = Projection(Camera(turn=turn, tilt=tilt), scene.framing, 500, 400)
    assert np.allclose(skin_under(scene, project, project(point)), point, atol=1e-3)
    assert skin_under(scene, project, np.zeros(2)) is None


def test_pointing_at_a_label_finds_its_level(forecaster):
    scene = case_scene(forecaster, SceneOptions())
    project = Projection(Camera(), scene.framing, 500, 400)
    for label in scene.labels:
        assert level_under(scene, project, project(label.anchor)) == label.text


def test_a_thumbnail_has_the_patients_right_on_its_right():
    project = Projection(Camera(), Framing((0, 0, 50), 100, 100), 40, 40)
    cover = thumbnail(Mesh.of(square(0, left=-50, right=0)), project)[..., 3]
    assert cover[:, 21:].mean() > 250
    assert cover[:, :19].max() == 0


@pytest.fixture
def drawn(forecaster):
    def draw(name, **options):
        kind = next(kind for kind in PATIENT_KINDS if kind.name == name)
        look = replace(LIGHT, shows_ids=False)
        with styled(look):
            figure = Figure((3.5, 3.5), layout="constrained")
            result = kind.draw(figure, Context(forecaster, look), kind.options(**options))
        return SimpleNamespace(axes=figure.axes, table=result.table, caption=result.caption)

    return draw


def test_the_frontal_plot_is_from_behind_and_equals_its_table(drawn, trained_study):
    plot, curve = drawn("curves", case="demo-002"), trained_study.cohort["demo-002"].before.curve
    frontal, side = (axes.lines[0].get_xydata() for axes in plot.axes)
    top = curve.c7 - curve.l5
    assert np.allclose([frontal[-1], side[-1]], [[top @ RIGHT, top[2]], [-top[1], top[2]]])
    assert {t.get_text(): t.get_position()[0] > 0.5 for t in plot.axes[0].texts}["R"]
    rows = np.array([row[1:4] for row in plot.table.rows if row[0] == "Before"])
    assert np.allclose(rows, np.c_[frontal[:, 0], side])
    assert "demo-002" not in plot.caption


def test_similar_patients_are_drawn_nearest_first_and_without_ids(drawn, forecaster):
    cohort = forecaster.study.cohort
    nearest = forecaster.similar(cohort.cases[0])[:3]
    names = ["Case 1", *(f"Case {cohort.number(each.case_id)}" for each in nearest)]
    assert [a.get_title().splitlines()[0] for a in drawn("similar", count=3).axes] == names


def test_the_legend_of_several_panes_stays_above_them():
    lines = [Line(np.eye(3), "#000000", name) for name in ("Before", "Predicted", "After")]
    panes = [Scene(lines=(line,), title=f"Pane {n}") for n, line in enumerate(lines)]
    entries = [t for t in texts(panes, Camera()) if t.text in {line.label for line in lines}]
    assert len({t.x for t in entries}) == 3 and len({t.y for t in entries}) == 1


def test_a_lone_scan_among_many_bare_curves_is_framed_as_a_trunk():
    scanned, cohort = demo_cohort(1, seed=5), demo_cohort(101, surfaces=False)
    newcomer = replace(scanned.cases[0], id="new")
    (scene,) = subject_scenes(Subject(cohort.with_case(newcomer), newcomer, None), SceneOptions())
    assert scene.framing.width > np.ptp(scene.skins[0].mesh.surface.vertices[:, 0])


def test_trunks_side_by_side_are_whole_however_far_they_lean(forecaster):
    cohort = forecaster.study.cohort
    case = cohort.cases[0]
    upright = forecaster.predict(case)
    points = upright.curve.points - upright.curve.l5
    leaning = replace(upright, curve=Curve(points + np.outer(points[:, 2] ** 2 / 800, (1, 0, 0))))
    scenes = subject_scenes(Subject(cohort, case, leaning), SceneOptions(surface="side by side"))
    assert len({(scene.framing.width, scene.framing.height) for scene in scenes}) == 1
    for scene in scenes:
        vertices = scene.skins[0].mesh.surface.vertices
        across = Projection(Camera(), scene.framing, 100, 400)(vertices[vertices[:, 2] > 0])[:, 0]
        assert 0 <= across.min() < across.max() <= 100


def test_the_uncertainty_view_colours_the_back_or_says_why_not(forecaster):
    case = forecaster.study.cohort.cases[0]
    options, reach = SceneOptions(surface="uncertainty"), forecaster.uncertainty(case)
    (scene,) = subject_scenes(Subject.of(forecaster, case.id), options)
    values = scene.skins[0].values
    assert scene.bars[0].title == "90% range (mm)"
    assert np.nanmin(reach) <= np.nanmin(values) + 1e-6 < np.nanmax(values) <= np.nanmax(reach)
    (scene,) = subject_scenes(Subject.of(forecaster, case.id, "ridge"), options)
    assert scene.skins
    assert not scene.bars
    assert "Train it under Surface in Compare" in scene.notes


def test_arrows_on_the_skin_lead_from_one_trunk_to_the_other(forecaster):
    subject = Subject.of(forecaster, None)
    for stage, name in (("after", "actual"), ("predicted", "predicted")):
        (scene,) = subject_scenes(subject, SceneOptions(**{f"{name}_skin_arrows": True}))
        (arrows,) = scene.arrows
        assert np.ptp(arrows.starts[:, 0]) > 200
        for trunk, ends in (("before", arrows.starts), (stage, arrows.starts + arrows.vectors)):
            assert np.median(KDTree(subject.mesh(trunk).surface.vertices).query(ends)[0]) < 3
