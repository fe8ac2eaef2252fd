"""Strands as chains of long splats."""

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import lengths, unit
from sketchhead.hair.capsule import Capsule
from sketchhead.hair.groom import kind_of
from sketchhead.hair.strands import Strands
from sketchhead.splat import studio
from sketchhead.splat.bound import BoundSplats
from sketchhead_export import Splats, to_srgb

# For each kind: the shortest piece worth a splat of its own, in metres, and its opacity. Viewers widen
# every splat to about a pixel, so hairs far thinner than that are made fainter.
PIECES = {
    "scalp": (0.0042, 0.62),
    "beard": (0.003, 0.55),
    "moustache": (0.003, 0.55),
    "brow": (0.0022, 0.17),
    "lashes": (0.0018, 0.24),
}
OVERLAP, FINEST = 0.56, 0.00016
HALFWAY = unit(studio.DIRECTIONS + unit(np.float32([[0, 0, 1], [0.5, 0, 1], [-1, 0, -0.2], [0.2, 0, -1]])))


def _colours(albedo: Array, exposure: Array, tangents: Array, normals: Array, sparkle: Array, glossy: bool) -> Array:
    """Kajiya and Kay's fibre: a white highlight where it lies across the light, and a wider, coloured one beside that."""
    light = (0.2 + 0.8 * studio.irradiance(normals)) * exposure**1.3
    # Light that reaches deep hair has been through other hair, which strengthens its colour.
    albedo = albedo * (albedo / (albedo.max(1, keepdims=True) + 1e-6)) ** (0.4 * (1 - exposure))[:, None]
    if not glossy:
        return albedo * light[:, None]
    across = tangents @ HALFWAY.T + 0.05 * sparkle[:, None]
    facing = np.square(np.maximum(normals @ HALFWAY.T, 0)) * exposure[:, None] ** 2
    white, coloured = (
        (np.exp(-np.square((across - shift) / width)) * facing) @ studio.POWERS
        for shift, width in ((-0.04, 0.13), (0.1, 0.3))
    )
    return albedo * (0.85 * light + 0.8 * coloured)[:, None] + (0.06 * white * np.exp(0.5 * sparkle))[:, None]


def hair_splats(name: str, strands: Strands, capsule: Capsule, neutral: Array, vertices: Array) -> BoundSplats:
    shortest, opacity = PIECES[kind_of(name)]
    points = strands.points(neutral, vertices).astype(np.float32, copy=False)
    count, segments = len(points), points.shape[1] - 1
    # An edit gathers the points that it cuts off in one place, so this is the length before any cut.
    span = lengths(np.diff(points[:, ::2], axis=1)).max(1) * (segments // 2) * 0.85
    divisors = np.flatnonzero(segments % np.arange(1, segments + 1) == 0) + 1
    pieces = divisors[np.searchsorted(divisors, span / shortest, "right").clip(1) - 1]
    owner = np.arange(count).repeat(pieces)
    number, stride = np.arange(len(owner)) - (pieces.cumsum() - pieces)[owner], (segments // pieces)[owner]
    first = owner * (segments + 1) + number * stride
    start, end = (points.reshape(-1, 3).take(index, axis=0) for index in (first, first + stride))
    real = np.flatnonzero(lengths(end - start) > 1e-5)
    owner, number, stride, first, start, end = (
        values.take(real, axis=0) for values in (owner, number, stride, first, start, end)
    )
    middles, size = (start + end) / 2, lengths(end - start)
    tangents = (end - start) / size[:, None]

    # The shortest turn from the X axis to the tangent, or to its reverse.
    x, y, z = (tangents * np.where(tangents[:, :1] < 0, np.float32(-1), np.float32(1))).T
    wxyz = unit(np.stack([1 + x, 0 * x, -z, y], axis=1))
    left = (1 - (number + 0.5) / pieces[owner]).astype(np.float32)
    width = strands.radii[owner] * (0.55 + 0.45 * np.minimum(3 * left, 1))
    sparkle = 3 * (strands.quirks - 0.5)[owner]
    exposure = strands.exposure.take(first + (stride + 1) // 2)
    colours = _colours(
        strands.colours[owner], exposure, tangents, unit(capsule.arms(middles)), sparkle, name == "scalp"
    )
    sigmas = np.stack([np.maximum(OVERLAP * size, width), width, width], axis=1)
    opacity = opacity * np.minimum(strands.radii[owner] / FINEST, 1) if name == "scalp" else opacity
    splats = Splats(
        middles,
        wxyz,
        sigmas,
        to_srgb(colours),
        opacity * (0.4 + 0.6 * np.minimum(3 * left, 1)) * np.where((number == 0) & (left > 0.8), 0.55, 1),
    )
    return BoundSplats(splats, vertices, strands.roots[owner], strands.hinge[None], np.zeros(len(owner), np.int32))
