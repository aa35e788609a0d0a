"""A digest of all that a result depends on, by which a stale result is known."""

import hashlib
import json
from collections.abc import Iterable

import numpy as np

from ..model.cohort import Case
from .settings import Settings


def fingerprint(cases: Iterable[Case], settings: Settings, label: str | None = None) -> str:
    # Stored studies hold these digests: changing what goes in makes all of their results stale.
    names = [*settings.attributes, *([label] if label else [])]
    rows = [
        (
            case.id,
            case.patient,
            case.before.curve.digest,
            case.after.curve.digest if case.after and not label else None,
            [_plain(case.attributes.get(name)) for name in names] if names else (),
        )
        for case in cases
    ]
    folds = settings.fold_count(len(rows))
    shared = [settings.points, settings.registration, folds, settings.seed, names]
    return hashlib.sha256(json.dumps([shared, rows]).encode()).hexdigest()


def _plain(value: str | float | None) -> str | float | None:
    return float(value) if isinstance(value, int | np.number) else value
