"""Settling a scan's units and axes: declared by the file, given by the user, or proposed."""

import numpy as np

from ..geometry.scan.depth import no_back
from ..geometry.scan.orientation import judge
from ..io.meshes.reading import MeshFile
from ..model.arrays import Floats
from ..model.errors import Cure, InputError, Option
from ..model.frame import MM_PER_UNIT, ROTATIONS, Frame, axes_matrix, axes_meaning
from ..model.surface import Surface
from .problems import Caution

# From a small child's back to a tall adult with raised arms, mm.
_SMALLEST, _LARGEST = 250.0, 2500.0


def likely_units(surface: Surface) -> list[str]:
    """Those in which the surface is the size of a trunk or a body, the commonest first."""
    sample = surface.vertices[:: len(surface.vertices) // 2000 + 1]
    size = np.ptp(np.percentile(sample, [0.5, 99.5], axis=0), axis=0).max()
    return [name for name, mm in MM_PER_UNIT.items() if _SMALLEST <= size * mm <= _LARGEST]


def settle_frame(
    mesh: MeshFile, units: str | None, axes: str | None, upwards: Floats | None
) -> tuple[Frame, tuple[str, ...]]:
    """The frame, and sentences on where it came from. `upwards` runs from a given L5 to C7."""
    stated_units, stated_axes = mesh.units or units, mesh.axes or axes
    sizes = likely_units(mesh.surface)
    if not sizes:
        raise InputError(
            "The surface is not the size of a trunk or a body in any unit.",
            "Crop it to the patient, or check the export's scale.",
        )
    if stated_units and stated_units not in sizes:
        fix = "correct its header" if mesh.units else Cure("give ", Option("units", sizes[0]))
        raise InputError(
            f"In {stated_units} the surface is not the size of a trunk or a body.",
            Cure(f"It seems to be in {sizes[0]}: ", fix, "."),
        )
    scaled = {
        name: Surface(mesh.surface.vertices * MM_PER_UNIT[name], mesh.surface.faces)
        for name in ([stated_units] if stated_units else sizes)
    }
    chosen = next(iter(scaled))
    if len(scaled) > 1:
        # A body in inches has the numbers of a trunk in centimetres.
        tried = (stated_axes,) if stated_axes else ROTATIONS
        chosen = min(scaled, key=lambda name: judge(scaled[name], tried).misfit)
    surface = scaled[chosen]

    origin = _origin(mesh.axes, axes, "proposed from the anatomy")
    if stated_axes is None:
        stated_axes = _proposed(surface, upwards)
    elif likely := contradiction(surface, stated_axes):
        # Some programs declare their own axes on whatever they save.
        if mesh.axes is None or axes is None or contradiction(surface, axes):
            raise InputError(
                f"With axes {stated_axes} ({origin}) this is not a standing back seen from behind.",
                Cure("Its anatomy suggests ", Option("axes", likely), "."),
            )
        stated_axes, origin = axes, f"as given; the file's {mesh.axes} contradicts the anatomy"
    is_usual = judge(surface, [stated_axes]).is_back
    frame = Frame(stated_axes, chosen)
    return frame, (
        f"Units are {frame.units}, {_origin(mesh.units, units, 'proposed from its size')}.",
        f"Axes are {frame.axes} ({axes_meaning(frame.axes)}), {origin}.",
        *(
            []
            if is_usual
            else [Caution("The surface looks little like a whole back: check the curve.")]
        ),
    )


def _origin(declared: str | None, given: str | None, otherwise: str) -> str:
    return "declared by the file" if declared else "as given" if given else otherwise


def _proposed(surface: Surface, upwards: Floats | None) -> str:
    upright = [a for a in ROTATIONS if upwards is None or (axes_matrix(a) @ upwards).argmax() == 2]
    verdict = judge(surface, upright)
    if upwards is not None and not verdict.is_beyond_doubt:
        others = judge(surface, [axes for axes in ROTATIONS if axes not in upright])
        if others.rules_out(verdict):
            raise InputError(
                "The given C7 is not above L5 on this back.", "Check whether they are swapped."
            )
    if not verdict.likely:
        raise no_back()
    # Given ends vouch for a surface that shows too little to be known as a back.
    if len(verdict.likely) > 1 or not (verdict.is_back or upwards is not None):
        likeliest = [Option("axes", axes) for axes in verdict.likely[:2]]
        raise InputError(
            "The shape does not show clearly which way is up and which side is the back.",
            Cure(
                "Give the likeliest, ", Cure.either(likeliest), ", if that is how it was scanned."
            ),
        )
    return verdict.likely[0]


def contradiction(surface: Surface, axes: str) -> str | None:
    """The axes under which the surface is plainly a back, if under these it is not."""
    stated = judge(surface, [axes])
    if stated.is_beyond_doubt:
        return None
    best = judge(surface, ROTATIONS)
    return best.likely[0] if best.rules_out(stated) else None
