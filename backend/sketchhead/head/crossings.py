"""Find where the skin passes through itself."""

from functools import cache

import numpy as np
from numba import njit

from sketchhead.arrays import Array
from sketchhead.geometry import triangulate
from sketchhead.head.model import HeadModel


@cache
def _triangles(model: HeadModel) -> Array:
    """The outer skin, without the rims of lips and lids, or anything else that touches in the template."""
    triangles = triangulate(model.outer_quads[~model.regions["rims"][model.outer_quads].any(1)])
    triangles = triangles[triangles[:, 1] != triangles[:, 2]]
    return triangles[~np.isin(triangles, _crossing(model.flame.template, triangles)).any(1)]


def crossing_triangles(model: HeadModel, vertices: Array) -> Array:
    """The triangles (N, 3) that cut, or are cut by, one that they share no corner with."""
    return _crossing(vertices, _triangles(model))


def _crossing(vertices: Array, triangles: Array) -> Array:
    triangles = triangles[np.argsort(np.minimum.reduce(vertices[:, 1].take(triangles.T)))]
    corners = vertices.astype(float).take(triangles.T, axis=0)
    low, high = (np.ascontiguousarray(bound.T) for bound in (corners.min(0), corners.max(0)))
    return triangles[_sweep(vertices.astype(float), triangles, low, high)]


@njit(cache=True, inline="always")
def _above(v: Array, a: int, b: int, c: int, d: int) -> bool:
    """On which side of the plane through vertices a, b and c vertex d lies."""
    ux, uy, uz = v[b, 0] - v[a, 0], v[b, 1] - v[a, 1], v[b, 2] - v[a, 2]
    wx, wy, wz = v[c, 0] - v[a, 0], v[c, 1] - v[a, 1], v[c, 2] - v[a, 2]
    dx, dy, dz = v[d, 0] - v[a, 0], v[d, 1] - v[a, 1], v[d, 2] - v[a, 2]
    return (uy * wz - uz * wy) * dx + (uz * wx - ux * wz) * dy + (ux * wy - uy * wx) * dz > 0


@njit(cache=True)
def _pierces(v: Array, triangles: Array, i: int, j: int) -> bool:
    a, b, c = triangles[j, 0], triangles[j, 1], triangles[j, 2]
    for k in range(3):
        if triangles[i, k] == a or triangles[i, k] == b or triangles[i, k] == c:
            return False
    for k in range(3):
        p, q = triangles[i, k], triangles[i, (k + 1) % 3]
        through_plane = _above(v, a, b, c, p) != _above(v, a, b, c, q)
        if through_plane and _above(v, p, q, a, b) == _above(v, p, q, b, c) == _above(v, p, q, c, a):
            return True
    return False


@njit(cache=True)
def _sweep(v: Array, triangles: Array, low: Array, high: Array) -> Array:
    """Works upwards: the triangles come sorted by their lowest point, with their boxes (3, T)."""
    count = len(triangles)
    crossing = np.zeros(count, np.bool_)
    for i in range(count):
        left, right, top, back, front = low[0, i], high[0, i], high[1, i], low[2, i], high[2, i]
        j = i + 1
        while j < count and low[1, j] <= top:
            near = (low[0, j] <= right) & (high[0, j] >= left) & (low[2, j] <= front) & (high[2, j] >= back)
            if near and (_pierces(v, triangles, i, j) or _pierces(v, triangles, j, i)):
                crossing[i] = crossing[j] = True
            j += 1
    return crossing
