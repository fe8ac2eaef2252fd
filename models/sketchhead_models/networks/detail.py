"""The detail encoder: a small U-Net from a face's ink to the relief of its skin."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchhead_models.networks.encoder import convolution
from sketchhead_models.networks.resnet import Block


class Detail(NamedTuple):
    relief: Tensor  # (B, 1, H, W) millimetres, outwards
    code: Tensor  # (B, C, H/16, W/16) the paper's latent, kept spatial so that a scar stays where it was drawn


class DetailEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = (16, 32, 48, 64)
        self.stem = nn.Sequential(nn.PixelUnshuffle(2), convolution(8, widths[0], 3))
        self.down = nn.ModuleList(Block(a, b, 2) for a, b in pairwise(widths))
        self.context = Block(widths[-1], widths[-1], 1)
        self.narrow = nn.ModuleList(convolution(b, a, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList(convolution(width, width, 3) for width in widths[:-1])
        self.relief = nn.Conv2d(widths[0], 4, 3, padding=1)
        nn.init.zeros_(self.relief.weight)
        self.relief.bias = nn.Parameter(torch.zeros(4))

    def forward(self, ink: Tensor) -> Detail:
        """`ink` (B, 2, H, W) holds the drawing, and the lines of the head fitted to it."""
        skips = [self.stem(ink)]
        for block in self.down:
            skips.append(block(skips[-1]))
        features = code = self.context(skips.pop())
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            features = up(skips.pop() + functional.interpolate(narrow(features), scale_factor=2.0))
        return Detail(0.3 * functional.pixel_shuffle(self.relief(features), 2), code)
