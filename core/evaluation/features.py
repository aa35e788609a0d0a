"""What an estimator sees: the curve's vector, followed by the declared attributes.

Stored models act on these columns, so their order and scale never change.
"""

from collections.abc import Sequence

import numpy as np

from ..model.arrays import Floats
from ..model.cohort import Attribute
from ..model.errors import InputError
from .dataset import Backs

# Each attribute gets this share of the curves' total spread: about that of a leading mode of shape.
ATTRIBUTE_SPREAD = 1 / 3


def features(backs: Backs, training: Backs) -> Floats:
    """Rows for `backs`, with every mean, scale and category taken from `training` alone."""
    if not training.attributes:
        return backs.inputs
    spread = ATTRIBUTE_SPREAD * np.sqrt(training.inputs.var(axis=0).sum())
    blocks = [backs.inputs]
    for name, known in training.attributes.items():
        if all(value is None for value in known):
            continue
        categories = sorted({value for value in known if isinstance(value, str)})
        reference = _columns(name, known, categories)
        centred = _columns(name, backs.attributes[name], categories) - np.nanmean(reference, axis=0)
        scale = np.sqrt(np.nanvar(reference, axis=0).sum())
        # A missing value becomes the training mean, which is zero once centred.
        blocks.append(np.nan_to_num(centred) * (spread / scale if scale > 1e-12 else 0.0))
    return np.hstack(blocks)


def missing_value_notes(backs: Backs, training: Backs) -> tuple[str, ...]:
    notes = []
    for name, values in backs.attributes.items():
        known = set(training.attributes[name])
        is_text = any(isinstance(value, str) for value in known)
        missing = sum(v is None or (is_text and v not in known) for v in values)
        if missing:
            whom = "this patient" if len(backs) == 1 else f"{missing} of {len(backs)} cases"
            notes.append(f"'{name}' is missing or new for {whom}: the cohort's average stands in.")
    return tuple(notes)


def _columns(name: str, values: Sequence[Attribute], categories: list[str]) -> Floats:
    """One column for numbers, or one for each category. NaN marks what is missing or unseen."""
    if categories:
        hot = np.array([[value == each for each in categories] for value in values], dtype=float)
        hot[~hot.any(axis=1)] = np.nan
        return hot
    try:
        return np.array(values, dtype=float)[:, None]
    except ValueError as error:
        raise InputError(f"'{name}' must be a number, as it is in the cohort.") from error
