"""One interface to both splat renderers. Each is imported when it is used: Blender's zip has neither."""

from sketchhead import device
from sketchhead.arrays import Array
from sketchhead.render.camera import Camera
from sketchhead_export import Splats


def render_on_device(splats: Splats, camera: Camera) -> Array:
    """As `gaussians.render_plainly`. On CUDA the picture stays on the card."""
    if device.current() == "cuda":
        from sketchhead.gpu.splatting import render_on_cuda

        return render_on_cuda(splats, camera)
    from sketchhead.render.tiles import render_in_tiles

    return render_in_tiles(Splats(*map(device.to_numpy, vars(splats).values())), camera)


def render_splats(splats: Splats, camera: Camera) -> Array:
    return device.to_numpy(render_on_device(splats, camera))
