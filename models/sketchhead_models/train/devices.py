"""Training on several devices, under `torchrun`. Without it, everything here does nothing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

import torch
from torch import Tensor, distributed

if TYPE_CHECKING:
    from sketchhead_models.train.loop import Run

LONGEST_PREPARATION = timedelta(hours=3)


def rank() -> int:
    return int(os.environ.get("RANK", "0"))


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def is_leader() -> bool:
    return rank() == 0


@contextmanager
def across_devices(run: "Run") -> Iterator["Run"]:
    if "RANK" not in os.environ:
        yield run
        return
    on_cuda = run.device.type == "cuda"
    device = torch.device("cuda", int(os.environ["LOCAL_RANK"])) if on_cuda else run.device
    distributed.init_process_group(
        "nccl" if on_cuda else "gloo", timeout=LONGEST_PREPARATION, device_id=device if on_cuda else None
    )
    try:
        yield replace(run, device=device)
    finally:
        distributed.destroy_process_group()


@contextmanager
def leader_first() -> Iterator[None]:
    """The leader fills the caches, and the others then find them full."""
    if count() > 1 and not is_leader():
        distributed.barrier()
    yield
    if count() > 1 and is_leader():
        distributed.barrier()


def share_gradients(parameters: Iterable[Tensor]) -> None:
    """Average them. DistributedDataParallel cannot wrap losses that call critics and parts of a network."""
    gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
    if count() > 1:
        total = torch.cat([gradient.reshape(-1) for gradient in gradients]) / count()
        distributed.all_reduce(total)
        for gradient, mean in zip(gradients, total.split([gradient.numel() for gradient in gradients]), strict=True):
            gradient.copy_(mean.view(gradient.shape))
