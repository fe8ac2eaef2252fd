"""The add-on's buttons. Scripts call the same operators."""

from collections.abc import Callable
from typing import Any

import bpy

from . import backend, request, scene
from .bake import bake_detail
from .errors import UserError
from .settings import FACE, PIN_POINTS

POLL_SECONDS = 0.02


def _attempt(operator: Any, action: Callable[[], set[str]]) -> set[str]:
    try:
        return action()
    except (UserError, OSError) as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}


def is_generating(context: Any) -> bool:
    windows = context.window_manager.windows
    return any(op.bl_idname == "SKETCHHEAD_OT_generate" for window in windows for op in window.modal_operators)


class SKETCHHEAD_OT_generate(bpy.types.Operator):
    """Make a rigged head from the drawing, or update the selected head"""

    bl_idname = "sketchhead.generate"
    bl_label = "Generate Head"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not is_generating(context)

    def _send(self, context: Any) -> None:
        settings, asked = context.scene.sketchhead, request.gather(context)
        drawing = request.chosen_drawing(context) if settings.source == "OBJECT" else None
        # Undo frees Blender's objects, so only numbers are kept until the reply comes.
        self._uids = [block and block.session_uid for block in (context.scene, scene.selected_head(context), drawing)]
        self._world_from_drawing = asked.world_from_drawing
        self._worker = backend.worker()
        self._worker.send(asked.fields, asked.arrays)

    def _apply(self, context: Any, reply: backend.Message) -> set[str]:
        objects = {member.session_uid: member for member in context.view_layer.objects}
        scene_uid, head_uid, drawing_uid = self._uids
        if context.scene.session_uid != scene_uid or (head_uid and head_uid not in objects):
            raise UserError("The scene changed, or the head was deleted, while it was being made.")
        scene.apply(context, reply, objects.get(head_uid), objects.get(drawing_uid), self._world_from_drawing)
        return {"FINISHED"}

    def execute(self, context: Any) -> set[str]:
        def generate() -> set[str]:
            self._send(context)
            return self._apply(context, self._worker.wait())

        return _attempt(self, generate)

    def invoke(self, context: Any, event: Any) -> set[str]:
        def start() -> set[str]:
            self._send(context)
            self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
            context.window_manager.modal_handler_add(self)
            context.workspace.status_text_set("Generating the head. Esc cancels.")
            return {"RUNNING_MODAL"}

        return _attempt(self, start)

    def modal(self, context: Any, event: Any) -> set[str]:
        def check() -> set[str]:
            if event.type == "ESC":
                return {"CANCELLED"}
            # The result waits for a stroke or a move that is under way.
            if event.type != "TIMER" or context.window.modal_operators[0].bl_idname != self.bl_idname:
                return {"PASS_THROUGH"}
            reply = self._worker.reply()
            return self._apply(context, reply) if reply else {"PASS_THROUGH"}

        result = {"CANCELLED"}
        try:
            result = _attempt(self, check)
        finally:
            if "PASS_THROUGH" not in result:
                self.cancel(context)
        return result

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if context.window:
            context.workspace.status_text_set(None)
            for area in context.screen.areas:
                area.tag_redraw()


class SKETCHHEAD_OT_bake_detail(bpy.types.Operator):
    """Make a subdivided copy with the wrinkles as real geometry, to sculpt on. It keeps its shape keys and weights"""

    bl_idname = "sketchhead.bake_detail"
    bl_label = "Bake for Sculpting"
    bl_options = {"REGISTER", "UNDO"}

    levels: bpy.props.IntProperty(name="Subdivisions", default=2, min=1, max=3)

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a generated head")
        return scene.selected_head(context) is not None

    def execute(self, context: Any) -> set[str]:
        bake_detail(context, scene.selected_head(context), self.levels)
        return {"FINISHED"}


class SKETCHHEAD_OT_add_view(bpy.types.Operator):
    """Add a drawing of the same head from another side"""

    bl_idname = "sketchhead.add_view"
    bl_label = "Add View"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> set[str]:
        context.scene.sketchhead.views.add()
        return {"FINISHED"}


class SKETCHHEAD_OT_add_pin(bpy.types.Operator):
    """Add a marker at the 3D cursor. Move it onto the drawing, and that part of the head goes there"""

    bl_idname = "sketchhead.add_pin"
    bl_label = "Add Pin"
    bl_options = {"UNDO"}

    point: bpy.props.EnumProperty(name="Point", items=PIN_POINTS)

    def execute(self, context: Any) -> set[str]:
        def add() -> set[str]:
            drawing = request.chosen_drawing(context)
            marker = bpy.data.objects.new(f"Pin {self.point}", None)
            marker.empty_display_type, marker.show_in_front = "SPHERE", True
            width = (
                drawing.empty_display_size * drawing.matrix_world.median_scale
                if drawing.type == "EMPTY"
                else max(drawing.dimensions)
            )
            marker.empty_display_size = (width or 1) * (0.3 if self.point == FACE else 0.015)
            marker.location = context.scene.cursor.location
            context.scene.collection.objects.link(marker)
            pin = context.scene.sketchhead.pins.add()
            pin.drawing, pin.point, pin.marker = drawing, self.point, marker
            return {"FINISHED"}

        return _attempt(self, add)


class SKETCHHEAD_OT_remove(bpy.types.Operator):
    """Remove this from the list"""

    bl_idname = "sketchhead.remove"
    bl_label = "Remove"
    bl_options = {"UNDO", "INTERNAL"}

    list_name: bpy.props.StringProperty()
    index: bpy.props.IntProperty()

    def execute(self, context: Any) -> set[str]:
        entries = getattr(context.scene.sketchhead, self.list_name)
        marker = getattr(entries[self.index], "marker", None)
        entries.remove(self.index)
        if marker and marker.type == "EMPTY" and not marker.children:
            bpy.data.objects.remove(marker)
        return {"FINISHED"}
