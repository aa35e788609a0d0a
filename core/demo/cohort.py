"""The synthetic cohort that the product opens with."""

from ..model.cohort import Case, Cohort, Visit
from ..model.curve import Curve
from ..model.errors import MAX_CASES, InputError
from .patients import FOLLOW_UPS, Timepoint, draw_patients
from .trunk import DemoSurface


def demo_cohort(cases: int = 141, seed: int = 0, surfaces: bool = True) -> Cohort:
    """`cases` synthetic patients with curves in mm, and with trunks if `surfaces` is true.

    All have the dated visits "before" and "after", and most also "1yr" and "2yr".
    A smaller cohort is the start of a larger one with the same `seed`.
    """
    if not 1 <= cases <= MAX_CASES:
        raise InputError(f"The demo cannot have {cases:,} cases.", f"Ask for 1 to {MAX_CASES:,}.")
    if seed < 0:
        raise InputError(f"The seed {seed} is negative.", "Use a whole number from 0 up.")
    patients = draw_patients(seed, range(cases))

    def visit(index: int, stage: Timepoint) -> Visit:
        surface = DemoSurface(seed, index, stage) if surfaces else None
        curve = Curve(patients.backs[stage].curves[index])
        return Visit(curve, surface, date=patients.dates[stage][index])

    def case(index: int) -> Case:
        return Case(
            f"demo-{index + 1:03d}",
            visit(index, "before"),
            visit(index, "after"),
            {
                "age": float(patients.age[index]),
                "sex": "female" if patients.female[index] else "male",
                "curve_type": f"Lenke {patients.lenke[index]}",
                "levels_fused": float(patients.levels_fused[index]),
            },
            others={s: visit(index, s) for s in FOLLOW_UPS if patients.dates[s][index]},
            surgery=patients.surgery[index],
        )

    return Cohort(tuple(map(case, range(cases))), name="Synthetic demo", synthetic=True)
