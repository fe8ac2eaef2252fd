"""Sums on bundles of paths (N, P, C)."""

import numpy as np

from sketchhead.arrays import Array


def at(paths: Array, which: Array, position: Array) -> Array:
    """The paths numbered `which`, at `position`s between the numbers of their points."""
    points = paths.shape[1]
    before = np.minimum(position.astype(np.int32), points - 2)
    flat, index = paths.reshape(len(paths) * points, *paths.shape[2:]), before + points * which
    first, part = flat.take(index, axis=0), (position - before).astype(np.float32)
    return first + (flat.take(index + 1, axis=0) - first) * part.reshape(part.shape + (1,) * (paths.ndim - 2))


def shortened(paths: Array, shares: Array, count: int | None = None) -> Array:
    """The first `shares` (N,) of each path, in `count` even steps of its numbering."""
    number, points = paths.shape[:2]
    position = np.linspace(0, points - 1, count or points, dtype=np.float32) * shares[:, None].astype(np.float32)
    return at(paths, np.arange(number, dtype=np.int32)[:, None], position)


def share_before(blocked: Array) -> Array:
    """The share (N,) of each path that comes before `blocked` (N, P) first passes a half."""
    stops = blocked > 0.5
    first = np.maximum(stops.argmax(1), 1)
    before, after = (np.take_along_axis(blocked, index[:, None], 1)[:, 0] for index in (first - 1, first))
    part = np.clip((0.5 - before) / np.maximum(after - before, 1e-6), 0, 1)
    return np.where(stops.any(1), (first - 1 + part) / (blocked.shape[1] - 1), 1)


def wander(random: np.random.Generator, number: int, points: int, bends: int) -> Array:
    """Smooth random offsets (number, points, 3) of about unit size, which start from nothing."""
    along = np.linspace(0, 1, points)[:, None]
    waves = np.sin(np.pi * along * (np.arange(bends) + 0.5)) * (np.arange(bends) + 1.0) ** -0.6
    return waves.astype(np.float32) @ random.standard_normal((number, bends, 3), np.float32)
