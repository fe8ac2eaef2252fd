"""The backend that Blender keeps warm: python -m sketchhead.worker MAILBOX

Each line on standard input numbers a request in the MAILBOX folder; docs/architecture.md has the
messages. The worker ends, and removes the folder, when that input closes.
"""

import contextlib
import json
import shutil
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sketchhead import pipeline
from sketchhead.arrays import Array
from sketchhead.detail.maps import DISPLACEMENT_RANGE, displacement_map, normal_map
from sketchhead.errors import SketchHeadError
from sketchhead.head.flame import JOINT_NAMES, JOINT_PARENTS
from sketchhead.head.head import Head
from sketchhead.head.materials import PALETTE
from sketchhead.options import Options, Sketch
from sketchhead.sketch.frame import invert, transform
from sketchhead.sketch.pictures import to_png
from sketchhead.sketch.strokes import Strokes

Message = tuple[dict[str, Any], dict[str, Array]]


def _sketch(fields: dict[str, Any], arrays: Mapping[str, Array], number: int) -> tuple[Sketch, Array]:
    """One drawing of a request, and the map (2, 3) from its pixels to the sender's coordinates."""
    from_pixels = np.eye(2, 3)
    if "path" in fields:
        picture = fields["path"]
    elif f"{number}.pixels" in arrays:
        picture = arrays[f"{number}.pixels"]
    else:
        strokes = Strokes(*(arrays[f"{number}.{name}"] for name in ("points", "offsets", "radii", "opacities")))
        picture, from_pixels = strokes.draw()

    def in_pixels(places: Any) -> Any:
        return tuple(transform(invert(from_pixels), np.reshape(places, (-1, 2))).ravel())

    pins = {name: in_pixels(place) for name, place in fields.get("pins", {}).items()}
    face = in_pixels(fields["face"]) if "face" in fields else None
    return Sketch(picture, fields.get("head", 1), face, pins), from_pixels


def _describe(head: Head, from_pixels: Array) -> Message:
    model = head.model
    placement = from_pixels[0, 0] * head.pixels_from_head
    placement[:2, 3] += from_pixels[:, 2]
    fields = {
        "shape_key_names": model.expression_names.tolist(),
        "joint_names": JOINT_NAMES,
        "joint_parents": JOINT_PARENTS,
        "materials": [{"name": m.name, "colour": m.linear_colour, "roughness": m.roughness} for m in PALETTE],
        "displacement_range": DISPLACEMENT_RANGE,
    }
    arrays = {
        "neutral": head.neutral, "shape_keys": head.shape_keys, "expression": head.expression,
        "quads": model.quads, "quad_materials": model.quad_materials, "corner_uv": model.uv[model.uv_quads],
        "joints": head.joints, "skin_weights": model.flame.skin_weights, "drawing_from_head": placement,
    }  # fmt: skip
    if head.displacement is not None:
        maps = {
            "normal_png": normal_map(model, head.displacement),
            "displacement_png": displacement_map(head.displacement),
        }
        arrays |= {name: np.frombuffer(to_png(pixels), np.uint8) for name, pixels in maps.items()}
    return fields, arrays


def answer(request: Path) -> Message:
    try:
        with np.load(request) as arrays:
            fields = json.loads(arrays["json"].tobytes())
            (first, from_pixels), *others = (_sketch(entry, arrays, n) for n, entry in enumerate(fields["sketches"]))
        head = pipeline.reconstruct(first, Options(**fields["options"]), views=[sketch for sketch, _ in others])
        return _describe(head, from_pixels)
    except SketchHeadError as error:
        return {"error": str(error)}, {}
    except Exception as error:
        traceback.print_exc()
        return {"error": f"The backend failed: {error}"}, {}


def serve(mailbox: Path) -> None:
    # The first request meets the same fault, and has somewhere to report it.
    with contextlib.suppress(SketchHeadError):
        pipeline.warm_up()
    for line in sys.stdin:
        request = mailbox / f"{int(line)}.request"
        fields, arrays = answer(request)
        request.unlink(missing_ok=True)
        draft = request.with_suffix(".draft")
        with draft.open("wb") as stream:
            np.savez(stream, json=np.frombuffer(json.dumps(fields).encode(), np.uint8), **arrays)
        draft.replace(request.with_suffix(".reply"))
    shutil.rmtree(mailbox, ignore_errors=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
