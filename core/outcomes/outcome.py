"""What an outcome must say of itself to share the folds, ranges, results and storage."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from ..geometry.measures import Measure
from ..model.arrays import Floats
from ..model.cohort import Visit
from ..model.errors import BackvalleyError


class Outcome(ABC):
    """Something seen at each visit, and predicted for the later one.

    An *observation* is an array of one shape for every visit, with NaN for what cannot be seen.
    Apart from `observe`, each method takes and gives a row for each case.
    """

    # Studies store results under it, so it never changes.
    key: str
    label: str
    measures: tuple[Measure, ...]
    # The method that learns it, and the fewest patients to learn from.
    method = "ridge"
    least_patients = 10
    needs_surface = False
    # Whether a correction to a visit's landmarks can change its observation.
    uses_landmarks = False
    # If set, methods see this many principal components of the inputs, and of the targets.
    components: int | None = None

    @abstractmethod
    def observe(self, visit: Visit) -> Floats:
        """One visit's observation."""

    @abstractmethod
    def measure(self, observed: Floats) -> dict[str, Floats]:
        """Each of `measures` by its key, as (cases,), in its unit."""

    def inputs(self, before: Floats, visits: Sequence[Visit]) -> Floats:
        """(cases, features) to learn from, out of the earlier visits and their observations."""
        return self.encode(before, np.zeros_like(before))

    def encode(self, observed: Floats, before: Floats) -> Floats:
        """(cases, targets) for an estimator to learn: by default, the change."""
        return np.asarray(observed - before).reshape(len(before), -1)

    def decode(self, vectors: Floats, before: Floats) -> Floats:
        """The observations that `encode` would turn into `vectors`."""
        return np.asarray(before + vectors.reshape(before.shape))

    def errors(self, predicted: Floats, true: Floats) -> Floats:
        """(cases, positions): the size of the error at each position, in the observation's unit."""
        return np.abs(predicted - true).reshape(len(true), -1)


def observe(outcome: Outcome, visit: Visit) -> Floats | None:
    """None where the visit lacks a surface that is needed, or its file cannot be read just now."""
    try:
        return None if outcome.needs_surface and not visit.surface else outcome.observe(visit)
    except BackvalleyError:
        return None
