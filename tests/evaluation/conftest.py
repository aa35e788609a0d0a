import pytest

from backvalley.core.demo.cohort import demo_cohort


@pytest.fixture(scope="session")
def cohort():
    return demo_cohort(cases=24, seed=3, surfaces=False)
