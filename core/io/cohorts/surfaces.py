"""Gives a cohort's visits their surfaces, and a curve where only a scan was listed."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...model.cohort import Visit
from ...model.errors import InputError
from ...model.frame import Frame, axes_matrix, axes_name
from ...runtime.progress import Progress
from ..curves.anatomy import axes_advice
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
    _check_upright(listing, visits, frames)


def _check_upright(listing: Listing, visits: dict[Slot, Visit], frames: dict[Slot, Frame]) -> None:
    """Surfaces show wrong axes that curves cannot. The axes are common, so a few answer for all."""
    from ..meshes.reading import read_mesh
    from ..meshes.source import SurfaceFile
    from ..scan_frames import contradiction

    sources = ((frame, visits[slot].surface) for slot, frame in frames.items())
    asked = [(frame, each) for frame, each in sources if isinstance(each, SurfaceFile)][:3]
    likely = []
    for frame, source in asked:
        surface = read_mesh(source.path).surface.transformed(np.array(source.matrix))
        if (turned := contradiction(surface, "LPS")) is None:
            return
        likely.append(axes_name(axes_matrix(turned) @ axes_matrix(frame.axes)))
    if asked:
        cause = f"Read as {asked[0][0].axes}, the surfaces are not standing backs seen from behind."
        listing.problems.append(Problem("axes", cause, axes_advice(list(dict.fromkeys(likely)))))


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
