"""Run a job on many sketches: here, on every core, or on a Dask cluster. Results come in order, and few at a time."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2

from sketchhead.batch.job import Job, Made
from sketchhead.device import room_for_processes
from sketchhead.errors import InstallError, SketchHeadError
from sketchhead.sketch import runtime
from sketchhead.sketch.pictures import read_picture
from sketchhead.threads import cores

Task = tuple[Job, Path, Path]
# Starting a process takes as long as this many clay heads; a head with a look is worth six of those.
WORTH_A_PROCESS, LOOK_COST = 24, 6
PATIENCE_SECONDS = 30


def _in_order(submit: Callable[[Job, Path, Path], Any], tasks: Iterable[Task], ahead: int) -> Iterator[Made]:
    waiting: deque[Any] = deque()
    for task in tasks:
        waiting.append(submit(*task))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _start_process() -> None:
    runtime.use_threads(1)
    cv2.setNumThreads(0)
    os.environ["OMP_NUM_THREADS"] = "1"  # for Torch, if it is loaded later
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def die_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()


def on_this_machine(tasks: Iterable[Task], count: int, clay: bool, processes: int | None) -> Iterator[Made]:
    worthwhile = count * (1 if clay else LOOK_COST) // WORTH_A_PROCESS
    processes = min(processes or min(cores(), room_for_processes(), worthwhile), count)
    if processes < 2:
        yield from (job(sketch, target) for job, sketch, target in tasks)
        return
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start_process)
    try:
        yield from _in_order(pool.submit, tasks, 2 * processes)
    except BrokenExecutor as error:
        raise SketchHeadError(
            "A process of the batch died, perhaps for want of memory. Resume it with fewer jobs."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def on_cluster(tasks: Iterable[Task], address: str) -> Iterator[Made]:
    """Pictures go out and files come back as bytes, so no disk is shared. Dask runs a lost task again."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InstallError("A cluster needs Dask: pip install '.[cluster]'.") from error
    portable: dict[bool, Job] = {}

    def submit(job: Job, sketch: Path, target: Path) -> Any:
        if job.sheet not in portable:
            look = job.look and replace(
                job.look,
                reference=read_picture(Path(job.look.reference))
                if isinstance(job.look.reference, Path)
                else job.look.reference,
            )
            portable[job.sheet] = replace(job, look=look)
        try:
            content = sketch.read_bytes()
        except OSError:
            content = b""  # which is reported as unreadable, in its turn
        return client.submit(portable[job.sheet], content, target, pure=False, retries=2)

    try:
        client = Client(address, timeout=PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise SketchHeadError(f"The scheduler at {address} cannot be reached: {error}") from error
    with client:
        try:
            yield from _in_order(submit, tasks, max(4, 2 * sum(client.nthreads().values())))
        except KilledWorker as error:
            raise SketchHeadError("A sketch killed several workers, perhaps for want of memory.") from error
