"""Coordinates round a head: a dome over the skull, which goes on as a tube down past the neck.

A place is a bearing, zero at the face, and a descent in radians from the crown. Maps have a row for
each descent and a column for each bearing.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel
from sketchhead.head.texels import sample

ROWS, COLUMNS = 72, 96
EQUATOR, LOWEST = np.float32(np.pi / 2), 4.3
DESCENTS = ((np.arange(ROWS, dtype=np.float32) + 0.5) * LOWEST / ROWS)[:, None]
BEARINGS = ((np.arange(COLUMNS, dtype=np.float32) + 0.5) * 2 / COLUMNS - 1) * np.float32(np.pi)
UP = floats([0, 1, 0])


def outward(bearing: Array, descent: Array) -> Array:
    polar = np.minimum(descent, EQUATOR)
    ring = np.sin(polar)
    return np.stack(np.broadcast_arrays(ring * np.sin(bearing), np.cos(polar), ring * np.cos(bearing)), axis=-1)


def on_unit_capsule(bearing: Array, descent: Array) -> Array:
    places = outward(bearing, descent)
    places[..., 1] -= np.maximum(descent - EQUATOR, 0)
    return places


def angles_of(places: Array) -> tuple[Array, Array]:
    """Bearing and descent of `places` (..., 3) round the unit capsule."""
    x, y, z = places[..., 0], places[..., 1], places[..., 2]
    return np.arctan2(x, z), np.arctan2(np.sqrt(x * x + z * z), np.maximum(y, 0)) - np.minimum(y, 0)


def read(picture: Array, bearing: Array, descent: Array) -> Array:
    cells = np.stack(
        [(bearing / np.float32(2 * np.pi) + 0.5) * COLUMNS + 0.5, descent * (ROWS / LOWEST) - 0.5], axis=-1
    )
    return sample(cv2.copyMakeBorder(picture, 0, 0, 1, 1, cv2.BORDER_WRAP), cells)


def smoothed(picture: Array, sigma: float) -> Array:
    margin = int(3 * sigma) + 1
    wrapped = cv2.copyMakeBorder(picture.astype(np.float32), 0, 0, margin, margin, cv2.BORDER_WRAP)
    return np.ascontiguousarray(cv2.GaussianBlur(wrapped, (0, 0), sigma)[:, margin:-margin])


@dataclass(frozen=True)
class Capsule:
    centre: Array  # (3,) in the middle of the skull, level with the brows
    radius: float

    @classmethod
    def of(cls, model: HeadModel, vertices: Array) -> "Capsule":
        points = model.anchors["points"].on(vertices)
        brow = points[landmarks.BROWS, 1].mean()
        skull = vertices[(vertices[:, 1] > brow) & ~model.regions["ears"]]
        low, high = skull.min(0), skull.max(0)
        centre = floats([(low[0] + high[0]) / 2, brow - 0.005, (low[2] + high[2]) / 2 - 0.005])
        return cls(centre, float((high - centre).mean()))

    def angles(self, places: Array) -> tuple[Array, Array]:
        return angles_of((places.astype(np.float32, copy=False) - self.centre) / np.float32(self.radius))

    def arms(self, places: Array) -> Array:
        """From the axis out to `places` (..., 3)."""
        arms = places - self.centre
        arms[..., 1] = np.maximum(arms[..., 1], 0)
        return arms

    def place(self, bearing: Array, descent: Array, distance: Array) -> Array:
        places = outward(bearing, descent) * distance[..., None] + self.centre
        places[..., 1] -= np.maximum(descent - EQUATOR, 0) * np.float32(self.radius)
        return places
