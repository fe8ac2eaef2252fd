"""SketchHead: turn a drawing of a face into a rigged 3D head."""

import bpy

from . import backend, operators, panel, preferences, settings

CLASSES = (
    preferences.SketchHeadPreferences,
    settings.SketchHeadView,
    settings.SketchHeadPin,
    settings.SketchHeadSettings,
    operators.SKETCHHEAD_OT_generate,
    operators.SKETCHHEAD_OT_bake_detail,
    operators.SKETCHHEAD_OT_add_view,
    operators.SKETCHHEAD_OT_add_pin,
    operators.SKETCHHEAD_OT_remove,
    panel.SKETCHHEAD_PT_main,
    panel.SKETCHHEAD_PT_views,
    panel.SKETCHHEAD_PT_pins,
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Scene.sketchhead = bpy.props.PointerProperty(type=settings.SketchHeadSettings)


def unregister() -> None:
    backend.stop()
    del bpy.types.Scene.sketchhead
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
