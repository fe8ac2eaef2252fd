import subprocess
import sys

import numpy as np
import pytest
import torch

from sketchhead import shipped
from sketchhead.look import generator
from sketchhead.look.generator import NO_FEATURES, UNSEEN, Conditions, condition_maps, generate
from sketchhead.look.maps import blurred
from sketchhead_models.networks.generator import Generator
from sketchhead_models.train.onnx_export import load_weights

BLANK = np.zeros((256, 256), np.float32)


def conditions(seed, marks=BLANK):
    random = np.random.default_rng(seed)
    maps = condition_maps(blurred(random.normal(0, 0.3, (256, 256, 3)).astype(np.float32), 3), BLANK + 1, BLANK, marks)
    return Conditions(maps, np.zeros(2), random.normal(size=NO_FEATURES.shape), 0 * UNSEEN, NO_FEATURES, UNSEEN)


def test_the_shipped_generator_is_the_torch_network():
    network, one = Generator().eval(), conditions(0)
    load_weights(network, shipped.read(generator.FILE))
    with torch.no_grad():
        made = network(*(torch.tensor(value, dtype=torch.float32)[None] for value in one))
    np.testing.assert_allclose(generate([one])[0][0], made.departure[0].permute(1, 2, 0), atol=2e-3)


def test_fusion_keeps_the_first_head_outside_the_mask_and_the_second_inside():
    mask = BLANK.copy()
    mask[96:192, 64:192] = 1
    (first, fused), (second,) = generate([conditions(0), conditions(1)], mask)[0], generate([conditions(1)])[0]
    np.testing.assert_array_equal(fused[mask == 0], first[mask == 0])
    inside = slice(120, 170), slice(90, 170)
    assert np.abs(fused - second)[inside].mean() < 0.3 * np.abs(fused - first)[inside].mean()


def test_the_generator_has_learned_to_drop_a_stray_hair():
    departure = np.zeros((256, 256, 3), np.float32)
    departure[100:140, 90:92] = -0.8
    one = conditions(0)._replace(maps=condition_maps(departure, BLANK + 1, BLANK, BLANK), tone=np.array([0, 1]))
    (colour,), (trust,) = generate([one])
    assert trust[105:135, 90:92].max() < 0.2 and colour[105:135, 90:92].min() > -0.15


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_training_runs_under_torchrun(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        "--nproc-per-node",
        "2",
    ]
    words = ["detail", "--runs", tmp_path, "--samples", "8", "--batch-size", "2", "--workers", "0", "--device", "cpu"]
    result = subprocess.run(
        [*launch, "-m", "sketchhead_models.train", *words], capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr[-3000:]
    assert torch.load(tmp_path / "detail/checkpoint.pt")["seen"] == 8 and (tmp_path / "detail/detail.onnx").exists()
