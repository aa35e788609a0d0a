"""A synthetic patient's trunk, made on demand."""

from dataclasses import dataclass

import numpy as np

from ..model.surface import Surface
from .patients import Stage, draw_patients


@dataclass(frozen=True)
class DemoSurface:
    seed: int
    index: int
    stage: Stage
    triangles: int = 56_000

    def load(self) -> Surface:
        backs = draw_patients(self.seed, [self.index]).backs[self.stage]
        curve = backs.curves[0]
        n = int((self.triangles / 2) ** 0.5)
        z, angle = np.meshgrid(
            np.linspace(-60, curve[-1, 2] + 30, n), np.arange(n) * 2 * np.pi / n, indexing="ij"
        )
        x = -130 * np.sin(angle)
        y = 85 * (np.cos(angle) - 1) + 10 * (1 - np.exp(-((x / 25) ** 2)))
        y -= x * np.tan(np.radians(np.interp(z, curve[:, 2], backs.rotation[0])))
        x += np.interp(z, curve[:, 2], curve[:, 0])
        y += np.interp(z, curve[:, 2], curve[:, 1])
        a = np.arange(n * (n - 1))
        b = a - a % n + (a + 1) % n
        faces = np.r_[np.c_[a, b, b + n], np.c_[a, b + n, a + n]].astype(np.int32)
        return Surface(np.stack([x, y, z], -1).reshape(-1, 3).astype(np.float32), faces)
