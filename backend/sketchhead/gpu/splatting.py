"""Splatting through gsplat."""

import numpy as np
import torch
from gsplat import rasterization

from sketchhead.arrays import Array
from sketchhead.render.camera import NEAREST, Camera
from sketchhead.render.gaussians import BLUR
from sketchhead_export import Splats


def gsplat_arguments(splats: Splats, camera: Camera, device: str) -> dict[str, object]:
    def tensor(values: Array) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=device)

    # Its pixels have their centres at halves.
    (x, y), focal = np.add(camera.centre, 0.5), camera.focal
    return {
        "means": tensor(splats.positions), "quats": tensor(splats.wxyz), "scales": tensor(splats.sigmas),
        "opacities": tensor(splats.opacities), "colors": tensor(splats.colours),
        "viewmats": tensor(np.r_[camera.view_from_head, [[0, 0, 0, 1]]][None]),
        "Ks": tensor([[[focal, 0, x], [0, focal, y], [0, 0, 1]]]), "width": camera.width, "height": camera.height,
        "near_plane": NEAREST, "eps2d": BLUR, "camera_model": "pinhole" if camera.perspective else "ortho",
    }  # fmt: skip


def render_on_cuda(splats: Splats, camera: Camera) -> Array:
    """As `gaussians.render_plainly`, as a tensor. Splats that are on the card already are not copied."""
    colours, alphas, _ = rasterization(**gsplat_arguments(splats, camera, "cuda"), packed=False)
    return torch.cat([colours[0], alphas[0]], dim=2)
