"""Train the sketch encoder: the first of Sketch-1-to-3's two stages."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from sketchhead.head.model import default_model
from sketchhead_models.data.samples import Sample, Sampler, Sources
from sketchhead_models.networks.encoder import SketchEncoder
from sketchhead_models.train.loop import Run, train
from sketchhead_models.train.losses import Losses

STYLES_PER_BATCH = 2


def _batches(sources: Sources, size: int, styles: int, use_gctd: bool, seed: int) -> Iterator[Sample]:
    return Sampler(sources, seed, use_gctd).batches(size, styles)


@torch.no_grad()
def _preview(network: nn.Module, batch: Sample, path: Path) -> None:
    """The batch, with the true points in green and those read in red."""
    reading = network(batch.ink[: len(batch.points)])
    tiles = []
    for n in range(len(batch.points)):
        grey = (255 - 200 * batch.ink[n, 0]).byte().cpu().numpy()
        tile = cv2.cvtColor(cv2.resize(grey, None, fx=2, fy=2), cv2.COLOR_GRAY2RGB)
        for points, colour in ((batch.points, (0, 170, 0)), (reading.points, (255, 0, 0))):
            for x, y in points[n, :84][batch.trust[n, :84] > 0].tolist():
                cv2.circle(tile, (round(2 * x + 0.5), round(2 * y + 0.5)), 1, colour, -1)
        cv2.putText(tile, f"{reading.heads[n, 0].max().sigmoid():.2f}", (4, 16), 0, 0.5, (0, 0, 255))
        tiles.append(tile)
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % 8)
    Image.fromarray(np.vstack([np.hstack(tiles[n : n + 8]) for n in range(0, len(tiles), 8)])).save(path)


def train_encoder(run: Run, network: SketchEncoder, sources: Sources, without: Collection[str] = ()) -> nn.Module:
    """`without` names what an ablation leaves out: "gctd", "mixing", or any of the losses."""
    critic = Losses(default_model(), run.device, without)
    styles = STYLES_PER_BATCH * bool((sources.styles or sources.doodles) and "mixing" not in without)
    half_precision = run.device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()

    def losses_of(batch: Sample) -> dict[str, Tensor]:
        with torch.autocast(run.device.type, torch.bfloat16, half_precision):
            reading = network(batch.ink.contiguous(memory_format=torch.channels_last), styles)
        return critic(reading, batch)

    batches = partial(_batches, sources, run.batch_size, styles, "gctd" not in without)
    return train(run, network, critic, batches, losses_of, _preview)
