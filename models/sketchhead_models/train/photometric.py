"""Sketch-1-to-3's photometric loss: rasterise without gradients, then interpolate and shade."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchhead.head.model import HeadModel
from sketchhead.render.raster import rasterise
from sketchhead_models.networks.encoder import ALBEDO_CODES

SIZE = 48  # pixels across the rendering


def harmonics(normals: Tensor) -> Tensor:
    """The first nine spherical harmonics (..., 9), less their constant factors."""
    x, y, z = normals.unbind(-1)
    return torch.stack([torch.ones_like(x), x, y, z, x * y, x * z, y * z, x * x - y * y, 3 * z * z - 1], -1)


class Photometric(nn.Module):
    """Holds the albedo model, which is learned with the encoder: sketches have no colour to give."""

    triangles: Tensor
    patterns: Tensor

    def __init__(self, model: HeadModel) -> None:
        super().__init__()
        smooth = model.warps[:, 0, :30] / np.abs(model.warps[:, 0, :30]).max(0)
        lids = model.regions["left_lid_hug"] + model.regions["right_lid_hug"]
        patterns = np.c_[smooth, model.regions["lips"], lids]
        self.register_buffer("patterns", torch.tensor(patterns, dtype=torch.float32), persistent=False)
        self.register_buffer("triangles", torch.tensor(model.outer_triangles).long(), persistent=False)
        self.albedo = nn.Linear(ALBEDO_CODES, patterns.shape[1])

    def forward(self, pixels: Tensor, albedo: Tensor, light: Tensor, ink: Tensor, mask: Tensor) -> Tensor:
        """The mean error within `mask` (1, h, w) of one head at `pixels` (V, 3) over `ink` (1, S, S)."""
        scaled = (pixels + 0.5) * SIZE / ink.shape[-1] - 0.5
        raster = rasterise(scaled.detach().cpu().numpy(), self.triangles.cpu().numpy(), SIZE, SIZE)
        covered = raster.triangle >= 0
        if not covered.any():
            return pixels.sum() * 0
        corners = self.triangles[torch.as_tensor(raster.triangle[covered]).long()]
        weights = torch.as_tensor(raster.weights[covered]).to(pixels)[..., None]
        a, b, c = scaled[corners].unbind(1)
        normals = functional.normalize(torch.linalg.cross(c - a, b - a), dim=1, eps=1e-6)
        tone = 0.8 + 0.1 * (self.patterns[corners] * weights).sum(1) @ self.albedo(albedo)
        rendered = tone * (1 + 0.3 * harmonics(normals) @ light)
        places = ((scaled[corners] * weights).sum(1)[None, None, :, :2] + 0.5) * 2 / SIZE - 1
        drawn, within = (
            functional.grid_sample(picture[None], at, align_corners=False).flatten()
            for picture, at in ((1 - functional.avg_pool2d(ink, 2), places), (mask, places.detach()))
        )
        return (within * (rendered - drawn).abs()).sum() / (within.sum() + 1)
