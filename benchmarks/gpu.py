"""Check the GPU backend against the CPU's results, and time it. It uses no network."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

import sketchhead
from redrawing import EDITS
from sketchhead import device
from sketchhead.geometry import lengths
from sketchhead.render.lines import lines_of
from sketchhead.sketch.pictures import read_picture

EXAMPLES = Path(__file__).parent.parent / "examples"
ACTING = {"jawOpen": 0.5, "eyeBlinkLeft": 1.0}, {"neck": (0.1, 0.4, 0)}
FARTHEST_MM, LEAST_PSNR = 1.0, 45


def milliseconds(action: Callable[[], object], repeats: int) -> float:
    """The median of five runs, after one to warm up."""
    runs = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(repeats):
            action()
        if device.current() == "cuda":
            torch.cuda.synchronize()
        runs.append(1000 * (time.perf_counter() - start) / repeats)
    return statistics.median(runs[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "torch"), default="cuda", help="torch rehearses on the CPU")
    arguments = parser.parse_args()
    sketchhead.use_device(arguments.device)  # so that it fails at once if it is going to
    sketchhead.use_device("cpu")
    page, head = read_picture(EXAMPLES / "woman.png"), sketchhead.reconstruct(EXAMPLES / "woman.png")
    sitter = sketchhead.reconstruct(EXAMPLES / "turned.png", look=sketchhead.Look(hair="bob"))
    look = sketchhead.Look(reference=sketchhead.render_head(sitter, sketchhead.camera_for(sitter, size=1024)))
    camera, side = sketchhead.camera_for(head), sketchhead.camera_for(head, 90)
    drawing = EDITS["longer nose"][2](head, side).drawing

    def edit() -> None:
        lines_of.cache_clear()
        sketchhead.edit(head, drawing, side)

    columns, faces, frames = [], [], []
    for name in ("cpu", arguments.device):
        print(f"Timing {sketchhead.use_device(name)} ...", flush=True)
        puppet, points = sketchhead.Puppet(head), sketchhead.reconstruct(page, look=look).landmarks
        faces.append(points - points.mean(0))
        frames.append(device.to_numpy(puppet.render(camera, *ACTING)))
        actions: dict[str, Callable[[], object]] = {
            "Clay head": lambda: sketchhead.reconstruct(page, sketchhead.Options(detail=0), look=None),
            "Sketch and photo to Gaussian head": lambda: sketchhead.splats_of(sketchhead.reconstruct(page, look=look)),
            "Local edit": edit,
        }
        posing = milliseconds(partial(puppet.render, camera, *ACTING), 200 if name == "cuda" else 1)
        columns.append(
            {label: milliseconds(action, 1) for label, action in actions.items()} | {"Posed frame, 512 px": posing}
        )
    print(f"\n| ms | cpu | {arguments.device} |\n|---|---|---|")
    for label in columns[0]:
        print(f"| {label} | {columns[0][label]:.1f} | {columns[1][label]:.1f} |")
    apart = 1000 * lengths(faces[0] - faces[1]).mean()
    psnr = -10 * np.log10(np.square(frames[0] - frames[1]).mean() + 1e-10)
    print(f"\nLandmarks differ by {apart:.2f} mm. The posed frames agree to {psnr:.0f} dB.")
    return int(not (apart < FARTHEST_MM and psnr > LEAST_PSNR))


if __name__ == "__main__":
    try:
        raise SystemExit(main())
    except sketchhead.SketchHeadError as error:
        raise SystemExit(str(error)) from error
