"""From a listing to a cohort: reads each patient's curves and surfaces, and places them."""

import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..io.curves.reading import read_raw_curve
from ..io.declarations import tilt_sentence
from ..io.tables.cells import cleaned
from ..io.words import counted, listed
from ..model.cohort import Cohort, LeftOut, Patient, Visit
from ..model.errors import InputError
from ..model.frame import Frame
from ..model.stages import Task
from ..runtime.progress import Progress
from .anatomy import axes_advice
from .checks import check_against_others, check_changes, check_dates, check_pairing, slots_of
from .imported import ImportedVisit
from .inspection import Inspection, Pairing
from .listing import Entry, Listing, Slot
from .options import ImportOptions
from .placing import place
from .problems import ImportProblem

# Each holds one surface in memory.
_MOST_THREADS = 8


def read_curves(listing: Listing, progress: Progress) -> None:
    """Read the curve files that `listing` names, whatever the task."""
    unread = [
        (entry, stage, files.curve)
        for entry in (listing.entries if listing.kind != "long table" else ())
        for stage, files in entry.files.items()
        if files.curve
    ]
    for done, (entry, stage, path) in enumerate(unread):
        progress(done, len(unread), "Reading the curves")
        try:
            raw = read_raw_curve(path)
            declared = replace(raw.declared, axes=raw.declared.axes or listing.declared.axes)
            entry.curves[stage] = replace(raw, declared=declared)
            listing.synthetic |= declared.synthetic
        except InputError as error:
            entry.problems.append(ImportProblem.of(error, stage=stage))


def assemble(
    read: Listing,
    source: Path,
    options: ImportOptions,
    stages: Sequence[str] | None,
    progress: Progress,
) -> Inspection:
    """Place and check all that was `read`, for the task `stages` or else the likeliest.

    Problems with no file are put on `source`.
    """
    listing, order = read.copy(), read.stage_order()
    settled = replace(
        options,
        units=listing.declared.units or options.units,
        leave_out=tuple(map(cleaned, options.leave_out)),
    )
    joins = options.joins
    if joins and not options.tilt:
        settled = replace(settled, tilt=joins.tilt)
    # No shape shows mirrored axes, so new files are taken to be like the study's own.
    if joins and not options.axes and joins.frames and joins.frames[0].is_mirrored:
        settled = replace(settled, axes=joins.frames[0].axes)
    task = listing.task_for_joining(order, joins) if joins and not stages else None
    task = task or listing.choose_task(order, stages or listing.declared.task)
    visits = _visits(listing, order, task, settled, progress) if task else {}
    if options.accept_unsure:
        visits = {slot: visit.waived() for slot, visit in visits.items()}
    found = _report(listing, source, visits, order, task, settled)
    return replace(
        found, with_task=partial(assemble, read, source, options) if read.entries else None
    )


def _visits(
    listing: Listing, order: Sequence[str], task: Task, options: ImportOptions, progress: Progress
) -> dict[Slot, Visit]:
    for entry in listing.entries:
        entry.needed = task if task[0] in entry.files else ()
    check_pairing(listing, task, options)
    check_dates(listing, order)
    slots = [(e, stage) for e, stage in slots_of(listing) if stage in e.curves and e.can_use(stage)]
    progress(0, 1, "Checking the curves")
    raws = [entry.curves[stage] for entry, stage in slots]
    left_out = set(options.leave_out)
    voting = [stage in entry.needed and entry.id not in left_out for entry, stage in slots]
    placing = place(raws, options, voting if any(voting) else None)
    for index, fault in placing.faults.items():
        slots[index][0].add_problem(fault, slots[index][1])
    if axes := listing.declared.axes:
        options = replace(options, axes=placing.overruled.get(axes, axes))
    listing.problems += placing.questions
    listing.assumptions[:0] = placing.assumptions
    visits: dict[Slot, Visit] = {}
    if not placing.questions:
        check_against_others(slots, placing, options)
        # Follow-ups differ too little from each other to show a swap, so each meets the first.
        for pair in dict.fromkeys([task, *((order[0], stage) for stage in order[1:])]):
            if pair != task[::-1]:
                check_changes(listing, slots, placing, pair)
        for index, curve in placing.curves.items():
            entry, visit = slots[index]
            said, day = raws[index].declared, entry.dates.get(visit)
            visits[entry, visit] = Visit(
                curve, None, said.confirmed, day, said.accepted, said.doubt
            )
        frames = {slots[index]: frame for index, frame in placing.frames.items()}
        for frame, count in Counter(frames.values()).items():
            listing.frames[Frame(frame.axes, frame.units)] += count
        add_surfaces(listing, visits, frames, options, progress)
    return visits


