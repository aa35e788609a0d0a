import numpy as np
import pytest

from backvalley.core.demo.cohort import demo_cohort


@pytest.fixture(scope="session")
def severe():
    """The surfaces and true curves of the three most bent of 60 synthetic patients."""
    visits = [case.before for case in demo_cohort(60, 7).cases]
    visits.sort(key=lambda visit: -np.ptp(visit.curve.points[:, 0]))
    return [(visit.surface.load(), visit.curve) for visit in visits[:3]]
