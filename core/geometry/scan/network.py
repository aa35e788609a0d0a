"""Two small U-Nets that read depth images, trained by `scripts/scan_networks/train.py`."""

from functools import cache
from importlib import resources

import numpy as np

from ...model.arrays import Floats

# The height from L5 to C7 of the body that the networks measure against, mm.
LENGTH = 430.0
# The cells (across, up) that each network sees, and the "line" network's rows and columns.
CELLS = {"trunk": (10.0, 10.0), "line": (3.0, 5.0)}
LINE_SHAPE = (128, 128)
# The part of the back that the "trunk" network marks reaches this far to each side, mm.
HALF_WIDTH = 90.0
# The marks for L5 and C7 that the "line" network learns are blurred by this, mm.
END_BLUR = 4.0


def features(y: Floats, cells: tuple[float, float]) -> Floats:
    """Where there is skin, with its slopes and curvatures: (rows, columns, 6), from -1 to 1."""
    padded = np.pad(y.astype(np.float32), 3, constant_values=np.nan)
    middle, (dx, dz) = padded[3:-3, 3:-3], cells
    left, right, low, high = (
        padded[3:-3, 4:-2],
        padded[3:-3, 2:-4],
        padded[2:-4, 3:-3],
        padded[4:-2, 3:-3],
    )
    channels = [
        0 * middle + 1,
        (left - right) / (2 * dx),
        (high - low) / dz,
        (left + right - 2 * middle) * (30 / dx**2),
        (high + low - 2 * middle) * (40 / dz**2),
        (padded[3:-3, 6:] + padded[3:-3, :-6] - 2 * middle) * (60 / (3 * dx) ** 2),
    ]
    stacked = np.tanh(np.stack(channels, axis=-1))
    return np.where(np.isnan(stacked), 0, stacked)


def run(name: str, y: Floats) -> Floats:
    """The network's outputs, (outputs, rows, columns), for a depth image in mm with its cells."""
    weights = _weights(name)
    levels = sum(key.startswith("across") for key in weights)
    margins = [(0, -size % 2**levels) for size in y.shape]
    image = features(np.pad(y, margins, constant_values=np.nan), CELLS[name])
    image, skipped = _layer(image, weights["first"]), []
    for level in range(levels):
        skipped.append(image)
        image = (image[::2, ::2] + image[1::2, ::2] + image[::2, 1::2] + image[1::2, 1::2]) / 4
        image = _layer(_layer(image, weights[f"down{level}"]), weights[f"again{level}"])
    for level in reversed(range(levels)):
        image = (image @ weights[f"across{level}"]).repeat(2, axis=0).repeat(2, axis=1)
        image = _layer(image + skipped[level], weights[f"up{level}"])
    outputs = image @ weights["last"][:-1] + weights["last"][-1]
    return np.asarray(np.moveaxis(outputs[: y.shape[0], : y.shape[1]], -1, 0), dtype=float)


def _layer(image: Floats, weights: Floats) -> Floats:
    """A 3 x 3 convolution, whose bias is the weights' last row, and a rectifier."""
    rows, columns, channels = image.shape
    # On a flat image each neighbour is one slice away, so nothing is copied.
    flat = np.pad(image, ((1, 2), (1, 1), (0, 0))).reshape(-1, channels)
    size = rows * (columns + 2)
    total = np.tile(weights[-1], (size, 1))
    for index, kernel in enumerate(weights[:-1].reshape(9, channels, -1)):
        start = index // 3 * (columns + 2) + index % 3
        total += flat[start : start + size] @ kernel
    return np.asarray(np.maximum(total.reshape(rows, columns + 2, -1)[:, :columns], 0))


@cache
def _weights(name: str) -> dict[str, Floats]:
    path = resources.files("backvalley.resources") / "networks" / f"{name}.npz"
    with path.open("rb") as file, np.load(file) as stored:
        return {key: stored[key].astype(np.float32) for key in stored}
