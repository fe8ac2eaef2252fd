import time

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from conftest import census, companion, coordinates, evaluated_points, example_head, in_world, needs_splats


def lines_on(head, side="LEFT"):
    bpy.context.view_layer.objects.active = head
    head.select_set(True)
    assert bpy.ops.sketchhead.draw_on_head(side=side) == {"FINISHED"}
    return bpy.context.active_object


def pull(lines, near, by, reach=0.016):
    """Redraw the lines round the place `near`, as it is seen from their side."""
    attribute = lines.data.layers[0].frames[0].drawing.attributes["position"]
    points, inverse = np.empty((len(attribute.data), 3), np.float32), np.array(lines.matrix_world.inverted())
    attribute.data.foreach_get("vector", points.ravel())
    apart = np.linalg.norm((points - inverse[:3] @ [*near, 1])[:, ::2], axis=1) / reach
    points += (np.cos(np.pi / 2 * np.minimum(apart, 1))[:, None] ** 2 * (inverse[:3, :3] @ by)).astype(np.float32)
    attribute.data.foreach_set("vector", points.ravel())
    lines.data.update_tag()
    bpy.context.view_layer.update()


def nose_tip(head):
    points = in_world(head)
    return points[points[:, 1].argmin()]


def longer_nose(head, lines=None):
    pull(lines or lines_on(head), nose_tip(head), (0, -0.007, 0))
    assert bpy.ops.sketchhead.apply_edit() == {"FINISHED"}


def until_settled(addon):
    """Run the timer that a window would."""
    for _ in range(2000):
        addon.live.watch()
        if addon.live.state.pending is None:
            return
        time.sleep(0.005)
    pytest.fail("the edit never came")


def test_redrawing_the_nose_moves_only_the_nose_and_keeps_the_artists_work(settings):
    head = example_head(settings)
    for key in head.data.shape_keys.key_blocks:
        points = coordinates(key.points)
        key.points.foreach_set("co", (points + (points[:, 2:] > 0.25) * np.float32([0, 0, 0.004])).ravel())
    smile = head.data.shape_keys.key_blocks["mouthSmileLeft"]
    smile.keyframe_insert("value")
    head.material_slots[0].material = own = bpy.data.materials.new("Mine")
    head.modifiers.new("Mine", "WEIGHTED_NORMAL")
    before, tip = in_world(head), nose_tip(head)
    longer_nose(head)
    moved = np.linalg.norm(in_world(head) - before, axis=1)
    assert tip[1] - nose_tip(head)[1] == pytest.approx(0.007, abs=0.0012)
    assert moved[np.linalg.norm(before - tip, axis=1) > 0.045].max() < 2e-4
    assert head.material_slots[0].material == own and "Mine" in head.modifiers and head.data.shape_keys.animation_data
    bpy.ops.sketchhead.finish_edit()
    assert bpy.context.active_object == head and f"{head.name} Lines" not in bpy.data.objects


def test_unchanged_lines_change_nothing(settings):
    head = example_head(settings)
    before = in_world(head)
    lines_on(head, "FRONT")
    bpy.ops.sketchhead.apply_edit()
    np.testing.assert_array_equal(in_world(head), before)


def test_editing_through_a_perspective_camera_on_a_moved_head(settings):
    head = example_head(settings, "CLAY")
    head.parent.matrix_world = Matrix.Translation((2, 0, 1)) @ Matrix.Scale(3, 4)
    tip = nose_tip(head)
    bpy.ops.object.camera_add(location=(5, tip[1], tip[2]), rotation=(np.pi / 2, 0, np.pi / 2))
    bpy.context.scene.camera = bpy.context.object
    lines = lines_on(head, "CAMERA")
    pull(lines, (lines.location.x, *tip[1:]), (0, -0.018, 0), reach=0.045)
    bpy.ops.sketchhead.apply_edit()
    assert tip[1] - nose_tip(head)[1] == pytest.approx(0.021, abs=0.005)


