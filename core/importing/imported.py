"""One visit as it was read from its files, and as the user then corrects it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..model.cohort import Visit
from ..model.curve import Curve
from ..model.frame import Frame
from ..model.surface import SurfaceSource
from .problems import ImportProblem

if TYPE_CHECKING:
    from ..geometry.scan.back import Back
    from .curve_draft import Draft


@dataclass(frozen=True, eq=False)
class ImportedVisit:
    # None while there is a problem.
    found: Visit | None = None
    # Of the curve's file, or else the scan's, with the tilt and yaw that the visit has had removed.
    frame: Frame = field(default_factory=Frame)
    assumptions: tuple[str, ...] = ()
    synthetic: bool = False
    # The surface, the same ready to be drawn on, and the curve as the user is drawing it there.
    surface: SurfaceSource | None = None
    back: "Back | None" = None
    draft: "Draft | None" = None
    # What keeps a readable file from being a back as it stands.
    problem: ImportProblem | None = None
    # The scan stands the likeliest way, which is too unsure to go on without the user's word.
    guessed: bool = False

    @property
    def visit(self) -> Visit:
        """The visit as it was read, in LPS mm. Raises the problem, if there is one."""
        if self.problem:
            raise self.problem.as_error()
        assert self.found
        return self.found

    @property
    def curve(self) -> Curve | None:
        """The curve with the user's edits, if there is one yet."""
        holder = self.draft or self.found
        return holder.curve if holder else None

    @property
    def scan_frame(self) -> Frame | None:
        """The units and axes in which the surface's file is being read, if it has a file."""
        return getattr(self.surface, "frame", None)
