"""Fill a Blender mesh from the backend's arrays."""

from typing import Any

import bpy
import numpy as np

from .axes import Array, to_blender

WEIGHT_STEPS = 1000


def _real_corners(quads: Array) -> Array:
    """Flags (Q, 4); a triangle comes as a quad that repeats its last corner."""
    return np.c_[np.ones((len(quads), 3), bool), quads[:, 2] != quads[:, 3]]


def new_mesh(name: str, arrays: dict[str, Array]) -> Any:
    mesh = bpy.data.meshes.new(name)
    quads, real = arrays["quads"], _real_corners(arrays["quads"])
    mesh.vertices.add(len(arrays["neutral"]))
    mesh.loops.add(int(real.sum()))
    mesh.polygons.add(len(quads))
    mesh.loops.foreach_set("vertex_index", quads[real].astype(np.int32))
    mesh.polygons.foreach_set("loop_start", (real.sum(1).cumsum() - real.sum(1)).astype(np.int32))
    mesh.polygons.foreach_set("material_index", arrays["quad_materials"].astype(np.int32))
    mesh.update(calc_edges=True)
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", arrays["corner_uv"][real].astype(np.float32).ravel())
    mesh.shade_smooth()
    return mesh


def has_topology(mesh: Any, arrays: dict[str, Array]) -> bool:
    corners = np.empty(len(mesh.loops), np.int32)
    mesh.loops.foreach_get("vertex_index", corners)
    return len(mesh.vertices) == len(arrays["neutral"]) and np.array_equal(
        corners, arrays["quads"][_real_corners(arrays["quads"])]
    )


def add_weights(head: Any, names: list[str], weights: Array) -> None:
    """Blender takes one weight to a call, so vertices go in by equal weights."""
    for name, column in zip(names, np.rint(weights.T * WEIGHT_STEPS), strict=True):
        group = head.vertex_groups.new(name=name)
        for level in np.unique(column[column > 0]):
            group.add(np.flatnonzero(column == level).tolist(), level / WEIGHT_STEPS, "REPLACE")


def positions(points: Any) -> Array:
    values = np.empty((len(points), 3), np.float32)
    points.foreach_get("co", values.ravel())
    return values


def set_shape(head: Any, names: list[str], arrays: dict[str, Array]) -> None:
    """Set the neutral face and our shape keys. The artist's own keys keep their offsets."""
    mesh, neutral = head.data, to_blender(arrays["neutral"])
    basis = mesh.shape_keys.reference_key if mesh.shape_keys else head.shape_key_add(name="Basis")
    blocks = mesh.shape_keys.key_blocks
    change = neutral - positions(basis.points)
    for key in blocks:
        if key.name not in names:
            key.points.foreach_set("co", (neutral if key == basis else positions(key.points) + change).ravel())
    mesh.vertices.foreach_set("co", neutral.ravel())
    for name, offsets, weight in zip(names, to_blender(arrays["shape_keys"]), arrays["expression"], strict=True):
        key = blocks.get(name) or head.shape_key_add(name=name, from_mix=False)
        key.points.foreach_set("co", (neutral + offsets).ravel())
        key.value = float(weight)
    mesh.update()
