"""Going on without some of an inspected cohort's patients, with no need to read it again."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import replace

from ..io.inspection import Inspection
from ..io.problems import Problem
from ..model.cohort import Cohort, LeftOut


def problems_by_patient(inspection: Inspection) -> dict[str | None, list[Problem]]:
    grouped = defaultdict(list)
    for problem in inspection.problems:
        grouped[problem.case_id].append(problem)
    return dict(grouped)


def shortlisted(inspection: Inspection, unwanted: Set[str]) -> Cohort | None:
    """Blocked and unwanted patients are left out, each with its reason. None if none can go on."""
    cohort, problems = inspection.cohort, problems_by_patient(inspection)
    if cohort is None or any(problem.blocks for problem in problems.get(None, ())):
        return None
    left_out = [
        LeftOut(row.id, " ".join(p.cause for p in problems.get(row.id, ())) or "Left out by hand.")
        for row in inspection.pairing
        if row.id in unwanted or row.id not in cohort
    ]
    cases = tuple(case for case in cohort.cases if case.id not in unwanted)
    return replace(cohort, cases=cases, left_out=tuple(left_out)) if cases else None
