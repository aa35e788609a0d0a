"""A study grows, and keeps what was done by hand."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from backvalley import (
    Curve,
    Forecaster,
    InputError,
    Study,
    Visit,
    demo_cohort,
    load_cohort,
    load_study,
    preview_update,
    save_study,
    train,
)
from backvalley.core.io.cohort_writer import write_cohort
from backvalley.core.io.curves.writing import write_curve
from backvalley.core.io.meshes.reading import SurfaceFile
from backvalley.core.model.cohort import LeftOut
from backvalley.core.study import edits

ALL = replace(demo_cohort(14, surfaces=False), synthetic=False)


def without(patient, *stages):
    return replace(patient, visits={s: v for s, v in patient.visits.items() if s not in stages})


def rows(update):
    return [(change.kind, change.patient[-3:], change.subject) for change in update.changes]


def with_age(study, name, age):
    case = study.cohort[name]
    return study.with_case(replace(case, attributes={**case.attributes, "age": age}))


@pytest.fixture(scope="module")
def study():
    """Twelve patients with no two-year visits yet, of whom the last awaits surgery."""
    patients = [without(each, "2yr") for each in ALL.patients[:12]]
    patients[-1] = without(patients[-1], "after", "1yr")
    study = Study(ALL.with_patients(patients)).with_settings(folds=3, attributes=["age"])
    return train(study.with_only(["ridge"]))


@pytest.fixture
def sheet(tmp_path):
    def write(text):
        (tmp_path / "sheet.csv").write_text(text, "utf-8")
        return tmp_path / "sheet.csv"

    return write


def test_the_folder_again_adds_only_what_is_new(study, tmp_path):
    write_cohort(tmp_path, ALL)
    update = preview_update(study, tmp_path)
    assert [r[:2] for r in rows(update)][:2] == [("new patient", "013"), ("new patient", "014")]
    assert {change.kind for change in update.changes[2:]} == {"new visit"}
    grown = update.apply()
    for now, wanted in zip(grown.cohort.patients, ALL.patients, strict=True):
        assert (now.id, now.attributes, now.surgery) == (
            wanted.id,
            wanted.attributes,
            wanted.surgery,
        )
        assert {s: v.date for s, v in now.visits.items()} == {
            s: v.date for s, v in wanted.visits.items()
        }
    assert (grown.status("ridge"), grown.hand_edits) == ("stale", frozenset())
    assert preview_update(grown, tmp_path).summary == "14 patients unchanged"


def test_later_visits_alone_leave_other_tasks_current(study, tmp_path):
    for name in ("demo-001", "demo-002"):
        write_curve(tmp_path / f"{name}_24months.csv", ALL.patient(name).visits["2yr"].curve.points)
    write_curve(tmp_path / "demo-020_24months.csv", ALL.cases[13].after.curve.points)
    (tmp_path / "demo-003_24months.csv").write_text("x,y,z\n")
    with pytest.raises(InputError, match="demo-003"):
        preview_update(study, tmp_path)
    update = preview_update(study, tmp_path, leave_out=["demo-003"])
    assert [r[:2] for r in rows(update)] == [
        *(("conflict", "020"), ("refused", "003"), ("new visit", "001"), ("new visit", "002"))
    ]
    grown = update.apply()
    assert (grown.status("ridge"), len(grown.cohort.patients)) == ("current", 12)
    assert len(grown.with_stages("before", "2yr").cohort.training) == 2


def test_work_done_by_hand_survives_unless_it_is_ticked(study, tmp_path):
    visit = study.cohort["demo-002"].before
    corrected = replace(visit, curve=Curve(visit.curve.points[1:]))
    edited = edits.with_visit(with_age(study, "demo-001", 9.0), "demo-002", "before", corrected)
    edited = edits.without_visit(edited.without_case("demo-004"), "demo-003", "after")
    edited = edits.dated(edits.excluded(edited, "demo-005", "Moved"), "demo-006", None, None)
    save_study(edited, tmp_path / "s.backvalley")
    edited = load_study(tmp_path / "s.backvalley")
    update = preview_update(edited, study.cohort)
    assert rows(update) == [
        ("conflict", "001", "age"),
        ("conflict", "002", "Visit: before"),
        ("conflict", "003", "Visit: after"),
        ("conflict", "004", "Patient"),
        ("conflict", "006", "Date of surgery"),
    ]
    assert update.changes[0].texts == ("9", "13.6")
    assert update.apply() is edited
    back = update.apply(update.changes)
    assert preview_update(back, study.cohort).changes == ()
    assert back.cohort["demo-005"].exclusion == "Moved"
    # What was given up is no longer guarded.
    assert rows(preview_update(back, with_age(study, "demo-001", 12.0).cohort))[0][0] == "changed"


def test_those_left_out_at_import_stay_out(study):
    cohort = replace(study.cohort, left_out=(LeftOut("demo-013", "Left out by hand."),))
    update = preview_update(Study(cohort), ALL.with_patients(ALL.patients[12:]))
    assert rows(update) == [("conflict", "013", "Patient"), ("new patient", "014", "Patient")]
    assert update.apply(update.changes).cohort.left_out == ()


def test_a_file_of_someone_else_is_never_added(study):
    first, second = study.cohort.patients[:2]
    rounded = Curve(first.visits["before"].curve.points.round(3))
    twin = replace(first, id="twin", visits={"before": Visit(rounded)})
    mixed = replace(second, visits={"2yr": first.visits["after"]})
    update = preview_update(study, ALL.with_patients([twin, mixed]))
    assert [(c.kind, c.owner) for c in update.changes] == [
        *(("refused", ("demo-001", "before")), ("refused", ("demo-001", "after")))
    ]
    assert update.apply(update.changes) is study


def test_a_scan_is_known_by_its_checksum(study, tmp_path):
    def scanned(patient, checksum, **changes):
        scan = SurfaceFile(tmp_path / "scan.ply", checksum, ())
        visit = replace(patient.visits["before"], surface=scan, **changes)
        return replace(patient, visits={"before": visit})

    a, b, c, d = study.cohort.patients[:4]
    other = Curve(a.visits["before"].curve.points[2:])
    own = [scanned(a, "a"), scanned(b, "b", confirmed=False), c, d]
    study = Study(study.cohort.with_patients(own))
    given = [scanned(a, "a", curve=other, confirmed=False), scanned(b, "b", curve=other)]
    given += [scanned(c, "c"), scanned(d, "a")]
    update = preview_update(study, ALL.with_patients(given))
    assert [row[:2] for row in rows(update)] == [
        *(("conflict", "001"), ("refused", "004"), ("changed", "002"), ("changed", "003"))
    ]
    assert update.apply().cohort["demo-002"].before.confirmed


def test_an_outcome_is_judged_against_the_saved_prediction(study):
    saved = Forecaster(study).predict(study.cohort["demo-012"])
    study = study.with_saved_prediction("demo-012", saved)
    grown = preview_update(study, with_age(Study(ALL), "demo-012", 11.0).cohort).apply()
    case = grown.cohort["demo-012"]
    assert (grown.saved_predictions[case.id], case.attributes["age"]) == (saved, 11)
    assert case.trains


def test_synthetic_patients_join_a_real_study_only_by_a_tick_and_labelled(study):
    fake = demo_cohort(13, seed=3, surfaces=False)
    fake = fake.with_patients(fake.patients[12:])
    update = preview_update(study, fake)
    assert update.apply() is study
    grown = update.apply(update.changes)
    assert grown.cohort.synthetic
    assert grown.cohort["demo-013 (synthetic)"].is_stray
    assert preview_update(grown, fake).changes == ()


def test_a_spreadsheet_updates_cells_and_dates(study, sheet):
    path = sheet(
        "ID;Age;SEX;Risser;Name;1 year date;surgery_date\n"
        "DEMO-001;13,6;Female;;Ann Lee;2022-01-31;\n"
        "demo-002;15,5;;4;Bo Chan;2022-05-20;2021-05-22\n"
        "demo-003;twelve;female;;Cy Diaz;;\n"
        "demo-099;12;male;1;Di Egan;;\n"
    )
    update = preview_update(study, path)
    assert rows(update) == [
        ("conflict", "002", "sex"),
        ("refused", "001", "Date: 1 year"),
        ("refused", "003", "age"),
        ("refused", "099", "Patient"),
        *(
            ("changed", "002", what)
            for what in ("Date of surgery", "age", "Risser", "Date: 1 year")
        ),
    ]
    patient = update.apply().cohort.patient("demo-002")
    assert {**patient.attributes} == {**ALL["demo-002"].attributes, "age": 15.5, "Risser": 4}
    assert (patient.surgery, patient.visits["1yr"].date) == (date(2021, 5, 22), date(2022, 5, 20))


def test_a_spreadsheet_may_have_lost_leading_zeros(study, sheet):
    cohort = study.cohort.with_patients(replace(p, id=p.id[-3:]) for p in study.cohort.patients)
    update = preview_update(Study(cohort), sheet("id,age\n7,20\n"))
    assert update.apply().cohort["007"].attributes["age"] == 20


@pytest.mark.parametrize("text", ["age\n3\n", "id,age\n", "id,age\na,1\na,2\n", "x,y,z\n1,2,3\n"])
def test_what_is_no_spreadsheet_of_patients_is_refused(study, sheet, text):
    with pytest.raises(InputError):
        preview_update(study, sheet(text))


def test_a_study_in_format_1_may_hold_any_edit(sheet):
    old = load_study(next(Path(__file__).with_name("format-1").glob("*.backvalley")))
    update = preview_update(old, sheet(f"id,age,new\n{old.cohort.cases[0].id},99,1\n"))
    assert [(c.kind, c.subject) for c in update.changes] == [
        ("conflict", "age"),
        ("changed", "new"),
    ]


def test_the_command_previews_and_applies(study, sheet, cli, tmp_path):
    file = tmp_path / "s.backvalley"
    save_study(with_age(study, "demo-001", 9.0), file)
    path, content = sheet("id,age\ndemo-001,10\ndemo-002,20\n"), file.read_bytes()

    def ages():
        return [case.attributes["age"] for case in load_cohort(file).cases[:2]]

    assert "13.6 -> 20" in cli("add", file, path, "--dry-run").out
    assert cli("add", file, path, "--tick", 2).status == 2
    assert file.read_bytes() == content
    assert (cli("add", file, path).status, ages()) == (0, [9, 20])
    assert (cli("add", file, path, "--tick", 1).status, ages()) == (0, [10, 20])
