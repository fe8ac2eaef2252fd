"""Time SketchHead against the yardstick Y, in one run."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil

import sketchhead
from redrawing import EDITS
from sketchhead.arrays import Array
from sketchhead.render.lines import lines_of
from sketchhead.render.views import STYLES
from sketchhead.sketch.pictures import pictures_in, read_picture
from sketchhead.sketch.strokes import Strokes
from stages import stage_times
from yardstick import yardstick

EXAMPLES = Path(__file__).parent.parent / "examples"
CLAY = sketchhead.Options(detail=0)
MOST_SKETCHES = 60


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    try:
        action()
    except sketchhead.NoFaceError:
        return float("nan")
    return time.perf_counter() - start


def warm_times(actions: Iterable[Callable[[], object]]) -> list[float]:
    """Each action once, after the first has been run once more to warm up."""
    listed = list(actions)
    seconds(listed[0])
    return [taken for taken in map(seconds, listed) if not np.isnan(taken)]


def command(*words: object, cache: Path | None = None) -> tuple[float, float]:
    """Seconds and peak megabytes of one `sketchhead` process."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "sketchhead", *map(str, words)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {}),
    )
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0, words
    return time.perf_counter() - start, peak / 1e6


def backend_times(sketches: list[Path], photograph: Array, scratch: Path) -> dict[str, list[float]]:
    pages = [read_picture(path) for path in sketches] * -(-30 // len(sketches))
    front, side = (read_picture(EXAMPLES / f"{name}.png") for name in ("old_man", "old_man_side"))
    large, head = cv2.resize(front, (4500, 5400)), sketchhead.reconstruct(EXAMPLES / "woman.png")
    small_on_large = cv2.copyMakeBorder(front, 3000, 1900, 900, 3200, cv2.BORDER_CONSTANT, value=255)
    cv2.rectangle(small_on_large, (50, 50), (4450, 5330), 0, 5)
    clay, cameras = (
        partial(sketchhead.reconstruct, options=CLAY, look=None),
        [sketchhead.camera_for(head, yaw) for yaw in range(0, 360, 30)],
    )

    def gaussian(page: Array, reference: Array | None) -> None:
        sketchhead.splats_of(sketchhead.reconstruct(page, look=sketchhead.Look(reference=reference)))

    def editing(own: sketchhead.Head, name: str) -> Callable[[], object]:
        camera = sketchhead.camera_for(own, EDITS[name][1])
        drawing = EDITS[name][2](own, camera).drawing

        def edit() -> None:
            lines_of.cache_clear()
            sketchhead.edit(own, drawing, camera)

        return edit

    shaved = sketchhead.reconstruct(EXAMPLES / "woman.png", look=sketchhead.Look(hair="none"))
    actions: dict[str, list[Callable[[], object]]] = {
        "sketch to clay head": [partial(clay, page) for page in pages],
        "front and side, clay": [partial(clay, front, views=[side])] * 7,
        "24 megapixels, clay": [partial(clay, large)] * 7,
        "small face on 24 megapixels, clay": [partial(clay, small_on_large)] * 7,
        "sketch to head with maps and hair": [partial(sketchhead.reconstruct, page) for page in pages[::3]],
        "sketch to Gaussian head": [partial(gaussian, page, None) for page in pages[1::3]],
        "sketch and photo to Gaussian head": [partial(gaussian, page, photograph) for page in pages[2::3]],
        "local edit": [editing(head, name) for name, (bald, *_) in EDITS.items() if not bald],
        "edit that grows a whole head of hair": [editing(shaved, "hair on a bald head")] * 5,
        **{
            f"render {style}, 512 px": [partial(sketchhead.render_head, head, c, style) for c in cameras]
            for style in STYLES
        },
    }
    for kind, splats in (("glb", False), ("obj", False), ("ply", True), ("spz", True), ("sketchhead", False)):
        save = partial(sketchhead.save, head, scratch / f"head.{kind}", splats=splats, overwrite=True)
        actions[f"save {'splats as ' * splats}.{kind}"] = [save] * 5
    puppet, example = sketchhead.Puppet(head), sketchhead.reconstruct(example_page())
    actions["render the example's splats, 512 px"] = [
        partial(sketchhead.render_head, example, sketchhead.camera_for(example, 20))
    ] * 7
    actions["posed splat frame, 512 px"] = [partial(puppet.render, camera, {"jawOpen": 0.5}) for camera in cameras]
    times = {f"API: {label}": warm_times(listed) for label, listed in actions.items()}
    stages = stage_times(partial(seconds, action) for action in actions["sketch and photo to Gaussian head"])
    return times | {f"Stage: {label}": taken for label, taken in stages.items()}


def command_times(sketches: list[Path], photograph: Path, scratch: Path) -> tuple[dict[str, list[float]], float]:
    """And the peak megabytes of one Gaussian head from a photograph."""
    out, head, first = ("-o", f"{scratch}/", "--overwrite"), scratch / "head.sketchhead", EXAMPLES / "woman.png"
    large, drawing, own = scratch / "large.jpg", scratch / "drawing.png", sketchhead.load(head)
    cv2.imwrite(str(large), cv2.resize(read_picture(first), (4500, 5400)))
    cv2.imwrite(str(drawing), EDITS["longer nose"][2](own, sketchhead.camera_for(own, 90)).drawing)
    calls = {
        "cold, one clay PLY": ("mesh", first, *out, "--format", "ply", "--clay"),
        "cold, one clay PLY from 24 megapixels": ("mesh", large, *out, "--format", "ply", "--clay"),
        "cold, one GLB with hair": ("mesh", first, *out),
        "cold, splats with a photo": ("splat", first, *out, "--reference", photograph),
        "cold, render": ("render", head, *out),
        "cold, edit": ("edit", head, drawing, "--yaw", 90, "-o", scratch / "new.sketchhead", "--overwrite"),
        "cold, export as GLB": ("export", head, "-o", scratch / "head.glb", "--overwrite"),
        "cold, export as SPZ": ("export", head, "-o", scratch / "head.spz", "--overwrite"),
    }
    runs = {label: [command(*words) for _ in range(3)] for label, words in calls.items()}
    times = {label: [taken for taken, _ in listed] for label, listed in runs.items()}
    times["first render ever, compiling"] = [command("render", head, *out, cache=scratch / "compiled")[0]]
    copies = scratch / "many"
    copies.mkdir()
    for number, sketch in enumerate(sketches * (240 // len(sketches))):
        shutil.copy(sketch, copies / f"{number}{sketch.suffix}")
    batch = command("mesh", copies, "-o", f"{scratch}/heads/", "--format", "ply", "--clay")[0]
    times["each further clay PLY of a batch"] = [
        (batch - min(times["cold, one clay PLY"])) / (len(list(copies.iterdir())) - 1)
    ]
    return {f"Command: {label}": taken for label, taken in times.items()}, runs["cold, splats with a photo"][0][1]


def example_page() -> Array:
    """The strokes that in_blender.py draws."""
    lines = json.loads((EXAMPLES.parent / "blender_addon/example.json").read_text())
    offsets, ones = np.cumsum([0, *map(len, lines)]), np.ones(len(lines))
    return Strokes(np.concatenate(lines), offsets, ones, ones, *(np.zeros((len(lines), n)) for n in (3, 4))).draw()[0]


def without_blender() -> dict[str, float]:
    """Seconds that the API takes for those."""
    page = example_page()
    actions: dict[str, Callable[[], object]] = {
        "clay": partial(sketchhead.reconstruct, page, look=None),
        "mesh": partial(sketchhead.reconstruct, page),
        "splats": lambda: sketchhead.splats_of(sketchhead.reconstruct(page)),
    }
    return {show: statistics.median(warm_times([action] * 7)) for show, action in actions.items()}


def blender_times(python: Path, extension: Path, scratch: Path) -> dict[str, list[float]]:
    variables = os.environ | {"BLENDER_USER_RESOURCES": str(scratch / "blender")}
    script, results = Path(__file__).with_name("in_blender.py"), scratch / "blender.json"
    subprocess.run([python, script, extension, results], env=variables, stdout=subprocess.DEVNULL, check=True)
    times = json.loads(results.read_text())
    for show, own in without_blender().items():
        if whole := times.get(label := f"Blender: new head, {show}"):
            times[f"{label}: added to the API's time"] = [taken - own for taken in whole]
    return dict(sorted(times.items(), key=lambda row: list(times).index(row[0].partition(": added")[0])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=EXAMPLES, help="sketches to time")
    parser.add_argument("--photo", type=Path, required=True, help="a portrait, as the reference")
    parser.add_argument("--zip", type=Path, help="the built extension, to time the operator too")
    parser.add_argument(
        "--blender", type=Path, default=Path(".venv-blender-5.3/bin/python"), help="a Python that has bpy"
    )
    arguments = parser.parse_args()
    sketches = pictures_in(arguments.folder)
    sketches = sketches[:: -(-len(sketches) // MOST_SKETCHES)]
    passes = yardstick()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yardsticks = warm_times([passes] * 10)
        time.sleep(0.5)  # its threads spin for a while
        times = backend_times(sketches, read_picture(arguments.photo), scratch)
        yardsticks += warm_times([passes] * 10)
        commands, memory = command_times(sketches, arguments.photo, scratch)
        times |= commands
        if arguments.zip:
            times |= blender_times(arguments.blender, arguments.zip, scratch)
        unit = statistics.median(yardsticks + warm_times([passes] * 10))
    print(f"Y = {1000 * unit:.0f} ms on {os.cpu_count()} cores. Peak memory of a Gaussian head: {memory:.0f} MB.\n")
    print("| | Median, ms | Median, Y | 90th percentile, Y |\n|---|---|---|---|")
    for label, taken in times.items():
        middle, slow = np.percentile(taken, [50, 90])
        print(f"| {label} | {1000 * middle:.0f} | {middle / unit:.2f} | {slow / unit:.2f} |")


if __name__ == "__main__":
    main()
