"""The part of speed.py that runs in Blender's module: in_blender.py ZIP RESULTS"""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np

STROKES = Path(__file__).parent.parent / "examples/old_man_strokes.json"


def draw(repeats: int) -> None:
    lines = json.loads(STROKES.read_text()) * repeats
    bpy.ops.object.grease_pencil_add(type="EMPTY")
    drawing = bpy.context.active_object.data.layers.new("Lines").frames.new(1).drawing
    drawing.add_strokes([len(line) for line in lines])
    drawing.attributes["position"].data.foreach_set(
        "vector", (np.concatenate(lines) @ [[1, 0, 0], [0, 0, -1]]).ravel() / 100
    )


def main() -> None:
    times = defaultdict(list)

    def timed(label: str, operator: Callable[[], object]) -> None:
        start = time.perf_counter()
        operator()
        times[f"Operator: {label}"].append(time.perf_counter() - start)

    bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
    for attempt in range(6):
        bpy.ops.wm.read_homefile(use_empty=True)
        draw(1)
        timed("new head" if attempt else "first, starting the backend", bpy.ops.sketchhead.generate)
        timed("update", bpy.ops.sketchhead.generate)
    timed("bake for sculpting", bpy.ops.sketchhead.bake_detail)
    bpy.ops.wm.read_homefile(use_empty=True)
    draw(150)
    timed("new head from 200,000 points", bpy.ops.sketchhead.generate)
    Path(sys.argv[2]).write_text(json.dumps(times))


if __name__ == "__main__":
    main()
