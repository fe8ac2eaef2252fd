"""The objects that go with a head's mesh: its hair curves, or its splats."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy
import numpy as np

from . import binding, materials
from .axes import Array, floats, to_blender, wxyz_to_blender
from .binding import set_attribute

MARK, COUNT = "sketchhead_companion", "sketchhead_count"
HAS_SPLATS = bpy.app.version >= (5, 3)
NO_SPLATS = "Splats need Blender 5.3, so the mesh with hair stands in for them here. They can still be exported."
HARMONIC = 0.28209479177387814
PAINTED_AT_ONCE = 8192  # splats; so few stay in the cache
# The inverse of AgX, fitted to Blender's own: a matrix, a gain that is a polynomial of each channel, and a matrix.
AGX_IN = floats([[0.455, 0.447, 0.098], [0.213, 0.651, 0.136], [0.29, 0.362, 0.348]])
AGX_GAIN, AGX_BRIGHTEST = floats([5.094, -8.246, 6.64, -2.827, 0.469]), 0.88
AGX_OUT = floats([[3.549, -2.612, 0.063], [-0.641, 2.948, -1.307], [-1.96, -0.733, 3.693]])


def companions_of(head: Any) -> list[Any]:
    return [child for child in head.children if MARK in child]


def shows_splats(head: Any) -> bool:
    return any(child.type == "POINTCLOUD" for child in companions_of(head))


def _for_agx(colours: Array) -> Array:
    """`colours` and the result are (3, N)."""
    mixed = np.minimum(AGX_IN @ colours, AGX_BRIGHTEST)
    gain = AGX_GAIN[0] * mixed + AGX_GAIN[1]
    for term in AGX_GAIN[2:]:
        gain *= mixed
        gain += term
    return np.maximum(AGX_OUT @ (mixed * np.exp(gain)), 0)


def _splats(name: str, arrays: dict[str, Array]) -> Any:
    cloud, colours = bpy.data.pointclouds.new(name), arrays["splats.colours"]
    cloud.resize(len(colours))
    cloud.type = "GAUSSIAN_SPLAT"
    set_attribute(cloud, "position", "FLOAT_VECTOR", to_blender(arrays["splats.positions"]))
    set_attribute(cloud, "scale", "FLOAT_VECTOR", arrays["splats.sigmas"])
    set_attribute(cloud, "rotation", "QUATERNION", wxyz_to_blender(arrays["splats.wxyz"]))
    radiance = np.empty((len(colours), 4), np.float32)
    radiance[:, 3], cloud[COUNT] = arrays["splats.opacities"], len(colours)
    _paint(cloud, colours, lambda _: radiance)
    return cloud


def _paint(cloud: Any, colours: Array, underneath: Callable[[str], Array]) -> None:
    """Colour the first splats. The rest, and every opacity, are as in the (N, 4) that `underneath` gives."""
    for name, shown in (("radiance:base", np.ascontiguousarray), (binding.FOR_AGX, _for_agx)):
        radiance = underneath(name)
        for start in range(0, len(colours), PAINTED_AT_ONCE):
            channels = (shown(colours[start : start + PAINTED_AT_ONCE].T) - 0.5) * (1 / HARMONIC)
            for number, values in enumerate(channels):
                radiance[start : start + len(values), number] = values
        set_attribute(cloud, name, "FLOAT4", radiance)


def can_repaint(head: Any) -> bool:
    """Whether its splats are still those that were made, and nobody else's."""
    clouds = [child.data for child in companions_of(head) if child.type == "POINTCLOUD"]
    return bool(clouds) and all(
        cloud.users == 1 and cloud.get(COUNT) == len(cloud.points) and binding.FOR_AGX in cloud.attributes
        for cloud in clouds
    )


def repaint(head: Any, colours: Array) -> None:
    for cloud in (child.data for child in companions_of(head) if child.type == "POINTCLOUD"):
        _paint(cloud, colours, partial(_radiance, cloud))
        cloud.update_tag()


def _radiance(cloud: Any, name: str) -> Array:
    values = np.empty((len(cloud.points), 4), np.float32)
    cloud.attributes[name].data.foreach_get("vector", values.ravel())
    return values


def _hair(name: str, arrays: dict[str, Array]) -> Any:
    curves, colours = bpy.data.hair_curves.new(name), arrays["hair.colours"]
    curves.add_curves(arrays["hair.sizes"].tolist())
    set_attribute(curves, "position", "FLOAT_VECTOR", to_blender(arrays["hair.positions"]))
    # Blender's usual twelve steps between points would take most of each frame of an animation.
    set_attribute(curves, "resolution", "INT", np.full(len(colours), 2), "CURVE")
    set_attribute(curves, "radius", "FLOAT", arrays["hair.radii"])
    set_attribute(curves, materials.HAIR_COLOUR, "FLOAT_COLOR", np.c_[colours, np.ones(len(colours))], "CURVE")
    return curves


def _remove(companion: Any) -> None:
    data = companion.data
    own = [material for material in data.materials if material and material.users == 1]
    bpy.data.batch_remove([companion, *([data, *own] if data.users == 1 else [])])


def _attach(head: Any, data: Any, companion: Any) -> Any:
    """`companion` with new `data`, or a new object for it. The artist's materials and modifiers stay."""
    if companion is None:
        companion = bpy.data.objects.new(data.name, data)
        companion.parent, companion[MARK] = head, True
        for collection in head.users_collection:
            collection.objects.link(companion)
        if companion.type == "CURVES":
            data.materials.append(materials.hair_material())
        return companion
    old, companion.data = companion.data, data
    for material in old.materials:
        data.materials.append(material)
    if not old.users:
        bpy.data.batch_remove([old])
    data.name = companion.name
    return companion


def show(head: Any, arrays: dict[str, Array]) -> None:
    """Give `head` the splats or the hair that `arrays` holds, and no other."""
    had_splats, has_splats, unwanted = shows_splats(head), "splats.positions" in arrays, []
    for prefix, kind, make, domain in (("splats", "POINTCLOUD", _splats, "POINT"), ("hair", "CURVES", _hair, "CURVE")):
        companion = next((child for child in companions_of(head) if child.type == kind), None)
        if f"{prefix}.positions" in arrays:
            data = make(f"{head.name} {prefix.title()}", arrays)
            binding.bind(data, head, arrays, prefix, domain)
            binding.follow(_attach(head, data, companion), head)
        elif companion:
            unwanted.append(companion)
    for companion in unwanted:  # only now, for undo's sake: see docs/architecture.md
        _remove(companion)
    # Under its splats, the mesh only steers them.
    if has_splats != had_splats:
        head.hide_render, head.display_type = has_splats, "BOUNDS" if has_splats else "TEXTURED"
