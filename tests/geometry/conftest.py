import numpy as np
import pytest

from backvalley.core.model.surface import Surface


@pytest.fixture
def sheet():
    """Makes an open back, 300 mm wide and facing +y, from its y as a function of x and z."""

    def make(behind, step):
        x, z = np.meshgrid(np.arange(-150.0, 151, step), np.arange(-50.0, 451, step))
        number = np.arange(x.size).reshape(x.shape)
        quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1)
        vertices = np.stack([x, behind(x, z), z], -1).reshape(-1, 3)
        return Surface(vertices, quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3))

    return make
