"""The GPU backend's own code, run by Torch on the CPU. benchmarks/gpu.py checks it on a card."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from scipy.spatial.transform import Rotation
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

import sketchhead
from conftest import EXAMPLES, run
from sketchhead import device, shipped
from sketchhead.gpu import replay
from sketchhead.gpu.graph import Graph
from sketchhead.render.gaussians import render_plainly
from sketchhead.rotation import from_wxyz

NETWORKS = sorted(path.name for path in shipped.FOLDER.glob("*.onnx"))


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv(device.VARIABLE, "cpu")


class Tape(TorchDispatchMode):
    """Like a CUDA graph, it does Torch's steps again on the same memory, with no Python between them."""

    def __init__(self):
        super().__init__()
        self.steps = []

    def __torch_dispatch__(self, operator, types, arguments=(), named=None):
        result = operator(*arguments, **named or {})
        # Steps that only change how a tensor is viewed do nothing on a card, and must not change those on the tape.
        if torch.Tag.inplace_view not in operator.tags:
            self.steps.append(tree_map_only(torch.Tensor, torch.detach, (operator, arguments, named or {}, result)))
        return result

    def again(self):
        for operator, arguments, named, result in self.steps:
            for old, new in zip(tensors(result), tensors(operator(*arguments, **named)), strict=True):
                if old.data_ptr() != new.data_ptr():
                    old.copy_(new)


def tensors(nested):
    return [leaf for leaf in tree_leaves(nested) if isinstance(leaf, torch.Tensor)]


def taped(work):
    with Tape() as tape:
        return tape.again, work()


def record_everything(monkeypatch, recorder):
    monkeypatch.setattr(replay, "RECORDING_DEVICES", ("cpu", "meta"))
    monkeypatch.setattr(replay, "record", recorder)


def inputs_of(name, seed=0):
    graph, random = onnx.load_from_string(shipped.read(name)).graph, np.random.default_rng(seed)
    sizes = {given.name: given.type.tensor_type.shape.dim for given in graph.input}
    return [output.name for output in graph.output], {
        given: random.random([size.dim_value or (128 if axis else 1) for axis, size in enumerate(own)], np.float32)
        for given, own in sizes.items()
    }


@pytest.fixture(params=[*NETWORKS, "puppet"])
def work_on(request, woman, monkeypatch):
    """For a device, a function from a seed to results."""

    def network(place):
        graph = Graph(shipped.read(request.param), place)
        return lambda seed: graph.run(*inputs_of(request.param, seed))

    def puppet(place):
        sketchhead.use_device("torch")
        for module in (device, sketchhead.splat.puppet):
            monkeypatch.setattr(module, "torch_device", lambda: place)
        own = sketchhead.Puppet(woman)
        return lambda seed: [*vars(own.splats({"jawOpen": seed / 4}, {"neck": (0, seed / 9, 0)})).values()]

    return puppet if request.param == "puppet" else network


def test_recorded_work_neither_reads_from_the_card_nor_copies_to_it(work_on, monkeypatch):
    """A tensor on the meta device has no values to read."""
    tape = Tape()

    def watched(work):
        with tape:
            work()
        raise RuntimeError("no card")

    record_everything(monkeypatch, watched)
    work = work_on("meta")
    with pytest.warns(UserWarning, match="no card"):
        assert all(result.is_meta for seed in range(3) for result in work(seed))
    assert len(tape.steps) > 20
    assert not [step[0] for step in tape.steps if len({tensor.device for tensor in tensors(step)}) > 1]


@pytest.mark.filterwarnings("error")
def test_a_replay_follows_new_inputs_and_leaves_earlier_results_alone(work_on, monkeypatch):
    plain = work_on("cpu")
    expected, recordings = [plain(seed) for seed in range(4)], []
    record_everything(monkeypatch, lambda work: recordings.append(work) or taped(work))
    work = work_on("cpu")
    torch.testing.assert_close([work(seed) for seed in range(4)], expected)
    assert len(recordings) == 1 and not torch.equal(expected[2][0], expected[3][0])


def test_a_recording_that_gives_another_result_is_not_used(monkeypatch):
    record_everything(monkeypatch, lambda work: (lambda: None, [torch.zeros(3)]))
    doubled = replay.Replay(lambda values: [2 * values], [(3,)], "cpu")
    with pytest.warns(UserWarning, match="slower"):
        assert [doubled(np.full(3, n, np.float32))[0].sum() for n in range(4)] == [0, 6, 12, 18]


def test_torch_makes_the_same_head_as_onnx_runtime(photograph):
    look, heads = sketchhead.Look(reference=photograph), []
    for name in ("cpu", "torch"):
        sketchhead.use_device(name)
        heads.append(sketchhead.reconstruct(EXAMPLES / "woman.png", look=look))
    ours, theirs = (head.landmarks - head.landmarks.mean(0) for head in heads)
    assert 0 < np.linalg.norm(ours - theirs, axis=1).mean() < 0.001
    assert np.abs(heads[0].skin.colour.astype(int) - heads[1].skin.colour).mean() < 3
    assert len(heads[0].groom.strands["scalp"]) == pytest.approx(len(heads[1].groom.strands["scalp"]), rel=0.05)


