"""From a listing to a cohort: reads each patient's files, places the curves and checks them."""

from dataclasses import replace
from pathlib import Path

from ...model.cohort import Case, Cohort, LeftOut, Visit
from ...model.errors import InputError
from ...runtime.progress import Progress
from ..curves.placing import Placing, place
from ..curves.reading import read_raw_curve
from ..inspection import Inspection, Pairing
from ..options import ImportOptions
from ..problems import Problem
from ..tables.cells import cleaned
from .checks import check_against_others, check_changes, check_pairing
from .listing import Listing, Slot
from .surfaces import add_surfaces


def assemble(
    listing: Listing, source: Path, options: ImportOptions, progress: Progress
) -> Inspection:
    options = replace(
        options,
        units=listing.declared.units or options.units,
        leave_out=tuple(map(cleaned, options.leave_out)),
    )
    check_pairing(listing, options)
    _read_curves(listing, progress)
    slots = [
        (entry, visit)
        for entry in listing.entries
        if not entry.blocked
        for visit in sorted(entry.curves)
    ]
    progress(0, 1, "Checking the curves")
    raws = [entry.curves[visit] for entry, visit in slots]
    left_out = set(options.leave_out)
    placing = place(raws, options, voting=[entry.id not in left_out for entry, _ in slots])
    for index, fault in placing.faults.items():
        slots[index][0].add_problem(fault, slots[index][1], options)
    if axes := listing.declared.axes:
        options = replace(options, axes=placing.overruled.get(axes, axes))
    listing.problems += placing.questions
    listing.assumptions[:0] = placing.assumptions
    visits: dict[Slot, Visit] = {}
    if not placing.questions:
        check_against_others(slots, placing, options)
        check_changes(listing, slots, placing, options)
        for index, curve in placing.curves.items():
            entry, visit = slots[index]
            visits[entry, visit] = Visit(curve, confirmed=entry.curves[visit].declared.confirmed)
        frames = {slots[index]: frame for index, frame in placing.frames.items()}
        add_surfaces(listing, visits, frames, options, progress)
    return _report(listing, source, visits, placing, options)


def _read_curves(listing: Listing, progress: Progress) -> None:
    unread = [
        (entry, visit, files.curve)
        for entry in listing.entries
        for visit, files in entry.files.items()
        if files.curve and listing.kind != "long table"
    ]
    for done, (entry, visit, path) in enumerate(unread):
        progress(done, len(unread), "Reading the curves")
        try:
            raw = read_raw_curve(path)
            declared = replace(raw.declared, axes=raw.declared.axes or listing.declared.axes)
            entry.curves[visit] = replace(raw, declared=declared)
            listing.synthetic |= declared.synthetic
        except InputError as error:
            entry.problems.append(Problem.of(error))


def _report(
    listing: Listing,
    source: Path,
    visits: dict[Slot, Visit],
    placing: Placing,
    options: ImportOptions,
) -> Inspection:
    problems = [replace(problem, file=problem.file or source) for problem in listing.problems]
    unwanted = set(options.leave_out)
    cases, left_out = [], []
    for entry in listing.entries:
        wanted = entry.id not in unwanted
        problems += [
            replace(p, case_id=entry.id, file=p.file or source, blocks=p.blocks and wanted)
            for p in entry.problems
        ]
        if not wanted:
            reason = " ".join(problem.cause for problem in entry.problems)
            left_out.append(LeftOut(entry.id, reason or "Left out on request."))
        elif not entry.blocked and (entry, 0) in visits:
            after = visits.get((entry, 1))
            cases.append(Case(entry.id, visits[entry, 0], after, entry.attributes, entry.patient))
    assumptions = tuple(dict.fromkeys(listing.assumptions))
    cohort = Cohort(
        tuple(cases),
        listing.name,
        options.stage_labels,
        listing.synthetic,
        assumptions,
        tuple(left_out),
    )
    return Inspection(
        source,
        listing.kind,
        cohort if cases else None,
        tuple(Pairing(e.id, e.files.get(0), e.files.get(1)) for e in listing.entries),
        tuple(sorted(problems, key=lambda problem: not problem.blocks)),
        assumptions,
        tuple(listing.identifying_columns),
        tuple(listing.stages_found),
        tuple(dict.fromkeys(listing.files)),
        placing.suggested_units,
        placing.suggested_axes,
    )
