"""A z-buffer triangle rasteriser. Pixel (0, 0) has its centre at x = y = 0; larger z is nearer."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from sketchhead.arrays import Array

FAR = -1e30


@dataclass(frozen=True)
class Raster:
    triangle: Array  # (H, W) index, -1 where nothing is drawn
    weights: Array  # (H, W, 3) barycentric
    depth: Array  # (H, W)

    def interpolate(self, triangles: Array, values: Array, background: float = 0.0) -> Array:
        """Per-vertex `values` (V, C) as a picture (H, W, C)."""
        picture = np.full((*self.depth.shape, values.shape[1]), background, np.float32)
        _interpolate(self.triangle, self.weights, triangles, values.astype(np.float32), picture)
        return picture

    def sees(self, points: Array, tolerance: float) -> Array:
        """Which `points` (N, 3) lie at most `tolerance` behind the surface."""
        height, width = self.depth.shape
        x = np.clip(np.rint(points[:, 0]), 0, width - 1).astype(int)
        y = np.clip(np.rint(points[:, 1]), 0, height - 1).astype(int)
        return points[:, 2] >= self.depth[y, x] - tolerance


def rasterise(points: Array, triangles: Array, height: int, width: int) -> Raster:
    """Draw `triangles` (T, 3) over `points` (V, 3), which are in pixels."""
    raster = Raster(
        np.full((height, width), -1, np.int32),
        np.zeros((height, width, 3), np.float32),
        np.full((height, width), FAR, np.float32),
    )
    points = np.ascontiguousarray(points, np.float32)
    triangles = np.ascontiguousarray(triangles, np.int32)
    _fill(points, triangles, raster.triangle, raster.weights, raster.depth)
    return raster


@njit(cache=True, fastmath=True)
def _fill(points: Array, triangles: Array, index: Array, weights: Array, depth: Array) -> None:
    height, width = depth.shape
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, ay, bx, by = points[a, 0], points[a, 1], points[b, 0], points[b, 1]
        cx, cy = points[c, 0], points[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if abs(area) < 1e-12:
            continue
        left, right = int(np.ceil(min(ax, bx, cx))), int(np.floor(max(ax, bx, cx)))
        top, bottom = int(np.ceil(min(ay, by, cy))), int(np.floor(max(ay, by, cy)))
        for y in range(max(top, 0), min(bottom + 1, height)):
            for x in range(max(left, 0), min(right + 1, width)):
                u = ((bx - x) * (cy - y) - (by - y) * (cx - x)) / area
                v = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) / area
                w = 1 - u - v
                if min(u, v, w) < -1e-5:
                    continue
                z = u * points[a, 2] + v * points[b, 2] + w * points[c, 2]
                if z > depth[y, x]:
                    depth[y, x], index[y, x] = z, t
                    weights[y, x, 0], weights[y, x, 1], weights[y, x, 2] = u, v, w


@njit(cache=True, fastmath=True)
def _interpolate(index: Array, weights: Array, triangles: Array, values: Array, out: Array) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            t = index[y, x]
            if t >= 0:
                for channel in range(out.shape[2]):
                    total = 0.0
                    for corner in range(3):
                        total += weights[y, x, corner] * values[triangles[t, corner], channel]
                    out[y, x, channel] = total
