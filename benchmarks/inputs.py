"""Synthetic files of each size, from a seed that nothing was tuned on."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from backvalley import Cohort, Curve, Study, Visit, demo_cohort
from backvalley.core.demo.trunk import DemoSurface
from backvalley.core.io.curves.writing import write_curve
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.io.tables.writing import write_table
from backvalley.core.model.surface import Surface

SEED = 2718
# Cases, and points on each curve.
COHORT_SIZES = ((141, 50), (1410, 50), (141, 500))
SCAN_TRIANGLES = (200_000, 2_000_000)


def sized_cohort(cases: int, points: int) -> Cohort:
    def resampled(visit: Visit) -> Visit:
        return replace(visit, curve=Curve(visit.curve.resampled(points)))

    cohort = demo_cohort(cases, SEED)
    sized = (replace(c, before=resampled(c.before), after=resampled(c.after)) for c in cohort.cases)
    return replace(cohort, cases=tuple(sized))


def with_large_scans(study: Study) -> Study:
    """A demo study whose first three patients have the largest scans."""

    def enlarged(visit: Visit) -> Visit:
        return replace(visit, surface=replace(visit.surface, triangles=SCAN_TRIANGLES[-1]))

    for case in study.cohort.cases[:3]:
        visits = {"before": enlarged(case.before), "after": enlarged(case.after)}
        study = study.with_case(replace(case, **visits))
    return study


def long_table(folder: Path, cases: int, points: int) -> Path:
    rows = (
        [case.id, stage, *point, case.attributes["curve_type"]]
        for case in sized_cohort(cases, points).cases
        for stage, visit in (("pre", case.before), ("post", case.after))
        for point in np.round(visit.curve.points, 3).tolist()
    )
    write_table(path := folder / "cohort.csv", ["id", "stage", *"xyz", "curve_type"], rows)
    return path


def new_curve(folder: Path) -> Path:
    write_curve(path := folder / "new.csv", demo_cohort(1, SEED + 1).cases[0].before.curve.points)
    return path


def new_scan(folder: Path, triangles: int, suffix: str = ".ply") -> Path:
    write_mesh(path := folder / f"scan{suffix}", _new_trunk(triangles))
    return path


def new_cloud(folder: Path, triangles: int) -> Path:
    write_mesh(path := folder / "cloud.ply", Surface(_new_trunk(triangles).vertices))
    return path


def _new_trunk(triangles: int) -> Surface:
    return DemoSurface(SEED + 1, 0, "before", triangles).load()
