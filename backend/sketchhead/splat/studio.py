"""The light that is baked into splats, which take none from a scene. It has to look right from every side."""

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import unit

# A key, a fill, and two lamps behind.
DIRECTIONS = unit(np.float32([[-0.36, 0.52, 0.78], [0.75, 0.05, 0.62], [-0.88, 0.25, -0.4], [0.4, 0.45, -0.8]]))
POWERS = np.float32([0.95, 0.24, 0.22, 0.46])
THROUGH_HAIR = 0.22  # the light that reaches skin under the thickest hair, against that which hair can stop
AMBIENT = 0.13
WRAP = 0.05  # big lamps, and light under the skin, reach a little past the terminator


def irradiance(normals: Array) -> Array:
    """(...,), about one on a face."""
    return AMBIENT + np.maximum((normals @ DIRECTIONS.T + WRAP) / (1 + WRAP), 0) ** 1.3 @ POWERS


def gloss(normals: Array, sharpness: int) -> Array:
    """The highlights (...,) that someone looking at each place from straight out, or from the front, would see."""
    halfway = unit(DIRECTIONS + unit(np.float32([[0, 0, 1], [0.3, 0, 1], [-1, 0, -0.1], [0.3, 0, -1]])))
    return np.exp(sharpness * (normals @ halfway.T - 1)) @ (POWERS * np.float32([1, 1, 0.6, 0.5]))
