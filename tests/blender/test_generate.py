import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Quaternion, Vector

from conftest import (
    EXAMPLES,
    EXPECTED,
    EYES,
    Z_UP,
    add_strokes,
    assert_eyes_on_the_drawing,
    census,
    coordinates,
    draw,
    eyes_of,
    generate,
    in_world,
    page_to_front,
    use_image,
)


def test_the_zip_passes_blenders_validator():
    tool = next(Path(bpy.utils.resource_path("LOCAL")).rglob("blender_ext.py"))
    assert subprocess.run([sys.executable, tool, "validate", os.environ["SKETCHHEAD_ZIP"]]).returncode == 0


def test_strokes_become_a_rigged_head_behind_the_drawing():
    draw()
    head = generate()
    mesh, rig = head.data, head.parent
    assert all(polygon.loop_total == 4 and polygon.use_smooth for polygon in mesh.polygons)
    assert not mesh.validate()
    assert len(mesh.uv_layers) == 1 and len(mesh.shape_keys.key_blocks) == 1 + 52 + 6
    assert {"root", "neck", "jaw", "eye.L", "eye.R", "look"} <= {bone.name for bone in rig.data.bones}
    for bone in rig.pose.bones:
        np.testing.assert_allclose(bone.matrix, bone.bone.matrix_local, atol=1e-4)
    assert_eyes_on_the_drawing(head)
    assert in_world(head)[:, 1].min() > 0
    assert all(image.packed_file and image.size[0] == 512 for image in bpy.data.images)
    assert not {"sketchhead", "cv2", "onnxruntime"} & sys.modules.keys()


@pytest.mark.parametrize("degrees", [(0, 0, 90), (-90, 0, 0), (10, 15, 20)])
def test_a_drawing_in_any_plane_is_lined_up(degrees):
    sketch = draw()
    sketch.matrix_world = Matrix.LocRotScale((3, 1, 2), Euler(np.radians(degrees)), (0.2,) * 3)
    assert_eyes_on_the_drawing(generate(), sketch.matrix_world)


def test_hidden_layers_are_left_out_and_layer_transforms_applied():
    sketch = draw()
    sketch.data.layers["Lines"].translation = (2, 0, 0)
    strokes = json.loads((EXAMPLES / "old_man_strokes.json").read_text())
    add_strokes(sketch, [np.array(line) * 2 - (900, 0) for line in strokes], "Larger").hide = True
    assert_eyes_on_the_drawing(generate(), Matrix.Translation((2, 0, 0)))


def test_bezier_strokes_are_flattened():
    sketch = draw()
    expected = in_world(generate())
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.view_layer.objects.active = sketch
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.grease_pencil.select_all(action="SELECT")
    bpy.ops.grease_pencil.convert_curve_type(type="BEZIER") if bpy.app.version >= (
        5,
        0,
    ) else bpy.ops.grease_pencil.set_curve_type(type="BEZIER")
    bpy.ops.object.mode_set(mode="OBJECT")
    assert np.linalg.norm(in_world(generate()) - expected, axis=1).mean() < 0.06


def test_an_image_empty_is_lined_up():
    empty = bpy.data.objects.new("Reference", None)
    empty.empty_display_type, empty.empty_display_size = "IMAGE", 4.8
    empty.data, empty.rotation_euler = bpy.data.images.load(str(EXAMPLES / "old_man.png")), (np.pi / 2, 0, 0)
    bpy.context.scene.collection.objects.link(empty)
    bpy.context.scene.sketchhead.drawing = empty
    assert_eyes_on_the_drawing(generate())


@pytest.mark.parametrize("packed", [False, True])
def test_an_image_gives_the_backends_head_upright_and_life_size_at_the_cursor(settings, packed):
    use_image(settings, "smiley")
    if packed:
        settings.image.pack()
    bpy.context.scene.cursor.location = (1, 2, 3)
    head = generate()
    assert head.data.shape_keys.key_blocks["mouthSmileLeft"].value > 0.5
    np.testing.assert_allclose(
        in_world(head), np.load(EXPECTED / "expected.npz")["smiley"] @ Z_UP + (1, 2, 3), atol=0.001
    )


