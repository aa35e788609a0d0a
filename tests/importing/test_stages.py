"""Cohorts with follow-ups and dates, in every layout."""

import json
import shutil
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from numpy.testing import assert_allclose

from backvalley import load_cohort
from backvalley.core.importing.folder import data_files, list_files
from backvalley.core.importing.inspection import shortlisted
from backvalley.core.importing.options import DEFAULTS
from backvalley.core.importing.sources import inspect_source, one_visit
from backvalley.core.io.meshes.reading import recent_mesh
from backvalley.core.io.tables.cells import date_readings
from backvalley.core.io.tables.headers import SURGERY, date_column
from backvalley.core.runtime.progress import silent
from backvalley.core.study.file.saving import save_study
from backvalley.core.study.study import Study


@pytest.fixture
def series(backs):
    """Four different visits for each patient."""
    return [[a, *(a + share * (b - a) for share in (1, 0.95, 0.9))] for a, b in backs]


@pytest.fixture
def folder(save_curve, series, tmp_path):
    def write(*names, count=3):
        for number, visits in enumerate(series[:count], 7):
            for name, points in zip(names, visits, strict=False):
                save_curve(name.format(f"{number:03d}") + ".csv", points)
        return tmp_path

    return write


def notes(inspection):
    return [(p.kind, p.case_id, p.blocks) for p in inspection.problems]


@pytest.mark.parametrize(
    ("names", "stages"),
    [
        ("{}_pre|{}_6wk|{}_1yr|{}_2yr", "before|6wk|1yr|2yr"),
        ("{} Pre-op|{} 6 weeks|{} 1.5 years|{} two years", "before|6 weeks|1.5 years|two years"),
        ("{}_pre|{}_post|{}_post_1y|{}_2y_postop_line", "before|after|1y|2y"),
        ("{}_pre|{}_week_6|{}_M12|{}_FU24m", "before|week_6|M12|24m"),
        ("pre/{}|6_weeks/{}|1yr/{}|final/{}", "before|6_weeks|1yr|final"),
        ("{}/pre|{}/6wk|{}/12mo|{0}/{0}_2yr", "before|6wk|12mo|2yr"),
        ("pre_{}|6wk_{}|1-year-{}|{}.2yr", "before|6wk|1-year|2yr"),
        ("{}pre|{}W6|{}year1|{}FU2y", "before|W6|year1|2y"),
        ("{}_baseline|{}_6wk|{}_1yr|{}_2yr", "baseline|6wk|1yr|2yr"),
        ("{}_visit1|{}_visit2|{}_visit3|{}_visit10", "visit1|visit2|visit3|visit10"),
    ],
)
def test_a_folder_loses_no_stage(folder, series, names, stages):
    inspection = inspect_source(folder(*names.split("|")))
    cohort, stages = inspection.cohort, tuple(stages.split("|"))
    assert (notes(inspection), cohort.all_stages) == ([], stages)
    assert cohort.stages == (stages[0], "after" if "after" in stages else stages[-1])
    assert f"task is taken as '{stages[0]}' to '{cohort.stages[1]}'" in " ".join(cohort.assumptions)
    assert [patient.id for patient in cohort.patients] == ["007", "008", "009"]
    for stage, points in zip(stages, series[0], strict=True):
        assert_allclose(cohort.patient("007").visits[stage].curve.points, points)


@pytest.mark.parametrize("name", ["{}_14y", "{}_M12", "{}_3D", "12m_{}"])
def test_an_id_that_looks_like_a_time_stays_whole(folder, name):
    cohort = load_cohort(folder(f"{name}_pre", f"{name}_post"))
    assert (cohort.training[0].id, cohort.all_stages) == (name.format("007"), ("before", "after"))


def test_ages_alone_are_no_stages(folder):
    assert load_cohort(folder("{}_14y")).cases[0].id == "007_14y"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("007_1yr", ("007", "1yr")),
        ("007_post_6_weeks", ("007", "6_weeks")),
        ("007_In-brace", ("007", "in brace")),
        ("clinic_M01", ("clinic_M01", None)),
        ("12m_post", ("12m", "post")),
    ],
)
def test_a_lone_file_names_its_stage(save_curve, back, name, expected):
    dropped = one_visit([save_curve(f"{name}.csv", back)], ("before", "in brace"))
    assert (dropped.name, dropped.stage) == expected


