"""Settles the units and axes of one curve or a cohort's, and puts them in the patient frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ..io.curves.reading import RawCurve
from ..io.declarations import tilt_sentence, yaw_sentence
from ..io.words import counted
from ..model.arrays import Bools, Floats
from ..model.curve import Curve
from ..model.errors import Cure, Option
from ..model.frame import LEVEL, MM_PER_UNIT, Frame
from . import anatomy
from .anatomy import SAMPLES, Shapes, measure, upright, zigzags
from .options import ImportOptions
from .problems import Caution, ImportProblem, Kind

FEWEST_POINTS = 4


@dataclass(eq=False)
class Placing:
    """Curves are known by their place in the list that was given."""

    # Upright and of span one, to compare shapes by.
    profiles: Floats
    # From end to end, in mm.
    spans: Floats
    curves: dict[int, Curve] = field(default_factory=dict)
    frames: dict[int, Frame] = field(default_factory=dict)
    faults: dict[int, ImportProblem] = field(default_factory=dict)
    # What is wrong with the units or axes of all the curves. Then none is placed.
    questions: list[ImportProblem] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    # Declared axes that the shape contradicts, and the given ones that were used instead.
    overruled: dict[str | None, str] = field(default_factory=dict)


def place(
    raws: Sequence[RawCurve], options: ImportOptions, voting: Sequence[bool] | None = None
) -> Placing:
    """Only the `voting` curves, by default all, have a say in the common units and axes."""
    placing = Placing(np.zeros((len(raws), SAMPLES, 3)), np.zeros(len(raws)))
    if not raws:
        return placing
    shapes = measure([raw.points if len(raw.points) > 1 else np.zeros((2, 3)) for raw in raws])
    for index, raw in enumerate(raws):
        if fault := _misshapen(raw, shapes, index):
            placing.faults[index] = fault
    sound = np.array([index not in placing.faults for index in range(len(raws))])
    if not sound.any():
        return placing
    voters = sound if voting is None else sound & voting
    no_units = voters & [raw.declared.units is None for raw in raws]
    no_axes = voters & [raw.declared.axes is None for raw in raws]
    units = _settle_units(placing, shapes.spans[no_units], options.units)
    axes = _settle_axes(placing, shapes.samples[no_axes], options.axes)
    sizes = shapes.spans * [MM_PER_UNIT[raw.declared.units or units] for raw in raws]
    placing.spans, odd_size = sizes, _odd_sizes(sizes, voters)
    for name in sorted({raw.declared.axes for raw in raws if raw.declared.axes}):
        declaring = voters & ~odd_size & [raw.declared.axes == name for raw in raws]
        # A few among many are judged one by one, against the others.
        if 2 * declaring.sum() >= max(voters.sum(), 1):
            _check_declared(placing, shapes.samples[declaring], name, options.axes)
    if placing.questions:
        return placing

    frame_of = cache(lambda own, *rest: Frame(placing.overruled.get(own, own) or axes, *rest))
    declared = [raw.declared for raw in raws]
    tilt = options.tilt or LEVEL
    frames = [frame_of(own.axes, own.units or units, own.yaw, own.tilt or tilt) for own in declared]
    matrix_of = {frame: frame.matrix.T for frame in set(frames)}
    matrices = np.array([matrix_of[frame] for frame in frames])
    samples = shapes.samples @ matrices
    placing.profiles = upright(samples)
    lying = placing.profiles[:, -1, 2] < anatomy.LEAST_UPRIGHT
    falling = samples[:, -1, 2] < samples[:, 0, 2]
    for index in np.flatnonzero(sound).tolist():
        raw, frame = raws[index], frames[index]
        if odd_size[index]:
            placing.faults[index] = _size_fault(raw, frame, float(shapes.spans[index]))
        elif lying[index]:
            placing.faults[index] = _lying_fault(raw, frame, shapes.samples[index])
        elif raw.levels and raw.levels[-1 if falling[index] else 0] == "C7":
            cause = f"Read as {frame.axes}, the curve is upside down: its lower end is labelled C7."
            cure = "Correct the labels, or the axes that are declared or given."
            placing.faults[index] = ImportProblem("axes", cause, cure)
        else:
            points = raw.points @ matrices[index]
            placing.curves[index] = Curve(points[::-1] if falling[index] else points)
            placing.frames[index] = frame
    _state_declarations(placing, [raws[index] for index in placing.curves], options)
    return placing


def _misshapen(raw: RawCurve, shapes: Shapes, index: int) -> ImportProblem | None:
    kind: Kind = "order"
    is_jagged = shapes.doubles_back[index] or shapes.leaps[index]
    if len(raw.points) < FEWEST_POINTS:
        kind, cause = "unreadable", f"The curve has only {counted(len(raw.points), 'point')}."
        cure = f"A back needs at least {FEWEST_POINTS}, from C7 to L5."
    elif raw.is_paired or (is_jagged and zigzags(raw.points)):
        cause = "The points are left and right pairs, not one line down the back."
        cure = "Give one point a level, on the midline."
    elif raw.levels and {raw.levels[0], raw.levels[-1]} - {"C7", "L5", ""}:
        first, *_, last = filter(None, raw.levels)
        kind, cause = "levels", f"Its labels run from {first} to {last}, not from C7 to L5."
        cure = "Mark the back from C7 to L5, or correct the labels."
    elif point := shapes.doubles_back[index]:
        cause = f"The points do not run along a back: they turn back at point {point}."
        cure = "List one curve's points in order, from C7 to L5 or from L5 to C7."
    elif point := shapes.leaps[index]:
        cause = f"Point {point} lies far off the line of its neighbours."
        cure = "Correct or delete it."
    else:
        return None
    return ImportProblem(kind, cause, cure)


def _settle_units(placing: Placing, spans: Floats, given: str | None) -> str:
    if not len(spans):
        return given or "mm"
    span = float(np.sort(spans)[len(spans) // 2])
    likely = anatomy.likely_units(span)
    subject = "The curve is" if len(spans) == 1 else "A typical curve is"
    if given and anatomy.SHORTEST <= span * MM_PER_UNIT[given] <= anatomy.LONGEST:
        placing.assumptions.append(f"Units are {given}, as given.")
    elif not given and len(likely) == 1:
        length = span * MM_PER_UNIT[likely[0]]
        placing.assumptions.append(
            f"Units are taken as {likely[0]}, from the trunk's length ({length:.0f} mm)."
        )
    else:
        units = Cure.either([Option("units", unit) for unit in likely])
        if given:
            cause = f"{subject} {span:.4g} {given} long, which is no back."
        elif likely:
            cause = f"{subject} {span:.4g} long, which could be {' or '.join(likely)}."
        else:
            cause = f"{subject} {span:.4g} long, which is no back in mm, cm, m or inches."
        cure = Cure("Give ", units, ".") if likely else "Check that it runs from C7 to L5."
        placing.questions.append(ImportProblem("units", cause, cure))
    return given or next(iter(likely), "mm")


def _settle_axes(placing: Placing, samples: Floats, given: str | None) -> str:
    axes = given or "LPS"
    if not len(samples):
        return axes
    profiles = upright(Frame(axes).to_patient(samples))
    read = f"Read as {axes}, {'the curve does' if len(samples) == 1 else 'the curves do'} not"

    def state(sentence: str, is_sure: bool) -> None:
        doubt = Caution(f"{sentence} The shape does not confirm this: check right and left.")
        placing.assumptions.append(sentence if is_sure else doubt)

    if anatomy.lies_down(profiles):
        _ask_axes(placing, samples, f"{read} run up the back.")
    elif given:
        state(f"Axes are {axes}, as given.", not anatomy.faces_wrong_way(profiles))
    elif anatomy.faces_wrong_way(profiles):
        cause = f"{read} bulge backwards at the chest and forwards below it."
        _ask_axes(placing, samples, cause, axes)
    else:
        taken = "Axes are taken as LPS: +x is the patient's left, +y the back and +z up."
        state(taken, anatomy.confirms_facing(profiles))
    return axes


def _check_declared(placing: Placing, samples: Floats, declared: str, given: str | None) -> None:
    """Programs declare axes by habit, so given ones decide where the shape contradicts them."""
    profiles = upright(Frame(declared).to_patient(samples))
    is_lying = anatomy.lies_down(profiles)
    if not is_lying and (given == declared or not anatomy.contradicts(profiles)):
        return
    if given and not anatomy.contradicts(upright(Frame(given).to_patient(samples))):
        placing.overruled[declared] = given
    else:
        cause = f"The axes are declared as {declared}, but the back's shape contradicts that."
        _ask_axes(placing, samples, cause, None if is_lying else declared)


def _ask_axes(placing: Placing, samples: Floats, cause: str, possible: str | None = None) -> None:
    cure = anatomy.axes_advice(anatomy.likely_axes(samples))
    if possible:
        cure = Cure(cure, " If the back really is so shaped, give ", Option("axes", possible), ".")
    placing.questions.append(ImportProblem("axes", cause, cure))


def _odd_sizes(spans: Floats, sound: Bools) -> Bools:
    possible = (spans >= anatomy.SHORTEST) & (spans <= anatomy.LONGEST)
    if not (possible & sound).any():
        return ~possible
    # Inches among cm can pass for a trunk, but not for one like the others.
    ratios = spans / np.median(spans[possible & sound])
    return np.asarray(~possible | (ratios < 0.5) | (ratios > 1.9))


def _size_fault(raw: RawCurve, frame: Frame, span: float) -> ImportProblem:
    likely = [unit for unit in anatomy.likely_units(span) if unit != frame.units]
    basis = "as its file declares" if raw.declared.units else "like the other curves"
    return ImportProblem(
        "units",
        f"Read in {frame.units}, {basis}, the curve is {span * MM_PER_UNIT[frame.units]:.4g} mm "
        f"long: it is no back{f', or it is in {likely[0]}' if likely else ''}.",
        f"Convert it to {frame.units}." if likely else "Check that it runs from C7 to L5.",
    )


def _lying_fault(raw: RawCurve, frame: Frame, samples: Floats) -> ImportProblem:
    likely = anatomy.likely_axes(samples[None])
    basis = "as its file declares" if raw.declared.axes else "like the other curves"
    return ImportProblem(
        "axes",
        f"Read as {frame.axes}, {basis}, the curve does not run up the back"
        + (f": it may be in {' or '.join(likely)}." if likely else "."),
        f"Export it again in {frame.axes}, with the patient upright.",
    )


def _state_declarations(placing: Placing, raws: list[RawCurve], options: ImportOptions) -> None:
    sentences = placing.assumptions
    for name, given, declared in (
        ("Units", options.units, Counter(raw.declared.units for raw in raws)),
        ("Axes", options.axes, Counter(raw.declared.axes for raw in raws)),
    ):
        for value, count in declared.items():
            if value in placing.overruled:
                sentences.append(f"Axes are {given}, as given: the declared {value} does not fit.")
            elif value:
                share = "" if count == len(raws) else f" for {counted(count, 'curve')}"
                overruled = f" That comes before the {given} given." * (given not in (None, value))
                sentences.append(f"{name} are {value}{share}, as declared.{overruled}")
    if trimmed := sum(raw.trimmed for raw in raws):
        sentences.append(f"Left out, as labelled beyond C7 or L5: {counted(trimmed, 'point')}.")
    if tilts := [raw.declared.tilt for raw in raws if raw.declared.tilt]:
        many = f"The scanner's declared tilt is allowed for in {counted(len(tilts), 'curve')}."
        sentences.append(tilt_sentence(tilts[0], "as declared") if len(raws) == 1 else many)
    if options.tilt and len(tilts) < len(raws):
        sentences.append(tilt_sentence(options.tilt, "as given"))
    if yaws := [raw.declared.yaw for raw in raws if raw.declared.yaw]:
        many = f"The pelvis's declared turn is allowed for in {counted(len(yaws), 'curve')}."
        sentences.append(yaw_sentence(yaws[0]) if len(raws) == 1 else many)
