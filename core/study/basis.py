"""All that follows from the training cases and the shared settings alone."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from ..evaluation.dataset import Dataset
from ..evaluation.fingerprint import fingerprint
from ..evaluation.novelty import Novelty
from ..evaluation.settings import Settings
from ..model.cohort import Cohort, Visit
from .surface_records import visit_key


@dataclass(frozen=True, eq=False)
class Basis:
    """Slow to work out for a large cohort, so a study hands it on through edits that it serves."""

    cohort: Cohort
    settings: Settings

    def serves(self, cohort: Cohort, settings: Settings) -> bool:
        return settings == self.settings and cohort.training == self.cohort.training

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.cohort.training, self.settings)

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.of(self.cohort, self.settings)

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self.dataset)

    @cached_property
    def is_scanned(self) -> bool:
        cases = self.cohort.training
        return any(case.before.surface or (case.after and case.after.surface) for case in cases)

    @cached_property
    def scanned_visits(self) -> dict[str, Visit]:
        """Training visits that have a surface, by `visit_key`."""
        visits = (visit for case in self.cohort.training for visit in (case.before, case.after))
        return {visit_key(visit): visit for visit in visits if visit and visit.surface}

    @cached_property
    def rotation_fingerprint(self) -> str:
        names = " ".join([self.fingerprint, *self.scanned_visits])
        return hashlib.sha256(names.encode()).hexdigest()
