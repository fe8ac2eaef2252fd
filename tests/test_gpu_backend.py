"""The GPU backend's own code, run by Torch on the CPU. benchmarks/gpu.py checks it on a card."""

import inspect
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from scipy.spatial.transform import Rotation

import sketchhead
from conftest import EXAMPLES, run
from sketchhead import device, shipped
from sketchhead.gpu.graph import Graph
from sketchhead.rotation import from_wxyz

NETWORKS = sorted(path.name for path in shipped.FOLDER.glob("*.onnx"))


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv(device.VARIABLE, "cpu")


@pytest.mark.parametrize("name", NETWORKS)
def test_no_step_mixes_devices_or_reads_data_back(name):
    """A tensor on the meta device has no values, and cannot meet one on the CPU."""
    graph = onnx.load_from_string(shipped.read(name)).graph
    shapes = {
        given.name: [
            size.dim_value or (128 if axis else 2) for axis, size in enumerate(given.type.tensor_type.shape.dim)
        ]
        for given in graph.input
    }
    inputs = {given: np.zeros(shape, np.float32) for given, shape in shapes.items()}
    outputs = Graph(shipped.read(name), "meta").on_device([output.name for output in graph.output], inputs)
    assert all(output.is_meta for output in outputs)


def test_torch_makes_the_same_head_as_onnx_runtime(photograph):
    look, heads = sketchhead.Look(reference=photograph), []
    for name in ("cpu", "torch"):
        sketchhead.use_device(name)
        heads.append(sketchhead.reconstruct(EXAMPLES / "woman.png", look=look))
    ours, theirs = (head.landmarks - head.landmarks.mean(0) for head in heads)
    assert 0 < np.linalg.norm(ours - theirs, axis=1).mean() < 0.001
    assert np.abs(heads[0].skin.colour.astype(int) - heads[1].skin.colour).mean() < 3
    assert len(heads[0].groom.strands["scalp"]) == pytest.approx(len(heads[1].groom.strands["scalp"]), rel=0.05)


def test_a_puppet_poses_alike_in_numpy_and_torch(woman):
    posed, acting = [], ({"jawOpen": 0.7}, {"root": (0, 0.8, 0)})
    for name in ("cpu", "torch"):
        sketchhead.use_device(name)
        posed.append(sketchhead.Puppet(woman).splats(*acting))
    assert isinstance(posed[1].positions, torch.Tensor)
    np.testing.assert_allclose(posed[1].positions, posed[0].positions, atol=1e-5)
    assert np.abs((posed[1].wxyz.numpy() * posed[0].wxyz).sum(1)).min() > 0.999


def test_a_puppet_turns_and_opens_its_mouth(woman):
    puppet, turn = sketchhead.Puppet(woman), Rotation.from_rotvec((0, 0.8, 0)).as_matrix()
    still, turned = puppet.splats(), puppet.splats(pose={"root": (0, 0.8, 0)})
    np.testing.assert_allclose(still.positions, sketchhead.splats_of(woman).positions, atol=1e-5)
    np.testing.assert_allclose(turned.positions, still.positions @ turn.T, atol=1e-4)
    assert np.percentile(np.abs(from_wxyz(turned.wxyz) - turn @ from_wxyz(still.wxyz)), 99.9) < 1e-3
    camera = sketchhead.camera_for(woman, size=96)
    change = np.abs(puppet.render(camera, {"jawOpen": 1}) - puppet.render(camera)).max(2)
    assert change[55:].max() > 0.3 > 10 * change[:30].max()
    with pytest.raises(ValueError, match="'grin' is neither"):
        puppet.splats({"grin": 1})


@pytest.mark.parametrize("perspective", [False, True])
def test_gsplat_is_called_with_our_conventions(woman, perspective):
    """Its projection has a reference in plain Torch; its rasteriser needs a card."""
    gsplat = pytest.importorskip("gsplat")
    from gsplat.cuda._torch_impl import _fully_fused_projection, _quat_scale_to_covar_preci

    from sketchhead.gpu.splatting import gsplat_arguments

    splats = sketchhead.splats_of(woman)[::500]
    camera = sketchhead.Camera.facing(woman.framing[:3], 0.4, np.array([0.4, 0.3, 0.8]), np.eye(3)[1], 256, perspective)
    given = gsplat_arguments(splats, replace(camera, width=200), "cpu")
    inspect.signature(gsplat.rasterization).bind(**given, packed=False)
    covariances = _quat_scale_to_covar_preci(given["quats"], given["scales"], compute_preci=False)[0]
    axes = from_wxyz(splats.wxyz) * splats.sigmas[:, None]
    np.testing.assert_allclose(covariances, axes @ axes.swapaxes(1, 2), atol=1e-10)
    shared = {name: given[name] for name in ("viewmats", "Ks", "width", "height", "camera_model")}
    centres = _fully_fused_projection(given["means"], covariances, **shared)[1][0]
    np.testing.assert_allclose(centres - 0.5, replace(camera, width=200).project(splats.positions)[:, :2], atol=0.01)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a card")
def test_asking_for_cuda_without_it_gives_the_reason_and_the_remedy(tmp_path, capsys):
    assert run("mesh", EXAMPLES / "woman.png", "-o", tmp_path / "head.glb", "--device", "cuda") == 1
    said = capsys.readouterr().err
    assert "cuda cannot be used" in said and any(word in said for word in ("pip install", "pytorch.org", "nvidia-smi"))
    assert run("doctor", "--device", "auto") == 0 and "Running on the CPU." in capsys.readouterr().err
