"""From a listing to a cohort: reads each patient's curves and surfaces, and places them."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ..io.curves.reading import read_raw_curve
from ..io.tables.cells import cleaned
from ..io.words import counted
from ..model.cohort import Case, Cohort, LeftOut, Visit
from ..model.errors import InputError
from ..model.frame import Frame
from ..runtime.progress import Progress
from .anatomy import axes_advice
from .checks import check_against_others, check_changes, check_pairing
from .imported import ImportedVisit
from .inspection import Inspection, Pairing
from .listing import Listing, Slot
from .options import ImportOptions
from .placing import Placing, place
from .problems import ImportProblem

# Each holds one surface in memory.
_MOST_THREADS = 4


def assemble(
    listing: Listing, source: Path, options: ImportOptions, progress: Progress
) -> Inspection:
    """Read and place all that `listing` names. Problems with no file are put on `source`."""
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
        for frame, count in Counter(frames.values()).items():
            listing.frames[Frame(frame.axes, frame.units)] += count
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
            entry.problems.append(ImportProblem.of(error))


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
        tuple(frame for frame, _ in listing.frames.most_common()),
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
    )


def add_surfaces(
    listing: Listing,
    visits: dict[Slot, Visit],
    frames: dict[Slot, Frame],
    options: ImportOptions,
    progress: Progress,
) -> None:
    """Gives a cohort's visits their surfaces, and a curve where only a scan was listed."""
    paths = {
        (entry, visit): files.surface
        for entry in listing.entries
        for visit, files in entry.files.items()
        if files.surface and not entry.blocked
    }
    if not paths:
        return
    from .scans import pair_with_scan, read_scan

    def read(slot: Slot, path: Path) -> ImportedVisit | ImportProblem:
        try:
            if slot not in visits:
                scan = read_scan(path, units=options.units, axes=options.axes, tilt=options.tilt)
                # Every back of a cohort would not fit in memory.
                return replace(scan, back=None)
            given, frame = visits[slot], frames[slot]
            paired = pair_with_scan(
                given.curve, frame, path, units=options.units, axes=options.axes, tilt=options.tilt
            )
            return ImportedVisit(replace(paired, confirmed=given.confirmed), frame)
        except InputError as error:
            return ImportProblem.of(error, "surface")

    extracted: dict[Slot, ImportedVisit] = {}
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        results = pool.map(read, paths, paths.values())
        for done, (slot, result) in enumerate(zip(paths, results, strict=True)):
            progress(done, len(paths), "Reading the surfaces")
            if isinstance(result, ImportProblem):
                slot[0].problems.append(result)
                continue
            if slot not in frames:
                extracted[slot] = result
                listing.synthetic |= result.synthetic
            visits[slot] = result.visit
    finally:
        pool.shutdown(cancel_futures=True)
    _note_extracted(listing, extracted)
    _check_upright(listing, visits, frames)


def _check_upright(listing: Listing, visits: dict[Slot, Visit], frames: dict[Slot, Frame]) -> None:
    """Surfaces show wrong axes that curves cannot. The axes are common, so a few answer for all."""
    from ..io.meshes.reading import SurfaceFile
    from .scan_frames import contradiction

    sources = ((frame, visits[slot].surface) for slot, frame in frames.items())
    asked = [(frame, each) for frame, each in sources if isinstance(each, SurfaceFile)][:3]
    likely = []
    for frame, source in asked:
        if (turned := contradiction(source.unmeshed(), "LPS")) is None:
            return
        likely.append(frame.turned(turned).axes)
    if asked:
        cause = f"Read as {asked[0][0].axes}, the surfaces are not standing backs seen from behind."
        listing.problems.append(
            ImportProblem("axes", cause, axes_advice(list(dict.fromkeys(likely))))
        )


def _note_extracted(listing: Listing, readings: dict[Slot, ImportedVisit]) -> None:
    if not readings:
        return
    frames = Counter(Frame(each.frame.axes, each.frame.units) for each in readings.values())
    listing.frames += frames
    listing.assumptions += [
        f"Read as {frame.axes} in {frame.units}: {counted(count, 'scan')} without a curve."
        for frame, count in frames.most_common()
    ]
    listing.problems.append(
        ImportProblem(
            "unconfirmed",
            f"C7, L5 and the curve were found automatically on {counted(len(readings), 'scan')}.",
            "Check them in the window, or list a curve beside each surface.",
            blocks=False,
        )
    )
