"""What was erased from a drawing and what was added, and the part of the picture that an edit may change."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sketchhead.arrays import Array, floats

INK = 0.6  # of the paper's brightness
SAME_PLACE = 1.5  # pixels; saving as JPEG, or redrawing a stroke in Blender, moves ink by less
SPECK = 4  # pixels of area


def distance_to(mask: Array) -> Array:
    return (
        cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)
        if mask.any()
        else np.full(mask.shape, 1e4, np.float32)
    )


def without_specks(mask: Array, least: int = SPECK) -> Array:
    _, labels, measures, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return mask & (measures[:, cv2.CC_STAT_AREA] >= least)[labels]


def with_inside(mask: Array, gap: float) -> Array:
    """`mask` and all that it encloses, across gaps of up to twice `gap`."""
    grown = (distance_to(mask) <= gap).astype(np.uint8)
    cv2.drawContours(grown, cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 1, cv2.FILLED)
    return mask | (distance_to(grown == 0) > gap)


def middle_pixels(strokes: Array) -> Array:
    """Places (N, 2) along the middle of each stroke."""
    rows, columns = np.nonzero(strokes)
    if not len(rows):
        return np.zeros((0, 2), np.float32)
    top, left = max(rows.min() - 4, 0), max(columns.min() - 4, 0)
    patch = strokes[top : rows.max() + 5, left : columns.max() + 5].astype(np.float32)
    y, x = np.indices(patch.shape, np.float32)
    # Each pixel moves to the middle of the ink round it.
    sums = cv2.GaussianBlur(cv2.merge([patch * x, patch * y, patch]), (7, 7), 2)[rows - top, columns - left]
    return sums[:, :2] / sums[:, 2:] + floats([left, top])


@dataclass(frozen=True)
class Difference:
    ink: Array  # (H, W) flags of the new drawing
    added: Array
    erased: Array
    gone: Array  # pixels with no new ink near them

    @classmethod
    def of(cls, before: Array, after: Array) -> "Difference":
        """Both are grey pictures."""
        paper = INK * max(float(np.median(after[::4, ::4])), 1)
        old, new = before < INK * 255, after < paper
        gone = distance_to(new) > SAME_PLACE
        fresh = without_specks(new & (distance_to(old) > SAME_PLACE))
        # A stroke keeps its whole width where it runs beside an old line.
        added = new & (cv2.dilate(fresh.astype(np.uint8), None) > 0)
        return cls(new, added, without_specks(old & gone), gone)

    @cached_property
    def changed(self) -> Array:
        return self.added | self.erased
