"""Settings that belong to this computer, not to a scene."""

from typing import Any

import bpy

from . import backend


class SketchHeadPreferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    flame: bpy.props.StringProperty(
        name="FLAME Model",
        description="Your own FLAME .pkl file, to use in place of the built-in head. Its licence then applies",
        subtype="FILE_PATH",
    )

    python: bpy.props.StringProperty(
        name="Backend Python",
        description="Another Python that has SketchHead installed. Leave it empty for the bundled backend",
        subtype="FILE_PATH",
    )
    findings: bpy.props.StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "python", placeholder="Bundled")
        self.layout.prop(self, "flame", placeholder="Built-in head")
        self.layout.operator("sketchhead.check", icon="CHECKMARK")
        for line in self.findings.splitlines():
            self.layout.label(text=line, translate=False)


def preferences_of(context: Any) -> Any:
    return context.preferences.addons[__package__].preferences


def flame_path(context: Any) -> str | None:
    path = preferences_of(context).flame
    return bpy.path.abspath(path) if path else None


def worker_for(context: Any) -> backend.Worker:
    python = preferences_of(context).python
    return backend.worker(python and bpy.path.abspath(python))
