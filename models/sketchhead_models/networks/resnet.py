"""The first three stages of an ImageNet ResNet, for one-channel pictures of ink."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from sketchhead_models.networks.winograd import Conv2d

# Blocks in each stage, and whether they are bottlenecks.
BACKBONES = {"resnet18": ((2, 2, 2), False), "resnet50": ((3, 4, 6), True)}


class Block(nn.Module):
    """A residual block. Its parts are named as in the published weights."""

    def __init__(self, inputs: int, outputs: int, stride: int, bottleneck: bool = False) -> None:
        super().__init__()
        narrow = outputs // 4
        plain = [(inputs, outputs, 3, stride), (outputs, outputs, 3, 1)]
        layers = [(inputs, narrow, 1, 1), (narrow, narrow, 3, stride), (narrow, outputs, 1, 1)] if bottleneck else plain
        self.depth = len(layers)
        for number, (before, after, kernel, step) in enumerate(layers, 1):
            self.add_module(f"conv{number}", Conv2d(before, after, kernel, step, kernel // 2, bias=False))
            self.add_module(f"bn{number}", nn.BatchNorm2d(after))
        self.downsample: nn.Module = nn.Identity()
        if stride > 1 or inputs != outputs:
            self.downsample = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, features: Tensor) -> Tensor:
        branch = features
        for number in range(1, self.depth + 1):
            branch = self.get_submodule(f"bn{number}")(self.get_submodule(f"conv{number}")(branch))
            if number < self.depth:
                branch = branch.relu_()
        return (branch + self.downsample(features)).relu_()


class ResNet(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        depths, bottleneck = BACKBONES[name]
        self.widths = [width * (4 if bottleneck else 1) for width in (64, 128, 256)]
        # The stem's edge filters stay as they are, with their normalisation folded in:
        # learning them would take a fifth of each step.
        self.stem = nn.Conv2d(1, 64, 7, 2, 3).requires_grad_(False)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(
                Block(before, width, stride, bottleneck),
                *(Block(width, width, 1, bottleneck) for _ in range(depth - 1)),
            )
            for before, width, stride, depth in zip([64, *self.widths], self.widths, (1, 2, 2), depths, strict=False)
        )

    def load_imagenet(self) -> None:
        weights = load_file(hf_hub_download(f"timm/{self.name}.a1_in1k", "model.safetensors"))
        gain = weights["bn1.weight"] / torch.sqrt(weights["bn1.running_var"] + 1e-5)
        weights["stem.weight"] = -3 * weights["conv1.weight"].sum(1, keepdim=True) * gain[:, None, None, None]
        weights["stem.bias"] = weights["bn1.bias"] - gain * weights["bn1.running_mean"]
        self.load_state_dict({name: weights[name] for name in self.state_dict()})

    def low(self, ink: Tensor) -> Tensor:
        """Features at a quarter of the size, which mostly tell how the lines were made."""
        return self.layer1(nn.functional.max_pool2d(self.stem(ink), 3, 2, 1).relu_())
