"""A cohort as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..geometry.registration import Registration, spans, to_curves, to_vectors
from ..model.arrays import Floats, Ints
from ..model.cohort import Attribute, Case, Cohort
from ..model.curve import Curve
from ..model.errors import InputError
from .settings import Settings

# Curves this close (RMS, from a shared L5) are one recording saved twice: a second scan of the
# same back differs by several mm through posture alone.
SAME_CURVE_MM = 0.5

# An edit to one case makes a new dataset, which should not resample all the others.
_resampled: WeakKeyDictionary[Curve, Floats] = WeakKeyDictionary()


def stack_curves(curves: Sequence[Curve], points: int) -> Floats:
    stacked = np.empty((len(curves), points, 3))
    for row, curve in enumerate(curves):
        known = _resampled.get(curve)
        if known is None or len(known) != points:
            known = _resampled[curve] = curve.resampled(points)
        stacked[row] = known
    return stacked


@dataclass(frozen=True, eq=False)
class Backs:
    """What is known of some patients before surgery, a row each."""

    ids: tuple[str, ...]
    patients: tuple[str, ...]
    before: Floats
    # Only the attributes that were declared as inputs.
    attributes: Mapping[str, tuple[Attribute, ...]]
    registration: Registration

    @staticmethod
    def of_cases(cases: Sequence[Case], settings: Settings) -> "Backs":
        return Backs(
            ids=tuple(case.id for case in cases),
            patients=tuple(case.patient or case.id for case in cases),
            before=stack_curves([case.before.curve for case in cases], settings.points),
            attributes={
                name: tuple(case.attributes.get(name) for case in cases)
                for name in settings.attributes
            },
            registration=settings.registration,
        )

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
    def groups(self) -> Ints:
        """A number for each row, shared by rows of one patient and by repeats of one curve."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components
        from scipy.spatial import KDTree

        first_row: dict[str, int] = {}
        same_name = [
            (row, first_row.setdefault(name, row)) for row, name in enumerate(self.patients)
        ]
        # No turn about the vertical changes a point's height or its distance from the plumb line.
        unturnable = np.hstack([np.abs(self._outlines[:, 0]), self._outlines[:, 1].real])
        near = KDTree(unturnable).query_pairs(SAME_CURVE_MM, output_type="ndarray")
        same_curve = near[_mismatch(*self._outlines[near.T]) <= SAME_CURVE_MM]
        links = np.vstack([same_name, same_curve]).T
        graph = coo_array((np.ones(links.shape[1]), links), shape=(len(self),) * 2)
        return np.asarray(connected_components(graph, directed=False)[1])

    @cached_property
    def _outlines(self) -> NDArray[np.complex128]:
        """(cases, 2, 8): x + iy, and z, of a few points, scaled so that a norm is an RMS in mm."""
        picks = np.linspace(0, self.points - 1, 9).round().astype(int)[1:]
        x, y, z = np.moveaxis(self.before[:, picks] - self.before[:, :1], -1, 0)
        return np.asarray(np.stack([x + 1j * y, z], axis=1) / np.sqrt(len(picks)))

    def repeats_of(self, others: "Backs", row: int) -> Ints:
        """The rows here that hold the same curve as `others` has in `row`."""
        return np.flatnonzero(_mismatch(self._outlines, others._outlines[row]) <= SAME_CURVE_MM)

    def turned_like(self, points: Floats, row: int, repeat: "Backs") -> Floats:
        """`points` turned about the vertical as `row` must be, to match `repeat`'s first row."""
        angle = np.angle(np.vdot(self._outlines[row, 0], repeat._outlines[0, 0]))
        flat = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * angle)
        return np.column_stack([flat.real, flat.imag, points[:, 2]])

    def curves(self, vectors: Floats) -> Floats:
        """A vector for each row, as a curve in mm that starts at that row's L5."""
        return to_curves(vectors, self.before, self.registration)

    def subset(self, rows: Ints) -> Self:
        picked = rows.tolist()
        return replace(
            self,
            ids=tuple(self.ids[row] for row in picked),
            patients=tuple(self.patients[row] for row in picked),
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
        require_attributes(cohort, settings.attributes)
        backs = Backs.of_cases(cohort.training, settings)
        outcomes = [case.after.curve for case in cohort.training if case.after]
        return Dataset(**vars(backs), after=stack_curves(outcomes, settings.points))

    @cached_property
    def outcomes(self) -> Floats:
        return to_vectors(self.after, self.before, self.registration)

    def subset(self, rows: Ints) -> Self:
        return replace(super().subset(rows), after=self.after[rows])


def _mismatch(first: NDArray[np.complex128], second: NDArray[np.complex128]) -> Floats:
    """RMS mm after the best turn about the vertical: import turns a curve that has a scan."""
    squares = (np.abs(first) ** 2 + np.abs(second) ** 2).sum(axis=(-1, -2))
    overlap = np.abs((first * second.conj()).sum(axis=-1)).sum(axis=-1)
    return np.asarray(np.sqrt(np.maximum(squares - 2 * overlap, 0)))


def require_attributes(cohort: Cohort, names: Sequence[str]) -> None:
    for name in names:
        if name not in cohort.attribute_names:
            known = ", ".join(cohort.attribute_names) or "none"
            raise InputError(f"There is no attribute '{name}'.", f"This cohort has: {known}.")
