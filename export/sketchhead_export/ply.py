"""Binary PLY meshes. The format has no seams, so UVs are left out and the quads stay joined."""

import numpy as np

from sketchhead_export.mesh import TRIANGLES, Array, Mesh


def encode_ply(mesh: Mesh, colours: Array | None = None) -> bytes:
    """`colours` (V, 3) are sRGB bytes."""
    properties = [f"float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")]
    columns = [np.c_[mesh.vertices, mesh.normals].astype("<f4", order="C").view(np.uint8)]
    if colours is not None:
        properties += [f"uchar {name}" for name in ("red", "green", "blue")]
        columns.append(colours)
    # Many readers take only faces that all have the same number of corners.
    polygons = mesh.quads[:, TRIANGLES][mesh.real_triangles] if mesh.is_triangle.any() else mesh.quads
    faces = np.c_[np.full(len(polygons), polygons.shape[1], np.uint8), polygons.astype("<i4", order="C").view(np.uint8)]
    header = [
        "ply", "format binary_little_endian 1.0", f"element vertex {len(mesh.vertices)}",
        *(f"property {entry}" for entry in properties),
        f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n",
    ]  # fmt: skip
    return "\n".join(header).encode() + np.hstack(columns).tobytes() + faces.tobytes()
