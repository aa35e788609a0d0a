from dataclasses import replace

import numpy as np
import pytest

from backvalley import (
    Curve,
    InputError,
    Settings,
    Visit,
    classify,
    demo_cohort,
    evaluate,
    learning_curve,
    outside_test,
    scores,
    sweep,
)
from backvalley.core.evaluation.evaluation import folds_for


def test_sweep_scores_each_value_as_an_evaluation_would(cohort):
    found = sweep(cohort, "euclidean", "k", [1, 8], Settings(folds=4))
    plain = scores(evaluate(cohort, ["euclidean", "euclidean:k=8"], folds=4))
    assert [error.rmse for error in found.errors] == pytest.approx([s.rmse for s in plain])
    assert found.best == "8"


def test_a_folds_pick_does_not_see_its_own_outcomes(cohort):
    settings, seeds = Settings(folds=4), range(8)
    held = folds_for(evaluate(cohort, ["mean"], folds=4).dataset, settings)[0]
    edited = cohort
    for row in held:
        case = cohort.cases[row]
        edited = edited.with_case(replace(case, after=Visit(Curve(case.after.curve.points * 2))))
    plain, changed = (sweep(c, "random", "seed", seeds, settings) for c in (cohort, edited))
    assert plain.picks[0] == changed.picks[0]
    assert plain.nested.rmse != changed.nested.rmse


def test_more_cases_teach_more():
    found = learning_curve(demo_cohort(120, surfaces=False), ["ridge", "no-change"])
    ridge, unchanged = ([error.rmse for error in errors] for errors in found.errors)
    assert (found.sizes[0], found.sizes[-1]) == (10, 119)
    assert ridge[-1] < ridge[0]
    assert len(set(unchanged)) == 1


def test_outside_cohort_is_scored_and_must_be_outside(cohort):
    evaluation = evaluate(cohort, ["no-change"])
    outside = demo_cohort(60, seed=8, surfaces=False)
    (score,) = outside_test(evaluation, outside).scores
    assert score.error.rmse == pytest.approx(scores(evaluate(outside, ["no-change"]))[0].rmse)
    assert 0.6 < score.covered <= 1
    member, visitor = cohort.cases[0], outside.cases[0]
    named = evaluate(cohort.with_case(replace(member, patient="P1")), ["no-change"])
    for shared in ({"before": member.before}, {"after": member.after}, {"patient": "P1"}):
        with pytest.raises(InputError, match="also in the training cohort"):
            outside_test(named, outside.with_case(replace(visitor, **shared)))
    tested = outside_test(evaluation, outside)
    assert tested.is_current(cohort, Settings())
    assert not tested.is_current(cohort, Settings(coverage=0.8))


def test_classification_finds_a_planted_class_and_never_reads_it_from_the_inputs(cohort):
    def planted(row, case):
        lean = np.outer(case.before.curve.points[:, 2], (0.3 if row % 2 else -0.3, 0, 0))
        labels = {"lean": "left" if row % 2 else "right", "coin": float(row // 2 % 2)}
        return replace(
            case, before=Visit(Curve(case.before.curve.points + lean)), attributes=labels
        )

    cohort = replace(cohort, cases=tuple(planted(*each) for each in enumerate(cohort.cases)))
    found = classify(cohort, "lean", ["lmnn", "euclidean"], Settings(folds=4))
    assert found.classes == ("left", "right")
    assert [score.confusion for score in found.scores] == [((12, 0), (0, 12))] * 2
    plain, offered = (
        classify(cohort, "coin", ["euclidean"], Settings(attributes=inputs)).scores
        for inputs in ((), ("coin",))
    )
    assert plain == offered


@pytest.mark.parametrize("folds", [5, 7, "loo"])
def test_a_learning_curve_and_a_sweep_agree_with_the_score_table(cohort, folds):
    methods, settings = ["euclidean", "ridge"], Settings(folds=folds, seed=3)
    table = scores(evaluate(cohort, methods, folds=folds, seed=3))
    last = [errors[-1] for errors in learning_curve(cohort, methods, settings).errors]
    swept = sweep(cohort, "euclidean", "k", [1, 3], settings).errors[0]
    for error, score in zip([*last, swept], [*table, table[0]], strict=True):
        assert error.cells == pytest.approx([score.rmse, score.rmse_mm, *score.interval_mm])
