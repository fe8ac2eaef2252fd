"""A z-buffer triangle rasteriser. Pixel (0, 0) has its centre at x = y = 0; larger z is nearer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sketchhead.arrays import Array, floats

FAR = -1e30
SLACK = 1e-5  # in barycentric weight, so that no pixel falls between two triangles


@dataclass(frozen=True)
class Raster:
    depth: Array  # (H, W)
    planes: Array  # (3, 3, T) each corner's weight is planes[0] * x + planes[1] * y + planes[2]
    # For each pixel of each triangle, hidden or not: its place in the flattened picture, its depth, and that triangle.
    fragments: tuple[Array, Array, Array]

    @cached_property
    def triangle(self) -> Array:
        """(H, W) index, -1 where nothing is drawn."""
        (pixel, depths, owner), index = self.fragments, np.full(self.depth.shape, -1, np.int32)
        nearest = np.flatnonzero(depths == self.depth.take(pixel))
        index.ravel()[pixel.take(nearest)] = owner.take(nearest)
        return index

    @cached_property
    def _drawn(self) -> tuple[Array, Array, Array]:
        """Places (N,) in the flattened picture, their triangles, and barycentric weights (3, N)."""
        pixel = np.flatnonzero(self.triangle >= 0)
        (y, x), triangle = np.divmod(pixel, self.depth.shape[1]), self.triangle.take(pixel).astype(int)
        weights = [
            a.take(triangle) * x + b.take(triangle) * y + c.take(triangle) for a, b, c in self.planes.swapaxes(0, 1)
        ]
        return pixel, triangle, floats(weights)

    def _picture(self, channels: Sequence[Array]) -> Array:
        picture = np.zeros((self.depth.size, len(channels)), np.float32)
        for column, values in zip(picture.T, channels, strict=True):
            column[self._drawn[0]] = values
        return picture.reshape(*self.depth.shape, -1)

    @cached_property
    def weights(self) -> Array:
        """Barycentric (H, W, 3), and zero where nothing is drawn."""
        return self._picture(self._drawn[2])

    def interpolate(self, triangles: Array, values: Array) -> Array:
        """Per-vertex `values` (V, C) as a picture (H, W, C) on black."""
        _, triangle, weights = self._drawn
        by_corner = floats(values).T.take(triangles.T, axis=1)
        return self._picture([np.einsum("kn,kn->n", own.take(triangle, axis=1), weights) for own in by_corner])

    def sees(self, points: Array, tolerance: float) -> Array:
        """Which `points` (N, 3) lie at most `tolerance` behind the surface."""
        height, width = self.depth.shape
        x = np.clip(np.rint(points[:, 0]), 0, width - 1).astype(int)
        y = np.clip(np.rint(points[:, 1]), 0, height - 1).astype(int)
        return points[:, 2] >= self.depth[y, x] - tolerance


def runs(low: Array, high: Array, size: int) -> tuple[Array, Array]:
    """Every whole number from 0 to `size` - 1 within each range, and the range that it came from."""
    first = np.ceil(low.clip(0, size)).astype(int)
    counts = np.maximum(np.floor(high.clip(-1, size - 1)).astype(int) - first + 1, 0)
    owner = np.arange(len(first)).repeat(counts)
    return np.arange(len(owner)) + (first + counts - counts.cumsum()).take(owner), owner


def rasterise(points: Array, triangles: Array, height: int, width: int) -> Raster:
    """Draw `triangles` (T, 3) over `points` (V, 3), which are in pixels: first into rows, then pixels."""
    x, y, z = points.T.astype(float).take(triangles.T, axis=1)
    (x1, y1), (x2, y2) = ((x[order], y[order]) for order in ([1, 2, 0], [2, 0, 1]))
    planes = np.array([y1 - y2, x2 - x1, x1 * y2 - x2 * y1])
    area = planes[2].sum(0)
    flat = np.abs(area) < 1e-9
    planes /= np.where(flat, 1, area)

    row, triangle = runs(np.where(flat, height, y.min(0)), y.max(0), height)
    # Where each edge meets each row. It bounds the row on the left if its weight grows to the right.
    inverse = -1 / (planes[0] + 1e-12)
    edge = (planes[1] * inverse).take(triangle, axis=1) * row + ((planes[2] + SLACK) * inverse).take(triangle, axis=1)
    side = np.copysign(np.inf, -inverse).take(triangle, axis=1)
    column, span = runs(np.minimum(edge, side).max(0), np.maximum(edge, side).min(0), width)
    slope, along_y, constant = np.einsum("kct,ct->kt", planes, z).take(triangle, axis=1)
    depths = (slope.take(span) * column + (constant + along_y * row).take(span)).astype(np.float32)

    pixel = (row * width).take(span) + column
    depth = np.full(height * width, FAR, np.float32)
    np.maximum.at(depth, pixel, depths)
    return Raster(depth.reshape(height, width), planes, (pixel, depths, triangle.take(span)))
