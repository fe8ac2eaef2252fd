"""Put a head in the scene, or update the one that is there."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from . import armature, companions, head_mesh, materials, stored
from .axes import BLENDER_FROM_HEAD, Array, transform
from .backend import Message
from .errors import UserError

MARK = "sketchhead_format"  # on a head's mesh object: the version of what is stored there
FORMAT = 1
PLACED, LINED_UP = "sketchhead_placed", "sketchhead_lined_up"  # on its rig: where it was put, and how
# Also on a head: what it was made from, and where some of its vertices were put. On a baked copy: a flag.
DRAWING, SAMPLES, BAKED = "sketchhead_drawing", "sketchhead_samples", "sketchhead_baked"
EDITED = "sketchhead_edits"  # on the Grease Pencil object that holds a head's lines: that head
GUIDE = "sketchhead_guide"  # on a sketch's guide, which is put away once there is a head
SAMPLE_STEP = 100
KINDS_OF_DATA = (
    "objects",
    "meshes",
    "armatures",
    "materials",
    "textures",
    "images",
    "hair_curves",
    "pointclouds",
    "node_groups",
)


def _relatives(candidate: Any) -> list[Any]:
    if candidate.type == "ARMATURE":
        return list(candidate.children)
    owner = candidate.parent if companions.MARK in candidate else candidate.get(EDITED)
    return [owner] if owner else []


def selected_head(context: Any) -> Any:
    """The selected head's mesh object. Selecting its rig, hair or splats, or the lines drawn on it, will do."""
    chosen = sorted(context.selected_objects, key=lambda candidate: candidate != context.active_object)
    family = (member for candidate in chosen for member in (candidate, *_relatives(candidate)))
    return next(
        (member for member in family if member.type == "MESH" and MARK in member and member.visible_get()), None
    )


@contextmanager
def all_or_nothing(keep: bool = True) -> Iterator[None]:
    """Remove whatever was made within if it fails, or if it is not to be kept."""
    before = {block.session_uid for kind in KINDS_OF_DATA for block in getattr(bpy.data, kind)}
    kept = False
    try:
        yield
        kept = keep
    finally:
        if not kept:
            bpy.data.batch_remove(
                [b for kind in KINDS_OF_DATA for b in getattr(bpy.data, kind) if b.session_uid not in before]
            )


@contextmanager
def object_mode(context: Any) -> Iterator[None]:
    """Step out of the artist's mode, such as Draw, and back in."""
    active = context.view_layer.objects.active
    mode = active.mode if active else "OBJECT"
    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        if mode != "OBJECT":
            context.view_layer.objects.active = active
            bpy.ops.object.mode_set(mode=mode)


def select_only(context: Any, chosen: Any) -> None:
    for other in context.selected_objects:
        other.select_set(False)
    chosen.select_set(True)
    context.view_layer.objects.active = chosen


def place_bones(context: Any, rig: Any, fields: dict[str, Any], joints: Array) -> None:
    hidden = rig.hide_get(), rig.hide_viewport
    rig.hide_viewport = False
    rig.hide_set(False)
    select_only(context, rig)
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        armature.place_bones(rig, fields, joints)
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")
        rig.hide_set(hidden[0])
        rig.hide_viewport = hidden[1]


def _lined_up(arrays: dict[str, Array], world_from_drawing: Array) -> Matrix:
    """The head's matrix when it is just behind the drawing, so that the strokes stay in sight."""
    drawing_from_head = np.r_[arrays["drawing_from_head"], [[0, 0, 0, 1]]]
    depths = transform(drawing_from_head, arrays["neutral"])[:, 2]
    drawing_from_head[2, 3] -= depths.max() + 0.03 * np.ptp(depths)
    return Matrix((world_from_drawing @ drawing_from_head @ BLENDER_FROM_HEAD.T).tolist())


def _position(context: Any, rig: Any, arrays: dict[str, Array], world_from_drawing: Array | None) -> None:
    # A head that the artist has moved since stays where they put it.
    if PLACED in rig and not np.allclose(np.ravel(rig.matrix_world), rig[PLACED], atol=1e-5):
        return
    if world_from_drawing is not None:
        rig.matrix_world = _lined_up(arrays, world_from_drawing)
    elif rig.get(LINED_UP, True):
        rig.matrix_world = Matrix.Translation(context.scene.cursor.location)
    context.view_layer.update()
    rig[PLACED], rig[LINED_UP] = np.ravel(rig.matrix_world).tolist(), world_from_drawing is not None


