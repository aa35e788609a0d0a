"""The problems that show only when a patient is seen beside the others."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..io.words import listed
from ..model.arrays import Bools, Floats
from ..model.frame import axes_matrix
from ..model.stages import Task, is_surgical, stage_days
from .anatomy import FLAT, WRONG_WAY, off_chord, sway, upright
from .listing import AFTER, BEFORE, Entry, Listing, Slot
from .options import ImportOptions
from .placing import Placing
from .problems import ImportProblem

# The distances below are squared Mahalanobis distances, of which a usual curve has about 10.
_USUAL = 45.0
_FAR = 120.0
# How much better a curve must fit once turned. A flat back with a strong side bend resembles
# a quarter turn, so that needs the most.
_TURNS = {"RAS": 12.0, "RPI": 12.0, "ALS": 40.0, "PRS": 40.0}
_FEWEST_TO_JUDGE_BY = 10
# How much likelier a change must be in reverse, as a natural logarithm: about seven times.
_REVERSED = 2.0


def slots_of(listing: Listing) -> list[Slot]:
    """Every visit. The task's come first, so that of two that clash the other is at fault."""
    entries = listing.entries
    needed = [(e, stage) for e in entries for stage in e.needed if stage in e.files]
    return needed + [(e, stage) for e in entries for stage in e.files if stage not in e.needed]


def check_dates(listing: Listing, order: Sequence[str]) -> None:
    """Points out dates that contradict the `order` of the stages, or the date of surgery."""
    for entry in (entry for entry in listing.entries if entry.dates):
        dated = [(stage, entry.dates[stage]) for stage in order if stage in entry.dates]
        causes = [
            f"The '{later}' visit is dated before the '{earlier}' one."
            for (earlier, first), (later, second) in pairwise(dated)
            if second < first
        ]
        for stage, day in dated:
            if entry.surgery and stage == BEFORE and day > entry.surgery:
                causes.append(f"The '{stage}' visit is dated after the surgery.")
            elif entry.surgery and (stage == AFTER or stage_days(stage)) and day < entry.surgery:
                causes.append(f"The '{stage}' visit is dated before the surgery.")
        cure = "Check the dates, and that the visits are not swapped."
        entry.problems += [ImportProblem("dates", cause, cure, blocks=False) for cause in causes]


def check_pairing(listing: Listing, task: Task, options: ImportOptions) -> None:
    """Add to the listing's entries the problems that their names and files alone show."""
    spellings: dict[str, Entry] = {}
    counts = Counter(stage for entry in listing.entries for stage in entry.files)
    lone = {s for s in counts if counts[s] == 1 and s not in task and stage_days(s) is None}
    lone -= set(options.known_stages)
    for entry in listing.entries:
        if not entry.needed and not entry.blocked and not options.joins:
            files = (file for own in entry.files.values() for file in (own.curve, own.surface))
            cause = f"There is no '{task[0]}' curve or surface, so nothing is predicted."
            cure = "Add it, or check that the ID is spelled the same for every stage."
            stray = next(filter(None, files), None)
            entry.problems.append(ImportProblem("unpaired", cause, cure, stray, blocks=False))
        for stage in lone.intersection(entry.files) if len(listing.entries) > 2 else ():
            cause, cure = f"Nobody else has the stage '{stage}'.", "Correct it if it is mistyped."
            entry.problems.append(ImportProblem("unpaired", cause, cure, blocks=False, stage=stage))
        if (twin := spellings.setdefault(entry.id.casefold(), entry)) is not entry:
            cause = f"This ID differs from {twin.id} only in its capitals."
            entry.problems.append(
                ImportProblem("duplicate", cause, "Spell each patient's ID one way.")
            )
    users: dict[Path, Slot] = {}
    for entry, visit in slots_of(listing) if listing.kind == "manifest" else ():
        for path in filter(None, (entry.files[visit].curve, entry.files[visit].surface)):
            other, stage = users.setdefault(path, (entry, visit))
            if (other, stage) != (entry, visit) and not _may_share(entry, other, options):
                cause = f"It is also the '{stage}' file of {other.id}."
                entry.problems.append(
                    ImportProblem("duplicate", cause, "Name the right file.", path, stage=visit)
                )
    ids = [entry.id for entry in listing.entries]
    if ids and (unknown := sorted(set(options.leave_out).difference(ids))):
        cause = f"There is no patient {listed(unknown)} to leave out."
        listing.problems.append(
            ImportProblem("option", cause, f"IDs here look like {listed(ids[:3])}.")
        )


