"""How hair shades itself and the skin, from its density on a coarse grid."""

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import lengths

VOXEL, MARGIN = 0.006, 2  # metres, and voxels round the head
OPACITY = 0.9  # hair passes and scatters much of the light that meets it
# The axis and sign that light comes from, and its power.
LAMPS = ((0, 1, 1.0), (0, -1, 1.0), (1, 1, 1.2), (2, 1, 1.3), (2, -1, 1.0))


class Shadows:
    def __init__(self, paths: list[tuple[Array, Array]], vertices: Array) -> None:
        """`paths` holds the points (N, P, 3) and radii (N,) of each kind of hair."""
        middles = np.concatenate([points[:, 1::2].reshape(-1, 3) for points, _ in paths])
        areas = np.concatenate([(2 * r[:, None] * lengths(p[:, 2::2] - p[:, :-2:2])).ravel() for p, r in paths])
        everything = np.r_[middles[::7], vertices]
        self.corner = everything.min(0) - MARGIN * VOXEL
        self.shape = tuple(((everything.max(0) - self.corner) / VOXEL).astype(int) + MARGIN + 1)
        density = np.bincount(self._voxels(middles), areas, np.prod(self.shape)).reshape(self.shape).astype(np.float32)
        density *= OPACITY / VOXEL**2
        depths = []
        for axis, sign, _ in LAMPS:
            running = density.cumsum(axis)
            depths.append((running.take([-1], axis) - running if sign > 0 else running - density) + 0.15 * density)
        self.depths = np.stack(depths, axis=-1).reshape(-1, len(LAMPS))

    def _voxels(self, places: Array) -> Array:
        x, y, z = (
            np.clip(((places[..., n] - self.corner[n]) / VOXEL).astype(np.int32), 0, self.shape[n] - 1)
            for n in range(3)
        )
        return (x * self.shape[1] + y) * self.shape[2] + z

    def exposure(self, places: Array, normals: Array) -> Array:
        """The share of light (...,) that reaches `places` (..., 3)."""
        axes, signs, powers = map(np.array, zip(*LAMPS, strict=True))
        facing = (
            np.square(np.maximum(normals[..., axes] * signs.astype(np.float32) + 0.35, 0)) * powers.astype(np.float32)
            + 1e-4
        )
        passed = 1 / (1 + self.depths.take(self._voxels(places), axis=0))
        return np.einsum("...i,...i->...", facing, passed) / (facing @ np.ones(len(LAMPS), np.float32))
