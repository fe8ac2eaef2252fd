"""Train the sketch encoder briefly without each part of Sketch-1-to-3, and measure what is lost."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from sketchhead.arrays import Array
from sketchhead.errors import NoFaceError
from sketchhead.fit.basis import points_in_view
from sketchhead.fit.solve import Cameras
from sketchhead.fit.view import View
from sketchhead.geometry import similarity
from sketchhead.head import landmarks
from sketchhead.head.head import Head
from sketchhead.head.model import default_model
from sketchhead.measure.likeness import likeness
from sketchhead.pipeline import look_at
from sketchhead.sketch.encoder import Encoder, Sighting
from sketchhead.sketch.page import Page
from sketchhead_models.data.samples import Sources
from sketchhead_models.networks.encoder import SketchEncoder
from sketchhead_models.train.encoder import train_encoder
from sketchhead_models.train.loop import Run

# What each variant leaves out, its backbone and its seed. The second shows how much is chance.
VARIANTS: dict[str, tuple[tuple[str, ...], str, int]] = {
    "full": ((), "resnet18", 0),
    "full-reseeded": ((), "resnet18", 1),
    "no-gctd": (("gctd",), "resnet18", 0),
    "no-landmarks": (("landmarks",), "resnet18", 0),
    "no-mutual-distances": (("eye_pairs", "mouth_pairs", "contour_pairs"), "resnet18", 0),
    "no-contour-pairs": (("contour_pairs",), "resnet18", 0),
    "no-photometric": (("photometric",), "resnet18", 0),
    "no-regularisation": (("regularisation",), "resnet18", 0),
    "no-mixing": (("mixing",), "resnet18", 0),
    "resnet50": ((), "resnet50", 0),
}


class _TorchSession:
    def __init__(self, network: nn.Module) -> None:
        self.network = network.cpu()

    @torch.no_grad()
    def run(self, names: Sequence[str], inputs: dict[str, Array]) -> list[Array]:
        reading = self.network(torch.tensor(inputs["ink"], dtype=torch.float32))
        return [getattr(reading, name).numpy().copy() for name in names]


class _UnenhancedPage(Page):
    def ink(self, page_from_crop: Array, width: int, height: int) -> Array:
        return 1 - self.crop(page_from_crop, width, height) / 255


def regressed_head(sighting: Sighting) -> Head:
    """The head that the encoder's codes give with no fitting, as in the paper."""
    model, view = default_model(), View.of(sighting, {})
    neutral = model.flame.neutral(np.pad(sighting.shape, (0, len(model.flame.identity) - len(sighting.shape))))
    head = Head(model, neutral, model.flame.expression, sighting.expression, None, None, None, None)
    points = points_in_view(model, head.vertices, view.rotation)[landmarks.IBUG].on(head.vertices)
    turned, read = points @ view.rotation[:2].T * (1, -1), view.points[landmarks.IBUG]
    scale = similarity(turned, read)[0]
    camera = Cameras(view.rotation, np.array(scale), read.mean(0) - scale * turned.mean(0))
    return replace(head, landmarks=points, pixels_from_head=view.page_from_head(camera))


def _measure(network: nn.Module, references: list[Sighting], enhanced: bool) -> dict[str, float]:
    encoder, rows = Encoder(_TorchSession(network)), []
    for reference in references:
        grey = reference.page.grey
        sighting = encoder.read(reference.page if enhanced else _UnenhancedPage(grey), reference.frame)
        height = np.linalg.norm(reference.points[landmarks.EYES].mean(0) - reference.points[landmarks.CHIN])
        apart = np.linalg.norm(sighting.points - reference.points, axis=1)[landmarks.IBUG].mean()
        rows.append(asdict(likeness(grey, regressed_head(sighting))) | {"points_from_shipped": 100 * apart / height})
    return {name: round(float(np.mean([row[name] for row in rows])), 4) for name in rows[0]}


def ablate(run: Run, sources: Sources, sketches: list[Path], variants: Sequence[str]) -> None:
    """Every variant reads the frames that the shipped encoder found, so all are measured on the same crops."""
    references = []
    for sketch in sketches:
        with contextlib.suppress(NoFaceError):
            references.append(look_at(sketch).sighting)
    for name in variants:
        without, backbone, seed = VARIANTS[name]
        torch.manual_seed(seed)
        network = SketchEncoder(backbone)
        network.trunk.load_imagenet()
        train_encoder(replace(run, folder=run.folder / name, seed=seed), network, sources, without)
        # So short a run is over before the running average has caught up.
        figures = _measure(network.eval(), references, "gctd" not in without)
        print(json.dumps({"variant": name, "sketches": len(references)} | figures), flush=True)
