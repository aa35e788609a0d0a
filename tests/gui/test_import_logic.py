"""What the import dialogs do to files, curves and studies, without a window."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backvalley.cli import console
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.figures.scenes.building import SceneOptions, subject_scenes
from backvalley.core.figures.scenes.subject import Subject
from backvalley.core.importing.curve_draft import Draft
from backvalley.core.importing.options import ImportOptions
from backvalley.core.importing.scans import reopened
from backvalley.core.importing.sources import inspect_source, one_visit
from backvalley.core.importing.visits import import_visit
from backvalley.core.io.curves.writing import write_curve
from backvalley.core.model.errors import Cure, InputError, Option
from backvalley.core.model.frame import ROTATIONS, Frame
from backvalley.core.study import edits
from backvalley.core.study.study import Study
from backvalley.gui.importing.base_dialog import worded
from backvalley.gui.importing.visit_dialog import _TURNS

COHORT = demo_cohort(cases=4)
VISIT = COHORT.cases[0].before


@pytest.fixture(scope="module")
def draft():
    return Draft.of(reopened(VISIT).back, VISIT.curve)


def test_one_visit_is_told_from_a_cohort(tmp_path):
    curve, outcome, scan = (tmp_path / name for name in ("7_pre.csv", "7_post.csv", "7_pre.ply"))
    for path in (curve, outcome):
        write_curve(path, VISIT.curve.points)
    table = tmp_path / "all.csv"
    table.write_text("id,stage,x,y,z\n7,pre,0,0,0\n")
    files = one_visit([curve, scan])
    assert (files.curve, files.scan, files.name, files.stage) == (curve, scan, "7", "pre")
    assert one_visit([outcome]).stage == "post"
    for paths in ([tmp_path], [table], [curve, outcome], [outcome, scan], [curve, outcome, scan]):
        assert one_visit(paths) is None
    with pytest.raises(InputError, match=r"photo\.jpg"):
        one_visit([tmp_path / "photo.jpg"])


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize(("axes", "found"), [("RPS", True), ("RAS", False)])
def test_a_cohort_remembers_that_its_files_were_left_handed(tmp_path, axes, found, declared):
    for case in COHORT.cases:
        points, header = Frame(axes).from_patient(case.before.curve.points), f"axes: {axes}"
        np.savetxt(tmp_path / f"{case.id}_pre.csv", points, header=header * declared)
    options = ImportOptions(axes=None if declared else axes)
    (frame,) = inspect_source([tmp_path], options).cohort.frames
    assert (frame, frame.is_mirrored) == (Frame(axes), found)


def test_the_three_turns_reach_every_rotation_and_no_mirror():
    reached = {"LPS"}
    for _ in range(6):
        reached |= {Frame(a).turned(turn[2]).axes for a in reached for turn in _TURNS.values()}
    assert reached == set(ROTATIONS)


@given(st.lists(st.tuples(st.integers(0, 8), st.floats(-300, 300), st.floats(-900, 900))))
def test_wherever_points_are_dragged_the_curve_runs_up_through_them(draft, drags):
    for index, x, z in drags:
        draft = draft.with_control(index, VISIT.curve.l5 + np.array([x, 0, z]))
    assert (np.diff(draft.controls[:, 2]) > 0).all()
    assert np.allclose(draft.curve.points[[0, -1]], draft.controls[[0, -1]], atol=1)


def test_a_moved_end_retraces_the_valley_unless_the_curve_was_shaped_by_hand(draft):
    lower = draft.curve.c7 - [0, 0, 20]
    pulled = draft.with_control(4, draft.controls[4] + [25, 0, 0])
    kept = pulled.with_control(-1, lower).settled()
    assert np.array_equal(kept.controls[4], pulled.controls[4])
    traced = draft.with_control(-1, lower).settled()
    assert np.allclose(traced.curve.points, kept.retraced().curve.points)
    assert traced.curve.c7[2] == pytest.approx(lower[2])


def test_a_new_id_is_never_a_members_id_or_patient_name():
    cohort = COHORT.with_case(replace(COHORT.cases[1], patient="demo-001 (2)"))
    assert edits.unique_id(cohort, "DEMO-001") == "DEMO-001 (3)"
    case = edits.new_case(cohort, "x", VISIT, {}, synthetic=True, same_as="demo-002")
    assert (case.id, case.patient, case.attributes) == ("x", "demo-001 (2)", {})


def test_a_real_study_is_synthetic_only_while_it_learns_from_a_synthetic_case():
    real = Study(replace(COHORT, synthetic=False))
    case = edits.new_case(real.cohort, "x", VISIT, {}, synthetic=True)
    assert (case.id, case.attributes) == ("x (synthetic)", {"origin": "synthetic"})
    for shown, marked in ((case, True), (real.cohort.cases[0], False)):
        (scene,) = subject_scenes(Subject(real.cohort, shown, None), SceneOptions(surface="none"))
        assert scene.synthetic == marked
    waiting = edits.with_visit(real.with_case(case), case.id, "after", VISIT, synthetic=True)
    assert not waiting.cohort.synthetic
    mixed = edits.included(waiting, case.id)
    assert mixed.cohort.synthetic
    assert edits.mixing_warning(mixed.cohort, synthetic=False) == ""
    assert not mixed.without_case(case.id).cohort.synthetic


def test_an_outcome_that_cannot_be_this_patients_is_questioned():
    case, span = COHORT.cases[0], VISIT.curve.span
    assert edits.outcome_warning(case.before, 1.05 * span) == ""
    assert "already has" in edits.outcome_warning(case.before, span)
    assert "30% shorter" in edits.outcome_warning(case.before, 0.7 * span)


def test_each_front_end_words_a_cure():
    made = Cure("Give ", Cure.either([Option("units", "cm"), Option("axes")]), ".")
    cure = pickle.loads(pickle.dumps(InputError("Unclear.", made))).cure
    assert cure == "Give units='cm' or the axes."
    assert worded(cure) == "Give the units as centimetres or the axes."
    assert worded(Cure(Option("dates", "dmy"))) == "the dates as “Day first (31/12)”"
    assert console.worded(cure) == "Give --units cm or --axes."
    assert console.worded(cure, "source-") == "Give --source-units cm or --source-axes."
    assert console.worded(Cure(Option("leave_out", ("a b",))), "source-") == '--leave-out "a b"'


def test_a_real_scan_settles_the_axes_of_its_drawn_line(real_data):
    scan, line = (real_data / "back-scans" / name for name in ("p02.ply", "p02_line.csv"))
    assert import_visit(one_visit([line]), ImportOptions()).found is None
    imported = import_visit(one_visit([scan, line]), ImportOptions())
    assert imported.scan_frame == Frame("RIA", "m")
    assert 300 < imported.visit.curve.span < 600
