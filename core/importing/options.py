"""What the user says about the files being read."""

from dataclasses import dataclass

from ..io.words import unit_named
from ..model.cohort import Cohort
from ..model.errors import Cure, InputError, Option
from ..model.frame import Frame, Tilt, levelling
from ..model.stages import stage_key

DATES_ADVICE = Cure(
    "Give ", Option("dates", "dmy"), " if the day comes first, or ", Option("dates", "mdy"), "."
)


def stages_advice(*example: str) -> Cure:
    """How to name the stages, with two as an example if there are two."""
    shown = Cure(", as in ", Option("stages", example)) if len(example) == 2 else ""
    return Cure("Give ", Option("stages"), ", the earlier and then the later", shown, ".")


@dataclass(frozen=True)
class ImportOptions:
    """A file's own declaration of units, axes or tilt comes before these."""

    units: str | None = None
    axes: str | None = None
    # The task: the stage to predict from, and the one to predict.
    stages: tuple[str, ...] | None = None
    # Columns to keep although they identify people.
    keep_columns: tuple[str, ...] = ()
    # Patients to go on without.
    leave_out: tuple[str, ...] = ()
    # The scanner's pitch and roll, degrees. Without it, a scan is levelled by any floor it shows.
    tilt: Tilt | None = None
    # "dmy" or "mdy", for a column whose dates could be either.
    dates: str | None = None
    # The cohort that the files are added to, whose patients, stages and columns are then known.
    joins: Cohort | None = None
    # Use proposed curves that are unsure, although nobody has checked them.
    accept_unsure: bool = False

    def __post_init__(self) -> None:
        if self.units is not None:
            object.__setattr__(self, "units", unit_named(self.units) or self.units)
        if self.axes is not None:
            object.__setattr__(self, "axes", self.axes.strip().upper())
        Frame("LPS" if self.axes is None else self.axes, "mm" if self.units is None else self.units)
        if self.tilt is not None:
            try:
                pitch, roll = map(float, self.tilt)
            except (TypeError, ValueError):
                pitch = roll = float("nan")
            levelling(pitch, roll)
            object.__setattr__(self, "tilt", (pitch, roll))
        if self.stages is not None:
            stages = tuple(stage.strip() for stage in self.stages)
            if len(stages) != 2 or len({stage_key(stage) for stage in stages} - {""}) != 2:
                cause = f"'{','.join(stages)}' is not two different stages."
                raise InputError(cause, stages_advice("pre", "post"))
            object.__setattr__(self, "stages", stages)
        if self.dates is not None:
            object.__setattr__(self, "dates", self.dates.strip().lower())
            if self.dates not in ("dmy", "mdy"):
                raise InputError(f"'{self.dates}' is no order of day and month.", DATES_ADVICE)
        object.__setattr__(self, "keep_columns", tuple(self.keep_columns))
        object.__setattr__(self, "leave_out", tuple(self.leave_out))

    @property
    def known_stages(self) -> tuple[str, ...]:
        """Names that are stages wherever they stand."""
        return *(self.stages or ()), *(self.joins.all_stages if self.joins else ())

    @property
    def known_patients(self) -> frozenset[str]:
        """In one letter case."""
        return self.joins.folded_names if self.joins else frozenset()


DEFAULTS = ImportOptions()
