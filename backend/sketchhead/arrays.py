"""The array type, and the few helpers that code shared by NumPy and Torch needs."""

from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace, device

# A NumPy array or, in code written against the array API, a Torch tensor.
Array: TypeAlias = Any

__all__ = ["Array", "array_namespace", "constant", "cross", "floats", "identity", "indices"]


def constant(values: Any, like: Array) -> Array:
    """`values` with the library, type and device of `like`."""
    return array_namespace(like).asarray(values, dtype=like.dtype, device=device(like))


def cross(a: Array, b: Array) -> Array:
    """Of vectors (..., 3). NumPy's own is slower, and most of all for a few."""
    return array_namespace(a).stack(
        [a[..., j] * b[..., k] - a[..., k] * b[..., j] for j, k in ((1, 2), (2, 0), (0, 1))], axis=-1
    )


def floats(values: Any) -> Array:
    """A NumPy array in single precision. A list would make the large arrays that it meets double."""
    return np.asarray(values, np.float32)


def identity(size: int, like: Array) -> Array:
    return array_namespace(like).eye(size, dtype=like.dtype, device=device(like))


def indices(count: int, like: Array) -> Array:
    return array_namespace(like).arange(count, device=device(like))
