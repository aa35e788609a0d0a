"""Each feature through the Python API, at the usual size and ten times that."""

import tempfile
from pathlib import Path

import numpy as np
import pandas
import pyvista
from matplotlib.figure import Figure
from scipy.stats import bootstrap
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict

import backvalley as bv
from backvalley.core.figures.report.report import write_report
from backvalley.core.geometry.surface_distance import signed_distance
from backvalley.core.geometry.topography.topography import Topography
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.study.measure_sheet import measure_table
from backvalley.core.study.predicted_surface import bent

from . import inputs
from .harness import measure, report


def bare_plot(path: Path) -> None:
    figure = Figure((3.5, 2.8))
    figure.add_subplot(projection="polar").plot(np.random.default_rng(0).random((50, 7)))
    figure.savefig(path)


def time_cohort(folder: Path, cases: int, points: int) -> None:
    def timed(name, work, baseline, repeats=1):
        run = measure(work, repeats)
        report(f"API, {cases} x {points}: {name}", run, baseline)
        return run.result

    table, saved = inputs.long_table(folder, cases, points), folder / "study.backvalley"
    reading = "pandas.read_csv", measure(lambda: pandas.read_csv(table), 3)
    cohort = timed("load and check a long table", lambda: bv.load_cohort(table), reading, 3)
    study = bv.Study(cohort).with_settings(points=points)
    X, Y = study.dataset.inputs, study.dataset.outcomes
    folds = LeaveOneOut() if cases <= 200 else KFold(10)
    ridge = RidgeCV(np.logspace(-6, 2, 17))
    peer = "RidgeCV's folds", measure(lambda: cross_val_predict(ridge, X, Y, cv=folds))
    bv.evaluate(cohort, ["kriging"], folds=2)
    timed("evaluate ridge", lambda: bv.evaluate(cohort, ["ridge"], points=points), peer)
    study = timed("train and score seven methods", lambda: bv.train(study), peer)
    settings, evaluation = study.settings, study.evaluation
    timed("sweep k", lambda: bv.sweep(cohort, "euclidean", "k", (1, 3, 9), settings), peer)
    timed("learning curves", lambda: bv.learning_curve(cohort, study.methods[:2], settings), peer)
    timed("classify", lambda: bv.classify(cohort, "curve_type", ["lmnn"], settings), peer)

    errors = evaluation.case_errors("lmnn")
    one = "one scipy bootstrap", measure(lambda: bootstrap([errors], np.mean, n_resamples=2000), 3)
    timed(
        "all scores and tests", lambda: (bv.scores(evaluation), bv.comparisons(evaluation)), one, 3
    )
    plot = "a bare polar plot", measure(lambda: bare_plot(folder / "bare.pdf"), 3)
    timed("polar plot", lambda: bv.polar_plot(evaluation, folder / "polar.pdf"), plot, 3)
    timed("save the study", lambda: bv.save_study(study, saved), reading, 3)
    timed("open the study", lambda: bv.load_study(saved).evaluation, reading, 3)
    new = bv.load_case(inputs.new_curve(folder))
    fit = "one RidgeCV fit", measure(lambda: ridge.fit(X, Y), 3)
    timed("predict a new patient", lambda: bv.Forecaster(study).predict(new), fit, 3)
    timed("all cases' measures", lambda: measure_table(bv.Forecaster(study), "kriging"), peer)


def time_scan(folder: Path, triangles: int, study: bv.Study) -> None:
    scan = inputs.new_scan(folder, triangles)
    reading = "pyvista.read", measure(lambda: pyvista.read(scan), 3)

    def timed(name, work):
        run = measure(work, 3)
        report(f"API, {triangles:,} triangles: {name}", run, reading)
        return run.result

    case = timed("read and extract", lambda: bv.load_case(scan))
    surface, curve = timed("load the surface", case.before.surface.load), case.before.curve
    timed("measure its rotation", lambda: Topography.of(surface, curve).rotation)
    found = bv.Forecaster(study).predict(case)
    moved = timed("carry it to the prediction", lambda: bent(surface, curve, found))
    timed("distance to another", lambda: signed_distance(surface, moved))
    timed("write as PLY", lambda: write_mesh(folder / "predicted.ply", moved))
    forecaster = bv.Forecaster(study.with_case(case))
    timed("report", lambda: write_report(forecaster, case.id, folder / "report.pdf", None))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for cases, points in inputs.COHORT_SIZES:
            time_cohort(Path(folder), cases, points)
        study = bv.train(bv.Study(bv.demo_cohort(40, inputs.SEED)).with_only(["kriging"]))
        for triangles in inputs.SCAN_TRIANGLES:
            time_scan(Path(folder), triangles, study)


if __name__ == "__main__":
    main()
