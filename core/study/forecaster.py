"""Predictions for one patient at a time, whether in the cohort or new."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np

from ..evaluation.calibration import Bias, Calibration, measure_bias
from ..evaluation.dataset import CaseArrays, Dataset, require_kind
from ..evaluation.fitting import Model, attribute_notes, fit_in_worker, require_plausible
from ..evaluation.novelty import NEARLY_ALL
from ..evaluation.ranges import cases_needed
from ..evaluation.repeats import turned_like
from ..evaluation.workers import REFIT_POOL, run_tasks
from ..geometry.measures import Measure
from ..learn.method import Method
from ..learn.registry import METHODS
from ..model.arrays import Bools, Floats
from ..model.cohort import Case, Visit
from ..model.curve import Curve
from ..model.errors import InputError
from ..model.prediction import Estimate, Prediction
from ..model.surface import Surface
from ..outcomes import OUTCOMES
from ..outcomes.outcome import Outcome, observe
from ..outcomes.surface import SURFACE
from ..runtime.progress import Progress, silent
from .predicted_surface import predicted_surface
from .repeat_scans import measures_of
from .results import Result, result_key, surface_key
from .study import NO_CHANGE, PAPER_METHOD, RECOMMENDED_METHOD, Study
from .surface_records import visit_key

# Format 1 stored no bias, so it is measured when one of its results is first used.
_LATE_BIAS: WeakKeyDictionary[Result, Bias] = WeakKeyDictionary()
_TOO_FEW_SCANS = (
    "The predicted back follows the curve by geometry alone: learning how the skin changes takes "
    f"{SURFACE.least_patients} patients scanned at both stages."
)


@dataclass(frozen=True)
class Neighbour:
    case_id: str
    distance: float
    # As near as nearly all members of the cohort are to their own nearest.
    close: bool


@dataclass(frozen=True, eq=False)
class _Query:
    """One patient, and how that patient relates to a dataset's rows."""

    backs: CaseArrays
    # The row that holds this very curve, if any.
    row: int | None
    # Marks the rows that are other people: all that this patient may learn from.
    train_mask: Bools


