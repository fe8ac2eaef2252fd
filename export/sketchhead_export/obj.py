"""Wavefront OBJ and its material library."""

from functools import lru_cache

import numpy as np

from sketchhead_export.mesh import Array, Material, Mesh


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


def encode_obj(mesh: Mesh, library: str | None = None) -> bytes:
    """`library` names the file that holds `encode_mtl` of the mesh's materials."""
    parts = [f"mtllib {library}\n" if library else "", "o Head\n"]
    parts += [_rows("v %.6f %.6f %.6f\n", mesh.vertices), _rows("vt %.5f %.5f\n", mesh.uv)]
    parts += [_rows("vn %.3f %.3f %.3f\n", mesh.normals), "s 1\n"]
    corners = np.stack([mesh.quads, mesh.uv_quads, mesh.quads], axis=2).astype(np.int64) + 1
    for index, material in enumerate(mesh.materials):
        parts += [f"usemtl {material.name}\n", _faces(corners[mesh.quad_materials == index].tobytes())]
    if not mesh.materials:
        parts.append(_faces(corners.tobytes()))
    return "".join(parts).encode()


def encode_mtl(materials: tuple[Material, ...], normal_map: str | None = None) -> bytes:
    entries = [
        f"newmtl {material.name}\nKd {' '.join(f'{c:.4f}' for c in material.linear_colour)}\n"
        f"Ks 0.5 0.5 0.5\nNs {1000 * (1 - material.roughness) ** 2:.0f}\nillum 2\n"
        for material in materials
    ]
    if normal_map:
        # The leading folder keeps a name that starts with a dash from being read as an option.
        entries[0] += f"map_Bump -bm 1 ./{normal_map}\n"
    return "\n".join(entries).encode()
