"""Small mesh functions on plain NumPy arrays."""

import numpy as np

from sketchhead.arrays import Array, cross

PAIRS_AT_ONCE = 50_000  # so few stay in the cache


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(lengths(vectors), 1e-12)[..., None]


def smoothstep(low: float, high: float, values: Array) -> Array:
    t = np.clip((values - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def triangulate(quads: Array) -> Array:
    """Quads (Q, 4) as triangles (2Q, 3); quad q becomes triangles 2q and 2q + 1."""
    return np.ascontiguousarray(quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def quad_normals(vertices: Array, quads: Array) -> Array:
    """(Q, 3), twice each quad's area long."""
    a, b, c, d = (vertices.take(corner, axis=0) for corner in quads.T)
    return cross(c - a, d - b)


def scatter_sum(indices: Array, values: Array, count: int) -> Array:
    """Rows of `values` (N, C) added up at `indices` (N,), as (count, C)."""
    return np.stack([np.bincount(indices, column, count) for column in values.T], axis=1)


def vertex_normals(vertices: Array, quads: Array) -> Array:
    normals = quad_normals(vertices, quads).repeat(4, axis=0)
    return unit(scatter_sum(quads.ravel(), normals, len(vertices))).astype(np.float32)


def quad_edges(quads: Array) -> tuple[Array, Array]:
    """The edges (E, 2) and the two quads (E, 2) beside each; a border edge names its quad twice."""
    sides = np.sort(np.stack([quads, np.roll(quads, -1, axis=1)], axis=2).reshape(-1, 2), axis=1)
    keys = sides[:, 0].astype(np.int64) * (quads.max() + 1) + sides[:, 1]
    first = np.unique(keys, return_index=True)[1]
    last = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
    return sides[first], np.stack([first, last], axis=1) // 4


def similarity(source: Array, target: Array) -> tuple[float, Array, Array]:
    """Scale, rotation and shift that best take points `source` (N, D) to `target` (N, D)."""
    source_mean, target_mean = source.mean(0), target.mean(0)
    u, singular, vt = np.linalg.svd((target - target_mean).T @ (source - source_mean))
    signs = np.ones(len(singular))
    signs[-1] = np.sign(np.linalg.det(u @ vt))
    rotation = (u * signs) @ vt
    scale = float(singular @ signs / np.square(source - source_mean).sum())
    return scale, rotation, target_mean - scale * rotation @ source_mean


def triangles_as_quads(triangles: Array) -> Array:
    """A triangle is a quad that repeats its last corner; every function here takes those."""
    return triangles[:, [0, 1, 2, 2]]


def triangle_frames(corners: Array) -> Array:
    """Rotations (..., 3, 3) of triangles (..., 3, 3), whose columns are the first edge, across it, and the normal."""
    along = unit(corners[..., 1, :] - corners[..., 0, :])
    normal = unit(np.cross(along, corners[..., 2, :] - corners[..., 0, :]))
    return np.stack([along, np.cross(normal, along), normal], axis=-1)


def turns(before: Array, after: Array) -> Array:
    """The rotations (..., 3, 3) that triangles (..., 3, 3) have gone through."""
    return triangle_frames(after) @ triangle_frames(before).swapaxes(-1, -2)


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def nearest(places: Array, others: Array) -> Array:
    """The index (N,) of the closest of `others` (M, D) to each of `places` (N, D)."""
    offsets, step = np.square(others).sum(1) / 2, 1 + PAIRS_AT_ONCE // len(others)
    some = np.split(places, range(step, len(places), step))
    return np.concatenate([(own @ others.T - offsets).argmax(1) for own in some])
