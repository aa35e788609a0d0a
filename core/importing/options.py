"""What the user says about the files being read."""

from dataclasses import dataclass

from ..io.words import stage_key, unit_named
from ..model.errors import InputError
from ..model.frame import Frame

_STAGES_CURE = "Name the earlier stage and then the later one, as in --stages pre,post."


@dataclass(frozen=True)
class ImportOptions:
    """A file's own declaration of units or axes comes before these."""

    units: str | None = None
    axes: str | None = None
    stages: tuple[str, str] | None = None
    # Columns to keep although they identify people.
    keep_columns: tuple[str, ...] = ()
    # Patients to go on without.
    leave_out: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.units is not None:
            object.__setattr__(self, "units", unit_named(self.units) or self.units)
        if self.axes is not None:
            object.__setattr__(self, "axes", self.axes.strip().upper())
        Frame("LPS" if self.axes is None else self.axes, "mm" if self.units is None else self.units)
        if self.stages is not None:
            stages = tuple(stage.strip() for stage in self.stages)
            if len(stages) != 2 or len({stage_key(stage) for stage in stages} - {""}) != 2:
                raise InputError(f"'{','.join(stages)}' is not two different stages.", _STAGES_CURE)
            object.__setattr__(self, "stages", stages)
        object.__setattr__(self, "keep_columns", tuple(self.keep_columns))
        object.__setattr__(self, "leave_out", tuple(self.leave_out))

    @property
    def stage_keys(self) -> tuple[str, str]:
        first, second = self.stages or ("pre", "post")
        return stage_key(first), stage_key(second)

    @property
    def stage_labels(self) -> tuple[str, str]:
        if self.stages is None or self.stage_keys == ("pre", "post"):
            return "before", "after"
        return self.stages


DEFAULTS = ImportOptions()


def parse_stages(text: str | None) -> tuple[str, str] | None:
    """The two names in `--stages FROM,TO`."""
    if text is None:
        return None
    first, *others = text.split(",")
    if len(others) != 1:
        raise InputError(f"'{text}' is not two stages.", _STAGES_CURE)
    return ImportOptions(stages=(first, others[0])).stages
