"""A head's materials, and the packed images that hold its detail."""

from typing import Any

import bpy

from .axes import Array

DETAIL_NODE = "SketchHead Detail"
DISPLACEMENT, DISPLACEMENT_RANGE = "sketchhead_displacement", "sketchhead_displacement_range"


def _surface(material: Any) -> Any:
    return next((node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED"), None)


def new_material(look: dict[str, Any]) -> Any:
    material = bpy.data.materials.new(look["name"].title())
    if material.node_tree is None:
        material.use_nodes = True
    # The first two are what the solid viewport shows.
    material.diffuse_color, material.roughness = (*look["colour"], 1), look["roughness"]
    surface = _surface(material)
    surface.inputs["Base Color"].default_value = material.diffuse_color
    surface.inputs["Roughness"].default_value = material.roughness
    return material


def add_detail_nodes(material: Any) -> None:
    tree = material.node_tree
    texture, normals = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("ShaderNodeNormalMap")
    texture.name = texture.label = DETAIL_NODE
    texture.location, normals.location = (-620, 0), (-300, 0)
    tree.links.new(texture.outputs["Color"], normals.inputs["Color"])
    tree.links.new(normals.outputs["Normal"], _surface(material).inputs["Normal"])


def packed_image(name: str, png: Array) -> Any:
    image = bpy.data.images.new(name, 1, 1, is_data=True)
    image.pack(data=png.tobytes(), data_len=len(png))
    image.source = "FILE"
    image.colorspace_settings.is_data = True
    return image


def _discard(old: Any) -> None:
    if old is not None and not old.users:
        bpy.data.images.remove(old)


def detail_slots(head: Any) -> list[Any]:
    """The slots whose material shows our normal map, each made this head's own."""
    slots = [
        s
        for s in head.material_slots
        if s.material and s.material.node_tree and DETAIL_NODE in s.material.node_tree.nodes
    ]
    for slot in slots:
        if slot.material.users > 1:
            slot.material = slot.material.copy()
    return slots


def set_normal_map(head: Any, png: Array | None) -> None:
    for slot in detail_slots(head):
        node = slot.material.node_tree.nodes[DETAIL_NODE]
        old, node.image = node.image, None
        _discard(old)
        node.image = None if png is None else packed_image(f"{head.name} Normal", png)
        for link in node.outputs["Color"].links:
            link.to_node.mute = png is None


def set_detail(head: Any, fields: dict[str, Any], arrays: dict[str, Array]) -> None:
    set_normal_map(head, arrays.get("normal_png"))
    old = head.get(DISPLACEMENT)
    head[DISPLACEMENT], head[DISPLACEMENT_RANGE] = None, fields["displacement_range"]
    _discard(old)
    if "displacement_png" in arrays:
        head[DISPLACEMENT] = packed_image(f"{head.name} Displacement", arrays["displacement_png"])
