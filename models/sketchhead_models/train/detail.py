"""Train the detail encoder: the second of Sketch-1-to-3's two stages."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from sketchhead.arrays import Array
from sketchhead.detail.relief import SIZE, face_frame, guide
from sketchhead.head import landmarks
from sketchhead.head.model import default_model
from sketchhead.sketch import gctd
from sketchhead.sketch.frame import Frame, invert, resample, transform
from sketchhead_models.data.page import BARE, Page
from sketchhead_models.networks.detail import DetailEncoder
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.drawing import draw_head
from sketchhead_models.synth.filters import weather
from sketchhead_models.train.loop import Run, train
from sketchhead_models.train.losses import WEIGHTS

REUSES = 3  # crops from each drawn page


class DetailSample(NamedTuple):
    ink: Array  # (2, S, S)
    relief: Array  # (1, S, S)
    bare: Array  # (1, S, S)


def _crop(page: Page, dice: Dice) -> DetailSample:
    assert page.face is not None and page.relief is not None
    # The fit that gives the guide is a little off, and so is its frame.
    points = page.face.points + dice.normal(landmarks.COUNT, 2) * dice.uniform(0.3, 1.2) + dice.normal(2) * 0.6
    frame = face_frame(points, dice.gauss(0, 0.05))
    page_from_crop = Frame(frame.centre, frame.size * dice.scale(0.93, 1.08), frame.roll).page_from_crop(SIZE)
    ink = gctd.enhance(weather(resample(page.grey, page_from_crop, SIZE, SIZE, 255), dice))
    layers = (page.relief, (page.regions == BARE).astype(np.float32))
    relief, bare = (
        cv2.warpAffine(layer, page_from_crop, (SIZE, SIZE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        for layer in layers
    )
    sample = np.stack([ink, guide(transform(invert(page_from_crop), points))]), relief[None], bare[None]
    step = dice.sign()
    return DetailSample(*(layer[..., ::step] for layer in sample))


def _batches(size: int, seed: int) -> Iterator[DetailSample]:
    dice, model = Dice(seed), default_model()
    recent: list[Page] = []
    while True:
        fresh = size if len(recent) < 100 else -(-size // REUSES)
        recent = recent[-600:] + [draw_head(model, dice, creased=0.75) for _ in range(fresh)]
        yield DetailSample(*map(np.stack, zip(*(_crop(page, dice) for page in dice.sample(recent, size)), strict=True)))


def _losses(network: nn.Module, batch: DetailSample) -> dict[str, Tensor]:
    relief, code = network(batch.ink.contiguous(memory_format=torch.channels_last))
    error = relief - batch.relief
    # A crease shades as much as it lies below the skin round it, and so should the ink.
    shading, drawn = (picture - functional.avg_pool2d(picture, 5, 1, 2) for picture in (-relief, batch.ink[:, :1]))
    return {
        "relief": 40 * functional.smooth_l1_loss(relief, batch.relief, beta=0.3),
        "slopes": 60 * sum(error.diff(dim=axis).square().mean() for axis in (2, 3)),
        "photometric": WEIGHTS["photometric"] * (batch.bare * (shading - drawn).abs()).mean(),
        "regularisation": WEIGHTS["regularisation"] * code.square().sum((1, 2, 3)).mean() / code[0, 0].numel(),
    }


@torch.no_grad()
def _preview(network: nn.Module, batch: DetailSample, path: Path) -> None:
    """Rows: the ink, the true relief, and the relief that was read."""
    rows = [1 - batch.ink[:, :1], 0.7 + batch.relief / 2, 0.7 + network(batch.ink).relief / 2]
    sheet = torch.cat([torch.cat(list(row[:10, 0]), dim=1) for row in rows])
    Image.fromarray((255 * sheet.clamp(0, 1)).byte().cpu().numpy()).save(path)


def train_detail(run: Run, network: DetailEncoder) -> nn.Module:
    return train(run, network, nn.Module(), partial(_batches, run.batch_size), partial(_losses, network), _preview)
