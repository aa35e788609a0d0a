"""Patients, their visits, and a cohort of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from .curve import Curve
from .errors import InputError
from .frame import Frame
from .surface import SurfaceSource

# None is a missing value. A column holds numbers or text, never both.
Attribute = str | float | None
# The attribute that marks a case whose data are of another kind than its study's.
ORIGIN = "origin"


@dataclass(frozen=True, eq=False)
class Visit:
    """One patient's back on one day."""

    curve: Curve
    surface: SurfaceSource | None = None
    # False while C7 and L5 are the product's proposal that nobody has checked.
    confirmed: bool = True


@dataclass(frozen=True, eq=False)
class Case:
    id: str
    before: Visit
    after: Visit | None = None
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    # Cases that name the same patient share a fold. Empty means the case's own id.
    patient: str = ""
    # Why the case is kept out of training, if it is.
    exclusion: str | None = None

    @property
    def trains(self) -> bool:
        return self.after is not None and self.exclusion is None

    @property
    def is_stray(self) -> bool:
        """A synthetic case in a real cohort."""
        return self.attributes.get(ORIGIN) == "synthetic"


@dataclass(frozen=True)
class LeftOut:
    """A patient whose files could not be used at all."""

    id: str
    reason: str


@dataclass(frozen=True, eq=False)
class Cohort:
    cases: tuple[Case, ...]
    name: str = "Cohort"
    # The words that labels use for the two visits.
    stages: tuple[str, str] = ("before", "after")
    synthetic: bool = False
    # Sentences on the units and axes that were declared, given or inferred.
    assumptions: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    # The units and axes that its files were in, the commonest first, without any yaw.
    frames: tuple[Frame, ...] = ()

    def __post_init__(self) -> None:
        if len(self._positions) != len(self.cases):
            raise InputError("Two cases have the same ID.", "Give each case its own.")

    def __repr__(self) -> str:
        return f"Cohort({self.name!r}, {len(self)} {'synthetic ' * self.synthetic}cases)"

    def __len__(self) -> int:
        return len(self.cases)

    def __contains__(self, case_id: object) -> bool:
        return case_id in self._positions

    def __getitem__(self, case_id: str) -> Case:
        return self.cases[self.number(case_id) - 1]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {case.id: position for position, case in enumerate(self.cases)}

    @cached_property
    def training(self) -> tuple[Case, ...]:
        return tuple(case for case in self.cases if case.trains)

    @cached_property
    def learns_from_stray(self) -> bool:
        return any(case.is_stray for case in self.training)

    @property
    def is_generated(self) -> bool:
        return self.synthetic and not self.learns_from_stray

    @property
    def members(self) -> str:
        """What to call those whom a prediction is learned from."""
        return "synthetic patients" if self.synthetic else "past patients"

    @cached_property
    def attribute_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for case in self.cases for name in case.attributes))

    @cached_property
    def folded_names(self) -> frozenset[str]:
        """Every ID and patient name, in one letter case."""
        names = (name for case in self.cases for name in (case.id, case.patient))
        return frozenset(name.casefold() for name in names if name)

    def number(self, case_id: str) -> int:
        """The case's place in the cohort, from 1: what publications show in place of its ID."""
        if case_id not in self._positions:
            examples = ", ".join(case.id for case in self.cases[:3])
            raise InputError(f"There is no case '{case_id}'.", f"IDs here look like {examples}.")
        return self._positions[case_id] + 1

    def with_case(self, case: Case) -> "Cohort":
        """With this case in place of its namesake, or added at the end."""
        if case.id not in self:
            return replace(self, cases=(*self.cases, case))
        return replace(self, cases=tuple(case if c.id == case.id else c for c in self.cases))
