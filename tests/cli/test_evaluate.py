import csv
import json

import pytest
from PIL import Image

from backvalley import load_study, scores


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_json_tables_and_plot_agree(cli, study_file, trained_study, tmp_path):
    result = cli("evaluate", study_file, "--json", "--out", tmp_path)
    found = json.loads(result.out)
    assert (result.status, found["cases"], found["synthetic"]) == (0, 30, True)
    expected = {score.method.key: score.rmse for score in scores(trained_study.evaluation)}
    assert {name: each["rmse"] for name, each in found["methods"].items()} == expected
    assert len(found["methods"]["lmnn"]["pointwise"]) == 50
    assert {r["settings"]: float(r["rmse"]) for r in rows(tmp_path / "scores.csv")} == expected
    assert len(Image.open(tmp_path / "polar.png").getcolors(1 << 24)) > 50
    assert (tmp_path / "polar.pdf").read_bytes().startswith(b"%PDF")


def test_every_kind_of_neighbour_method_is_reachable(cli, cohort_folder):
    methods = [
        *("euclidean:k=3:average=median", "euclidean:k=3:average=weighted", "kernel", "mlkr"),
        *("lmnn:mining=semi-hard:sample=12", "lmnn:indicator=printed:targets=outcome"),
    ]
    result = cli("evaluate", cohort_folder, "--methods", ",".join(methods), "--folds", 3, "--json")
    found = json.loads(result.out)["methods"]
    assert list(found) == methods
    assert len({each["rmse"] for each in found.values()}) > 4
    assert "LPS" in result.err


def test_subgroups_sweep_learning_curve_and_outside_test(cli, cohort_folder, tmp_path):
    cli("demo", tmp_path / "outside", "--cases", 9, "--seed", 4, "--no-surfaces")
    result = cli(
        *("evaluate", cohort_folder, "--methods", "euclidean", "--by", "sex", "--sweep", "k=1,4"),
        *("--learning-curve", "--test", tmp_path / "outside", "--out", tmp_path / "out"),
    )
    assert result.out.startswith("Synthetic data: 20 cases")
    assert "the figure to report" in result.out
    assert sum(int(row["cases"]) for row in rows(tmp_path / "out" / "subgroups.csv")) == 20
    assert rows(tmp_path / "out" / "outside_test.csv")[0]["cases"] == "9"
    assert rows(tmp_path / "out" / "learning_curve.csv")[-1]["training_cases"] == "19"


def test_a_label_is_classified_with_its_confusion_matrix(cli, cohort_folder):
    result = cli("evaluate", cohort_folder, "--label", "curve_type", "--folds", 4, "--json")
    for score in json.loads(result.out)["methods"].values():
        confusion = score["confusion"]
        assert sum(map(sum, confusion)) == 20
        assert score["accuracy"] == sum(row[i] for i, row in enumerate(confusion)) / 20


def test_neighbour_graph_within_and_between_cohorts(cli, study_file, cohort_folder, tmp_path):
    cli("neighbours", study_file, "-k", 3, "--out", tmp_path / "within.csv")
    within = rows(tmp_path / "within.csv")
    assert len(within) == 90
    assert all(row["id"] != row["neighbour"] for row in within)
    cli("neighbours", study_file, "--of", cohort_folder, "--out", tmp_path / "between.csv")
    assert len(rows(tmp_path / "between.csv")) == 100


def test_train_writes_a_study(cli, cohort_folder, tmp_path):
    out = tmp_path / "s.backvalley"
    assert cli("train", cohort_folder, "--methods", "mean,ridge", "--out", out).status == 0
    assert [m.key for m in load_study(out).evaluation.methods] == ["mean", "ridge"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("evaluate", "nowhere.csv"), "nowhere.csv"),
        (("evaluate", "demo", "--methods", "magic"), "no method 'magic'"),
        (("evaluate", "demo", "--methods", "lmnn:mu=7"), "mu"),
        (("evaluate", "demo", "--folds", "many"), "folds"),
        (("evaluate", "demo", "--by", "shoe"), "no attribute 'shoe'"),
        (("evaluate", "demo", "--axes", "LLS"), "three axes"),
        (("train", "demo", "--out", "study.zip"), "ends in .backvalley"),
        (("evalute",), "no such file, folder or command"),
    ],
)
def test_bad_input_gets_status_2_and_one_message(cli, arguments, words):
    result = cli(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err


def test_surfaces_are_scored_beside_both_baselines(cli, study_file, cohort_folder, tmp_path):
    asked = "--methods", "kriging", "--surfaces"
    found = json.loads(cli("evaluate", study_file, *asked, "--json", "--out", tmp_path).out)
    errors = {key: each["rmse_mm"] for key, each in found["surfaces"]["methods"].items()}
    assert sorted(errors, key=errors.get) == ["kriging", "mean", "no-change"]
    first = found["surfaces"]["comparisons"][0]
    assert first["difference_mm"] == pytest.approx(errors["kriging"] - errors["mean"], abs=1e-4)
    assert (tmp_path / "surface_case_errors.csv").read_text("utf-8").count("synthetic") == 90
    refused = cli("evaluate", cohort_folder, *asked)
    assert refused.status == 2 and "scanned at both stages" in refused.err
