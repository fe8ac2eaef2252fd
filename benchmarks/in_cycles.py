"""Time Cycles on a head's splats, beside as many round ones. Runs in Blender 5.3's module: in_cycles.py ZIP FOLDER"""

import sys
import time
from pathlib import Path

import bpy
import numpy as np


def rendered(path: Path) -> float:
    bpy.context.scene.render.filepath, start = str(path), time.perf_counter()
    bpy.ops.render.render(write_still=True)
    return time.perf_counter() - start


def main() -> None:
    extension, folder = sys.argv[1], Path(sys.argv[2]).absolute()
    bpy.ops.extensions.package_install_files(filepath=extension, repo="user_default", enable_on_install=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.sketchhead.show, scene.sketchhead.placement = "SPLATS", "CURSOR"
    bpy.ops.sketchhead.new_sketch(example=True)
    bpy.ops.sketchhead.generate()
    cloud = bpy.context.active_object.children[0].data
    bpy.ops.object.camera_add(location=(0.35, -0.95, 0.135), rotation=(np.pi / 2, 0, 0.365))
    scene.camera, bpy.context.object.data.lens = bpy.context.object, 100
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.render.resolution_x = scene.render.resolution_y = 512
    ours, sigmas = rendered(folder / "splats.png"), np.empty((len(cloud.points), 3), np.float32)
    cloud.attributes["scale"].data.foreach_get("vector", sigmas.ravel())
    # Each round splat shows as much area as the one that it replaces.
    radii = np.sqrt(np.sort(sigmas, axis=1)[:, 1:].prod(1))
    cloud.attributes["scale"].data.foreach_set("vector", radii.repeat(3))
    cloud.update_tag()
    plain = rendered(folder / "round.png")
    print(f"{len(sigmas)} splats: {ours:.1f} s; as many round ones: {plain:.1f} s; ratio {ours / plain:.2f}")


if __name__ == "__main__":
    main()
