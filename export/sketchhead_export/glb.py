"""Binary glTF 2.0, with morph targets and a skin."""

import json
import struct
from typing import Any

import numpy as np

from sketchhead_export.mesh import TRIANGLES, Array, Material, Mesh, Rig

COMPONENT_TYPES = {"uint8": 5121, "uint32": 5125, "float32": 5126}
TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
VERTICES, INDICES = 34962, 34963


class _Buffer:
    def __init__(self) -> None:
        self.content = bytearray()
        self.views: list[dict[str, int]] = []
        self.accessors: list[dict[str, Any]] = []

    def view(self, values: Array, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": len(self.content), "byteLength": values.nbytes}
        self.views.append(view | ({"target": target} if target else {}))
        self.content += values.tobytes() + bytes(-values.nbytes % 4)
        return len(self.views) - 1

    def _accessor(self, values: Array, **storage: Any) -> int:
        accessor = {
            "componentType": COMPONENT_TYPES[values.dtype.name],
            "count": len(values),
            "type": TYPES[values.shape[1:]],
        }
        if accessor["type"] == "VEC3":
            accessor |= {
                "min": [float(axis.min()) for axis in values.T],
                "max": [float(axis.max()) for axis in values.T],
            }
        self.accessors.append(accessor | storage)
        return len(self.accessors) - 1

    def dense(self, values: Array, kind: str, target: int | None = VERTICES) -> int:
        values = values.astype(kind)
        return self._accessor(values, bufferView=self.view(values, target))

    def sparse(self, values: Array) -> int:
        """Most of a morph target is zero."""
        values = values.astype("<f4")
        used = np.flatnonzero(np.abs(values) @ np.ones(3, np.float32)).astype("<u4")
        if not len(used):
            return self._accessor(values)
        indices = {"bufferView": self.view(used), "componentType": COMPONENT_TYPES["uint32"]}
        return self._accessor(
            values, sparse={"count": len(used), "indices": indices, "values": {"bufferView": self.view(values[used])}}
        )


def _material(material: Material) -> dict[str, Any]:
    surface = {
        "baseColorFactor": [*material.linear_colour, 1],
        "metallicFactor": 0,
        "roughnessFactor": material.roughness,
    }
    return {"name": material.name, "pbrMetallicRoughness": surface}


def _joint_nodes(rig: Rig) -> list[dict[str, Any]]:
    nodes = []
    for index, (name, parent) in enumerate(zip(rig.joint_names, rig.joint_parents, strict=True)):
        offset = rig.joints[index] - (rig.joints[parent] if parent >= 0 else 0)
        children = [child for child, its_parent in enumerate(rig.joint_parents) if its_parent == index]
        nodes.append({"name": name, "translation": offset.tolist()} | ({"children": children} if children else {}))
    return nodes


def _primitives(buffer: _Buffer, mesh: Mesh, rig: Rig) -> list[dict[str, Any]]:
    # glTF has one UV to a vertex, so vertices are split along the seams.
    pairs, corners = np.unique(mesh.quads.astype(np.int64) * len(mesh.uv) + mesh.uv_quads, return_inverse=True)
    source, uv = np.divmod(pairs, len(mesh.uv))
    strongest = np.argsort(-rig.skin_weights[source], axis=1)[:, :4]
    weights = np.take_along_axis(rig.skin_weights[source], strongest, axis=1)
    attributes = {
        "POSITION": buffer.dense(mesh.vertices[source], "<f4"),
        "NORMAL": buffer.dense(mesh.normals[source], "<f4"),
        "TEXCOORD_0": buffer.dense(mesh.uv[uv] * (1, -1) + (0, 1), "<f4"),
        "JOINTS_0": buffer.dense(strongest * (weights > 0), "u1"),
        "WEIGHTS_0": buffer.dense(weights / weights.sum(1, keepdims=True), "<f4"),
    }
    targets = [
        {"POSITION": buffer.sparse(offsets.take(source, axis=0)), "NORMAL": buffer.sparse(normals.take(source, axis=0))}
        for offsets, normals in zip(rig.morph_offsets, rig.morph_normals, strict=True)
    ]
    triangles = corners.reshape(-1, 4)[:, TRIANGLES][mesh.real_triangles]
    materials = mesh.quad_materials.repeat(mesh.real_triangles.sum(1))
    groups = [({"material": n}, triangles[materials == n]) for n in range(len(mesh.materials))]
    return [
        {"attributes": attributes, "targets": targets, "indices": buffer.dense(group.ravel(), "<u4", INDICES)}
        | material
        for material, group in groups or [({}, triangles)]
    ]


def encode_glb(mesh: Mesh, rig: Rig, normal_png: bytes | None = None) -> bytes:
    buffer, joint_count = _Buffer(), len(rig.joints)
    unbind = np.tile(np.eye(4), (joint_count, 1, 1))
    unbind[:, 3, :3] = -rig.joints  # stored by columns
    shape = {"name": "Head", "primitives": _primitives(buffer, mesh, rig), "weights": rig.morph_weights.tolist()}
    document: dict[str, Any] = {
        "asset": {"version": "2.0", "generator": "SketchHead"},
        "scene": 0,
        "scenes": [{"nodes": [0, joint_count]}],
        "nodes": [*_joint_nodes(rig), {"name": "Head", "mesh": 0, "skin": 0}],
        "meshes": [shape | {"extras": {"targetNames": rig.morph_names}}],
        "skins": [
            {
                "name": "Rig",
                "joints": list(range(joint_count)),
                "inverseBindMatrices": buffer.dense(unbind, "<f4", None),
            }
        ],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
    }
    if mesh.materials:
        document["materials"] = [_material(material) for material in mesh.materials]
    if normal_png:
        document["images"] = [
            {"name": "normal", "mimeType": "image/png", "bufferView": buffer.view(np.frombuffer(normal_png, np.uint8))}
        ]
        document["textures"] = [{"source": 0}]
        document["materials"][0]["normalTexture"] = {"index": 0}
    document["buffers"] = [{"byteLength": len(buffer.content)}]
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    body = (
        struct.pack("<I4s", len(text), b"JSON")
        + text
        + struct.pack("<I4s", len(buffer.content), b"BIN")
        + buffer.content
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
