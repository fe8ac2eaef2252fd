"""SketchFaceGS's generator: two transformers and AdaIN, then a U-Net that steers a StyleGAN-type decoder."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import Delaunay
from torch import Tensor, nn
from torch.nn import functional

from sketchhead.look import features
from sketchhead.look.generator import query_uv
from sketchhead_models.networks.encoder import convolution
from sketchhead_models.networks.resnet import Block

WIDTH, HEADS, DEPTH, COARSE, LATENT = 32, 2, 2, 32, 64
WIDTHS = 24, 40, 56, 56  # of the U-Net, at 64, 32, 16 and 8 texels across
LAYERS = 48, 48, 32, 16, 8  # of the decoder, from 8 texels across to 128
GAIN = 8.0  # colours are small numbers


class Generated(NamedTuple):
    departure: Tensor  # (B, 3, S, S)
    trust: Tensor  # (B, 1, S, S)
    coarse: Tensor  # (B, 3, COARSE, COARSE) what the first stage alone makes of the colour


def _barycentric_matrix() -> Tensor:
    """(Q, COARSE ** 2), from the queries to a map."""
    uv = query_uv()
    mesh, centres = Delaunay(uv), (np.indices((COARSE, COARSE))[::-1].reshape(2, -1).T + 0.5) / COARSE
    centres = np.clip(centres * (1, -1) + (0, 1), uv.min(0) + 1e-6, uv.max(0) - 1e-6)
    triangle = mesh.find_simplex(centres)
    first_two = np.einsum("nij,nj->ni", mesh.transform[triangle, :2], centres - mesh.transform[triangle, 2])
    matrix = np.zeros((len(centres), len(uv)), np.float32)
    np.put_along_axis(matrix, mesh.simplices[triangle], np.c_[first_two, 1 - first_two.sum(1)], axis=1)
    return torch.tensor(matrix.T)


class _Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.ask = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH))
        self.offer, self.merge = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.think = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def forward(self, queries: Tensor, tokens: Tensor, bias: Tensor) -> Tensor:
        asked, keys, values = (
            part.unflatten(2, (HEADS, -1)).transpose(1, 2)
            for part in (self.ask(queries), *self.offer(tokens).chunk(2, 2))
        )
        attention = (asked * asked.shape[-1] ** -0.5 @ keys.mT + bias).softmax(-1)
        queries = queries + self.merge((attention @ values).transpose(1, 2).flatten(2))
        return queries + self.think(queries)


class _Transformer(nn.Module):
    """A query for each place on the template, and one for identity, attend to a picture's features."""

    cells: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.queries = nn.Parameter(0.3 * torch.randn(len(query_uv()) + 1, WIDTH))
        self.read = nn.Sequential(nn.Dropout(0.2), nn.Linear(features.WIDTH, WIDTH))
        self.layers = nn.ModuleList(_Attention() for _ in range(DEPTH))
        across = (torch.arange(features.GRID) + 0.5) * 2 / features.GRID - 1
        self.register_buffer("cells", torch.cartesian_prod(across, across).flip(1))

    def forward(self, dino: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        # One head looks near where the fit puts each query, and the other looks more widely.
        nearness = functional.pad(places.clamp(-1, 1), (0, 0, 0, 1)) @ self.cells.T - self.cells.square().sum(1) / 2
        bias = torch.stack([80 * nearness, 8 * nearness], dim=1)
        tokens, queries = self.read(dino.flatten(2).mT), self.queries.expand(dino.shape[0], -1, -1)
        for layer in self.layers:
            queries = layer(queries, tokens, bias)
        return queries[:, :-1], queries[:, -1]


class _Coarse(nn.Module):
    to_map: Tensor

    def __init__(self, align: bool) -> None:
        super().__init__()
        self.align, self.geometry, self.appearance = align, _Transformer(), _Transformer()
        self.register_buffer("to_map", _barycentric_matrix())
        self.style, self.colour = nn.Conv2d(WIDTH, 2 * WIDTH, 1), nn.Conv2d(2 * WIDTH, 3, 1)

    def forward(self, sketch: tuple[Tensor, Tensor], photo: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        (shape, shape_id), (look, look_id) = self.geometry(*sketch), self.appearance(*photo)
        shape, look = ((part.mT @ self.to_map).unflatten(2, (COARSE, COARSE)) for part in (shape, look))
        if self.align:
            scale, shift = self.style(look).chunk(2, 1)
            centred = shape - shape.mean((2, 3), keepdim=True)
            look = centred * (centred.square().mean((2, 3), keepdim=True) + 1e-4).rsqrt() * (1 + scale) + shift
        return torch.cat([look, shape], 1), torch.cat([shape_id, look_id], 1)


class _Layer(nn.Module):
    """A modulated and demodulated convolution, then a scale and shift for each texel."""

    def __init__(self, inputs: int, outputs: int, steering: int) -> None:
        super().__init__()
        self.style, self.convolve = nn.Linear(LATENT, inputs), nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.steer = nn.Conv2d(steering, 2 * outputs, 1)

    def forward(self, maps: Tensor, latent: Tensor, steering: Tensor) -> Tensor:
        style = 1 + 0.3 * self.style(latent)
        gain = (style.square() @ self.convolve.weight.square().sum((2, 3)).T + 1e-6).rsqrt()
        scale, shift = self.steer(steering).chunk(2, 1)
        made = self.convolve(maps * style[..., None, None]) * gain[..., None, None]
        return functional.leaky_relu(made * 2 * scale.sigmoid() + shift, 0.2)


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0, mode="bilinear")


class Generator(nn.Module):
    def __init__(self, align: bool = True) -> None:
        super().__init__()
        self.coarse = _Coarse(align)
        self.near = nn.Sequential(nn.Conv2d(9, 12, 2, 2, bias=False), nn.BatchNorm2d(12), nn.ReLU())
        self.stem = nn.Sequential(nn.Conv2d(12, WIDTHS[0], 3, 2, 1, bias=False), nn.BatchNorm2d(WIDTHS[0]), nn.ReLU())
        self.place = nn.Parameter(torch.zeros(1, WIDTHS[0], 64, 64))
        self.down = nn.ModuleList(Block(a, b, 2) for a, b in pairwise(WIDTHS))
        self.enter = convolution(2 * WIDTH, WIDTHS[1], 1)
        self.narrow = nn.ModuleList(convolution(b, a, 1) for a, b in pairwise(WIDTHS))
        self.mapping = nn.Sequential(
            nn.Linear(WIDTHS[-1] + 2 * WIDTH + 2, LATENT), nn.SiLU(), nn.Linear(LATENT, LATENT)
        )
        self.start = nn.Parameter(torch.randn(1, LAYERS[0], 8, 8))
        sizes = zip((LAYERS[0], *LAYERS), LAYERS, (*WIDTHS[::-1], 12), strict=False)
        self.layers = nn.ModuleList(_Layer(*size) for size in sizes)
        # Colour, trust in the reference's narrow colour, a share of its broad colour, and the depth of marks.
        self.paint = nn.Conv2d(LAYERS[-1], 6, 1)
        self.mark_colour = nn.Parameter(torch.full((3, 1, 1), -0.3))
        nn.init.zeros_(self.paint.weight)

    def _steering(self, maps: Tensor, coarse: Tensor) -> list[Tensor]:
        """The U-Net's pyramid, from the smallest map up."""
        near = self.near(maps * torch.tensor([GAIN] * 6 + [1, 2, 2], device=maps.device)[:, None, None])
        skips = [self.stem(near) + self.place]
        for number, block in enumerate(self.down):
            skips.append(block(skips[-1]) if number else block(skips[-1]) + self.enter(coarse))
        pyramid = [skips.pop()]
        for narrow in reversed(self.narrow):
            pyramid.append(skips.pop() + _doubled(narrow(pyramid[-1])))
        return [*pyramid, near]

    def forward(
        self, maps: Tensor, tone: Tensor, sketch_features: Tensor, sketch_places: Tensor,
        photo_features: Tensor, photo_places: Tensor, mask: Tensor | None = None,
    ) -> Generated:  # fmt: skip
        """With N masks, the batch is N heads and then, if it is longer, an edit of each."""

        def fused(layer: Tensor) -> Tensor:
            if mask is None:
                return layer
            versions = layer.unflatten(0, (-1, mask.shape[0]))
            share = functional.avg_pool2d(mask, mask.shape[2] // layer.shape[2])
            return (versions[:1] + share * (versions - versions[:1])).flatten(0, 1)

        coarse, identities = self.coarse((sketch_features, sketch_places), (photo_features, photo_places))
        pyramid = self._steering(maps, coarse)
        latent = self.mapping(torch.cat([pyramid[0].mean((2, 3)), identities, tone], 1))
        made = self.start.expand(maps.shape[0], -1, -1, -1)
        for number, (layer, steering) in enumerate(zip(self.layers, pyramid, strict=True)):
            made = fused(layer(_doubled(made) if number else made, latent, steering))
        colour, trust, share, depth = _doubled(self.paint(made)).split([3, 1, 1, 1], 1)
        broad, narrow, known, _, marks = maps.split([3, 3, 1, 1, 1], 1)
        trust = trust.sigmoid()
        # Trust is taught directly. Taught through the colour, it would fade wherever two views misalign.
        departure = (
            colour / GAIN + (0.7 + share) * broad + trust.detach() * narrow + (1 + depth) * marks * self.mark_colour
        )
        return Generated(fused(departure), fused(trust * known), self.coarse.colour(coarse) / GAIN)


class Critic(nn.Module):
    """Tells patches of real skin from generated ones."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise((3, 16, 32, 48)):
            layers += [nn.Conv2d(inputs, outputs, 4, 2, 1), nn.LeakyReLU(0.2)]
        self.layers = nn.Sequential(*layers, nn.Conv2d(48, 1, 1))

    def forward(self, patches: Tensor) -> Tensor:
        return self.layers(GAIN * patches)


class WithoutFineStage(nn.Module):
    """The paper's ablation: the coarse stage's own colour, and none of the reference's detail."""

    def __init__(self, whole: nn.Module) -> None:
        super().__init__()
        self.whole = whole

    def forward(self, *conditions: Tensor) -> Generated:
        made = self.whole(*conditions)
        colour = functional.interpolate(made.coarse, made.trust.shape[2:], mode="bilinear")
        return Generated(colour, 0 * made.trust, made.coarse)
