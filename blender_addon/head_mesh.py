"""Fill a Blender mesh from the backend's arrays."""

from itertools import pairwise
from typing import Any

import bpy
import numpy as np

from .axes import Array, from_blender, to_blender
from .binding import set_attribute

CORNERS = ".corner_vert"  # as an attribute, these are read and written in bulk
WEIGHT_STEPS = 1000
SLIDERS = ("Age", "Weight", "Nose", "Jaw", "Eyes", "Ears")


def _real_corners(quads: Array) -> Array:
    """Flags (Q, 4); a triangle comes as a quad that repeats its last corner."""
    return np.c_[np.ones((len(quads), 3), bool), quads[:, 2] != quads[:, 3]]


def new_mesh(name: str, arrays: dict[str, Array]) -> Any:
    mesh = bpy.data.meshes.new(name)
    quads, real = arrays["quads"], _real_corners(arrays["quads"])
    mesh.vertices.add(len(arrays["neutral"]))
    mesh.loops.add(int(real.sum()))
    mesh.polygons.add(len(quads))
    set_attribute(mesh, CORNERS, "INT", quads[real], "CORNER")
    mesh.polygons.foreach_set("loop_start", (real.sum(1).cumsum() - real.sum(1)).astype(np.int32))
    set_attribute(mesh, "material_index", "INT", arrays["quad_materials"], "FACE")
    mesh.update(calc_edges=True)
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", arrays["corner_uv"][real].astype(np.float32).ravel())
    mesh.shade_smooth()
    return mesh


def corners_of(mesh: Any) -> Array:
    corners = np.empty(len(mesh.loops), np.int32)
    if len(corners):
        mesh.attributes[CORNERS].data.foreach_get("value", corners)
    return corners


def has_topology(mesh: Any, arrays: dict[str, Array]) -> bool:
    wanted = arrays["quads"][_real_corners(arrays["quads"])]
    return len(mesh.vertices) == len(arrays["neutral"]) and np.array_equal(corners_of(mesh), wanted)


def add_weights(head: Any, names: list[str], weights: Array) -> None:
    """Blender takes one weight to a call, so vertices go in by equal weights."""
    for name, column in zip(names, np.rint(weights.T * WEIGHT_STEPS), strict=True):
        add, weighted = head.vertex_groups.new(name=name).add, np.flatnonzero(column)
        order = weighted[np.argsort(column[weighted])]
        vertices, (levels, starts) = order.tolist(), np.unique(column[order], return_index=True)
        for level, (start, end) in zip(levels.tolist(), pairwise([*starts.tolist(), len(order)]), strict=True):
            add(vertices[start:end], level / WEIGHT_STEPS, "REPLACE")


def positions(points: Any) -> Array:
    values = np.empty((len(points), 3), np.float32)
    points.foreach_get("co", values.ravel())
    return values


def _basis(head: Any) -> Any:
    return head.data.shape_keys.reference_key if head.data.shape_keys else head.shape_key_add(name="Basis")


def _key(head: Any, name: str) -> Any:
    return head.data.shape_keys.key_blocks.get(name) or head.shape_key_add(name=name, from_mix=False)


def set_shape(head: Any, names: list[str], arrays: dict[str, Array]) -> None:
    """Set the neutral face and our shape keys. The artist's own keys keep their offsets."""
    mesh, neutral, basis = head.data, to_blender(arrays["neutral"]), _basis(head)
    change = neutral - positions(basis.points)
    for key in mesh.shape_keys.key_blocks:
        if key.name not in names:
            key.points.foreach_set("co", (neutral if key == basis else positions(key.points) + change).ravel())
    mesh.vertices.foreach_set("co", neutral.ravel())
    for name, offsets, weight in zip(names, to_blender(arrays["shape_keys"]), arrays["expression"], strict=True):
        key = _key(head, name)
        key.points.foreach_set("co", (neutral + offsets).ravel())
        key.value = float(weight)
    for name in (name for name in SLIDERS if f"slider.{name}" in arrays):
        is_new, key = name not in mesh.shape_keys.key_blocks, _key(head, name)
        key.points.foreach_set("co", (neutral + to_blender(arrays[f"slider.{name}"])).ravel())
        if is_new:
            key.slider_min, key.value = -1, 0
    mesh.update()


def change_shape(head: Any, names: list[str], arrays: dict[str, Array]) -> None:
    """Add an edit's changes to the mesh as it is, so that the artist's sculpting stays."""
    change, keys = to_blender(arrays["change.neutral"]), head.data.shape_keys
    by_key = dict(zip(names, arrays.get("change.shape_keys", ()), strict=False))
    if change.any() or by_key:
        head.data.vertices.foreach_set("co", (positions(head.data.vertices) + change).ravel())
        for key in keys.key_blocks if keys else ():
            own = to_blender(by_key[key.name]) if key.name in by_key else 0
            key.points.foreach_set("co", (positions(key.points) + change + own).ravel())
    for name, more in zip(names, arrays["change.expression"], strict=True):
        if more and keys and name in keys.key_blocks:
            keys.key_blocks[name].value += float(more)
    head.data.update()


def as_in_scene(head: Any, names: list[str]) -> dict[str, Array]:
    """The neutral face, with the sliders and the artist's own keys mixed in, and the weights of the keys in `names`."""
    blocks = head.data.shape_keys.key_blocks if head.data.shape_keys else {}
    neutral = positions(_basis(head).points if blocks else head.data.vertices)
    for key in (key for key in blocks if key.name not in names and key.value and not key.mute):
        neutral += key.value * (positions(key.points) - positions(key.relative_key.points))
    weights = [blocks[name].value * (not blocks[name].mute) if name in blocks else 0 for name in names]
    return {"neutral": from_blender(neutral), "expression": np.array(weights, np.float32)}
