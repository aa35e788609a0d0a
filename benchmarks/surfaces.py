"""The predicted back: its error on real bent backs, and its cost on large scans.

`python -m benchmarks.surfaces [PAIRS...]` times those numbers of pairs, by default 141 and 1,410.
"""

import csv
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from scipy.spatial import KDTree

import backvalley as bv
from backvalley.core.geometry.skin import carried
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.study.predicted_surface import skin_of

from .harness import measure, real_data
from .inputs import SEED
from .sliced import deform

# Already leaning in the scan that should be upright.
LEANING = "p26"
TRIANGLES = 200_000
# More pairs would fill a disk, so their scans are generated whenever they are needed.
MOST_FILES = 300


def true_skin(visit):
    """From L5: vertices within a quarter span of the line, and the grid out to the outline."""
    vertices = visit.surface.load().vertices
    gaps, nearest = KDTree(visit.curve.resampled(100)).query(vertices)
    near = vertices[(gaps < visit.curve.span / 4) & (nearest > 0) & (nearest < 99)]
    grid = skin_of(visit).reshape(-1, 3)
    return near[::4] - visit.curve.l5, grid[np.isfinite(grid[:, 0])]


def backs_of(forecaster, case):
    scan, before = case.before.surface.load(), case.before.curve
    found = forecaster.predict(case)
    yield ("true", "unmoved"), scan
    for line, curve in (
        ("true", case.after.curve.starting_at(before.l5)),
        ("predicted", found.curve),
    ):
        yield (line, "slices"), deform(scan, before, curve)
        yield (line, "slices, turned"), deform(scan, before, curve, found.vectors["rib_hump"])
        yield (line, "geometry alone"), carried(scan, before, curve)
        yield (line, "backvalley"), forecaster.surface(case, curve if line == "true" else None)


def bending(manifest):
    errors, numbers = defaultdict(list), []
    for side in ("left", "right"):
        cohort = bv.load_cohort(manifest, stages=("standing", side))
        study = bv.Study(cohort).without_case(LEANING).with_only(["kriging"])
        forecaster = bv.Forecaster(bv.train(study.with_settings(folds="loo")))
        for number, case in enumerate(study.cohort.cases):
            numbers.append(number)
            regions = true_skin(case.after)
            for name, back in backs_of(forecaster, case):
                tree = KDTree(back.vertices - case.before.curve.l5, balanced_tree=False)
                errors[name].append([np.sqrt((tree.query(r)[0] ** 2).mean()) for r in regions])
    print(f"Standing to side-bent, {len(numbers)} pairs, leaving one patient out. Mean RMS mm from")
    print("true to predicted skin, and its ratio to slices turned by the predicted rib hump.")
    print(f"{'':<32}{'near the line':>15}{'to the outline':>16}{'near, untuned half':>20}")
    # The geometry's constants were chosen on the other patients.
    untuned = np.array(numbers) % 2 == 1
    means = {
        k: np.r_[np.mean(e, axis=0), np.array(e)[untuned, 0].mean()] for k, e in errors.items()
    }
    for (line, name), mean in means.items():
        ratios = mean / means[line, "slices, turned"]
        cells = (f"{mm:10.1f} {ratio:5.3f}" for mm, ratio in zip(mean, ratios, strict=True))
        print(f"{f'{line} line: {name}':<31}{''.join(cells)}")


def squaring(folder):
    """The markers on the pelvis play no part in squaring it, so they can check it."""
    markers = defaultdict(list)
    for row in csv.DictReader((folder / "dimples.csv").read_text("utf-8").splitlines()):
        markers[row["id"], row["stage"]].append([float(row[axis]) for axis in "xyz"])
    cohort = bv.load_cohort(folder / "cohort.csv", stages=("standing", "left"))
    for stage in ("standing", "left", "right"):
        x, y, _ = np.transpose(
            [
                np.array(each.visits[stage].surface.matrix) @ np.subtract(*markers[each.id, stage])
                for each in cohort.patients
                if each.id != LEANING
            ]
        )
        turns = np.degrees(np.arctan(y / x))
        print(f"Squared pelvis, {stage}: {np.sqrt(np.mean(turns**2)):.1f}° RMS from its markers")


def cpu_seconds():
    """Of this process and its workers, so that neither their number nor other programs count."""
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children(recursive=True)))


def timed(name, work):
    start = cpu_seconds()
    run = measure(work)
    seconds = cpu_seconds() - start
    print(f"{name:<58} {seconds:9.2f} s CPU {run.peak_mb:6.0f} MB", flush=True)
    return seconds, run.result


def cost(folder, pairs):
    def scanned(visit):
        return replace(visit, surface=replace(visit.surface, triangles=TRIANGLES))

    def written(visit, name):
        write_mesh(folder / f"{name}.ply", scanned(visit).surface.load())
        return folder / f"{name}.ply"

    *cases, new = bv.demo_cohort(pairs + 1, SEED).cases

    def read(paths):
        visits = ([bv.load_case(path).before for path in pair] for pair in paths)
        return bv.Cohort(tuple(bv.Case(c.id, *v) for c, v in zip(cases, visits, strict=True)))

    def train_and_score(cohort):
        study = bv.train(bv.Study(cohort), surfaces="all")
        return study, study.surface_evaluation.scores, study.surface_evaluation.comparisons

    if pairs <= MOST_FILES:
        paths = [(written(c.before, f"{c.id}-a"), written(c.after, f"{c.id}-b")) for c in cases]
        reading, cohort = timed(f"{pairs:,} pairs: read, and find the curves", partial(read, paths))
    else:
        print(f"{pairs:,} pairs, generated in place of being read")
        reading = None
        cohort = bv.Cohort(tuple(bv.Case(c.id, scanned(c.before), scanned(c.after)) for c in cases))
    work = partial(train_and_score, cohort)
    training, (study, scores, _) = timed("  train and score 7 methods, curve and surface", work)
    print(
        f"  {training / pairs:.2f} s a pair"
        + (f", {training / reading:.2f} x reading" if reading else "")
    )
    print("  synthetic:", ", ".join(f"{s.method.key} {s.rmse_mm:.1f} mm" for s in scores))
    bv.save_study(study, folder / "study.backvalley")
    print(f"  the study's file: {(folder / 'study.backvalley').stat().st_size / 1e6:.1f} MB")
    case = bv.load_case(written(new.before, "new"))
    for which in ("the first, which loads scikit-learn", "any other, from a fresh forecaster"):
        timed(f"  a new back: {which}", partial(bv.Forecaster(study).surface, case))


def main(sizes):
    if data := real_data():
        bending(data / "postures" / "cohort.csv")
        squaring(data / "postures")
    for pairs in sizes or (141, 1410):
        with tempfile.TemporaryDirectory() as folder:
            cost(Path(folder), pairs)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]])