def check_against_others(slots: list[Slot], placing: Placing, options: ImportOptions) -> None:
    """Add a problem for each curve that is unlike the rest. `slots` are in `placing`'s order."""
    placed = np.array(list(placing.curves), dtype=int)
    profiles = placing.profiles[placed]
    stages = np.array([slots[index][1] for index in placed.tolist()])
    needed = np.array([slots[i][1] in slots[i][0].needed for i in placed.tolist()], dtype=bool)
    backwards = faces_backwards(profiles)
    for visit, in_task in dict.fromkeys(zip(stages.tolist(), needed.tolist(), strict=True)):
        own = (stages == visit) & (needed == in_task)
        # No visit outside the task has a say about one in it.
        usual = backwards & (needed | own)
        # A whole stage may be turned, or have few visits: then the task's show what is usual.
        is_enough = in_task or own.sum() >= _FEWEST_TO_JUDGE_BY
        like = own & usual if is_enough and usual[own].mean() >= 0.5 else usual
        turned = np.zeros(own.sum(), dtype=bool)
        if usual[needed if needed.any() else own].mean() >= 0.4:
            turned = turned_curves(profiles[own], profiles[like])
        for index in placed[own][turned]:
            cause = "The curve faces another way than the others, so it seems to be in other axes."
            cure = f"Export it again in {placing.frames[index].axes}."
            slots[index][0].add_problem(ImportProblem("axes", cause, cure), visit)
        for index in placed[own][~turned][outlying(profiles[own][~turned])]:
            cause = "The curve's shape is far from every other patient's."
            cure = "Check that it was drawn on the back, from C7 to L5."
            problem = ImportProblem("outlying", cause, cure, blocks=False)
            slots[index][0].add_problem(problem, visit)
    _check_copies([slots[index] for index in placed], profiles, options)


def check_changes(listing: Listing, slots: list[Slot], placing: Placing, task: Task) -> None:
    """Points out visits at two stages that seem to be swapped, for one patient or for all."""
    first, second = task
    places = {slots[i]: i for i in placing.curves if slots[i][0].can_use(slots[i][1])}
    paired = [e for e in listing.entries if (e, first) in places and (e, second) in places]
    if not paired:
        return
    pairs = np.array([[places[entry, first], places[entry, second]] for entry in paired])
    change = changes(placing.profiles[pairs], placing.spans[pairs])
    cure = f"Check that '{first}' and '{second}' are not swapped."
    if is_surgical(task) and shortens_and_bends(change):
        cause = "Most backs are shorter and more bent after surgery than before it."
        listing.problems.append(ImportProblem("swapped", cause, cure, blocks=False))
    for index in np.flatnonzero(reversed_changes(change)):
        cause = f"The change from '{first}' to '{second}' runs against the other patients'."
        paired[index].problems.append(ImportProblem("swapped", cause, cure, blocks=False))


def _check_copies(slots: list[Slot], profiles: Floats, options: ImportOptions) -> None:
    originals = {slots[copy]: slots[first] for copy, first in copies(profiles)}
    for (entry, visit), (other, stage) in originals.items():
        if _may_share(entry, other, options):
            continue
        if stage == visit and sum(originals.get((entry, s)) == (other, s) for s in entry.files) > 1:
            # Each would otherwise be predicted from its own twin.
            entry.patient = other.patient = other.patient or entry.patient or other.id
            cause = f"The curves are copies of those of {other.id}, so the two share a fold."
            cure = "Remove one of them."
            entry.problems.append(ImportProblem("duplicate", cause, cure, blocks=False))
        else:
            cause = f"The curve is a copy of the '{stage}' one of {other.id}."
            problem = ImportProblem(
                "duplicate", cause, "Check that it is the right one.", blocks=False
            )
            entry.add_problem(problem, visit)


def _may_share(entry: Entry, other: Entry, options: ImportOptions) -> bool:
    """Two cases of one patient share a fold, and a patient who is left out is in none."""
    same_patient = bool(entry.patient) and entry.patient == other.patient
    return entry is not other and (same_patient or other.id in options.leave_out)


