"""Nothing learned from a held-out patient may reach that patient's prediction."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from backvalley import Case, Curve, Dataset, InputError, Settings, Visit, evaluate, scores
from backvalley.core.evaluation.cross_validation import violation_rates
from backvalley.core.evaluation.evaluation import folds_for
from backvalley.core.evaluation.fitting import Model
from backvalley.core.io.meshes.reading import SurfaceFile
from backvalley.core.learn.registry import METHODS, parse_method


def with_cases(cohort, cases):
    return replace(cohort, cases=tuple(cases))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "settings", [{"folds": "loo"}, {"folds": 4, "attributes": ("age", "curve_type")}]
)
def test_each_prediction_equals_a_fresh_fit_without_its_fold(cohort, method, settings):
    cohort = with_cases(cohort, cohort.cases[:14])
    evaluation = evaluate(cohort, [method], **settings)
    for held in folds_for(evaluation.dataset, evaluation.settings):
        inside = [case for row, case in enumerate(cohort.cases) if row not in held]
        outside = [cohort.cases[row] for row in held]
        training, test = (
            Dataset.of(with_cases(cohort, cases), evaluation.settings)
            for cases in (inside, outside)
        )
        fresh = Model.fit(parse_method(method), training).predict(test)
        np.testing.assert_allclose(evaluation.results[method].predictions[held], fresh, atol=1e-7)


@pytest.mark.parametrize("registration", ["l5", "rigid"])
def test_changing_an_outcome_leaves_its_own_prediction_alone(cohort, registration):
    first = cohort.cases[0]
    wild = replace(first, after=Visit(Curve(first.after.curve.points * (3, -2, 1.3))))
    methods, settings = ["lmnn", "kriging", "mean"], {"folds": 4, "registration": registration}
    plain, changed = (evaluate(c, methods, **settings) for c in (cohort, cohort.with_case(wild)))
    for key in methods:
        before, after = plain.results[key].predictions, changed.results[key].predictions
        np.testing.assert_array_equal(before[0], after[0])
        assert not np.allclose(before[1:], after[1:])


def test_one_patients_rows_and_repeated_curves_share_a_fold(cohort):
    cases = list(cohort.cases)
    cases[5] = replace(cases[5], patient=cases[1].id)
    turn = np.array([[0.995, -0.0998749, 0], [0.0998749, 0.995, 0], [0, 0, 1]])
    moved = Curve((cases[2].before.curve.points @ turn + (40, -7, 900)).round(2))
    cases.append(replace(cases[2], id="copy", before=Visit(moved)))
    for folds in ("loo", 5):
        settings = Settings(folds=folds)
        found = folds_for(Dataset.of(with_cases(cohort, cases), settings), settings)
        assert sorted(np.concatenate(found)) == list(range(25))
        for pair in ({1, 5}, {2, 24}):
            assert any(pair <= set(fold) for fold in found)
    assert len(folds_for(Dataset.of(with_cases(cohort, cases)), Settings())) == 23


def test_cases_that_share_an_outcome_or_a_scan_share_a_fold(cohort):
    cases = list(cohort.cases)
    cases[1] = replace(cases[1], after=cases[0].after)
    cases[3] = replace(cases[3], before=cases[2].after)
    for row in (4, 5):
        scan = SurfaceFile(Path(f"{row}.ply"), "one checksum", ())
        cases[row] = replace(cases[row], before=replace(cases[row].before, surface=scan))
    assert Dataset.of(with_cases(cohort, cases)).groups[:8].tolist() == [0, 0, 2, 2, 4, 4, 6, 7]


def test_a_second_row_for_every_patient_costs_no_accuracy(cohort):
    random = np.random.default_rng(0)

    def redrawn(visit):
        return Visit(Curve(visit.curve.points + random.normal(0, 0.3, visit.curve.points.shape)))

    again = [
        Case(f"{c.id} again", redrawn(c.before), redrawn(c.after), patient=c.id)
        for c in cohort.cases
    ]
    once, twice = (
        [score.rmse for score in scores(evaluate(c, ["kriging", "ridge"], folds=4))]
        for c in (cohort, with_cases(cohort, [*cohort.cases, *again]))
    )
    assert twice == pytest.approx(once, rel=0.05)


def test_patients_without_an_outcome_or_excluded_are_never_trained_on(cohort):
    edited = cohort.with_case(replace(cohort.cases[0], after=None))
    edited = edited.with_case(replace(cohort.cases[1], exclusion="moved during the scan"))
    assert Dataset.of(edited).ids == tuple(case.id for case in cohort.cases[2:])


def test_missing_inputs_are_handled_and_reported(cohort):
    gap = cohort.with_case(replace(cohort.cases[0], attributes={"age": None}))
    evaluation = evaluate(gap, ["ridge"], folds=3, attributes=["age", "sex"])
    assert np.isfinite(evaluation.errors("ridge")).all()
    assert [note.split(" is ")[0] for note in evaluation.notes] == ["'age'", "'sex'"]
    assert "1 of 24" in evaluation.notes[0]


def test_kriging_learns_what_depends_on_size_alone(cohort):
    def grown(case):
        curve = case.before.curve
        return replace(case, after=Visit(Curve(curve.points * (1 + 30 / curve.span))))

    cases = with_cases(cohort, map(grown, cohort.cases))
    kriging, ridge = scores(evaluate(cases, ["kriging", "ridge"], folds=6))
    assert kriging.rmse < 0.6 * ridge.rmse


def test_violation_rate_is_the_share_of_discordant_pairs():
    from scipy.stats import kendalltau

    near, true = np.random.default_rng(0).random((2, 3, 40))
    expected = [(1 - kendalltau(a, b).statistic) / 2 for a, b in zip(near, true, strict=True)]
    np.testing.assert_allclose(violation_rates(near, true), expected)


@pytest.mark.parametrize(
    ("cases", "methods", "settings", "words"),
    [
        (2, ["mean"], {}, "At least 3"),
        (0, ["mean"], {}, "At least 3"),
        (6, ["mean"], {"folds": 7}, "cannot fill 7 folds"),
        (6, ["euclidean:k=9"], {}, "Euclidean"),
        (6, ["mean"], {"attributes": ["shoe"]}, "no attribute 'shoe'"),
        (6, ["mean"], {"folds": 1}, "folds"),
        (5, ["lmnn"], {}, "4 of the 5 cases"),
        (6, ["mean"], {"fold": 3}, "no setting 'fold'"),
        (6, [], {}, "No method"),
    ],
)
def test_what_cannot_be_evaluated_says_why(cohort, cases, methods, settings, words):
    with pytest.raises(InputError, match=words):
        evaluate(with_cases(cohort, cohort.cases[:cases]), methods, **settings)


def test_real_patients_score_as_published(real_data):
    from backvalley import load_cohort

    real = load_cohort(real_data / "back-to-spine" / "curves.csv", stages=("back", "spine"))
    known = {"no-change": 0.1409, "mean": 0.0611, "euclidean": 0.0580, "ridge": 0.0362}
    found = {score.method.key: score.rmse for score in scores(evaluate(real, known))}
    assert found == pytest.approx(known, rel=0.02)
