"""The light that is baked into splats, which take none from a scene. It has to look right from every side."""

import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import unit

# A key, a lamp on each side, and one behind.
DIRECTIONS = unit(floats([[-0.33, 0.5, 0.8], [0.95, 0.05, 0.2], [-0.97, 0.1, -0.15], [0.2, 0.4, -0.9]]))
POWERS = floats([0.95, 0.44, 0.36, 0.55])
THROUGH_HAIR = 0.22  # the light that reaches skin under the thickest hair, against that which hair can stop
AMBIENT = 0.15
WRAP = 0.05  # big lamps, and light under the skin, reach a little past the terminator


def irradiance(normals: Array) -> Array:
    """(...,), about one on a face."""
    return AMBIENT + np.maximum((normals @ DIRECTIONS.T + WRAP) / (1 + WRAP), 0) ** 1.4 @ POWERS


def gloss(normals: Array, sharpness: int) -> Array:
    """The highlights (...,) that someone looking at each place from straight out, or from the front, would see."""
    halfway = unit(DIRECTIONS + unit(floats([[0, 0, 1], [0.8, 0, 0.7], [-1, 0, 0.3], [0, 0, -1]])))
    return np.exp(sharpness * (normals @ halfway.T - 1)) @ (POWERS * floats([1, 1, 0.6, 0.5]))
