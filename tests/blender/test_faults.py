import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import bpy
import numpy as np
import pytest

from conftest import (
    PACKAGE,
    assert_eyes_on_the_drawing,
    census,
    draw,
    example_head,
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

    def fail(*_, **__):
        raise OSError("No space left")

    monkeypatch.setattr(addon.materials, "set_maps", fail)
    assert_refused("No space left")


def test_damaged_weights_are_reported(addon):
    weights = addon.backend.ENGINE / "sketchhead/assets/encoder.onnx"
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


def test_a_head_whose_stored_file_was_removed_is_refused():
    draw()
    bpy.data.hair_curves.remove(generate().data["sketchhead_file"])
    assert_refused("lost the data")


def test_a_reply_that_is_still_held_is_not_written_over(addon, settings):
    def head_of(name):
        use_image(settings, name)
        asked = addon.request.gather(bpy.context)
        worker.send(asked.fields, asked.arrays)
        while not (reply := worker.reply()):
            time.sleep(0.01)
        return reply[1]["neutral"]

    worker = addon.backend.worker()
    child = head_of("child")
    copy = child.copy()
    assert not np.array_equal(head_of("smiley"), copy)
    head_of("smiley")
    assert np.array_equal(child, copy)


def test_strokes_that_cannot_be_seen_are_not_read():
    sketch = draw()
    sketch.data.materials[0].grease_pencil.color[3] = 0
    assert_refused("no strokes")
    bpy.context.scene.sketchhead.drawing, sketch.hide_viewport = sketch, True
    assert_refused("disabled in viewports")


def test_a_worker_that_is_killed_in_mid_request_loses_nothing(addon, monkeypatch):
    draw()
    send = addon.backend.Worker.send

    def send_and_kill(worker, *message):
        send(worker, *message)
        worker.process.kill()

    with monkeypatch.context() as patch:
        patch.setattr(addon.backend.Worker, "send", send_and_kill)
        assert_refused("stopped without an answer")
    assert_eyes_on_the_drawing(generate())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a signal that freezes a process")
def test_a_worker_that_hangs_is_given_up_on(addon, monkeypatch):
    draw()
    frozen = addon.backend.worker().process
    frozen.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(addon.backend, "PATIENCE_SECONDS", 0)
        assert_refused("stopped without an answer")
    assert frozen.poll() is not None
    assert_eyes_on_the_drawing(generate())


def test_opening_another_file_in_mid_request_does_not_bring_that_head_along(addon, settings, tmp_path):
    draw()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "other.blend"))
    use_image(settings, "child")
    asked = addon.request.gather(bpy.context)
    addon.backend.worker().send(asked.fields, asked.arrays)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "other.blend"))
    assert_eyes_on_the_drawing(generate())
    assert len(bpy.data.armatures) == 1


@pytest.mark.parametrize("mishap", ["delete", "change scene", "undo"])
def test_a_reply_for_a_scene_that_has_changed_is_dropped(addon, monkeypatch, mishap):
    draw()
    bpy.ops.ed.undo_push()
    head, send = generate(), addon.backend.Worker.send
    bpy.ops.ed.undo_push()
    mishaps = {
        "delete": lambda: bpy.data.objects.remove(head),
        "change scene": lambda: (
            bpy.data.scenes.new("Other") and setattr(bpy.context.window, "scene", bpy.data.scenes["Other"])
        ),
        "undo": bpy.ops.ed.undo,
    }
    with monkeypatch.context() as patch:
        patch.setattr(addon.backend.Worker, "send", lambda *message: (send(*message), mishaps[mishap]())[0])
        with pytest.raises(RuntimeError, match="scene changed"):
            bpy.ops.sketchhead.generate()
    bpy.context.scene.sketchhead.show = "CLAY"
    draw()
    assert_eyes_on_the_drawing(generate())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["1.request", "draft"])
def test_a_full_disk_is_reported_and_the_next_request_works(addon, monkeypatch, name):
    draw()
    addon.backend.stop()
    send = addon.backend.Worker.send

    def send_to_a_full_disk(worker, *message):
        full = worker.mailbox / name
        with monkeypatch.context() as patch:
            patch.setattr(Path, "glob", lambda *_: [])
            full.symlink_to("/dev/full")
            return send(worker, *message)

    with monkeypatch.context() as patch:
        patch.setattr(addon.backend.Worker, "send", send_to_a_full_disk)
        assert_refused("No space left")
    assert_eyes_on_the_drawing(generate())


def test_disabling_the_add_on_stops_the_worker_and_keeps_the_head(addon):
    draw()
    head, worker = generate(), addon.backend.worker()
    bpy.ops.preferences.addon_disable(module=PACKAGE)
    assert worker.process.poll() is not None and not worker.mailbox.exists()
    bpy.ops.preferences.addon_enable(module=PACKAGE)
    bpy.context.scene.sketchhead.show = "CLAY"
    assert generate() == head


def is_running(pid):
    """Where there is /proc. A process that has ended, but not been reaped, has no program."""
    return Path(f"/proc/{pid}/exe").exists()


@pytest.mark.parametrize("ending", ["sys.exit()", "os._exit(0)"], ids=["quit", "crash"])
def test_a_second_blender_works_beside_this_one_and_its_busy_worker_ends_with_it(addon, ending):
    draw()
    generate()
    script = f"""
import bpy, os, sys
bpy.ops.preferences.addon_enable(module="{PACKAGE}")
bpy.context.scene.sketchhead.show = "CLAY"
bpy.ops.sketchhead.new_sketch(example=True)
assert bpy.ops.sketchhead.generate() == {{"FINISHED"}}
addon = sys.modules["{PACKAGE}"]
worker, asked = addon.backend.worker(), addon.request.gather(bpy.context)
worker.send(asked.fields, asked.arrays)
print("Worker", worker.process.pid, worker.mailbox, flush=True)
{ending}
"""
    said = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    pid, mailbox = re.search(r"Worker (\d+) (.+)", said).groups()
    assert_eyes_on_the_drawing(generate())
    for _ in range(100):
        time.sleep(0.1 * (Path(mailbox).exists() or is_running(pid)))
    assert not Path(mailbox).exists() and not is_running(pid)


def test_the_backend_needs_to_write_nothing_in_the_add_ons_folders(addon, settings):
    """Python skips the compiled files that it cannot write, so only other files would matter in a read-only folder."""
    root = Path(addon.__file__).parents[2]

    def files():
        return {path: path.stat().st_mtime_ns for path in root.rglob("*") if path.is_file() and ".pyc" not in path.name}

    before = files()
    addon.backend.stop()
    example_head(settings, "SPLATS")
    assert files() == before
