"""Editing by drawing: a Grease Pencil object holds a head's lines from one view, and the head follows its strokes.

Everything is kept on that object, so undo, saving and reopening need no care.
"""

import io
import json
import zlib
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from . import companions, head_mesh, materials, scene, stored
from .axes import BLENDER_FROM_HEAD, Array, from_blender, transform
from .backend import Message
from .capture import Capture, capture_image
from .errors import UserError
from .grease_pencil import new_drawing, read_strokes
from .scene import EDITED

# On the lines: the view, the head before the present edit with its token and strokes, and the last result's.
VIEW, BASE, BASE_TOKEN, BEFORE = "sketchhead_view", "sketchhead_base", "sketchhead_base_token", "sketchhead_before"
LAST, LAST_TOKEN, LAST_STATE = "sketchhead_last", "sketchhead_last_token", "sketchhead_last_state"
FROM_LINES = "sketchhead_from_lines"  # the matrix from the lines' own coordinates to the head's
INK = 1, 0.35, 0.02, 1  # it has to show on skin, on hair and on the viewport
HID = "sketchhead_hid"  # on the lines: the sketch, which is hidden while they are there
MOVED_JOINT = 0.0003  # metres


def lines_of(context: Any, head: Any) -> Any:
    return head and next((member for member in context.scene.objects if member.get(EDITED) == head), None)


def world_from_head(head: Any) -> Array:
    """With the turn of its neck, if that is posed."""
    rig, matrix = head.find_armature(), head.matrix_world
    if rig and "neck" in rig.pose.bones:
        neck = rig.pose.bones["neck"]
        matrix = (
            rig.matrix_world @ neck.matrix @ neck.bone.matrix_local.inverted() @ rig.matrix_world.inverted() @ matrix
        )
    return np.array(matrix) @ BLENDER_FROM_HEAD


def _strokes(context: Any, lines: Any) -> dict[str, Array]:
    """In the head's coordinates as they were when the lines were made."""
    strokes = read_strokes(lines, context.evaluated_depsgraph_get())
    from_world = np.reshape(lines[FROM_LINES], (4, 4)) @ np.linalg.inv(np.array(lines.matrix_world))
    return {"points": transform(from_world, strokes.points).astype(np.float32), "sizes": strokes.sizes}


def _packed(strokes: dict[str, Array]) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, points=strokes["points"], sizes=strokes["sizes"])
    return stream.getvalue()


def _state(context: Any, strokes: dict[str, Array]) -> str:
    """What a result depends on. Points are rounded, since moving the head moves their last digits."""
    settings = context.scene.sketchhead
    photo = settings.edit_reference.name if settings.edit_reference and settings.edit_kind == "PHOTO" else ""
    points = zlib.crc32(np.rint(strokes["points"] * 2000).astype(np.int32).tobytes())
    return f"{points} {settings.edit_kind} {settings.mirror} {photo}"


def begin(context: Any, head: Any, view: dict[str, Any], reply: Message) -> Any:
    fields, arrays = reply
    # The object's X and Z span the page, as Grease Pencil's front plane expects.
    away = np.array(view["viewer"]) - view["perspective"] * arrays["origin"]
    away /= -np.linalg.norm(away)
    right = np.cross(away, view["up"])
    right /= np.linalg.norm(right)
    from_lines = np.r_[np.c_[right, away, np.cross(right, away), arrays["origin"]], [[0, 0, 0, 1]]]
    name, points = f"{head.name} Lines", transform(np.linalg.inv(from_lines), arrays["points"])
    lines = new_drawing(context, name, points, arrays["sizes"], fields["radius"], INK)
    end(context, head)  # only now, for undo's sake: see docs/architecture.md
    lines.name = lines.data.name = name
    lines.matrix_world, lines.show_in_front = Matrix((world_from_head(head) @ from_lines).tolist()), True
    lines[EDITED], lines[VIEW], lines[FROM_LINES], lines.hide_render = (
        head,
        json.dumps(view),
        from_lines.ravel().tolist(),
        True,
    )
    if (sketch := head.get(scene.DRAWING)) and sketch.name in context.view_layer.objects and not sketch.hide_get():
        lines[HID] = sketch
        sketch.hide_set(True)
    context.view_layer.update()
    strokes = _strokes(context, lines)
    lines[BASE], lines[BASE_TOKEN], lines[BEFORE] = head.data[stored.FILE], head.data[stored.TOKEN], _packed(strokes)
    lines[LAST], lines[LAST_TOKEN], lines[LAST_STATE] = (
        _packed(strokes),
        head.data[stored.TOKEN],
        _state(context, strokes),
    )
    return lines


