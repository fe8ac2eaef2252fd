"""DINOv2-small (Oquab and others, Apache 2.0), frozen, and cut off after any block."""

import tempfile
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from sketchhead.look.features import PATCH, WIDTH
from sketchhead_models.train.onnx_export import to_onnx

HUB_NAME, HEADS, BLOCKS, TRAINED_GRID = "facebook/dinov2-small", 6, 12, 37
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(*weight.shape[::-1])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


class _Block(nn.Module):
    """Each normalisation's gain and each layer scale is folded into the matrix beside it."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()

        def after(norm: str, *names: str) -> nn.Linear:
            weight, bias = (torch.cat([weights[f"{name}.{kind}"] for name in names]) for kind in ("weight", "bias"))
            return _linear(weight * weights[f"{norm}.weight"], bias + weight @ weights[f"{norm}.bias"])

        def before(scale: str, name: str) -> nn.Linear:
            gain = weights[f"{scale}.lambda1"]
            return _linear(gain[:, None] * weights[f"{name}.weight"], gain * weights[f"{name}.bias"])

        self.ask = after("norm1", *(f"attention.attention.{part}" for part in ("query", "key", "value")))
        self.merge = before("layer_scale1", "attention.output.dense")
        self.widen, self.narrow = after("norm2", "mlp.fc1"), before("layer_scale2", "mlp.fc2")

    def forward(self, tokens: Tensor) -> Tensor:
        asked = self.ask(functional.layer_norm(tokens, (WIDTH,), eps=1e-6))
        query, key, value = asked.unflatten(1, (3, HEADS, -1)).permute(1, 2, 0, 3)
        attention = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(-1)
        tokens = tokens + self.merge((attention @ value).transpose(0, 1).flatten(1))
        return tokens + self.narrow(functional.gelu(self.widen(functional.layer_norm(tokens, (WIDTH,), eps=1e-6))))


class Dino(nn.Module):
    def __init__(self, blocks: int, size: int) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(HUB_NAME, "model.safetensors"))
        self.grid = size // PATCH
        kernel = weights["embeddings.patch_embeddings.projection.weight"] / torch.tensor(DEVIATION)[:, None, None]
        bias = weights["embeddings.patch_embeddings.projection.bias"] - kernel.sum((2, 3)) @ torch.tensor(MEAN)
        self.embed = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.embed.load_state_dict({"weight": kernel, "bias": bias})
        first, places = weights["embeddings.position_embeddings"][0].split([1, TRAINED_GRID**2])
        places = functional.interpolate(places.T.reshape(1, WIDTH, TRAINED_GRID, -1), self.grid, mode="bicubic")
        self.places, self.summary = nn.Parameter(places), nn.Parameter(weights["embeddings.cls_token"][0] + first)
        own = [f"encoder.layer.{number}." for number in range(blocks)]
        self.blocks = nn.Sequential(
            *(_Block({n.removeprefix(start): w for n, w in weights.items() if n.startswith(start)}) for start in own)
        )

    def forward(self, picture: Tensor) -> tuple[Tensor]:
        """Features (WIDTH, G, G) of one RGB `picture` (1, 3, S, S) from 0 to 1."""
        tokens = self.blocks(torch.cat([self.summary, (self.embed(picture) + self.places)[0].flatten(1).T]))
        return (functional.layer_norm(tokens[1:], (WIDTH,)).T.reshape(WIDTH, self.grid, self.grid),)


def dino_in_int8(blocks: int, size: int) -> bytes:
    content = to_onnx(Dino(blocks, size), {"picture": torch.zeros(1, 3, size, size)}, ["features"], halve=False)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "dino.onnx"
        path.write_bytes(content)
        # Seven bits, since eight overflow on processors without VNNI.
        quantize_dynamic(
            path, path, ["MatMul", "Gemm"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
        return path.read_bytes()
