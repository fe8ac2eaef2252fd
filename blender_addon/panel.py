"""The SketchHead tab of the 3D view's sidebar."""

import textwrap
from typing import Any

import bpy

from . import companions, live, session
from .head_mesh import SLIDERS
from .scene import selected_head
from .waiting import is_busy, progress


class _Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "SketchHead"


class _Section(_Sidebar):
    bl_parent_id = "SKETCHHEAD_PT_main"
    bl_options = {"DEFAULT_CLOSED"}


class _HeadSection(_Section):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return selected_head(context) is not None


def _paragraph(context: Any, layout: Any, text: str, icon: str) -> None:
    column = layout.column(align=True)
    letters = int(context.region.width / context.preferences.system.ui_scale / 7.2) - 8
    for number, line in enumerate(textwrap.wrap(text, max(letters, 12))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


class SKETCHHEAD_PT_main(_Sidebar, bpy.types.Panel):
    bl_label = "SketchHead"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.sketchhead
        row = layout.row(align=True)
        row.operator("sketchhead.new_sketch", icon="GREASEPENCIL").example = False
        row.operator("sketchhead.new_sketch", text="Example").example = True
        row.prop(settings, "guide", text="", icon="GRID")
        layout.row().prop(settings, "source", expand=True)
        if settings.source == "OBJECT":
            layout.prop(settings, "drawing", text="", placeholder="Active object")
        elif settings.source == "IMAGE":
            layout.template_ID(settings, "image", open="image.open")
        layout.row().prop(settings, "show", expand=True)
        if settings.show == "SPLATS" and not companions.HAS_SPLATS:
            _paragraph(context, layout, companions.NO_SPLATS, "INFO")

        head = selected_head(context)
        if is_busy(context):
            factor, text = progress()
            layout.progress(factor=factor, text=f"{text} Esc cancels.", translate=False)
        else:
            button = layout.row()
            button.scale_y = 1.6
            button.operator(
                "sketchhead.generate", text=f"Update {head.name}" if head else "Generate", icon="USER", translate=False
            )


class SKETCHHEAD_PT_edit(_HeadSection, bpy.types.Panel):
    bl_label = "Edit by Drawing"
    bl_options = set[str]()

    def draw(self, context: Any) -> None:
        layout, settings, lines = (
            self.layout,
            context.scene.sketchhead,
            session.lines_of(context, selected_head(context)),
        )
        layout.operator(
            "sketchhead.draw_on_head",
            text="Lines from This View" if lines else "Draw on Head",
            icon="OUTLINER_OB_GREASEPENCIL",
        )
        if not lines:
            return
        layout.prop(settings, "edit_kind")
        if settings.edit_kind == "PHOTO":
            layout.template_ID(settings, "edit_reference", open="image.open")
        row = layout.row()
        row.prop(settings, "live")
        row.prop(settings, "mirror")
        row = layout.row(align=True)
        if not settings.live:
            row.operator("sketchhead.apply_edit")
        row.operator("sketchhead.finish_edit")
        if live.state.problem:
            _paragraph(context, layout, live.state.problem, "ERROR")


class SKETCHHEAD_PT_look(_Section, bpy.types.Panel):
    bl_label = "Look"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.sketchhead
        layout.active = settings.show != "CLAY"
        layout.template_ID(settings, "reference", open="image.open", text="Photo")
        for name in ("skin", "eyes", "hair_colour", "age"):
            row = layout.row()
            row.prop(settings, f"use_{name}", text=name.partition("_")[0].title())
            value = row.row()
            value.active = getattr(settings, f"use_{name}")
            value.prop(settings, name, text="")
        for name in ("hair", "seed", "stylised"):
            layout.prop(settings, name)


class SKETCHHEAD_PT_shape(_Section, bpy.types.Panel):
    bl_label = "Shape"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.sketchhead
        column = layout.column(align=True)
        for name in ("faithfulness", "detail", "head"):
            column.prop(settings, name)
        layout.prop(settings, "symmetric")
        if settings.source != "IMAGE":
            layout.row().prop(settings, "placement", expand=True)


class SKETCHHEAD_PT_refine(_HeadSection, bpy.types.Panel):
    bl_label = "Refine"

    def draw(self, context: Any) -> None:
        layout, head = self.layout, selected_head(context)
        blocks, column = head.data.shape_keys.key_blocks if head.data.shape_keys else {}, layout.column(align=True)
        for name in (name for name in SLIDERS if name in blocks):
            column.prop(blocks[name], "value", text=name)
        if companions.HAS_SPLATS and companions.companions_of(head):
            splats = companions.shows_splats(head)
            layout.operator("sketchhead.show", text="Show as Mesh" if splats else "Show as Splats").splats = not splats
        layout.operator("sketchhead.bake_detail", icon="SCULPTMODE_HLT")
        layout.operator("sketchhead.attach", icon="BONE_DATA")


class SKETCHHEAD_PT_files(_Section, bpy.types.Panel):
    bl_label = "Files"

    def draw(self, context: Any) -> None:
        for name, icon in (
            ("export_mesh", "EXPORT"),
            ("export_splats", "EXPORT"),
            ("open", "IMPORT"),
            ("batch", "FILE_FOLDER"),
        ):
            self.layout.operator(f"sketchhead.{name}", icon=icon)


def _remove_button(row: Any, list_name: str, index: int) -> None:
    button = row.operator("sketchhead.remove", text="", icon="X")
    button.list_name, button.index = list_name, index


class SKETCHHEAD_PT_views(_Section, bpy.types.Panel):
    bl_label = "Other Views"

    def draw(self, context: Any) -> None:
        for index, view in enumerate(context.scene.sketchhead.views):
            row = self.layout.row(align=True)
            row.prop(view, "drawing", text="")
            _remove_button(row, "views", index)
        self.layout.operator("sketchhead.add_view", icon="ADD")


class SKETCHHEAD_PT_pins(_Section, bpy.types.Panel):
    bl_label = "Pins"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.sketchhead.source == "OBJECT"

    def draw(self, context: Any) -> None:
        for index, pin in enumerate(context.scene.sketchhead.pins):
            row = self.layout.row(align=True)
            row.prop(pin, "point", text="")
            _remove_button(row, "pins", index)
        self.layout.operator_menu_enum("sketchhead.add_pin", "point", icon="ADD")
