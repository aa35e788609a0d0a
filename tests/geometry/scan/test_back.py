import numpy as np
import pytest

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.geometry.scan.back import Back
from backvalley.core.geometry.scan.carrying import carry_ends
from backvalley.core.geometry.scan.orientation import judge
from backvalley.core.geometry.scan.posture import squaring
from backvalley.core.model.curve import Curve
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import ROTATIONS, axes_matrix, turn
from backvalley.core.model.surface import Surface

L5, C7 = np.zeros(3), np.array([0.0, 0.0, 400.0])


def spine(z):
    return 20 * np.sin(2 * np.pi * z / 400)


def bell(x, width):
    return np.exp(-0.5 * (x / width) ** 2)


def lateral_rms(points, truth):
    x, _, z = points.T
    return np.sqrt(np.mean((x - np.interp(z, truth.points[:, 2], truth.points[:, 0])) ** 2))


@pytest.mark.parametrize("crest", [0, 3], ids=["furrow", "ridge"])
@pytest.mark.parametrize("hump", [0, 0.3])
def test_the_spine_is_found_whatever_the_hump(sheet, crest, hump):
    def behind(x, z):
        x = x - spine(z)
        return -(x**2) / 500 - 7 * bell(x, 14) + crest * bell(x, 4) + hump * x * bell(z - 280, 70)

    x, _, z = Back(sheet(behind, 2)).trace(L5, C7).points.T
    assert np.abs(x - spine(z)).max() < 3


def test_featureless_skin_gives_nearly_the_chord_and_is_unsure(sheet):
    proposal = Back(sheet(lambda x, z: 0 * x, 10)).propose(L5, C7)
    np.testing.assert_allclose(proposal.curve.points[:, :2], 0, atol=2)
    assert proposal.doubt.is_unsure


def test_severe_curves_are_followed_and_neither_side_is_favoured(severe):
    mirror = np.diag([-1.0, 1, 1])
    for surface, truth in severe:
        curve = Back(surface).trace(truth.l5, truth.c7)
        chord = np.linspace(truth.l5, truth.c7, 100)
        assert lateral_rms(curve.points, truth) < 0.2 * lateral_rms(chord, truth)
        mirrored = Back(surface.transformed(mirror)).trace(truth.l5 @ mirror, truth.c7 @ mirror)
        np.testing.assert_allclose(mirrored.points @ mirror, curve.points, atol=0.7)


def test_proposed_ends_are_near_the_true_ones(severe):
    for surface, truth in severe:
        l5, c7 = Back(surface).propose_ends()
        assert np.linalg.norm(c7 - truth.c7) < 12
        assert np.linalg.norm(l5 - truth.l5) < 25


def test_a_small_child_is_found(severe):
    surface, truth = severe[2]
    child = surface.transformed(0.55 * np.eye(3))
    assert judge(child, ROTATIONS).likely == ["LPS"]
    assert np.linalg.norm(Back(child).propose().curve.c7 - 0.55 * truth.c7) < 10


@pytest.mark.parametrize("end", [0, -1], ids=["L5", "C7"])
def test_a_scan_cut_a_little_short_never_passes_as_sure(severe, end):
    surface, truth = severe[1]
    points = Back(surface).skin.vertices
    above = points[:, 2] - truth.points[end, 2]
    try:
        doubt = Back(Surface(points[above < -20 if end else above > 20])).propose().doubt
    except InputError as error:
        assert "stops short" in error.cause
    else:
        assert f"height of {'C7' if end else 'L5'}" in " ".join(doubt.reasons)


@pytest.mark.parametrize(("radius", "is_stooping"), [(400, True), (-400, False)])
def test_a_back_with_no_lumbar_hollow_may_be_bent_forward(sheet, radius, is_stooping):
    back = Back(sheet(lambda x, z: -((z - 200) ** 2) / (2 * radius) - 7 * bell(x, 14), 4))
    doubt = back.propose(back.snap(0, 0), back.snap(0, 400)).doubt
    # Between heights of about 20 and 150 mm, this arc turns through 17 degrees.
    assert doubt.rounding == pytest.approx(17 * np.sign(radius), abs=2)
    assert ("bent forward" in " ".join(doubt.reasons)) == is_stooping


