import openpyxl
import pytest
from numpy.testing import assert_allclose

from backvalley import load_cohort
from backvalley.core.importing.sources import inspect_source
from backvalley.core.model.errors import InputError

HEADER = "id,pre_curve,post_curve"


@pytest.fixture
def curves(save_curve, backs):
    """curves/a0.csv is the first patient's before, curves/a1.csv their after, and so on."""
    for letter, pair in zip("abc", backs, strict=False):
        for visit, points in enumerate(pair):
            save_curve(f"curves/{letter}{visit}.csv", points)


def problems(inspection):
    return [(problem.kind, problem.case_id, problem.blocks) for problem in inspection.problems]


@pytest.mark.parametrize(
    "cell",
    [
        "curves/a0.csv",
        r".\Curves\A0.CSV",
        r"C:\Users\me\study\curves\a0.csv",
        "/home/elsewhere/curves/a0.csv",
        r'"""curves\a0.csv"""',
    ],
)
def test_paths_as_other_computers_write_them(curves, save, tmp_path, back, cell):
    save("cohort.csv", f"{HEADER}\n007,{cell},\n")
    case = load_cohort(tmp_path)["007"]
    assert_allclose(case.before.curve.points, back)
    assert case.after is None


def test_workbook_manifest(curves, tmp_path, backs):
    workbook = openpyxl.Workbook()
    for row in [
        ["Our patients"],
        ["ID", "Curve before", "PostCurve", "Curve type", "Major curve", "Patient", "DOB"],
        ["007", "curves/a0.csv", "curves/a1.csv", "1A", 52, "P1", "2010-01-02"],
        [12, "curves/b0.csv", "curves/b1.csv", "5C", 47.5, "P1", "2010-01-02"],
        ["Total", None, None, None, 99.5],
    ]:
        workbook.active.append(row)
    path = tmp_path / "list.xlsx"
    workbook.save(path)
    cohort = load_cohort(path)
    assert [(case.id, case.patient) for case in cohort.cases] == [("007", "P1"), ("12", "P1")]
    assert cohort["12"].attributes == {"Curve type": "5C", "Major curve": 47.5}
    assert_allclose(cohort["12"].after.curve.points, backs[1][1])
    kept = load_cohort(path, keep_columns=("dob",))
    assert kept["12"].attributes["DOB"] == "2010-01-02"


def test_a_name_in_the_patient_column_only_groups(curves, save):
    rows = "1,curves/a0.csv,,Jane Doe\n2,curves/b0.csv,,jane doe\n3,curves/c0.csv,,Al Roe\n"
    cohort = load_cohort(save("m.csv", f"{HEADER},patient\n{rows}"))
    assert [case.patient for case in cohort.cases] == ["1", "1", "3"]


