import pickle

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose

from backvalley import load_cohort
from backvalley.core.importing import listing
from backvalley.core.importing.options import ImportOptions
from backvalley.core.importing.sources import inspect_source
from backvalley.core.model.errors import Cancelled, InputError
from backvalley.core.model.frame import Frame


def assert_holds(cohort, backs):
    assert [case.id for case in cohort.cases] == [f"{n:03d}" for n in range(len(backs))]
    for case, (before, after) in zip(cohort.cases, backs, strict=True):
        assert_allclose(case.before.curve.points, before)
        assert_allclose(case.after.curve.points, after)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", ", ").replace("\n", ",\r\n"),
        lambda text: text.replace("id,stage", "Title\n\nPatient ID,Time point"),
        lambda text: text.replace("pre", "Pre-op", 20).replace("post", "AFTER"),
        lambda text: text.replace("\n003,", "\n\nid,stage,x,y,z\n# next\n003,", 1) + ",,,,\n",
        lambda text: "\n".join('"' + '", "'.join(x.split(",")) + '"' for x in text.splitlines()),
    ],
)
def test_variants(save, long_text, backs, change):
    cohort = load_cohort(save("t.csv", change(long_text(backs))))
    assert_holds(cohort, backs)
    assert (cohort.stages, cohort.synthetic) == (("before", "after"), False)


def test_workbook_with_merged_ids(tmp_path, backs):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.append(["id", "stage", "x", "y", "z"])
    for number, pair in enumerate(backs[:2]):
        for stage, points in zip(("pre", "post"), pair, strict=True):
            for point in points.tolist():
                sheet.append([f"{number:03d}", stage, *point])
        sheet.merge_cells(f"A{2 + 30 * number}:A{31 + 30 * number}")
    workbook.save(tmp_path / "t.xlsx")
    assert_holds(load_cohort(tmp_path / "t.xlsx"), backs[:2])


def test_interleaved_rows(save, long_text, backs):
    header, *rows = long_text(backs).splitlines()
    mixed = np.array(rows).reshape(-1, len(backs[0][0])).T.ravel()
    assert_holds(load_cohort(save("t.csv", "\n".join([header, *mixed]))), backs)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Zürich", "cp1252"),
        ("Иванов", "cp1251"),
        ('5" x', "utf-8"),
        ("Zoë 背", "utf-8"),
        ("José Muñoz", "cp1252"),
        ("#12", "utf-16"),
    ],
)
def test_ids_stay_as_typed(save, long_text, backs, name, encoding):
    path = save("t.csv", long_text(backs).replace("001,p", f"{name},p"), encoding)
    assert load_cohort(path).cases[1].id == name


def test_attributes(save, lines, backs):
    text = "id,stage,x,y,z,age,sex,Surname,level\n"
    text += lines(backs[0][0], "a,pre,{},{},{},14.5,Male,Doe,{n}")
    text += lines(backs[0][1], "a,post,{},{},{},,male,Doe,{n}")
    text += lines(backs[1][0], "b,pre,{},{},{},n/a,female,Roe,{n}")
    inspection = inspect_source(save("t.csv", text))
    first, second = inspection.require_cohort().cases
    assert first.attributes == {"age": 14.5, "sex": "Male"}
    assert (second.attributes, second.after) == ({"age": None, "sex": "female"}, None)
    assert inspection.identifying_columns == ("Surname",)
    assert b"Doe" not in pickle.dumps(inspection)


def test_other_stages_are_taken_in_order_or_as_named(save, long_text, backs):
    path = save("t.csv", long_text(backs, ("Back", "Spine")))
    assert inspect_source(path).stages_found == ("Back", "Spine")
    assert load_cohort(path).stages == ("Back", "Spine")
    with pytest.raises(InputError, match=r"stages=\('Back', 'Spine'\)"):
        load_cohort(path, stages=("back", "front"))
    cohort = load_cohort(path, stages=("spine", "back"))
    assert cohort.stages == ("spine", "back")
    assert_holds(cohort, [pair[::-1] for pair in backs])


def test_a_stage_mistyped_on_one_row_blocks(save, long_text, backs):
    with pytest.raises(InputError, match="Patient 000: Line 2 has the stage 'per'"):
        load_cohort(save("t.csv", long_text(backs).replace("pre", "per", 1)))


def test_a_bad_cell_blocks_until_its_patient_is_left_out(save, long_text, backs):
    path = save("t.csv", long_text(backs).replace("\n001,pre,", "\n\n001,pre,about ", 1))
    with pytest.raises(
        InputError, match=r"Patient 001: Line 33: x is 'about.*leave_out=\('001',\)"
    ):
        load_cohort(path)
    cohort = load_cohort(path, leave_out=("001",))
    assert len(cohort) == 11
    assert [(case.id, case.reason[:7]) for case in cohort.left_out] == [("001", "Line 33")]
    with pytest.raises(InputError, match="no patient 01 to leave out"):
        load_cohort(path, leave_out=("01",))


