"""Bend a fitted head until it lies on the drawn lines.

Identity, cameras and a smooth deformation are solved for together, as one Gaussian process, so
that what a real head could do is done by identity and only the rest by bending.
"""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.fit.basis import by_vertex, points_in_view
from sketchhead.fit.lines import drawn_lines, nearest_ink
from sketchhead.fit.prior import identity_covariance
from sketchhead.fit.rough import Fit, point_sigma
from sketchhead.fit.solve import Cameras
from sketchhead.fit.view import PIN_SIGMA, View
from sketchhead.geometry import lengths, nearest
from sketchhead.head import landmarks
from sketchhead.head.anchors import Anchors
from sketchhead.head.caricature import caricature_modes, cartoon_offsets
from sketchhead.head.flame import blend
from sketchhead.head.model import HeadModel
from sketchhead.head.proportions import expressed, key_scales
from sketchhead.options import Options
from sketchhead.threads import aside

# By how far a drawing strained identity: true to life, freehand, a cartoon, and a doodle of mere signs.
ODDNESS = 0.36, 0.42, 0.7, 1.1
IDENTITY = 1, 0.7, 0.15, 0.1
OTHERS = 0.1, 1, 1, 1
CARICATURE = 0.07, 0.6, 1.5, 0.9
BENDING = 0.3, 1.1, 0.9, 0.35
CARTOON = 0, 0.33, 1, 0.7
LINE_SIGMA = 0.9, 0.25, 0.6, 1.5  # view pixels
LOPSIDED = 0.7, 0.7, 0.4, 0.3  # how readily the two sides differ, against moving together
SPREAD_CAUTION = 2.0
MERE_GUESS = 20  # view pixels
ROUNDING = 1e-5  # of the kernel's diagonal, added so that single precision leaves it positive definite
FADING = 0.2  # of each expression's weight
CAMERA_SIGMA = np.array([0.02, 0.02, 0.02, 0.03, 5, 5])
# How far to look for ink in each round, in the encoder's expected errors.
SEARCHES = (1.6, 1.2, 0.8)


@dataclass(frozen=True)
class Freedom:
    """Standard deviations of each way in which the head may change."""

    start: Array  # (V, 3) the head that they are measured from
    expression: Array  # (52,) likewise
    keys: Array  # (V, 3 * U) the shapes that it uses
    modes: Array  # (K, K) a square root of the covariance of identity and caricature
    bending: float
    lopsided: float  # as a share of `bending`
    line_sigma: float
    freehand: bool

    @classmethod
    def of(cls, model: HeadModel, fit: Fit, options: Options) -> "Freedom":
        """A drawing that strained identity is stylised, and identity would give it a strange profile."""
        identity, others, caricature, bending, cartoon, line_sigma, lopsided = (
            float(np.interp(fit.oddness, ODDNESS, values))
            for values in (IDENTITY, OTHERS, CARICATURE, BENDING, CARTOON, LINE_SIGMA, LOPSIDED)
        )
        licence, count = options.faithfulness / Options.faithfulness, len(model.adults)
        modes = licence * caricature * np.eye(count + len(caricature_modes(model)))
        modes[:count, :count] = identity * np.linalg.cholesky(identity_covariance(model, others))
        return cls(
            start=model.flame.template + cartoon * min(licence, 1) * cartoon_offsets(model),
            expression=fit.expression,
            keys=by_vertex(model.flame.expression[fit.expression != 0]),
            modes=modes.astype(np.float32),
            bending=licence**2 * bending,
            lopsided=0 if options.symmetric else lopsided,
            line_sigma=line_sigma,
            freehand=fit.oddness > (ODDNESS[0] + ODDNESS[1]) / 2,
        )


@dataclass(frozen=True)
class Pulls:
    """Places on the head, each to be moved along one direction of one picture."""

    anchors: Anchors  # (N,)
    directions: Array  # (N, 2)
    distances: Array  # (N,) view pixels
    sigma: Array  # (N,)


def _point_pulls(model: HeadModel, view: View, anchors: Anchors, places: Array) -> Pulls:
    numbers = np.arange(landmarks.COUNT)
    # The evenly spread points say the same thing many times over, and their noise would make lumps.
    spread = (numbers >= landmarks.SPREAD.start) & ~view.pinned
    used = np.flatnonzero(~spread | (numbers % 2 == 0))
    sigma = point_sigma(model, view) * np.where(spread, SPREAD_CAUTION, 1)[:, None]
    return Pulls(
        anchors.take(used.repeat(2)),
        np.tile(np.eye(2), (len(used), 1)),
        (view.points - places)[used].ravel(),
        sigma[used].ravel(),
    )


def _pulls(model: HeadModel, drawn: Array, camera: Cameras, view: View, search: float, freedom: Freedom) -> Pulls:
    anchors = points_in_view(model, drawn, camera.rotation)
    at_points = anchors.on(drawn)
    points = _point_pulls(model, view, anchors, camera.project(at_points))
    lines = drawn_lines(model, drawn, anchors, camera, view, freedom.freehand)
    on_head = lines.anchors.on(drawn)
    closest = nearest(on_head, at_points)
    expected = lengths(view.sigma[closest] * lines.normals)
    distances, sureness = nearest_ink(view.ink, camera.project(on_head), lines, np.clip(search * expected, 1.2, 9))
    # Where the place is a mere guess, any ink nearby belongs to something else.
    found = (sureness > 0.25) & (expected < MERE_GUESS) & ~view.pinned[closest]
    return Pulls(
        Anchors.join([points.anchors, lines.anchors[found]]),
        np.concatenate([points.directions, lines.normals[found]]),
        np.concatenate([points.distances, distances[found]]),
        np.concatenate([points.sigma, np.maximum(freedom.line_sigma, lines.slack[found]) / sureness[found] ** 1.5]),
    )