def test_gaps_and_faults_outside_the_task_cost_no_patient(folder, save):
    path = folder("{}_pre", "{}_6wk", "{}_1yr", "{}_2yr", count=4)
    for name in ("007_pre", "008_2yr"):
        (path / f"{name}.csv").unlink()
    save("009_6wk.csv", "damaged")
    inspection = inspect_source(path)
    cohort = inspection.require_cohort()
    assert notes(inspection) == [("unpaired", "007", False), ("unreadable", "009", False)]
    assert (cohort.stages, len(cohort)) == (("before", "1yr"), 3)
    assert [len(patient.visits) for patient in cohort.patients] == [3, 3, 3, 4]
    assert [(each.id, each.stage) for each in cohort.left_out] == [("009", "6wk")]
    assert "no columns" in cohort.left_out[0].reason
    listed = shortlisted(inspection, {"008"})
    assert [patient.id for patient in listed.patients] == ["007", "009", "010"]
    assert [each.id for each in listed.left_out] == ["008", "009"]

    for file in path.glob("*.csv"):
        file.unlink()
    later = inspection.with_task(("6wk", "2yr"), silent)
    assert notes(later) == [("unreadable", "009", True)]
    assert [case.id for case in later.cohort.training] == ["007", "010"]
    assert notes(later.with_task(cohort.stages, silent)) == notes(inspection)


def test_another_task_reads_no_surface_again(cli, tmp_path):
    cli("demo", tmp_path / "demo", "--cases", 1)
    inspection = inspect_source(tmp_path / "demo")
    shutil.rmtree(tmp_path / "demo")
    recent_mesh.cache_clear()
    (case,) = inspection.with_task(("after", "before"), silent).require_cohort().cases
    assert case.before.surface == inspection.cohort.cases[0].after.surface is not None


def test_checks_cover_every_stage(save, long_text, series):
    series[1][2] = series[0][2]
    series[2][3] = series[2][3] / 10
    series[3][0], series[3][2] = series[3][2], series[3][0]
    inspection = inspect_source(save("t.csv", long_text(series, ("pre", "post", "1yr", "2yr"))))
    assert {("duplicate", "001", False), ("units", "002", False)} < set(notes(inspection))
    assert any(p.case_id == "003" and "'before' to '1yr'" in p.cause for p in inspection.problems)
    assert len(inspection.require_cohort().training) == 12


def test_a_file_named_twice_is_the_task_s(folder, save):
    folder("{}_a", "{}_b")
    rows = "1,007_a.csv,008_b.csv,007_b.csv\n2,008_a.csv,,008_b.csv\n"
    cohort = load_cohort(save("m.csv", f"id,pre_curve,6wk_curve,post_curve\n{rows}"))
    assert (len(cohort.training), [(x.id, x.stage) for x in cohort.left_out]) == (2, [("1", "6wk")])


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-03-04", "2021/3/4 14:30", "2021-03-04T08:00:00Z", "20210304", "44259", "44259.6"),
        *("4 Mar 2021", "March 4th, 2021", "04-Mar-21", "4. März 2021", "2021年3月4日"),
    ],
)
def test_dates_that_have_one_reading(cell):
    assert date_readings(cell) == {"dmy": date(2021, 3, 4), "mdy": date(2021, 3, 4)}


@pytest.mark.parametrize(
    ("names", "meaning"),
    [
        ("date_of_surgery|OP-Datum|Operationsdatum|SurgeryDate|DOS|Op date (dd/mm/yyyy)", SURGERY),
        ("pre_date|Pre-op date|Date before surgery|preop scan date", "before"),
        ("1.5yr_date|Date at 18 months|scan_date_1.5y", "1.5yr"),
        ("date|Visit date|Untersuchungsdatum|date_of_scan", ""),
        ("date_of_birth|DOB|Geburtsdatum|birthdate|2yr_date|update|age_at_surgery", None),
    ],
)
def test_what_a_column_dates(names, meaning):
    assert {date_column(name, ("before", "1.5yr")) for name in names.split("|")} == {meaning}


def test_a_workbook_s_dates_and_their_checks(folder, cli):
    path = folder("{}_a", "{}_b") / "list.xlsx"
    workbook = openpyxl.Workbook()
    for row in [
        ["id", "pre_curve", "1.5yr_curve", "pre_date", "1.5yr date", "OP-Datum", "Birth date"],
        ["a", "007_a.csv", "007_b.csv", date(2020, 1, 2), 44259, datetime(2020, 2, 3, 8), 40000],
        ["b", "008_a.csv", "008_b.csv", date(2020, 5, 2), "soon", "2020-02-03", 40001],
        ["c", "009_a.csv", "009_b.csv", date(2022, 5, 2), 44259, None, 40002],
    ]:
        workbook.active.append(row)
    workbook.save(path)
    patient = load_cohort(path).patient("a")
    assert [visit.date for visit in patient.visits.values()] == [date(2020, 1, 2), date(2021, 3, 4)]
    assert (patient.surgery, patient.attributes) == (date(2020, 2, 3), {})
    summary = json.loads(cli("inspect", path, "--json").out)
    assert summary["pairing"][0]["dates"] == {"before": "2020-01-02", "1.5yr": "2021-03-04"}
    assert summary["identifying_columns"] == ["Birth date"]
    assert [(p["id"], p["cause"]) for p in summary["problems"]] == [
        ("b", "'soon' in the 1.5yr date column is no date, and is left out."),
        ("b", "The 'before' visit is dated after the surgery."),
        ("c", "The '1.5yr' visit is dated before the 'before' one."),
    ]


