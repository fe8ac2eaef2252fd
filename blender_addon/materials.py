"""A head's materials, and the packed images that they show."""

import zlib
from typing import Any

import bpy

from .axes import Array

# Each map's node, by the name that the backend gives the map, and the input that it feeds.
NODES = {"colour": "SketchHead Colour", "roughness": "SketchHead Roughness", "normal": "SketchHead Detail"}
INPUTS = {"colour": "Base Color", "roughness": "Roughness", "normal": "Normal"}
DISPLACEMENT, DISPLACEMENT_RANGE = "sketchhead_displacement", "sketchhead_displacement_range"
CHECKSUM = "sketchhead_checksum"  # on an image: of its content as it was made
HAIR_COLOUR = "colour"  # an attribute of hair curves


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


def _add_map(material: Any, name: str) -> Any:
    tree = material.node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.name = texture.label = NODES[name]
    texture.location, output = (-620, 300 - 300 * list(NODES).index(name)), texture.outputs["Color"]
    if name == "normal":
        normals = tree.nodes.new("ShaderNodeNormalMap")
        normals.location = -300, -300
        tree.links.new(output, normals.inputs["Color"])
        output = normals.outputs["Normal"]
    tree.links.new(output, _surface(material).inputs[INPUTS[name]])
    return texture


def head_materials(looks: list[dict[str, Any]]) -> list[Any]:
    skin, *inner = map(new_material, looks)
    for name in reversed(NODES):
        _add_map(skin, name)
    for material in inner[2:4]:  # the iris and the pupil
        _add_map(material, "normal")
    for material in (skin, *inner):
        # The solid viewport's texture mode shows the active one.
        material.node_tree.nodes.active = material.node_tree.nodes.get(NODES["colour"]) or _add_map(material, "colour")
    inputs = _surface(skin).inputs
    inputs["Subsurface Weight"].default_value, inputs["Subsurface Scale"].default_value = 0.35, 0.0025
    inputs["Subsurface Radius"].default_value, inputs["Specular IOR Level"].default_value = (1, 0.4, 0.25), 0.35
    return [skin, *inner]


def hair_material() -> Any:
    material = new_material({"name": "hair", "colour": (0.04, 0.025, 0.018), "roughness": 0.4})
    colour = material.node_tree.nodes.new("ShaderNodeAttribute")
    colour.attribute_name, colour.location = HAIR_COLOUR, (-300, 200)
    material.node_tree.links.new(colour.outputs["Color"], _surface(material).inputs["Base Color"])
    _surface(material).inputs["Specular IOR Level"].default_value = 0.2
    return material


def card_material(png: Array) -> Any:
    material = new_material({"name": "hair cards", "colour": (0.04, 0.025, 0.018), "roughness": 0.55})
    texture, tree = _add_map(material, "colour"), material.node_tree
    texture.image = packed_image("Hair Cards", png, is_data=False)
    # Exporters read a rounded alpha as a cut-out.
    rounded = tree.nodes.new("ShaderNodeMath")
    rounded.operation, rounded.location = "ROUND", (-300, 0)
    tree.links.new(texture.outputs["Alpha"], rounded.inputs[0])
    tree.links.new(rounded.outputs[0], _surface(material).inputs["Alpha"])
    return material


def packed_image(name: str, png: Array, is_data: bool = True) -> Any:
    image = bpy.data.images.new(name, 1, 1, alpha=True, is_data=is_data)
    image.pack(data=png.tobytes(), data_len=len(png))
    image.source, image[CHECKSUM] = "FILE", str(zlib.crc32(png.data))
    # Exporters name its file after this.
    image.filepath_raw = image.packed_files[0].filepath = f"//textures/{bpy.path.clean_name(image.name)}.png"
    if is_data:
        image.colorspace_settings.is_data = True
    return image


def _is_ours(image: Any) -> bool:
    """An image that the artist painted on, or chose, is theirs."""
    return image is None or (
        not image.is_dirty and image.packed_file and image.get(CHECKSUM) == str(zlib.crc32(image.packed_file.data))
    )


def _discard(old: Any) -> None:
    """Only once its successor exists, for undo's sake: see docs/architecture.md."""
    if old is not None and not old.users:
        bpy.data.images.remove(old)


def set_map(head: Any, name: str, png: Array | None) -> bool:
    """Show `png` wherever our node for that map still is. Returns whether an image of the artist's was kept instead."""
    slots = [
        s
        for s in head.material_slots
        if s.material and s.material.node_tree and NODES[name] in s.material.node_tree.nodes
    ]
    images = {slot.material.node_tree.nodes[NODES[name]].image for slot in slots}
    ours = {image for image in images if _is_ours(image)}
    new = None if png is None or not ours else packed_image(f"{head.name} {name.title()}", png, name != "colour")
    for slot in (slot for slot in slots if slot.material.node_tree.nodes[NODES[name]].image in ours):
        if slot.material.users > 1:
            slot.material = slot.material.copy()
        tree = slot.material.node_tree
        node = tree.nodes[NODES[name]]
        node.image = new
        for link in node.outputs["Color"].links:
            if name == "normal":
                link.to_node.mute = png is None
            else:
                link.is_muted = png is None
    for old in ours:
        _discard(old)
    if new:
        new.name = f"{head.name} {name.title()}"
    return ours != images


def set_maps(head: Any, fields: dict[str, Any], arrays: dict[str, Array], *, all_of_them: bool) -> bool:
    """Unless `all_of_them` are meant, maps that `arrays` lacks stay. Returns whether one of the artist's was kept."""
    kept = [set_map(head, name, arrays.get(f"{name}_png")) for name in NODES if all_of_them or f"{name}_png" in arrays]
    if all_of_them or "displacement_png" in arrays:
        old, name = head.get(DISPLACEMENT), f"{head.name} Displacement"
        new = packed_image(name, arrays["displacement_png"]) if "displacement_png" in arrays else None
        head[DISPLACEMENT], head[DISPLACEMENT_RANGE] = new, fields["displacement_range"]
        _discard(old)
        if new:
            new.name = name
    for slot, look in zip(head.material_slots, fields["materials"], strict=False):
        if (
            all_of_them
            and slot.material
            and slot.material.users == 1
            and slot.material.node_tree
            and NODES["colour"] in slot.material.node_tree.nodes
        ):
            slot.material.diffuse_color = (*look["colour"], 1)
    return any(kept)


def show_textures(context: Any) -> None:
    """Solid mode shows one flat colour for each material by default, so the maps would seem to be missing."""
    for area in (area for window in context.window_manager.windows for area in window.screen.areas):
        shading = area.type == "VIEW_3D" and area.spaces.active.shading
        if shading and shading.type == "SOLID" and shading.color_type == "MATERIAL":
            shading.color_type = "TEXTURE"
