"""The files that Blender and the backend exchange."""

import json
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Message: TypeAlias = tuple[dict[str, Any], dict[str, Any]]


def write_message(path: Path, fields: dict[str, Any], arrays: dict[str, Any]) -> None:
    """A line of JSON, then each array that it names. A zip's checksums would take longer than an edit does."""
    with path.open("wb") as stream:
        stream.write(json.dumps([fields, list(arrays)]).encode() + b"\n")
        for array in arrays.values():
            np.save(stream, array)


def read_message(path: Path) -> Message:
    with path.open("rb") as stream:
        fields, names = json.loads(stream.readline())
        return fields, {name: np.load(stream) for name in names}
