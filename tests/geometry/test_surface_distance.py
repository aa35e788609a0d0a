import numpy as np
import pytest

from backvalley.core.demo.trunk import DemoSurface
from backvalley.core.geometry.surface_distance import signed_distance
from backvalley.core.model.surface import Surface


def flat(x, z):
    return 0 * x


@pytest.mark.parametrize("step", [5, 100])
def test_heights_over_a_plane_and_nothing_beyond_its_edge(sheet, step):
    points = np.random.default_rng(0).uniform((-145, -30, 0), (145, 30, 400), (500, 3))
    assert signed_distance(Surface(points), sheet(flat, step)) == pytest.approx(points[:, 1])
    beyond = Surface(np.array([[160.0, 3, 200], [0, -20, 480], [-400, 0, 0]]))
    assert np.isnan(signed_distance(beyond, sheet(flat, step))).all()


def test_a_surface_is_at_no_distance_from_itself_even_at_its_edge(sheet):
    wavy = sheet(lambda x, z: 20 * np.sin(x / 30), 10)
    assert signed_distance(wavy, wavy) == pytest.approx(0, abs=1e-6)


def test_agrees_with_vtk_on_a_closed_trunk():
    import pyvista

    before, after = (DemoSurface(0, 0, stage, 20_000).load() for stage in ("before", "after"))
    points = before.vertices[::7]
    mesh = pyvista.PolyData.from_regular_faces(after.vertices, after.faces.copy())
    expected = pyvista.PolyData(points).compute_implicit_distance(mesh)["implicit_distance"]
    errors = np.abs(signed_distance(Surface(points), after) - expected)
    assert np.quantile(errors, 0.99) < 0.1
    assert errors.max() < 1
