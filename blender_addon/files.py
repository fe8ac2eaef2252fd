"""The buttons that read and write files, and the self-check."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from . import backend, mesh_export, request, scene, stored
from .axes import from_blender
from .backend import Message
from .errors import UserError
from .head_mesh import positions
from .preferences import flame_path, preferences_of
from .waiting import AsksBackend, OnAHead

RELATIVE = {"PATH_SUPPORTS_BLEND_RELATIVE"}


class _ChoosesFile(AsksBackend):
    filepath: bpy.props.StringProperty(subtype="FILE_PATH", options=RELATIVE)

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class _Exports(OnAHead, _ChoosesFile):
    bl_options = set[str]()
    SUFFIXES: tuple[str, ...]

    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})

    def check(self, context: Any) -> bool:
        """The file browser calls this before it warns of a file that is there."""
        lacking = bool(Path(self.filepath).name) and Path(self.filepath).suffix.lower() not in self.SUFFIXES
        self.filepath += self.SUFFIXES[0] * lacking
        return lacking

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.filepath = self.filepath or bpy.path.clean_name(scene.selected_head(context).name) + self.SUFFIXES[0]
        return super().invoke(context, event)

    def draw(self, context: Any) -> None:
        self.layout.label(text=f"End the name in {', '.join(self.SUFFIXES)}")  # type: ignore[attr-defined]

    def path(self) -> Path:
        path = Path(bpy.path.abspath(self.filepath)).absolute()
        if path.suffix.lower() not in self.SUFFIXES:
            raise UserError(f"The file's name must end in one of {', '.join(self.SUFFIXES)}.")
        return path


class SKETCHHEAD_OT_export_mesh(_Exports, bpy.types.Operator):
    """Write the head as it is now, with its shapes, rig, textures and hair cards, as glTF, FBX or USD"""

    bl_idname = "sketchhead.export_mesh"
    bl_label = "Export Mesh"
    SUFFIXES = mesh_export.SUFFIXES

    def ask(self, context: Any) -> Message:
        self.path()
        fields, arrays = stored.request(self.editable_head(context))
        return fields | {"do": "cards"}, arrays

    def use(self, context: Any, reply: Message) -> None:
        mesh_export.export_mesh(context, self.recall(context)[0], reply, self.path())


class SKETCHHEAD_OT_export_splats(_Exports, bpy.types.Operator):
    """Write the head's splats, sculpted and posed as it is now, or the whole editable head as .sketchhead"""

    bl_idname = "sketchhead.export_splats"
    bl_label = "Export Splats"
    SUFFIXES = (".ply", ".spz", ".glb", ".sketchhead")

    def ask(self, context: Any) -> Message:
        head = self.editable_head(context)
        fields, arrays = stored.request(head)
        # A subdivision keeps the mesh's own vertices first.
        posed = positions(head.evaluated_get(context.evaluated_depsgraph_get()).data.vertices)[: len(arrays["neutral"])]
        if len(posed) < len(arrays["neutral"]) or not np.isfinite(posed).all():
            raise UserError(f'A modifier removes vertices of "{head.name}". Turn it off to export splats.')
        return fields | {"do": "export", "path": str(self.path())}, arrays | {"posed": from_blender(posed)}

    def use(self, context: Any, reply: Message) -> None:
        self.report({"INFO"}, f"Wrote {self.path().name}")


class SKETCHHEAD_OT_open(_ChoosesFile, bpy.types.Operator):
    """Add the head in a .sketchhead file at the 3D cursor"""

    bl_idname = "sketchhead.open"
    bl_label = "Open Head"

    filter_glob: bpy.props.StringProperty(default="*.sketchhead", options={"HIDDEN"})

    def ask(self, context: Any) -> Message:
        path = Path(bpy.path.abspath(self.filepath)).absolute()
        return {"do": "open", "path": str(path), "show": request.shown_as(context.scene.sketchhead)}, {}

    def use(self, context: Any, reply: Message) -> None:
        scene.apply(context, reply, None, None, None)


class SKETCHHEAD_OT_batch(AsksBackend, bpy.types.Operator):
    """Make a head file from every sketch in a folder, with the panel's settings, and a contact sheet of them"""

    bl_idname = "sketchhead.batch"
    bl_label = "Convert Folder"
    bl_options = set[str]()

    sketches: bpy.props.StringProperty(name="Sketches", subtype="DIR_PATH", options=RELATIVE)
    output: bpy.props.StringProperty(name="Output", subtype="DIR_PATH", options=RELATIVE)
    format: bpy.props.EnumProperty(
        name="Format",
        items=[
            ("GLB", "Mesh (.glb)", ""), ("OBJ", "Mesh (.obj)", ""), ("PLY", "Splats (.ply)", ""),
            ("SPZ", "Splats (.spz)", ""), ("SKETCHHEAD", "Editable (.sketchhead)", ""),
        ],
    )  # fmt: skip
    overwrite: bpy.props.BoolProperty(
        name="Overwrite", description="Make heads again that are already there, in place of skipping them"
    )
    from_dialog: bpy.props.BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.from_dialog = True
        return context.window_manager.invoke_props_dialog(self)

    def execute(self, context: Any) -> set[str]:
        return self.start(context) if self.from_dialog else super().execute(context)

    def ask(self, context: Any) -> Message:
        settings = context.scene.sketchhead
        if not (self.sketches and self.output):
            raise UserError("Choose a folder of sketches, and one for the heads.")
        reference = request.reference_of(settings)
        fields = {name: str(Path(bpy.path.abspath(getattr(self, name))).absolute()) for name in ("sketches", "output")}
        return fields | {
            "do": "batch",
            "format": self.format.lower(),
            "splats": self.format in ("PLY", "SPZ"),
            "overwrite": self.overwrite,
            "options": request.options_of(context),
            "look": request.look_of(settings),
            "reference": reference.fields,
        }, {f"reference.{name}": values for name, values in reference.arrays.items()}

    def use(self, context: Any, reply: Message) -> None:
        for problem in reply[0]["problems"]:
            self.report({"WARNING"}, problem)
        self.report({"WARNING" if reply[0]["problems"] else "INFO"}, reply[0]["summary"])

    def give_up(self) -> None:
        backend.stop()


class SKETCHHEAD_OT_check(AsksBackend, bpy.types.Operator):
    """Start the backend, and check its files and the FLAME model"""

    bl_idname = "sketchhead.check"
    bl_label = "Check"
    bl_options = {"INTERNAL"}

    def ask(self, context: Any) -> Message:
        preferences_of(context).findings = ""
        return {"do": "check", "flame": flame_path(context)}, {}

    def use(self, context: Any, reply: Message) -> None:
        preferences_of(context).findings = "\n".join(reply[0]["report"])
        self.report({"INFO"}, reply[0]["report"][-1])
