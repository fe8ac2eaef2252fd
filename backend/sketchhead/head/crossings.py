"""Find where the skin passes through itself."""

from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.head.model import HeadModel

PATCH = 12  # quads
HALVES = np.array([[0, 1, 2], [0, 2, 3]])


@cache
def _quads(model: HeadModel) -> tuple[Array, Array]:
    """The outer skin and its patches, without the rims of lips and lids, or all else that touches in the template."""
    quads = model.outer_quads[~model.regions["rims"][model.outer_quads].any(1)]
    template = model.flame.template
    quads = quads[~np.isin(quads, _crossing(template, quads, _patches(template[quads].mean(1)))).any(1)]
    return quads, _patches(template[quads].mean(1))


def crossing_quads(model: HeadModel, vertices: Array) -> Array:
    """The quads (N, 4) that cut, or are cut by, one that they share no corner with."""
    return _crossing(vertices, *_quads(model))


def _patches(centres: Array) -> Array:
    """Numbers (PATCH, P) of `centres` (Q, 3) that lie close together. A patch that is short repeats some."""

    def divided(numbers: Array) -> list[Array]:
        if len(numbers) <= PATCH:
            return [np.resize(numbers, PATCH)]
        order = numbers[np.argsort(centres[numbers, np.ptp(centres[numbers], axis=0).argmax()])]
        middle = -(-len(order) // (2 * PATCH)) * PATCH
        return divided(order[:middle]) + divided(order[middle:])

    return np.stack(divided(np.arange(len(centres))), axis=1)


def _overlap(low: Array, high: Array, other_low: Array, other_high: Array) -> Array:
    """Whether each of some boxes (3, A, ...) meets each of some others (3, B, ...), as (A, B, ...)."""
    return ((low[:, :, None] <= other_high[:, None]) & (high[:, :, None] >= other_low[:, None])).all(0)


def _overlapping_boxes(low: Array, high: Array, patches: Array) -> Array:
    """Pairs (2, N) among boxes (3, Q). Only those whose patches overlap are compared."""
    low, high = low.take(patches, axis=1), high.take(patches, axis=1)
    bounds = low.min(1), high.max(1)
    ours, theirs = np.nonzero(np.triu(_overlap(*bounds, *bounds)))
    near = _overlap(*(ends.take(side, axis=2) for side in (ours, theirs) for ends in (low, high)))
    first, second, pair = np.unravel_index(np.flatnonzero(near), near.shape)
    return np.array([patches[first, ours[pair]], patches[second, theirs[pair]]])


def _volume(a: Array, b: Array, c: Array) -> Array:
    return np.einsum("ni,ni->n", np.cross(a, b), c)


def _crossing(vertices: Array, quads: Array, patches: Array) -> Array:
    corners = vertices.take(quads.T, axis=0)
    pairs = _overlapping_boxes(corners.min(0).T, corners.max(0).T, patches)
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