def _create(context: Any, reply: Message) -> Any:
    fields, arrays = reply
    rig = bpy.data.objects.new("Head Rig", bpy.data.armatures.new("Head Rig"))
    head = bpy.data.objects.new("Head", head_mesh.new_mesh("Head", arrays))
    rig.data.display_type = "STICK"
    head.parent, head[MARK] = rig, FORMAT
    head.modifiers.new("Armature", "ARMATURE").object = rig
    head_mesh.add_weights(head, fields["joint_names"], arrays["skin_weights"])
    for material in materials.head_materials(fields["materials"]):
        head.data.materials.append(material)
    shown = context.view_layer.active_layer_collection.visible_get() and not context.collection.library
    for member in (rig, head):
        (context.collection if shown else context.scene.collection).objects.link(member)
    return head


def _samples(head: Any) -> Array:
    return head_mesh.positions(head.data.vertices)[::SAMPLE_STEP].ravel()


def obstacle_to_editing(head: Any) -> str | None:
    if head[MARK] > FORMAT or head.library or head.data.library:
        return "is linked, or from a newer SketchHead"
    if not isinstance(head.data.get(stored.FILE), bpy.types.Curves):
        return "has lost the data that SketchHead stored with it"
    if not stored.has_its_faces(head):
        return "no longer has the generated faces, after a remesh or a deletion"
    # Sculpting moves some vertices a little; these move nearly all of them.
    if np.median(np.linalg.norm((_samples(head) - head[SAMPLES]).reshape(-1, 3), axis=1)) > 0.015:
        return "had its transforms applied or its origin moved"
    return None


def obstacle_to_rigging(context: Any, head: Any) -> str | None:
    """Why moving this head's bones would do harm."""
    rig = head.find_armature()
    if rig is None or armature.LOOK not in rig.data.bones:
        return "no longer has its rig"
    if rig.name not in context.view_layer.objects:
        return "has its rig in an excluded collection"
    for other in bpy.data.objects:
        if other != head and (MARK in other or BAKED in other) and other.find_armature() == rig:
            return f'shares its rig with "{other.name}", which would move too'
    return None


def own_data(*members: Any) -> None:
    """A linked duplicate must not change with its original."""
    for member in members:
        if member.data.users > 1:
            member.data = member.data.copy()


def _rig_of(context: Any, head: Any, reply: Message) -> Any:
    """The rig of a head that can be updated, both with data of their own."""
    other_model = None if head_mesh.has_topology(head.data, reply[1]) else "no longer has the generated faces"
    if obstacle := obstacle_to_editing(head) or other_model or obstacle_to_rigging(context, head):
        raise UserError(f'"{head.name}" {obstacle}, so it cannot be updated. Deselect it to make a new head.')
    own_data(head, head.find_armature())
    return head.find_armature()


def apply(context: Any, reply: Message, head: Any, drawing: Any, world_from_drawing: Array | None) -> bool:
    """Update `head`, or make one if it is None. Returns whether an image of the artist's was kept."""
    fields, arrays = reply
    with all_or_nothing(), object_mode(context):
        is_new = head is None
        head = head or _create(context, reply)
        rig = head.parent if is_new else _rig_of(context, head, reply)
        place_bones(context, rig, fields, arrays["joints"])
        if is_new:
            armature.aim_eyes(rig)
        head_mesh.set_shape(head, fields["shape_key_names"], arrays)
        head[DRAWING], head[SAMPLES] = drawing, _samples(head).tolist()
        kept = materials.set_maps(head, fields, arrays, all_of_them=True)
        companions.show(head, arrays)
        for guide in (child for child in (drawing.children if drawing else ()) if GUIDE in child):
            guide.hide_viewport = True
        _position(context, rig, arrays, world_from_drawing)
        select_only(context, head)
        stored.keep(head, reply)  # last, since a failure after it would leave the head with none
    if is_new and "colour_png" in arrays:
        materials.show_textures(context)
    return kept
