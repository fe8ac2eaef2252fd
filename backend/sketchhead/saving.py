"""Write a head as GLB, OBJ or PLY."""

import os
from collections.abc import Container
from os import PathLike
from pathlib import Path

import numpy as np

from sketchhead.arrays import Array
from sketchhead.detail.maps import normal_map
from sketchhead.errors import OutputError
from sketchhead.geometry import vertex_normals
from sketchhead.head.flame import JOINT_NAMES, JOINT_PARENTS
from sketchhead.head.head import Head
from sketchhead.head.materials import PALETTE
from sketchhead.sketch.pictures import to_png
from sketchhead_export import Mesh, Rig, encode_glb, encode_mtl, encode_obj, encode_ply, write_atomically

FORMATS = ("glb", "obj", "ply")
NORMAL_MAP_ENDING = ".normal.png"


def save(head: Head, path: str | PathLike[str], *, clay: bool = False, overwrite: bool = False) -> None:
    """The suffix of `path` picks the format. A `clay` head is geometry alone."""
    write(encode(head, Path(path), clay), overwrite)


def write(files: dict[Path, bytes], overwrite: bool, expendable: Container[Path] = ()) -> None:
    for path in files:
        refuse_to_replace(path, overwrite or path in expendable)
    try:
        write_atomically(files)
    except OSError as error:
        raise OutputError(f"{next(iter(files))} cannot be written: {error.strerror}.") from error


def refuse_to_replace(path: Path, overwrite: bool) -> None:
    # Unlike Path's, these never raise: a name that cannot be used fails when it is written.
    if os.path.isdir(path):  # noqa: PTH112
        raise OutputError(f"{path} is a folder. Choose another name.")
    if not overwrite and os.path.lexists(path):
        raise OutputError(f"{path} exists already. Choose another name, or ask to overwrite it.")


def encode(head: Head, path: Path, clay: bool) -> dict[Path, bytes]:
    """The file at `path`, and any that go beside it."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise ValueError(f"{path.name} must end in .glb, .obj or .ply.")
    model, vertices = head.model, head.neutral if kind == "glb" else head.vertices
    normals, materials = vertex_normals(vertices, model.quads), () if clay else PALETTE
    mesh = Mesh(vertices, normals, model.quads, model.uv, model.uv_quads, model.quad_materials, materials)
    if kind == "ply":
        return {path: encode_ply(mesh)}
    bumps = None if clay or head.displacement is None else to_png(normal_map(model, head.displacement))
    if kind == "glb":
        return {path: encode_glb(mesh, _rig(head, normals), bumps)}
    if clay:
        return {path: encode_obj(mesh)}
    # These names are written into the text, where a space or a line break would end them.
    stem = "".join(c if c.isprintable() and c not in " #" else "_" for c in path.stem)
    library, picture = path.with_name(f"{stem}.mtl"), path.with_name(stem + NORMAL_MAP_ENDING)
    files = {path: encode_obj(mesh, library.name), library: encode_mtl(materials, picture.name if bumps else None)}
    return files | ({picture: bumps} if bumps else {})


def _rig(head: Head, normals: Array) -> Rig:
    quads = head.model.quads
    turned = np.array([vertex_normals(head.neutral + key, quads) for key in head.shape_keys]) - normals
    return Rig(
        tuple(map(str, head.model.expression_names)), head.shape_keys, turned, head.expression,
        JOINT_NAMES, JOINT_PARENTS, head.joints, head.model.flame.skin_weights,
    )  # fmt: skip
