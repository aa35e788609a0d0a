"""Gives a cohort's visits their surfaces, and a curve where only a scan was listed."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ...model.cohort import Visit
from ...model.errors import InputError
from ...model.frame import Frame
from ...model.progress import Progress
from ..options import ImportOptions
from ..problems import Problem
from ..visits import Reading, read_scan_visit
from ..words import counted
from .listing import Listing, Slot

# Each holds one surface in memory.
_MOST_THREADS = 4


def add_surfaces(
    listing: Listing,
    visits: dict[Slot, Visit],
    frames: dict[Slot, Frame],
    options: ImportOptions,
    progress: Progress,
) -> None:
    paths = {
        (entry, visit): files.surface
        for entry in listing.entries
        for visit, files in entry.files.items()
        if files.surface and not entry.blocked
    }
    if not paths:
        return
    from ..scans import pair_with_scan

    def read(slot: Slot, path: Path) -> Reading | Problem:
        try:
            if slot not in visits:
                return read_scan_visit(path, options)
            given, frame = visits[slot], frames[slot]
            paired = pair_with_scan(
                given.curve, frame, path, units=options.units, axes=options.axes
            )
            return Reading(replace(paired, confirmed=given.confirmed), frame, (), False)
        except InputError as error:
            return Problem.of(error, "surface")

    extracted: dict[Slot, Reading] = {}
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        results = pool.map(read, paths, paths.values())
        for done, (slot, result) in enumerate(zip(paths, results, strict=True)):
            progress(done, len(paths), "Reading the surfaces")
            if isinstance(result, Problem):
                slot[0].problems.append(result)
                continue
            if slot not in frames:
                extracted[slot] = result
                listing.synthetic |= result.synthetic
            visits[slot] = result.visit
    finally:
        pool.shutdown(cancel_futures=True)
    _note_extracted(listing, extracted)


def _note_extracted(listing: Listing, readings: dict[Slot, Reading]) -> None:
    if not readings:
        return
    frames = Counter((each.frame.axes, each.frame.units) for each in readings.values())
    listing.assumptions += [
        f"Read as {axes} in {units}: {counted(count, 'scan')} without a curve."
        for (axes, units), count in frames.most_common()
    ]
    listing.problems.append(
        Problem(
            "unconfirmed",
            f"C7, L5 and the curve were found automatically on {counted(len(readings), 'scan')}.",
            "Check them in the window, or list a curve beside each surface.",
            blocks=False,
        )
    )
