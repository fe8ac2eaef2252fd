"""The resumable training loop that every network here uses."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from tqdm import tqdm

from sketchhead_models.train import devices
from sketchhead_models.train.optimiser import optimisers

WARM_UP_STEPS, COOLING_SHARE, SAVE_EVERY_SECONDS = 40, 0.6, 120


@dataclass(frozen=True)
class Run:
    folder: Path
    samples: int
    batch_size: int
    device: torch.device
    workers: int
    relative_step: float
    seed: int = 0

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.pt"


class _Stream(IterableDataset[Any]):
    def __init__(self, batches: Callable[[int], Iterator[Any]], seed: int) -> None:
        self.batches, self.seed = batches, seed

    def __iter__(self) -> Iterator[Any]:
        worker = get_worker_info()
        cv2.setNumThreads(0)
        return self.batches(self.seed * 1000 + (worker.id if worker else 0))


def train(
    run: Run,
    network: nn.Module,
    critic: nn.Module,
    batches: Callable[[int], Iterator[Any]],
    losses_of: Callable[[Any], dict[str, Tensor]],
    preview: Callable[[nn.Module, Any, Path], None],
) -> nn.Module:
    """Train until `run.samples` have been seen, and return the network's running average.

    `critic` holds any parameters of the losses. `batches` makes a stream of named tuples from a seed.
    """
    network.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    run.folder.mkdir(parents=True, exist_ok=True)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)
    steppers = optimisers(network, critic, relative_step=run.relative_step)
    peaks = [stepper.param_groups[0]["lr"] for stepper in steppers]
    parts: dict[str, Any] = {"network": network, "critic": critic, "average": average}
    parts |= {f"optimiser{number}": stepper for number, stepper in enumerate(steppers)}
    seen = 0
    if run.checkpoint.exists():
        saved = torch.load(run.checkpoint, map_location=run.device, weights_only=True)
        seen = saved["seen"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    stream = iter(
        DataLoader(_Stream(batches, seen + run.seed + 10**6 * devices.rank()), batch_size=None, num_workers=run.workers)
    )
    recent: list[dict[str, float]] = []
    saved_at = time.monotonic()
    network.train()
    with tqdm(
        total=run.samples, initial=seen, unit="sample", smoothing=0.02, mininterval=2, disable=not devices.is_leader()
    ) as progress:
        while seen < run.samples:
            batch = next(stream)
            batch = type(batch)(*(tensor.to(run.device) for tensor in batch))
            losses = losses_of(batch)
            total = torch.stack(list(losses.values())).sum()
            total.backward()
            devices.share_gradients([*network.parameters(), *critic.parameters()])
            nn.utils.clip_grad_norm_(network.parameters(), 5.0, error_if_nonfinite=True)
            seen += run.batch_size * devices.count()
            pace = min(1, seen / run.batch_size / WARM_UP_STEPS, 0.02 + max(0, 1 - seen / run.samples) / COOLING_SHARE)
            for stepper, peak in zip(steppers, peaks, strict=True):
                stepper.param_groups[0]["lr"] = peak * pace
                stepper.step()
                stepper.zero_grad()
            average.update_parameters(network)
            recent.append({name: loss.item() for name, loss in losses.items()})
            progress.set_postfix(loss=f"{total.item():.3f}", refresh=False)
            progress.update(seen - progress.n)
            if devices.is_leader() and (time.monotonic() - saved_at > SAVE_EVERY_SECONDS or seen >= run.samples):
                _save(run, {name: part.state_dict() for name, part in parts.items()} | {"seen": seen}, recent)
                preview(average.module.eval(), batch, run.folder / "preview.png")
                recent, saved_at = [], time.monotonic()
    return average.module.eval()


def _save(run: Run, state: dict[str, Any], recent: list[dict[str, float]]) -> None:
    partial = run.checkpoint.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(run.checkpoint)
    means = {name: round(sum(step[name] for step in recent) / len(recent), 4) for name in recent[0]}
    with (run.folder / "losses.jsonl").open("a") as log:
        print(json.dumps({"seen": state["seen"]} | means), file=log)
