"""Strands as chains of long splats."""

import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import lengths, unit
from sketchhead.hair.capsule import Capsule
from sketchhead.hair.groom import kind_of
from sketchhead.hair.paths import at
from sketchhead.hair.strands import Strands
from sketchhead.splat import studio
from sketchhead.splat.bound import BoundSplats
from sketchhead_export import Splats, to_srgb

# For each kind: a splat's length and its least sigma across, in metres, and its opacity. A ray tracer's time
# goes by the square of a splat's length, and it does not widen thin splats to a pixel as a rasteriser does.
PIECES = {
    "scalp": (0.003, 0.00024, 0.66),
    "beard": (0.0025, 0.0002, 0.5),
    "moustache": (0.0025, 0.0002, 0.5),
    "brow": (0.0019, 0.00026, 0.17),
    "lashes": (0.0015, 0.0002, 0.25),
}
OVERLAP, USUAL_RADIUS = 0.55, 0.00016
PLAIN_SIGHT, FEWEST = 0.55, 0.14  # the exposure under which strands are thinned out, and the share that always stays
HALFWAY = unit(studio.DIRECTIONS + unit(floats([[0, 0, 1], [0.5, 0, 1], [-1, 0, -0.2], [0.2, 0, -1]])))


def _colours(albedo: Array, exposure: Array, tangents: Array, normals: Array, sparkle: Array, glossy: bool) -> Array:
    """Kajiya and Kay's fibre: a white highlight where it lies across the light, and a wider, coloured one."""
    light = (0.2 + 0.8 * studio.irradiance(normals)) * exposure**1.3
    # Light that reaches deep hair has been through other hair, which strengthens its colour.
    albedo = (
        albedo
        * (albedo / (np.maximum(albedo[:, :1], np.maximum(albedo[:, 1:2], albedo[:, 2:])) + 1e-6))
        ** (0.4 * (1 - exposure))[:, None]
    )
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
    length, thinnest, opacity = PIECES[kind_of(name)]
    # Deep hair only has to block the view, which fewer and wider strands do as well.
    share = (
        np.clip(np.square(strands.exposure.mean(1) / PLAIN_SIGHT), FEWEST, 1)
        if name == "scalp"
        else np.ones(len(strands))
    )
    strands, share = strands[strands.quirks < share], share[strands.quirks < share].astype(np.float32)
    faint = np.minimum(strands.radii / USUAL_RADIUS, 1) if name in PIECES else np.ones(len(strands), np.float32)
    widths = np.minimum(np.maximum(strands.radii, thinnest) / share**0.85, OVERLAP * length)

    points = strands.points(neutral, vertices)
    segments = points.shape[1] - 1
    # An edit gathers the points that it cuts off in one place, so this is the length before any cut.
    span = np.sort(lengths(np.diff(points[:, ::2], axis=1)), axis=1)[:, -2] * (segments // 2)
    pieces = np.clip(np.rint(span / length), 1, 400).astype(np.int32)
    owner = np.arange(len(points), dtype=np.int32).repeat(pieces)
    number, step = (
        np.arange(len(owner)) - (pieces.cumsum() - pieces).repeat(pieces),
        (1 / pieces).astype(np.float32).repeat(pieces),
    )
    # Strands start their pieces at different places, or the joins would line up as bands.
    along = (
        number.astype(np.float32) + (strands.quirks * 31 % 1 * (pieces > 4)).repeat(pieces) - 0.5 * (step < 0.25)
    ) * step
    start, end = (at(points, owner, np.clip(place, 0, 1) * segments) for place in (along, along + step))
    size = lengths(end - start)
    real = np.flatnonzero(size > 1e-5)
    owner, along, step, start, end, size = (
        values.take(real, axis=0) for values in (owner, along, step, start, end, size)
    )
    middles, tangents, along = (start + end) / 2, (end - start) / size[:, None], np.clip(along + step / 2, 0, 1)

    # The shortest turn from the X axis to the tangent, or to its reverse.
    x, y, z = (tangents * np.where(tangents[:, :1] < 0, np.float32(-1), np.float32(1))).T
    wxyz = unit(np.stack([1 + x, 0 * x, -z, y], axis=1))
    tip, exposure = np.minimum(3 - 3 * along, 1), at(strands.exposure, owner, along * segments)
    width, sparkle = widths.take(owner) * (0.75 + 0.25 * tip), (3 * (strands.quirks * 13 % 1 - 0.5)).take(owner)
    colours = _colours(
        strands.colours.take(owner, axis=0), exposure, tangents, unit(capsule.arms(middles)), sparkle, name == "scalp"
    )
    sigmas = np.stack([np.maximum(OVERLAP * size, width), width, width], axis=1)
    opacities = opacity * faint.take(owner) * (0.35 + 0.65 * tip) * np.minimum(0.5 + 0.3 * along / step, 1)
    splats = Splats(middles, wxyz, sigmas, to_srgb(colours), opacities)
    return BoundSplats(splats, vertices, strands.roots.take(owner), strands.hinge[None], np.zeros(len(owner), np.int32))
