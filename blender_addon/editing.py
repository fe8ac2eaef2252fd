"""The buttons for editing a head by drawing on it."""

from typing import Any

import bpy
import numpy as np

from . import canvas, materials, scene, session, stored
from .backend import Message
from .errors import UserError
from .operators import KEPT
from .waiting import AsksBackend, OnAHead

SIDES = {"FRONT": (0, 0, 1), "LEFT": (1, 0, 0), "RIGHT": (-1, 0, 0), "BACK": (0, 0, -1)}


def _view(context: Any, head: Any, side: str) -> dict[str, Any]:
    """Where the viewer is, in the head's coordinates."""
    if side in SIDES:
        return {"viewer": SIDES[side], "up": (0, 1, 0), "perspective": False}
    region, camera = getattr(context.space_data, "region_3d", None), context.scene.camera
    if side == "VIEW" and region:
        matrix, perspective = region.view_matrix.inverted(), region.is_perspective
    elif camera and camera.type == "CAMERA":
        matrix, perspective = camera.matrix_world, camera.data.type != "ORTHO"
    else:
        raise UserError("There is no 3D view or camera to draw from. Choose a side.")
    seen = np.linalg.inv(session.world_from_head(head)) @ np.array(matrix)
    return {
        "viewer": seen[:3, 3 if perspective else 2].tolist(),
        "up": seen[:3, 1].tolist(),
        "perspective": perspective,
    }


class SKETCHHEAD_OT_draw_on_head(OnAHead, AsksBackend, bpy.types.Operator):
    """Get the head's lines as seen from here. Erase and redraw them, and only that part of the head changes"""

    bl_idname = "sketchhead.draw_on_head"
    bl_label = "Draw on Head"

    side: bpy.props.EnumProperty(
        name="From",
        items=[
            ("VIEW", "View", "The 3D view, or without one the camera"),
            ("CAMERA", "Camera", "The scene's camera"),
            *((side, side.title(), "Square on to this side of the head, without perspective") for side in SIDES),
        ],
        options={"SKIP_SAVE"},
    )

    def ask(self, context: Any) -> Message:
        context.view_layer.update()
        head = self.editable_head(context)
        self._view = _view(context, head, self.side)
        fields, arrays = stored.request(head)
        return fields | {"do": "lines", "view": self._view}, arrays

    def use(self, context: Any, reply: Message) -> None:
        (head,) = self.recall(context)
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        with scene.all_or_nothing():
            lines = session.begin(context, head, self._view, reply)
        canvas.start_drawing(context, lines, reply[0]["radius"] * lines.matrix_world.median_scale)


class _OnLines(OnAHead):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and session.lines_of(context, scene.selected_head(context)) is not None


class SKETCHHEAD_OT_apply_edit(_OnLines, AsksBackend, bpy.types.Operator):
    """Change the head to follow its lines as they are now"""

    bl_idname = "sketchhead.apply_edit"
    bl_label = "Apply"

    def ask(self, context: Any) -> Message:
        context.view_layer.update()
        head = self.editable_head(context)
        lines = session.lines_of(context, head)
        self.remember(head, lines)
        self._edit = session.Edit.of(context, lines)
        return self._edit.message(context, lines)

    def use(self, context: Any, reply: Message) -> None:
        _, lines = self.recall(context)
        if lines is None:
            raise UserError("The lines were deleted while the edit was being made.")
        if self._edit.apply(context, lines, reply):
            self.report({"WARNING"}, KEPT)


class SKETCHHEAD_OT_finish_edit(_OnLines, AsksBackend, bpy.types.Operator):
    """Keep the head as it is, and put its lines away"""

    bl_idname = "sketchhead.finish_edit"
    bl_label = "Done"

    def ask(self, context: Any) -> Message:
        head = scene.selected_head(context)
        self.remember(head)
        # Lines can be put away even when their head can no longer be edited.
        fields, arrays = ({}, {}) if scene.obstacle_to_editing(head) else stored.request(head)
        return fields | {"do": "settle"}, arrays

    def use(self, context: Any, reply: Message) -> None:
        (head,) = self.recall(context)
        session.end(context, head)
        if reply[1]:
            materials.set_maps(head, *reply, all_of_them=False)
            session.settle_bones(context, head, reply)
        scene.select_only(context, head)
