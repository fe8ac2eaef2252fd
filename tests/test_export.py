import json
import struct

import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

from sketchhead import OutputError, save
from sketchhead_export import write_atomically


def gltf_of(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + struct.unpack("<I", content[12:16])[0]])


@pytest.mark.parametrize("clay", [False, True])
@pytest.mark.parametrize("kind", ["glb", "obj", "ply"])
def test_an_outside_reader_gets_the_head(heads, tmp_path, kind, clay):
    head = heads["smiley"]
    save(head, tmp_path / f"head.{kind}", clay=clay)
    mesh = trimesh.load(tmp_path / f"head.{kind}", force="mesh", process=False)
    assert len(mesh.faces) == 2 * len(head.model.quads)
    assert cKDTree(head.neutral if kind == "glb" else head.vertices).query(mesh.vertices)[0].max() < 1e-5
    assert mesh.face_normals[mesh.triangles_center[:, 1].argmax(), 1] > 0.9
    beside = {"head.mtl", "head.normal.png"} if kind == "obj" and not clay else set()
    assert {path.name for path in tmp_path.iterdir()} == {f"head.{kind}"} | beside


def test_glb_carries_the_expression_the_skin_and_the_detail(heads, tmp_path):
    head = heads["smiley"]
    save(head, tmp_path / "head.glb")
    document = gltf_of(tmp_path / "head.glb")
    (mesh,) = document["meshes"]
    assert mesh["extras"]["targetNames"] == list(head.model.expression_names)
    np.testing.assert_allclose(mesh["weights"], head.expression)
    assert all(len(primitive["targets"]) == 52 for primitive in mesh["primitives"])
    assert [document["nodes"][n]["name"] for n in document["skins"][0]["joints"]] == [
        "root",
        "neck",
        "jaw",
        "eye.L",
        "eye.R",
    ]
    assert "normalTexture" in document["materials"][0]
    save(head, tmp_path / "clay.glb", clay=True)
    assert not {"materials", "images"} & gltf_of(tmp_path / "clay.glb").keys()


def test_a_files_name_cannot_add_statements_to_an_obj(heads, tmp_path):
    save(heads["woman"], tmp_path / "-my #1\nv 9 9 9.obj")
    first, second, *_ = (tmp_path / "-my #1\nv 9 9 9.obj").read_text().splitlines()
    assert second == "o Head"
    assert (tmp_path / first.removeprefix("mtllib ")).is_file()


def test_nothing_is_replaced_unasked(heads, tmp_path):
    (tmp_path / "head.mtl").write_text("mine")
    with pytest.raises(OutputError, match="exists"):
        save(heads["woman"], tmp_path / "head.obj")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "old").write_text("kept")
    with pytest.raises(OSError):
        write_atomically({tmp_path / "old": b"new", tmp_path / "old" / "inside": b""})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