def _report(
    listing: Listing,
    source: Path,
    visits: dict[Slot, Visit],
    order: tuple[str, ...],
    task: Task | None,
    options: ImportOptions,
) -> Inspection:
    problems = [replace(problem, file=problem.file or source) for problem in listing.problems]
    unwanted = set(options.leave_out)
    patients, left_out = [], []
    for entry in listing.entries:
        wanted = entry.id not in unwanted
        problems += [_reported(problem, entry, wanted, source) for problem in entry.problems]
        own = {
            s: visits[entry, s] for s in entry.files if (entry, s) in visits and entry.can_use(s)
        }
        if own and wanted:
            patients.append(
                Patient(
                    entry.id, own, entry.attributes, entry.patient, entry.exclusion, entry.surgery
                )
            )
            for stage in (stage for stage in entry.files if stage not in own):
                causes = " ".join(p.cause for p in entry.problems if p.blocks and p.stage == stage)
                left_out.append(LeftOut(entry.id, f"Only the '{stage}' visit. {causes}", stage))
        elif not wanted or not entry.blocked:
            reason = " ".join(problem.cause for problem in entry.problems)
            left_out.append(LeftOut(entry.id, reason or "Left out on request."))
    if dated := dict.fromkeys(listing.date_columns):
        columns = f"{listed(dated, most=20)} column{'s' * (len(dated) > 1)}"
        listing.assumptions.append(f"Dates are read from the {columns}.")
    assumptions = tuple(dict.fromkeys(listing.assumptions))
    cohort = Cohort(
        (),
        listing.name,
        synthetic=listing.synthetic,
        tilt=options.tilt,
        assumptions=assumptions,
        left_out=tuple(left_out),
        frames=tuple(frame for frame, _ in listing.frames.most_common()),
        stage_order=order,
    ).with_patients(patients, task)
    return Inspection(
        source,
        listing.kind,
        cohort if cohort.cases else None,
        tuple(Pairing(e.id, e.files, e.dates, e.surgery) for e in listing.entries),
        tuple(sorted(problems, key=lambda problem: not problem.blocks)),
        assumptions,
        tuple(listing.identifying_columns),
        tuple(listing.stages.values()),
        tuple(dict.fromkeys(listing.files)),
        tuple(dict.fromkeys([*order, *(task or ())])),
        task,
    )


