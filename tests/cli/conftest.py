import pytest

from backvalley import save_study


@pytest.fixture(scope="session")
def study_file(trained_study, tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "trained.backvalley"
    save_study(trained_study, path)
    return path


@pytest.fixture
def cohort_folder(cli, tmp_path):
    assert cli("demo", tmp_path / "cohort", "--cases", 20, "--no-surfaces").status == 0
    return tmp_path / "cohort"
