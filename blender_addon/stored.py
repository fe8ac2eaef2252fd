"""The whole editable head, which its mesh keeps as a `.sketchhead` file, so that editing survives reopening."""

import zlib
from typing import Any

import numpy as np

from . import head_mesh
from .backend import Message

FILE, TOKEN, FACES, KEYS = "sketchhead_file", "sketchhead_token", "sketchhead_faces", "sketchhead_keys"


def _faces(head: Any) -> str:
    return f"{len(head.data.vertices)} {zlib.crc32(head_mesh.corners_of(head.data).tobytes())}"


def put(block: Any, values: dict[str, Any]) -> None:
    """Blender garbles bytes that are assigned over other bytes, so each property is made afresh."""
    for name, value in values.items():
        block.pop(name, None)
        block[name] = value


def keep(head: Any, reply: Message) -> None:
    fields, arrays = reply
    put(
        head.data,
        {
            FILE: arrays["head"].tobytes(),
            TOKEN: fields["head"],
            FACES: _faces(head),
            KEYS: " ".join(fields["shape_key_names"]),
        },
    )


def forget(head: Any) -> None:
    for name in (FILE, TOKEN, FACES, KEYS):
        head.data.pop(name, None)


def has_its_faces(head: Any) -> bool:
    return head.data.get(FACES) == _faces(head)


def request(head: Any) -> Message:
    """The part of a request that names this head, and says what has been done to it in the scene."""
    mesh = head.data
    return {"head": mesh[TOKEN]}, {"head": np.frombuffer(mesh[FILE], np.uint8)} | head_mesh.as_in_scene(
        head, mesh[KEYS].split()
    )
