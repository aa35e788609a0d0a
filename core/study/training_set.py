"""All that follows from the training cases and the shared settings alone."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ..evaluation.dataset import Dataset, fingerprint
from ..evaluation.novelty import Novelty
from ..evaluation.settings import Settings
from ..model.arrays import Floats
from ..model.cohort import Cohort, Visit
from ..outcomes.outcome import Outcome
from .surface_records import visit_key


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Slow to work out for a large cohort, so a study hands it on through edits that it serves."""

    cohort: Cohort
    settings: Settings
    # What a scan showed of one outcome while it was open for another: by outcome, then by visit.
    seen: dict[str, dict[str, Floats]] = field(default_factory=dict, init=False)

    def serves(self, cohort: Cohort, settings: Settings) -> bool:
        return settings == self.settings and cohort.training == self.cohort.training

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.cohort.training, self.settings)

    @cached_property
    def surface_fingerprint(self) -> str:
        """Of the surfaces too."""
        return hashlib.sha256(" ".join([self.fingerprint, *self._scanned]).encode()).hexdigest()

    @cached_property
    def landmark_fingerprint(self) -> str:
        """Of the corrections to landmarks. Empty where there are none."""
        made = [(visit_key(v), sorted(v.landmarks.items())) for v in self._visits() if v.landmarks]
        return hashlib.sha256(repr(made).encode()).hexdigest() if made else ""

    @cached_property
    def dataset(self) -> Dataset:
        """With no scan read: the study fills in those that are inputs."""
        return Dataset.of(self.cohort, self.settings, lambda _: None)

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self.dataset)

    @cached_property
    def is_scanned(self) -> bool:
        return any(visit.surface for visit in self._visits())

    def visits_showing(self, outcome: Outcome) -> dict[str, Visit]:
        """The training visits on which `outcome` can be observed, by `visit_key`."""
        showing = (v for v in self._visits() if v.surface or not outcome.needs_surface)
        return {visit_key(visit, outcome): visit for visit in showing}

    @cached_property
    def _scanned(self) -> dict[str, Visit]:
        return {visit_key(visit): visit for visit in self._visits() if visit.surface}

    def _visits(self) -> Iterator[Visit]:
        return (v for case in self.cohort.training for v in (case.before, case.after) if v)
