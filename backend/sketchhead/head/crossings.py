"""Find where the skin passes through itself. Coordinates come first here: NumPy is slow along an axis of three."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.head.model import HeadModel

PATCH = 12  # quads


def _patches(centres: Array) -> Array:
    """Numbers (P, PATCH) of `centres` (Q, 3) that lie close together. A patch that is short repeats some."""

    def divided(numbers: Array) -> list[Array]:
        if len(numbers) <= PATCH:
            return [np.resize(numbers, PATCH)]
        order = numbers[np.argsort(centres[numbers, np.ptp(centres[numbers], axis=0).argmax()])]
        middle = -(-len(order) // (2 * PATCH)) * PATCH
        return divided(order[:middle]) + divided(order[middle:])

    return np.stack(divided(np.arange(len(centres))))


def _overlap(low: Array, high: Array, other_low: Array, other_high: Array) -> Array:
    """Whether each of some boxes (3, A, ...) meets each of some others (3, B, ...), as (A, B, ...)."""
    return ((low[:, :, None] <= other_high[:, None]) & (high[:, :, None] >= other_low[:, None])).all(0)


def _pierces(cutters: Array, cut: Array) -> Array:
    """Which of some quads (3, 4, N) have an edge that passes through their partner in `cut`."""
    cutters, cut = cutters - cut[:, :1], cut - cut[:, :1]
    # Edges whose ends lie on either side of a triangle's plane, and of those, the ones that pass inside it.
    above = np.einsum("icn,ihn->chn", cutters, np.cross(cut[:, 1:3], cut[:, 2:], axis=0)) > 0
    corner, half, pair = np.nonzero(above != above[[1, 2, 3, 0]])
    start, end, b, c = (
        quads.reshape(3, -1).take(number * above.shape[2] + pair, axis=1)
        for quads, number in ((cutters, corner), (cutters, (corner + 1) % 4), (cut, half + 1), (cut, half + 2))
    )
    way = end - start
    moment = np.cross(start, way, axis=0)
    past_b, past_c = (b * moment).sum(0), (c * moment).sum(0)
    turns = np.array([past_b > 0, (np.cross(b, c, axis=0) * way).sum(0) + past_c - past_b > 0, past_c < 0])
    return pair[turns.all(0) | ~turns.any(0)]


@dataclass(frozen=True)
class _Skin:
    corners: Array  # (4, PATCH, P) vertices, of quads in patches
    kin: Array  # (P, P) for two patches, their place in `strangers`
    strangers: Array  # (PATCH, PATCH, K) which of their quads share no corner

    @classmethod
    def of(cls, template: Array, quads: Array) -> "_Skin":
        corners = quads[_patches(template[quads].mean(1))].T.copy()
        count = corners.shape[2]
        members = np.zeros((len(template), count), np.float32)
        members[corners, np.arange(count)] = 1
        ours, theirs = np.nonzero(np.triu(members.T @ members))
        kin = np.full((count, count), len(ours))
        kin[ours, theirs] = np.arange(len(ours))
        apart = (corners[:, None, :, None, ours] != corners[None, :, None, :, theirs]).all((0, 1))
        return cls(corners, kin, np.dstack([apart, np.ones((PATCH, PATCH), bool)]))

    def crossing(self, vertices: Array) -> Array:
        quads = vertices.T.take(self.corners, axis=1)
        # Only the boxes of quads whose patches overlap are compared.
        low, high = quads.min(1), quads.max(1)
        bounds, count = (low.min(1), high.max(1)), len(self.kin)
        ours, theirs = np.divmod(np.flatnonzero(np.triu(_overlap(*bounds, *bounds))), count)
        near = _overlap(*(ends.take(side, axis=2) for side in (ours, theirs) for ends in (low, high)))
        near &= self.strangers.take(self.kin[ours, theirs], axis=2)
        first, second, pair = np.unravel_index(np.flatnonzero(near), near.shape)
        pairs = np.array([first * count + ours[pair], second * count + theirs[pair]])
        pairs = np.hstack([pairs, pairs[::-1]])
        through = _pierces(*(quads.reshape(3, 4, -1).take(side, axis=2).astype(float) for side in pairs))
        found = self.corners.reshape(4, -1).T[pairs[:, through].ravel()]
        return np.unique(found, axis=0) if len(found) else found


@cache
def _skin(model: HeadModel) -> _Skin:
    """The outer skin, without the rims of lips and lids, or all else that touches in the template."""
    template, quads = model.flame.template, model.outer_quads[~model.regions["rims"][model.outer_quads].any(1)]
    return _Skin.of(template, quads[~np.isin(quads, _Skin.of(template, quads).crossing(template)).any(1)])


def crossing_quads(model: HeadModel, vertices: Array) -> Array:
    """The quads (N, 4) that cut, or are cut by, one that they share no corner with."""
    return _skin(model).crossing(vertices)
