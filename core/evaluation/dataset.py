"""A cohort as arrays."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..geometry.registration import Registration, spans, to_curves, to_vectors
from ..model.arrays import Floats, Ints
from ..model.cohort import Attribute, Case, Cohort
from ..model.curve import Curve
from ..model.errors import InputError
from ..model.resampling import resample
from .repeats import Outlines, are_repeats, group_rows, outlines_of, recordings_of
from .settings import Settings

_POINTS_AT_ONCE = 50_000


def stack_curves(curves: Sequence[Curve], points: int) -> Floats:
    stacked = np.empty((len(curves), points, 3))
    sizes = np.array([len(curve.points) for curve in curves])
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        batches = min(len(alike) * max(size, points) // _POINTS_AT_ONCE + 1, len(alike))
        for rows in np.array_split(alike, batches):
            stacked[rows] = resample(np.array([curves[row].points for row in rows]), points)
    return stacked


@dataclass(frozen=True, eq=False)
class Backs:
    """What is known of some patients before surgery, a row each."""

    ids: tuple[str, ...]
    # What tells whose back each is: the patient's name, then `recordings_of` the case.
    marks: tuple[tuple[str, ...], ...]
    before: Floats
    # Only the attributes that were declared as inputs.
    attributes: Mapping[str, tuple[Attribute, ...]]
    registration: Registration

    @staticmethod
    def of_cases(cases: Sequence[Case], settings: Settings) -> "Backs":
        return Backs(
            ids=tuple(case.id for case in cases),
            marks=tuple((case.patient or case.id, *recordings_of(case)) for case in cases),
            before=stack_curves([case.before.curve for case in cases], settings.points),
            attributes={
                name: tuple(_as_input(case.attributes.get(name)) for case in cases)
                for name in settings.attributes
            },
            registration=settings.registration,
        )

    def __getstate__(self) -> dict[str, object]:
        """A copy: another thread may cache a property while this is on its way to a worker."""
        return dict(vars(self))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def points(self) -> int:
        return int(self.before.shape[1])

    @cached_property
    def spans(self) -> Floats:
        return spans(self.before)

    @cached_property
    def inputs(self) -> Floats:
        return to_vectors(self.before, self.before, self.registration)

    @cached_property
    def outlines(self) -> Outlines:
        return outlines_of(self.before)

    @cached_property
    def groups(self) -> Ints:
        """A number for each row, shared by the rows that must share a fold."""
        return group_rows(self.outlines, self.marks)

    def repeats_of(self, outline: Outlines) -> Ints:
        """The rows that hold this very curve."""
        return np.flatnonzero(are_repeats(self.outlines, outline))

    def rows_marked(self, marks: Iterable[str]) -> list[int]:
        return [self._marked[mark] for mark in marks if mark in self._marked]

    @cached_property
    def _marked(self) -> dict[str, int]:
        """One row for each mark: any others are in its group."""
        return {mark: row for row, own in enumerate(self.marks) for mark in own}

    def curves(self, vectors: Floats) -> Floats:
        """A vector for each row, as a curve in mm that starts at that row's L5."""
        return to_curves(vectors, self.before, self.registration)

    def subset(self, rows: Ints) -> Self:
        picked = rows.tolist()
        return replace(
            self,
            ids=tuple(self.ids[row] for row in picked),
            marks=tuple(self.marks[row] for row in picked),
            before=self.before[rows],
            attributes={
                name: tuple(values[row] for row in picked)
                for name, values in self.attributes.items()
            },
        )


@dataclass(frozen=True, eq=False)
class Dataset(Backs):
    """Past patients: backs whose outcome is known."""

    after: Floats

    @staticmethod
    def of(cohort: Cohort, settings: Settings | None = None) -> "Dataset":
        settings = settings or Settings()
        require_kind(cohort, Cohort, "load_cohort gives one")
        require_kind(settings, Settings, "Settings(folds=5) is one")
        require_attributes(cohort, settings.attributes)
        backs = Backs.of_cases(cohort.training, settings)
        outcomes = [case.after.curve for case in cohort.training if case.after]
        return Dataset(**vars(backs), after=stack_curves(outcomes, settings.points))

    @cached_property
    def outcomes(self) -> Floats:
        return to_vectors(self.after, self.before, self.registration)

    def subset(self, rows: Ints) -> Self:
        return replace(super().subset(rows), after=self.after[rows])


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
