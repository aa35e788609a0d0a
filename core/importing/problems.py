"""What can be wrong with the files being read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..model.errors import InputError

Kind = Literal[
    "unreadable",
    "unpaired",
    "duplicate",
    "stages",
    "dates",
    "units",
    "axes",
    "order",
    "levels",
    "swapped",
    "surface",
    "outlying",
    "unconfirmed",
    "limit",
    "option",
]


class Caution(str):
    """An assumption that the data do not bear out, and that the user should check."""


@dataclass(frozen=True)
class ImportProblem:
    kind: Kind
    cause: str
    # A `Cure` where it names an option.
    cure: str
    file: Path | None = None
    # None where it concerns no one patient.
    case_id: str | None = None
    # Whether the source cannot be opened until it is cured, or the patient is left out.
    blocks: bool = True
    # The visit that it concerns, if just one.
    stage: str | None = None

    @classmethod
    def of(
        cls, error: InputError, kind: Kind = "unreadable", stage: str | None = None
    ) -> "ImportProblem":
        file = Path(error.file) if error.file else None
        return cls(kind, error.cause, error.cure, file, stage=stage)

    def as_error(self, file: Path | None = None) -> InputError:
        patient = "" if self.case_id is None else f"Patient {self.case_id}: "
        return InputError(patient + self.cause, self.cure, self.file or file)
