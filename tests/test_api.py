import subprocess
import sys

import backvalley


def test_every_public_name_resolves():
    assert "RegressionLMNN" in backvalley.__all__
    for name in backvalley.__all__:
        assert getattr(backvalley, name).__name__ == name


def test_loading_evaluating_and_plotting_import_no_qt(tmp_path):
    script = (
        "import sys, backvalley as bv\n"
        "bv.polar_plot(bv.evaluate(bv.load_cohort('demo'), ['euclidean']), sys.argv[1])\n"
        "sys.exit(any(name.startswith(('PySide', 'PyQt', 'vtk')) for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "p.pdf"]).returncode == 0
    assert (tmp_path / "p.pdf").read_bytes().startswith(b"%PDF")
