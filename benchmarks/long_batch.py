"""The time and peak memory of clay batches of several lengths, over all their processes."""

import argparse
import contextlib
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

EXAMPLES = Path(__file__).parent.parent / "examples"


def batch(count: int) -> tuple[float, float]:
    """Seconds, and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        return _batch_in(Path(folder), count)


def _batch_in(folder: Path, count: int) -> tuple[float, float]:
    for number, sketch in zip(range(count), itertools.cycle(EXAMPLES.glob("*.png"))):
        (folder / f"{number}.png").symlink_to(sketch)
    words = "mesh", folder, "-o", f"{folder}/heads/", "--format", "ply", "--clay", "--jobs", str(psutil.cpu_count())
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "sketchhead", *words], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(own.memory_info().rss for own in (process, *process.children())))
        time.sleep(0.2)
    assert len(list((folder / "heads").iterdir())) == count
    return time.perf_counter() - start, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="*", default=[10, 10_000])
    print("| Files | Seconds | Peak memory, MB |\n|---|---|---|")
    for count in parser.parse_args().counts:
        print("| {:,} | {:.1f} | {:.0f} |".format(count, *batch(count)), flush=True)


if __name__ == "__main__":
    main()
