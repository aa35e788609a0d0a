"""Splitting evaluated cases by an attribute."""

import numpy as np

from ..model.arrays import Ints
from ..model.privacy import refuse_identifying
from .dataset import require_attributes
from .evaluation import Evaluation

# A numeric attribute with more distinct values than this is cut into thirds.
_MOST_VALUES = 6
MISSING = "missing"


def subgroups(evaluation: Evaluation, attribute: str) -> dict[str, Ints]:
    """The rows of each subgroup, by its name."""
    require_attributes(evaluation.cohort, [attribute])
    refuse_identifying(evaluation.cohort, attribute)
    values = [evaluation.cohort[each].attributes.get(attribute) for each in evaluation.dataset.ids]
    numbers = np.array([v if isinstance(v, int | float) else np.nan for v in values], dtype=float)
    distinct = np.unique(numbers[~np.isnan(numbers)])
    members = {
        text: np.array([value == text for value in values])
        for text in sorted({value for value in values if isinstance(value, str)})
    }
    if len(distinct) <= _MOST_VALUES:
        members |= {f"{number:g}": numbers == number for number in distinct}
    else:
        third = np.searchsorted(np.nanquantile(numbers, [1 / 3, 2 / 3]), numbers)
        for index in range(3):
            inside = (third == index) & ~np.isnan(numbers)
            if inside.any():
                members[f"{numbers[inside].min():g} to {numbers[inside].max():g}"] = inside
    missing = np.array([value is None for value in values])
    if missing.any():
        members[MISSING] = missing | members.get(MISSING, False)
    return {name: np.flatnonzero(inside) for name, inside in members.items()}
