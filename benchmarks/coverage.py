"""How often the 90% tube and ranges hold fresh synthetic patients, over many cohorts."""

import argparse
from dataclasses import replace

import numpy as np

from backvalley import Forecaster, Study, demo_cohort, measure_sheet, train

FRESH_PATIENTS = 60
METHODS = ("kriging", "lmnn")


def coverage_of_one_cohort(cases, seed):
    """For each method: the share of whole curves in the tube, and of measures in their range."""
    everyone = demo_cohort(cases + FRESH_PATIENTS, seed=1000 + seed, surfaces=False)
    study = Study(replace(everyone, cases=everyone.cases[:cases])).with_only(METHODS)
    forecaster = Forecaster(train(study))
    shares = []
    for method in METHODS:
        curves, measures = [], []
        for case in everyone.cases[cases:]:
            prediction = forecaster.predict(case, method)
            true = case.after.curve.starting_at(prediction.curve.l5).resampled(50)
            misses = np.linalg.norm(true - prediction.curve.points, axis=1)
            curves.append((misses <= prediction.radius)[1:].all())
            sheet = measure_sheet(forecaster, case, prediction)
            measures += [row.range[0] <= row.actual <= row.range[1] for row in sheet if row.range]
        shares.append((np.mean(curves), np.mean(measures)))
    return shares


def main(cohorts=(60, 20)):
    for cases, count in zip((40, 141), cohorts, strict=True):
        shares = 100 * np.array([coverage_of_one_cohort(cases, seed) for seed in range(count)])
        means, reaches = shares.mean(axis=0), 1.96 * shares.std(axis=0, ddof=1) / np.sqrt(count)
        for method, mean, reach in zip(METHODS, means, reaches, strict=True):
            print(
                f"{method:<8} {cases:>3} training cases, {count} synthetic cohorts: "
                f"tube {mean[0]:.1f} ± {reach[0]:.1f}%, measures {mean[1]:.1f} ± {reach[1]:.1f}%",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, nargs=2, default=(60, 20), help="at 40 and at 141")
    main(parser.parse_args().cohorts)