class Forecaster:
    """Answers from a study's current results. It caches, so keep it as long as the study."""

    def __init__(self, study: Study) -> None:
        require_kind(study, Study, "train(Study(cohort)) gives one")
        self.study = study
        self._observed: dict[tuple[str, str], Floats] = {}
        self._calibrations: dict[str, Calibration] = {}
        self._models: dict[str, Model] = {}
        self._refits: dict[str, tuple[object, tuple[Floats, Floats | None]]] = {}

    def predict(
        self, case: Case, key: str | None = None, *, tube: bool = True, progress: Progress = silent
    ) -> Prediction:
        """With the method `key`, or else the recommended one. The outcome is never learned from.

        `tube=False` leaves out the one step whose time grows with the cohort. `progress` is called
        while another visit of a cohort member is refitted. Raises the case's `refusal`.
        """
        require_kind(case, Case, "load_case gives one, and so does cohort[ID]")
        if waiting := case.before.refusal():
            raise waiting
        study, key = self.study, key or self.default_key
        calibration, query, novelty = self.calibration(key), self._query(case), study.novelty
        used = query.backs if query.row is None else study.dataset.subset(np.array([query.row]))
        require_plausible(used, study.dataset, query.train_mask)
        if query.row is None:
            points = query.backs.decode(self._answer(key, study.dataset, query, progress)[0])[0]
            unusual = novelty.is_unusual(query.backs, 0, query.train_mask)
        else:
            outlines = study.dataset.outlines[query.row], query.backs.outlines[0]
            points = turned_like(calibration.predicted[query.row], *outlines)
            unusual = novelty.is_member_unusual(query.row)
        curve = Curve(points).starting_at(case.before.curve.l5)
        estimates, vectors = calibration.estimates(curve.points, query.train_mask), {}
        method = study.method(key)
        # Until a method is trained on surfaces, the cohort's mean change stands in.
        skin = surface_key(method) if study.result(surface_key(method)) else result_key(SURFACE)
        for outcome in OUTCOMES.values():
            if outcome is SURFACE and method.name == NO_CHANGE:
                continue
            own = skin if outcome is SURFACE else result_key(outcome)
            if found := self._further(outcome, own, case, query, progress):
                vectors[outcome.key] = found[0]
                estimates |= found[1]
        radius = calibration.radius(query.train_mask) if tube else None
        notes = [self._too_small_note] if tube and radius is None else []
        notes += attribute_notes(used, study.dataset, query.train_mask)
        skin_method = method.label if method.name == NO_CHANGE else ""
        if SURFACE.key in vectors:
            skin_method = (
                method.label if skin == surface_key(method) else METHODS[SURFACE.method].label
            )
        elif case.before.surface and not skin_method and study.lacks_scans:
            notes.append(_TOO_FEW_SCANS)
        return Prediction(
            curve=curve,
            radius=None if radius is None else radius * case.before.curve.span,
            coverage=study.settings.coverage,
            estimates=estimates,
            vectors=vectors,
            method=method.label,
            accuracy=calibration.accuracy,
            held_out=not query.train_mask.all(),
            unusual=unusual,
            notes=(*notes, *filter(None, [self.baseline_note(key)])),
            made_on=date.today(),
            surface_method=skin_method,
        )

    def surface(self, case: Case, curve: Curve | None = None, *, key: str | None = None) -> Surface:
        """The predicted back: the case's own scan with its vertices moved, in its frame, mm.

        `key` is as in `predict`. With a `curve`, it is the back that goes with that curve, whose
        L5 is put on the scan's. The case's outcome is never learned from.
        """
        if curve is not None:
            require_kind(curve, Curve, "Curve(points) makes one. Name a method as in key='ridge'")
        return predicted_surface(case, self.predict(case, key, tube=False), curve)

    def uncertainty(self, case: Case, key: str | None = None) -> Floats:
        """(rows, columns) of the skin's grid: how far the true skin may lie from `surface`, mm.

        At each point, other patients' held-out errors stayed within it as often as the study's
        coverage says. NaN where too few of them have skin.
        """
        found, train_mask = self.study.surface_evaluation, self._query(case).train_mask
        others = train_mask[[self.study.dataset.rows[each] for each in found.dataset.ids]]
        return found.uncertainty(key or self.default_key, others)

    def refusal(self, case: Case) -> InputError | None:
        """Why `predict` would refuse this case's curve or input attributes, if it would."""
        if case.before.waits:
            return case.before.refusal()
        if self.study.settings.attributes and self.study.cohort.training:
            query = self._query(case)
            try:
                require_plausible(query.backs, self.study.dataset, query.train_mask)
            except InputError as error:
                return error
        return None

    def baseline_note(self, key: str) -> str:
        """A warning, where the method does not clearly beat `mean` and `no-change` here."""
        calibration, method = self.calibration(key), self.study.method(key)
        if method.name in ("mean", NO_CHANGE):
            return f"{method.label} is a baseline: it is there to compare other methods with."
        if calibration.unbeaten is None:
            return ""
        (baseline, error), own = calibration.unbeaten, calibration.accuracy.rmse_mm
        verdict = "is not clearly better" if round(own, 1) < round(error, 1) else "does no better"
        return (
            f"In this cohort {method.label} {verdict} than {baseline}: "
            f"it is off by {own:.1f} mm, against {error:.1f}."
        )

    def similar(self, case: Case, key: str | None = None) -> list[Neighbour]:
        """Past patients, nearest first, under the method `key` or else the learned metric."""
        key = key or self.metric_key
        if key is None or case.before.waits:
            return []
        held_out, query = self._result(key).held_out, self._query(case)
        if not held_out.neighbours.shape[1]:
            return []
        if query.row is None:
            found = self._answer(key, self.study.dataset, query)[1]
            assert found is not None
            order = np.argsort(found[0], kind="stable")[: held_out.neighbours.shape[1] + 1]
            rows, distances = np.flatnonzero(query.train_mask)[order], found[0, order]
        else:
            rows, distances = held_out.neighbours[query.row], held_out.distances[query.row]
        usual = np.quantile(held_out.distances[:, 0], NEARLY_ALL)
        return [
            Neighbour(self.study.dataset.ids[row], distance, bool(distance <= usual))
            for row, distance in zip(rows.tolist(), distances.tolist(), strict=True)
            if row >= 0
        ]

    def observed(self, outcome: Outcome, visit: Visit | None) -> Floats | None:
        """What a visit shows of an outcome, if anything. This may read its surface, once."""
        if visit is None:
            return None
        name = visit_key(visit, outcome)
        found = self._observed.get((outcome.key, name), self.study.observed(outcome).get(name))
        if found is None and (found := observe(outcome, visit)) is not None:
            self._observed[outcome.key, name] = found
        return found

    def calibration(self, key: str, outcome: Outcome | None = None) -> Calibration:
        """Of the method `key`, or of the further `outcome` whose result has that key."""
        if key not in self._calibrations:
            study, result = self.study, self._result(key)
            dataset = (
                study.dataset_for(outcome, study.observed(outcome)) if outcome else study.dataset
            )
            bias = _LATE_BIAS.get(result, result.bias)
            if bias is None:
                bias = _LATE_BIAS[result] = measure_bias(dataset, study.method(key).spec)
            predictions = result.held_out.predictions
            if outcome:
                predictions = predictions[[study.dataset.rows[each] for each in dataset.ids]]
                predictions = predictions.astype(float)
            self._calibrations[key] = Calibration(dataset, study.settings, predictions, bias)
        return self._calibrations[key]

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """Every measure by its key, with this study's smallest detectable change."""
        return measures_of(self.study.cohort)

    @property
    def default_key(self) -> str:
        if (entry := self.study.default_method) is None:
            raise InputError("The study has no methods.", "Add one, and train it.")
        return entry.key

    @property
    def metric_key(self) -> str | None:
        """The learned metric if its result is current, or else kriging, which holds one."""
        entries = map(self.study.first_of_kind, (PAPER_METHOD, RECOMMENDED_METHOD))
        return next((each.key for each in entries if each and self.study.result(each.key)), None)

    def _query(self, case: Case) -> _Query:
        require_kind(case, Case, "load_case gives one, and so does cohort[ID]")
        cohort, dataset = self.study.cohort, self.study.dataset
        backs = CaseArrays.of_cases([case], self.study.settings, partial(self.observed, SURFACE))
        own = dataset.rows.get(case.id)
        if own is not None and cohort[case.id] is case:
            return _Query(backs, own, dataset.groups != dataset.groups[own])
        name, *recordings = backs.identifiers[0]
        if name in cohort and not dataset.rows_with([name]):
            name = cohort[name].patient or name
        repeats = dataset.repeats_of(backs.outlines[0]).tolist()
        related = set(dataset.groups[[*repeats, *dataset.rows_with([name, *recordings])]])
        # A held-out prediction serves only if its fold left out all who are related, and it was
        # made from the attributes that are given here.
        alike = [
            row
            for row in repeats
            if len(related) == 1
            and all(v in (None, dataset.attributes[n][row]) for n, (v,) in backs.attributes.items())
        ]
        row = own if own in alike else next(iter(alike), None)
        return _Query(backs, row, ~np.isin(dataset.groups, list(related)))

    def _further(
        self, outcome: Outcome, key: str, case: Case, query: _Query, progress: Progress
    ) -> tuple[Floats, dict[str, Estimate]] | None:
        """A further outcome's vector and measures, if it was learned and this visit shows it."""
        whole, result = self.study.dataset, self.study.result(key)
        if result is None or not result.is_learned:
            return None
        if (before := self.observed(outcome, case.before)) is None:
            return None
        calibration = self.calibration(key, outcome)
        dataset = calibration.dataset
        backs = query.backs.observing(outcome, before[None], [case.before])
        train_mask = np.ones(len(dataset), dtype=bool)
        related = (whole.ids[row] for row in np.flatnonzero(~query.train_mask))
        train_mask[[dataset.rows[each] for each in related if each in dataset.rows]] = False
        if query.row is not None and whole.ids[query.row] in dataset.rows:
            vectors = calibration.predictions[[dataset.rows[whole.ids[query.row]]]]
        elif train_mask.sum() > 1:
            vectors = self._answer(key, dataset, _Query(backs, None, train_mask), progress)[0]
        else:
            return None
        return vectors[0], calibration.estimates(backs.decode(vectors)[0], train_mask)

    def _result(self, key: str) -> Result:
        if (result := self.study.result(key)) is None:
            label = self.study.method(key).label
            raise InputError(f"{label} has no current result.", "Train the study first.")
        return result

    def _answer(
        self, key: str, dataset: Dataset, query: _Query, progress: Progress = silent
    ) -> tuple[Floats, Floats | None]:
        """The predicted vector, and any distances to the rows that may be learned from."""
        spec, backs = self.study.method(key).spec, query.backs
        state = self._result(key).state
        if query.train_mask.all() and state:
            if key not in self._models:
                self._models[key] = Model.restore(spec, dataset, state)
            return self._models[key].predict(backs), self._models[key].distances(backs)
        # No fit is stored, or it has seen the outcome of another of this patient's visits.
        # A prediction and its similar patients are asked for together, so the last is kept.
        asked = backs.identifiers, backs.attributes, query.train_mask.tobytes()
        last = self._refits.get(key)
        if last is None or last[0] != asked:
            task = partial(_refit, spec, dataset.subset(np.flatnonzero(query.train_mask)), backs)
            (answer,) = run_tasks([task], progress, "Learning for this patient", pool=REFIT_POOL)
            last = self._refits[key] = asked, answer
        return last[1]

    @property
    def _too_small_note(self) -> str:
        coverage = self.study.settings.coverage
        return (
            f"The cohort is too small for a {coverage:.0%} range: "
            f"that needs {cases_needed(coverage)} other patients."
        )


def _refit(spec: Method, training: Dataset, backs: CaseArrays) -> tuple[Floats, Floats | None]:
    model, _ = fit_in_worker(spec, training)
    return model.predict(backs), model.distances(backs)


def error_mm(case: Case, prediction: Prediction) -> float | None:
    """The RMS distance from the predicted to the true curve, from a shared L5."""
    if case.after is None or case.waits:
        return None
    predicted: Floats = prediction.curve.points
    true = case.after.curve.starting_at(predicted[0]).resampled(len(predicted))
    return float(np.sqrt(((predicted - true) ** 2).sum(axis=1).mean()))
