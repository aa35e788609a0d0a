"""A small picture of a trunk from behind, made without OpenGL so that any thread can."""

import numpy as np
from numpy.typing import NDArray

from .camera import Projection
from .meshes import Mesh
from .scene import CLAY
from .shapes import rgb

_SUPERSAMPLING = 2
_SAMPLES_PER_PIXEL = 8
# Towards the light: to the picture's right, up, and to the viewer.
_LIGHT = np.array([-0.5, 0.55, 0.67])


def thumbnail(mesh: Mesh, project: Projection) -> NDArray[np.uint8]:
    """RGBA, premultiplied. Points are scattered over the faces, and the nearest one shows."""
    width, height = (round(side) * _SUPERSAMPLING for side in (project.width, project.height))
    vertices, faces = mesh.surface.vertices, mesh.surface.faces
    shade = 0.45 + 0.58 * np.clip(mesh.normals @ (_LIGHT @ project.axes), 0, 1)
    table = np.column_stack([project(vertices) * _SUPERSAMPLING, vertices @ project.axes[2], shade])
    first, second, third = table.astype(np.float32).take(faces.T, axis=0)
    along, across = second - first, third - first
    areas = np.abs(along[:, 0] * across[:, 1] - along[:, 1] * across[:, 0]) / 2
    random = np.random.default_rng(0)
    # Front and back both count towards the area.
    wanted = areas * min(1.0, 3 * width * height / (float(areas.sum()) + 1)) * _SAMPLES_PER_PIXEL
    owners = np.repeat(np.arange(len(faces)), (wanted + random.random(len(faces))).astype(int))
    shares = np.sort(random.random((2, len(owners), 1), dtype=np.float32), axis=0)
    samples = first[owners] + shares[0] * along[owners] + (1 - shares[1]) * across[owners]
    x, y = samples[:, 0], samples[:, 1]
    samples = samples[(x >= 0) & (x < width) & (y >= 0) & (y < height)]
    x, y, _, shade = samples[samples[:, 2].argsort()].T
    image = np.zeros((height, width, 4), np.float32)
    colour = rgb(CLAY)
    image[y.astype(int), x.astype(int)] = np.c_[shade[:, None] * colour, np.full(len(x), 255)]
    blocks = image.reshape(-1, _SUPERSAMPLING, width // _SUPERSAMPLING, _SUPERSAMPLING, 4)
    return np.asarray(blocks.mean(axis=(1, 3)).clip(0, 255), dtype=np.uint8)
