"""What was read from a curve, a scan or a cohort, as plain values that JSON can hold."""

from collections import Counter
from pathlib import Path
from typing import Any

from ..io.curves.reading import only_curve, read_curve_file
from ..model.cohort import Cohort
from ..model.errors import InputError
from .imported import ImportedVisit
from .inspection import Inspection, Pairing, VisitFiles
from .options import ImportOptions
from .problems import ImportProblem
from .visits import is_scan, place_visit, read_visit

Summary = dict[str, Any]


def summarise_file(path: Path, options: ImportOptions) -> Summary:
    """Raises if the file cannot be read. One that is no back has that among its problems."""
    summary: Summary = {"file": str(path)}
    try:
        if is_scan(path):
            from .scans import scan_mesh

            surface = scan_mesh(path).surface
            summary |= {
                "kind": "scan",
                "format": "point cloud" if surface.is_cloud else "mesh",
                "vertices": len(surface.vertices),
                "triangles": len(surface.faces),
            }
            reading = read_visit(path, options)
        else:
            file = read_curve_file(path)
            if not any(len(curve.points) for curve in file.curves):
                only_curve(file, path)
            first = file.curves[0]
            summary |= {
                "kind": "curve",
                "format": file.format,
                "curves": len(file.curves),
                "points": len(first.points),
                "dimensions": first.points.shape[1],
                "axes": first.declared.axes,
                "units": first.declared.units,
            }
            reading = place_visit(only_curve(file, path), path, options)
    except InputError as error:
        if "kind" not in summary:
            raise
        return summary | {"is_back": False, "problems": [_problem(ImportProblem.of(error))]}
    return summary | _reading(reading)


def summarise_cohort(cohort: Cohort | None) -> Summary:
    cases = cohort.cases if cohort else ()
    summary: Summary = {
        "cases": len(cases),
        "with_outcome": sum(case.after is not None for case in cases),
        "with_surface": sum(case.before.surface is not None for case in cases),
    }
    if cohort is None:
        return summary
    visits = Counter(stage for each in cohort.patients for stage in each.visits)
    return summary | {
        "name": cohort.name,
        "synthetic": cohort.synthetic,
        "stages": list(cohort.stages),
        "all_stages": list(cohort.all_stages),
        "patients": len(cases) + len(cohort.absent),
        "visits": {stage: visits[stage] for stage in cohort.all_stages},
        "attributes": list(cohort.attribute_names),
        "assumptions": list(cohort.assumptions),
        "left_out": [{"id": c.id, "reason": c.reason} for c in cohort.left_out if not c.stage],
        "visits_left_out": [vars(each) for each in cohort.left_out if each.stage],
        "excluded": [{"id": c.id, "reason": c.exclusion} for c in cases if c.exclusion is not None],
        "ids": [case.id for case in cases],
    }


def summarise_inspection(inspection: Inspection) -> Summary:
    return {
        "file": str(inspection.source),
        "kind": inspection.kind,
        **summarise_cohort(inspection.cohort),
        "assumptions": list(inspection.assumptions),
        "stages_found": list(inspection.stages_found),
        "identifying_columns": list(inspection.identifying_columns),
        "all_stages": list(inspection.stages),
        "pairing": [_pairing(row, inspection) for row in inspection.pairing],
        "problems": [_problem(problem) for problem in inspection.problems],
    }


def _reading(reading: ImportedVisit) -> Summary:
    curve = reading.visit.curve
    l5, c7 = (reading.frame.as_it_stood(curve.points[[0, -1]]).round(2) + 0.0).tolist()
    return {
        "is_back": True,
        "points": len(curve.points),
        "axes": reading.frame.axes,
        "units": reading.frame.units,
        "yaw_degrees": round(reading.frame.yaw, 2) + 0.0,
        "tilt_degrees": [round(angle, 2) + 0.0 for angle in reading.frame.tilt],
        "waits": reading.visit.waits,
        "synthetic": reading.synthetic,
        "confirmed": reading.visit.confirmed,
        "trunk_length_mm": round(curve.span, 2),
        "l5": l5,
        "c7": c7,
        "assumptions": list(reading.assumptions),
        "problems": [],
    }


def _pairing(row: Pairing, inspection: Inspection) -> Summary:
    visits = {
        stage: _files(row.visits[stage]) for stage in inspection.stages if stage in row.visits
    }
    first, second = inspection.task or ("", "")
    return {
        "id": row.id,
        "before": visits.get(first),
        "after": visits.get(second),
        "visits": visits,
        "dates": {stage: day.isoformat() for stage, day in row.dates.items()},
        "surgery": row.surgery and row.surgery.isoformat(),
    }


def _files(files: VisitFiles) -> Summary:
    return {k: v and str(v) for k, v in vars(files).items()}


def _problem(problem: ImportProblem) -> Summary:
    return {
        "kind": problem.kind,
        "id": problem.case_id,
        "stage": problem.stage,
        "file": problem.file and str(problem.file),
        "cause": problem.cause,
        "cure": problem.cure,
        "blocks": problem.blocks,
    }
