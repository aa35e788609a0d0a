"""One patient's back surface rotation: measured, and predicted with a range for the rib hump."""

from functools import cached_property

import numpy as np

from ..evaluation.ranges import Misses
from ..evaluation.rotation import rotation_inputs
from ..geometry.measures import RIB_HUMP
from ..geometry.surface_rotation import rib_hump
from ..model.arrays import Bools, Floats
from ..model.cohort import Case, Visit
from .running import measure_rotation
from .study import Study
from .surface_records import visit_key


class HumpForecaster:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._measured: dict[str, Floats] = dict(
            study.rotations.measured if study.rotations else {}
        )

    def measured(self, visit: Visit | None) -> Floats | None:
        """Degrees at each level. This reads the surface unless it was measured before."""
        if visit is None or visit.surface is None:
            return None
        key = visit_key(visit)
        if key not in self._measured and (rotation := measure_rotation(visit)) is not None:
            self._measured[key] = rotation
        return self._measured.get(key)

    def predict(
        self, case: Case, row: int | None, strangers: Bools
    ) -> tuple[Floats | None, dict[str, tuple[float, float]]]:
        """The change at each level, and the rib hump's range under its measure's key."""
        result = self._study.current_rotations
        if result is None or result.model is None:
            return None, {}
        before = self.measured(case.before)
        # The stored model has seen the outcome of a member's other visits.
        if before is None or (row is None and not strangers.all()):
            return None, {}
        if row is None:
            change = result.model.predict(rotation_inputs(case.before.curve, before))
        else:
            change = result.held_out_change[row]
        hump = rib_hump(before + change)
        reach = self._misses.bound(self._study.settings.coverage, strangers)
        if reach is None or np.isnan(hump):
            return change, {}
        return change, {RIB_HUMP.key: (hump - reach, hump + reach)}

    @cached_property
    def _misses(self) -> Misses:
        result = self._study.current_rotations
        assert result is not None
        misses = np.full(len(result.held_out_change), np.nan)
        for row, case in enumerate(self._study.cohort.training):
            before = result.measured.get(visit_key(case.before))
            after = result.measured.get(visit_key(case.after)) if case.after else None
            if before is not None and after is not None:
                misses[row] = abs(rib_hump(before + result.held_out_change[row]) - rib_hump(after))
        return Misses(misses, self._study.dataset.groups)
