import numpy as np
import pytest
import pyvista

from backvalley.core.figures.scenes.meshes import Mesh, reduced
from backvalley.core.geometry.skin import carried
from backvalley.core.io.meshes.reading import SurfaceFile, read_mesh
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.model.curve import Curve
from backvalley.core.model.surface import Surface

RED, BLUE = (200, 30, 10), (0, 40, 255)


@pytest.fixture(scope="module")
def painted():
    """A sheet that is red on the patient's left, and blue on the right."""
    sheet = pyvista.Plane(direction=(0, 1, 0), i_resolution=120, j_resolution=120).triangulate()
    vertices = np.array(sheet.points, float) * 400 + (0, 0, 200)
    colours = np.where(vertices[:, :1] > 0, RED, BLUE).astype(np.uint8)
    return Surface(vertices, sheet.regular_faces, colours)


def assert_painted(surface):
    x = surface.vertices[:, 0]
    assert surface.colours.dtype == np.uint8
    assert np.unique(surface.colours[x > 15], axis=0).tolist() == [list(RED)]
    assert np.unique(surface.colours[x < -15], axis=0).tolist() == [list(BLUE)]


@pytest.mark.parametrize("faces", [slice(None), slice(None, None, -1), slice(0)])
def test_colours_come_back_from_a_ply_mesh_or_cloud(tmp_path, painted, faces):
    kept = painted.faces[:0] if faces == slice(0) else painted.faces[:, faces]
    write_mesh(path := tmp_path / "a.ply", Surface(painted.vertices, kept, painted.colours))
    assert (pyvista.read(path)["RGB"] == painted.colours).all()
    loaded = SurfaceFile.of(path, np.eye(3)).load()
    assert not loaded.is_cloud
    assert_painted(loaded)


def test_colours_follow_their_vertices(painted):
    line = np.linspace((0, 0, 0), (0, 0, 400), 20)
    moved = painted.shifted(np.array([0, 5, 0])).transformed(np.diag([1, -1, 1]))
    assert_painted(carried(moved, Curve(line), Curve(line * 1.05)))
    small = Mesh.of(reduced(painted, 5000))
    assert len(small.surface.faces) < 6000
    assert_painted(small.towards(small, 0.5).surface)


@pytest.mark.parametrize(("kind", "most"), [("uchar", 255), ("float", 1.0), ("ushort", 65535)])
def test_a_text_ply_keeps_the_colours_of_its_known_points(tmp_path, kind, most):
    (path := tmp_path / "a.ply").write_text(
        "ply\nformat ascii 1.0\nelement vertex 2\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + "".join(f"property {kind} {name}\n" for name in ("red", "green", "blue"))
        + f"end_header\nnan nan nan 0 0 0\n1 2 3 {most} 0 {most / 5}\n"
    )
    assert read_mesh(path).surface.colours.tolist() == [[255, 0, 51]]
