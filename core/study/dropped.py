"""Telling one patient's files from a cohort's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..io.cohorts.folder import Names
from ..io.curves.reading import read_raw_curve
from ..io.options import DEFAULTS
from ..io.sources import is_cohort
from ..io.visits import is_scan


@dataclass(frozen=True)
class Dropped:
    """One visit's files: a curve, a scan, or a scan with its curve."""

    curve: Path | None
    scan: Path | None
    # The patient, and "pre", "post" or None, as the file's name has them.
    name: str
    stage: str | None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.scan, self.curve) if path]


def one_visit(paths: Sequence[Path]) -> Dropped | None:
    """None where the paths are a cohort. A curve file that cannot be read is refused here."""
    if len(paths) > 2 or any(map(is_cohort, paths)):
        return None
    by_kind = {is_scan(path): path for path in paths}
    named = {Names(path.parent, DEFAULTS).split(path) for path in paths}
    if len(by_kind) != len(paths) or len(named) != 1:
        return None
    if False in by_kind:
        read_raw_curve(by_kind[False])
    return Dropped(by_kind.get(False), by_kind.get(True), *named.pop())
