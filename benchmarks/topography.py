"""The measures of the back: how they repeat and follow the Cobb angle, and their ranges' cover."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from backvalley import Forecaster, InputError, Study, demo_cohort, load_cohort, measure_sheet, train
from backvalley.core.evaluation.repeatability import measure_visit, repeatability
from backvalley.core.figures.export.drawing import save_drawing
from backvalley.core.figures.look import LIGHT
from backvalley.core.figures.plots.topography import draw_depth
from backvalley.core.geometry.topography.measures import SURFACE_MEASURES
from backvalley.core.geometry.topography.topography import Topography
from backvalley.core.importing.scans import read_scan
from backvalley.core.outcomes import all_measures
from backvalley.core.outcomes.topography import topography_of

from .harness import measure, real_data, report

STAGES = ("standing", "repeat")
# This patient already leans in the first scan.
LEANING = "p26"
FRESH_PATIENTS = 40
# The constants were chosen on the first half, with the drawn lines.
HALVES = {"tuning": slice(0, None, 2), "held out": slice(1, None, 2), "all": slice(None)}


def proposed(visit):
    """The same scan with the product's own curve, or None if it is refused."""
    try:
        return read_scan(visit.surface.path, units="m", axes="RIA").visit
    except InputError:
        return None


def score(title, pairs, cobb):
    unseen = dict.fromkeys(all_measures(), np.nan)
    values = [[measure_visit(visit) if visit else unseen for visit in pair] for pair in pairs]
    found = [repeatability(values[half]) for half in HALVES.values()]
    print(f"\n{title}: r between two standing scans ({', '.join(HALVES)}), pairs, smallest change")
    for each in all_measures().values():
        whole = found[-1][each.key]
        print(
            f"  {each.key:<24}",
            *(f"{half[each.key].correlation:5.2f}" for half in found),
            f"{whole.pairs:4} {whole.smallest_change:6.2f} {each.unit:<5}",
            f"(default {each.smallest_change:g}{'' if each.repeatable else ', not shown'})",
        )
    asymmetry = np.array([[visit["asymmetry"] for visit in pair] for pair in values])
    for stage, column in zip(STAGES, np.ma.masked_invalid(asymmetry).T, strict=True):
        with_cobb = (np.ma.corrcoef(column[half], cobb[half])[0, 1] for half in HALVES.values())
        print(f"  asymmetry against Cobb, {stage:<8}", *(f"{r:5.2f}" for r in with_cobb))


def draw_landmarks(path, visits):
    def draw(figure):
        for place, (name, visit) in enumerate(visits.items(), 1):
            axes = figure.add_subplot(4, 5, place)
            if visit:
                draw_depth(axes, topography_of(visit), LIGHT)
            axes.set_title(name)

    save_drawing(draw, path, synthetic=False, width=183.0, aspect=1.25)


def real_scans(data, pictures):
    cohort = load_cohort(data / "postures" / "cohort.csv", stages=STAGES)
    cases = [case for case in cohort.cases if case.id != LEANING]
    drawn = [(case.before, case.after) for case in cases]
    lines = {"drawn": drawn, "proposed": [tuple(map(proposed, pair)) for pair in drawn]}
    for name, pairs in lines.items():
        cobb = np.array([case.attributes["cobb"] for case in cases])
        score(f"{len(cases)} patients, {name} lines", pairs, cobb)
        for stage, visits in zip(STAGES, zip(*pairs, strict=True), strict=True) if pictures else ():
            named = {case.id: visit for case, visit in zip(cases, visits, strict=True)}
            draw_landmarks(pictures / f"{name}_{stage}.png", named)


def coverage(cases, cohorts):
    """Each cohort is trained as the product trains it, then predicts fresh patients."""
    keys = [each.key for each in SURFACE_MEASURES]
    held = np.full((cohorts, FRESH_PATIENTS, len(keys)), np.nan)
    for seed in range(cohorts):
        everyone = demo_cohort(cases + FRESH_PATIENTS, seed=2000 + seed)
        study = Study(replace(everyone, cases=everyone.cases[:cases])).with_only(["ridge"])
        forecaster = Forecaster(train(study))
        for number, case in enumerate(everyone.cases[cases:]):
            for row in measure_sheet(forecaster, case, forecaster.predict(case)):
                if row.measure.key in keys and row.range and np.isfinite(row.actual):
                    low, high = row.range
                    held[seed, number, keys.index(row.measure.key)] = low <= row.actual <= high
    print(f"\n{cohorts} synthetic cohorts of {cases}: fresh patients inside the 90% range")
    held = np.ma.masked_invalid(100 * held)
    for key, shares in (
        *zip(keys, held.mean(axis=1).T, strict=True),
        ("all", held.mean(axis=(1, 2))),
    ):
        if shares.count() > 1:
            reach = 1.96 * shares.std(ddof=1) / np.sqrt(shares.count())
            print(f"  {key:<24} {shares.mean():5.1f} ± {reach:.1f}%, in {shares.count()} cohorts")
        else:
            print(f"  {key:<24} predicted in under two cohorts")


def speed():
    visit = demo_cohort(1, 11).cases[0].before
    for triangles in (56_000, 200_000, 2_000_000):
        surface = replace(visit.surface, triangles=triangles).load()
        run = measure(lambda surface=surface: Topography.of(surface, visit.curve).measures, 5)
        report(f"every surface measure, {triangles:,} triangles", run)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=Path, help="a folder for the landmarks on each scan")
    parser.add_argument("--cohorts", type=int, default=8, help="synthetic ones, for the cover")
    options = parser.parse_args()
    if data := real_data():
        real_scans(data, options.pictures)
    speed()
    if options.cohorts:
        coverage(60, options.cohorts)


if __name__ == "__main__":
    main()
