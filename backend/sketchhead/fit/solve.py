"""Fit identity, expression, pose and camera to points by Gauss-Newton, for NumPy and Torch alike.

B counts heads, N the views of each, P the encoder's points and K the model's coefficients.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sketchhead.arrays import Array, array_namespace, constant, identity, indices
from sketchhead.fit.basis import PointBasis, rows_in_view
from sketchhead.fit.prior import Prior
from sketchhead.rotation import GENERATORS, from_axis_angle

STEPS = 3
OUTLIER_SIGMAS = 3.0
TURN_SIGMA = 0.05  # radians that a view may stray from the encoder's estimate
WALL = 1e5  # stiffness that keeps expressions between 0 and 1
MOTIONS = np.hstack([*GENERATORS, np.eye(3)])  # three turns and a change of scale, side by side


@dataclass(frozen=True)
class Cameras:
    """Orthographic: a point goes to scale * (rotation @ point) * (1, -1) + shift."""

    rotation: Array  # (..., 3, 3)
    scale: Array  # (...,) pixels to a metre
    shift: Array  # (..., 2)

    @cached_property
    def linear(self) -> Array:
        """(..., 2, 3)"""
        return self.rotation[..., :2, :] * self.scale[..., None, None] * constant([[1], [-1]], self.scale)

    def project(self, points: Array) -> Array:
        return points @ array_namespace(points).matrix_transpose(self.linear) + self.shift[..., None, :]

    def derivatives(self, points: Array) -> Array:
        """How the pixels of `points` (..., P, 3) change, (..., P, 2, 6), with each part of a `step`."""
        xp = array_namespace(points)
        *batch, count, _ = points.shape
        motions = xp.reshape(self.linear @ constant(MOTIONS, points), (*batch, 8, 3))
        turning = xp.reshape(points @ xp.matrix_transpose(motions), (*batch, count, 2, 4))
        return xp.concat([turning, xp.broadcast_to(identity(2, points), (*batch, count, 2, 2))], axis=-1)

    def moved(self, step: Array) -> "Cameras":
        """After `step` (..., 6): a turn of the head, log scale, and shift."""
        xp = array_namespace(step)
        return Cameras(
            self.rotation @ from_axis_angle(step[..., :3]),
            self.scale * xp.exp(step[..., 3]),
            self.shift + step[..., 4:],
        )


@dataclass(frozen=True)
class Evidence:
    points: Array  # (B, N, P, 2) pixels
    sigma: Array  # (B, N, P, 2)
    pinned: Array  # (B, N, P) 1 where the user placed the point, so that it is never an outlier
    rotation: Array  # (B, N, 3, 3) the encoder's estimates
    coefficients: Array  # (B, K)


def _first_cameras(points: Array, evidence: Evidence) -> Cameras:
    """The scale and shift that best put `points` (B, N, P, 3) on the evidence."""
    xp = array_namespace(points)
    unit = xp.ones_like(points[..., 0, 0])
    turned = Cameras(evidence.rotation, unit, 0 * points[..., 0, :2]).project(points)
    weights = 1 / xp.maximum(evidence.sigma, xp.mean(evidence.sigma, axis=(-2, -1), keepdims=True) / 2) ** 2
    ours, theirs = (xp.sum(p * weights, axis=-2) / xp.sum(weights, axis=-2) for p in (turned, evidence.points))
    arms = turned - ours[..., None, :]
    scale = xp.sum(weights * arms * evidence.points, axis=(-2, -1)) / xp.sum(weights * arms**2, axis=(-2, -1))
    return Cameras(evidence.rotation, xp.abs(scale), theirs - xp.abs(scale)[..., None] * ours)


def _visible_rows(basis: PointBasis, coefficients: Array, rotation: Array) -> tuple[Array, Array]:
    """The points (B, N, P, 3) of each view, and their rows (B, N, P) in `basis`."""
    xp = array_namespace(coefficients)
    decoded = basis.decode(coefficients)
    rows = rows_in_view(decoded[:, None, ...], rotation)
    flat = rows + indices(decoded.shape[0], decoded)[:, None, None] * decoded.shape[1]
    points = xp.take(xp.reshape(decoded, (-1, 3)), xp.reshape(flat, (-1,)), axis=0)
    return xp.reshape(points, (*rows.shape, 3)), rows


def fit_points(basis: PointBasis, prior: Prior, evidence: Evidence) -> tuple[Array, Cameras]:
    """The likeliest coefficients (B, K) and cameras (B, N)."""
    xp = array_namespace(evidence.points)
    heads, views, count, _ = evidence.points.shape
    coefficients = evidence.coefficients
    size = coefficients.shape[1]
    points, rows = _visible_rows(basis, coefficients, evidence.rotation)
    cameras = _first_cameras(points, evidence)
    travelled = xp.zeros_like(coefficients[:, : 6 * views])
    stay = constant(([TURN_SIGMA**-2] * 3 + [1e-6] * 3) * views, coefficients)
    own_view = identity(views, coefficients)[:, None, None, :, None]
    diagonal = identity(size + 6 * views, coefficients)
    prior_precision = xp.concat([prior.precision, 0 * diagonal[:size, size:]], axis=1)
    prior_precision = xp.concat([prior_precision, 0 * diagonal[size:, :]], axis=0)

    for number in range(STEPS):
        if number:
            points, rows = _visible_rows(basis, coefficients, cameras.rotation)
        misses = (evidence.points - cameras.project(points)) / evidence.sigma
        # At first every point is far off, so none can be called an outlier.
        doubt = xp.sum(misses**2, axis=-1) * (1 - evidence.pinned) * min(number, 1) / OUTLIER_SIGMAS**2
        weights = ((1 + doubt) ** -0.25)[..., None]
        offsets = xp.reshape(xp.take(basis.by_row, xp.reshape(rows, (-1,)), axis=0), (heads, views, count, 3, size))
        by_camera = xp.reshape(cameras.derivatives(points)[..., None, :] * own_view, (heads, views, count, 2, -1))
        jacobian = xp.concat([cameras.linear[:, :, None, ...] @ offsets, by_camera], axis=-1)
        jacobian = xp.reshape(jacobian * (weights / evidence.sigma)[..., None], (heads, -1, size + 6 * views))

        inside = prior.bounded(coefficients)
        wall = WALL * xp.astype(inside != coefficients, coefficients.dtype)
        pull = (prior.centre - coefficients) @ prior.precision + wall * (inside - coefficients)
        stiffness = xp.concat([wall, xp.broadcast_to(stay, travelled.shape)], axis=-1)
        system = xp.matrix_transpose(jacobian) @ jacobian + prior_precision
        system = system + stiffness[..., None] * diagonal
        slope = xp.matrix_transpose(jacobian) @ xp.reshape(misses * weights, (heads, -1, 1))
        step = xp.linalg.solve(system, slope + xp.concat([pull, -stay * travelled], axis=-1)[..., None])[..., 0]

        coefficients, travelled = coefficients + step[:, :size], travelled + step[:, size:]
        cameras = cameras.moved(xp.reshape(step[:, size:], (heads, views, 6)))
    return prior.bounded(coefficients), cameras
