"""What new files or a newer spreadsheet would change in a study, and making those changes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from math import isnan
from typing import Any, Literal

import numpy as np

from ..io.tables.cells import folded, number
from ..io.words import counted, key
from ..model.cohort import ORIGIN, Attribute, Cohort, Patient, Visit
from ..model.errors import MAX_CASES, InputError
from ..model.stages import in_order, stage_words
from .edits import mixing_warning, origin_label
from .hand_edits import PATIENT, Field, fields_of, mark, with_field
from .study import Study

# A conflict is applied only if the user ticks it, and what is refused never is.
Kind = Literal["conflict", "refused", "new patient", "new visit", "changed"]
_KINDS: dict[Kind, str] = {
    "new patient": "new patient",
    "new visit": "new visit",
    "changed": "change",
    "conflict": "conflict",
    "refused": "unusable row",
}
# Curves that differ by less, in mm, are one curve that was rounded in a file.
_SAME_CURVE = 0.01
_UNREAD = "Left out in reading the files."
_OWNED = "This curve or scan already belongs to another visit."


@dataclass(frozen=True, eq=False)
class Change:
    """One row of a preview. `old` and `new` are a Patient, a Visit, a date, text or a number."""

    kind: Kind
    patient: str
    field: Field
    old: Any
    new: Any
    # Why it is a conflict or refused, or what else follows from it. It names nobody.
    note: str = ""
    # The patient and stage that already have this file.
    owner: tuple[str, str] | None = None
    # The label that the patient gets with it, where synthetic and real data meet.
    origin: Attribute = None

    @property
    def is_safe(self) -> bool:
        return self.kind not in ("conflict", "refused")

    @property
    def subject(self) -> str:
        """What changes, in words."""
        part, name = self.field
        return {
            "patient": "Patient",
            "visit": f"Visit: {stage_words(name)}",
            "date": f"Date: {stage_words(name)}",
            "surgery": "Date of surgery",
            "person": "Same person as",
            "exclusion": "Exclusion",
        }.get(part, name)

    @property
    def texts(self) -> tuple[str, str]:
        """What the study has and what it would get, in words that may identify people."""
        owner = self.owner and f"{self.owner[0]}, {stage_words(self.owner[1])}"
        return owner or _text(self.old), _text(self.new)


@dataclass(frozen=True, eq=False)
class Update:
    """A preview. Nothing has changed until `apply` gives the new study."""

    study: Study
    # Those that need a decision come first.
    changes: tuple[Change, ...]
    # The source's patients in whom nothing differs.
    unchanged: tuple[str, ...]
    # What was assumed in reading the source.
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        counts = Counter(change.kind for change in self.changes)
        parts = [counted(counts[kind], noun) for kind, noun in _KINDS.items() if counts[kind]]
        parts += [f"{counted(len(self.unchanged), 'patient')} unchanged"] * bool(self.unchanged)
        return ", ".join(parts)

    def apply(self, ticked: Iterable[Change] | None = None) -> Study:
        """The study with the `ticked` changes: by default all but conflicts. It is not trained."""
        study = self.study
        chosen = [c for c in self.changes if c.is_safe] if ticked is None else list(ticked)
        chosen = [change for change in chosen if change.kind != "refused"]
        # Outcomes come first, so that a saved prediction is judged before its inputs change.
        arriving = [c for c in chosen if c.field[0] == "visit" and c.old is None]
        rest = [c for c in chosen if not (c.field[0] == "visit" and c.old is None)]
        for changes in filter(None, (arriving, rest)):
            study = study.with_cohort(_changed(study.cohort, changes), by_hand=False)
        if not chosen:
            return study
        marks = {mark(change.patient, change.field) for change in chosen}
        return replace(study, hand_edits=self.study.hand_edits - marks)


def compare_cohort(study: Study, cohort: Cohort) -> Update:
    """What the patients and visits of `cohort`, which was just imported, would change."""
    comparison = _Comparison(study)
    found = {each.id: list(comparison.of_patient(each, cohort)) for each in cohort.patients}
    for each in cohort.left_out:
        if each.stage:
            field = "visit", study.cohort.stage_for(each.stage)
            found.setdefault(each.id, []).append(
                Change("refused", each.id, field, None, each.reason, _UNREAD)
            )
        elif each.id not in found:
            found[each.id] = [Change("refused", each.id, PATIENT, None, each.reason, _UNREAD)]
    return _update(study, found, cohort.assumptions)


def compare_sheet(
    study: Study, rows: Mapping[str, Mapping[Field, Any]], notes: Iterable[str] = ()
) -> Update:
    """What a spreadsheet's `rows` of attributes and dates, by patient ID, would change."""
    comparison = _Comparison(study)
    found = {name: list(comparison.of_row(name, row)) for name, row in rows.items()}
    return _update(study, found, notes)