def end(context: Any, head: Any) -> None:
    if lines := lines_of(context, head):
        if lines.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        if (sketch := lines.get(HID)) and sketch.name in context.view_layer.objects:
            sketch.hide_set(False)
        stored.put(lines, {BASE: None})
        bpy.data.batch_remove([lines, *([lines.data] if lines.data.users == 1 else [])])


@dataclass(frozen=True)
class Edit:
    """One request, and what its reply is to be filed under."""

    lines_uid: int
    token: str  # of the head that the reply's changes are from
    state: str
    strokes: dict[str, Array]

    @classmethod
    def of(cls, context: Any, lines: Any) -> "Edit":
        strokes = _strokes(context, lines)
        return cls(lines.session_uid, lines[EDITED].data.get(stored.TOKEN, ""), _state(context, strokes), strokes)

    def is_shown(self, lines: Any) -> bool:
        return (self.token, self.state) == (lines[LAST_TOKEN], lines[LAST_STATE])

    def message(self, context: Any, lines: Any) -> Message:
        head, settings = lines[EDITED], context.scene.sketchhead
        if obstacle := scene.obstacle_to_editing(head):
            raise UserError(f'"{head.name}" {obstacle}, so it cannot be edited.')
        if settings.edit_kind == "PHOTO" and not settings.edit_reference:
            raise UserError("Open a photo to take the look from.")
        photo = capture_image(settings.edit_reference) if settings.edit_kind == "PHOTO" else Capture()
        fields, arrays = stored.request(head)
        fields |= {
            "do": "edit", "view": json.loads(lines[VIEW]), "base": lines[BASE_TOKEN], "reference": photo.fields,
            "last_is_shown": self.token == lines[LAST_TOKEN], "mirror": settings.mirror,
            "kind": "auto" if settings.edit_kind == "PHOTO" else settings.edit_kind.lower(),
            "show": "splats" if companions.shows_splats(head) else "mesh", "can_repaint": companions.can_repaint(head),
        }  # fmt: skip
        drawings = {
            "before": np.load(io.BytesIO(lines[BEFORE])),
            "last": np.load(io.BytesIO(lines[LAST])),
            "now": self.strokes,
            "reference": photo.arrays,
        }
        arrays |= {f"{name}.{part}": values for name, parts in drawings.items() for part, values in parts.items()}
        return fields, arrays | ({} if lines[BASE_TOKEN] == self.token else {"base": stored.content_of(lines[BASE])})

    def apply(self, context: Any, lines: Any, reply: Message) -> bool:
        """Returns whether an image of the artist's was kept."""
        (fields, arrays), head = reply, lines[EDITED]
        if head is None or head.data.get(stored.TOKEN) != self.token or not stored.has_its_faces(head):
            raise UserError("The head changed while the edit was being made.")
        with scene.all_or_nothing():
            scene.own_data(head)
            if {"splats.positions", "hair.positions"} & arrays.keys():
                companions.show(head, arrays)
            elif "splats.skin" in arrays:
                companions.repaint(head, arrays["splats.skin"])
            kept = materials.set_maps(head, fields, arrays, all_of_them=False)
        # What follows must not be taken back in part: the stored head has to match the mesh.
        if fields["moved_on"]:
            stored.put(lines, {BASE: head.data[stored.FILE], BASE_TOKEN: self.token, BEFORE: lines[LAST]})
        head_mesh.change_shape(head, fields["shape_key_names"], arrays)
        stored.keep(head, reply)
        stored.put(lines, {LAST: _packed(self.strokes), LAST_TOKEN: fields["head"], LAST_STATE: self.state})
        return kept


def settle_bones(context: Any, head: Any, reply: Message) -> None:
    """Put the eyes' and jaw's bones where edits have left them. It needs Edit mode, so it waits until drawing ends."""
    fields, arrays = reply
    if not scene.obstacle_to_rigging(context, head):
        rig = head.find_armature()
        now = from_blender(
            np.array([rig.data.bones[name].head_local for name in fields["joint_names"] if name in rig.data.bones])
        )
        if now.shape == arrays["joints"].shape and np.abs(now - arrays["joints"]).max() > MOVED_JOINT:
            scene.own_data(rig)
            scene.place_bones(context, rig, fields, arrays["joints"])
