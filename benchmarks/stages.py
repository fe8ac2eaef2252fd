"""Time each stage of the pipeline from outside."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

STAGES = {
    "find and read the sketch": "pipeline.look_at",
    "fit and follow strokes": "pipeline.fit_head",
    "repair and shape keys": "pipeline.make_sound",
    "wrinkles": "pipeline.read_displacement",
    "read the photo (aside)": "pipeline.read_reference",
    "parse the sketch": "look.parts.Parts.of_drawing",
    "hair (aside)": "look.dress.grow_all",
    "generator": "look.dress.generate",
    "fine skin": "look.dress.finish_skin",
    "splats": "splat.build.bind_splats",
}


def stage_times(actions: Iterable[Callable[[], object]]) -> dict[str, list[float]]:
    """Seconds. A stage that runs aside overlaps others, and slows them."""
    times: dict[str, list[float]] = defaultdict(list)

    def timed(label: str, stage: Callable[..., object]) -> Callable[..., object]:
        def run(*arguments: Any) -> object:
            start, result = time.perf_counter(), stage(*arguments)
            times[label].append(time.perf_counter() - start)
            return result

        return run

    with ExitStack() as patches:
        for label, name in STAGES.items():
            patches.enter_context(patch(f"sketchhead.{name}", timed(label, resolve_name(f"sketchhead.{name}"))))
        for action in actions:
            action()
    return {label: times[label] for label in STAGES}
