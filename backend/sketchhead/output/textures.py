"""A head's maps as pictures, and the materials that use them."""

from dataclasses import replace

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.detail.maps import normal_map
from sketchhead.hair.undercoat import roots_of, undercoat
from sketchhead.head.head import Head
from sketchhead.head.materials import PALETTE
from sketchhead.head.texels import resized
from sketchhead.look.interior import STRIP, cornea_normals
from sketchhead.look.maps import FINE, FLOOR, LINEAR
from sketchhead.look.skin import PORE_STEP, ROUGHNESS
from sketchhead.sketch.pictures import to_png
from sketchhead.threads import aside
from sketchhead_export import Material, Texture, to_srgb

CORNEA = ("iris", "pupil")
NAMES = ("colour", "normal", "roughness", "hair")
# For each level of a map: its light, kept off zero so that it can be divided by, and that in sRGB again.
LIFTED = LINEAR + np.float32(1e-3)
SHOWN = to_srgb(LIFTED)


def colour_map(head: Head) -> Array:
    """The skin with the roots of its hair painted in, so that no bare scalp shows between strands."""
    assert head.skin and head.groom
    roots = roots_of(head.model, head.groom)
    *tint, share = cv2.split(undercoat(head.model, roots))
    bare = resized(head.skin.colour, len(share))
    coated = cv2.LUT(bare, LIFTED) * cv2.merge([1 - share] * 3) + 0.6 * cv2.merge(tint)
    colour = cv2.multiply(head.skin.colour, resized(to_srgb(coated) / cv2.LUT(bare, SHOWN), FINE), dtype=cv2.CV_8U)
    # Stubble is too short for cards, so each root is also a speck, two texels high.
    texels = colour.reshape(-1, 3)
    for own in roots.values():
        top, speck = own.texels(FINE), 0.45 * 255 * to_srgb(0.6 * own.colours)
        for place in (top, top + FINE * (top < FINE * (FINE - 1))):
            texels[place] = np.float32(0.55) * texels.take(place, axis=0) + speck
    return colour


def surface_maps(head: Head) -> dict[str, Array]:
    """Those that do not depend on the hair."""
    if head.skin is None:
        return {} if head.displacement is None else {"normal": normal_map(head.model, head.displacement)}
    heights = head.skin.pores * np.float32(PORE_STEP)
    if head.displacement is not None:
        heights += cv2.resize(head.displacement.astype(np.float32), (FINE, FINE), interpolation=cv2.INTER_CUBIC)
    normals = normal_map(head.model, heights)
    normals[STRIP] = cornea_normals(head.model)
    return {"normal": normals, "roughness": head.skin.roughness}


def maps_of(head: Head) -> dict[str, Array]:
    surface = aside(surface_maps, head)
    return ({"colour": colour_map(head)} if head.skin else {}) | surface.result()


def plain_materials(head: Head) -> tuple[Material, ...]:
    if head.skin is None:
        return PALETTE
    tone = tuple((np.exp(head.skin.tone) - FLOOR).tolist())
    return tuple(
        replace(m, roughness=ROUGHNESS[m.name], colour=tone if m.name == "skin" else m.colour) for m in PALETTE
    )


def textured_materials(head: Head) -> tuple[Material, ...]:
    maps = {name: Texture(name, to_png(pixels)) for name, pixels in maps_of(head).items()}
    skin, *inner = (replace(material, colour_map=maps.get("colour")) for material in plain_materials(head))
    inner = [replace(m, normal_map=maps["normal"]) if head.skin and m.name in CORNEA else m for m in inner]
    return replace(skin, normal_map=maps.get("normal"), roughness_map=maps.get("roughness")), *inner
