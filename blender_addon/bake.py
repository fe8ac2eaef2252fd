"""A subdivided copy of a head with its detail as real geometry, for sculpting.

Blender applies no modifier to a mesh with shape keys, so each key goes through them on its own.
"""

from typing import Any

import bpy

from . import companions, materials, stored
from .head_mesh import positions
from .scene import BAKED, MARK, SAMPLES, all_or_nothing, select_only


def _add_detail_modifiers(scratch: Any, head: Any, levels: int) -> Any:
    subdivision = scratch.modifiers.new("Subdivision", "SUBSURF")
    subdivision.levels, subdivision.uv_smooth = levels, "PRESERVE_BOUNDARIES"
    texture = bpy.data.textures.new("SketchHead Bake", "IMAGE")
    if image := head.get(materials.DISPLACEMENT):
        texture.image = image
        displace = scratch.modifiers.new("Displace", "DISPLACE")
        displace.texture, displace.texture_coords = texture, "UV"
        displace.strength, displace.mid_level = head[materials.DISPLACEMENT_RANGE], 128 / 255
    return texture


def _keep_only_subdivision(scratch: Any) -> None:
    for modifier in scratch.modifiers[1:]:
        scratch.modifiers.remove(modifier)
    scratch.vertex_groups.clear()
    while layers := scratch.data.uv_layers:
        layers.remove(layers[0])


def _baked_copy(context: Any, head: Any, levels: int) -> Any:
    # A bare mesh, so that no driver or pose of the original shows in the result.
    scratch = bpy.data.objects.new("SketchHead Bake", head.data.copy())
    scratch.shape_key_clear()
    context.scene.collection.objects.link(scratch)
    texture = _add_detail_modifiers(scratch, head, levels)

    def evaluated(points: Any) -> Any:
        scratch.data.vertices.foreach_set("co", positions(points).ravel())
        scratch.data.update()
        return scratch.evaluated_get(context.evaluated_depsgraph_get())

    shapes = head.data.shape_keys
    keys = list(shapes.key_blocks) if shapes else []
    baked = head.copy()
    basis = keys[0].points if keys else head.data.vertices
    source = evaluated(basis)
    depsgraph = context.evaluated_depsgraph_get()
    baked.data = bpy.data.meshes.new_from_object(source, preserve_all_data_layers=True, depsgraph=depsgraph)
    baked.name = baked.data.name = f"{head.name} Baked"
    copies = {key.name: baked.shape_key_add(name=key.name, from_mix=False) for key in keys}
    # Subdividing positions alone is four times as quick, so every key takes the detail of the basis.
    _keep_only_subdivision(scratch)
    detail = positions(baked.data.vertices) - positions(evaluated(basis).data.vertices)
    for key, copy in zip(keys, copies.values(), strict=True):
        copy.points.foreach_set("co", (positions(evaluated(key.points).data.vertices) + detail).ravel())
        copy.relative_key = copies[key.relative_key.name]
        for setting in ("slider_min", "slider_max", "value", "mute", "vertex_group"):
            setattr(copy, setting, getattr(key, setting))
    if shapes and (animation := shapes.animation_data):
        ours = baked.data.shape_keys.animation_data_create()
        if animation.action:
            ours.action, ours.action_slot = animation.action, animation.action_slot
        for driver in animation.drivers:
            ours.drivers.from_existing(src_driver=driver)
    bpy.data.batch_remove([scratch, scratch.data, texture])
    return baked


def bake_detail(context: Any, head: Any, levels: int) -> None:
    """The copy shares the rig, and the original is hidden, not changed."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    render = context.scene.render
    simplified, render.use_simplify = render.use_simplify, False
    try:
        with all_or_nothing():
            baked = _baked_copy(context, head, levels)
            # The detail is in the mesh now, and Generate must never replace what is sculpted on it.
            for name in (MARK, SAMPLES, materials.DISPLACEMENT, materials.DISPLACEMENT_RANGE):
                baked.pop(name, None)
            baked[BAKED], baked.hide_render, baked.display_type = True, False, "TEXTURED"
            materials.set_map(baked, "normal", None)
            stored.forget(baked)
            head.users_collection[0].objects.link(baked)
            select_only(context, baked)
    finally:
        render.use_simplify = simplified
    # Its hair goes on following it. Splats would hide the copy.
    for hidden in (head, *(child for child in companions.companions_of(head) if child.type == "POINTCLOUD")):
        hidden.hide_set(True)
        hidden.hide_render = True
