"""Time and peak memory of a clay head, from the usual input up to the limits and past them. Linux and macOS."""

import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from sketchhead.sketch.pictures import MOST_PIXELS
from sketchhead.sketch.strokes import MOST_POINTS, Strokes
from sketchhead.worker.__main__ import answer
from sketchhead.worker.message import write_message

EXAMPLES = Path(__file__).parent.parent / "examples"
PIXELS = (2_000_000, 20_000_000, MOST_PIXELS, MOST_PIXELS * 101 // 100)
POINTS = (20_000, 200_000, 1_000_000, MOST_POINTS, MOST_POINTS + 100)
PICTURES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "grey.png": lambda grey: grey,
    "colour.jpg": lambda grey: grey.convert("RGB"),
    "transparent.png": lambda grey: Image.merge("RGBA", [Image.new("L", grey.size)] * 3 + [ImageOps.invert(grey)]),
    "16-bit.tif": lambda grey: Image.fromarray(np.asarray(grey) * np.uint16(257)),
}


def write_request(path: Path, sketch: dict[str, str], arrays: dict[str, Any]) -> None:
    write_message(path, {"do": "generate", "sketches": [sketch], "options": {}, "look": None, "show": "mesh"}, arrays)


def ask_for_picture(request: Path, name: str, pixels: int) -> None:
    grey, path = Image.open(EXAMPLES / "old_man.png").convert("L"), request.with_name(name)
    size = np.array(grey.size) * np.sqrt(pixels / (grey.width * grey.height))
    PICTURES[name](grey.resize(size.astype(int).tolist(), Image.Resampling.BILINEAR)).save(path, compress_level=1)
    write_request(request, {"path": str(path)}, {})


def ask_for_strokes(request: Path, length: int, points: int) -> None:
    """The example, gone over again and again in strokes of `length` points."""
    lines = json.loads((EXAMPLES / "old_man_strokes.json").read_text())
    spans = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in lines])
    count, along = points // length, np.linspace(0, 1, length)
    strokes = Strokes(
        (np.c_[1 - along, along] @ np.resize(spans, (count, 2, 2))).reshape(-1, 2), np.arange(count + 1) * length,
        np.ones(count), np.ones(count), np.zeros((count, 3)), np.zeros((count, 4)),
    )  # fmt: skip
    write_request(request, {}, {f"0.{name}": values for name, values in vars(strokes).items()})


def measure(request: Path) -> str:
    """As the worker answers it, once warm."""
    usual = request.with_name("usual")
    write_request(usual, {"path": str(EXAMPLES / "old_man.png")}, {})
    answer(usual)
    start = time.perf_counter()
    outcome = answer(request)[0].get("error", "a head")
    taken, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{taken:.2f} | {peak * (1 if sys.platform == 'darwin' else 1024) / 1e6:,.0f} | {outcome}"


def main() -> None:
    print("| Input | Seconds | Peak MB | Result |\n|---|---|---|---|")
    # A new process for each step, so that each has a peak of its own.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        request = Path(folder, "request")

        def row(label: str, ask: Callable[..., None], *arguments: object) -> None:
            pool.submit(ask, request, *arguments).result()
            print(f"| {label} | {pool.submit(measure, request).result()} |", flush=True)

        for name in PICTURES:
            for pixels in PIXELS:
                row(f"{name}, {pixels // 10**6} megapixels", ask_for_picture, name, pixels)
        for length in (20, 2):
            for points in POINTS:
                row(f"{points:,} points, {length} to a stroke", ask_for_strokes, length, points)


if __name__ == "__main__":
    main()
