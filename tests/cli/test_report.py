import pytest
from pypdf import PdfReader

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.study.file.saving import save_study
from backvalley.core.study.study import Study


def test_a_small_untrained_cohort_gets_a_report_with_no_range(cli, tmp_path):
    source, out = tmp_path / "s.backvalley", tmp_path / "r.pdf"
    save_study(Study(demo_cohort(6, surfaces=False)), source)
    outcome = cli("report", source, "--case", "demo-002", "--method", "euclidean:k=2", "--out", out)
    assert outcome.status == 0, outcome.err
    text = " ".join(PdfReader(out).pages[0].extract_text().split())
    for words in ("Patient demo-002", "Euclidean (k=2)", "6 synthetic patients", "too small"):
        assert words in text
    assert "illustration" not in text


@pytest.mark.parametrize(
    ("case", "method", "name", "cause"),
    [
        ("nobody", "mean", "r.pdf", "no case 'nobody'"),
        ("demo-001", "svm", "r.pdf", "no method 'svm'"),
        ("demo-001", "mean", "r.png", "is a PDF"),
    ],
)
def test_mistakes_get_one_message(cli, tmp_path, case, method, name, cause):
    outcome = cli("report", "demo", "--case", case, "--method", method, "--out", tmp_path / name)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert cause in outcome.err
    assert not list(tmp_path.iterdir())


def test_with_no_outcomes_the_report_holds_the_measures_alone(cli, tmp_path):
    study = Study(demo_cohort(cases=1, surfaces=False))
    save_study(study, tmp_path / "a.backvalley")
    out = tmp_path / "a.pdf"
    assert cli("report", tmp_path / "a.backvalley", "--case", "demo-001", "--out", out).status == 0
    text = PdfReader(out).pages[0].extract_text()
    assert "Measures of the back" in text and "Trunk length" in text and "Predicted" not in text
