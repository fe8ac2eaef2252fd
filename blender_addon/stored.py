"""The whole editable head, which the scene keeps as a `.sketchhead` file, so that editing survives reopening.

The file is in the attributes of a hidden data block, which is never changed. Blender shares those between evaluations
and undo steps, where it would copy a property of the mesh each time.
"""

import zlib
from typing import Any

import bpy
import numpy as np

from . import head_mesh
from .axes import Array
from .backend import Message
from .binding import set_attribute

FILE, TOKEN, FACES, KEYS = "sketchhead_file", "sketchhead_token", "sketchhead_faces", "sketchhead_keys"
LENGTH = "sketchhead_bytes"  # on a holder
PARTS = 32  # attributes; with fewer, the points' unused positions would take more room


def _faces(head: Any) -> str:
    return f"{len(head.data.vertices)} {zlib.crc32(head_mesh.corners_of(head.data).tobytes())}"


def _holder(content: Array) -> Any:
    holder, size = bpy.data.hair_curves.new(".SketchHead File"), -(-len(content) // (4 * PARTS)) * 4
    holder.add_curves([size // 4])
    holder[LENGTH] = len(content)
    for number in range(PARTS):
        part = content[number * size : (number + 1) * size]
        whole = part if len(part) == size else np.pad(part, (0, size - len(part)))
        set_attribute(holder, f"part_{number}", "INT", whole.view(np.int32))
    return holder


def content_of(holder: Any) -> Array:
    parts = np.empty((PARTS, len(holder.points)), np.int32)
    for number, part in enumerate(parts):
        holder.attributes[f"part_{number}"].data.foreach_get("value", part)
    return parts.ravel().view(np.uint8)[: holder[LENGTH]]


def put(block: Any, values: dict[str, Any]) -> None:
    """Blender garbles bytes that are assigned over other bytes, so each property is made afresh. None removes one."""
    for name, value in values.items():
        old = block.pop(name, None)
        if value is not None:
            block[name] = value
        if isinstance(old, bpy.types.Curves) and not old.users:
            bpy.data.hair_curves.remove(old)


def keep(head: Any, reply: Message) -> None:
    fields, arrays = reply
    keys = " ".join(fields["shape_key_names"])
    put(head.data, {FILE: _holder(arrays["head"]), TOKEN: fields["head"], FACES: _faces(head), KEYS: keys})


def forget(head: Any) -> None:
    put(head.data, dict.fromkeys((FILE, TOKEN, FACES, KEYS)))


def has_its_faces(head: Any) -> bool:
    return head.data.get(FACES) == _faces(head)


def request(head: Any) -> Message:
    """The part of a request that names this head, and says what has been done to it in the scene."""
    mesh = head.data
    return {"head": mesh[TOKEN]}, {"head": content_of(mesh[FILE])} | head_mesh.as_in_scene(head, mesh[KEYS].split())
