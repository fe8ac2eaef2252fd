"""What the sketch encoder is trained to lower: Sketch-1-to-3's losses, and direct supervision."""

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchhead.fit.basis import PointBasis, rows_in_view
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel
from sketchhead.rotation import from_two_rows
from sketchhead.sketch.frame import CROP_SIZE
from sketchhead_models.data.samples import Sample
from sketchhead_models.networks.encoder import Reading
from sketchhead_models.train.photometric import Photometric

# The first six are the paper's, with its weights.
WEIGHTS = {
    "landmarks": 1.0, "eye_pairs": 10.0, "mouth_pairs": 5.0, "contour_pairs": 10.0,
    "photometric": 0.2, "regularisation": 1e-5,
    "points": 1.0, "attention": 0.7, "heads": 0.15, "frames": 1.0, "regions": 0.6, "rotation": 1.5, "codes": 0.6,
}  # fmt: skip
PAIRS = {
    "eye_pairs": landmarks.EYE_PAIRS,
    "mouth_pairs": landmarks.MOUTH_PAIRS,
    "contour_pairs": tuple((left, 16 - left) for left in range(8)),
}
RENDERED_PER_BATCH = 2


def landmark_weights() -> Tensor:
    weights = torch.ones(68)
    weights[[31, 35, 48, 54]] = 1.5
    weights[landmarks.JAW] = weights[landmarks.INNER_LIPS] = 3
    return weights


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = weights.expand_as(values)
    return (values * weights).sum() / (weights.sum() + 1e-3)


def _direct(reading: Reading, truth: Sample) -> dict[str, Tensor]:
    importance = torch.ones_like(truth.trust[0])
    importance[landmarks.SPREAD] = 0.35
    spread = reading.spread.clamp(-2, 4)
    # A Laplace likelihood; the second factor keeps hard drawings from being given up on.
    likelihood = ((reading.points - truth.points).abs() / spread.exp() + spread) * (spread.detach() * 0.3).exp()
    found, nearness = reading.heads[:, 0], truth.heads[:, 0]
    focus = (found.sigmoid() - nearness).abs() + 0.05
    regions = functional.binary_cross_entropy_with_logits(reading.regions, truth.regions[:, :2], reduction="none")
    posed = truth.trust.amax(1) * torch.where(truth.trust[:, landmarks.SPREAD].any(1), 1, 0.4)
    exact = truth.exact[:, None]
    cells = reading.attention.reshape(-1, 1, *found.shape[1:])
    places = ((truth.points + 0.5) * 2 / CROP_SIZE - 1).reshape(-1, 1, 1, 2)
    attended = functional.grid_sample(cells, places, padding_mode="border", align_corners=False)
    return {
        "points": _mean(likelihood, (truth.trust * importance)[..., None]),
        "attention": -_mean(attended.reshape(truth.trust.shape), truth.trust * importance),
        "heads": (focus * functional.binary_cross_entropy_with_logits(found, nearness, reduction="none"))
        .sum((1, 2))
        .mean(),
        "frames": _mean((reading.heads[:, 1:] - truth.heads[:, 1:]).abs(), nearness[:, None] ** 2),
        "regions": _mean(regions, truth.regions[:, 2:]),
        "rotation": _mean((reading.rotation - truth.rotation[:, :2]).abs(), posed[:, None, None]),
        "codes": _mean((reading.shape - truth.shape).square(), exact)
        + 10 * _mean((reading.expression - truth.expression).square(), exact),
    }


class Losses(nn.Module):
    def __init__(self, model: HeadModel, device: torch.device, without: Collection[str] = ()) -> None:
        super().__init__()

        def place(array: np.ndarray) -> Tensor:
            return torch.tensor(array, dtype=torch.float32, device=device)

        self.flame, self.basis = model.flame.map(place), PointBasis.of(model).map(place)
        self.photometric = Photometric(model).to(device)
        self.weights = {name: weight for name, weight in WEIGHTS.items() if name not in without}

    def forward(self, reading: Reading, truth: Sample) -> dict[str, Tensor]:
        """Each loss, already weighted."""
        losses = _direct(reading, truth) | self._through_the_model(reading, truth)
        return {name: weight * losses[name] for name, weight in self.weights.items()}

    def _through_the_model(self, reading: Reading, truth: Sample) -> dict[str, Tensor]:
        shape = functional.pad(reading.shape, (0, len(self.flame.identity) - reading.shape.shape[1]))
        rows = self.basis.decode(torch.cat([shape, reading.expression], 1))
        rotation = from_two_rows(reading.rotation)
        points = rows.take_along_dim(rows_in_view(rows.detach(), rotation.detach())[:, :68, None], 1)
        turn = rotation.mT * rotation.new_tensor([1, -1, 1])
        turned, read = points @ turn, reading.points[:, :68].detach()
        middle = turned.mean(1, keepdim=True)
        scale = (read.var(1).sum(1) / turned[..., :2].var(1).sum(1)).sqrt() * (0.1 * reading.camera[:, 0]).exp()
        shift = functional.pad(read.mean(1) + reading.camera[:, 1:], (0, 1))[:, None] - scale[:, None, None] * middle
        # The paper measures in a picture that runs from -1 to 1.
        errors = ((scale[:, None, None] * turned + shift)[..., :2] - truth.points[:, :68]) * 2 / CROP_SIZE
        trust = truth.trust[:, :68, None]
        codes = torch.cat([reading.shape, reading.expression, reading.albedo, reading.light], 1)
        losses = {
            "landmarks": _mean(errors.abs() * landmark_weights().to(errors)[:, None], trust),
            "regularisation": codes.square().sum(1).mean(),
            "photometric": errors.new_zeros(()),
        }
        for name, pairs in PAIRS.items():
            first, second = (list(ends) for ends in zip(*pairs, strict=True))
            losses[name] = _mean((errors[:, first] - errors[:, second]).abs(), trust[:, first] * trust[:, second])
        chosen = truth.shaded.nonzero()[:RENDERED_PER_BATCH, 0]
        if "photometric" in self.weights and len(chosen):
            heads = self.flame.decode(shape[chosen], reading.expression[chosen])
            for head, n in zip(heads, chosen, strict=True):
                pixels = scale[n] * head @ turn[n] + shift[n]
                skin = truth.regions[n, :1] + 0.5 * (1 - truth.regions[n, 2:])
                error = self.photometric(pixels, reading.albedo[n], reading.light[n], truth.ink[n], skin)
                losses["photometric"] = losses["photometric"] + error / len(chosen)
        return losses
