"""Check the GPU backend against the CPU's results, and time it. It uses no network."""

import argparse
import statistics
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

import sketchhead
from long_batch import batch
from redrawing import EDITS
from sketchhead import device
from sketchhead.geometry import lengths
from sketchhead.render.lines import lines_of
from sketchhead.sketch.pictures import read_picture
from sketchhead.threads import cores

EXAMPLES = Path(__file__).parent.parent / "examples"
ACTING = {"jawOpen": 0.5, "eyeBlinkLeft": 1.0}, {"neck": (0.1, 0.4, 0)}
FARTHEST_MM, LEAST_PSNR = 1.0, 45
FILES_TO_A_CORE = 40


def milliseconds(action: Callable[[], object]) -> float:
    """The median of five runs, after one to warm up."""
    runs = []
    for _ in range(6):
        start = time.perf_counter()
        action()
        if device.current() == "cuda":
            torch.cuda.synchronize()
        runs.append(1000 * (time.perf_counter() - start))
    return statistics.median(runs[1:])


def rates(puppet: sketchhead.Puppet, camera: sketchhead.Camera) -> dict[str, float]:
    """Milliseconds. A batch's start is left out, by taking the difference between two lengths."""
    count, few = (400 if device.current() == "cuda" else 2), FILES_TO_A_CORE * cores()
    return {
        "Posed frame, 512 px, alone": milliseconds(partial(puppet.render, camera, *ACTING)),
        "Posed frame, 512 px, of many": milliseconds(lambda: deque(puppet.frames(camera, [ACTING] * count), 0)) / count,
        "Each further clay PLY of a batch": 1000 * (batch(5 * few)[0] - batch(few)[0]) / (4 * few),
    }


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
        # By the last of each of these, the work has been recorded and is being replayed.
        points = [sketchhead.reconstruct(own, look=look) for own in (page[:, ::-1], page[:, ::-1], page)][-1].landmarks
        faces.append(points - points.mean(0))
        puppet = sketchhead.Puppet(head)
        frames.append(device.to_numpy([*puppet.frames(camera, [({}, {})] * 3 + [ACTING])][-1]))
        actions: dict[str, Callable[[], object]] = {
            "Clay head": lambda: sketchhead.reconstruct(page, sketchhead.Options(detail=0), look=None),
            "Sketch and photo to Gaussian head": lambda: sketchhead.splats_of(sketchhead.reconstruct(page, look=look)),
            "Local edit": edit,
        }
        columns.append({label: milliseconds(action) for label, action in actions.items()} | rates(puppet, camera))
    print(f"\n| ms | cpu | {arguments.device} |\n|---|---|---|")
    for label in columns[0]:
        print(f"| {label} | {columns[0][label]:.2f} | {columns[1][label]:.2f} |")
    apart = 1000 * lengths(faces[0] - faces[1]).mean()
    psnr = -10 * np.log10(np.square(frames[0] - frames[1]).mean() + 1e-10)
    print(f"\nLandmarks differ by {apart:.2f} mm. The posed frames agree to {psnr:.0f} dB.")
    return int(not (apart < FARTHEST_MM and psnr > LEAST_PSNR))


if __name__ == "__main__":
    try:
        raise SystemExit(main())
    except sketchhead.SketchHeadError as error:
        raise SystemExit(str(error)) from error
