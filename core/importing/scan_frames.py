"""Settling a scan's units and axes: declared by the file, given by the user, or proposed."""

import numpy as np

from ..geometry.scan.depth import no_back
from ..geometry.scan.isolation import (
    LARGEST,
    SMALLEST,
    Isolated,
    find_patient,
    without_empty_pixels,
)
from ..geometry.scan.orientation import Verdict, judge
from ..io.meshes.reading import MeshFile, patient_in
from ..model.arrays import Floats
from ..model.errors import Cure, InputError, Option
from ..model.frame import MM_PER_UNIT, ROTATIONS, Frame, axes_matrix, axes_meaning
from ..model.surface import Surface
from .problems import Caution

# The largest room that a scan may take in, mm.
_ROOM = 12_000.0


def likely_units(surface: Surface) -> list[str]:
    """Those in which the surface is the size of a trunk or a body, and then those of a room."""
    vertices = without_empty_pixels(surface).vertices
    sample = vertices[:: len(vertices) // 2000 + 1]
    size = np.ptp(np.percentile(sample, [0.5, 99.5], axis=0), axis=0).max()
    names = [name for name, mm in MM_PER_UNIT.items() if SMALLEST <= size * mm <= _ROOM]
    return sorted(names, key=lambda name: size * MM_PER_UNIT[name] > LARGEST)


def settle_frame(
    mesh: MeshFile, units: str | None, axes: str | None, upwards: Floats | None
) -> tuple[Frame, Isolated, tuple[str, ...]]:
    """The frame, the patient, and sentences on where the frame came from.

    `upwards` runs from a given L5 to C7.
    """
    stated_axes = mesh.axes or axes
    chosen, patient, verdict = _sized(mesh, mesh.units or units, stated_axes)
    origin = _origin(mesh.axes, axes, "proposed from the anatomy")
    if stated_axes is None:
        stated_axes = _proposed(verdict, upwards, mesh.upwards)
    elif likely := verdict.contradicts(stated_axes):
        # Some programs declare their own axes on whatever they save.
        if mesh.axes is None or axes is None or judge(patient.surface, ROTATIONS).contradicts(axes):
            is_stooping = (axes_matrix(stated_axes) @ axes_matrix(likely)[2])[1] < 0
            unless = ", unless the patient is bent forward" if is_stooping else ""
            raise InputError(
                f"With axes {stated_axes} ({origin}) this is not a standing back seen from behind.",
                Cure("Its anatomy suggests ", Option("axes", likely), unless, "."),
            )
        stated_axes, origin = axes, f"as given; the file's {mesh.axes} contradicts the anatomy"
    elif upwards is None:
        verdict.among([stated_axes]).refuse_unless_back()
    frame = Frame(stated_axes, chosen)
    notes = [
        f"Units are {frame.units}, {_origin(mesh.units, units, 'proposed from its size')}.",
        f"Axes are {frame.axes} ({axes_meaning(frame.axes)}), {origin}.",
    ]
    if not verdict.is_back:
        notes.append(Caution("The surface looks little like a back: check the curve."))
    return frame, patient, tuple(notes)


def _sized(mesh: MeshFile, units: str | None, axes: str | None) -> tuple[str, Isolated, Verdict]:
    """A body in inches has the numbers of a trunk in centimetres, so the anatomy decides."""
    sizes = likely_units(mesh.surface)
    found = []
    for name in sizes:
        if units in (None, name) and (patient := patient_in(mesh.surface, name)):
            found.append((name, patient, judge(patient.surface, ROTATIONS, first=axes)))
            if found[-1][2].is_beyond_doubt:
                break
    if found:
        return max(found, key=lambda each: each[2].likeness)
    if units and (others := [name for name in sizes if name != units]):
        fix = "correct its header" if mesh.units else Cure("give ", Option("units", others[0]))
        raise InputError(
            f"In {units} the surface is not the size of a trunk or a body.",
            Cure(f"It seems to be in {others[0]}: ", fix, "."),
        )
    if sizes:
        raise no_back()
    raise InputError(
        "The surface is not the size of a trunk or a body in any unit.",
        "Crop it to the patient, or check the export's scale.",
    )


def _origin(declared: str | None, given: str | None, otherwise: str) -> str:
    return "declared by the file" if declared else "as given" if given else otherwise


def _proposed(verdict: Verdict, upwards: Floats | None, usual: tuple[int, ...] | None) -> str:
    """`usual` is up by the format's rule, which decides only what the anatomy leaves open."""
    if upwards is None:
        verdict.refuse_unless_back()
    else:
        # Given ends vouch for a surface that shows too little to be known as a back.
        least = 0.4 * np.linalg.norm(upwards)
        upright = verdict.among(a for a in ROTATIONS if axes_matrix(a)[2] @ upwards >= least)
        if verdict.rules_out(upright):
            raise InputError(
                "The given C7 is not above L5 on this back.", "Check whether they are swapped."
            )
        verdict = upright
        if verdict.is_chest:
            return max(verdict.fits, key=lambda axes: verdict.fits[axes].chest)
        if not verdict.likely:
            raise no_back()
    if usual and (lawful := [axes for axes in verdict.likely if axes_matrix(axes)[2] @ usual > 0]):
        verdict = verdict.among(lawful)
    if len(verdict.likely) > 1:
        likeliest = [Option("axes", axes) for axes in verdict.likely[:2]]
        raise InputError(
            "The shape does not show clearly which way is up and which side is the back.",
            Cure(
                "Give the likeliest, ", Cure.either(likeliest), ", if that is how it was scanned."
            ),
        )
    return verdict.likely[0]


def contradiction(surface: Surface, axes: str) -> str | None:
    """The axes under which a scan in mm is plainly a back, if under these it is not."""
    patient = find_patient(surface)
    return judge(patient.surface, ROTATIONS, first=axes).contradicts(axes) if patient else None
