"""Find where the skin passes through itself."""

from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.head.model import HeadModel

BLOCK = 128  # quads compared at once
HALVES = np.array([[0, 1, 2], [0, 2, 3]])


@cache
def _quads(model: HeadModel) -> Array:
    """The outer skin, without the rims of lips and lids, or anything else that touches in the template."""
    quads = model.outer_quads[~model.regions["rims"][model.outer_quads].any(1)]
    return quads[~np.isin(quads, _crossing(model.flame.template, quads)).any(1)]


def crossing_quads(model: HeadModel, vertices: Array) -> Array:
    """The quads (N, 4) that cut, or are cut by, one that they share no corner with."""
    return _crossing(vertices, _quads(model))


def _overlapping_boxes(low: Array, high: Array) -> Array:
    """Pairs (2, N) among boxes (3, Q), by a sweep upwards."""
    order = np.argsort(low[1])
    # Short whole numbers compare twice as fast. They are hundredths of a millimetre or more.
    unit = np.float32(max(np.abs(low).max(), np.abs(high).max(), 0.3) / 30000)
    low, high = (np.floor(ends.take(order, axis=1) / unit).astype(np.int16) for ends in (low, high))
    pairs = []
    for start in range(0, len(order), BLOCK):
        ours = slice(start, start + BLOCK)
        others = slice(start, np.searchsorted(low[1], high[1, ours].max(), "right"))
        near = low[1, others] <= high[1, ours, None]
        for axis in (0, 2):
            near &= (low[axis, others] <= high[axis, ours, None]) & (high[axis, others] >= low[axis, ours, None])
        pairs.append(start + np.array(np.divmod(np.flatnonzero(near), near.shape[1])))
    found = np.hstack(pairs)
    return order[found[:, found[0] < found[1]]]


def _volume(a: Array, b: Array, c: Array) -> Array:
    return np.einsum("ni,ni->n", np.cross(a, b), c)


def _crossing(vertices: Array, quads: Array) -> Array:
    corners = vertices.take(quads.T, axis=0)
    pairs = _overlapping_boxes(corners.min(0).T, corners.max(0).T)
    first, second = (quads.T.take(side, axis=1) for side in pairs)
    pairs = pairs[:, ~(first[:, None] == second).any((0, 1))]
    cutter, cut = np.hstack([pairs, pairs[::-1]])

    # Edges whose ends lie on either side of a triangle's plane, and of those, the ones that pass inside it.
    outlines = vertices.astype(float).take(quads, axis=0)
    a, b, c = np.moveaxis(outlines[:, HALVES], 2, 0)
    above = (outlines[cutter] - outlines[cut, :1]) @ np.cross(b - a, c - a).swapaxes(1, 2)[cut] > 0
    pair, corner, half = np.nonzero(above != np.roll(above, -1, axis=1))
    start, end = (outlines[cutter[pair], (corner + step) % 4] for step in (0, 1))
    u, v, w = (point[cut[pair], half] - start for point in (a, b, c))
    turns = np.array([_volume(p, q, end - start) > 0 for p, q in ((u, v), (v, w), (w, u))])
    through = pair[turns.all(0) | ~turns.any(0)]
    return quads[np.union1d(cutter[through], cut[through])]
