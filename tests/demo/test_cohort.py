import hashlib

import numpy as np
import pytest

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.demo.patients import HEIGHTS, draw_patients
from backvalley.core.geometry.measures import measure_curves
from backvalley.core.model.curve import Curve
from backvalley.core.model.errors import InputError


@pytest.fixture(scope="module")
def population():
    return draw_patients(7, range(3000))


@pytest.fixture(scope="module")
def measures(population):
    return {
        stage: measure_curves(np.array([Curve(points).resampled(50) for points in backs.curves]))
        for stage, backs in population.backs.items()
    }


def mean_and_sd(values):
    return values.mean(), values.std()


def test_the_cohort_is_labelled_synthetic_and_complete():
    cohort = demo_cohort()
    assert (cohort.name, cohort.synthetic, len(cohort.training)) == ("Synthetic demo", True, 141)
    assert cohort.attribute_names == ("age", "sex", "curve_type", "levels_fused")
    assert cohort["demo-001"].after.surface is not None
    assert demo_cohort(1, surfaces=False)["demo-001"].before.surface is None


def test_a_patient_depends_on_the_seed_and_their_place_alone():
    few, many, other = (demo_cohort(*ask)["demo-003"] for ask in ((3, 1), (50, 1), (3, 2)))
    assert few.attributes == many.attributes
    np.testing.assert_array_equal(few.after.curve.points, many.after.curve.points)
    assert not np.allclose(few.after.curve.points, other.after.curve.points)


@pytest.mark.parametrize(("cases", "seed"), [(0, 0), (10**9, 0), (5, -1)])
def test_impossible_cohorts_are_refused(cases, seed):
    with pytest.raises(InputError):
        demo_cohort(cases, seed)


def test_age_sex_and_curve_types(population):
    assert (population.age.min(), population.age.max()) == (11, 18)
    assert population.age.mean() == pytest.approx(14.6, abs=0.15)
    assert population.female.mean() == pytest.approx(0.8, abs=0.02)
    shares = np.bincount(population.lenke)[1:] / len(population.lenke)
    assert shares == pytest.approx([0.51, 0.20, 0.11, 0.03, 0.12, 0.03], abs=0.025)
    major = np.abs(population.backs["before"].cobb).max(axis=1)
    means = [major[population.lenke == kind].mean() for kind in range(1, 7)]
    assert means == pytest.approx([52, 60, 63, 78, 46, 59], rel=0.05)


def test_thoracic_curves_go_right_and_lumbar_curves_left(population, measures):
    right = measures["before"]["deviation_right"] > measures["before"]["deviation_left"]
    assert right[population.lenke == 1].mean() > 0.93
    assert right[population.lenke == 5].mean() < 0.4
    assert np.median(measures["before"]["apex"][population.lenke == 1]) == pytest.approx(
        0.5, abs=0.05
    )


def test_correction(population):
    correction = 1 - population.backs["after"].cobb / population.backs["before"].cobb
    lumbar, main, upper = correction.T
    assert mean_and_sd(main[population.lenke != 5]) == pytest.approx((0.73, 0.12), abs=0.015)
    assert mean_and_sd(upper) == pytest.approx((0.51, 0.17), abs=0.015)
    assert mean_and_sd(lumbar[population.lenke > 2]) == pytest.approx((0.69, 0.21), abs=0.025)
    assert lumbar[population.lenke <= 2].mean() == pytest.approx(0.47, abs=0.02)


def test_trunk_length_and_deviation(measures):
    before, after = measures["before"], measures["after"]
    assert mean_and_sd(before["trunk_length"]) == pytest.approx((401, 32), abs=2)
    assert mean_and_sd(after["trunk_length"]) == pytest.approx((422, 26), abs=2)
    peak = np.maximum(before["deviation_right"], before["deviation_left"])
    assert peak.mean() == pytest.approx(22, abs=1)


