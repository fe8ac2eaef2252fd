"""The parser: a small U-Net that finds the edges of what DINOv2's features say is there."""

from itertools import pairwise
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from sketchhead.look import features
from sketchhead.look.parts import NAMES
from sketchhead_models.networks.encoder import convolution
from sketchhead_models.networks.resnet import Block


class Parsed(NamedTuple):
    logits: Tensor  # (B, 7, H/2, W/2)


class Parser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = (24, 40, 72, 72)
        self.stem = nn.Sequential(nn.PixelUnshuffle(4), convolution(64, 32, 1), convolution(32, widths[0], 3))
        self.down = nn.ModuleList(Block(a, b, 2) for a, b in pairwise(widths))
        self.meaning = nn.Sequential(
            nn.BatchNorm2d(features.WIDTH), nn.Dropout(0.15), convolution(features.WIDTH, 128, 1),
            convolution(128, widths[2], 1),
        )  # fmt: skip
        self.narrow = nn.ModuleList(convolution(b, a, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList(convolution(width, width, 3) for width in widths[:-1])
        self.logits = nn.Conv2d(widths[0], 4 * len(NAMES), 1)

    def forward(self, picture: Tensor, dino: Tensor) -> Parsed:
        skips = [self.stem(picture)]
        for number, block in enumerate(self.down):
            skips.append(block(skips[-1]) + self.meaning(dino) if number == 1 else block(skips[-1]))
        merged = skips.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            merged = up(skips.pop() + functional.interpolate(narrow(merged), scale_factor=2.0, mode="bilinear"))
        return Parsed(functional.pixel_shuffle(self.logits(merged), 2))
