"""The part of speed.py that runs in Blender's module: in_blender.py ZIP RESULTS"""

import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bpy
import numpy as np

STROKES = Path(__file__).parent.parent / "blender_addon/example.json"
PICTURE = Path(__file__).parent.parent / "examples/old_man.png"
PACKAGE = "bl_ext.user_default.sketchhead"
times: dict[str, list[float]] = defaultdict(list)


def timed(label: str, action: Callable[..., object], **arguments: Any) -> None:
    """Until the scene has been evaluated."""
    start = time.perf_counter()
    action(**arguments)
    bpy.context.view_layer.update()
    times[f"Blender: {label}"].append(time.perf_counter() - start)


def timed_with_stall(label: str, action: Callable[..., object], **arguments: Any) -> None:
    """Where a script sleeps, a window goes on. So the stall is the longest time between sleeps."""
    marks, sleep = [time.perf_counter()], time.sleep

    def noted(seconds: float) -> None:
        marks.append(time.perf_counter())
        sleep(seconds)
        marks.append(time.perf_counter())

    with patch.object(time, "sleep", noted):
        timed(label, action, **arguments)
    times[f"Blender: {label}: the window's stall"].append(np.diff([*marks, time.perf_counter()])[::2].max())


def draw(show: str, repeats: int = 1) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    lines, settings = json.loads(STROKES.read_text()) * repeats, bpy.context.scene.sketchhead
    settings.show, settings.placement = show, "CURSOR"
    bpy.ops.object.grease_pencil_add(type="EMPTY")
    drawing = bpy.context.active_object.data.layers.new("Lines").frames.new(1).drawing
    drawing.add_strokes([len(line) for line in lines])
    drawing.attributes["position"].data.foreach_set(
        "vector", (np.concatenate(lines) @ [[1, 0, 0], [0, 0, -1]]).ravel() / 100
    )
    time.sleep(0.3)  # the threads that this set-up woke spin for a while


def pull_nose(number: int) -> None:
    """Out by a millimetre more."""
    lines = bpy.context.active_object
    attribute = lines.data.layers[0].frames[0].drawing.attributes["position"]
    points = np.empty((len(attribute.data), 3), np.float32)
    attribute.data.foreach_get("vector", points.ravel())
    apart = np.linalg.norm(points - points[points[:, 0].argmin()], axis=1) / 0.016
    points[:, 0] -= (0.001 if number else 0.004) * np.cos(np.pi / 2 * np.minimum(apart, 1)) ** 2
    attribute.data.foreach_set("vector", points.ravel())
    pen_up()


def add_scar(number: int) -> None:
    drawing = bpy.context.active_object.data.layers[0].frames[0].drawing
    drawing.add_strokes([2])
    for point, height in zip(drawing.strokes[-1].points, (-0.02, -0.035), strict=True):
        point.position, point.opacity = (-0.06 + 0.006 * number, 0, height), 1
    pen_up()


def pen_up() -> None:
    """Run the live timer until the head has followed."""
    live = sys.modules[PACKAGE].live
    bpy.context.active_object.data.update_tag()
    live.watch()
    while live.state.pending:
        time.sleep(live.WATCHING)
        live.watch()


def from_pictures(folder: Path) -> None:
    """A phone's 12 megapixels, in each way that Blender can hold them, and 4 that were painted there."""
    for way in ("a 12-megapixel file", "that file, packed", "that file, on an image empty", "4 unsaved megapixels"):
        for _ in range(3):
            draw("CLAY")
            image, settings = bpy.data.images.load(str(PICTURE)), bpy.context.scene.sketchhead
            image.scale(*((1830, 2190) if "unsaved" in way else (3160, 3800)))
            if "unsaved" not in way:
                image.file_format = "JPEG"
                image.save(filepath=str(folder / "sketch.jpg"))
                image = bpy.data.images.load(str(folder / "sketch.jpg"))
            if "packed" in way:
                image.pack()
            if "empty" in way:
                bpy.ops.object.empty_add(type="IMAGE")
                bpy.context.active_object.data = image
                assert image.size[0]  # which decodes it, as a window has done to show it
            else:
                settings.source, settings.image = "IMAGE", image
            timed_with_stall(f"clay head from {way}", bpy.ops.sketchhead.generate)


def in_cycles() -> None:
    """The splats of these strokes, and then round ones that each show as much area."""
    draw("SPLATS")
    bpy.ops.sketchhead.generate()
    scene, cloud = bpy.context.scene, bpy.context.active_object.children[0].data
    bpy.ops.object.camera_add(location=(0.35, -0.95, 0.135), rotation=(np.pi / 2, 0, 0.365))
    scene.camera, bpy.context.object.data.lens = bpy.context.object, 100
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.render.resolution_x = scene.render.resolution_y = 512
    timed("Cycles on the example's splats, 512 px", bpy.ops.render.render)
    sigmas = np.empty((len(cloud.points), 3), np.float32)
    cloud.attributes["scale"].data.foreach_get("vector", sigmas.ravel())
    cloud.attributes["scale"].data.foreach_set("vector", np.sqrt(np.sort(sigmas, axis=1)[:, 1:].prod(1)).repeat(3))
    cloud.update_tag()
    timed("Cycles on as many round splats", bpy.ops.render.render)


def main() -> None:
    bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
    operators = bpy.ops.sketchhead
    draw("MESH")
    timed("first head, starting the backend", operators.generate)
    for show in ("CLAY", "MESH", "SPLATS")[: 3 if bpy.app.version >= (5, 3) else 2]:
        for _ in range(9):
            draw(show)
            timed_with_stall(f"new head, {show.lower()}", operators.generate)
        timed(f"lines to draw on, {show.lower()}", operators.draw_on_head, side="LEFT")
        for number in range(7):
            timed_with_stall(f"pen-up to a new shape, {show.lower()}", pull_nose, number=number)
        operators.draw_on_head(side="LEFT")
        for number in range(3):
            timed_with_stall(f"pen-up to a new mark, {show.lower()}", add_scar, number=number)
        operators.finish_edit()
    with tempfile.TemporaryDirectory() as folder:
        timed("export splats, PLY", operators.export_splats, filepath=f"{folder}/head.ply")
        for kind in ("glb", "fbx", "usdz"):
            timed(f"export mesh, {kind.upper()}", operators.export_mesh, filepath=f"{folder}/head.{kind}")
        timed("bake for sculpting", operators.bake_detail)
        from_pictures(Path(folder))
    for repeats in (80, 800) * 3:
        draw("CLAY", repeats)
        timed_with_stall(
            f"clay head from {round(repeats * sum(map(len, json.loads(STROKES.read_text()))), -4):,} points",
            operators.generate,
        )
    if bpy.app.version >= (5, 3):
        in_cycles()
    Path(sys.argv[2]).write_text(json.dumps(times))


if __name__ == "__main__":
    main()
