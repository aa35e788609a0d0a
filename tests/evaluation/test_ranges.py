from dataclasses import replace

import numpy as np
import pytest

from backvalley import Curve, Dataset, Visit, demo_cohort
from backvalley.core.evaluation.novelty import Novelty
from backvalley.core.evaluation.ranges import (
    ConformalScores,
    cases_needed,
    share_inside,
    tube_radius,
)


def test_bound_is_the_right_order_statistic():
    assert ConformalScores(np.arange(19.0, 0, -1)).bound(0.9) == 18
    assert ConformalScores(np.arange(1.0, 10)).bound(0.9) == 9
    assert ConformalScores(np.arange(1.0, 9)).bound(0.9) is None
    assert (cases_needed(0.9), cases_needed(0.95), cases_needed(0.5)) == (9, 19, 1)


def test_tube_holds_nine_in_ten_fresh_curves():
    random = np.random.default_rng(1)

    def errors(count):
        walk = random.standard_t(4, (count, 20, 3)).cumsum(axis=1)
        return np.linalg.norm(walk - walk[:, :1], axis=2)

    shares = [share_inside(errors(100), tube_radius(errors(39), 0.9)) for _ in range(400)]
    assert np.mean(shares) == pytest.approx(0.9, abs=0.012)


def test_no_tube_from_too_few_cases_and_a_thin_one_from_no_error():
    assert tube_radius(np.ones((8, 5)), 0.9) is None
    np.testing.assert_array_equal(tube_radius(np.zeros((9, 5)), 0.9), np.zeros(5))


def test_odd_backs_are_flagged_and_ordinary_ones_rarely():
    novelty = Novelty(Dataset.of(demo_cohort(cases=141, surfaces=False)))
    fresh = demo_cohort(cases=200, seed=9, surfaces=False)
    backs = Dataset.of(fresh)
    assert np.mean([novelty.is_unusual(backs, row) for row in range(200)]) < 0.08
    points = fresh.cases[0].before.curve.resampled(50)
    ripple = np.outer(22 * np.sin(np.linspace(0, 7 * np.pi, 50)), (1, 0, 0))
    for odd in (points + ripple, points * 1.8):
        case = replace(fresh.cases[0], before=Visit(Curve(odd)))
        assert novelty.is_unusual(Dataset.of(replace(fresh, cases=(case,))), 0)


def test_a_patients_repeated_rows_count_as_one_in_a_range():
    scores, rows = np.arange(1.0, 20), np.r_[np.arange(19), [18] * 10]
    assert (
        ConformalScores(scores[rows], rows).bound(0.9) == ConformalScores(scores).bound(0.9) == 18
    )
    assert tube_radius(np.ones((16, 5)), 0.9, np.arange(16) // 2) is None


@pytest.mark.parametrize("seed", range(20))
def test_leaving_patients_out_equals_never_having_had_them(seed):
    random = np.random.default_rng(seed)
    groups, misses = random.integers(14, size=30), random.random(30)
    misses[:2] = np.nan
    kept = ~np.isin(groups, random.integers(14, size=3))
    for coverage in (0.5, 0.8, 0.9):
        expected = ConformalScores(misses[kept], groups[kept]).bound(coverage)
        assert ConformalScores(misses, groups).bound(coverage, kept) == expected
