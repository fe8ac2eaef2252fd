"""What was erased from a drawing and what was added, and the part of the picture that an edit may change."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.editing.masks import meetings, share_of, widened, within, without_specks

INK = 0.6  # of the paper's brightness
LONGEST_BRIDGE = 70  # pixels
SAME_PLACE = 1.5  # pixels; saving as JPEG, or redrawing a stroke in Blender, moves ink by less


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


def _bridges(ink: Array, added: Array, erased: Array) -> Array:
    """The stretches of new strokes that happen to lie where an erased line was."""
    if not (added.any() and erased.any()):
        return np.zeros_like(ink)
    _, pieces, measures, _ = cv2.connectedComponentsWithStats((ink & ~added).astype(np.uint8))
    short = measures[:, 2:4].max(1) < LONGEST_BRIDGE
    return (short & (meetings(pieces, widened(added, 1), 2) > 1) & (share_of(pieces, widened(erased, 4)) > 0))[pieces]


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
        gone = ~within(new, SAME_PLACE)
        fresh = without_specks(new & ~within(old, SAME_PLACE))
        # A stroke keeps its whole width where it runs beside an old line.
        added = new & (cv2.dilate(fresh.astype(np.uint8), None) > 0)
        erased = without_specks(old & gone)
        bridges = _bridges(new, added, erased)
        under = old & widened(bridges, 2) & ~widened(new & ~added & ~bridges, 1)
        return cls(new, added | bridges, erased | under, gone | under)

    def without(self, area: Array) -> "Difference":
        """As if nothing had changed in `area`."""
        return replace(self, added=self.added & ~area, erased=self.erased & ~area, gone=self.gone & ~area)

    @cached_property
    def changed(self) -> Array:
        return self.added | self.erased
