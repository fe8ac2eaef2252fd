import json

import bpy
import numpy as np
import pytest

from conftest import (
    EXAMPLES,
    EXPECTED,
    PACKAGE,
    add_strokes,
    census,
    companion,
    coordinates,
    draw,
    evaluated_points,
    example_head,
    generate,
    in_world,
    needs_splats,
    page_to_front,
    picture,
)  # fmt: skip

CHEEK = slice(52, 58), slice(34, 39)  # of a picture that is 96 pixels across


def skin_colour(head):
    image = head.material_slots[0].material.node_tree.nodes["SketchHead Colour"].image
    return np.array(image.pixels).reshape(1024, 1024, 4)[500:540, 330:370, :3].mean((0, 1))


def test_a_new_sketch_is_clear_of_the_default_cube(settings):
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.sketchhead.new_sketch(example=True)
    assert in_world(generate())[:, 2].min() > 1


def test_the_backend_starts_with_a_new_sketch(addon):
    addon.backend.stop()
    bpy.ops.sketchhead.new_sketch()
    assert addon.backend._worker.process.poll() is None


def test_a_mesh_head_has_packed_maps_and_hair_that_follows_it(settings):
    head = example_head(settings)
    nodes = head.material_slots[0].material.node_tree.nodes
    assert all(nodes[f"SketchHead {name}"].image.packed_file for name in ("Colour", "Roughness", "Detail"))
    hair = companion(head)
    assert hair.type == "CURVES" and len(hair.data.curves) > 3000
    at_rest = evaluated_points(hair)
    head.data.shape_keys.key_blocks["browInnerUp"].value += 1
    assert 0.002 < np.abs(evaluated_points(hair) - at_rest).max() < 0.02
    head.data.shape_keys.key_blocks["browInnerUp"].value -= 1
    neck = head.parent.pose.bones["neck"]
    neck.rotation_mode, neck.rotation_euler.y = "XYZ", np.pi / 2
    turned = evaluated_points(hair)
    np.testing.assert_allclose(np.ptp(turned, axis=0), np.ptp(at_rest, axis=0)[[1, 0, 2]], atol=0.02)


def test_settings_change_the_look_and_an_update_leaks_nothing(settings):
    head = example_head(settings)
    before, counted = skin_colour(head), census()
    settings.use_skin, settings.skin, settings.hair = True, (0.35, 0.24, 0.19), "NONE"
    assert generate() == head
    assert (skin_colour(head) < before - 0.15).all()
    assert len(companion(head).data.curves) < 2500
    assert census() == counted
    settings.show = "CLAY"
    assert not generate().children


def test_a_painted_texture_survives_an_update(settings):
    head = example_head(settings)
    image = head.material_slots[0].material.node_tree.nodes["SketchHead Colour"].image
    image.pixels[0] = 1
    settings.seed = 5
    generate()
    assert head.material_slots[0].material.node_tree.nodes["SketchHead Colour"].image == image


def test_a_fill_gives_the_skin_its_colour(settings):
    sketch, settings.show = draw(), "MESH"
    turn = np.linspace(0, 2 * np.pi, 40)
    drawing = (
        add_strokes(sketch, [np.c_[200 + 100 * np.sin(turn), 228 + 172 * np.cos(turn)]], "Paint").frames[0].drawing
    )
    material = bpy.data.materials.new("Green")
    bpy.data.materials.create_gpencil_data(material)
    material.grease_pencil.fill_color, material.grease_pencil.color = (0.2, 0.5, 0.15, 1), (0, 0, 0, 0)
    sketch.data.materials.append(material)
    drawing.strokes[0].material_index = len(sketch.data.materials) - 1
    if bpy.app.version < (5, 1):
        material.grease_pencil.show_fill = True
    else:
        drawing.strokes[0].fill_id = 1
    red, green, blue = skin_colour(generate())
    assert green > red + 0.1 and green > blue + 0.1


