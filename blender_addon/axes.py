"""The backend's heads are +Y up and face +Z. Blender's are +Z up and face -Y."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

BLENDER_FROM_HEAD = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], np.float32)


def floats(values: Any) -> Array:
    return np.asarray(values, np.float32)


def to_blender(vectors: Array) -> Array:
    return vectors.astype(np.float32, copy=False) @ BLENDER_FROM_HEAD[:3, :3].T


def from_blender(vectors: Array) -> Array:
    return vectors @ BLENDER_FROM_HEAD[:3, :3]


def wxyz_to_blender(wxyz: Array) -> Array:
    """Quaternions (N, 4), after a quarter turn about X."""
    return wxyz @ floats(0.5**0.5 * np.array([[1, 1, 0, 0], [-1, 1, 0, 0], [0, 0, 1, 1], [0, 0, -1, 1]]))


def transform(matrix: Any, points: Array) -> Array:
    """`points` (N, 3) through a 4 x 4 `matrix`, or its first rows. NumPy is slow along an axis of three."""
    matrix = np.array(matrix)[:3]
    moved = matrix[:, :3] @ np.atleast_2d(points).T
    moved += matrix[:, 3:]
    return moved.T.reshape(*points.shape[:-1], len(matrix))
