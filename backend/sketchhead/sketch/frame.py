"""A turned square on a page, such as the one round a head that the encoder reads."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks

CROP_SIZE = 128  # pixels that the encoder sees across a head's frame


@dataclass(frozen=True)
class Frame:
    centre: Array  # (2,) page pixels
    size: float  # page pixels
    roll: float = 0.0  # radians, clockwise on the page

    @classmethod
    def around(cls, points: Array, rotation: Array) -> "Frame":
        """The frame of a head with landmarks `points` (68 or more, 2), turned by `rotation`."""
        roll = float(np.arctan2(rotation[0, 1], rotation[1, 1]))
        axes = cls(np.zeros(2), 1, roll).axes
        upright = points[landmarks.IBUG] @ axes
        low, high = upright.min(0), upright.max(0)
        extent = max(high[1] - low[1], 0.88 * (high[0] - low[0]))
        sideways = (rotation[:2, 2] * (1, -1)) @ axes[:, 0]
        # Leave room for the skull, which is above the face and behind it.
        centre = (low + high) / 2 - extent * np.array([0.2 * sideways, 0.17])
        return cls(axes @ centre, float(2 * extent), roll)

    @classmethod
    def of_box(cls, left: float, top: float, right: float, bottom: float) -> "Frame":
        """The frame of a head that fills this box from crown to chin."""
        return cls(np.array([left + right, top + bottom]) / 2, 1.15 * max(right - left, bottom - top))

    @property
    def axes(self) -> Array:
        """Columns: the frame's right and down, on the page."""
        cos, sin = np.cos(self.roll), np.sin(self.roll)
        return np.array([[cos, -sin], [sin, cos]])

    def page_from_crop(self, pixels: int) -> Array:
        """The affine map (2, 3) from a crop that is `pixels` wide."""
        linear = self.axes * self.size / pixels
        return np.column_stack([linear, self.centre - linear.sum(1) * (pixels - 1) / 2])

    @property
    def rotation(self) -> Array:
        """(3, 3) from a head's turn within the frame to its turn on the page."""
        (cos, _), (sin, _) = self.axes
        return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def transform(affine: Array, points: Array) -> Array:
    # NumPy is slow along an axis of two or three, which matters for the many points of hair and maps.
    if points.ndim == 3 and points.size and points.dtype == np.float32:
        return cv2.transform(points, affine)
    return points @ affine[:, :-1].T + affine[:, -1]


def invert(affine: Array) -> Array:
    return cv2.invertAffineTransform(affine)


def step_of(page_from_crop: Array) -> float:
    """Page pixels to one of a crop's."""
    (a, b, _), (c, d, _) = page_from_crop.tolist()
    return math.sqrt(abs(a * d - b * c))


def resample(grey: Array, page_from_crop: Array, width: int, height: int, paper: float) -> Array:
    """A crop of `grey`, with `paper` beyond its edges. Thin lines fade but never drop out."""
    over = min(max(math.ceil(step_of(page_from_crop) - 0.25), 1), 4)
    fine = page_from_crop @ np.array([[1, 0, (1 - over) / 2], [0, 1, (1 - over) / 2], [0, 0, over]]) / over
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(grey, fine, (width * over, height * over), flags=flags, borderValue=paper)
    return cv2.resize(crop.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)


def border_tone(grey: Array) -> float:
    """The tone that the page would go on in. Its very edge often holds a scanner's shadow."""
    inset = min(grey.shape) // 25
    return float(np.median(np.r_[grey[inset], grey[-1 - inset], grey[:, inset], grey[:, -1 - inset]]))
