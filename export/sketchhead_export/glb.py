"""Binary glTF 2.0 meshes, with textures, morph targets and a skin."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sketchhead_export.gltf_buffer import INDICES, Buffer
from sketchhead_export.mesh import TRIANGLES, Material, Mesh, Rig, Skeleton, Texture, textures_of

CUTOFF = 0.4  # the alpha under which a cut-out texture is a hole


def _material(material: Material, textures: list[Texture]) -> dict[str, Any]:
    def used(name: str, texture: Texture | None) -> dict[str, Any]:
        return {name: {"index": textures.index(texture)}} if texture else {}

    surface = {
        "baseColorFactor": [1, 1, 1, 1] if material.colour_map else [*material.linear_colour, 1],
        "metallicFactor": 0,
        "roughnessFactor": 1 if material.roughness_map else material.roughness,
    }
    surface |= used("baseColorTexture", material.colour_map) | used("metallicRoughnessTexture", material.roughness_map)
    entry = {"name": material.name, "pbrMetallicRoughness": surface} | used("normalTexture", material.normal_map)
    return entry | ({"alphaMode": "MASK", "alphaCutoff": CUTOFF, "doubleSided": True} if material.cut_out else {})


def _joint_nodes(skeleton: Skeleton) -> list[dict[str, Any]]:
    nodes = []
    for index, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        offset = skeleton.joints[index] - (skeleton.joints[parent] if parent >= 0 else 0)
        children = [child for child, its_parent in enumerate(skeleton.parents) if its_parent == index]
        nodes.append({"name": name, "translation": offset.tolist()} | ({"children": children} if children else {}))
    return nodes


def _shape(buffer: Buffer, mesh: Mesh, rig: Rig, materials: list[Material]) -> dict[str, Any]:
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
    offsets = {"POSITION": rig.morph_offsets} | ({} if rig.morph_normals is None else {"NORMAL": rig.morph_normals})
    targets = [
        {name: buffer.sparse(values[number].take(source, axis=0)) for name, values in offsets.items()}
        for number in range(len(rig.morph_names))
    ]
    triangles = corners.reshape(-1, 4)[:, TRIANGLES][mesh.real_triangles]
    own = mesh.quad_materials.repeat(mesh.real_triangles.sum(1))
    groups = [({"material": materials.index(m)}, triangles[own == n]) for n, m in enumerate(mesh.materials)]
    primitives = [
        {"attributes": attributes, "targets": targets, "indices": buffer.dense(group.ravel(), "<u4", INDICES)}
        | material
        for material, group in groups or [({}, triangles)]
    ]
    return {"name": mesh.name, "primitives": primitives, "weights": rig.morph_weights.tolist(),
            "extras": {"targetNames": rig.morph_names}}  # fmt: skip


def encode_glb(parts: Sequence[tuple[Mesh, Rig]], skeleton: Skeleton) -> bytes:
    buffer, joint_count = Buffer(), len(skeleton.joints)
    unbind = np.tile(np.eye(4), (joint_count, 1, 1))
    unbind[:, 3, :3] = -skeleton.joints  # stored by columns
    materials = [material for mesh, _ in parts for material in mesh.materials]
    textures = textures_of(materials)
    skin = {"name": "Rig", "joints": list(range(joint_count)), "inverseBindMatrices": buffer.dense(unbind, "<f4", None)}
    document = {
        "scenes": [{"nodes": [0, *range(joint_count, joint_count + len(parts))]}],
        "nodes": _joint_nodes(skeleton) + [{"name": m.name, "mesh": n, "skin": 0} for n, (m, _) in enumerate(parts)],
        "meshes": [_shape(buffer, mesh, rig, materials) for mesh, rig in parts],
        "skins": [skin],
        "materials": [_material(material, textures) for material in materials],
        "textures": [{"source": number} for number in range(len(textures))],
        "images": [
            {"name": t.name, "mimeType": "image/png", "bufferView": buffer.view(np.frombuffer(t.png, np.uint8))}
            for t in textures
        ],
    }
    return buffer.to_glb({name: entries for name, entries in document.items() if entries})