def test_blenders_armature_agrees_with_our_skinning(settings):
    use_image(settings)
    head, expected = generate(), np.load(EXPECTED / "expected.npz")
    rest = in_world(head)
    for name, axis_angle in zip(("root", "neck", "jaw", "eye.L", "eye.R"), expected["pose"] @ Z_UP, strict=True):
        bone = head.parent.pose.bones[name]
        for constraint in bone.constraints:
            constraint.enabled = False
        bone.rotation_quaternion = Quaternion(bone.bone.matrix_local.to_3x3().inverted() @ Vector(axis_angle))
    np.testing.assert_allclose(in_world(head) - rest, (expected["posed"] - expected["drawn"]) @ Z_UP, atol=0.0002)


def test_the_eyes_follow_their_control(settings):
    use_image(settings)
    head = generate()
    rest = in_world(head)
    head.parent.pose.bones["look"].location.x = 0.15
    moved = in_world(head) - rest
    eyes = np.linalg.norm(rest[:, None] - eyes_of(head), axis=2).min(1) < 0.02
    assert moved[eyes, 0].max() > 0.004
    assert np.abs(moved[~eyes]).max() < 1e-6


def test_generating_again_updates_the_selected_head_and_keeps_the_artists_work(settings):
    use_image(settings)
    head = generate()
    before, blocks = in_world(head), census()
    key = head.shape_key_add(name="Mine", from_mix=False)
    key.value = 0
    key.points[0].co.z += 0.01
    head.modifiers.new("Mine", "WEIGHTED_NORMAL")
    head.parent.location.x = 5
    use_image(settings, "child")
    assert generate() == head
    assert np.abs(in_world(head) - (5, 0, 0) - before).max() > 0.005
    assert census() == [n + (kind == 4) for kind, n in enumerate(blocks)]
    assert head.parent.location.x == 5 and "Mine" in head.modifiers
    keys = head.data.shape_keys.key_blocks
    assert (coordinates(keys["Mine"].points) - coordinates(keys["Basis"].points))[0, 2] == pytest.approx(0.01, abs=1e-6)
    bpy.ops.object.select_all(action="DESELECT")
    assert generate() != head


def test_updating_a_duplicate_leaves_the_original(settings):
    use_image(settings)
    original = generate()
    before, image = in_world(original), original.material_slots[0].material.node_tree.nodes["SketchHead Detail"].image
    original.parent.select_set(True)
    bpy.ops.object.duplicate(linked=True)
    use_image(settings, "child")
    assert generate() != original
    np.testing.assert_array_equal(in_world(original), before)
    assert original.material_slots[0].material.node_tree.nodes["SketchHead Detail"].image == image


def test_the_artist_stays_in_draw_mode():
    sketch = draw()
    bpy.ops.object.mode_set(mode="PAINT_GREASE_PENCIL")
    head = generate()
    assert bpy.context.active_object == sketch and sketch.mode == "PAINT_GREASE_PENCIL"
    assert generate() == head


def test_a_head_is_still_updated_after_saving_and_reopening(tmp_path):
    draw()
    generate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    blocks = census()
    assert bpy.data.objects["Head"]["sketchhead_displacement"].size[0] == 512
    bpy.data.objects["Head"]["sketchhead_drawing"].location.x = 1
    assert_eyes_on_the_drawing(generate(), Matrix.Translation((1, 0, 0)))
    assert census() == blocks


