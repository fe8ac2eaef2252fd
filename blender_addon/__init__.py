"""SketchHead: turn a drawing of a face into a rigged 3D head."""

import bpy

from . import backend, canvas, editing, files, live, operators, panel, preferences, settings

CLASSES = (
    preferences.SketchHeadPreferences,
    settings.SketchHeadView,
    settings.SketchHeadPin,
    settings.SketchHeadSettings,
    operators.SKETCHHEAD_OT_generate,
    operators.SKETCHHEAD_OT_drop,
    operators.SKETCHHEAD_FH_picture,
    operators.SKETCHHEAD_OT_show,
    operators.SKETCHHEAD_OT_attach,
    operators.SKETCHHEAD_OT_bake_detail,
    operators.SKETCHHEAD_OT_add_view,
    operators.SKETCHHEAD_OT_add_pin,
    operators.SKETCHHEAD_OT_remove,
    canvas.SKETCHHEAD_OT_new_sketch,
    editing.SKETCHHEAD_OT_draw_on_head,
    editing.SKETCHHEAD_OT_apply_edit,
    editing.SKETCHHEAD_OT_finish_edit,
    files.SKETCHHEAD_OT_export_mesh,
    files.SKETCHHEAD_OT_export_splats,
    files.SKETCHHEAD_OT_open,
    files.SKETCHHEAD_OT_batch,
    files.SKETCHHEAD_OT_check,
    panel.SKETCHHEAD_PT_main,
    panel.SKETCHHEAD_PT_edit,
    panel.SKETCHHEAD_PT_look,
    panel.SKETCHHEAD_PT_shape,
    panel.SKETCHHEAD_PT_refine,
    panel.SKETCHHEAD_PT_views,
    panel.SKETCHHEAD_PT_pins,
    panel.SKETCHHEAD_PT_files,
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Scene.sketchhead = bpy.props.PointerProperty(type=settings.SketchHeadSettings)
    live.register()


def unregister() -> None:
    live.unregister()
    backend.stop()
    del bpy.types.Scene.sketchhead
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
