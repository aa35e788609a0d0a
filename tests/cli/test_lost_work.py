"""No command replaces a person's work unasked."""

from dataclasses import replace

import pytest

from backvalley import Forecaster, demo_cohort, load_study, save_study, train
from backvalley.core.evaluation.analyses.learning_curve import learning_curve
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.model.curve import Curve
from backvalley.core.study import running
from backvalley.core.study.file.saving import work_lost
from backvalley.core.study.saved_figures import Panel, SavedFigure


def first(study, **changes):
    return study.with_case(replace(study.cohort.cases[0], **changes))


def first_visit(study, **changes):
    return first(study, before=replace(study.cohort.cases[0].before, **changes))


EDITS = {
    "curves": lambda s: first_visit(s, curve=Curve(s.cohort.cases[0].before.curve.points * 1.01)),
    "exclusions": lambda s: first(s, exclusion="moved"),
    "attributes": lambda s: first(s, attributes={**s.cohort.cases[0].attributes, "age": 9.0}),
    "removals": lambda s: s.without_case("demo-003"),
    "patients": lambda s: first(s, id="new", after=None),
    "settings": lambda s: s.with_settings(coverage=0.8),
    "methods": lambda s: s.with_methods([s.methods[0].model_copy(update={"label": "Mine"})]),
    "figures": lambda s: replace(s, figures=(SavedFigure(name="1", panels=[Panel(kind="polar")]),)),
    "analyses": lambda s: s.with_analysis(learning_curve(s.cohort, ["mean"], s.settings)),
    "saved predictions": lambda s: s.with_saved_prediction(
        "demo-001", Forecaster(s).predict(s.cohort.cases[0], "mean")
    ),
}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "clinic.backvalley"


@pytest.fixture
def retrain(cli, cohort_folder, out):
    def run(*more, source=cohort_folder):
        return cli("train", source, "--methods", "mean", "--folds", 3, "--out", out, *more)

    assert run().status == 0
    return run


@pytest.mark.parametrize("kind", EDITS)
def test_train_keeps_each_kind_of_work_unless_told(retrain, cli, out, kind):
    save_study(edited := EDITS[kind](load_study(out)), out)
    assert cli("train", out, "--out", out).status == 0
    assert not work_lost(edited, load_study(out))
    whole = out.read_bytes()
    refused = retrain()
    assert (refused.status, out.read_bytes()) == (2, whole)
    assert f"would be lost: {kind}." in refused.err
    assert retrain("--replace").status == 0
    assert work_lost(edited, load_study(out)) == [kind]


def test_confirming_landmarks_is_work(trained_study):
    proposed = first_visit(trained_study, confirmed=False)
    assert work_lost(trained_study, proposed) == ["confirmed landmarks"]
    assert not work_lost(proposed, trained_study)


def test_train_replaces_a_study_with_no_work_in_it(retrain, out):
    assert retrain("--leave-out", "demo-002", "--methods", "ridge", "--points", 20).status == 0
    assert retrain().status == 0
    save_study(load_study(out), out)
    assert retrain("--seed", 3, source=out).status == 0
    assert retrain("--seed", 4).status == 0


def test_work_saved_during_training_is_kept(retrain, out, monkeypatch):
    def train_while_edited(*arguments):
        save_study(EDITS["exclusions"](load_study(out)), out)
        return train(*arguments)

    monkeypatch.setattr(running, "train", train_while_edited)
    assert "exclusions" in retrain().err
    assert load_study(out).cohort.cases[0].exclusion == "moved"


def test_a_study_is_kept_from_other_commands_and_when_read_only(retrain, cli, out):
    whole = out.read_bytes()
    assert "Only a study's name" in cli("neighbours", "demo", "--out", out).err
    out.chmod(0o444)
    assert "read-only" in retrain("--replace").err
    assert out.read_bytes() == whole


def correct(file):
    head, _, tail = file.read_text().rpartition("1")
    file.write_text(f"{head}2{tail}")
    return file.read_text()


@pytest.fixture
def scan(tmp_path):
    write_mesh(tmp_path / "scan.ply", demo_cohort(1).cases[0].before.surface.load())
    return tmp_path / "scan.ply"


@pytest.mark.parametrize("name", ["c.csv", "c.mrk.json", "c.fcsv"])
def test_extract_keeps_a_corrected_curve(cli, scan, name):
    command = ("extract", scan, "--out", curve := scan.with_name(name))
    assert [cli(*command).status for _ in range(2)] == [0, 0]
    corrected = correct(curve)
    assert "would be lost" in cli(*command).err
    assert curve.read_text() == corrected
    assert cli(*command, "--replace").status == 0
    assert curve.read_text() != corrected


def test_extract_keeps_ends_that_were_given(cli, scan):
    command = ("extract", scan, "--out", scan.with_name("c.csv"))
    curve = demo_cohort(1).cases[0].before.curve
    ends = [f"--{end}={','.join(map(str, getattr(curve, end)))}" for end in ("c7", "l5")]
    assert [cli(*command, *given).status for given in ([], ends, ends)] == [0, 0, 0]
    assert "confirmed ends would be lost" in cli(*command).err


def test_predict_and_demo_keep_a_corrected_curve(cli, study_file, cohort_folder, tmp_path):
    curve = cohort_folder / "curves" / "demo-005_pre.csv"
    for command, file in (
        (
            ("predict", study_file, curve, "--out", tmp_path),
            tmp_path / "demo-005_pre_predicted.csv",
        ),
        (("demo", cohort_folder, "--cases", 20, "--no-surfaces"), curve),
    ):
        assert [cli(*command).status for _ in range(2)] == [0, 0]
        corrected = correct(file)
        assert "would be lost" in cli(*command).err
        assert file.read_text() == corrected


def test_predict_replaces_what_it_wrote_before_there_were_checksums(cli, study_file, cohort_folder):
    curve = cohort_folder / "curves" / "demo-005_pre.csv"
    (earlier := cohort_folder / "demo-005_pre_predicted.csv").write_text("x,y,z,radius\n0,0,0,1\n")
    assert cli("predict", study_file, curve, "--out", cohort_folder).status == 0
    assert "checksum" in earlier.read_text()
