"""The colour of each surface splat under the studio's light."""

from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.detail.maps import slope_map
from sketchhead.geometry import lengths, smoothstep, unit
from sketchhead.hair.undercoat import roots_of, undercoat
from sketchhead.head import landmarks
from sketchhead.head.flame import LEFT_EYE, RIGHT_EYE
from sketchhead.head.head import Head
from sketchhead.head.model import MATERIALS, SIDES, HeadModel
from sketchhead.head.texels import SIZE, in_texels, resized, sample, sample_uv, texels
from sketchhead.look.maps import FINE, FLOOR, LINEAR, LUMA
from sketchhead.look.zones import baked_light, zones
from sketchhead.splat import studio
from sketchhead.splat.layout import layout
from sketchhead_export import to_linear, to_srgb

EXPOSURE = 1.11  # so that a lit face has its skin's own colour
SHINE = 0.07
# Light that has gone through skin is red, so shadows are warm.
DEPTHS = floats([0.9, 1.03, 1.08])
THROUGH_THE_LIPS = unit(floats([0, 0.15, 1]))
CATCHLIGHT = unit(floats([-0.17, 0.17, 1]))


@cache
def _inner(model: HeadModel) -> dict[str, Array]:
    """The splats of each eyeball, and those of the mouth and the eyes' sockets."""
    plan = layout(model)
    eyes = {side: np.flatnonzero(model.regions[f"{side}_eye"][plan.anchors.corners[:, 0]]) for side in SIDES}
    return eyes | {"mouth": np.setdiff1d(np.flatnonzero(plan.materials), np.concatenate(list(eyes.values())))}


@cache
def _texel_places(model: HeadModel) -> tuple[Array, Array]:
    return in_texels(layout(model).uv, FINE), in_texels(layout(model).uv, 2 * SIZE)


@cache
def _reached(model: HeadModel) -> Array:
    """The template's own shadows. Those in the fold of a lid are kept light, since a blink unfolds it."""
    light, zone = baked_light(), zones(model)
    shadows = 0.06 + 0.94 * light["studio"] ** 1.5 * light["sky"] ** 0.45
    # The key lamp is aimed at the face, and falls off down the neck.
    falloff = 0.84 + 0.16 * smoothstep(
        -0.01, 0.1, zone.places[..., 1] + 1.5 * np.maximum(zone.places[..., 2] - 0.07, 0)
    )
    return (
        np.maximum(shadows, 0.6 * smoothstep(0.01, 0.005, zone.to_eyes) * smoothstep(0.0005, 0.002, zone.to_eyes))
        * falloff
    )


def _skin_light(head: Head, normals: Array) -> Array:
    """Maps (2S, 2S, 2) of diffuse light and of shine."""
    assert head.skin and head.groom
    baked = texels(head.model).bake(np.c_[normals, head.groom.shade])
    facing, shade = unit(baked[..., :3]), baked[..., 3]
    reached = _reached(head.model) * (shade + studio.THROUGH_HAIR) / (1 + studio.THROUGH_HAIR)
    shine = (
        (0.35 * studio.gloss(facing, 12) + 1.5 * studio.gloss(facing, 55))
        * reached**2
        * np.clip(5 - head.skin.roughness / 32, 0.5, 2.4)
    )
    diffuse, shine = (resized(m.astype(np.float32), 2 * SIZE) for m in (studio.irradiance(facing) * reached, shine))
    pores = resized(head.skin.pores.astype(np.float32), 2 * SIZE)
    shine *= np.clip(1 + pores / 40, 0.4, 1.6)
    if head.displacement is not None:
        along_u, along_v = slope_map(head.model, head.displacement)
        diffuse *= np.clip(1 - 0.25 * along_u + 0.6 * along_v, 0.55, 1.3)
    return cv2.merge([diffuse, shine])


