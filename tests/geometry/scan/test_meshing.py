import numpy as np
import pytest

from backvalley.core.geometry.scan.depth import depth_map
from backvalley.core.geometry.scan.meshing import mesh_cloud
from backvalley.core.model.surface import Surface


def normals(surface):
    a, b, c = np.moveaxis(surface.vertices[surface.faces], 1, 0)
    return np.cross(b - a, c - a) / 2


@pytest.mark.parametrize("as_cloud", [False, True])
def test_a_depth_map_is_exact_on_a_slope(sheet, as_cloud):
    surface = sheet(lambda x, z: 0.5 * x + 0.2 * z, 5 if as_cloud else 50)
    x, y, z = depth_map(Surface(surface.vertices) if as_cloud else surface, 3.0).points.T
    assert len(x) == pytest.approx(300 * 500 / 9, rel=0.03)
    np.testing.assert_allclose(y, 0.5 * x + 0.2 * z, atol=0.1)


def test_a_cloud_is_meshed_without_its_holes_specks_and_fragments():
    random = np.random.default_rng(0)
    x, z = random.uniform((-120, 0), (120, 400), (30_000, 2)).T
    skin = np.c_[x, -(x**2) / 400, z][np.hypot(x, z - 200) > 7]
    specks = random.uniform((-120, 40, 0), (120, 300, 400), (60, 3))
    fragment = random.uniform((160, -200, 0), (190, -199, 40), (400, 3))
    mesh = mesh_cloud(np.r_[skin, specks, fragment])
    x, y, _ = mesh.vertices.T
    assert np.abs(y + x**2 / 400).max() < 1
    assert (normals(mesh)[:, 1] > 0).all()
    # Points less edges plus faces is 1 for one piece with no hole.
    edges = np.unique(np.sort(mesh.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    assert len(mesh.vertices) - len(edges) + len(mesh.faces) == 1
    assert normals(mesh)[:, 1].sum() == pytest.approx(240 * 400, rel=0.03)


def test_a_cloud_all_round_the_body_keeps_its_front():
    points = np.random.default_rng(0).normal(size=(40_000, 3))
    mesh = mesh_cloud(points / np.linalg.norm(points, axis=1, keepdims=True) * (150, 100, 250))
    volume = (normals(mesh) * mesh.vertices[mesh.faces[:, 0]]).sum() / 3
    assert volume == pytest.approx(4 / 3 * np.pi * 150 * 100 * 250, rel=0.02)
