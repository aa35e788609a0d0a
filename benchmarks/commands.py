"""Each command from launch to exit, at the usual size and ten times that."""

import subprocess
import sys
import tempfile
from pathlib import Path

from . import inputs
from .harness import Run, measure, report

BARE = "import numpy, sklearn.linear_model"


def launch(*arguments: object, repeats: int = 1) -> Run:
    command = [sys.executable, *map(str, arguments)]
    return measure(lambda: subprocess.run(command, check=True, capture_output=True), repeats)


def main() -> None:
    baseline = "importing scikit-learn", launch("-c", BARE, repeats=5)
    report("Starting Python and importing scikit-learn", baseline[1])

    def timed(name: str, *arguments: object) -> None:
        report(f"Command, {name}", launch("-m", "backvalley", *arguments), baseline)

    timed("--help", "--help")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        study, out, curve = folder / "s.backvalley", folder / "out", inputs.new_curve(folder)
        timed("demo, 141 cases with surfaces", "demo", folder / "demo")
        timed("inspect, 141 cases with surfaces", "inspect", folder / "demo")
        for cases, points in inputs.COHORT_SIZES:
            table, size = inputs.long_table(folder, cases, points), f"{cases} x {points}"
            timed(f"{size}: inspect", "inspect", table)
            timed(f"{size}: evaluate", "evaluate", table, "--points", points, "--out", out)
            timed(f"{size}: train", "train", table, "--points", points, "--out", study)
            timed(f"{size}: predict from a study", "predict", study, curve, "--out", out)
            timed(f"{size}: neighbours", "neighbours", study, "--out", out / "graph.csv")
            timed(f"{size}: figure polar", "figure", study, "polar", "--out", out / "f.pdf")
            timed(f"{size}: figure overlay", "figure", study, "overlay", "--out", out / "f.pdf")
            timed(f"{size}: report", "report", study, "--case", "demo-007", "--out", out / "r.pdf")
        for triangles in inputs.SCAN_TRIANGLES:
            scan, size = inputs.new_scan(folder, triangles), f"{triangles:,} triangles"
            timed(f"{size}: extract", "extract", scan, "--out", out / "curve.csv")
            timed(f"{size}: predict", "predict", study, scan, "--out", out)


if __name__ == "__main__":
    main()