@pytest.mark.parametrize(
    ("frame", "kind"),
    [
        (Frame("LPS", "cm"), "units"),
        (Frame("LPS", "m"), "units"),
        (Frame("RAS"), "axes"),
        (Frame("RIA"), "axes"),
    ],
)
@pytest.mark.parametrize("options", [ImportOptions(), ImportOptions("mm", "LPS")])
def test_one_patient_in_another_frame(save, long_text, backs, frame, kind, options):
    pairs = list(backs)
    pairs[4] = (backs[4][0], frame.from_patient(backs[4][1]))
    inspection = inspect_source(save("t.csv", long_text(pairs)), options)
    assert [(p.kind, p.case_id, p.blocks) for p in inspection.problems] == [(kind, "004", True)]
    assert "004" not in inspection.cohort


def test_a_whole_stage_in_other_axes(save, long_text, backs):
    path = save("t.csv", long_text([(before, after * [-1, -1, 1]) for before, after in backs]))
    assert {problem.kind for problem in inspect_source(path).blocking} == {"axes"}


@pytest.mark.parametrize("axes", ["RAS", "ALS", "PRS"])
def test_a_cohort_in_other_axes_is_asked_about(save, long_text, backs, axes):
    frame = Frame(axes, "m")
    path = save("t.csv", long_text([map(frame.from_patient, pair) for pair in backs]))
    inspection = inspect_source(path)
    assert (inspection.cohort, inspection.questions[0].cure.options[0]) == (None, ("axes", axes))
    assert_holds(load_cohort(path, axes=axes), backs)


def test_an_outlier_is_pointed_out_and_kept(save, long_text, backs):
    wavy = backs[0][0] + np.outer(np.sin(np.linspace(0, 4 * np.pi, 15)), [45, 0, 0])
    inspection = inspect_source(save("t.csv", long_text([(wavy, backs[0][1]), *backs[1:]])))
    assert [(p.kind, p.case_id) for p in inspection.problems] == [("outlying", "000")]
    assert len(inspection.require_cohort()) == 12


@pytest.mark.parametrize("count", [5, 12])
def test_swapped_visits_are_pointed_out(save, long_text, backs, count):
    inspection = inspect_source(save("t.csv", long_text([backs[0][::-1], *backs[1:count]])))
    assert [(p.kind, p.case_id) for p in inspection.problems] == [("swapped", "000")]
    assert len(inspection.require_cohort()) == count


def test_a_cohort_that_shortens_and_bends_is_pointed_out_only_after_surgery(save, long_text, backs):
    swapped = [pair[::-1] for pair in backs]
    (problem,) = inspect_source(save("t.csv", long_text(swapped))).problems
    assert (problem.kind, problem.case_id, problem.blocks) == ("swapped", None, False)
    path = save("t.csv", long_text(swapped, ("brace", "free")))
    assert not inspect_source(path, ImportOptions(stages=("brace", "free"))).problems


def test_a_cohort_that_declares_the_wrong_axes(save, save_curve, long_text, backs):
    turned = [[points * [-1, -1, 1] for points in pair] for pair in backs]
    rows = "".join(
        f"{n:03d},{save_curve(f'{n}a.csv', a).name},{save_curve(f'{n}b.csv', b).name}\n"
        for n, (a, b) in enumerate(turned)
    )
    for text in (long_text(turned), f"id,pre_curve,post_curve\n{rows}"):
        path = save("t.csv", f"# axes: LPS\n{text}")
        assert inspect_source(path).questions[0].cure.options[0] == ("axes", "RAS")
        assert_holds(load_cohort(path, axes="RAS"), backs)


def test_a_patient_entered_twice_shares_a_fold(save, long_text, backs):
    inspection = inspect_source(save("t.csv", long_text([*backs, backs[2]])))
    cohort = inspection.require_cohort()
    assert [(p.kind, p.case_id) for p in inspection.problems] == [("duplicate", "012")]
    assert [case.id for case in cohort.cases if case.patient == "002"] == ["002", "012"]


def test_too_many_cases(save, long_text, backs, monkeypatch):
    monkeypatch.setattr(listing, "MAX_CASES", 11)
    (problem,) = inspect_source(save("t.csv", long_text(backs))).problems
    assert (problem.kind, problem.cause) == ("limit", "It has 12 cases, and the limit is 11.")


def test_progress_can_cancel(save, long_text, backs):
    def cancel(done, total, message):
        raise Cancelled

    with pytest.raises(Cancelled):
        inspect_source(save("t.csv", long_text(backs)), progress=cancel)


@pytest.mark.parametrize("axes", [None, "LPS"])
def test_the_real_cohort_loads_whole(real_data, axes):
    options = ImportOptions(axes=axes, stages=("back", "spine"))
    inspection = inspect_source(real_data / "back-to-spine" / "curves.csv", options)
    assert (len(inspection.cohort.training), inspection.problems) == (141, ())
