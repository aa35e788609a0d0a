"""Predictions for one patient at a time, whether in the cohort or new."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from ..evaluation.dataset import Backs, require_kind
from ..evaluation.features import missing_value_notes
from ..evaluation.fitting import Model
from ..evaluation.novelty import NEARLY_ALL
from ..evaluation.ranges import cases_needed
from ..evaluation.repeats import turned_like
from ..model.arrays import Bools, Floats
from ..model.cohort import Case
from ..model.curve import Curve
from ..model.errors import InputError
from ..model.prediction import Prediction
from .hump import HumpForecaster
from .study import PAPER_METHOD, RECOMMENDED_METHOD, Study
from .track_record import TrackRecord


@dataclass(frozen=True)
class Neighbour:
    case_id: str
    distance: float
    # As near as nearly all members of the cohort are to their own nearest.
    close: bool


@dataclass(frozen=True, eq=False)
class Standing:
    """How a patient relates to the training cases."""

    backs: Backs
    # The training row that holds this very curve, if any.
    row: int | None
    # Marks the training cases that are other people: all that this patient may learn from.
    strangers: Bools


class Forecaster:
    """Answers from a study's current results. It caches, so keep it as long as the study."""

    def __init__(self, study: Study) -> None:
        require_kind(study, Study, "train(Study(cohort)) gives one")
        self.study = study
        self.hump = HumpForecaster(study)
        self._records: dict[str, TrackRecord] = {}
        self._models: dict[str, Model] = {}
        self._last_refit: tuple[tuple[str, bytes], Model] | None = None

    def predict(self, case: Case, key: str | None = None, *, tube: bool = True) -> Prediction:
        """With the method `key`, or else the recommended one. The outcome is never learned from.

        `tube=False` leaves out the one step whose time grows with the cohort.
        """
        study, key = self.study, key or self.default_key
        record, standing, novelty = self._record(key), self._standing(case), study.basis.novelty
        if standing.row is None:
            points = standing.backs.curves(self._model(key, standing).predict(standing.backs))[0]
            unusual = novelty.is_unusual(standing.backs, 0, standing.strangers)
        else:
            outlines = study.dataset.outlines[standing.row], standing.backs.outlines[0]
            points = turned_like(record.curves[standing.row], *outlines)
            unusual = novelty.is_member_unusual(standing.row)
        curve = Curve(points).starting_at(case.before.curve.l5)
        radius = record.radius(standing.strangers) if tube else None
        change, hump_range = self.hump.predict(case, standing.row, standing.strangers)
        notes = [self._too_small_note] if tube and radius is None else []
        row = standing.row
        used = standing.backs if row is None else study.dataset.subset(np.array([row]))
        notes += missing_value_notes(used, study.dataset)
        return Prediction(
            curve=curve,
            radius=None if radius is None else radius * case.before.curve.span,
            coverage=study.settings.coverage,
            ranges=record.ranges(curve.points, standing.strangers) | hump_range,
            method=study.method(key).label,
            accuracy=record.accuracy,
            held_out=not standing.strangers.all(),
            unusual=unusual,
            rotation_change=change,
            notes=tuple(notes),
            made_on=date.today(),
        )

    def similar(self, case: Case, key: str | None = None) -> list[Neighbour]:
        """Past patients, nearest first, under the method `key` or else the learned metric."""
        key = key or self.metric_key
        if key is None:
            return []
        held_out, standing = self._record(key).evaluation.results[key], self._standing(case)
        if not held_out.neighbours.shape[1]:
            return []
        if standing.row is None:
            found = self._model(key, standing).distances(standing.backs)
            assert found is not None
            order = np.argsort(found[0], kind="stable")[: held_out.neighbours.shape[1] + 1]
            rows, distances = np.flatnonzero(standing.strangers)[order], found[0, order]
        else:
            rows, distances = held_out.neighbours[standing.row], held_out.distances[standing.row]
        usual = np.quantile(held_out.distances[:, 0], NEARLY_ALL)
        return [
            Neighbour(self.study.dataset.ids[row], distance, bool(distance <= usual))
            for row, distance in zip(rows.tolist(), distances.tolist(), strict=True)
            if row >= 0
        ]

    @property
    def default_key(self) -> str:
        entry = self.study.first_of_kind(RECOMMENDED_METHOD)
        if entry is None and not self.study.methods:
            raise InputError("The study has no methods.", "Add one, and train it.")
        return (entry or self.study.methods[0]).key

    @property
    def metric_key(self) -> str | None:
        """The learned metric if its result is current, or else kriging, which holds one."""
        entries = map(self.study.first_of_kind, (PAPER_METHOD, RECOMMENDED_METHOD))
        return next((each.key for each in entries if each and self.study.result(each.key)), None)

    def _standing(self, case: Case) -> Standing:
        require_kind(case, Case, "load_case gives one, and so does cohort[ID]")
        cohort, dataset = self.study.cohort, self.study.dataset
        backs = Backs.of_cases([case], self.study.settings)
        own = self._rows.get(case.id)
        if own is not None and cohort[case.id] is case:
            return Standing(backs, own, dataset.groups != dataset.groups[own])
        name, *recordings = backs.marks[0]
        if name in cohort and not dataset.rows_marked([name]):
            name = cohort[name].patient or name
        repeats = dataset.repeats_of(backs.outlines[0]).tolist()
        related = set(dataset.groups[[*repeats, *dataset.rows_marked([name, *recordings])]])
        # A held-out prediction serves only if its fold left out all who are related, and it was
        # made from the attributes that are given here.
        alike = [
            row
            for row in repeats
            if len(related) == 1
            and all(v in (None, dataset.attributes[n][row]) for n, (v,) in backs.attributes.items())
        ]
        row = own if own in alike else next(iter(alike), None)
        return Standing(backs, row, ~np.isin(dataset.groups, list(related)))

    def _record(self, key: str) -> TrackRecord:
        if self.study.result(key) is None:
            label = self.study.method(key).label
            raise InputError(f"{label} has no current result.", "Train the study first.")
        return self._records.setdefault(key, TrackRecord(self.study.evaluation, key))

    def _model(self, key: str, standing: Standing) -> Model:
        spec, dataset = self.study.method(key).spec, self.study.dataset
        if not standing.strangers.all():
            # Another visit of a cohort member: the stored fit has seen this patient's outcome.
            # A prediction and its similar patients are asked for together, so the last is kept.
            asked, last = (key, standing.strangers.tobytes()), self._last_refit
            if last is None or last[0] != asked:
                others = dataset.subset(np.flatnonzero(standing.strangers))
                last = self._last_refit = asked, Model.fit(spec, others)
            return last[1]
        if key not in self._models:
            self._models[key] = Model.restore(spec, dataset, self.study.results[key].state)
        return self._models[key]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {case_id: row for row, case_id in enumerate(self.study.dataset.ids)}

    @property
    def _too_small_note(self) -> str:
        coverage = self.study.settings.coverage
        return (
            f"The cohort is too small for a {coverage:.0%} range: "
            f"that needs {cases_needed(coverage)} other patients."
        )


def error_mm(case: Case, prediction: Prediction) -> float | None:
    """The RMS distance from the predicted to the true curve, from a shared L5."""
    if case.after is None:
        return None
    predicted: Floats = prediction.curve.points
    true = case.after.curve.starting_at(predicted[0]).resampled(len(predicted))
    return float(np.sqrt(((predicted - true) ** 2).sum(axis=1).mean()))
