"""The files that Blender and the backend exchange. The add-on runs this file too, so it may import only NumPy."""

import json
import math
import mmap
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Message: TypeAlias = tuple[dict[str, Any], dict[str, Any]]
ALIGNMENT = 64  # bytes


def write_message(path: Path, fields: dict[str, Any], arrays: dict[str, Any]) -> None:
    """A line of JSON, then each array that it lists. A zip's checksums would take longer than an edit does.

    An old file is written over, not emptied, since the system takes longer to find new pages than to fill them.
    """
    arrays = {name: np.asarray(values, order="C") for name, values in arrays.items()}
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    path.touch()
    with path.open("r+b") as stream:
        stream.write(json.dumps([fields, layout]).encode() + b"\n")
        for array in arrays.values():
            stream.write(bytes(-stream.tell() % ALIGNMENT))
            stream.write(array.data)


def parse_message(content: bytes | mmap.mmap) -> Message:
    """The arrays are views of `content`."""
    end, arrays = content.find(b"\n") + 1, {}
    fields, layout = json.loads(content[:end])
    for name, (kind, shape) in layout.items():
        start = end + -end % ALIGNMENT
        arrays[name] = np.frombuffer(content, kind, math.prod(shape), start).reshape(shape)
        end = start + arrays[name].nbytes
    return fields, arrays
