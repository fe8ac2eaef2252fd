"""A head as GLB, OBJ or PLY."""

from pathlib import Path

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import vertex_normals
from sketchhead.hair.cards import hair_cards
from sketchhead.head.flame import JOINT_NAMES, JOINT_PARENTS
from sketchhead.head.head import Head
from sketchhead.head.materials import PALETTE
from sketchhead.head.texels import resized, sample_uv, vertex_uv
from sketchhead.output.textures import colour_map, textured_materials
from sketchhead_export import (
    Mesh,
    Rig,
    Skeleton,
    encode_glb,
    encode_mtl,
    encode_obj,
    encode_ply,
    encode_texture,
    textures_of,
)

FORMATS = ("glb", "obj", "ply")


def _rig(head: Head, normals: Array) -> Rig:
    model = head.model
    turned = np.array([vertex_normals(head.neutral + key, model.quads) for key in head.shape_keys]) - normals
    return Rig(
        tuple(map(str, model.expression_names)), head.shape_keys, turned, head.expression, model.flame.skin_weights
    )


def _vertex_colours(head: Head) -> Array:
    if head.skin:
        return sample_uv(resized(colour_map(head), 256), vertex_uv(head.model))
    # Where parts meet, a vertex takes the colour of the one listed first.
    first = np.full(len(head.neutral), len(PALETTE) - 1)
    np.minimum.at(first, head.model.quads, head.model.quad_materials[:, None])
    return np.rint(255 * np.array([material.colour for material in PALETTE]))[first].astype(np.uint8)


def encode_mesh(head: Head, path: Path, kind: str, clay: bool) -> dict[Path, bytes]:
    """The file at `path`, and any that go beside it."""
    model, vertices = head.model, head.neutral if kind == "glb" else head.vertices
    normals, materials = (
        vertex_normals(vertices, model.quads),
        () if clay or kind == "ply" else textured_materials(head),
    )
    mesh = Mesh(vertices, normals, model.quads, model.uv, model.uv_quads, model.quad_materials, materials)
    if kind == "ply":
        return {path: encode_ply(mesh, None if clay else _vertex_colours(head))}
    hair = [hair_cards(head, vertices)] if head.groom and not clay else []
    if kind == "glb":
        return {
            path: encode_glb([(mesh, _rig(head, normals)), *hair], Skeleton(JOINT_NAMES, JOINT_PARENTS, head.joints))
        }
    if clay:
        return {path: encode_obj([mesh])}
    meshes = [mesh, *(cards for cards, _ in hair)]
    used = [material for part in meshes for material in part.materials]
    # These names are written into the text, where a space or a line break would end them.
    stem = "".join(c if c.isprintable() and c not in " #" else "_" for c in path.stem)
    library, names = (
        path.with_name(f"{stem}.mtl"),
        {texture: f"{stem}.{texture.name}.png" for texture in textures_of(used)},
    )
    pictures = {path.with_name(name): encode_texture(texture, used) for texture, name in names.items()}
    return {path: encode_obj(meshes, library.name), library: encode_mtl(used, names)} | pictures
