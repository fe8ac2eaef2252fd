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


def without_specks(mask: Array, least: int = SPECK) -> Array:
    _, labels, measures, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return mask & (measures[:, cv2.CC_STAT_AREA] >= least)[labels]


def with_inside(mask: Array, gap: float) -> Array:
    """`mask` and all that it encloses, across gaps of up to twice `gap`."""
    grown = (distance_to(mask) <= gap).astype(np.uint8)
    cv2.drawContours(grown, cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 1, cv2.FILLED)
    return mask | (distance_to(grown == 0) > gap)


def widened(mask: Array, pixels: int) -> Array:
    return cv2.dilate(mask.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * pixels + 1,) * 2)) > 0


def hulls_of(strokes: Array, gap: int) -> Array:
    """The convex hull of each group of strokes."""
    grown = cv2.dilate(strokes.astype(np.uint8), np.ones((2 * gap + 1,) * 2, np.uint8))
    hulls = [
        cv2.convexHull(contour) for contour in cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    for hull in hulls:
        cv2.fillConvexPoly(grown, hull, 1)
    return grown > 0


def share_of(labels: Array, mask: Array, within: Array | None = None) -> Array:
    """How much of each cell `mask` covers."""
    count, counted = labels.max() + 1, labels > 0 if within is None else within & (labels > 0)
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
    labels = cv2.connectedComponents(widened(strokes, 3).astype(np.uint8))[1]
    return strokes & (share_of(labels, touching, strokes) > least)[labels]


def nearest_to(lines: Array, strokes: Array) -> Array:
    """Round the pixels of `lines` that are the nearest to some pixel of `strokes`."""
    if not (lines.any() and strokes.any()):
        return np.zeros_like(lines)
    labels = cv2.distanceTransformWithLabels((~lines).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[
        1
    ]
    return widened(lines & np.isin(labels, labels[strokes]), 3)