@cache
def _modes(model: HeadModel) -> Array:
    return by_vertex(np.r_[model.flame.identity, caricature_modes(model)])


@cache
def _warps_by_field(model: HeadModel) -> Array:
    """(2 * W, V), which is twice as quick to add up."""
    return np.ascontiguousarray(model.warps.reshape(len(model.warps), -1).T)


def _warped(model: HeadModel, amounts: Array) -> Array:
    return np.stack([along_axis @ _warps_by_field(model) for along_axis in amounts.T.copy()], axis=1)


def _bending_kernel(model: HeadModel, anchors: Anchors, ways: Array, variances: Array) -> tuple[Array, Array]:
    """The odd and the even fields (2, N, W) at each pull, and how they tie the pulls together (N, N)."""
    fields = anchors.on(model.warps.reshape(len(model.warps), -1)).reshape(len(ways), 2, -1).swapaxes(0, 1)
    odd, even = ((own @ own.T) * ((ways * variance) @ ways.T) for own, variance in zip(fields, variances, strict=True))
    return fields, odd + even


def _bend(model: HeadModel, fit: Fit, drawn: Array, pulls: list[Pulls], freedom: Freedom) -> Fit:
    anchors = Anchors.join([pull.anchors for pull in pulls])
    # How each pull's distance changes as its place moves in x, y and z, and as its camera moves.
    ways = np.concatenate([p.directions @ c.linear for p, c in zip(pulls, fit.cameras, strict=True)], dtype=np.float32)
    # A symmetric deformation has odd fields in x, and even ones in y and z.
    variances = np.square(freedom.bending * np.where([[0, 1, 1], [1, 0, 0]], 1, freedom.lopsided), dtype=np.float32)
    warping = aside(_bending_kernel, model, anchors, ways, variances)
    by_camera = np.zeros((len(ways), len(pulls), 6))
    owner = np.repeat(np.arange(len(pulls)), [len(pull.sigma) for pull in pulls])
    for n, (pull, camera) in enumerate(zip(pulls, fit.cameras, strict=True)):
        by_camera[owner == n, n] = (pull.directions[:, None] @ camera.derivatives(pull.anchors.on(drawn)))[:, 0]
    modes, count, used = _modes(model), len(freedom.modes), np.flatnonzero(freedom.expression)
    by_mode = (ways[:, None] @ anchors.on(modes).reshape(len(ways), 3, -1))[:, 0]
    keys = anchors.on(freedom.keys).reshape(len(ways), 3, -1) * key_scales(model, fit.neutral)[used].T
    by_key = (ways[:, None] @ keys)[:, 0]
    # An expression may grow or fade, on both sides at once.
    together = (used[:, None] == used) | (model.expression_twins[used, None] == used)
    fading = FADING * freedom.expression[used] * together
    parts = by_mode @ freedom.modes, by_key @ fading.T, (by_camera * CAMERA_SIGMA).reshape(len(ways), -1)
    linear = np.hstack(parts, dtype=np.float32)

    kernel, (fields, by_bending) = linear @ linear.T, warping.result()
    kernel += by_bending
    sigma = np.concatenate([pull.sigma for pull in pulls])
    # Single precision is twice as fast, but many pins make forces too large for it.
    kernel = kernel.astype(float) if sigma.min() < 2 * PIN_SIGMA else kernel
    kernel.flat[:: len(ways) + 1] += sigma**2 + ROUNDING * kernel.diagonal()

    # Each round starts afresh, so the prior weighs the whole change.
    so_far = (anchors.on(fit.neutral - freedom.start) * ways).sum(1)
    so_far += by_key @ (fit.expression - freedom.expression)[used]
    wanted = np.concatenate([pull.distances for pull in pulls]) + so_far
    forces = floats(cv2.solve(kernel, wanted[:, None].astype(kernel.dtype), flags=cv2.DECOMP_CHOLESKY)[1][:, 0])
    shape, fades, steps = np.split(forces @ linear, [count, count + len(used)])
    expression = freedom.expression.copy()
    expression[used] = np.clip(expression[used] + fades @ fading, 0, 1)
    amounts = fields.swapaxes(1, 2) @ (forces[:, None] * ways) * variances[:, None]
    bending = aside(_warped, model, amounts.reshape(-1, 3))
    identity, caricature = np.split(freedom.modes @ shape, [len(model.flame.identity)])
    change = blend(identity, model.flame.identity) + blend(caricature, caricature_modes(model))
    steps = steps.reshape(-1, 6) * CAMERA_SIGMA
    cameras = [camera.moved(step) for camera, step in zip(fit.cameras, steps, strict=True)]
    return replace(fit, neutral=freedom.start + change + bending.result(), expression=expression, cameras=cameras)


def follow_strokes(model: HeadModel, fit: Fit, views: list[View], options: Options) -> Fit:
    freedom = Freedom.of(model, fit, options)
    for search in SEARCHES:
        drawn = expressed(model, fit.neutral, fit.expression)
        pulls = [
            _pulls(model, drawn, camera, view, search, freedom) for camera, view in zip(fit.cameras, views, strict=True)
        ]
        fit = _bend(model, fit, drawn, pulls, freedom)
    return fit
