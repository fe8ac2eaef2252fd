"""The SketchHead tab of the 3D view's sidebar."""

from typing import Any

import bpy

from .operators import is_generating
from .scene import selected_head


class _Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "SketchHead"


class SKETCHHEAD_PT_main(_Sidebar, bpy.types.Panel):
    bl_label = "SketchHead"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.sketchhead
        layout.row().prop(settings, "source", expand=True)
        if settings.source == "OBJECT":
            layout.prop(settings, "drawing", text="", placeholder="Active object")
            layout.row().prop(settings, "placement", expand=True)
        else:
            layout.template_ID(settings, "image", open="image.open")
        column = layout.column(align=True)
        for name in ("faithfulness", "detail", "head"):
            column.prop(settings, name)
        layout.prop(settings, "symmetric")

        head = selected_head(context)
        label = "Generating…" if is_generating(context) else f"Update {head.name}" if head else "Generate"
        button = layout.row()
        button.scale_y = 1.6
        button.operator("sketchhead.generate", text=label, icon="USER", translate=False)
        layout.operator("sketchhead.bake_detail", icon="SCULPTMODE_HLT")


def _remove_button(row: Any, list_name: str, index: int) -> None:
    button = row.operator("sketchhead.remove", text="", icon="X")
    button.list_name, button.index = list_name, index


class SKETCHHEAD_PT_views(_Sidebar, bpy.types.Panel):
    bl_label = "Other Views"
    bl_parent_id = "SKETCHHEAD_PT_main"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        for index, view in enumerate(context.scene.sketchhead.views):
            row = self.layout.row(align=True)
            row.prop(view, "drawing", text="")
            _remove_button(row, "views", index)
        self.layout.operator("sketchhead.add_view", icon="ADD")


class SKETCHHEAD_PT_pins(_Sidebar, bpy.types.Panel):
    bl_label = "Pins"
    bl_parent_id = "SKETCHHEAD_PT_main"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.sketchhead.source == "OBJECT"

    def draw(self, context: Any) -> None:
        for index, pin in enumerate(context.scene.sketchhead.pins):
            row = self.layout.row(align=True)
            row.prop(pin, "point", text="")
            _remove_button(row, "pins", index)
        self.layout.operator_menu_enum("sketchhead.add_pin", "point", icon="ADD")
