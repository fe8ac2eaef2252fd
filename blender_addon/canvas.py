"""Somewhere to draw: a sheet that faces the front view, with a pen ready."""

import contextlib
import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from . import scene
from .axes import Array, transform
from .errors import UserError
from .grease_pencil import new_drawing
from .preferences import worker_for

# The example's page is 400 by 480. At this many metres to its pixel, a head on it is life-size.
PIXEL, MIDDLE = 0.00072, (200, 430)
PAPER = "SketchHead Paper"
PEN_RADIUS, GUIDE_COLOUR = 0.0007, (0.05, 0.3, 0.9, 0.8)


def _on_sheet(lines: list[Any]) -> tuple[Array, Array]:
    x, y = (np.concatenate([np.zeros((0, 2)), *lines]) - MIDDLE).T * PIXEL
    return np.c_[x, 0 * x, -y], np.array([len(line) for line in lines])


def _guide() -> list[Any]:
    """An egg for the head, its middle, and the levels of eyes, nose and mouth."""
    turn = np.linspace(0, 2 * np.pi, 64)
    egg = np.c_[200 + 102 * np.sin(turn) * (1 + 0.1 * np.cos(turn)), 222 - 163 * np.cos(turn)]
    return [
        egg,
        [(200, 59), (200, 385)],
        *([(200 - half, y), (200 + half, y)] for half, y in ((100, 222), (24, 290), (38, 325))),
    ]


def _clear_place(context: Any) -> Array:
    """The 3D cursor, or the top of whatever it is inside: the default cube would swallow a life-size head."""
    place = np.array(context.scene.cursor.location)
    for member in (member for member in context.visible_objects if member.type == "MESH"):
        corners = transform(member.matrix_world, np.array(member.bound_box))
        if (corners.min(0) < place + 1e-3).all() and (place + np.array([0, 0, 0.15]) < corners.max(0)).all():
            place[2] = corners[:, 2].max() + 0.08
    return place


def _add_paper(context: Any, sketch: Any) -> None:
    """It is drawn behind everything, so it never hides a head."""
    paper = bpy.data.objects.new("Sketch Paper", None)
    image = bpy.data.images.get(PAPER) or bpy.data.images.new(PAPER, 5, 6)
    image.generated_color = 0.85, 0.83, 0.78, 1
    paper.empty_display_type, paper.empty_display_size, paper.empty_image_depth = "IMAGE", 520 * PIXEL, "BACK"
    paper.data, paper.parent, paper.hide_select, paper.empty_image_side = image, sketch, True, "FRONT"
    paper.location, paper.rotation_euler = (0, 0, 200 * PIXEL), (np.pi / 2, 0, 0)
    paper.show_empty_image_perspective = False
    context.scene.collection.objects.link(paper)


def _set_pen(context: Any, radius: float) -> None:
    brush = context.tool_settings.gpencil_paint.brush
    if brush and brush.gpencil_settings:
        brush.use_locked_size = "SCENE"
        if hasattr(brush, "unprojected_size"):
            brush.unprojected_size = 2 * radius
        else:
            brush.unprojected_radius = radius


def start_drawing(context: Any, drawing: Any, radius: float) -> None:
    """Draw mode, with strokes landing in the plane of `drawing`."""
    scene.select_only(context, drawing)
    tools = context.tool_settings
    tools.gpencil_stroke_placement_view3d, tools.gpencil_sculpt.lock_axis = "ORIGIN", "AXIS_Y"
    if not bpy.app.background:
        bpy.ops.object.mode_set(mode="PAINT_GREASE_PENCIL")
        _set_pen(context, radius)


class SKETCHHEAD_OT_new_sketch(bpy.types.Operator):
    """Start a life-size drawing at the 3D cursor, seen from the front"""

    bl_idname = "sketchhead.new_sketch"
    bl_label = "New Sketch"
    bl_options = {"UNDO"}

    example: bpy.props.BoolProperty(name="Example", description="Start from a finished drawing", options={"SKIP_SAVE"})

    def execute(self, context: Any) -> set[str]:
        settings, place = context.scene.sketchhead, _clear_place(context)
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        lines = json.loads(Path(__file__).with_name("example.json").read_text("utf-8")) if self.example else []
        sketch = new_drawing(context, "Sketch", *_on_sheet(lines), PEN_RADIUS)
        sketch.location, sketch.show_in_front, sketch.hide_render = place, True, True
        _add_paper(context, sketch)
        if settings.guide and not self.example:
            guide = new_drawing(context, "Sketch Guide", *_on_sheet(_guide()), PEN_RADIUS / 2, GUIDE_COLOUR)
            guide[scene.GUIDE] = True
            guide.parent, guide.hide_select, guide.show_in_front, guide.hide_render = sketch, True, True, True
        settings.source, settings.drawing = "OBJECT", None
        if view := getattr(context.space_data, "region_3d", None):
            view.view_perspective, view.view_rotation = "ORTHO", Euler((np.pi / 2, 0, 0)).to_quaternion()
            view.view_location, view.view_distance = np.add(place, (0, 0, 200 * PIXEL)), 0.55
        start_drawing(context, sketch, PEN_RADIUS)
        # The backend starts while the artist draws. If it cannot, Generate will say why.
        with contextlib.suppress(UserError, OSError):
            worker_for(context)
        return {"FINISHED"}
