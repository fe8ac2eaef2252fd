"""Closest places on a triangle mesh, with NumPy alone."""

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import unit
from sketchhead.head.anchors import Anchors

CANDIDATES = 10
# Metres that opposite normals count for, halved. It keeps an upper lip from matching a lower one.
NORMAL_WEIGHT = 0.003


def nearest(queries: Array, points: Array, count: int = 1) -> Array:
    """The indices (N, count) of the `points` nearest to each query, in no order."""
    centre = points.mean(0)
    queries, points = (queries - centre).astype(np.float32), (points - centre).astype(np.float32)
    halves = np.square(points).sum(1) / 2
    found = []
    for block in np.array_split(queries, len(queries) // 256 + 1):
        scores = halves - block @ points.T
        found.append(scores.argmin(1)[:, None] if count == 1 else np.argpartition(scores, count, axis=1)[:, :count])
    return np.concatenate(found)


def barycentric(points: Array, corners: Array) -> Array:
    """Weights (..., 3) of `points` (..., 3) in the planes of the triangles `corners` (..., 3, 3)."""
    edges = corners[..., 1:, :] - corners[..., :1, :]
    gram = edges @ edges.swapaxes(-1, -2) + 1e-14 * np.eye(2)
    along = np.linalg.solve(gram, edges @ (points - corners[..., 0, :])[..., None])[..., 0]
    return np.concatenate([1 - along.sum(-1, keepdims=True), along], axis=-1)


def closest(points: Array, normals: Array, vertices: Array, triangles: Array) -> tuple[Anchors, Array]:
    """The place on the mesh nearest to each point that also faces its way, and the triangle there."""
    corners = vertices[triangles].astype(float)
    facing = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    near = nearest(np.c_[points, NORMAL_WEIGHT * normals], np.c_[corners.mean(1), NORMAL_WEIGHT * facing], CANDIDATES)
    weights = np.maximum(barycentric(points[:, None], corners[near]), 0)
    weights /= weights.sum(2, keepdims=True)
    gaps = np.square((weights[..., None] * corners[near]).sum(2) - points[:, None]).sum(2)
    gaps += np.square(NORMAL_WEIGHT / 2 * (facing[near] - normals[:, None])).sum(2)
    best = np.arange(len(points)), gaps.argmin(1)
    return Anchors(triangles[near[best]], weights[best].astype(np.float32)), near[best]
