"""Runs in Blender's module, started by tests/test_addon.py."""

import json
import os
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix

EXAMPLES = Path(__file__).parents[2] / "examples"
EXPECTED = Path(os.environ["SKETCHHEAD_EXPECTED"])
PACKAGE = "bl_ext.user_default.sketchhead"


@pytest.fixture(scope="session")
def addon():
    bpy.ops.extensions.package_install_files(
        filepath=os.environ["SKETCHHEAD_ZIP"], repo="user_default", enable_on_install=True
    )
    yield sys.modules[PACKAGE]
    bpy.ops.preferences.addon_disable(module=PACKAGE)


@pytest.fixture(autouse=True)
def settings(addon):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.sketchhead.show = "CLAY"
    return bpy.context.scene.sketchhead


def page_to_front(points):
    """Example pixels as centimetres in the plane of Blender's front view."""
    x, y = np.transpose(points)
    return np.stack([x - 200, 0 * x, 240 - y], axis=-1) / 100


def add_strokes(sketch, lines, name="Lines"):
    layer = sketch.data.layers.new(name)
    drawing = layer.frames.new(1).drawing
    drawing.add_strokes([len(line) for line in lines])
    drawing.attributes["position"].data.foreach_set("vector", page_to_front(np.concatenate(lines)).ravel())
    return layer


def draw(lines=None):
    bpy.ops.object.grease_pencil_add(type="EMPTY")
    sketch = bpy.context.active_object
    add_strokes(sketch, lines or json.loads((EXAMPLES / "old_man_strokes.json").read_text()))
    return sketch


def generate():
    assert bpy.ops.sketchhead.generate() == {"FINISHED"}
    return next(chosen for chosen in bpy.context.selected_objects if chosen.type == "MESH")


def coordinates(points):
    values = np.empty((len(points), 3), np.float32)
    points.foreach_get("co", values.ravel())
    return values


def in_world(head):
    bpy.context.view_layer.update()
    matrix = np.array(head.matrix_world)
    return (
        coordinates(head.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices) @ matrix[:3, :3].T
        + matrix[:3, 3]
    )


def eyes_of(head):
    bpy.context.view_layer.update()
    rig = head.parent
    return np.array([rig.matrix_world @ rig.data.bones[name].head_local for name in ("eye.R", "eye.L")])


def census():
    return [
        len(getattr(bpy.data, kind))
        for kind in ("objects", "meshes", "armatures", "materials", "images", "textures", "hair_curves", "pointclouds")
    ]


EYES = page_to_front([(153, 214), (247, 214)])
Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def assert_eyes_on_the_drawing(head, matrix=None):
    inverse = np.linalg.inv(np.array(matrix or Matrix()))
    eyes = eyes_of(head) @ inverse[:3, :3].T + inverse[:3, 3]
    np.testing.assert_allclose(eyes[:, ::2], EYES[:, ::2], atol=0.08)
    assert (eyes[:, 1] > 0).all()


def use_image(settings, name="old_man"):
    settings.source, settings.image = "IMAGE", bpy.data.images.load(str(EXAMPLES / f"{name}.png"))


needs_splats = pytest.mark.skipif(bpy.app.version < (5, 3), reason="Blender has splats from 5.3")


def example_head(settings, show="MESH"):
    """The example woman, life-size at the origin."""
    settings.show, settings.placement = show, "CURSOR"
    bpy.ops.sketchhead.new_sketch(example=True)
    return generate()


def companion(head):
    (only,) = head.children
    return only


def evaluated_points(member):
    bpy.context.view_layer.update()
    attribute = member.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.attributes["position"]
    values = np.empty((len(attribute.data), 3), np.float32)
    attribute.data.foreach_get("vector", values.ravel())
    return values


def picture(path, size=96):
    """An F12 of the head at the origin, in a scene that is otherwise as Blender starts."""
    scene = bpy.context.scene
    if not scene.camera:
        bpy.ops.object.camera_add(location=(0, -1, 0.135), rotation=(np.pi / 2, 0, 0))
        scene.camera = bpy.context.object
        scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 0.34
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 8, False
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.render.film_transparent, scene.render.filepath = True, str(path)
    bpy.ops.render.render(write_still=True)
    return np.array(bpy.data.images.load(str(path)).pixels).reshape(size, size, 4)[::-1]
