"""Wavefront OBJ and its material library."""

import struct
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from sketchhead_export.mesh import Array, Material, Mesh, Texture


def _rows(template: str, values: Array) -> str:
    return template * len(values) % tuple(values.ravel().tolist())


@lru_cache(maxsize=16)
def _faces(corners: bytes) -> str:
    """Every head has the same faces, and they are most of the text."""
    faces = np.frombuffer(corners, np.int64).reshape(-1, 12)
    triangle = faces[:, 6] == faces[:, 9]
    return "".join(
        _rows("f" + " %d/%d/%d" * n + "\n", faces[chosen, : 3 * n]) for n, chosen in ((4, ~triangle), (3, triangle))
    )


def encode_obj(meshes: Sequence[Mesh], library: str | None = None) -> bytes:
    """`library` names the file that holds `encode_mtl` of the meshes' materials."""
    parts, first = [f"mtllib {library}\n" if library else ""], np.ones(3, np.int64)
    for mesh in meshes:
        parts += [f"o {mesh.name}\n", _rows("v %.6f %.6f %.6f\n", mesh.vertices), _rows("vt %.5f %.5f\n", mesh.uv)]
        parts += [_rows("vn %.3f %.3f %.3f\n", mesh.normals), "s 1\n"]
        corners = np.stack([mesh.quads, mesh.uv_quads, mesh.quads], axis=2) + first
        for index, material in enumerate(mesh.materials):
            parts += [f"usemtl {material.name}\n", _faces(corners[mesh.quad_materials == index].tobytes())]
        if not mesh.materials:
            parts.append(_faces(corners.tobytes()))
        first += len(mesh.vertices), len(mesh.uv), len(mesh.normals)
    return "".join(parts).encode()


def encode_mtl(materials: Sequence[Material], file_names: Mapping[Texture, str]) -> bytes:
    lines = []
    for material in materials:
        colour = (1, 1, 1) if material.colour_map else material.linear_colour
        lines += [f"newmtl {material.name}", f"Kd {' '.join(f'{c:.4f}' for c in colour)}", "Ks 0.5 0.5 0.5"]
        lines += [f"Ns {1000 * (1 - material.roughness) ** 2:.0f}", "illum 2"]
        maps = {
            "map_Kd": material.colour_map, "map_d": material.colour_map if material.cut_out else None,
            "map_Pr": material.roughness_map, "map_Bump -bm 1": material.normal_map,
        }  # fmt: skip
        # The leading folder keeps a name that starts with a dash from being read as an option.
        lines += [f"{keyword} ./{file_names[texture]}" for keyword, texture in maps.items() if texture] + [""]
    return "\n".join(lines).encode()


def encode_texture(texture: Texture, materials: Sequence[Material]) -> bytes:
    """A library cannot say that a map holds numbers and not colours, so the PNG says that it is linear."""
    if any(texture == material.colour_map for material in materials):
        return texture.png
    chunk, header = b"cICP\1\x08\0\1", 33
    return texture.png[:header] + struct.pack(">I8sI", 4, chunk, zlib.crc32(chunk)) + texture.png[header:]
