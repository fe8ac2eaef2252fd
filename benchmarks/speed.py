"""Time SketchHead against the yardstick Y, in one run."""

import argparse
import json
import os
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
from sketchhead.sketch.pictures import pictures_in, read_picture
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


def command(*words: object) -> tuple[float, float]:
    """Seconds and peak megabytes of one `sketchhead` process."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "sketchhead", *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    return time.perf_counter() - start, peak / 1e6


def backend_times(sketches: list[Path], scratch: Path) -> dict[str, list[float]]:
    pages = [read_picture(path) for path in sketches] * -(-30 // len(sketches))
    front, side = (read_picture(EXAMPLES / f"{name}.png") for name in ("old_man", "old_man_side"))
    large, head = cv2.resize(front, (4500, 5400)), sketchhead.reconstruct(front)
    small_on_large = cv2.copyMakeBorder(front, 3000, 1900, 900, 3200, cv2.BORDER_CONSTANT, value=255)
    cv2.rectangle(small_on_large, (50, 50), (4450, 5330), 0, 5)
    times = {
        "API: sketch to clay head": warm_times(partial(sketchhead.reconstruct, page, CLAY) for page in pages),
        "API: with wrinkles": warm_times(partial(sketchhead.reconstruct, page) for page in pages),
        "API: front and side, clay": warm_times([partial(sketchhead.reconstruct, front, CLAY, views=[side])] * 9),
        "API: 24 megapixels, clay": warm_times([partial(sketchhead.reconstruct, large, CLAY)] * 9),
        "API: small face on 24 megapixels, clay": warm_times(
            [partial(sketchhead.reconstruct, small_on_large, CLAY)] * 9
        ),
    }
    for kind in ("glb", "obj", "ply"):
        times[f"API: save {kind}"] = warm_times(
            [partial(sketchhead.save, head, scratch / f"head.{kind}", overwrite=True)] * 9
        )
    return times


def blender_times(python: Path, extension: Path, scratch: Path) -> dict[str, list[float]]:
    variables = os.environ | {"BLENDER_USER_RESOURCES": str(scratch / "blender")}
    script, results = Path(__file__).with_name("in_blender.py"), scratch / "blender.json"
    subprocess.run([python, script, extension, results], env=variables, stdout=subprocess.DEVNULL, check=True)
    return json.loads(results.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=EXAMPLES, help="sketches to time")
    parser.add_argument("--zip", type=Path, help="the built extension, to time the operator too")
    parser.add_argument("--blender", type=Path, default=Path(".venv-blender/bin/python"), help="a Python that has bpy")
    arguments = parser.parse_args()
    sketches = pictures_in(arguments.folder)
    sketches = sketches[:: -(-len(sketches) // MOST_SKETCHES)]
    passes = yardstick()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yardsticks = warm_times([passes] * 10)
        time.sleep(0.5)  # its threads spin for a while
        times = backend_times(sketches, scratch)
        to_ply = "-o", f"{scratch}/", "--format", "ply", "--clay", "--overwrite"
        cold = [command("mesh", EXAMPLES / "old_man.png", *to_ply)[0] for _ in range(3)]
        times["Command: cold, one clay PLY"] = cold
        times["Command: each further clay PLY"] = [
            (command("mesh", *sketches, *to_ply)[0] - min(cold)) / max(len(sketches) - 1, 1)
        ]
        memory = command("mesh", *sketches, "-o", f"{scratch}/", "--overwrite")[1]
        if arguments.zip:
            times |= blender_times(arguments.blender, arguments.zip, scratch)
        unit = statistics.median(yardsticks + warm_times([passes] * 10))
    print(f"Y = {1000 * unit:.0f} ms on {os.cpu_count()} cores. Peak memory of a batch to GLB: {memory:.0f} MB.\n")
    print("| | Median, ms | Median, Y | 90th percentile, Y |\n|---|---|---|---|")
    for label, taken in times.items():
        middle, slow = np.percentile(taken, [50, 90])
        print(f"| {label} | {1000 * middle:.0f} | {middle / unit:.2f} | {slow / unit:.2f} |")


if __name__ == "__main__":
    main()
