"""One interface to both splat renderers. Each is imported when it is used: Blender's zip has neither."""

from collections.abc import Iterable, Sequence

from sketchhead import device
from sketchhead.arrays import Array
from sketchhead.render.camera import Camera
from sketchhead_export import Splats


def render_on_device(frames: Sequence[Splats], camera: Camera) -> Iterable[Array]:
    """As `gaussians.render_plainly`, for frames with as many splats each. On CUDA the pictures stay on the card."""
    if device.current() == "cuda":
        from sketchhead.gpu.splatting import render_on_cuda

        return render_on_cuda(frames, camera)
    from sketchhead.render.tiles import render_in_tiles

    return (render_in_tiles(Splats(*map(device.to_numpy, vars(own).values())), camera) for own in frames)


def render_splats(splats: Splats, camera: Camera) -> Array:
    (picture,) = render_on_device([splats], camera)
    return device.to_numpy(picture)