def test_an_added_bend_shows_at_its_true_size(severe):
    surface, truth = severe[1]

    def bend(z):
        return 24 * np.sin(np.pi * (z / truth.c7[2]).clip(0, 1))

    bent = surface.vertices - np.outer(bend(surface.vertices[:, 2]), (1, 0, 0))
    before, after = (Back(each).propose().curve for each in (surface, Surface(bent, surface.faces)))
    x, _, z = before.points.T
    shown = x - np.interp(z, after.points[:, 2], after.points[:, 0])
    assert shown @ bend(z) / (bend(z) @ bend(z)) == pytest.approx(1, abs=0.1)


def test_doubt_grows_where_the_skin_is_missing():
    visit = demo_cohort(3, 2).cases[0].before
    surface, truth = visit.surface.load(), visit.curve
    clear = Back(surface).propose().doubt
    assert not clear.is_unsure and not clear.reasons
    x, _, z = np.abs(surface.vertices - truth.at(np.array(0.5))).T
    is_lost = (x < 70) & (z < 60)
    torn = Surface(surface.vertices, surface.faces[~is_lost[surface.faces].any(axis=1)])
    doubt = Back(torn).propose(l5=truth.l5).doubt
    assert doubt.is_unsure and doubt.l5 == 0 < doubt.c7
    assert doubt.line[50] > 2 * max(doubt.line[10], clear.line[50])


def test_confirmed_ends_are_carried_to_the_back_after_surgery():
    for case in demo_cohort(3, 5).cases:
        before, after = case.before, case.after
        source = Back(before.surface.load())
        moved = np.array([30.0, -500, 80])
        target = Back(after.surface.load().shifted(moved))
        # This person puts both ends far lower than the proposal does.
        lower = [source.snap(x, z - 25) for x, _, z in before.curve.points[[0, -1]]]
        carried = np.array(carry_ends(Curve(np.array(lower)), source, target)) - moved
        wanted = after.curve.points[[0, -1]] - (0, 0, 25)
        np.testing.assert_allclose(carried[:, [0, 2]], wanted[:, [0, 2]], atol=10)


def test_a_hole_in_a_closed_back_does_not_drop_the_curve_onto_the_chest(severe):
    surface, truth = severe[0]
    near = np.linalg.norm(surface.vertices - truth.at(np.array(0.5)), axis=1) < 15
    back = Back(Surface(surface.vertices, surface.faces[~near[surface.faces].any(axis=1)]))
    _, y, z = back.trace(truth.l5, truth.c7).points.T
    assert np.abs(y - np.interp(z, truth.points[:, 2], truth.points[:, 1])).max() < 8


def test_editing_stays_on_the_skin(sheet):
    back = Back(sheet(lambda x, z: 0.2 * x - 0.1 * z, 10))
    np.testing.assert_allclose(back.snap(11, 103), [11, -8.1, 103], atol=1e-6)
    np.testing.assert_allclose(back.snap(900, 100), [150, 20, 100], atol=2.1)
    controls = np.array([back.snap(x, z) for x, z in [(0, 400), (0, 0), (30, 200), (0, 400)]])
    curve = back.through(controls)
    x, y, z = curve.points.T
    np.testing.assert_allclose(y, 0.2 * x - 0.1 * z, atol=1e-6)
    np.testing.assert_allclose([z[0], z[-1], x.max()], [0, 400, 30], atol=0.05)
    np.testing.assert_allclose(
        back.through(back.control_points(curve)).points, curve.points, atol=0.1
    )


def test_swapped_ends_are_refused(sheet):
    with pytest.raises(InputError, match="above L5"):
        Back(sheet(lambda x, z: 0 * x, 10)).trace(C7, L5)


@pytest.mark.parametrize("degrees", [-25, 0, 8])
def test_yaw_is_judged_at_the_pelvis_alone(sheet, degrees):
    humped = sheet(lambda x, z: -(x**2) / 400 + 0.4 * x * bell(z - 280, 60), 5)
    yaw = turn(np.radians(degrees))
    np.testing.assert_allclose(squaring(humped.transformed(yaw), L5) @ yaw, np.eye(3), atol=0.003)


def test_every_way_of_standing_is_recognised(severe):
    surface = severe[0][0]
    assert len(set(ROTATIONS)) == 24
    for axes in ROTATIONS[::5]:
        verdict = judge(surface.transformed(axes_matrix(axes).T), ROTATIONS)
        assert verdict.likely[0] == axes
        assert verdict.is_back