def _update(study: Study, found: Mapping[str, list[Change]], notes: Iterable[str]) -> Update:
    order = ("conflict", "refused", *_KINDS)
    changes = sorted((c for own in found.values() for c in own), key=lambda c: order.index(c.kind))
    unchanged = tuple(name for name, own in found.items() if not own)
    return Update(study, tuple(changes), unchanged, tuple(notes))


def _changed(cohort: Cohort, changes: list[Change]) -> Cohort:
    patients = {each.id: each for each in cohort.patients}
    for change in changes:
        patient = change.new
        if change.field != PATIENT:
            patient = with_field(patients[change.patient], change.field, change.new)
        if change.origin:
            patient = with_field(patient, ("attribute", ORIGIN), change.origin)
        patients[change.patient] = patient
    if len(patients) > MAX_CASES:
        raise InputError(
            f"The study would have {len(patients):,} patients, and the limit is {MAX_CASES:,}.",
            "Add fewer, or start a second study.",
        )
    present = {(name, stage) for name, each in patients.items() for stage in ("", *each.visits)}
    left_out = tuple(each for each in cohort.left_out if (each.id, each.stage) not in present)
    return replace(cohort.with_patients(patients.values()), left_out=left_out)


class _Comparison:
    """A study, indexed by all that incoming data may share with it."""

    def __init__(self, study: Study) -> None:
        self._study, self._cohort = study, study.cohort
        patients = study.cohort.patients
        self._patients = {each.id.casefold(): each for each in patients}
        # A spreadsheet turns 007 into 7.
        digits = [each for each in patients if each.id.isdecimal()]
        counts = Counter(each.id.lstrip("0") for each in digits)
        self._numbered = {n: each for each in digits if counts[n := each.id.lstrip("0")] == 1}
        self._matched: set[str] = set()
        self._left_out = {
            each.id.casefold(): each.reason for each in study.cohort.left_out if not each.stage
        }
        # By scan, and by a curve's length, which rounding and levelling hardly change.
        self._owners: dict[object, list[tuple[Patient, str]]] = {}
        for each in patients:
            for stage, visit in each.visits.items():
                for clue in filter(None, (_scan(visit), _length(visit))):
                    self._owners.setdefault(clue, []).append((each, stage))
        self._columns = {key(name): name for name in study.cohort.attribute_names}
        self._values: dict[str, dict[str, Attribute]] = {}
        for each in patients:
            for name, value in each.attributes.items():
                if value is not None:
                    spelling = folded(value) if isinstance(value, str) else ""
                    self._values.setdefault(name, {})[spelling] = value

    def of_patient(self, given: Patient, source: Cohort) -> Iterator[Change]:
        label = given.attributes.get(ORIGIN)
        synthetic = label == "synthetic" or (source.is_generated and not label)
        origin = origin_label(self._cohort, synthetic).get(ORIGIN)
        name = given.id
        if origin == "synthetic" and "synthetic" not in name.casefold() and not self._find(name):
            name += " (synthetic)"
        fields = {self._own(field): value for field, value in fields_of(given).items()}
        own = self._find(name)
        for change in self._of_fields(own, fields) if own else [self._of_new(name, fields)]:
            is_labelled = own and own.attributes.get(ORIGIN) == origin
            if origin and not is_labelled and change.kind != "refused":
                note = mixing_warning(self._cohort, synthetic)
                yield replace(change, kind="conflict", note=note, origin=origin)
            else:
                yield change

    def of_row(self, name: str, fields: Mapping[Field, Any]) -> Iterator[Change]:
        if own := self._find(name):
            yield from self._of_fields(own, {self._own(f): value for f, value in fields.items()})
        else:
            note = "The study has no such patient, and a spreadsheet brings no curve."
            yield Change("refused", name, PATIENT, None, None, note)

    def _find(self, name: str) -> Patient | None:
        return self._patients.get(name.casefold()) or self._numbered.get(name.lstrip("0"))

    def _own(self, field: Field) -> Field:
        """As the study spells it."""
        part, name = field
        if part in ("visit", "date"):
            return part, self._cohort.stage_for(name)
        return part, self._columns.get(key(name), name) if part == "attribute" else name

    def _fitted(self, name: str, value: Attribute) -> Attribute:
        """A number or text, as the study's column is. NaN for text in a column of numbers."""
        known = self._values.get(name)
        if value is None or not known:
            return value
        if "" in known:
            return number(value) if isinstance(value, str) else value
        return known.get(folded(_text(value)), _text(value))

    def _owner(self, patient: Patient, stage: str, visit: Visit) -> tuple[str, str] | None:
        """Two cases of one person share a fold, and so they may share a file."""
        lengths = (_length(visit) + step for step in (-1, 0, 1))
        alike = [each for length in lengths for each in self._owners.get(length, ())]
        alike = [(other, at) for other, at in alike if _is_same_curve(other.visits[at], visit)]
        for other, at in (*self._owners.get(_scan(visit), ()), *alike):
            is_stranger = (other.person or other.id) != (patient.person or patient.id)
            if at != stage if other.id == patient.id else is_stranger:
                return other.id, at
        return None

    def _of_new(self, name: str, fields: Mapping[Field, Any]) -> Change:
        patient, note = Patient(name, {}), ""
        for field, value in fields.items():
            fitted = self._fitted(field[1], value) if field[0] == "attribute" else value
            if _is_nan(fitted):
                fitted, note = None, f"{field[1]} is not a number, and stays empty."
            patient = with_field(patient, field, fitted)
        change = Change("new patient", name, PATIENT, None, patient, note)
        for stage, visit in patient.visits.items():
            if owner := self._owner(patient, stage, visit):
                return replace(change, kind="refused", note=_OWNED, owner=owner)
        if mark(name, PATIENT) in self._study.hand_edits:
            return replace(change, kind="conflict", note="This patient was removed by hand.")
        if reason := self._left_out.get(name.casefold()):
            return replace(change, kind="conflict", old=reason, note="Left out at import.")
        if self._cohort.stages[0] not in patient.visits:
            first = stage_words(self._cohort.stages[0])
            note = f"No patient has this ID, and there is no visit at '{first}'. Check the ID."
            return replace(change, kind="conflict", note=note)
        return change

    def _of_fields(self, own: Patient, fields: Mapping[Field, Any]) -> Iterator[Change]:
        if own.id in self._matched:
            yield Change("refused", own.id, PATIENT, None, None, "The source has this ID twice.")
            return
        self._matched.add(own.id)
        held = fields_of(own)
        for field, value in fields.items():
            part, name = field
            new = self._fitted(name, value) if part == "attribute" else value
            change = Change("changed", own.id, field, held.get(field), new)
            if part == "visit":
                if not _is_same(change.old, value):
                    yield self._of_visit(own, change)
            elif part == "date" and name not in own.visits:
                # A new visit brings its own date.
                if ("visit", name) not in fields:
                    yield replace(change, kind="refused", note="The patient has no such visit.")
            elif _is_nan(new):
                yield replace(change, kind="refused", new=value, note="This column holds numbers.")
            elif new != change.old and not (part == "person" and new == own.id and not own.person):
                yield self._of_cell(own, change)

    def _of_visit(self, own: Patient, change: Change) -> Change:
        old, new, stage = change.old, change.new, change.field[1]
        if owner := self._owner(own, stage, new):
            return replace(change, kind="refused", note=_OWNED, owner=owner)
        is_edited = mark(own.id, change.field) in self._study.hand_edits
        if old is None:
            if is_edited:
                return replace(change, kind="conflict", note="This visit was detached by hand.")
            return replace(change, kind="new visit")
        if is_edited:
            note = "Its curve was confirmed, corrected or attached by hand."
        elif old.surface is None and _is_same_curve(old, new):
            return self._warned(own, replace(change, note="The curve gains its scan."))
        elif not old.confirmed and old.recordings[1:] == new.recordings[1:] != ():
            return self._warned(own, replace(change, note="A confirmed curve for the same scan."))
        else:
            note = "The patient already has another curve or scan at this stage."
        return self._warned(own, replace(change, kind="conflict", note=note))

    def _of_cell(self, own: Patient, change: Change) -> Change:
        if change.field == ("attribute", ORIGIN) and change.old == "synthetic":
            return replace(change, kind="refused", note="Synthetic data keep their label.")
        if mark(own.id, change.field) in self._study.hand_edits:
            note = "Edited by hand."
        elif change.new is None:
            note = "The new cell is empty."
        elif change.old is not None and change.field[0] in ("person", "exclusion"):
            note = "The study says otherwise."
        elif change.old is not None and not self._study.knows_hand_edits:
            note = "It may have been edited by hand, which earlier versions did not record."
        else:
            return self._warned(own, change)
        return self._warned(own, replace(change, kind="conflict", note=note))

    def _warned(self, own: Patient, change: Change) -> Change:
        inputs = [("person", ""), *(("attribute", n) for n in self._study.settings.attributes)]
        for first, second in self._study.predictions_for(own.id):
            if second not in own.visits and change.field in (("visit", first), *inputs):
                warning = "It outdates the saved prediction, unless the outcome arrives too."
                return replace(change, note=f"{change.note} {warning}".strip())
        return change


