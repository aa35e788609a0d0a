"""The patients that a source lists, before any of their curves is placed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from ..io.curves.reading import RawCurve
from ..io.declarations import Declared
from ..io.words import listed
from ..model.cohort import Attribute, Cohort
from ..model.errors import MAX_CASES, InputError
from ..model.frame import Frame
from ..model.stages import Task, in_order, stage_days, stage_key
from .imported import ImportedVisit
from .inspection import VisitFiles
from .options import ImportOptions, stages_advice
from .problems import Caution, ImportProblem

BEFORE, AFTER = "before", "after"


@dataclass(eq=False, slots=True)
class Entry:
    """One patient. Visits are keyed by their stages' labels."""

    id: str
    files: dict[str, VisitFiles] = field(default_factory=dict)
    curves: dict[str, RawCurve] = field(default_factory=dict)
    dates: dict[str, date] = field(default_factory=dict)
    surgery: date | None = None
    attributes: dict[str, Attribute] = field(default_factory=dict)
    patient: str = ""
    exclusion: str | None = None
    problems: list[ImportProblem] = field(default_factory=list)
    # The task's stages, if the patient is a case of it. A fault at another costs only that visit.
    needed: tuple[str, ...] = ()

    @property
    def blocked(self) -> bool:
        return bool(self.problems) and any(map(self.is_blocked_by, self.problems))

    def is_blocked_by(self, problem: ImportProblem) -> bool:
        return problem.blocks and problem.stage in (None, *self.needed)

    def can_use(self, stage: str) -> bool:
        return not self.problems or not (
            self.blocked or any(p.blocks and p.stage == stage for p in self.problems)
        )

    def add_problem(self, problem: ImportProblem, stage: str) -> None:
        """Record a problem with one visit's curve."""
        cause = f"{problem.cause.removesuffix('.')} (stage '{stage}')."
        file = self.files[stage].curve
        self.problems.append(replace(problem, cause=cause, file=file, stage=stage))


# A patient and the stage of one of their visits.
Slot = tuple[Entry, str]


@dataclass(eq=False)
class Listing:
    kind: str
    name: str
    entries: list[Entry] = field(default_factory=list)
    # Those that concern no one patient.
    problems: list[ImportProblem] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    frames: Counter[Frame] = field(default_factory=Counter)
    identifying_columns: list[str] = field(default_factory=list)
    date_columns: list[str] = field(default_factory=list)
    # Each stage's label, and the source's own first spelling of it.
    stages: dict[str, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    synthetic: bool = False
    # A manifest's own declaration, which holds for those of its files that make none.
    declared: Declared = field(default_factory=Declared)
    # What came of each surface, by ID, stage and its curve's frame: another task reads none again.
    scans: dict[tuple[str, str, Frame | None], ImportedVisit | ImportProblem] = field(
        default_factory=dict
    )
    # The first few surfaces' frames, each with the turn that would make it a standing back.
    turns: list[tuple[Frame, str | None]] = field(default_factory=list)

    def add_stages(self, found: Sequence[str], options: ImportOptions) -> dict[str, str]:
        """Note the stages that the source has. Returns the label for each spelling."""
        labels = {stage_key(stage): stage for stage in options.known_stages}
        labels |= {"pre": BEFORE, "post": AFTER}
        named = {stage: labels.setdefault(stage_key(stage), stage) for stage in found}
        for spelling, label in named.items():
            self.stages.setdefault(label, spelling)
        return named

    def copy(self) -> "Listing":
        """One that the checks of a task can add to."""
        return replace(
            self,
            entries=[
                Entry(
                    e.id,
                    e.files,
                    e.curves,
                    e.dates,
                    e.surgery,
                    e.attributes,
                    e.patient,
                    e.exclusion,
                    [*e.problems],
                )
                for e in self.entries
            ],
            problems=[*self.problems],
            assumptions=[*self.assumptions],
            frames=Counter(),
        )

    def stage_order(self) -> tuple[str, ...]:
        """Earliest first. Dates settle only what the names leave open, as they may be wrong."""
        order = in_order(self.stages, [entry.dates for entry in self.entries if entry.dates])
        for later in ([stage for stage in order if stage_days(stage) is not None], [AFTER]):
            named = [stage for stage in order if stage in (BEFORE, *later)]
            moved = dict(zip(named, in_order(named), strict=True))
            order = tuple(moved.get(stage, stage) for stage in order)
        return order

    def task_for_joining(self, order: Sequence[str], cohort: Cohort) -> Task | None:
        """The cohort's own, as far as anybody here has its first stage. None with no patients."""
        labels = {stage_key(stage): stage for stage in order}
        own = [labels.get(stage_key(stage), stage) for stage in cohort.stages]
        held = {stage for entry in self.entries for stage in entry.files}
        first = next((stage for stage in (own[0], *order) if stage in held), None)
        return (first, own[own[1] != first]) if first else None

    def choose_task(self, order: Sequence[str], given: Sequence[str] | None) -> Task | None:
        """The `given` stages, or else the likeliest. None, with a problem, if there are no two."""
        labels = {stage_key(stage): stage for stage in order}
        first, second = (labels.get(stage_key(stage)) for stage in given or ("pre", "post"))
        if not given and list(order) == [BEFORE]:
            return BEFORE, AFTER
        counts = Counter(stage for entry in self.entries for stage in entry.files)
        is_guess = not (given or (first and second))
        if is_guess and len(counts) > 1:
            # A stage that one patient has among many may be a slip of the keyboard.
            common = [stage for stage in order if counts[stage] > (len(self.entries) > 2)]
            first = first or (common or order)[0]
            others = [stage for stage in order if stage != first]
            second = max(reversed(others), key=counts.__getitem__)
        if first is None or second is None:
            found = list(self.stages.values())
            wanted = " and ".join(given or ("pre", "post"))
            cause = f"It needs the stages {wanted}, and has {listed(found, 10) or 'none'}."
            self.problems.append(ImportProblem("stages", cause, stages_advice(*found[:2])))
            return None
        if is_guess or (len(order) > 2 and not given):
            taken = (
                f"The task is taken as '{first}' to '{second}', of the stages {listed(order, 10)}."
            )
            self.assumptions.append(taken if first == BEFORE else Caution(taken))
        return first, second


class TooManyCases(InputError):
    """The source is over the limit on cases."""


def refuse_too_many(count: int, source: Path) -> None:
    if count > MAX_CASES:
        raise TooManyCases(
            f"It has {count:,} cases, and the limit is {MAX_CASES:,}.", "Split the cohort.", source
        )
