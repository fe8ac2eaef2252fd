"""The binary part of a glTF file, and the container round it."""

import json
import struct
from typing import Any

import numpy as np

from sketchhead_export.mesh import Array

COMPONENT_TYPES = {"uint8": 5121, "uint32": 5125, "float32": 5126}
TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
VERTICES, INDICES = 34962, 34963


class Buffer:
    def __init__(self) -> None:
        self.content = bytearray()
        self.views: list[dict[str, int]] = []
        self.accessors: list[dict[str, Any]] = []

    def view(self, values: Array, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": len(self.content), "byteLength": values.nbytes}
        self.views.append(view | ({"target": target} if target else {}))
        self.content += values.tobytes() + bytes(-values.nbytes % 4)
        return len(self.views) - 1

    def _accessor(self, values: Array, **storage: Any) -> int:
        accessor = {
            "componentType": COMPONENT_TYPES[values.dtype.name],
            "count": len(values),
            "type": TYPES[values.shape[1:]],
        }
        if accessor["type"] == "VEC3":
            accessor |= {
                "min": [float(axis.min()) for axis in values.T],
                "max": [float(axis.max()) for axis in values.T],
            }
        self.accessors.append(accessor | storage)
        return len(self.accessors) - 1

    def dense(self, values: Array, kind: str, target: int | None = VERTICES) -> int:
        values = values.astype(kind)
        return self._accessor(values, bufferView=self.view(values, target))

    def sparse(self, values: Array) -> int:
        """Most of a morph target is zero."""
        values = values.astype("<f4")
        used = np.flatnonzero(np.abs(values) @ np.ones(3, np.float32)).astype("<u4")
        if not len(used):
            return self._accessor(values)
        indices = {"bufferView": self.view(used), "componentType": COMPONENT_TYPES["uint32"]}
        return self._accessor(
            values, sparse={"count": len(used), "indices": indices, "values": {"bufferView": self.view(values[used])}}
        )

    def to_glb(self, document: dict[str, Any]) -> bytes:
        common = {
            "asset": {"version": "2.0", "generator": "SketchHead"}, "scene": 0, "accessors": self.accessors,
            "bufferViews": self.views, "buffers": [{"byteLength": len(self.content)}],
        }  # fmt: skip
        text = json.dumps(common | document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks: list[Any] = [
            struct.pack("<I4s", len(text), b"JSON"),
            text,
            struct.pack("<I4s", len(self.content), b"BIN"),
            self.content,
        ]
        return b"".join([struct.pack("<4sII", b"glTF", 2, 12 + sum(map(len, chunks))), *chunks])