def test_every_problem_is_listed_with_its_file(curves, save, tmp_path):
    rows = [
        "good,curves/a0.csv,curves/a1.csv",
        "lost,curves/gone.csv,curves/b1.csv",
        "twice,curves/b0.csv,",
        "twice,curves/b0.csv,",
        "half,,curves/c1.csv",
        "shared,curves/c0.csv,curves/a1.csv",
    ]
    path = save("m.csv", "\n".join([HEADER, *rows]))
    inspection = inspect_source(path)
    assert [(p.kind, p.case_id, p.file.name) for p in inspection.blocking] == [
        ("unreadable", "lost", "gone.csv"),
        ("duplicate", "twice", "m.csv"),
        ("duplicate", "shared", "a1.csv"),
    ]
    assert set(inspection.files) == {path, tmp_path / "curves/gone.csv", *tmp_path.glob("curves/*")}
    with pytest.raises(InputError, match="2 more problems"):
        inspection.require_cohort()
    cohort = load_cohort(path, leave_out=inspection.blocked_ids)
    assert [case.id for case in cohort.cases] == ["good"]
    assert list(cohort.patient("half").visits) == ["after"]
    assert cohort.left_out[0].reason == "There is no such file."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}_pre.csv", "{}_post.csv"),
        ("{} Pre-op.CSV", "{} Post-op.txt"),
        ("before_{}.csv", "after_{}.csv"),
        ("{}pre.csv", "{}post.csv"),
        ("{}/pre.csv", "{}/post_curve.csv"),
        ("pre/{}.csv", "post/{}.csv"),
        ("{0}/{0}_pre.csv", "{0}/{0}_post.csv"),
        ("curves/{}_pre_line.csv", "curves/{}.post.csv"),
    ],
)
def test_files_pair_by_name(save, save_curve, tmp_path, backs, before, after):
    ids = ["007", "P2", "P10", "Prescott 4"]
    for case_id, pair in zip(ids, backs, strict=False):
        save_curve(before.format(case_id), pair[0])
        save_curve(after.format(case_id), pair[1])
    for clutter in ("README.txt", "._007_pre.csv", "~$007_pre.xlsx", "photo_pre.jpg"):
        save(clutter, "clutter")
    inspection = inspect_source(tmp_path)
    assert (problems(inspection), sorted(row.id for row in inspection.pairing)) == ([], sorted(ids))
    for case_id, pair in zip(ids, backs, strict=False):
        assert_allclose(inspection.cohort[case_id].before.curve.points, pair[0])
        assert_allclose(inspection.cohort[case_id].after.curve.points, pair[1])


def test_patients_in_folders_are_not_merged(save_curve, tmp_path, backs):
    for name, pair in zip(("11/scan 11", "11/scan 1", "1/scan 11"), backs, strict=False):
        save_curve(f"{name}_pre.csv", pair[0])
    assert len(load_cohort(tmp_path)) == 3


def test_a_folder_s_problems(save_curve, tmp_path, backs):
    names = ["1_pre.csv", "1_post.csv", "02_post.csv", "3_pre.csv", "3_pre.txt", "other.csv"]
    for name, pair in zip(names, backs, strict=False):
        save_curve(name, pair[0])
    assert problems(inspect_source(tmp_path)) == [
        ("duplicate", "3", True),
        ("unpaired", None, False),
        ("unpaired", "02", False),
    ]


def test_a_folder_with_its_own_stages(save_curve, tmp_path, backs):
    for number, (before, after) in enumerate(backs[:2]):
        save_curve(f"p{number}_skin.csv", before)
        save_curve(f"p{number}_spine.csv", after)
    assert load_cohort(tmp_path).stages == ("skin", "spine")
    cohort = load_cohort(tmp_path, stages=("spine", "skin"))
    assert [case.id for case in cohort.training] == ["p0", "p1"]


def test_a_sheet_beside_the_files_gives_attributes(save, save_curve, tmp_path, backs):
    save_curve("p1_pre.csv", backs[0][0])
    save_curve("p2_pre.csv", backs[1][0])
    save("patients.csv", "ID;Name;Age\nP1;Jane Doe;14,5\nP9;Al Roe;12\n")
    inspection = inspect_source(tmp_path)
    assert [case.attributes for case in inspection.cohort.cases] == [{"Age": 14.5}, {"Age": None}]
    assert problems(inspection) == [("unpaired", None, False)]
    assert "P9" in inspection.problems[0].cause


def test_loose_files(save_curve, save, long_text, backs):
    dropped = [save_curve("a_pre.csv", backs[0][0]), save_curve("a_post.csv", backs[0][1])]
    save_curve("b_pre.csv", backs[1][0])
    assert [case.id for case in inspect_source(dropped).require_cohort().training] == ["a"]
    assert len(load_cohort(save("only/all.csv", long_text(backs)).parent)) == 12


def test_what_is_no_cohort_is_a_problem(save_curve, tmp_path, back):
    (tmp_path / "empty").mkdir()
    for source in (tmp_path / "empty", tmp_path / "gone", save_curve("c.csv", back), []):
        inspection = inspect_source(source)
        assert (inspection.cohort, problems(inspection)) == (None, [("unreadable", None, True)])
