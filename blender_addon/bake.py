"""A subdivided copy of a head with its detail as real geometry, for sculpting.

Blender applies no modifier to a mesh with shape keys, so each key goes through them on its own.
"""

from typing import Any

import bpy

from . import materials
from .head_mesh import positions
from .scene import MARK, all_or_nothing, object_mode, select_only


def _add_detail_modifiers(head: Any, levels: int) -> Any:
    subdivision = head.modifiers.new("Subdivision", "SUBSURF")
    subdivision.levels, subdivision.uv_smooth = levels, "PRESERVE_BOUNDARIES"
    texture = bpy.data.textures.new("SketchHead Bake", "IMAGE")
    if image := head.get(materials.DISPLACEMENT):
        texture.image = image
        displace = head.modifiers.new("Displace", "DISPLACE")
        displace.texture, displace.texture_coords = texture, "UV"
        displace.strength, displace.mid_level = head[materials.DISPLACEMENT_RANGE], 128 / 255
    return texture


def bake_detail(context: Any, head: Any, levels: int) -> None:
    """The copy shares the rig, and the original is hidden, not changed."""
    with all_or_nothing(), object_mode(context):
        # A bare mesh, so that no driver or pose of the original shows in the result.
        scratch = bpy.data.objects.new("SketchHead Bake", head.data.copy())
        scratch.shape_key_clear()
        for name in (materials.DISPLACEMENT, materials.DISPLACEMENT_RANGE):
            scratch[name] = head.get(name)
        context.scene.collection.objects.link(scratch)
        texture = _add_detail_modifiers(scratch, levels)

        def evaluated(points: Any) -> Any:
            scratch.data.vertices.foreach_set("co", positions(points).ravel())
            scratch.data.update()
            return scratch.evaluated_get(context.evaluated_depsgraph_get())

        keys = list(head.data.shape_keys.key_blocks) if head.data.shape_keys else []
        baked = head.copy()
        baked.name = f"{head.name} Baked"
        source = evaluated(keys[0].points if keys else head.data.vertices)
        baked.data = bpy.data.meshes.new_from_object(
            source, preserve_all_data_layers=True, depsgraph=context.evaluated_depsgraph_get()
        )
        baked.data.name = baked.name
        for key in keys:
            copy = baked.shape_key_add(name=key.name, from_mix=False)
            copy.points.foreach_set("co", positions(evaluated(key.points).data.vertices).ravel())
            for setting in ("slider_min", "slider_max", "value", "mute", "vertex_group"):
                setattr(copy, setting, getattr(key, setting))
        bpy.data.batch_remove([scratch, scratch.data, texture])

        # The detail is in the mesh now, and Generate must never replace what is sculpted on it.
        for name in (MARK, materials.DISPLACEMENT, materials.DISPLACEMENT_RANGE):
            baked.pop(name, None)
        materials.set_normal_map(baked, None)
        head.users_collection[0].objects.link(baked)
        select_only(context, baked)
        head.hide_set(True)
        head.hide_render = True
