"""Orthogonalised momentum (Muon) for the hidden convolutions, and AdamW for the rest."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


def _orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values brought near one, by Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if tall else matrix
    wide = wide / (wide.norm() + 1e-12)
    # The steps act on the small Gram matrix, and touch the wide one once.
    gram = wide @ wide.T
    unit = total = torch.eye(len(gram), device=gram.device)
    for _ in range(4):
        factor = 3.4445 * unit - 4.775 * gram + 2.0315 * gram @ gram
        total, gram = factor @ total, factor @ gram @ factor
    return (total @ wide).T if tall else total @ wide


class Muon(torch.optim.Optimizer):
    """Torch's own takes matrices only, and works in bfloat16, which many CPUs emulate slowly."""

    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.1)
                update = _orthogonalised(weight.grad.lerp(momentum, 0.9).flatten(1))
                # Normalisation follows each of these layers, so only the relative step matters.
                size = weight.norm()
                weight -= update.view_as(weight) * (group["lr"] * size / (update.norm() + 1e-12))
                weight *= size / weight.norm()


def optimisers(*modules: nn.Module, relative_step: float, rate: float = 2e-3) -> list[torch.optim.Optimizer]:
    layers = [layer for module in modules for layer in module.modules()]
    hidden = {layer.weight: None for layer in layers if isinstance(layer, nn.Conv2d) and layer.bias is None}
    others = [p for module in modules for p in module.parameters() if p.requires_grad and p not in hidden]
    return [
        Muon(list(hidden), relative_step),
        torch.optim.AdamW(others, rate, (0.9, 0.98), weight_decay=0.01, fused=True),
    ]
