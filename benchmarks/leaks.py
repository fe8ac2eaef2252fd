"""Data blocks and resident memory over many generations. Run it in Blender's module, on Linux: leaks.py ZIP"""

import os
import sys
import tempfile
from pathlib import Path

GENERATIONS, ROUND, REPORTED = 500, 10, (10, 50, 100, 200, 300, 400, 500)


def megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 10**6


def main() -> None:
    # Blender chooses its profile as it is imported.
    import bpy

    from in_blender import PACKAGE, draw

    bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
    draw("CLAY")
    settings, backend = bpy.context.scene.sketchhead, sys.modules[PACKAGE].backend
    print("| Generations | Data blocks | Blender, MB | Worker, MB | Worker's files |\n|---|---|---|---|---|")
    for number in range(1, GENERATIONS + 1):
        # Each round updates the head as clay, and ends with skin and hair, then splats where Blender has them.
        settings.show = {ROUND - 1: "MESH", 0: "SPLATS"}.get(number % ROUND, "CLAY")
        settings.seed, settings.faithfulness = number, 0.5 + number % 7 / 20
        bpy.ops.sketchhead.generate()
        bpy.context.view_layer.update()
        if number in REPORTED:
            worker = backend.worker()
            counts = len(bpy.data.user_map()), megabytes(os.getpid()), megabytes(worker.process.pid)
            print("", number, *counts, len(list(worker.mailbox.iterdir())), "", sep=" | ", flush=True)
    backend.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as profile:
        os.environ["BLENDER_USER_RESOURCES"] = profile
        main()
