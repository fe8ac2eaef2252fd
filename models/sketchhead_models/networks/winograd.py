"""3 x 3 convolution by Winograd's F(4, 3), which takes a quarter of the multiplications.

Torch's CPU convolutions are direct, and are nearly all of a training step.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

TILE, PATCH = 4, 6
PIXELS_AT_ONCE = 4096
FEWEST_CHANNELS = 64  # with fewer, the transforms cost more than they save


def _transforms() -> tuple[Tensor, Tensor, Tensor]:
    """For patches (36, 36), kernels (36, 9) and results (16, 36), by polynomial interpolation."""
    nodes = torch.tensor([0, 1, -1, 2, -0.5], dtype=torch.float64)

    def evaluation(terms: int) -> Tensor:
        at_infinity = functional.one_hot(torch.tensor([terms - 1]))
        return torch.cat([torch.vander(nodes, terms, increasing=True), at_infinity])

    patches, kernels, results = torch.linalg.inv(evaluation(PATCH)).T, evaluation(3), evaluation(TILE).T
    a, b, c = (torch.kron(m.contiguous(), m.contiguous()).float() for m in (patches, kernels, results))
    return a, b, c


PATCHES, KERNELS, RESULTS = _transforms()


def _spectra(pictures: Tensor) -> Tensor:
    """(B, C, H, W) as transformed patches (36, N, C)."""
    padded = functional.pad(pictures.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
    patches = padded.unfold(1, PATCH, TILE).unfold(2, PATCH, TILE).permute(4, 5, 0, 1, 2, 3)
    return (PATCHES @ patches.reshape(PATCH**2, -1)).view(PATCH**2, -1, pictures.shape[1])


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pictures: Tensor, weight: Tensor) -> Tensor:
        batch, inputs, height, width = pictures.shape
        kernels = (KERNELS @ weight.permute(2, 3, 1, 0).reshape(9, -1)).view(PATCH**2, inputs, -1)
        spectra = _spectra(pictures)
        context.save_for_backward(spectra, kernels)
        tiles = (RESULTS @ (spectra @ kernels).flatten(1)).view(TILE, TILE, batch, height // TILE, width // TILE, -1)
        return tiles.permute(2, 3, 0, 4, 1, 5).reshape(batch, height, width, -1).permute(0, 3, 1, 2)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor]:
        spectra, kernels = context.saved_tensors
        batch, outputs, height, width = gradient.shape
        rows, columns, inputs = height // TILE, width // TILE, spectra.shape[2]
        tiles = gradient.permute(0, 2, 3, 1).reshape(batch, rows, TILE, columns, TILE, outputs)
        products = RESULTS.T @ tiles.permute(2, 4, 0, 1, 3, 5).reshape(TILE**2, -1)
        products = products.view(PATCH**2, -1, outputs)
        for_weight = (KERNELS.T @ (products.mT @ spectra).flatten(1)).view(3, 3, outputs, inputs).permute(2, 3, 0, 1)
        if not context.needs_input_grad[0]:
            return None, for_weight
        patches = (PATCHES.T @ (products @ kernels.mT).flatten(1)).view(PATCH, PATCH, batch, rows, columns, inputs)
        padded = patches.new_zeros(batch, rows + 1, TILE, columns + 1, TILE, inputs)
        patches = patches.permute(2, 3, 0, 4, 1, 5)
        # Each patch overlaps the next tile down and the next to the right by two pixels.
        padded[:, :-1, :, :-1] = patches[:, :, :TILE, :, :TILE]
        padded[:, 1:, :2, :-1] += patches[:, :, TILE:, :, :TILE]
        padded[:, :-1, :, 1:, :2] += patches[:, :, :TILE, :, TILE:]
        padded[:, 1:, :2, 1:, :2] += patches[:, :, TILE:, :, TILE:]
        padded = padded.view(batch, height + TILE, width + TILE, inputs)
        return padded[:, 1 : height + 1, 1 : width + 1].permute(0, 3, 1, 2), for_weight


class Conv2d(nn.Conv2d):
    """Takes the short cut while it trains in full precision on a CPU."""

    def forward(self, pictures: Tensor) -> Tensor:
        tiled = self.kernel_size == (3, 3) and self.stride == (1, 1) and not any(n % TILE for n in pictures.shape[2:])
        if (
            tiled
            and self.in_channels >= FEWEST_CHANNELS
            and self.training
            and pictures.is_cpu
            and not torch.is_autocast_enabled("cpu")
        ):
            # A few pictures at a time stay in the cache.
            chunks = pictures.split(max(1, PIXELS_AT_ONCE // pictures[0, 0].numel()))
            return torch.cat([_Convolution.apply(chunk, self.weight) for chunk in chunks])
        return super().forward(pictures)
