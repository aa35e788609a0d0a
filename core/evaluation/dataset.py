"""A cohort as arrays, and the digest of them by which a stale result is known."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from ..geometry.skin import COLUMNS, ROWS
from ..learn.svd import Components
from ..model.arrays import Floats, Ints
from ..model.cohort import Attribute, Case, Cohort, Visit
from ..model.curve import Curve, resample
from ..model.errors import InputError
from ..outcomes.curve import CurveOutcome, spans
from ..outcomes.outcome import Outcome, observe
from ..outcomes.surface import SURFACE
from .repeats import Outlines, are_repeats, group_rows, outlines_of, recordings_of
from .settings import Settings

_SKIN_COMPONENTS = 8

# Gives a visit's radii, if it has any.
SkinReader = Callable[[Visit], Floats | None]
_read_skin: SkinReader = partial(observe, SURFACE)


def stack_curves(curves: Sequence[Curve], points: int) -> Floats:
    """(curves, points, 3) in mm, each resampled evenly along its arc."""
    stacked = np.empty((len(curves), points, 3))
    sizes = np.array([len(curve.points) for curve in curves])
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size).tolist()
        stacked[rows] = resample(np.array([curves[row].points for row in rows]), points)
    return stacked


def stack_skins(cases: Sequence[Case], read: SkinReader) -> Floats:
    """(cases, rows x columns): the radii at each earlier visit, NaN where there are none."""
    stacked = np.full((len(cases), ROWS * COLUMNS), np.nan)
    for row, case in enumerate(cases):
        if (radii := read(case.before)) is not None:
            stacked[row] = radii.ravel()
    return stacked


@dataclass(frozen=True, eq=False)
class CaseArrays:
    """What is known of some patients before surgery, a row each."""

    ids: tuple[str, ...]
    # The patient's name, then the digests of the case's curves and scans.
    identifiers: tuple[tuple[str, ...], ...]
    before: Floats
    # Only the attributes that were declared as inputs.
    attributes: Mapping[str, tuple[Attribute, ...]]
    # What is predicted, its observation at the earlier visit, and the estimator's view of that.
    outcome: Outcome
    observed: Floats
    inputs: Floats
    # The earlier scans' radii, if the settings make them an input of the curve.
    skins: Floats | None

    @staticmethod
    def of_cases(
        cases: Sequence[Case], settings: Settings, read: SkinReader = _read_skin
    ) -> "CaseArrays":
        outcome = CurveOutcome(settings.points, settings.registration)
        before = stack_curves([case.before.curve for case in cases], settings.points)
        return CaseArrays(
            ids=tuple(case.id for case in cases),
            identifiers=tuple((case.patient or case.id, *recordings_of(case)) for case in cases),
            before=before,
            attributes={
                name: tuple(_as_input(case.attributes.get(name)) for case in cases)
                for name in settings.attributes
            },
            outcome=outcome,
            observed=before,
            inputs=outcome.inputs(before, [case.before for case in cases]),
            skins=stack_skins(cases, read) if settings.surface_input else None,
        )

    def observing(self, outcome: Outcome, observed: Floats, visits: Sequence[Visit]) -> Self:
        """The same patients, for a further outcome that was `observed` at these earlier visits."""
        inputs = outcome.inputs(observed, visits) if len(self) else np.empty((0, 0))
        plain = replace(self, attributes={}, skins=None)
        return replace(plain, outcome=outcome, observed=observed, inputs=inputs)

    def __getstate__(self) -> dict[str, object]:
        """A copy: another thread may cache a property while this is on its way to a worker."""
        return dict(vars(self))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def points(self) -> int:
        return int(self.before.shape[1])

    @property
    def curve_points(self) -> int | None:
        """`points`, if the inputs and the targets are curves."""
        return self.points if isinstance(self.outcome, CurveOutcome) else None

    @cached_property
    def input_components(self) -> Components | None:
        count = self.outcome.components
        return Components.of(self.inputs, count) if count else None

    @cached_property
    def skin_components(self) -> Components | None:
        return None if self.skins is None else Components.of(self.skins, _SKIN_COMPONENTS)

    @cached_property
    def spans(self) -> Floats:
        """(cases,): each curve's straight distance from L5 to C7, in mm."""
        return spans(self.before)

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each case's row, by its ID."""
        return {case_id: row for row, case_id in enumerate(self.ids)}

    @cached_property
    def numbers(self) -> dict[str, Floats]:
        """Each input attribute, with NaN for text and for a missing value."""
        return {
            name: np.array([value if isinstance(value, float) else np.nan for value in values])
            for name, values in self.attributes.items()
        }

    @cached_property
    def outlines(self) -> Outlines:
        return outlines_of(self.before)

    @cached_property
    def groups(self) -> Ints:
        """A number for each row, shared by the rows that must share a fold."""
        return group_rows(self.outlines, self.identifiers)

    def repeats_of(self, outline: Outlines) -> Ints:
        """The rows whose curve is a repeat of the one with this outline."""
        return np.flatnonzero(are_repeats(self.outlines, outline))

    def rows_with(self, identifiers: Iterable[str]) -> list[int]:
        return [self._row_of[name] for name in identifiers if name in self._row_of]

    @cached_property
    def _row_of(self) -> dict[str, int]:
        """One row for each identifier: any others are in its group."""
        return {name: row for row, own in enumerate(self.identifiers) for name in own}

    def decode(self, vectors: Floats) -> Floats:
        """(cases, outputs) vectors as observations: curves are (cases, points, 3) in mm."""
        return self.outcome.decode(vectors, self.observed)

    def subset(self, rows: Ints) -> Self:
        picked, before = rows.tolist(), self.before[rows]
        return replace(
            self,
            ids=tuple(self.ids[row] for row in picked),
            identifiers=tuple(self.identifiers[row] for row in picked),
            before=before,
            observed=before if self.observed is self.before else self.observed[rows],
            inputs=self.inputs[rows],
            skins=None if self.skins is None else self.skins[rows],
            attributes={
                name: tuple(values[row] for row in picked)
                for name, values in self.attributes.items()
            },
        )


