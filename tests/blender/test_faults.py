import importlib.util
from pathlib import Path

import bpy
import pytest

from conftest import (
    assert_eyes_on_the_drawing,
    census,
    draw,
    generate,
    use_image,
)


def assert_refused(message):
    blocks = census()
    with pytest.raises(RuntimeError, match=message) as caught:
        bpy.ops.sketchhead.generate()
    assert "Traceback" not in str(caught.value)
    assert census() == blocks


def test_mistakes_are_reported_and_build_nothing(settings, tmp_path):
    assert_refused("Choose a Grease Pencil object")
    bpy.ops.object.grease_pencil_add(type="EMPTY")
    assert_refused("no strokes")
    draw([[(80, 350), (80, 180), (200, 60), (320, 180), (320, 350), (80, 350)]])
    assert_refused("No face")
    use_image(settings)
    (tmp_path / "broken.png").write_text("not a picture")
    settings.image.filepath = str(tmp_path / "broken.png")
    assert_refused("not a picture")
    settings.image.filepath = str(tmp_path / "absent.png")
    assert_refused("cannot be read")


def test_a_remeshed_head_is_not_overwritten(settings):
    use_image(settings)
    generate().data.vertices.add(1)
    assert_refused("no longer has the generated faces")


def test_a_failure_while_building_leaves_nothing(addon, monkeypatch):
    draw()

    def fail(*_):
        raise OSError("No space left")

    monkeypatch.setattr(addon.materials, "set_maps", fail)
    assert_refused("No space left")


def test_damaged_weights_are_reported(addon):
    weights = Path(importlib.util.find_spec("sketchhead").origin).with_name("assets") / "encoder.onnx"
    whole = weights.read_bytes()
    draw()
    try:
        addon.backend.stop()
        weights.write_bytes(whole[:-1000])
        assert_refused("encoder.onnx is damaged")
    finally:
        weights.write_bytes(whole)


def test_the_worker_stays_warm_and_is_replaced_if_it_dies(addon):
    draw()
    generate()
    worker = addon.backend.worker()
    generate()
    assert addon.backend.worker() is worker
    worker.process.kill()
    worker.process.wait()
    assert_eyes_on_the_drawing(generate())
    assert not worker.mailbox.exists()


def test_a_head_with_applied_transforms_is_not_overwritten():
    draw()
    generate().parent.select_set(True)
    bpy.ops.object.transform_apply()
    assert_refused("transforms applied")


def test_a_rig_that_two_heads_share_is_not_moved():
    draw()
    generate()
    bpy.ops.object.duplicate()
    assert_refused("shares its rig")


def test_strokes_that_cannot_be_seen_are_not_read():
    sketch = draw()
    sketch.data.materials[0].grease_pencil.color[3] = 0
    assert_refused("no strokes")
    bpy.context.scene.sketchhead.drawing, sketch.hide_viewport = sketch, True
    assert_refused("disabled in viewports")
