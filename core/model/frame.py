"""A file's units and axes, and the way from them into the patient frame (LPS, mm)."""

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from .arrays import Floats
from .errors import InputError

MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}

# A scanner's pitch and roll in degrees, as `levelling` takes them.
Tilt = tuple[float, float]
LEVEL: Tilt = (0.0, 0.0)

_DIRECTIONS = {
    "L": (1, 0, 0),
    "R": (-1, 0, 0),
    "P": (0, 1, 0),
    "A": (0, -1, 0),
    "S": (0, 0, 1),
    "I": (0, 0, -1),
}
_WORDS = {"L": "left", "R": "right", "P": "back", "A": "front", "S": "up", "I": "down"}


def axes_matrix(axes: str) -> Floats:
    """The 3 x 3 matrix that turns column vectors in `axes` into LPS."""
    if len(axes) == 3 and set(axes) <= _DIRECTIONS.keys():
        matrix = np.array([_DIRECTIONS[letter] for letter in axes], dtype=float).T
        if np.abs(matrix).any(axis=1).all():
            return matrix
    raise InputError(
        f"'{axes}' does not name three axes.",
        "Give one letter each of L/R, P/A and S/I, for where +x, +y and +z point, as in LPS.",
    )


# The 24 ways to stand a body on its axes. A mirrored back looks as right as a true one.
ROTATIONS = tuple(
    axes
    for pairs in permutations(("LR", "PA", "SI"))
    for axes in map("".join, product(*pairs))
    if np.linalg.det(axes_matrix(axes)) > 0
)


def axes_name(matrix: Floats) -> str:
    """The letters for a matrix that `axes_matrix` could have made."""
    letters = list(_DIRECTIONS)
    nearest = (np.array(list(_DIRECTIONS.values())) @ matrix).argmax(axis=0)
    return "".join(letters[index] for index in nearest)


def turn(angle: float) -> Floats:
    """The rotation about the vertical that takes +x towards +y."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


def levelling(pitch: float, roll: float) -> Floats:
    """The rotation that stands a scan upright, if a plumb line's top leans forward in it by `pitch`
    degrees, and to the patient's left by `roll`."""
    if not np.abs([pitch, roll]).max() <= 90:
        raise InputError("The tilt is not two angles.", "Give pitch and roll, from -90 to 90°.")
    about_x = np.roll(turn(np.radians(pitch)), 1, axis=(0, 1))
    about_y = np.roll(turn(np.radians(roll)), 2, axis=(0, 1))
    return (about_y @ about_x).T


def axes_meaning(axes: str) -> str:
    return ", ".join(f"+{axis} {_WORDS[letter]}" for axis, letter in zip("xyz", axes, strict=True))


@dataclass(frozen=True)
class Frame:
    axes: str = "LPS"
    units: str = "mm"
    # How far the pelvis stood turned to the patient's right, in degrees.
    yaw: float = 0.0
    tilt: Tilt = LEVEL

    def __post_init__(self) -> None:
        axes_matrix(self.axes)
        if self.units not in MM_PER_UNIT:
            raise InputError(
                f"'{self.units}' is not a unit of length.", f"Use {', '.join(MM_PER_UNIT)}."
            )

    @classmethod
    def nearest(cls, matrix: Floats) -> "Frame":
        """The units and axes of a 3 x 3 matrix, for a stored surface that has nothing else."""
        scale = np.linalg.norm(matrix[:, 0])
        return cls(axes_name(matrix), min(MM_PER_UNIT, key=lambda u: abs(MM_PER_UNIT[u] - scale)))

    @property
    def is_mirrored(self) -> bool:
        """Whether the axes are left-handed, which no back's shape can show."""
        return self.axes not in ROTATIONS

    def turned(self, axes: str) -> "Frame":
        """The file's true frame, if what this one takes for LPS is really `axes`."""
        return Frame(axes_name(axes_matrix(axes) @ axes_matrix(self.axes)), self.units)

    @property
    def matrix(self) -> Floats:
        """Takes column vectors from this frame to LPS mm."""
        return self._stance @ axes_matrix(self.axes) * MM_PER_UNIT[self.units]

    @property
    def _stance(self) -> Floats:
        return turn(np.radians(self.yaw)) @ levelling(*self.tilt)

    def to_patient(self, points: Floats) -> Floats:
        return points @ self.matrix.T

    def from_patient(self, points: Floats) -> Floats:
        return points @ self.matrix / MM_PER_UNIT[self.units] ** 2

    def as_it_stood(self, points: Floats) -> Floats:
        """Points of the patient frame with yaw and tilt put back: LPS mm, on the file's own."""
        return points @ self._stance
