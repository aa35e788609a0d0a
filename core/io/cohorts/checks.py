"""The problems that show only when a patient is seen beside the others."""

from pathlib import Path

import numpy as np

from ...model.arrays import Floats
from ..curves.placing import Placing
from ..inspection import VisitFiles
from ..options import ImportOptions
from ..problems import Problem
from ..words import listed
from . import comparing
from .listing import Entry, Listing, Slot


def check_pairing(listing: Listing, options: ImportOptions) -> None:
    users: dict[Path, Slot] = {}
    spellings: dict[str, Entry] = {}
    for entry in listing.entries:
        if 0 not in entry.files and not entry.blocked:
            stray = entry.files.get(1, VisitFiles())
            entry.problems.append(
                Problem(
                    "unpaired",
                    f"There is no '{options.stage_labels[0]}' curve or surface.",
                    "Add it, or check that the ID is spelled the same for both stages.",
                    stray.curve or stray.surface,
                )
            )
        if (twin := spellings.setdefault(entry.id.casefold(), entry)) is not entry:
            cause = f"This ID differs from {twin.id} only in its capitals."
            entry.problems.append(Problem("duplicate", cause, "Spell each patient's ID one way."))
        for visit, files in entry.files.items() if listing.kind == "manifest" else ():
            for path in filter(None, (files.curve, files.surface)):
                other, stage = users.setdefault(path, (entry, visit))
                if (other, stage) != (entry, visit) and not _may_share(entry, other, options):
                    cause = f"It is also the '{options.stage_labels[stage]}' file of {other.id}."
                    entry.problems.append(Problem("duplicate", cause, "Name the right file.", path))
    ids = [entry.id for entry in listing.entries]
    if ids and (unknown := sorted(set(options.leave_out).difference(ids))):
        cause = f"There is no patient {listed(unknown)} to leave out."
        listing.problems.append(Problem("option", cause, f"IDs here look like {listed(ids[:3])}."))


def check_against_others(slots: list[Slot], placing: Placing, options: ImportOptions) -> None:
    placed = np.array(list(placing.curves), dtype=int)
    profiles = placing.profiles[placed]
    visits = np.array([slots[index][1] for index in placed])
    usual = comparing.faces_backwards(profiles)
    for visit in set(visits.tolist()):
        own = visits == visit
        # A whole stage may be turned: then the other one shows what is usual.
        like = own & usual if usual[own].mean() >= 0.5 else usual
        turned = np.zeros(own.sum(), dtype=bool)
        if usual.mean() >= 0.4:
            turned = comparing.turned(profiles[own], profiles[like])
        for index in placed[own][turned]:
            cause = "The curve faces another way than the others, so it seems to be in other axes."
            cure = f"Export it again in {placing.frames[index].axes}."
            slots[index][0].add_problem(Problem("axes", cause, cure), visit, options)
        for index in placed[own][~turned][comparing.outlying(profiles[own][~turned])]:
            cause = "The curve's shape is far from every other patient's."
            cure = "Check that it was drawn on the back, from C7 to L5."
            problem = Problem("outlying", cause, cure, blocks=False)
            slots[index][0].add_problem(problem, visit, options)
    _check_copies([slots[index] for index in placed], profiles, options)


def check_changes(
    listing: Listing, slots: list[Slot], placing: Placing, options: ImportOptions
) -> None:
    """Points out visits that seem to be in the wrong order, for one patient or for all."""
    places = {slots[index]: index for index in placing.curves}
    paired = [e for e in listing.entries if (e, 0) in places and (e, 1) in places and not e.blocked]
    if not paired:
        return
    pairs = np.array([[places[entry, 0], places[entry, 1]] for entry in paired])
    change = comparing.changes(placing.profiles[pairs], placing.spans[pairs])
    first, second = options.stage_labels
    cure = f"Check that '{first}' and '{second}' are not swapped."
    if options.stage_keys == ("pre", "post") and comparing.shortens_and_bends(change):
        cause = "Most backs are shorter and more bent after surgery than before it."
        listing.problems.append(Problem("swapped", cause, cure, blocks=False))
    for index in np.flatnonzero(comparing.reversed_changes(change)):
        cause = f"The change from '{first}' to '{second}' runs against the other patients'."
        paired[index].problems.append(Problem("swapped", cause, cure, blocks=False))


def _check_copies(slots: list[Slot], profiles: Floats, options: ImportOptions) -> None:
    originals = {slots[copy]: slots[first] for copy, first in comparing.copies(profiles)}
    for (entry, visit), (other, stage) in originals.items():
        if _may_share(entry, other, options):
            continue
        if all(originals.get((entry, own)) == (other, own) for own in (0, 1)):
            # Each would otherwise be predicted from its own twin.
            entry.patient = other.patient = other.patient or entry.patient or other.id
            cause = f"Both curves are copies of those of {other.id}, so the two share a fold."
            cure = "Remove one of them."
            entry.problems.append(Problem("duplicate", cause, cure, blocks=False))
        else:
            cause = f"The curve is a copy of the '{options.stage_labels[stage]}' one of {other.id}."
            problem = Problem("duplicate", cause, "Check that it is the right one.", blocks=False)
            entry.add_problem(problem, visit, options)


def _may_share(entry: Entry, other: Entry, options: ImportOptions) -> bool:
    """Two cases of one patient share a fold, and a patient who is left out is in none."""
    same_patient = bool(entry.patient) and entry.patient == other.patient
    return entry is not other and (same_patient or other.id in options.leave_out)
