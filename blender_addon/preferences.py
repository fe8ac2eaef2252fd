"""Settings that belong to this computer, not to a scene."""

from typing import Any

import bpy


class SketchHeadPreferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    flame: bpy.props.StringProperty(
        name="FLAME Model",
        description="Your own FLAME .pkl file, to use in place of the built-in head. Its licence then applies",
        subtype="FILE_PATH",
    )

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "flame")


def flame_path(context: Any) -> str | None:
    path = context.preferences.addons[__package__].preferences.flame
    return bpy.path.abspath(path) if path else None
