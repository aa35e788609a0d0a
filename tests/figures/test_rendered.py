"""3D figures: the render, what is drawn over it, and the process that makes it."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import psutil
import pytest
from matplotlib.text import Text
from PIL import Image
from pypdf import PdfReader

from backvalley import Study, demo_cohort, train
from backvalley.core.figures.export.animation import write_animation
from backvalley.core.figures.export.drawing import Drawing, picture, save_drawing
from backvalley.core.figures.export.journals import JOURNALS, Page
from backvalley.core.figures.export.publishing import drawing_of
from backvalley.core.figures.scenes import offscreen
from backvalley.core.figures.scenes.building import SceneOptions
from backvalley.core.figures.scenes.camera import Camera, uncropped
from backvalley.core.figures.scenes.drawing import draw_scene
from backvalley.core.figures.scenes.meshes import Mesh
from backvalley.core.figures.scenes.scene import Framing, Line, Scene, Skin
from backvalley.core.model.errors import InputError
from backvalley.core.model.surface import Surface
from backvalley.core.study.forecaster import Forecaster
from backvalley.core.study.saved_figures import Panel, SavedFigure

LOOK = JOURNALS["nature"].look
# A red plate, 100 mm square, on the patient's left, and a blue line along its diagonal.
CORNERS = np.array([[20.0, 0, 150], [120, 0, 150], [120, 0, 250], [20, 0, 250]])
PLATE = Scene(
    Framing(),
    skins=(Skin(Mesh.of(Surface(CORNERS, np.array([[0, 2, 1], [0, 3, 2]]))), "#FF0000"),),
    lines=(Line(CORNERS[[0, 2]], "#0000FF", "Diagonal"),),
)


@dataclass(frozen=True)
class Gone:
    def load(self):
        raise InputError("The file is gone.", file="/scans/smith.ply")


def extent(image, channel):
    """Left, right, top and bottom of the pixels of one pure colour."""
    pixels = np.asarray(image, dtype=int)
    rows, columns = np.nonzero(2 * pixels[..., channel] - pixels.sum(axis=2) > 60)
    return np.array([columns.min(), columns.max(), rows.min(), rows.max()])


def drawn(forecaster, kind, **options):
    saved = SavedFigure(name="f", panels=[Panel(kind=kind, options=options)])
    return picture(drawing_of(saved, forecaster), 60)[1].result


@pytest.mark.parametrize(("view", "letter_on_left"), [("back", "L"), ("front", "R")])
def test_render_curves_sides_and_scale_bar_agree(view, letter_on_left):
    def draw(figure):
        draw_scene(figure.add_subplot(), PLATE, view, LOOK, keyed=False)
        return figure

    image, made = picture(Drawing(Page(JOURNALS["nature"], 80, 100, 200), draw, False), 200)
    plate = extent(image, 0)
    assert extent(image, 2) == pytest.approx(plate, abs=4)
    texts = {text.get_text(): text for text in made.result.findobj(Text)}
    assert min("LR", key=lambda letter: texts[letter].get_position()[0]) == letter_on_left
    assert (plate[1] < image.width / 2) == (letter_on_left == "L")
    (mm,) = (int(text.split()[0]) for text in texts if text.endswith(" mm"))
    bar = max(np.asarray(image.convert("L"))[-40:] < 100, key=np.sum)
    length = np.flatnonzero(np.diff(bar.astype(int)))[:2]
    assert np.ptp(length) / mm == pytest.approx((plate[1] - plate[0]) / 100, rel=0.04)


def test_vector_files_hold_the_render_at_full_resolution_under_live_text(tmp_path):
    for name in ("f.pdf", "f.eps", "f.svg"):
        save_drawing(
            lambda figure: draw_scene(figure.add_subplot(), PLATE, "back", LOOK),
            tmp_path / name,
            synthetic=False,
        )
    page = PdfReader(tmp_path / "f.pdf").pages[0]
    (render,) = page.images
    assert render.image.width == pytest.approx(89 / 25.4 * 450, rel=0.04)
    left, right, top, bottom = extent(render.image.convert("RGB"), 0)
    assert right - left == pytest.approx(bottom - top, abs=3)
    assert "Diagonal" in page.extract_text()
    assert b"colorimage" in (tmp_path / "f.eps").read_bytes()
    assert b"<image" in (tmp_path / "f.svg").read_bytes()


def test_threads_share_one_process_that_comes_back_if_killed():
    def shape(size):
        return offscreen.render([PLATE], Camera(), LOOK, size, 2 * size).shape

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(shape, (30, 50, 40))) == [(60, 30, 3), (100, 50, 3), (80, 40, 3)]
    psutil.Process(offscreen._POOL.submit(os.getpid).result()).kill()
    assert shape(20) == (40, 20, 3)


@pytest.mark.skipif(sys.platform != "linux", reason="hides Linux's drivers")
def test_a_missing_driver_gives_a_message_with_the_cure(tmp_path):
    code = (
        "from backvalley.core.figures.scenes.offscreen import *\n"
        "from backvalley.core.figures.look import LIGHT\n"
        "try: render([Scene()], Camera(), LIGHT, 20, 20)\n"
        "except BackvalleyError as error: print(error)"
    )
    hidden = {
        "DISPLAY": "",
        "__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path),
        "VTK_DEFAULT_OPENGL_WINDOW": "vtkEGLRenderWindow",
    }
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | hidden, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "libegl1 libgl1 libgl1-mesa-dri" in done.stdout


def test_a_wide_patient_is_not_cut_off_unless_the_view_is_zoomed():
    narrow = replace(PLATE, framing=Framing(width=200))
    assert uncropped([narrow], Camera())[0].framing.width > 240
    assert uncropped([narrow], Camera(zoom=2))[0].framing.width == 200


def test_the_montage_runs_from_the_best_case_to_the_worst(trained_study):
    errors = trained_study.evaluation.case_errors("kriging", "mm")
    (table,) = drawn(Forecaster(trained_study), "montage", count=3, surface="none").tables
    best, middle, worst = (errors[number - 1] for number in dict.fromkeys(r[0] for r in table.rows))
    assert (best, worst) == (errors.min(), errors.max())
    assert 14 <= (errors < middle).sum() <= 15


def test_the_montage_prints_its_errors_in_order_under_rigid_registration():
    study = Study(demo_cohort(12, surfaces=False)).with_only("ridge")
    study = train(study.with_settings(folds=3, registration="rigid"))
    saved = SavedFigure(name="m", panels=[Panel(kind="montage", options={"count": 12})])
    drawing = drawing_of(saved, Forecaster(study))

    def printed(figure):
        drawing.draw(figure)
        texts = dict.fromkeys(figure.findobj(Text))
        return re.findall(r"(\d+\.\d) mm", " ".join(text.get_text() for text in texts))

    errors = np.sort(study.evaluation.case_errors("ridge", "mm"))
    assert picture(replace(drawing, draw=printed), 40)[1].result == [f"{e:.1f}" for e in errors]


def test_figures_say_what_they_lack(trained_study):
    case = trained_study.cohort.cases[0]
    bare = replace(case, id="bare", before=replace(case.before, surface=None), after=None)
    lost = replace(bare, id="lost", before=replace(case.before, surface=Gone()))
    forecaster = Forecaster(trained_study.with_case(bare).with_case(lost))
    for kind, case_id, cause in (
        ("displacement", "bare", "no outcome yet"),
        ("distance", "bare", "lacks a surface"),
        ("overlay", "lost", "is gone"),
    ):
        with pytest.raises(InputError, match=cause):
            drawn(forecaster, kind, case=case_id)
    assert re.search("case 31.*Kriging", drawn(forecaster, "overlay", case="bare").caption)
    with pytest.raises(InputError, match="no current prediction"):
        drawn(Forecaster(replace(trained_study, results={})), "predicted-back")


def test_the_animation_goes_to_the_prediction_and_back(trained_study, tmp_path):
    write_animation(Forecaster(trained_study), SceneOptions(), tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as animation:
        frames = []
        for place in (0, 5, animation.n_frames // 2, animation.n_frames - 5):
            animation.seek(place)
            frames.append(np.asarray(animation.convert("L"), dtype=int))
    start, early, end, late = frames
    assert start[0, 0] == 255
    assert (early == late).all()
    assert 0 < np.abs(early - start)[60:].sum() < np.abs(end - start)[60:].sum()
