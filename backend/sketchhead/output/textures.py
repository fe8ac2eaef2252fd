"""A head's maps as pictures, and the materials that use them."""

from dataclasses import replace

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.detail.maps import normal_map
from sketchhead.hair.groom import kind_of, root_texels, undercoat
from sketchhead.head.head import Head
from sketchhead.head.materials import PALETTE
from sketchhead.head.texels import resized
from sketchhead.look.interior import STRIP, cornea_normals
from sketchhead.look.maps import FINE, FLOOR
from sketchhead.look.skin import PORE_STEP, ROUGHNESS
from sketchhead.sketch.pictures import to_png
from sketchhead.threads import aside
from sketchhead_export import Material, Texture, to_linear, to_srgb

CORNEA = ("iris", "pupil")
NAMES = ("colour", "normal", "roughness", "hair")


def colour_map(head: Head) -> Array:
    """The skin with the roots of its hair painted in, so that no bare scalp shows between strands."""
    assert head.skin and head.groom
    coat = undercoat(head.model, head.groom)
    under = to_linear(resized(head.skin.colour, len(coat)) / np.float32(255)) + 1e-3
    factor = (to_srgb(under * (1 - coat[..., 3:]) + 0.6 * coat[..., :3]) / to_srgb(under)).astype(np.float32)
    colour = cv2.multiply(head.skin.colour, resized(factor, FINE), dtype=cv2.CV_8U)
    # Stubble is too short for cards, so each root is also a speck.
    for strands in (
        strands for name, strands in head.groom.strands.items() if kind_of(name) != "lashes" and len(strands)
    ):
        rooted, (x, y) = root_texels(head.model, strands, FINE)
        for row in (y, np.minimum(y + 1, FINE - 1)):
            colour[row, x] = 0.55 * colour[row, x] + 0.45 * 255 * to_srgb(0.6 * rooted.colours)
    return colour


def maps_of(head: Head) -> dict[str, Array]:
    if head.skin is None:
        return {} if head.displacement is None else {"normal": normal_map(head.model, head.displacement)}
    colouring = aside(colour_map, head)
    heights = head.skin.pores * np.float32(PORE_STEP)
    if head.displacement is not None:
        heights += cv2.resize(head.displacement.astype(np.float32), (FINE, FINE), interpolation=cv2.INTER_CUBIC)
    normals = normal_map(head.model, heights)
    normals[STRIP] = cornea_normals(head.model)
    return {"colour": colouring.result(), "normal": normals, "roughness": head.skin.roughness}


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