def _reported(problem: ImportProblem, entry: Entry, wanted: bool, source: Path) -> ImportProblem:
    blocks = entry.is_blocked_by(problem)
    cause = problem.cause + f" The '{problem.stage}' visit is left out." * (problem.blocks > blocks)
    file = problem.file or source
    return replace(problem, cause=cause, case_id=entry.id, file=file, blocks=blocks and wanted)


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
        if files.surface and entry.can_use(visit)
    }
    if not paths:
        return
    from .scans import pair_with_scan, read_scan

    def read_once(slot: Slot, path: Path) -> ImportedVisit | ImportProblem:
        key = slot[0].id, slot[1], frames.get(slot)
        if key not in listing.scans:
            listing.scans[key] = read(slot, path)
        return listing.scans[key]

    def read(slot: Slot, path: Path) -> ImportedVisit | ImportProblem:
        try:
            if slot not in visits:
                scan = read_scan(path, units=options.units, axes=options.axes, tilt=options.tilt)
                # Every back of a cohort would not fit in memory.
                return replace(scan, back=None)
            given, frame = visits[slot], frames[slot]
            paired = pair_with_scan(
                given.curve,
                frame,
                path,
                units=options.units,
                axes=options.axes,
                levelled=bool(options.tilt),
            )
            return ImportedVisit(
                replace(
                    paired, confirmed=given.confirmed, accepted=given.accepted, doubt=given.doubt
                ),
                frame,
            )
        except InputError as error:
            return ImportProblem.of(error, "surface", slot[1])

    extracted: dict[Slot, ImportedVisit] = {}
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        results = pool.map(read_once, paths, paths.values())
        for done, (slot, result) in enumerate(zip(paths, results, strict=True)):
            progress(done, len(paths), "Reading the surfaces")
            if isinstance(result, ImportProblem):
                slot[0].problems.append(result)
                continue
            if slot not in frames:
                extracted[slot] = result
                listing.synthetic |= result.synthetic
            visits[slot] = replace(result.visit, date=slot[0].dates.get(slot[1]))
    finally:
        pool.shutdown(cancel_futures=True)
    _note_vertical(listing, [visit for visit in visits.values() if visit.surface], options)
    _note_extracted(listing, extracted, options.accept_unsure)
    _check_upright(listing, visits, {s: f for s, f in frames.items() if s[1] in s[0].needed})


def _check_upright(listing: Listing, visits: dict[Slot, Visit], frames: dict[Slot, Frame]) -> None:
    """Surfaces show wrong axes that curves cannot. The axes are common, so a few answer for all."""
    from ..io.meshes.reading import SurfaceFile
    from .scan_frames import contradiction

    sources = ((frame, visits[slot].surface) for slot, frame in frames.items())
    asked = [(frame, each) for frame, each in sources if isinstance(each, SurfaceFile)][:3]
    for frame, source in () if listing.turns else asked:
        turned = contradiction(source.unmeshed(), "LPS")
        listing.turns.append((frame, turned))
        if turned is None:
            break
    likely = [frame.turned(turned).axes for frame, turned in listing.turns if turned]
    if likely and len(likely) == len(listing.turns):
        axes = listing.turns[0][0].axes
        cause = f"Read as {axes}, the surfaces are not standing backs seen from behind."
        listing.problems.append(
            ImportProblem("axes", cause, axes_advice(list(dict.fromkeys(likely))))
        )


def _note_vertical(listing: Listing, visits: list[Visit], options: ImportOptions) -> None:
    from .scans import vertical_axis

    if options.tilt:
        listing.assumptions.append(tilt_sentence(options.tilt, "as given"))
        return
    for axis, count in Counter(vertical_axis(visit) for visit in visits).most_common():
        scans = counted(count, "scan")
        listing.assumptions.append(
            f"The {axis} axis is taken as vertical in {scans}, with no floor and no tilt given."
            if axis
            else f"Levelled by the floor, or by a curve's declared tilt: {scans}."
        )


def _note_extracted(listing: Listing, readings: dict[Slot, ImportedVisit], waived: bool) -> None:
    if not readings:
        return
    frames = Counter(Frame(each.frame.axes, each.frame.units) for each in readings.values())
    listing.frames += frames
    listing.assumptions += [
        f"Read as {frame.axes} in {frame.units}: {counted(count, 'scan')} without a curve."
        for frame, count in frames.most_common()
    ]
    unsure = sum(each.visit.waits for each in readings.values())
    listing.problems.append(
        ImportProblem(
            "unconfirmed",
            f"C7, L5 and the curve were found automatically on {counted(len(readings), 'scan')}."
            + f" Unsure: {unsure}." * bool(unsure),
            "Check them in the window, or list a curve beside each surface."
            + " An unsure one waits for a person." * bool(unsure and not waived),
            blocks=False,
        )
    )
