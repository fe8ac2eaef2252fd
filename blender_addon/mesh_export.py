"""Write a head as it is in the scene through Blender's own exporters, with cards in place of its hair."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from . import head_mesh, materials, scene
from .backend import Message
from .errors import UserError

SUFFIXES = (".glb", ".fbx", ".usdz")


def _cards(head: Any, reply: Message) -> Any:
    fields, arrays = reply
    cards = bpy.data.objects.new(f"{head.name} Cards", head_mesh.new_mesh(f"{head.name} Cards", arrays))
    head.users_collection[0].objects.link(cards)
    cards.parent, cards.matrix_world = head.parent, head.matrix_world
    head_mesh.add_weights(cards, fields["joint_names"], arrays["skin_weights"])
    head_mesh.set_shape(cards, fields["shape_key_names"], arrays)
    cards.data.materials.append(materials.card_material(arrays["cards_png"]))
    if rig := head.find_armature():
        cards.modifiers.new("Armature", "ARMATURE").object = rig
    return cards


@contextmanager
def _only_selected(context: Any, head: Any, reply: Message) -> Iterator[None]:
    """Everything is put back afterwards, and the cards are removed."""
    selected, active, hidden = list(context.selected_objects), context.view_layer.objects.active, head.hide_render
    with scene.all_or_nothing(keep=False):
        try:
            scene.select_only(context, head)
            head.hide_render = False
            for member in filter(
                None, (head.find_armature(), _cards(head, reply) if "cards_png" in reply[1] else None)
            ):
                member.select_set(True)
            yield
        finally:
            head.hide_render = hidden
            for member in context.view_layer.objects:
                member.select_set(member in selected)
            context.view_layer.objects.active = active


def _write(path: Path) -> set[str]:
    if path.suffix == ".glb":
        return bpy.ops.export_scene.gltf(filepath=str(path), use_selection=True, export_rest_position_armature=False)
    if path.suffix == ".fbx":
        return bpy.ops.export_scene.fbx(
            filepath=str(path),
            use_selection=True,
            use_mesh_modifiers=False,
            add_leaf_bones=False,
            path_mode="COPY",
            embed_textures=True,
        )
    return bpy.ops.wm.usd_export(filepath=str(path), selected_objects_only=True, export_custom_properties=False)


def export_mesh(context: Any, head: Any, cards: Message, path: Path) -> None:
    """A file that is there already is replaced only once the new one is whole."""
    materials.set_maps(head, *cards, all_of_them=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".sketchhead-") as folder:
        draft = Path(folder, path.stem + path.suffix.lower())
        with scene.object_mode(context), _only_selected(context, head, cards):
            try:
                _write(draft)
            except RuntimeError as error:
                raise UserError(f"Blender could not write {path.name}: {error}") from error
        draft.replace(path)
