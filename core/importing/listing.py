"""The patients that a source lists, before any of their curves is placed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..io.curves.reading import RawCurve
from ..io.declarations import Declared
from ..io.words import listed, stage_key
from ..model.cohort import Attribute
from ..model.errors import MAX_CASES, InputError
from ..model.frame import Frame
from .inspection import VisitFiles
from .options import ImportOptions, stages_advice
from .problems import ImportProblem


@dataclass(eq=False, slots=True)
class Entry:
    """One patient. Visits are keyed 0 for before and 1 for after."""

    id: str
    files: dict[int, VisitFiles] = field(default_factory=dict)
    curves: dict[int, RawCurve] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    patient: str = ""
    problems: list[ImportProblem] = field(default_factory=list)

    @property
    def blocked(self) -> bool:
        return any(problem.blocks for problem in self.problems)

    def add_problem(self, problem: ImportProblem, visit: int, options: ImportOptions) -> None:
        """Record a problem with one visit's curve."""
        cause = f"{problem.cause.removesuffix('.')} (stage '{options.stage_labels[visit]}')."
        self.problems.append(replace(problem, cause=cause, file=self.files[visit].curve))


# A patient and one of their visits.
Slot = tuple[Entry, int]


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
    stages_found: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    synthetic: bool = False
    # A manifest's own declaration, which holds for those of its files that make none.
    declared: Declared = field(default_factory=Declared)

    def choose_stages(self, found: Sequence[str], options: ImportOptions) -> bool:
        """Note the stages that the source has, and whether the wanted ones are among them."""
        spellings = {stage_key(stage): stage for stage in reversed(found)}
        self.stages_found = list(dict.fromkeys(spellings[stage_key(stage)] for stage in found))
        others = [s for s in self.stages_found if stage_key(s) not in options.stage_keys]
        before, after = (key in spellings for key in options.stage_keys)
        if before and (after or not (others or options.stages)):
            if others:
                self.assumptions.append(f"Other stages are not used: {listed(others)}.")
            return True
        wanted = " and ".join(options.stages or ("pre", "post"))
        cause = f"It needs the stages {wanted}, and has {listed(self.stages_found) or 'none'}."
        self.problems.append(ImportProblem("stages", cause, stages_advice(*self.stages_found[:2])))
        return False


class TooManyCases(InputError):
    """The source is over the limit on cases."""


def refuse_too_many(count: int, source: Path) -> None:
    if count > MAX_CASES:
        raise TooManyCases(
            f"It has {count:,} cases, and the limit is {MAX_CASES:,}.", "Split the cohort.", source
        )
