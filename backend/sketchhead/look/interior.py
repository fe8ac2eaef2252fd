"""Paint the eyes, teeth, gums and tongue, which lie in a strip along the bottom of the UV square."""

from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import lengths, smoothstep, unit
from sketchhead.head.model import MATERIALS, SIDES, HeadModel
from sketchhead.head.texels import SIZE, in_texels, resized, texels
from sketchhead.look.maps import FINE, blurred

STRIP = slice(int(0.83 * FINE), FINE)
FLESH = {
    "skin": (170, 95, 90),
    "mouth": (172, 88, 88),
    "teeth": (234, 219, 202),
    "gums": (192, 104, 104),
    "tongue": (186, 98, 100),
}
SCLERA, EYE_CORNER, VEIN = floats([[226, 218, 211], [214, 168, 158], [190, 100, 95]])
PUPIL = 0.33  # of the iris


@cache
def _mouth(model: HeadModel) -> Array:
    everything = texels(model, SIZE, False)
    colours = floats([FLESH.get(name, SCLERA) for name in MATERIALS])[everything.materials]
    places, teeth = everything.bake(model.flame.template), everything.materials == MATERIALS.index("teeth")
    # Teeth are yellower towards the back and the gum.
    yellow = smoothstep(0.008, 0.03, np.abs(places[..., 0])) + smoothstep(
        0.003, 0.01, np.abs(places[..., 1] - places[teeth, 1].mean())
    )
    colours -= (teeth * yellow)[..., None] * floats([7, 12, 20])
    strip = resized(colours, FINE)[STRIP]
    bumps = blurred(np.random.default_rng(0).standard_normal(strip.shape[:2], np.float32), 0.9)
    soft = cv2.resize((~teeth).astype(np.float32), (FINE, FINE))[STRIP]
    return np.clip(strip * (1 + 0.13 * bumps * soft)[..., None], 0, 255).astype(np.uint8)


def _eyeball(offsets: Array, colour: Array, random: np.random.Generator, plain: bool) -> Array:
    """`offsets` (H, W, 2) are from the pupil, in iris radii."""
    radius, turn = lengths(offsets), np.arctan2(offsets[..., 1], offsets[..., 0]) / (2 * np.pi) + 0.5

    def streaks(around: int, outwards: float) -> Array:
        noise = random.standard_normal((8, around), np.float32) * (0.3 if plain else 1)
        return cv2.remap(noise, turn * around, radius * outwards, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    white = SCLERA + (EYE_CORNER - SCLERA) * smoothstep(1.5, 2.9, radius)[..., None]
    white += (VEIN - white) * (0.22 * smoothstep(1, 2, streaks(130, 2.5)) * smoothstep(1.3, 2.4, radius))[..., None]
    fibres = 1 + 0.16 * streaks(90, 1.5) + 0.1 * streaks(24, 4)
    # Most irises are warmer round the pupil, and all are dark at the rim.
    warm = smoothstep(0.68, 0.4, radius + 0.04 * streaks(20, 0))[..., None]
    iris = (
        255
        * colour
        * (1.08 + warm * floats([0.16, 0, -0.2]))
        * (fibres * (1 - 0.55 * smoothstep(0.76, 1, radius)))[..., None]
    )
    iris += (floats([6, 5, 6]) - iris) * smoothstep(PUPIL + 0.05, PUPIL - 0.04, radius)[..., None]
    return np.clip(iris + (white - iris) * smoothstep(0.96, 1.14, radius)[..., None], 0, 255).astype(np.uint8)


@cache
def _eyes(model: HeadModel) -> list[tuple[tuple[slice, slice], Array]]:
    """Each eyeball's box in the strip, and each of its texels' offset from the pupil, in iris radii."""
    eyes = []
    for side in SIDES:
        own = model.regions[f"{side}_eye"][model.quads[:, 0]]
        ball, iris = (in_texels(model.uv[model.uv_quads[q]].reshape(-1, 2), FINE) - (0, STRIP.start)
                      for q in (own, own & (model.quad_materials == MATERIALS.index("iris"))))  # fmt: skip
        (left, top), (right, bottom) = np.maximum(ball.min(0).astype(int) - 2, 0), ball.max(0).astype(int) + 3
        box = slice(top, min(bottom, FINE - STRIP.start)), slice(left, min(right, FINE))
        offsets = (np.moveaxis(np.mgrid[box][::-1], 0, 2) - (iris.min(0) + iris.max(0)) / 2) / (
            np.ptp(iris, axis=0) / 2
        )
        eyes.append((box, offsets.astype(np.float32)))
    return eyes


def paint_interior(model: HeadModel, eyes: Array, seed: int, plain: bool) -> Array:
    """Rows STRIP of the colour map, for irises of the sRGB colour `eyes`."""
    strip, random = _mouth(model).copy(), np.random.default_rng([seed, 4])
    for box, offsets in _eyes(model):
        strip[box] = _eyeball(offsets, eyes, random, plain)
    return strip


@cache
def cornea_normals(model: HeadModel) -> Array:
    """Rows STRIP of the normal map. Each iris is modelled as a dish, but has to shine as the dome over it."""
    lean = np.zeros((FINE - STRIP.start, FINE, 2))
    for box, offsets in _eyes(model):
        lean[box] = (
            offsets
            * (1, -1)
            * (0.5 + 0.9 * np.exp(-np.square(lengths(offsets) / 0.5)))[..., None]
            * (lengths(offsets) < 1.2)[..., None]
        )
    return np.rint(128 + 127 * unit(np.dstack([lean, np.ones(lean.shape[:2])]))).astype(np.uint8)