def test_day_and_month_are_never_guessed(save, lines, backs, cli):
    def table(second):
        text = "id,stage,x,y,z,date\n" + lines(backs[0][1], f"a,free,{{}},{{}},{{}},{second}")
        return save("t.csv", text + lines(backs[0][0], "a,brace,{},{},{},03/04/2020"))

    path = table("05/06/2021")
    assert load_cohort(path)["a"].before.date is None
    assert "--dates dmy" in cli("inspect", path).out
    assert load_cohort(path, dates="mdy")["a"].before.date == date(2020, 3, 4)
    cohort = load_cohort(table("25/06/2021"))
    assert (cohort.stages, cohort["a"].before.date) == (("brace", "free"), date(2020, 4, 3))


def test_a_sheet_dates_a_folder_s_visits(folder, save):
    save("patients.csv", "id,date_of_surgery,1yr_scan_date,surgery\n007,2020-02-03,2021-02-01,yes")
    patient = load_cohort(folder("{}_pre", "{}_12m")).patient("007")
    assert (patient.surgery, patient.visits["12m"].date) == (date(2020, 2, 3), date(2021, 2, 1))
    assert patient.attributes == {"surgery": "yes"}


def assert_every_task_runs(cli, source, study, count):
    save_study(Study(load_cohort(source)), study)
    assert [len(patient.visits) for patient in load_cohort(study).patients] == [4] * count
    scores = [
        cli("evaluate", study, "--stages", f"standing,{stage}", "--methods", "mean", "--folds", 2)
        for stage in ("repeat", "right")
    ]
    assert [score.status for score in scores] == [0, 0]
    assert scores[0].out != scores[1].out


def test_a_saved_study_holds_every_task(cli, save, long_text, series, tmp_path):
    table = save("t.csv", long_text(series, ("standing", "repeat", "left", "right")))
    assert_every_task_runs(cli, table, tmp_path / "s.backvalley", 12)


def test_the_real_postures_hold_every_task(cli, real_data, tmp_path):
    assert_every_task_runs(cli, real_data / "postures/cohort.csv", tmp_path / "s.backvalley", 20)


def test_the_sheet_is_found_among_many_follow_ups_and_its_dates_are_said_once(folder):
    root = folder("{}_pre", "{}_6wk", "{}_1yr", "{}_2yr")
    rows = [f"{number:03},1{number % 7},2020-01-13,2020-03-01" for number in (7, 8, 9)]
    (root / "patients.csv").write_text("\n".join(["id,age,Surgery date,6wk date", *rows]))
    cohort = load_cohort(root)
    patient = cohort.patient("008")
    assert (patient.attributes, patient.surgery) == ({"age": 11}, date(2020, 1, 13))
    assert patient.visits["6wk"].date == date(2020, 3, 1)
    said = [each for each in cohort.assumptions if "Dates" in each]
    assert said == ["Dates are read from the Surgery date, 6wk date columns."]


def test_files_that_only_end_like_scans_block_nobody(folder):
    root = folder("{}_pre", "{}_post")
    strays = {"007_pre.zip": "cut short", "008_post.xyz": "1 2 3\n", "009_pre.asc": "-----BEGIN"}
    for name, text in strays.items():
        (root / name).write_text(text)
    assert len(load_cohort(root).training) == 3
    assert {problem.file.name for problem in inspect_source(root).problems} == set(strays)


@pytest.mark.parametrize("copy", ["007_pre.glb", "007_pre.zip"])
def test_a_scanners_other_export_gives_way_to_the_plain_mesh(tmp_path, copy):
    for name in ("007_pre.ply", copy):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("scan.obj", "")
    (entry,) = list_files(data_files(tmp_path), tmp_path, "folder", DEFAULTS).entries
    assert [files.surface.name for files in entry.files.values()] == ["007_pre.ply"]
    assert [(each.file.name, each.blocks) for each in entry.problems] == [(copy, False)]
