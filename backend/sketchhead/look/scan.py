"""Unwrap a picture onto the UV square, and divide the light out of a photograph's skin."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import smoothstep, unit
from sketchhead.head import landmarks
from sketchhead.head.texels import SIZE, resized, sample, texels
from sketchhead.look import parts, shot
from sketchhead.look.maps import FINE, GAMMA, LUMA, blurred, stroked, to_logs
from sketchhead.look.shot import Shot
from sketchhead.look.zones import baked_light, zones
from sketchhead.sketch.frame import transform
from sketchhead.sketch.pictures import to_grey

BROW_WIDTH = 0.012  # metres
# How readily each spherical harmonic is taken for light: in brightness, and in colour.
BRIGHTNESS_LEEWAY, COLOUR_LEEWAY = np.array([30, 1, 1, 1, *[0.5] * 5]), np.array([30, 0.15, 0.08, 0.08, *[0.02] * 5])


@dataclass(frozen=True)
class Projection:
    """Where each texel lies in a shot."""

    places: Array  # (S, S, 2) the shot's pixels
    normals: Array  # (S, S, 3)
    facing: Array  # (S, S) the cosine of the angle to the viewer
    seen: Array  # (S, S) from 0 to 1

    @classmethod
    def of(cls, view: Shot) -> "Projection":
        baked = texels(view.model).bake(np.c_[view.project(view.vertices), view.normals])
        places, normals = baked[..., :2].copy(), unit(baked[..., 3:])
        facing = normals @ view.towards_viewer
        # Skin just beside a nearer edge may show that edge instead, since the fit is never exact.
        nearest = sample(cv2.dilate(view.raster.depth, None), places)
        seen = smoothstep(0.011, 0.007, (nearest - baked[..., 2]) / view.scale) * smoothstep(0.2, 0.45, facing)
        on_page = view.page.holds(transform(view.frame.page_from_crop(shot.SIZE), places))
        return cls(places, normals, facing, (seen * on_page).astype(np.float32))


def bare_skin(view: Shot, chances: Array) -> Array:
    """The part of a shot that shows nothing but skin: no brows, and nothing near hair or glasses."""
    brows = stroked(shot.SIZE, view.points[landmarks.BROWS].reshape(2, 5, 2), BROW_WIDTH * view.scale, 1)
    clear = smoothstep(0.45, 0.85, chances[parts.SKIN]) * smoothstep(
        0.3, 0.1, cv2.dilate(chances[parts.GLASSES], None, iterations=3)
    )
    near_hair = smoothstep(0.03, 0.25, blurred(chances[parts.HAIR] + chances[parts.CURLS], 0.005 * view.scale))
    return cv2.blur(cv2.erode(clear, None), (3, 3)) * (1 - brows) * (1 - near_hair)


def _harmonics(normals: Array) -> Array:
    x, y, z = np.moveaxis(normals, -1, 0)
    return np.stack([np.ones_like(x), x, y, z, x * y, x * z, y * z, x * x - y * y, 1.5 * z * z - 0.5], axis=-1)


def _light(logs: Array, normals: Array, weight: Array) -> Array:
    """The smooth function (S, S, 3) of the normal that best explains `logs`, with no regard for outliers."""
    basis = _harmonics(normals)
    known = np.flatnonzero(weight[::3, ::3] > 0.05)
    rows, values, trust = (a[::3, ::3].reshape(-1, *a.shape[2:])[known] for a in (basis, logs, weight))
    brightness, doubt = values @ LUMA, 1.0

    def solved(targets: Array, leeway: Array) -> Array:
        weighted = rows.T * (trust * doubt)
        return np.linalg.solve(weighted @ rows + np.diag(1 / leeway**2), weighted @ targets)

    for _ in range(3):
        shading = solved(brightness, BRIGHTNESS_LEEWAY)
        doubt = 1 / (1 + np.square((brightness - rows @ shading) / 0.15))
    return basis @ (shading[:, None] + solved(values - brightness[:, None], COLOUR_LEEWAY)).astype(np.float32)


def lit_tone(logs: Array, weight: Array) -> Array:
    """The colour (3,) of the skin where it is neither in shadow nor shining."""
    values = logs[weight > 0.5 * weight.max()]
    order = np.argsort(values @ LUMA)
    return values[order[int(0.25 * len(order)) : int(0.8 * len(order)) + 1]].mean(0)


@dataclass(frozen=True)
class Scan:
    relative: Array  # (S, S, 3) the skin's own colour, against its tone
    weight: Array  # (S, S) how well each texel was seen as skin
    tone: Array  # (3,)
    grain: Array  # (FINE, FINE) the brightness that is too fine for `relative`
    sharpness: float  # the photograph's pixels to a millimetre
    projection: Projection

    @classmethod
    def of(cls, view: Shot, chances: Array, margin: float = 0.0025) -> "Scan":
        """`margin` is the metres of lid and lip that are left out, since they may show eye or tooth."""
        projection, zone = Projection.of(view), zones(view.model)
        fine = view.page.colours_at(
            view.frame.page_from_crop(shot.SIZE), resized(projection.places, FINE), FINE / shot.SIZE
        )
        logs, brightness = to_logs(resized(fine, SIZE)), to_logs(to_grey(fine))
        grain = brightness - resized(resized(brightness, SIZE), FINE)

        opening = np.minimum(zone.to_eyes, zone.to_mouth * 1.5)
        weight = (
            projection.seen
            * sample(bare_skin(view, chances), projection.places)
            * smoothstep(0.4 * margin, margin, opening)
        )
        # No fit is exact enough for the folds of an ear or the edge of a nostril.
        weight *= smoothstep(0.3, 0.02, zone.ears) * (1 - zone.nostrils)
        tone = lit_tone(logs, weight * (zone.face + 0.01) * projection.facing + 1e-6 * zone.face)
        # Whites of eyes and teeth are brighter than the skin round them, and less red.
        paleness = (logs - tone) @ floats([-0.8, 0.6, 0.6])
        weight *= 1 - smoothstep(0.01, 0.005, opening) * cv2.dilate(smoothstep(0.04, 0.12, paleness), None)
        logs -= (0.7 / GAMMA * np.log(np.maximum(baked_light()["sky"], 0.45)))[..., None]
        plain = weight * (1 - zone.lips) * smoothstep(0.004, 0.01, zone.to_eyes) * (0.25 + zone.face)
        relative = logs - _light(logs, projection.normals, plain)
        sharpness = view.scale * view.frame.size / shot.SIZE / 1000
        return cls(relative, weight.astype(np.float32), tone, grain, sharpness, projection)
