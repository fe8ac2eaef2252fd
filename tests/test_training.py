import json

import numpy as np
import pytest
import torch

from conftest import example
from sketchhead import shipped
from sketchhead.head import landmarks
from sketchhead.sketch import encoder
from sketchhead.sketch.frame import CROP_SIZE
from sketchhead.sketch.runtime import Network
from sketchhead_models.data.page import BARE, Face, Page
from sketchhead_models.data.samples import Sample, Sampler, Sources
from sketchhead_models.networks.detail import DetailEncoder
from sketchhead_models.networks.encoder import SketchEncoder, mix_statistics
from sketchhead_models.networks.winograd import Conv2d
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.drawing import draw_head
from sketchhead_models.train.detail import train_detail
from sketchhead_models.train.encoder import train_encoder
from sketchhead_models.train.loop import Run
from sketchhead_models.train.losses import WEIGHTS, Losses
from sketchhead_models.train.onnx_export import load_weights, to_onnx

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def sources(model):
    drawn = draw_head(model, Dice(1), "true")
    face = Face(drawn.face.points, np.arange(landmarks.COUNT) < 72, drawn.face.rotation)
    portrait = Page(drawn.grey, np.full_like(drawn.grey, BARE), face, shaded=True)
    return Sources([portrait], [[np.float32([(0, 0), (200, 30), (90, 220)])]], [example("turned")])


@pytest.fixture(scope="module")
def batch(sources):
    return Sample(*map(torch.as_tensor, next(Sampler(sources, seed=3).batches(48, 0))))


@pytest.fixture(scope="module")
def shipped_network():
    network = SketchEncoder().eval()
    load_weights(network, shipped.read(encoder.FILE))
    return network


def test_winograd_convolution_and_its_gradients_match_torchs():
    torch.manual_seed(0)
    layer, pictures = Conv2d(64, 8, 3, padding=1, bias=False), torch.randn(3, 64, 8, 12, requires_grad=True)
    upstream, results = torch.randn(3, 8, 8, 12), []
    for training in (True, False):
        output = layer.train(training)(pictures)
        results.append([output, *torch.autograd.grad(output, [pictures, layer.weight], upstream)])
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)


def test_the_same_seed_draws_the_same_page(model):
    first, again, other = (draw_head(model, Dice(seed)).grey for seed in (5, 5, 6))
    assert (first == again).all() and (first != other).any()


def test_the_shipped_weights_load_back_and_agree_with_the_labels(shipped_network, batch):
    with torch.no_grad():
        reading = shipped_network(batch.ink)
    from_onnx = Network(shipped.read(encoder.FILE)).run(["points"], {"ink": batch.ink.numpy()})[0]
    np.testing.assert_allclose(reading.points, from_onnx, atol=0.02)
    labelled = batch.trust[:, :68] == 1
    assert (reading.points - batch.points)[:, :68][labelled].norm(dim=1).median() < 0.015 * CROP_SIZE
    posed = labelled.any(1)
    assert (reading.rotation - batch.rotation[:, :2])[posed].abs().median() < 0.05


@pytest.mark.parametrize("name", WEIGHTS)
def test_every_loss_reaches_the_network(model, shipped_network, batch, name):
    few = Sample(*(field[[int(batch.shaded.argmax()), int(batch.exact.argmax())]] for field in batch))
    loss = Losses(model, CPU)(shipped_network(few.ink), few)[name]
    (gradient,) = torch.autograd.grad(loss, shipped_network.trunk.layer3[0].conv1.weight)
    assert gradient.isfinite().all() and gradient.any()


def test_mixing_moves_statistics_towards_the_real_drawings():
    torch.manual_seed(0)
    features = torch.randn(200, 2, 8, 8)
    means = mix_statistics(features, 5 + torch.randn(1, 2, 8, 8)).mean((1, 2, 3))
    assert 2 < means.mean() < 3 and means.min() > -0.5 and means.max() < 5.5


def test_training_resumes_from_its_checkpoint(sources, tmp_path):
    for samples in (8, 16):
        train_encoder(Run(tmp_path, samples, 4, CPU, 0, 0.008), SketchEncoder(), sources)
    assert [json.loads(line)["seen"] for line in (tmp_path / "losses.jsonl").read_text().splitlines()] == [8, 16]
    steps = {int(state["step"]) for state in torch.load(tmp_path / "checkpoint.pt")["optimiser1"]["state"].values()}
    assert max(steps) == 4
    assert (tmp_path / "preview.png").is_file()


def test_resnet50_is_an_option():
    assert SketchEncoder("resnet50").eval()(torch.zeros(1, 1, 64, 64)).points.shape == (1, landmarks.COUNT, 2)


def test_the_detail_encoder_trains_and_exports(tmp_path):
    network = train_detail(Run(tmp_path, 8, 4, CPU, 0, 0.03), DetailEncoder())
    ink = torch.rand(2, 2, 64, 64)
    content = to_onnx(network, {"ink": ink}, ["relief"], free=[(0, 2, 3)])
    expected = network(ink).relief.detach()
    assert expected.any()
    np.testing.assert_allclose(Network(content).run(["relief"], {"ink": ink.numpy()})[0], expected, atol=1e-4)
    assert b"site-packages" not in content
