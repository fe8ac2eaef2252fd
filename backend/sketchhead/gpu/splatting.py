"""Splatting through gsplat."""

from collections.abc import Sequence

import numpy as np
import torch
from gsplat import rasterization

from sketchhead.arrays import Array
from sketchhead.render.camera import NEAREST, Camera
from sketchhead.render.gaussians import BLUR
from sketchhead_export import Splats

NAMES = {"means": "positions", "quats": "wxyz", "scales": "sigmas", "opacities": "opacities", "colors": "colours"}


def gsplat_arguments(frames: Sequence[Splats], camera: Camera, device: str) -> dict[str, object]:
    """A batch of scenes, with one camera each."""

    def batch(values: Sequence[Array]) -> torch.Tensor:
        return torch.stack([torch.as_tensor(own, dtype=torch.float32, device=device) for own in values])

    # Its pixels have their centres at halves.
    (x, y), focal, each = np.add(camera.centre, 0.5), camera.focal, (len(frames), 1, 1, 1)
    return {theirs: batch([getattr(splats, ours) for splats in frames]) for theirs, ours in NAMES.items()} | {
        "viewmats": batch([np.r_[camera.view_from_head, [[0, 0, 0, 1]]]]).repeat(each),
        "Ks": batch([[[focal, 0, x], [0, focal, y], [0, 0, 1]]]).repeat(each),
        "width": camera.width, "height": camera.height, "near_plane": NEAREST, "eps2d": BLUR,
        "camera_model": "pinhole" if camera.perspective else "ortho", "packed": False,
    }  # fmt: skip


def render_on_cuda(frames: Sequence[Splats], camera: Camera, device: str = "cuda") -> Array:
    """Pictures (F, H, W, 4), each as from `gaussians.render_plainly`."""
    colours, alphas, _ = rasterization(**gsplat_arguments(frames, camera, device))
    return torch.cat([colours[:, 0], alphas[:, 0]], dim=3)