@dataclass(frozen=True, eq=False)
class Dataset(CaseArrays):
    """Past patients as arrays, a row for each of `ids`.

    `before` and `after` are curves, (cases, points, 3) in mm. `inputs` and `outcomes` are the
    vectors that estimators see, (cases, 3 * points) in spans. `groups` numbers the patients.
    """

    # The outcome's observation at the later visit.
    after: Floats

    @staticmethod
    def of(
        cohort: Cohort, settings: Settings | None = None, read: SkinReader = _read_skin
    ) -> "Dataset":
        """The training cases of `cohort`, resampled and registered as `settings` say."""
        settings = settings or Settings()
        require_kind(cohort, Cohort, "load_cohort gives one")
        require_kind(settings, Settings, "Settings(folds=5) is one")
        require_attributes(cohort, settings.attributes)
        backs = CaseArrays.of_cases(cohort.training, settings, read)
        outcomes = [case.after.curve for case in cohort.training if case.after]
        return Dataset(**vars(backs), after=stack_curves(outcomes, settings.points))

    @cached_property
    def outcomes(self) -> Floats:
        """(cases, targets). What a visit does not show takes the mean of these rows."""
        vectors = self.outcome.encode(self.after, self.observed)
        return imputed(vectors, vectors)

    @cached_property
    def outcome_components(self) -> Components | None:
        count = self.outcome.components
        return Components.of(self.outcomes, count) if count else None

    @cached_property
    def targets(self) -> Floats:
        """What an estimator is given to learn."""
        reduction = self.outcome_components
        return reduction.scores(self.outcomes) if reduction else self.outcomes

    def subset(self, rows: Ints) -> Self:
        """The cases at these row numbers."""
        return replace(super().subset(rows), after=self.after[rows])


def imputed(values: Floats, training: Floats) -> Floats:
    """`values` with each NaN replaced by the mean of its column in `training`."""
    if not (missing := np.isnan(values)).any():
        return values
    known = np.maximum((~np.isnan(training)).sum(axis=0), 1)
    return np.where(missing, np.nansum(training, axis=0) / known, values)


def _as_input(value: Attribute) -> Attribute:
    """Text in any letter case is one category, and NaN is a missing number."""
    if isinstance(value, str):
        return value.strip().casefold() or None
    return float(value) if value is not None and math.isfinite(value) else None


def require_kind(value: object, kind: type, source: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"Expected {kind.__name__}, and got {type(value).__name__}.", f"{source}.")


def require_attributes(cohort: Cohort, names: Sequence[str]) -> None:
    for name in names:
        if name not in cohort.attribute_names:
            known = ", ".join(cohort.attribute_names) or "none"
            raise InputError(f"There is no attribute '{name}'.", f"This cohort has: {known}.")


def fingerprint(cases: Iterable[Case], settings: Settings, label: str | None = None) -> str:
    """A digest of all that a result depends on, by which a stale result is known."""
    # Stored studies hold these digests: changing what goes in makes all of their results stale.
    names = [*settings.attributes, *([label] if label else [])]
    rows = [
        (
            case.id,
            case.patient,
            case.before.curve.digest,
            case.after.curve.digest if case.after and not label else None,
            [_plain(case.attributes.get(name)) for name in names] if names else (),
            *(
                [case.before.recordings, bool(case.before.surface)]
                if settings.surface_input
                else ()
            ),
        )
        for case in cases
    ]
    folds = settings.fold_count(len(rows))
    shared = [settings.points, settings.registration, folds, settings.seed, names]
    return hashlib.sha256(json.dumps([shared, rows]).encode()).hexdigest()


def _plain(value: str | float | None) -> str | float | None:
    return float(value) if isinstance(value, int | np.number) else value