def _eye_light(head: Head, side: str, places: Array, vertices: Array) -> tuple[Array, Array]:
    """The open lids shade an eye, and the key lamp shines in it."""
    model = head.model
    centre = model.flame.joint_regressor[LEFT_EYE if side == "left" else RIGHT_EYE] @ vertices
    upper, lower = (
        lid[np.argsort(lid[:, 0])]
        for lid in (model.anchors[f"{side}_{n}_lid"].on(head.neutral) for n in ("upper", "lower"))
    )
    x, y = places[:, 0], places[:, 1]
    under, over = np.interp(x, *upper.T[:2]) - y, y - np.interp(x, *lower.T[:2])
    inward = np.minimum(x - upper[0, 0], upper[-1, 0] - x)
    diffuse = (0.22 + 0.78 * smoothstep(-0.0005, 0.005, under)) * (0.65 + 0.35 * smoothstep(-0.0005, 0.002, over))
    diffuse *= 0.72 * (0.5 + 0.5 * smoothstep(0, 0.009, inward))
    radius = lengths(vertices[model.members[f"{side}_eye"]] - centre).max()
    flat = (places - centre)[:, :2] / radius
    lamp = (
        np.clip(
            model.anchors["points"][landmarks.IRISES][SIDES.index(side)].on(vertices)[:2] - centre[:2], -0.004, 0.004
        )
        / radius
    )
    glint = smoothstep(0.085, 0.045, lengths(flat - 0.7 * lamp - CATCHLIGHT[:2] * (0.8, 0.6))) * (
        places[:, 2] > centre[2]
    )
    return diffuse, 0.9 * glint + 0.006


def _mouth_light(head: Head, own: Array, normals: Array) -> Array:
    """It fades with depth behind the lips, so that it holds for any opening of the jaw."""
    model, plan = head.model, layout(head.model)
    places, points = plan.anchors[own].on(head.neutral), model.anchors["points"].on(head.neutral)
    behind = points[62, 2] - 0.005 - places[:, 2] + 0.25 * np.abs(places[:, 0])
    teeth = plan.materials[own] == MATERIALS.index("teeth")
    light = 0.02 + np.where(teeth, 0.8, 0.42) * np.exp(-np.square(np.maximum(behind, 0) / 0.022))
    # Light comes in through the lips alone, so the side of a tooth is dark.
    light *= 0.3 + 0.7 * np.maximum(unit(plan.anchors[own].on(normals)) @ THROUGH_THE_LIPS, 0) ** 1.5 + 0.3 * ~teeth
    return np.where(places[:, 1] > points[landmarks.NOSE_TIP, 1], 0.35, light)


def surface_colours(head: Head, positions: Array, vertices: Array, normals: Array) -> Array:
    """sRGB (N, 3) for splats at `positions`, on the head posed as `vertices`."""
    assert head.skin and head.groom
    fine, half = _texel_places(head.model)
    albedo = LINEAR.take(sample(head.skin.colour, fine))
    coat = sample_uv(undercoat(head.model, roots_of(head.model, head.groom)), layout(head.model).uv)
    albedo += 0.6 * coat[:, :3] - albedo * coat[:, 3:]
    diffuse, shine = sample(_skin_light(head, normals), half).T
    # Dark skin shines nearly as much as light skin, and its tone already includes some of that.
    brightness = float(to_linear(np.exp(head.skin.tone) - FLOOR) @ LUMA)
    strength = SHINE * brightness**0.3
    shine *= strength * (1 - coat[:, 3])
    diffuse *= EXPOSURE * (1 - 0.3 * strength / brightness)
    light = np.exp(np.log(diffuse + 1e-4)[:, None] * DEPTHS)
    for side in SIDES:
        own = _inner(head.model)[side]
        light[own, 0], shine[own] = _eye_light(head, side, positions[own], vertices)
        light[own] = (light[own, :1] * min(0.62 + brightness, 0.95)) ** floats([0.95, 1.02, 1.03])
    own = _inner(head.model)["mouth"]
    light[own], shine[own] = _mouth_light(head, own, normals)[:, None] ** DEPTHS, 0
    return to_srgb(albedo * light + shine[:, None])