def test_features_go_from_network_to_network_without_coming_back(photograph, monkeypatch):
    sketchhead.use_device("torch")
    taken, run_graph = [], Graph.run
    monkeypatch.setattr(Graph, "run", lambda *call: taken.extend(call[2].items()) or run_graph(*call))
    sketchhead.reconstruct(EXAMPLES / "woman.png", look=sketchhead.Look(reference=np.array(photograph)))
    features = [values for name, values in taken if name.endswith("features")]
    assert len(features) == 4 and all(isinstance(values, torch.Tensor) for values in features)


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
def test_gsplat_draws_a_batch_as_our_renderer_does(woman, perspective, monkeypatch):
    """Its own code runs, with its reference projection and a plain blend in place of its CUDA kernels."""
    rendering = pytest.importorskip("gsplat.rendering")
    from gsplat.cuda import _torch_impl as reference

    from sketchhead.gpu.splatting import render_on_cuda

    def project(means, _, quats, scales, *camera, eps2d, near_plane, camera_model, **__):
        covariances = reference._quat_scale_to_covar_preci(quats, scales, compute_preci=False)[0]
        return reference._fully_fused_projection(
            means, covariances, *camera, eps2d=eps2d, near_plane=near_plane, camera_model=camera_model
        )

    def blend(centres, conics, colours, opacities, width, height, _, __, order, **___):
        centres, conics, colours, opacities = (
            values.take_along_dim(order[..., None], -2) for values in (centres, conics, colours, opacities[..., None])
        )
        x = torch.arange(width)[:, None, None, None] + 0.5 - centres[..., 0]
        y = torch.arange(height)[:, None, None, None, None] + 0.5 - centres[..., 1]
        power = (conics[..., 0] * x * x + conics[..., 2] * y * y) / 2 + conics[..., 1] * x * y
        alphas = (opacities[..., 0] * torch.exp(-power)).clamp(max=0.999).permute(2, 3, 0, 1, 4)
        alphas *= alphas > 1 / 255
        shares = alphas * (1 - alphas).cumprod(-1) / (1 - alphas)
        return shares @ colours[:, :, None], shares.sum(-1, keepdim=True)

    monkeypatch.setattr(rendering, "fully_fused_projection", project)
    monkeypatch.setattr(rendering, "isect_tiles", lambda _, __, depths, *___, **____: (None, None, depths.argsort()))
    monkeypatch.setattr(rendering, "isect_offset_encode", lambda _, *sizes: torch.zeros(sizes))
    monkeypatch.setattr(rendering, "rasterize_to_pixels", blend)
    puppet = sketchhead.Puppet(woman)
    frames = [puppet.splats(pose={"root": (0, turn, 0)})[::1000] for turn in (0, 1)]
    frames = [replace(splats, sigmas=8 * splats.sigmas) for splats in frames]
    camera = sketchhead.Camera.facing(woman.framing[:3], 0.4, np.array([0.4, 0.3, 0.8]), np.eye(3)[1], 64, perspective)
    camera = replace(camera, width=56)
    expected = np.array([render_plainly(splats, camera) for splats in frames])
    assert np.abs(expected[0] - expected[1]).max() > 0.5
    np.testing.assert_allclose(render_on_cuda(frames, camera, "cpu"), expected, atol=0.01)


def test_frames_come_in_order_past_one_batch(woman):
    puppet, camera = sketchhead.Puppet(woman), sketchhead.camera_for(woman, size=32)
    acting = [({}, {"root": (0, turn / 5, 0)}) for turn in range(9)]
    frames = list(puppet.frames(camera, iter(acting)))
    assert len(frames) == 9
    for number in (1, 8):
        np.testing.assert_array_equal(frames[number], puppet.render(camera, *acting[number]))


def test_a_small_card_is_shared_by_few_processes(monkeypatch):
    monkeypatch.setattr(device, "current", lambda: "cuda")
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (7 * 10**9, 8 * 10**9))
    assert device.room_for_processes() == 3


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a card")
def test_asking_for_cuda_without_it_gives_the_reason_and_the_remedy(tmp_path, capsys):
    assert run("mesh", EXAMPLES / "woman.png", "-o", tmp_path / "head.glb", "--device", "cuda") == 1
    said = capsys.readouterr().err
    assert "cuda cannot be used" in said and any(word in said for word in ("pip install", "pytorch.org", "nvidia-smi"))
    assert run("doctor", "--device", "auto") == 0 and "Running on the CPU." in capsys.readouterr().err
