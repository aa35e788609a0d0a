"""Curves as vectors: resampled, moved to a common place and divided by the span before surgery."""

from typing import Literal

import numpy as np

from ..model.arrays import Floats

Registration = Literal["l5", "rigid"]


def spans(before: Floats) -> Floats:
    """The L5 to C7 distance of each curve in a (cases, points, 3) array."""
    return np.asarray(np.linalg.norm(before[:, -1] - before[:, 0], axis=-1))


def to_vectors(curves: Floats, before: Floats, registration: Registration) -> Floats:
    """A row for each of `curves`. Only `before` sets the scale and the rotation."""
    if registration == "rigid":
        placed = (curves - curves.mean(axis=1, keepdims=True)) @ _uprighting(before).mT
    else:
        placed = curves - curves[:, :1]
    return np.asarray(placed / spans(before)[:, None, None]).reshape(len(curves), -1)


def to_curves(vectors: Floats, before: Floats, registration: Registration) -> Floats:
    """Rows back in mm and against the true vertical, each starting at its `before` L5."""
    curves = vectors.reshape(before.shape) * spans(before)[:, None, None]
    if registration == "rigid":
        curves = curves @ _uprighting(before)
    return np.asarray(curves - curves[:, :1] + before[:, :1])


def _uprighting(before: Floats) -> Floats:
    """The smallest rotations that stand each chord upright: they add no twist about it."""
    chords = (before[:, -1] - before[:, 0]) / spans(before)[:, None]
    cross = np.cross(np.eye(3), np.cross(chords, (0.0, 0.0, 1.0))[:, None])
    return np.asarray(np.eye(3) + cross + cross @ cross / (1 + chords[:, 2, None, None]))
