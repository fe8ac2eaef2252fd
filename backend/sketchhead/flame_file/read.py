"""Read a FLAME model file (2020, 2023 or 2023 Open) without running anything that it names."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import UnreadableError
from sketchhead.head.flame import JOINT_PARENTS, Flame

MOST_BYTES = 500_000_000
IDENTITY_MODES = 300  # the rest of `shapedirs` are expressions
LIFE_SIZE = (0.15, 0.6)  # metres from neck to crown


class _State:
    """Stands in for chumpy's and SciPy's classes, and for NumPy's, and only keeps what it is given.

    NumPy's own unpickling trusts a file's word on how memory is laid out.
    """

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


_NUMPY_HELPERS = ("multiarray._reconstruct", "multiarray.scalar", "numeric._frombuffer")
EXPECTED = frozenset({
    *(f"numpy.{core}.{name}" for core in ("core", "_core") for name in _NUMPY_HELPERS),
    "numpy.ndarray", "numpy.dtype", "scipy.sparse.csc.csc_matrix", "scipy.sparse._csc.csc_matrix",
    "chumpy.ch.Ch", "__builtin__.set", "builtins.set", "_codecs.encode", "copy_reg._reconstructor",
    "__builtin__.object",
})  # fmt: skip


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in EXPECTED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which no FLAME file does")
        # A class of its own each time, since a pickle can also write to the classes that it names.
        return type(name, (_State,), {})


def _array(value: Any) -> Array:
    if isinstance(value.state, dict):
        return _array(value.state["x"]) if "x" in value.state else _sparse(value.state)
    if value.state is None:
        data, kind, shape, order = value.arguments
    else:
        _, shape, kind, by_columns, data = value.state
        order = "F" if by_columns else "C"
    data = data.arguments[0] if isinstance(data, _State) else data
    dtype = np.dtype(kind.arguments[0]).newbyteorder(kind.state[1])
    if dtype.kind not in "fiu":
        raise ValueError("an array does not hold numbers")
    return np.frombuffer(data.encode("latin1") if isinstance(data, str) else data, dtype).reshape(shape, order=order)


def _sparse(state: dict[str, Any]) -> Array:
    starts = _array(state["indptr"])
    dense = np.zeros((len(JOINT_PARENTS), len(starts) - 1))
    values = _array(state["data"])
    dense[_array(state["indices"]), np.searchsorted(starts, np.arange(len(values)), "right") - 1] = values
    return dense


def _checked(content: dict[str, Any]) -> tuple[Flame, Array]:
    template, count = _array(content["v_template"]), len(_array(content["v_template"]))
    shapes = {
        "v_template": (count, 3),
        "shapedirs": (count, 3, 400),
        "posedirs": (count, 3, 36),
        "weights": (count, 5),
        "J_regressor": (5, count),
    }
    arrays = {name: _array(content[name]).astype(np.float32) for name in shapes}
    for name, shape in shapes.items():
        if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
            raise ValueError(f"{name} is not {shape} numbers")
    triangles = _array(content["f"]).astype(np.int64)
    if triangles.shape[1:] != (3,) or triangles.min() < 0 or triangles.max() >= count:
        raise ValueError("f is not triangles of its vertices")
    if tuple(_array(content["kintree_table"])[0, 1:]) != JOINT_PARENTS[1:]:
        raise ValueError("its joints are not root, neck, jaw and eyes")
    if not LIFE_SIZE[0] < np.ptp(template[:, 1]) < LIFE_SIZE[1]:
        raise ValueError("its head is not in metres")
    identity, expression = np.split(arrays["shapedirs"].transpose(2, 0, 1), [IDENTITY_MODES])
    correctives = arrays["posedirs"].transpose(2, 0, 1)
    return Flame(
        arrays["v_template"], identity, expression, correctives, arrays["J_regressor"], arrays["weights"]
    ), triangles


def read_flame(path: Path) -> tuple[Flame, Array]:
    """The decoder and its triangles (T, 3)."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is over {MOST_BYTES // 10**6} MB")
        with path.open("rb") as stream:
            return _checked(_Unpickler(stream, encoding="latin1").load())
    except OSError as error:
        raise UnreadableError(f"The FLAME file {path} cannot be read: {error.strerror}.") from error
    except Exception as error:  # a damaged pickle can raise almost anything
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise UnreadableError(f"{path} is not a FLAME model file: {reason}.") from error
