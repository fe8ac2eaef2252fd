"""The buttons that make a head. Scripts call the same operators."""

from typing import Any

import bpy

from . import binding, companions, materials, request, scene, session, stored
from .backend import Message
from .bake import bake_detail
from .errors import UserError
from .settings import FACE, PIN_POINTS
from .waiting import AsksBackend, OnAHead, attempt

KEPT = "An image that you painted or chose was kept, in place of the new one."


class SKETCHHEAD_OT_generate(AsksBackend, bpy.types.Operator):
    """Make a rigged head from the drawing, or update the selected head"""

    bl_idname = "sketchhead.generate"
    bl_label = "Generate Head"

    def ask(self, context: Any) -> Message:
        settings, asked = context.scene.sketchhead, request.gather(context)
        self.remember(
            scene.selected_head(context), request.chosen_drawing(context) if settings.source == "OBJECT" else None
        )
        self._world_from_drawing, self._show = asked.world_from_drawing, asked.fields["show"]
        return asked.fields, asked.arrays

    def meanwhile(self) -> None:
        # If no head comes, nothing uses the nodes, and Blender does not save them.
        binding.group(for_splats=self._show == "splats")

    def use(self, context: Any, reply: Message) -> None:
        head, drawing = self.recall(context)
        if scene.apply(context, reply, head, drawing, self._world_from_drawing):
            self.report({"WARNING"}, KEPT)
        session.end(context, head)


class SKETCHHEAD_OT_drop(bpy.types.Operator):
    """Make a head from this picture"""

    bl_idname = "sketchhead.drop"
    bl_label = "Make a Head"
    bl_options = {"UNDO", "INTERNAL"}

    filepath: bpy.props.StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})

    def _generate(self, context: Any, how: str) -> set[str]:
        for chosen in context.selected_objects:
            chosen.select_set(False)
        settings = context.scene.sketchhead
        settings.source, settings.image = "IMAGE", bpy.data.images.load(self.filepath, check_existing=True)
        bpy.ops.sketchhead.generate(how)
        return {"FINISHED"}

    def execute(self, context: Any) -> set[str]:
        return attempt(self, lambda: self._generate(context, "EXEC_DEFAULT"), RuntimeError)

    def invoke(self, context: Any, event: Any) -> set[str]:
        return attempt(self, lambda: self._generate(context, "INVOKE_DEFAULT"), RuntimeError)


class SKETCHHEAD_FH_picture(bpy.types.FileHandler):
    bl_label = "SketchHead"
    bl_import_operator = "sketchhead.drop"
    bl_file_extensions = ".png;.jpg;.jpeg;.webp;.tif;.tiff;.bmp;.psd"

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return context.area is not None and context.area.type == "VIEW_3D"


class SKETCHHEAD_OT_show(OnAHead, AsksBackend, bpy.types.Operator):
    """Show the selected head as splats, or as a mesh with hair. Edits and sculpting stay"""

    bl_idname = "sketchhead.show"
    bl_label = "Show Head As"

    splats: bpy.props.BoolProperty(name="Splats")

    def ask(self, context: Any) -> Message:
        if self.splats and not companions.HAS_SPLATS:
            raise UserError(companions.NO_SPLATS)
        fields, arrays = stored.request(self.editable_head(context))
        return fields | {"do": "show", "show": "splats" if self.splats else "mesh"}, arrays

    def use(self, context: Any, reply: Message) -> None:
        (head,) = self.recall(context)
        with scene.all_or_nothing():
            scene.own_data(head)
            companions.show(head, reply[1])
            materials.set_maps(head, *reply, all_of_them=False)


class SKETCHHEAD_OT_attach(OnAHead, bpy.types.Operator):
    """Put the head on a bone of your own rig: select the head, then the rig, with that bone active"""

    bl_idname = "sketchhead.attach"
    bl_label = "Attach to Bone"
    bl_options = {"REGISTER", "UNDO"}

    snap: bpy.props.BoolProperty(
        name="Move to Bone", description="Put the base of the neck at the bone's head", default=True
    )

    def execute(self, context: Any) -> set[str]:
        def attach() -> set[str]:
            body, head = context.active_object, scene.selected_head(context)
            rig = head.find_armature() or head
            if body is None or body.type != "ARMATURE" or body == rig or body.data.bones.active is None:
                raise UserError("Select the head, then your own rig, and make one of its bones active.")
            bone, placed = body.pose.bones[body.data.bones.active.name], rig.matrix_world.copy()
            if self.snap:
                placed.translation = body.matrix_world @ bone.head
            rig.parent, rig.parent_type, rig.parent_bone = body, "BONE", bone.name
            context.view_layer.update()
            rig.matrix_world = placed
            return {"FINISHED"}

        return attempt(self, attach)


class SKETCHHEAD_OT_bake_detail(OnAHead, bpy.types.Operator):
    """Make a subdivided copy with the wrinkles as real geometry, to sculpt on. It keeps its shape keys and weights"""

    bl_idname = "sketchhead.bake_detail"
    bl_label = "Bake for Sculpting"
    bl_options = {"REGISTER", "UNDO"}

    levels: bpy.props.IntProperty(name="Subdivisions", default=2, min=1, max=3)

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

        return attempt(self, add)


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