def test_pins_and_views_are_used(settings):
    draw()
    plain = in_world(generate())
    bpy.context.scene.cursor.location = page_to_front([(260, 205)])[0]
    bpy.ops.sketchhead.add_pin(point="left_eye_outer")
    settings.pins[0].marker.location = page_to_front([(285, 205)])[0]
    assert eyes_of(generate())[1, 0] > EYES[1, 0] + 0.03
    bpy.ops.sketchhead.remove(list_name="pins", index=0)
    head = generate()
    np.testing.assert_allclose(in_world(head), plain, atol=1e-3)

    side = bpy.data.objects.new("Side", None)
    side.empty_display_type, side.data = "IMAGE", bpy.data.images.load(str(EXAMPLES / "old_man_side.png"))
    bpy.context.scene.collection.objects.link(side)
    bpy.ops.sketchhead.add_view()
    settings.views[0].drawing = side
    assert np.abs(in_world(generate()) - plain).max() > 0.05


def test_baking_gives_real_detail_with_shape_keys_and_weights(settings):
    use_image(settings)
    shapes = []
    for settings.detail in (0, 1):
        bpy.ops.object.select_all(action="DESELECT")
        head = generate()
        bpy.ops.sketchhead.bake_detail(levels=1)
        baked = bpy.context.active_object
        shapes.append(in_world(baked))
    assert 0.0004 < np.linalg.norm(shapes[1] - shapes[0], axis=1).max() < 0.004
    assert len(baked.data.polygons) == 4 * len(head.data.polygons)
    assert [m.type for m in baked.modifiers] == ["ARMATURE"] and baked.parent == head.parent
    assert baked.data.shape_keys.key_blocks.keys() == head.data.shape_keys.key_blocks.keys()
    baked.data.shape_keys.key_blocks["jawOpen"].value = 1
    gaping = in_world(baked)
    assert np.abs(gaping - shapes[1]).max() > 0.02
    baked.parent.pose.bones["neck"].rotation_quaternion = Quaternion((0, 1, 0), 0.5)
    assert np.abs(in_world(baked) - gaping).max() > 0.03


@pytest.mark.parametrize("kind", ["glb", "obj"])
def test_blender_imports_our_files(kind):
    (bpy.ops.import_scene.gltf if kind == "glb" else bpy.ops.wm.obj_import)(filepath=str(EXPECTED / f"smiley.{kind}"))
    head, expected = bpy.data.objects["Head"], np.load(EXPECTED / "expected.npz")["smiley"] @ Z_UP
    found = in_world(head)[::40]
    assert np.linalg.norm(found[:, None] - expected, axis=2).min(1).max() < 1e-4
    assert len(head.material_slots) == 8 and bpy.data.images[0].size[0] == 512
    assert kind == "obj" or len(head.data.shape_keys.key_blocks) == 53


def test_a_second_drawing_gets_its_own_head_and_each_head_remembers_its_drawing():
    draw()
    first = generate()
    draw().location.x = 10
    assert_eyes_on_the_drawing(generate(), Matrix.Translation((10, 0, 0)))
    bpy.ops.object.select_all(action="DESELECT")
    first.select_set(True)
    assert generate() == first
    assert_eyes_on_the_drawing(first)


def test_baking_works_from_sculpt_mode_with_simplify_on_and_keeps_animation(settings):
    use_image(settings)
    head = generate()
    for frame, head.data.shape_keys.key_blocks["jawOpen"].value in ((9, 1), (1, 0)):
        head.data.shape_keys.key_blocks["jawOpen"].keyframe_insert("value", frame=frame)
    bpy.context.scene.render.use_simplify, bpy.context.scene.render.simplify_subdivision = True, 0
    bpy.ops.object.mode_set(mode="SCULPT")
    bpy.ops.sketchhead.bake_detail(levels=1)
    baked = bpy.context.active_object
    bpy.context.scene.frame_set(9)
    assert len(baked.data.polygons) == 4 * len(head.data.polygons) and baked.visible_get()
    assert baked.data.shape_keys.key_blocks["jawOpen"].value == 1
    assert bpy.context.scene.render.use_simplify
