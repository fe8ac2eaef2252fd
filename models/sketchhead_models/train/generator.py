"""Train the generator in the paper's three stages: coarse, fine, and editing."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from sketchhead.head.texels import SIZE
from sketchhead.look.generator import NO_FEATURES, OUTPUTS, UNSEEN, Conditions
from sketchhead_models.data.generator_samples import Pair, PairSampler, Subject
from sketchhead_models.data.scans import Skin
from sketchhead_models.networks.generator import COARSE, GAIN, Critic, Generated, Generator
from sketchhead_models.networks.resnet import ResNet
from sketchhead_models.train.loop import Run, train
from sketchhead_models.train.onnx_export import to_onnx

STAGES = {"coarse": 0.12, "fine": 0.7, "editing": 0.18}  # shares of the samples
LOSS_WEIGHTS = {"l1": 30, "colour": 20, "trust": 2, "coarse": 5, "perceptual": 3, "adversarial": 0.02, "critic": 0.3}
PATCH = 64  # texels across the part of each map that the perceptual and adversarial losses see


def _run(network: nn.Module, batch: Pair) -> Generated:
    conditions = Conditions(*batch[: len(Conditions._fields)])
    conditions = conditions._replace(maps=batch.maps.contiguous(memory_format=torch.channels_last))
    return network(*conditions, None if batch.mask.min() == 1 else batch.mask.chunk(2)[0])


@torch.no_grad()
def _preview(network: nn.Module, batch: Pair, path: Path) -> None:
    made = _run(network, batch)
    rows = [
        batch.maps[:, :3] + batch.maps[:, 3:6],
        batch.maps[:, 7:8] - 0.3,
        made.departure,
        batch.departure,
        0.6 * made.trust - 0.3,
    ]
    picture = torch.cat([torch.cat(list(row.expand(-1, 3, -1, -1)), 2) for row in rows], 1).flip(0).permute(1, 2, 0)
    cv2.imwrite(path, np.clip(128 + 350 * picture.cpu().numpy(), 0, 255).astype(np.uint8))


class _Losses:
    def __init__(self, network: Generator, device: torch.device) -> None:
        self.network, self.critic, self.eye = network, Critic().to(device), ResNet("resnet18")
        self.eye.load_imagenet()
        self.eye.to(device).eval().requires_grad_(False)

    @staticmethod
    def _coarse_error(coarse: Tensor, batch: Pair) -> Tensor:
        target, weight = (functional.adaptive_avg_pool2d(m, COARSE) for m in (batch.departure, batch.weight))
        return ((coarse - target).abs() * weight).mean()

    def coarse(self, batch: Pair) -> dict[str, Tensor]:
        stage = self.network.coarse
        maps, _ = stage((batch.sketch_features, batch.sketch_places), (batch.photo_features, batch.photo_places))
        return {"coarse": LOSS_WEIGHTS["l1"] * self._coarse_error(stage.colour(maps) / GAIN, batch)}

    def fine(self, batch: Pair) -> dict[str, Tensor]:
        made = _run(self.network, batch)
        error = (made.departure - batch.departure) * batch.weight
        top, left = np.random.randint((40, 50), (130, 140))
        fake, real, known = (
            m[..., top : top + PATCH, left : left + PATCH] for m in (made.departure, batch.departure, batch.weight)
        )
        fake, real = fake * known, real * known
        seen_fake, seen_real = (self.eye.low(-2 * patch.mean(1, keepdim=True)) for patch in (fake, real))
        fixed = {name: value.detach() for name, value in self.critic.named_parameters()}
        losses = {
            "l1": error.abs().mean(),
            "colour": functional.avg_pool2d(error - error.mean(1, keepdim=True), 8).abs().mean(),
            "trust": (made.trust - batch.trust).square().mean(),
            "coarse": self._coarse_error(made.coarse, batch),
            "perceptual": (seen_fake - seen_real).abs().mean() / (seen_real.abs().mean() + 1e-6) / 10,
            "adversarial": functional.softplus(-functional_call(self.critic, fixed, fake)).mean(),
            "critic": (
                functional.softplus(self.critic(fake.detach())) + functional.softplus(-self.critic(real))
            ).mean(),
        }
        return {name: LOSS_WEIGHTS[name] * loss for name, loss in losses.items()}


def train_generator(run: Run, network: Generator, subjects: list[Subject], harsh: list[Skin]) -> nn.Module:
    losses = _Losses(network, run.device)
    for number, (stage, share) in enumerate(STAGES.items()):

        def batches(seed: int, editing: bool = stage == "editing") -> Iterator[Pair]:
            return PairSampler(subjects, harsh, seed).batches(run.batch_size, editing)

        own = replace(run, folder=run.folder / stage, samples=int(share * run.samples), seed=run.seed + number)
        own = replace(own, relative_step=run.relative_step / 3) if stage == "editing" else own
        trained = train(
            own, network, losses.critic, batches, losses.coarse if stage == "coarse" else losses.fine, _preview
        )
    return trained


def generator_to_onnx(network: nn.Module) -> bytes:
    blank = np.zeros((SIZE, SIZE), np.float32)
    one = Conditions(np.array([blank] * 9), np.zeros(2), NO_FEATURES, UNSEEN, NO_FEATURES, UNSEEN)
    examples = {name: torch.tensor(np.array([value] * 2, np.float32)) for name, value in one._asdict().items()}
    return to_onnx(network, examples | {"mask": torch.ones(1, 1, SIZE, SIZE)}, OUTPUTS, free=[(0,)] * len(one) + [()])
