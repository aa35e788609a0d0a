from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from backvalley import comparisons, evaluate, scores, subgroups
from backvalley.core.evaluation.scores import between, verdict
from backvalley.core.evaluation.statistics import (
    format_p,
    holm,
    mean_interval,
    paired_p,
    share_interval,
    two_sample_p,
)
from backvalley.core.evaluation.tables import all_tables, subgroup_table


@pytest.fixture(scope="module")
def evaluation(cohort):
    return evaluate(cohort, ["mean", "no-change", "euclidean", "euclidean:k=1"])


def test_tests_agree_with_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 30, 4))
    rows = np.arange(30)
    np.testing.assert_allclose(paired_p(first - second, rows), stats.ttest_rel(first, second)[1])
    np.testing.assert_allclose(two_sample_p(first, second), stats.ttest_ind(first, second)[1])
    np.testing.assert_allclose(holm(np.array([0.01, 0.04, 0.03, 0.5])), [0.04, 0.09, 0.09, 0.5])


def test_interval_has_the_normal_width_and_repeats_add_no_confidence():
    values = np.random.default_rng(0).normal(5, 2, 400)
    low, high = mean_interval(values, np.arange(400))
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.08)
    twice = mean_interval(np.repeat(values, 2), np.repeat(np.arange(400), 2))
    np.testing.assert_allclose(twice, (low, high))


@pytest.mark.parametrize("patients", [2, 5, 8, 53])
def test_a_subgroups_interval_holds_the_true_mean_of_skewed_errors(evaluation, patients):
    errors = np.random.default_rng(0).gamma(5, 3, size=(141, 2000))

    def of_size(count):
        groups = np.arange(count)
        return replace(evaluation, dataset=SimpleNamespace(groups=groups))

    part = replace(of_size(patients), whole=of_size(141))
    low, high = part.interval(lambda cases: errors[cases.dataset.groups])
    assert np.mean((low < 15) & (high > 15)) >= 0.94
    alone = mean_interval(errors[:patients], np.arange(patients))
    assert 0.92 < np.mean((alone[0] < 15) & (alone[1] > 15)) < 0.97


def test_two_patients_who_are_alike_get_a_wider_interval_than_the_cohort(evaluation):
    errors = evaluation.case_errors("mean", "mm")
    order = errors.argsort()
    closest = np.diff(errors[order]).argmin()
    two = scores(evaluation.subset(order[closest : closest + 2]))[0]
    assert np.ptp(two.interval_mm) > 2 * np.ptp(scores(evaluation)[0].interval_mm)


def test_one_patient_has_no_interval_and_no_test(evaluation):
    one = evaluation.subset(np.array([3]))
    scored, compared = scores(one), comparisons(one)
    assert {(s.interval, s.interval_mm, s.mid_lumbar_sd) for s in scored} == {(None,) * 3}
    assert verdict(scored, compared).startswith("One patient cannot show")
    tables = all_tables(one)
    assert tables["comparisons"].rows[0][4:8] == [None] * 4
    assert tables["scores"].rows[0][7:9] == [None] * 2
    assert not tables["level_tests"].rows


@pytest.mark.parametrize("right", [0, 7, 12])
def test_an_accuracy_has_wilsons_interval(right):
    expected = stats.binomtest(right, 12).proportion_ci(method="wilson")
    assert share_interval(right / 12, 12) == pytest.approx(tuple(expected))


def test_a_p_is_printed_on_its_own_side_of_the_threshold():
    assert [format_p(p) for p in (0.0499, 0.0501)] == ["p = 0.049", "p = 0.050"]


@pytest.mark.parametrize(
    ("difference", "interval", "p", "words"),
    [
        (
            -2.0,
            (-3.0, -1.0),
            0.01,
            "mean misses by 2.0 mm less than No change (95% interval 1.0 to",
        ),
        (-0.3, (-0.6, -0.04), 0.4, "but the evidence is weak (95% interval 0.04 to 0.60 mm"),
        (0.3, (-0.001, 0.6), 0.04, "but the evidence is weak (95% interval 0.00 to 0.60 mm"),
        (0.3, (-0.2, 0.8), 0.4, "No change and Cohort mean (0.3 mm; 95% interval \u22120.2 to"),
    ],
)
def test_the_sentence_agrees_with_its_figures(evaluation, difference, interval, p, words):
    pair = comparisons(evaluation)[0]
    assert words in replace(pair, difference_mm=difference, interval_mm=interval, p=p).sentence


def test_scores_follow_their_definition(evaluation):
    dataset = evaluation.dataset
    offsets = (dataset.after - dataset.after[:, :1]) - (dataset.before - dataset.before[:, :1])
    in_mm = np.sqrt((offsets**2).sum(axis=2).mean(axis=1))
    score = scores(evaluation)[1]
    assert score.rmse_mm == pytest.approx(in_mm.mean())
    assert score.rmse == pytest.approx((in_mm / dataset.spans).mean())
    assert score.interval_mm[0] < score.rmse_mm < score.interval_mm[1]
    assert score.pointwise[0] == 0
    assert score.violation_rate is None


def test_verdict_tells_a_difference_from_none(evaluation):
    def said(*keys):
        chosen = evaluation.select(keys)
        return verdict(scores(chosen), comparisons(chosen))

    assert said("no-change", "mean").startswith("Cohort mean misses by")
    assert said("euclidean", "euclidean:k=1").startswith("No evidence of a difference")
    pair = between(comparisons(evaluation), "no-change", "mean")
    assert pair.interval_mm[0] < pair.difference_mm < pair.interval_mm[1]
    assert pair.difference_mm > 0
    assert pair.significant_levels
    assert "L5" not in pair.significant_levels


@pytest.mark.parametrize("attribute", ["age", "sex", "curve_type", "levels_fused"])
def test_subgroups_split_the_cases(evaluation, attribute):
    gap = replace(evaluation.cohort.cases[0], attributes={})
    evaluation = replace(evaluation, cohort=evaluation.cohort.with_case(gap))
    groups = subgroups(evaluation, attribute)
    assert sorted(np.concatenate(list(groups.values()))) == list(range(24))
    assert groups["missing"].tolist() == [0]
    rows = [row for row in subgroup_table(evaluation, attribute).rows if row[2] == "mean"]
    overall = sum(row[3] * row[4] for row in rows) / 24
    assert overall == pytest.approx(scores(evaluation)[0].rmse)


def test_tables_say_synthetic_and_name_nobody(evaluation):
    for table in all_tables(evaluation).values():
        assert {row[-1] for row in table.rows} == {"synthetic"}
        assert {len(row) for row in table.rows} == {len(table.header)}
        assert "demo-" not in str(table.rows)
