"""How the cores are shared."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import ParamSpec, TypeVar

import cv2  # noqa: F401  The controller finds only the libraries that are loaded, and this loads NumPy's too.
from threadpoolctl import ThreadpoolController

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Runs one step beside another, which NumPy, OpenCV and ONNX Runtime all allow. That step may put one aside too
# and wait for it, so any limit on threads could deadlock. One is started only when none is idle.
aside = ThreadPoolExecutor(sys.maxsize, "sketchhead").submit
_pools = ThreadpoolController()


def cores() -> int:
    """Those that this process may use, which may be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def one_blas_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Our matrices are too small to share out, and BLAS's idle threads spin on the cores that the next step needs."""

    @wraps(function)
    def limited(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        with _pools.limit(limits=1, user_api="blas"):
            return function(*arguments, **named)

    return limited
