import numpy as np
import pytest

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.demo.trunk import DemoSurface, template
from backvalley.core.geometry.measures import measure_curves
from backvalley.core.geometry.surface_distance import signed_distance
from backvalley.core.geometry.topography.topography import Topography
from backvalley.core.model.errors import InputError
from backvalley.core.model.surface import Surface
from backvalley.core.outcomes.rib_hump import rib_hump


@pytest.mark.parametrize("triangles", [5_000, DemoSurface.triangles, 200_000])
def test_the_trunk_is_closed_and_faces_outwards(triangles):
    trunk = DemoSurface(0, 3, "before", triangles).load()
    assert len(trunk.faces) == pytest.approx(triangles, rel=0.05)
    edges = trunk.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).astype(np.int64)
    forwards, backwards = (np.sort(edges @ key) for key in ((1 << 32, 1), (1, 1 << 32)))
    assert np.array_equal(forwards, backwards)
    assert np.diff(forwards).all()
    litres = np.linalg.det(trunk.vertices[trunk.faces].astype(float)).sum() / 6e6
    assert 12 < litres < 32


def test_each_curve_lies_on_its_surface():
    for case in demo_cohort(6, seed=4).cases:
        for visit in (case.before, case.after):
            gaps = signed_distance(Surface(visit.curve.points), visit.surface.load())
            assert np.abs(gaps).max() < 0.5


def test_the_curve_runs_in_a_valley():
    visit = demo_cohort(1).cases[0].after
    middle = visit.curve.at(np.linspace(0.15, 0.8, 12))
    left, right = (
        signed_distance(Surface(middle + np.array([side, 0, 0])), visit.surface.load())
        for side in (20, -20)
    )
    assert ((left + right) / 2 < -2).all()


def test_the_hump_is_on_the_convex_side_and_corrects_in_part():
    cases = demo_cohort(100, seed=5).cases
    before, after = (
        np.array([Topography.of(visit.surface.load(), visit.curve).rotation for visit in visits])
        for visits in ([case.before for case in cases], [case.after for case in cases])
    )
    humps = np.array([rib_hump(rotation) for rotation in before])
    assert np.abs(humps).mean() == pytest.approx(17, abs=1.5)
    assert np.abs(after).max(axis=1).mean() == pytest.approx(12, abs=1.5)
    assert np.abs(before[:, 0]).max() < 1, "the pelvis faces straight ahead"

    measures = measure_curves(np.array([case.before.curve.resampled(50) for case in cases]))
    excess = measures["deviation_right"] - measures["deviation_left"]
    clear = np.abs(excess) > 10
    assert (np.sign(humps) == np.sign(excess))[clear].mean() > 0.95


@pytest.mark.parametrize(
    ("height", "reach", "breadth", "depth"),
    [(-80, 200, 320, 205), (60, 200, 235, 170), (200, 130, 255, 175), (335, 200, 350, None)],
    ids=["hips", "waist", "chest", "shoulders"],
)
def test_the_mean_build(height, reach, breadth, depth):
    straight = template(DemoSurface.triangles)
    ring = (np.abs(straight.up - height) < 4) & (np.abs(straight.left) < reach)
    assert np.ptp(straight.left[ring]) == pytest.approx(breadth, rel=0.06)
    if depth:
        assert np.ptp(straight.behind[ring]) == pytest.approx(depth, rel=0.06)


@pytest.mark.parametrize("triangles", [0, 10**9])
def test_impossible_sizes_are_refused(triangles):
    with pytest.raises(InputError, match="triangles"):
        DemoSurface(0, 0, "before", triangles).load()