def test_live_the_newest_stroke_wins_and_taking_it_back_restores_the_head(addon, settings):
    head = example_head(settings)
    before, tip, lines, counted = in_world(head), nose_tip(head), lines_on(head), census()
    attribute = lines.data.layers[0].frames[0].drawing.attributes["position"]
    drawn = np.empty(3 * len(attribute.data), np.float32)
    attribute.data.foreach_get("vector", drawn)
    pull(lines, tip, (0, -0.003, 0))
    addon.live.watch()
    pull(lines, tip - (0, 0.003, 0), (0, -0.004, 0))
    until_settled(addon)
    assert tip[1] - nose_tip(head)[1] == pytest.approx(0.007, abs=0.0012)
    lines.data.layers[0].frames[0].drawing.attributes["position"].data.foreach_set("vector", drawn)
    lines.data.update_tag()
    until_settled(addon)
    np.testing.assert_allclose(in_world(head), before, atol=1e-6)
    bpy.ops.sketchhead.finish_edit()
    lines_on(head)
    assert census() == counted


def test_a_result_waits_while_the_head_is_in_sculpt_mode(addon, settings):
    head = example_head(settings, "CLAY")
    tip, lines = nose_tip(head), lines_on(head)
    pull(lines, tip, (0, -0.007, 0))
    addon.live.watch()
    bpy.context.view_layer.objects.active = head
    bpy.ops.object.mode_set(mode="SCULPT")
    time.sleep(1)
    addon.live.watch()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert nose_tip(head)[1] == pytest.approx(tip[1])
    bpy.context.view_layer.objects.active = lines
    until_settled(addon)
    assert nose_tip(head)[1] < tip[1] - 0.005


def test_editing_goes_on_after_reopening_with_a_new_backend(addon, settings, tmp_path):
    head = example_head(settings)
    tip = nose_tip(head)
    longer_nose(head)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "head.blend"))
    addon.backend.stop()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "head.blend"))
    head = bpy.data.objects["Head"]
    longer_nose(head, bpy.data.objects["Head Lines"])
    assert tip[1] - nose_tip(head)[1] == pytest.approx(0.014, abs=0.002)


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_is_independent(settings, linked):
    head = example_head(settings)
    companion(head).select_set(True)
    bpy.ops.object.duplicate(linked=linked)
    twin = bpy.context.active_object
    before, hair = in_world(head), evaluated_points(companion(head))
    longer_nose(twin)
    np.testing.assert_array_equal(in_world(head), before)
    np.testing.assert_array_equal(evaluated_points(companion(head)), hair)
    assert nose_tip(twin)[1] < nose_tip(head)[1] - 0.005


def test_a_head_that_lost_vertices_is_refused_and_its_hair_stays_put(settings):
    head = example_head(settings)
    hair, mesh = evaluated_points(companion(head)), bmesh.new()
    mesh.from_mesh(head.data)
    bmesh.ops.delete(mesh, geom=list(mesh.verts)[100:140])
    mesh.to_mesh(head.data)
    np.testing.assert_allclose(evaluated_points(companion(head)), hair, atol=1e-5)
    with pytest.raises(RuntimeError, match="after a remesh or a deletion"):
        bpy.ops.sketchhead.draw_on_head(side="FRONT")


@needs_splats
def test_splats_follow_an_edit(settings):
    head = example_head(settings, "SPLATS")
    cloud, front = companion(head), evaluated_points(companion(head))[:, 1].min()
    longer_nose(head)
    assert companion(head) == cloud
    assert front - evaluated_points(cloud)[:, 1].min() == pytest.approx(0.007, abs=0.0015)


@needs_splats
def test_a_mark_recolours_splats_in_place_as_a_rebuild_would(settings):
    head = example_head(settings, "SPLATS")

    def radiance():
        attribute = companion(head).data.attributes["radiance:base"]
        values = np.empty((len(attribute.data), 4), np.float32)
        attribute.data.foreach_get("vector", values.ravel())
        return values

    before, cloud = radiance(), companion(head).data.session_uid
    drawing = lines_on(head).data.layers[0].frames[0].drawing
    drawing.add_strokes([2])
    for point, height in zip(drawing.strokes[-1].points, (-0.02, -0.035), strict=True):
        point.position, point.opacity = (-0.06, 0, height), 1
    bpy.ops.sketchhead.apply_edit()
    marked = radiance()
    assert companion(head).data.session_uid == cloud and 20 < (np.abs(marked - before).max(1) > 0.1).sum() < 2000
    bpy.ops.sketchhead.finish_edit()
    bpy.ops.sketchhead.show(splats=True)
    np.testing.assert_allclose(marked, radiance(), atol=0.01)