def test_annotations_are_a_drawing(settings):
    modern = hasattr(bpy.data, "annotations")
    notes = (bpy.data.annotations if modern else bpy.data.grease_pencils).new("Notes")
    setattr(bpy.context.scene, "annotation" if modern else "grease_pencil", notes)
    frame = notes.layers.new("Note").frames.new(1)
    if not hasattr(frame.strokes, "new"):
        pytest.skip("this Blender cannot make annotations from Python")
    for line in json.loads((EXAMPLES / "old_man_strokes.json").read_text()):
        stroke = frame.strokes.new()
        stroke.display_mode = "3DSPACE"
        stroke.points.add(len(line))
        stroke.points.foreach_set("co", page_to_front(line).ravel())
    bpy.context.scene.frame_set(1)
    settings.source, settings.show = "ANNOTATIONS", "CLAY"
    assert 2 < np.ptp(in_world(generate())[:, 0]) < 3.2


def test_sliders_refine_the_head_and_leave_the_neck(settings):
    head = example_head(settings, "CLAY")
    before = in_world(head)
    for name in ("Age", "Weight", "Nose", "Jaw", "Eyes", "Ears"):
        head.data.shape_keys.key_blocks[name].value = 1
        moved = np.linalg.norm(in_world(head) - before, axis=1)
        assert 0.001 < moved.max() < 0.03, name
        assert moved[before[:, 2].argmin()] < 1e-5
        head.data.shape_keys.key_blocks[name].value = 0


def test_splats_are_native_or_the_mesh_stands_in(settings):
    head = example_head(settings, "SPLATS")
    assert companion(head).type == ("POINTCLOUD" if bpy.app.version >= (5, 3) else "CURVES")


@needs_splats
def test_splats_follow_keys_bones_and_sculpting(settings):
    head = example_head(settings, "SPLATS")
    cloud = companion(head)
    at_rest = evaluated_points(cloud)
    assert len(at_rest) > 100_000
    head.data.shape_keys.key_blocks["jawOpen"].value = 1
    assert (evaluated_points(cloud) - at_rest)[:, 2].min() < -0.012
    head.data.shape_keys.key_blocks["jawOpen"].value = 0
    for key in head.data.shape_keys.key_blocks:
        key.points.foreach_set("co", (coordinates(key.points) + np.array([0.01, 0, 0])).astype(np.float32).ravel())
    head.data.update()
    np.testing.assert_allclose(np.median(evaluated_points(cloud) - at_rest, axis=0), (0.01, 0, 0), atol=1e-5)
    head.parent.pose.bones["root"].location.x = 0.1
    np.testing.assert_allclose(np.median(evaluated_points(cloud) - at_rest, axis=0), (0.11, 0, 0), atol=5e-4)


@needs_splats
@pytest.mark.parametrize("view_transform", ["AgX", "Standard"])
def test_f12_shows_splats_in_their_own_colours_without_the_add_on(settings, tmp_path, view_transform):
    example_head(settings, "SPLATS")
    bpy.context.scene.view_settings.view_transform = view_transform
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "head.blend"))
    bpy.ops.preferences.addon_disable(module=PACKAGE)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "head.blend"))
        cheek = picture(tmp_path / "head.png")[CHEEK].mean((0, 1))
    finally:
        bpy.ops.preferences.addon_enable(module=PACKAGE)
    np.testing.assert_allclose(cheek, [*np.load(EXPECTED / "expected.npz")["cheek"], 1], atol=0.05)


@needs_splats
def test_a_head_switches_between_splats_and_mesh(settings):
    head = example_head(settings)
    counted = census()
    bpy.ops.sketchhead.show(splats=True)
    assert companion(head).type == "POINTCLOUD" and head.hide_render
    bpy.ops.sketchhead.show(splats=False)
    assert companion(head).type == "CURVES" and not head.hide_render
    assert census() == counted