def test_sagittal_profile(population):
    behind = population.backs["before"].curves[..., 1]
    behind = behind - behind[:, -1:] * HEIGHTS
    assert mean_and_sd(behind.max(axis=1)) == pytest.approx((31, 18), abs=1.5)
    assert mean_and_sd(-behind.min(axis=1)) == pytest.approx((10, 8), abs=1.5)
    assert np.median(HEIGHTS[behind.argmax(axis=1)]) == pytest.approx(0.65, abs=0.04)
    assert np.median(HEIGHTS[behind.argmin(axis=1)]) == pytest.approx(0.15, abs=0.04)


def test_kyphosis_moves_towards_normal_and_lordosis_stays(measures):
    before, after = measures["before"], measures["after"]
    groups = np.digitize(before["kyphosis"], np.quantile(before["kyphosis"], [0.1, 0.95]))
    change = after["kyphosis"] - before["kyphosis"]
    assert [change[groups == g].mean() for g in range(3)] == pytest.approx(
        [9.5, -1.4, -17], abs=2.5
    )
    assert (after["lordosis"] - before["lordosis"]).mean() == pytest.approx(0, abs=2.5)


def test_posture_is_new_at_each_visit(population):
    change = population.backs["after"].curves[:, -1] - population.backs["before"].curves[:, -1]
    assert change[:, 1].std() / np.sqrt(2) == pytest.approx(11, abs=0.6)


@pytest.mark.parametrize(
    ("seed", "digest", "trunks"),
    [
        (0, "f9d17b803cb443dc", [(-2.1746, -57.7157, 144.7516), (4.2156, -64.1464, 154.0335)]),
        (5, "d84f0727414d0312", [(-14.255, -53.2789, 184.388), (-1.6928, -65.9588, 188.4669)]),
    ],
)
def test_saved_studies_keep_their_curves_and_trunks(seed, digest, trunks):
    """Pinned before the demo had follow-ups. Rounded, because processors differ in the last bit."""
    cases, found = demo_cohort(40, seed).cases, hashlib.sha256()
    for case in cases:
        found.update(repr((case.id, case.attributes)).encode())
        for visit in (case.before, case.after):
            found.update((visit.curve.points.round(6) + 0.0).tobytes())
    assert found.hexdigest()[:16] == digest
    for visit, centre in zip((cases[2].before, cases[2].after), trunks, strict=True):
        trunk = visit.surface.load()
        assert len(trunk.faces) == 56070
        assert trunk.vertices.astype(float).mean(axis=0) == pytest.approx(centre, abs=1e-3)


def test_follow_ups_lose_a_little_correction_and_the_young_grow(population, measures):
    cobb = {stage: np.abs(backs.cobb[:, 1]) for stage, backs in population.backs.items()}
    assert (cobb["after"] <= cobb["1yr"]).all()
    assert (cobb["1yr"] <= cobb["2yr"]).all()
    assert (cobb["2yr"] - cobb["after"]).mean() == pytest.approx(3, abs=0.5)
    growth = measures["2yr"]["trunk_length"] - measures["after"]["trunk_length"]
    assert growth.mean() == pytest.approx(6, abs=1)
    assert growth[population.age < 13].mean() > 10 > 3 > growth[population.age > 16.5].mean()


def test_visits_are_dated_and_some_are_missing():
    cohort = demo_cohort(1000, surfaces=False)
    assert cohort.all_stages == ("before", "after", "1yr", "2yr")
    for stage, share, earliest, latest in [
        ("before", 1, -41, -3),
        ("after", 1, 33, 49),
        ("1yr", 0.9, 333, 395),
        ("2yr", 0.76, 683, 775),
    ]:
        seen = [each for each in cohort.patients if stage in each.visits]
        days = [(each.visits[stage].date - each.surgery).days for each in seen]
        assert len(seen) / 1000 == pytest.approx(share, abs=0.03)
        assert earliest <= min(days) < max(days) <= latest
    few = demo_cohort(3, surfaces=False).patient("demo-003")
    for stage, visit in cohort.patient("demo-003").visits.items():
        assert (visit.date, visit.recordings) == (
            few.visits[stage].date,
            few.visits[stage].recordings,
        )
