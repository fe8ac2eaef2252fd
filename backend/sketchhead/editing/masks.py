"""Sums on flags (H, W) over a drawing."""

import cv2
import numpy as np

from sketchhead.arrays import Array

SPECK = 4  # pixels of area


def distance_to(mask: Array) -> Array:
    return (
        cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)
        if mask.any()
        else np.full(mask.shape, 1e4, np.float32)
    )


def _round(mask: Array, margin: float) -> tuple[slice, slice]:
    """The box of `mask`, with a `margin`. Most masks are small, and so is the work in their box."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    more = int(1.1 * margin) + 2
    return slice(max(top - more, 0), top + height + more), slice(max(left - more, 0), left + width + more)


def within(mask: Array, pixels: float) -> Array:
    """Flags of what is no farther than `pixels` from `mask`."""
    near, box = np.zeros(mask.shape, bool), _round(mask, pixels)
    near[box] = distance_to(mask[box]) <= pixels
    return near


def deep_in(mask: Array, pixels: float) -> Array:
    """Flags of what is farther than `pixels` from all that is not `mask`."""
    deep, box = np.zeros(mask.shape, bool), _round(mask, 0)
    deep[box] = distance_to(~mask[box]) > pixels
    return deep


def without_specks(mask: Array, least: int = SPECK) -> Array:
    kept, box = mask.copy(), _round(mask, 0)
    _, labels, measures, _ = cv2.connectedComponentsWithStats(mask[box].astype(np.uint8))
    kept[box] &= (measures[:, cv2.CC_STAT_AREA] >= least).take(labels)
    return kept


def with_inside(mask: Array, gap: float) -> Array:
    """`mask` and all that it encloses, across gaps of up to twice `gap`."""
    grown = within(mask, gap).astype(np.uint8)
    cv2.drawContours(grown, cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 1, cv2.FILLED)
    return mask | deep_in(grown > 0, gap)


def widened(mask: Array, pixels: int) -> Array:
    wide, box = np.zeros(mask.shape, bool), _round(mask, pixels)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * pixels + 1,) * 2)
    wide[box] = cv2.dilate(mask[box].astype(np.uint8), disc)
    return wide


def hulls_of(strokes: Array, gap: int) -> Array:
    """The convex hull of each group of strokes."""
    grown = cv2.dilate(strokes.astype(np.uint8), np.ones((2 * gap + 1,) * 2, np.uint8))
    hulls = [
        cv2.convexHull(contour) for contour in cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    for hull in hulls:
        cv2.fillConvexPoly(grown, hull, 1)
    return grown > 0


def share_of(labels: Array, mask: Array, only: Array | None = None) -> Array:
    """How much of each cell `mask` covers."""
    count, counted = labels.max() + 1, labels > 0 if only is None else only & (labels > 0)
    return np.bincount(labels[counted & mask], minlength=count) / np.maximum(
        np.bincount(labels[counted], minlength=count), 1
    )


def border_of(mask: Array) -> Array:
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0


def tidied(mask: Array, old: Array) -> Array:
    """Without the slivers that the width of the lines leaves where `old` has changed."""
    return np.where(widened(mask != old, 6), cv2.medianBlur(mask.astype(np.uint8), 7) > 0, old)


def whole_strokes(strokes: Array, touching: Array, least: float = 0.3) -> Array:
    """Those of `strokes` that have over the share `least` in `touching`."""
    chosen, box = strokes.copy(), _round(strokes, 3)
    labels = cv2.connectedComponents(widened(strokes[box], 3).astype(np.uint8))[1]
    chosen[box] &= (share_of(labels, touching[box], strokes[box]) > least).take(labels)
    return chosen


def nearest_to(lines: Array, strokes: Array) -> Array:
    """Round the pixels of `lines` that are the nearest to some pixel of `strokes`."""
    if not (lines.any() and strokes.any()):
        return np.zeros_like(lines)
    labels = cv2.distanceTransformWithLabels((~lines).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[
        1
    ]
    return widened(lines & np.isin(labels, labels[strokes]), 3)


def meetings(labels: Array, where: Array, apart: int) -> Array:
    """For each cell, at how many places it has pixels in `where`. Those within twice `apart` count as one."""
    where = where & (labels > 0)
    places = cv2.connectedComponents(widened(where, apart).astype(np.uint8))[1]
    pairs = np.unique(labels[where].astype(np.int64) << 32 | places[where])
    return np.bincount(pairs >> 32, minlength=labels.max() + 1)


def hull_round(strokes: Array) -> Array:
    """The convex hull of them all."""
    hull = np.zeros(strokes.shape, np.uint8)
    if strokes.any():
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(strokes.astype(np.uint8))), 1)
    return hull > 0
