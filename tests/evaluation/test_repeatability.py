import numpy as np
import pytest

from backvalley import load_cohort
from backvalley.core.evaluation.repeatability import measure_visit, repeatability
from backvalley.core.outcomes import all_measures

BY_KEY = all_measures()


def visits(lengths):
    unseen = dict.fromkeys(BY_KEY, np.nan)
    return [[unseen | {"trunk_length": each} for each in pair] for pair in lengths]


def test_the_smallest_change_is_passed_by_one_unchanged_back_in_twenty():
    random = np.random.default_rng(0)
    lengths = random.normal(400, 30, (4000, 1)) + random.normal(0, 5, (4000, 2))
    found = repeatability(visits(lengths[:2000]))["trunk_length"]
    assert (found.pairs, found.correlation) == pytest.approx((2000, 900 / 925), abs=0.005)
    assert np.mean(np.ptp(lengths[2000:], axis=1) > found.smallest_change) == pytest.approx(
        0.05, abs=0.015
    )


@pytest.mark.parametrize("pairs", [0, 9])
def test_too_few_pairs_leave_the_default(pairs):
    found = repeatability(visits([(400, 401)] * pairs + [(400, np.nan)] * pairs))["trunk_length"]
    assert (found.pairs, found.smallest_change) == (pairs, BY_KEY["trunk_length"].smallest_change)


def test_every_measure_says_what_a_change_is():
    assert all(measure.smallest_change > 0 for measure in BY_KEY.values())
    shift = BY_KEY["waist_shift"]
    assert [shift.is_change(-3, later) for later in (6, 8, np.nan)] == [False, True, False]
    assert shift.describe_change() == "10 mm"


def test_what_surgeons_see_repeats_on_real_backs(real_data):
    cohort = load_cohort(real_data / "postures/cohort.csv", stages=("standing", "repeat"))
    cases = [case for case in cohort.cases if case.id != "p26"]
    pairs = [(measure_visit(case.before), measure_visit(case.after)) for case in cases]
    for key, found in repeatability(pairs).items():
        assert found.correlation > 0.74 or not BY_KEY[key].repeatable, key
    cobb = [case.attributes["cobb"] for case in cases]
    for scans in zip(*pairs, strict=True):
        assert np.corrcoef(cobb, [scan["asymmetry"] for scan in scans])[0, 1] > 0.75
