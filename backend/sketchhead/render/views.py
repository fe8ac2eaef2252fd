"""Pictures of a head from any side."""

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import TooLargeError
from sketchhead.head.head import Head
from sketchhead.render.camera import Camera
from sketchhead.render.lines import lines_of
from sketchhead.render.shaded import render_shaded
from sketchhead.render.splatting import render_splats
from sketchhead.splat.build import splats_of
from sketchhead.threads import one_blas_thread

STYLES = ("splat", "clay", "lines")
SIZE, SMALLEST, LARGEST = 512, 16, 4096


def camera_for(head: Head, yaw: float = 0, pitch: float = 0, size: int = SIZE) -> Camera:
    """The one camera that rendering and editing share. Edits do not move it."""
    if not (np.isfinite(yaw) and np.isfinite(pitch)):
        raise ValueError("Yaw and pitch are degrees.")
    if not SMALLEST <= size <= LARGEST:
        raise TooLargeError(f"A picture is from {SMALLEST} to {LARGEST} pixels across, not {size}.")
    return Camera.orbiting(head.framing[:3], float(head.framing[3]), yaw, pitch, size)


def on_background(picture: Array, background: float | None) -> Array:
    """A renderer's picture as RGB bytes on a grey from 0 to 1, or as RGBA on none."""
    colour, alpha = picture[..., :3], picture[..., 3:]
    flat = (
        np.dstack([colour / np.maximum(alpha, 1e-4), alpha])
        if background is None
        else colour + background * (1 - alpha)
    )
    return cv2.convertScaleAbs(flat, alpha=255)


@one_blas_thread
def render_head(head: Head, camera: Camera, style: str = "splat", *, transparent: bool = False) -> Array:
    """RGB bytes on white; grey for `lines`. Only splats can be `transparent`, as RGBA."""
    if style == "splat":
        return on_background(render_splats(splats_of(head), camera), None if transparent else 1)
    if style == "lines":
        return lines_of(head, camera).drawn(max(camera.width, camera.height))
    if style != "clay":
        raise ValueError(f"The style is one of {', '.join(STYLES)}, not {style!r}.")
    pixels = camera.project(head.vertices)
    scale = float(camera.magnification(-pixels[:, 2]).mean())
    relief = None if head.displacement is None else head.displacement * scale
    return render_shaded(head.model, pixels * (1, 1, scale), max(camera.width, camera.height), relief)[
        : camera.height, : camera.width
    ]
