"""Train the parser."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sketchhead.look.features import GRID, WIDTH
from sketchhead.look.shot import SIZE
from sketchhead_models.data.parser_samples import FEATURE_STEP, Parsing, parsing_batches
from sketchhead_models.networks.parser import Parser
from sketchhead_models.train.loop import Run, train
from sketchhead_models.train.onnx_export import to_onnx

PICTURES = 8000
WEIGHTS = 0.5, 1.2, 1.5, 2, 3, 0.6, 3  # of each part: the small ones would be lost otherwise
TINTS = np.array([(0, 0, 0), (0, 255, 0), (255, 0, 0), (255, 0, 255), (0, 255, 255), (0, 0, 255), (255, 255, 0)])


def _logits(network: nn.Module, batch: Parsing) -> Tensor:
    inputs = batch.picture / 255, batch.features * FEATURE_STEP
    return network(*(values.contiguous(memory_format=torch.channels_last) for values in inputs)).logits


@torch.no_grad()
def _preview(network: nn.Module, batch: Parsing, path: Path) -> None:
    pictures = batch.picture[:, [2, 1, 0], ::2, ::2].permute(0, 2, 3, 1).cpu().numpy()
    rows = [
        0.7 * pictures + 0.3 * TINTS[shown.cpu().numpy()] for shown in (batch.shown, _logits(network, batch).argmax(1))
    ]
    cv2.imwrite(path, np.vstack([np.hstack(row) for row in rows]).astype(np.uint8))


def train_parser(run: Run, network: Parser, files: list[Path]) -> nn.Module:
    weights = torch.tensor(WEIGHTS, device=run.device)

    def losses_of(batch: Parsing) -> dict[str, Tensor]:
        return {"parts": functional.cross_entropy(_logits(network, batch), batch.shown.long(), weights)}

    return train(run, network, nn.Identity(), partial(parsing_batches, files, run.batch_size), losses_of, _preview)


def parser_to_onnx(network: nn.Module) -> bytes:
    examples = {"picture": torch.zeros(1, 4, SIZE, SIZE), "features": torch.zeros(1, WIDTH, GRID, GRID)}
    return to_onnx(network, examples, ["logits"])
