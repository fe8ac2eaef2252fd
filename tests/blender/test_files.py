import shutil

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

from conftest import EXAMPLES, EXPECTED, PACKAGE, Z_UP, census, evaluated_points, example_head, in_world, needs_splats

IMPORTERS = {"glb": "import_scene.gltf", "fbx": "import_scene.fbx", "usdz": "wm.usd_import"}


@pytest.mark.parametrize("kind", IMPORTERS)
def test_an_exported_mesh_comes_back_with_its_shapes_textures_and_cards(settings, tmp_path, kind):
    head = example_head(settings, "SPLATS")
    head.data.shape_keys.key_blocks["Nose"].value = 1
    counted, path = census(), tmp_path / f"Tête d'été.{kind}"
    assert bpy.ops.sketchhead.export_mesh(filepath=str(path)) == {"FINISHED"}
    assert census() == counted and list(tmp_path.iterdir()) == [path]
    bpy.ops.wm.read_homefile(use_empty=True)
    group, name = IMPORTERS[kind].split(".")
    getattr(getattr(bpy.ops, group), name)(filepath=str(path))
    shaped = [member for member in bpy.data.objects if member.type == "MESH" and member.data.shape_keys]
    assert len(shaped) == 2
    assert all(any("jawOpen" in key.name for key in member.data.shape_keys.key_blocks) for member in shaped)
    assert sum(image.size[0] >= 400 for image in bpy.data.images) >= 3


def test_exported_splats_are_posed_as_in_the_scene(settings, tmp_path):
    head = example_head(settings)
    head.parent.pose.bones["root"].location.x = 0.5
    bpy.ops.sketchhead.export_splats(filepath=str(tmp_path / "head.ply"))
    header, _, body = (tmp_path / "head.ply").read_bytes().partition(b"end_header\n")
    rows = np.frombuffer(body, "<f4").reshape(-1, header.count(b"property"))
    assert len(rows) > 100_000 and np.median(rows[:, 0]) == pytest.approx(0.5, abs=0.01)


def shapes_of(wxyz, sigmas):
    """Each splat's covariance, in square millimetres."""
    axes = 1000 * np.array([Quaternion(turn).to_matrix() for turn in wxyz]) * sigmas[:, None]
    return axes @ axes.transpose(0, 2, 1)


@needs_splats
@pytest.mark.parametrize("kind", ["ply", "spz", "glb"])
def test_blenders_importers_read_our_splats_upright(kind):
    importer = bpy.ops.import_scene.gltf if kind == "glb" else getattr(bpy.ops.wm, f"{kind}_import")
    importer(filepath=str(EXPECTED / f"splats.{kind}"))
    cloud, expected = bpy.context.selected_objects[0], np.load(EXPECTED / "expected.npz")
    assert cloud.data.type == "GAUSSIAN_SPLAT"

    def sampled(name, field, width):
        values = np.empty((len(cloud.data.points), width), np.float32)
        cloud.data.attributes[name].data.foreach_get(field, values.ravel())
        return values[::1000]

    # Blender leaves a PLY in its own axes: right, down and forward.
    axes = np.diag([1, -1, -1]) if kind == "ply" else Z_UP
    np.testing.assert_allclose(evaluated_points(cloud)[::1000], expected["positions"] @ axes, atol=1e-5)
    shapes = axes.T @ shapes_of(expected["wxyz"], expected["sigmas"]) @ axes
    errors = shapes_of(sampled("rotation", "value", 4), sampled("scale", "vector", 3)) - shapes
    assert (np.linalg.norm(errors, axis=(1, 2)) < 0.08 * np.linalg.norm(shapes, axis=(1, 2)) + 0.005).all()
    radiance = sampled("radiance:base", "vector", 4)
    np.testing.assert_allclose(0.5 + 0.28209479 * radiance[:, :3], expected["colours"], atol=0.005)
    np.testing.assert_allclose(radiance[:, 3], expected["opacities"], atol=0.005)


def test_a_sculpted_head_goes_through_a_file(settings, tmp_path):
    head = example_head(settings)
    head.data.shape_keys.key_blocks["Jaw"].value = 1
    before = in_world(head)
    bpy.ops.sketchhead.export_splats(filepath=str(tmp_path / "head.sketchhead"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.sketchhead.open(filepath=str(tmp_path / "head.sketchhead"))
    np.testing.assert_allclose(in_world(bpy.context.active_object), before, atol=1e-5)
    (tmp_path / "bad.sketchhead").write_bytes(b"PK nothing")
    with pytest.raises(RuntimeError, match="damaged"):
        bpy.ops.sketchhead.open(filepath=str(tmp_path / "bad.sketchhead"))


def test_a_folder_is_converted_and_resumed(settings, tmp_path):
    for name in ("woman.png", "child.png"):
        shutil.copy(EXAMPLES / name, tmp_path)
    (tmp_path / "broken.png").write_bytes(b"no picture")
    settings.show, heads = "CLAY", tmp_path / "heads"
    bpy.ops.sketchhead.batch(sketches=str(tmp_path), output=str(heads))
    assert {path.name for path in heads.iterdir()} == {"woman.glb", "child.glb", "contact sheet.png"}
    (heads / "child.glb").unlink()
    (heads / "woman.glb").write_bytes(b"mine")
    bpy.ops.sketchhead.batch(sketches=str(tmp_path), output=str(heads))
    assert (heads / "woman.glb").read_bytes() == b"mine" and (heads / "child.glb").stat().st_size > 1e5


def test_a_dropped_picture_becomes_a_head(settings):
    settings.show = "CLAY"
    bpy.ops.sketchhead.drop(filepath=str(EXAMPLES / "child.png"))
    assert bpy.context.active_object.name == "Head"


def test_the_head_goes_with_a_bone_of_another_rig(settings):
    head = example_head(settings, "CLAY")
    before = in_world(head)
    bpy.ops.object.armature_add(location=(1, 0, 1.5))
    body = bpy.context.active_object
    body.data.bones.active = body.data.bones[0]
    head.select_set(True)
    bpy.ops.sketchhead.attach()
    body.pose.bones[0].location.x = 0.25
    np.testing.assert_allclose(in_world(head) - before, np.broadcast_to((1.25, 0, 1.5), before.shape), atol=1e-5)


def test_the_self_check_and_another_python():
    preferences = bpy.context.preferences.addons[PACKAGE].preferences
    try:
        preferences.python = "/no/such/python"
        with pytest.raises(RuntimeError, match="cannot be run"):
            bpy.ops.sketchhead.check()
        preferences.python = str(np.load(EXPECTED / "expected.npz")["python"])
        bpy.ops.sketchhead.check()
        assert "numba" in preferences.findings and "they run" in preferences.findings
    finally:
        preferences.python = ""
