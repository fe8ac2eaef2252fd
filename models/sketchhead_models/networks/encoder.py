"""The sketch encoder: one trunk that finds heads, reads their points and estimates their codes."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchhead.head import landmarks
from sketchhead.sketch.encoder import STRIDE
from sketchhead_models.networks.resnet import Block, ResNet
from sketchhead_models.networks.winograd import Conv2d

WIDTH, DEEP_WIDTH = 96, 160
SHAPE_CODES, EXPRESSIONS, ALBEDO_CODES, LIGHT_CODES = 48, 52, 12, 9
MIXING_BETA = 0.3


class Reading(NamedTuple):
    heads: Tensor  # (B, 5, H/8, W/8): logit, then the frame's offset, log size and roll
    regions: Tensor  # (B, 2, H/4, W/4): logits of bare skin, and of what covers it
    points: Tensor  # (B, 160, 2) pixels
    spread: Tensor  # (B, 160, 2) log of each coordinate's expected error
    attention: Tensor  # (B, 160, H/8 * W/8) log share of each cell
    shape: Tensor  # (B, 48)
    expression: Tensor  # (B, 52)
    rotation: Tensor  # (B, 2, 3) its first two rows
    camera: Tensor  # (B, 3): log scale and shift, against a first guess from the points
    albedo: Tensor  # (B, 12)
    light: Tensor  # (B, 9) spherical harmonics


def convolution(inputs: int, outputs: int, kernel: int) -> nn.Module:
    layer = Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _regressor(inputs: int, outputs: int) -> nn.Module:
    last = nn.Linear(256, outputs)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, 256), nn.SiLU(), last)


def mix_statistics(features: Tensor, others: Tensor) -> Tensor:
    """Give `features` (B, C, H, W) part of the channel means and spreads of one of `others`."""
    with torch.no_grad():
        (spread, mean), (other_spread, other_mean) = (
            torch.std_mean(maps, (2, 3), keepdim=True) for maps in (features, others)
        )
        partner = torch.randint(len(others), (len(features),))
        own = torch.distributions.Beta(MIXING_BETA, MIXING_BETA).sample((len(features), 1, 1, 1)).to(mean)
        gain = torch.lerp(other_spread[partner] + 0.05, spread + 0.05, own) / (spread + 0.05)
        shift = torch.lerp(other_mean[partner], mean, own) - gain * mean
    return torch.addcmul(shift, features, gain)


class PointReader(nn.Module):
    """Each point attends to the cells, then corrects its place from what it saw there."""

    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.Conv2d(WIDTH, landmarks.COUNT, 1)
        self.readout = nn.Parameter(torch.zeros(landmarks.COUNT, WIDTH, 4))
        self.bias = nn.Parameter(torch.tensor([0, 0, 2.0, 2.0]).repeat(landmarks.COUNT, 1))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Places, log spreads, log attention, and the features (B, 160, C) under each point."""
        rows, columns = (torch.arange(n, device=features.device) * STRIDE + 3.5 for n in features.shape[2:])
        cells = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=2).reshape(-1, 2)
        # Half precision would round places to half a pixel.
        with torch.autocast(features.device.type, enabled=False):
            log_attention = (2 * self.attention(features.float())).flatten(2).log_softmax(2)
            attention = log_attention.exp()
            seen = attention @ features.flatten(2).mT.float()
            extra = (seen.transpose(0, 1) @ self.readout).transpose(0, 1) * 0.3 + self.bias
            return attention @ cells + 4 * extra[..., :2], extra[..., 2:], log_attention, seen


class SketchEncoder(nn.Module):
    def __init__(self, backbone: str = "resnet18") -> None:
        super().__init__()
        self.trunk = ResNet(backbone)
        _, middle, high = self.trunk.widths
        self.deep = nn.Sequential(Block(high, DEEP_WIDTH, 2), Block(DEEP_WIDTH, DEEP_WIDTH, 1))
        self.from_high, self.at_high = convolution(high, DEEP_WIDTH, 1), convolution(DEEP_WIDTH, 128, 3)
        self.from_middle = convolution(middle, 128, 1)
        self.at_middle = convolution(128, WIDTH, 3)
        self.heads, self.regions = nn.Conv2d(WIDTH, 5, 1), nn.Conv2d(WIDTH, 8, 1)
        nn.init.zeros_(self.heads.weight)
        self.heads.bias = nn.Parameter(torch.tensor([-3.0, 0, 0, 0, 0]))
        self.points = PointReader()
        summary = DEEP_WIDTH + WIDTH + 2 * landmarks.COUNT
        self.shape_encoder = _regressor(summary, SHAPE_CODES)
        self.coarse_encoder = _regressor(summary, EXPRESSIONS + 6 + 3 + ALBEDO_CODES + LIGHT_CODES)

    def forward(self, ink: Tensor, styles: int = 0) -> Reading:
        """Read `ink` (B, 1, H, W). Its last `styles` pictures only lend their statistics."""
        low = self.trunk.low(ink)
        if styles:
            low, lent = low[:-styles], low[-styles:]
            half = len(low) // 2
            low = torch.cat([mix_statistics(low[:half], lent), low[half:]])
        middle = self.trunk.layer2(low)
        high = self.trunk.layer3(middle)
        deep = self.deep(high)
        features = self.at_high(self.from_high(high) + functional.interpolate(deep, scale_factor=2.0))
        features = self.at_middle(self.from_middle(middle) + functional.interpolate(features, scale_factor=2.0))
        points, spread, attention, seen = self.points(features)

        centred = (points - points[:, 27:68].mean(1, keepdim=True)).detach()
        layout = centred / (centred.square().mean((1, 2), keepdim=True).sqrt() + 1)
        summary = torch.cat([deep.mean((2, 3)), seen[:, 17:68].mean(1), layout.flatten(1)], dim=1)
        coarse = self.coarse_encoder(summary).float()
        expression, rotation, camera, albedo, light = coarse.split([EXPRESSIONS, 6, 3, ALBEDO_CODES, LIGHT_CODES], 1)
        return Reading(
            self.heads(features).float(), functional.pixel_shuffle(self.regions(features), 2).float(),
            points, spread, attention, self.shape_encoder(summary).float(), (expression - 3).sigmoid(),
            rotation.reshape(-1, 2, 3) + torch.eye(2, 3, device=ink.device), camera, albedo, light,
        )  # fmt: skip