def _is_same(old: Visit | None, new: Visit) -> bool:
    """Whether `new` brings nothing that `old` lacks."""
    if old is None or (new.surface and _scan(old) != _scan(new)):
        return False
    if new.confirmed and not old.confirmed:
        return False
    # Two proposals for one scan are as good as each other.
    return _is_same_curve(old, new) or bool(new.surface and not old.confirmed)


def _length(visit: Visit) -> int:
    return round(visit.curve.span / _SAME_CURVE)


def _scan(visit: Visit) -> object:
    return getattr(visit.surface, "checksum", visit.surface)


def _is_same_curve(old: Visit, new: Visit) -> bool:
    """But for the levelling and turn that pairing with a scan gives it."""
    a, b = old.curve.points, new.curve.points
    if a.shape != b.shape:
        return False
    if old.surface or new.surface:
        left, _, right = np.linalg.svd(a.T @ b)
        a = a @ (left * (1, 1, np.linalg.det(left @ right))) @ right
    return bool(np.abs(a - b).max() < _SAME_CURVE)


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and isnan(value)


def _text(value: Patient | Visit | date | Attribute) -> str:
    if isinstance(value, Patient):
        return ", ".join(map(stage_words, in_order(value.visits)))
    if isinstance(value, Visit):
        file = getattr(value.surface, "path", None)
        parts = [file.name if file else "a trunk" if value.surface else "a curve"]
        parts += [_text(value.date), "" if value.confirmed else "unconfirmed"]
        return ", ".join(filter(None, parts))
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