def faces_backwards(profiles: Floats) -> Bools:
    return np.asarray(sway(profiles)[:, 1] > FLAT)


def turned_curves(profiles: Floats, usual: Floats) -> Bools:
    """Which curves look like no back as they are, and like the `usual` ones once turned."""
    distance = _distance_from(usual)
    sideways, backwards, _ = sway(profiles).T
    as_they_are = distance(profiles)
    found = np.zeros(len(profiles), dtype=bool)
    for axes, gain in _TURNS.items():
        suspect = backwards < WRONG_WAY if axes[0] == "R" else backwards < np.abs(sideways) / 2
        if suspect.any():
            other = upright(profiles[suspect] @ axes_matrix(axes).T)
            fits = distance(other) < np.minimum(_USUAL, as_they_are[suspect] - gain)
            found[suspect] |= fits & faces_backwards(other)
    return found


def outlying(profiles: Floats) -> Bools:
    """(curves,): which of these (curves, SAMPLES, 3) profiles lie far from the rest."""
    if len(profiles) < _FEWEST_TO_JUDGE_BY:
        return np.zeros(len(profiles), dtype=bool)
    # The farthest tenth is set aside, or an outlier would stretch its own yardstick.
    first = _distance_from(profiles)(profiles)
    return _distance_from(profiles[first <= np.quantile(first, 0.9)])(profiles) > _FAR


def changes(profiles: Floats, spans: Floats) -> Floats:
    """A row for each patient: the gain in log length, in side bend, and then in depth and lean.

    `profiles` is (patients, 2, samples, 3) and `spans` (patients, 2), the earlier visit first.
    """
    offsets = off_chord(profiles)
    bend = np.sqrt((offsets[..., 0] ** 2).mean(axis=-1))
    measures = np.dstack([np.log(spans), bend, offsets[..., 2:-1:4, 1], profiles[..., -1, 1]])
    return np.asarray(measures[:, 1] - measures[:, 0])


def shortens_and_bends(change: Floats) -> bool:
    """Whether most backs do the opposite of what surgery does, by more than a millimetre or so."""
    return bool(((change[:, 0] < -0.002) & (change[:, 1] > 0.002)).mean() > 0.5)


def reversed_changes(change: Floats) -> Bools:
    """Which patients' changes are far more like the cohort's when they are read backwards."""
    if len(change) < _FEWEST_TO_JUDGE_BY:
        # Too few to learn the spread from: both length and bend must clearly go the other way.
        gains = change[:, :2] * np.sign(np.median(change[:, :2], axis=0))
        return np.asarray((gains < [-0.02, -0.005]).all(axis=1))
    usual = np.median(change, axis=0)
    slack = 0.002**2 + 0.02**2 / len(change)
    # Those that look swapped are turned round, or they would stretch their own yardstick.
    is_suspect = change @ (usual / (change.var(axis=0) + slack)) < 0
    spread = np.cov(np.where(is_suspect[:, None], -change, change).T) + slack * np.eye(len(usual))
    return np.asarray(2 * change @ np.linalg.solve(spread, usual) < -_REVERSED)


def copies(profiles: Floats) -> Iterator[tuple[int, int]]:
    """(a curve, the earlier one that has the very same shape)."""
    firsts: dict[bytes, int] = {}
    for index, profile in enumerate(profiles.round(7) + 0.0):
        if (first := firsts.setdefault(profile.tobytes(), index)) != index:
            yield index, first


def _distance_from(usual: Floats) -> Callable[[Floats], Floats]:
    def features(profiles: Floats) -> Floats:
        return profiles[:, 2::2, :2].reshape(len(profiles), -1)

    centre = np.median(features(usual), axis=0)
    spread = features(usual) - centre
    # A few curves show few of the ways in which backs differ, so more is allowed all round.
    slack = 0.007**2 + 0.035**2 / len(usual)
    inverse = np.linalg.inv(spread.T @ spread / len(usual) + slack * np.eye(len(centre)))

    def distance(profiles: Floats) -> Floats:
        offsets = features(profiles) - centre
        return np.asarray((offsets @ inverse * offsets).sum(axis=1))

    return distance
