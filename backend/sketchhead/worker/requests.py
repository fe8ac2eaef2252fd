"""What Blender can ask of the backend. docs/architecture.md describes each request."""

import io
import itertools
import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sketchhead import pipeline
from sketchhead.arrays import Array
from sketchhead.batch.job import Job
from sketchhead.batch.run import SHEET, Batch, sketches_in
from sketchhead.editing.difference import Difference
from sketchhead.editing.edit import apply_changes
from sketchhead.editing.masks import distance_to
from sketchhead.errors import OutputError
from sketchhead.head.head import Head
from sketchhead.options import Look, Options, Picture, Sketch
from sketchhead.output import saving
from sketchhead.output.head_file import decode_head, encode_head, load
from sketchhead.render import lines
from sketchhead.render.camera import Camera
from sketchhead.self_check import self_check
from sketchhead.sketch.frame import invert, transform
from sketchhead.sketch.pictures import read_picture
from sketchhead.sketch.strokes import Strokes
from sketchhead.splat.build import bind_splats, surface_splats
from sketchhead.threads import aside
from sketchhead.worker import replies
from sketchhead.worker.message import Message

Arrays = Mapping[str, Array]
ELSEWHERE = 30  # pixels from the last change, past which a stroke starts a new edit
REMEMBERED = 4
_recent: dict[str, Head] = {}


def _picture(fields: dict[str, Any], arrays: Arrays, name: str) -> Picture | None:
    turn = fields.get("turn", True)
    if f"{name}.file" in arrays:
        return read_picture(io.BytesIO(arrays[f"{name}.file"]), turn=turn)
    if "path" in fields:
        return fields["path"] if turn else read_picture(Path(fields["path"]), turn=False)
    return arrays.get(f"{name}.pixels")


def _sketch(fields: dict[str, Any], arrays: Mapping[str, Array], number: int) -> tuple[Sketch, Array]:
    """One drawing of a request, and the map (2, 3) from its pixels to the sender's coordinates."""
    from_pixels = np.eye(2, 3)
    picture = _picture(fields, arrays, str(number))
    if picture is None:
        strokes = Strokes(*(arrays[f"{number}.{name}"] for name in Strokes.__annotations__))
        picture, from_pixels = strokes.draw()

    def in_pixels(places: Any) -> Any:
        return tuple(transform(invert(from_pixels), np.reshape(places, (-1, 2))).ravel())

    pins = {name: in_pixels(place) for name, place in fields.get("pins", {}).items()}
    face = in_pixels(fields["face"]) if "face" in fields else None
    return Sketch(picture, fields.get("head", 1), face, pins), from_pixels


def _look(fields: dict[str, Any], arrays: Arrays) -> Look | None:
    return fields["look"] and Look(**fields["look"], reference=_picture(fields["reference"], arrays, "reference"))


def _remember(token: str, head: Head) -> Head:
    _recent.pop(token, None)
    _recent[token] = head
    for stale in list(_recent)[:-REMEMBERED]:
        del _recent[stale]
    return head


def _stored(fields: dict[str, Any], arrays: Arrays, name: str = "head") -> Head:
    """A head that the scene keeps. Its token saves decoding it again."""
    token = fields[name]
    return _remember(token, _recent.get(token) or decode_head(io.BytesIO(arrays[name].tobytes())))


def _to_store(head: Head) -> Message:
    token = secrets.token_hex(8)
    return {"head": token}, {"head": np.frombuffer(encode_head(_remember(token, head), compress=False), np.uint8)}


def _as_in_scene(head: Head, stored: Head, arrays: Arrays, sign: int = 1) -> Head:
    """`head` with whatever the artist has done to `stored` since: their sculpting, and their expression."""
    sculpted, acted = arrays["neutral"] - stored.neutral, arrays["expression"] - stored.expression
    if max(np.abs(sculpted).max(), np.abs(acted).max()) < 1e-6:
        return head
    return replace(head, neutral=head.neutral + sign * sculpted, expression=head.expression + sign * acted)


def _whole(head: Head, fields: dict[str, Any], surface: Arrays) -> Message:
    """`surface` holds its surface's pictures, if they were made ahead."""
    colour, storing = aside(replies.colour_picture, head, compress=False), aside(_to_store, head)
    parts = replies.mesh_of(head) | replies.shown_as(head, fields["show"])
    parts |= surface or replies.surface_pictures(head, compress=False)
    names, content = storing.result()
    return names | replies.names_of(head), content | parts | colour.result()


def generate(fields: dict[str, Any], arrays: Arrays) -> Message:
    (first, from_pixels), *others = (_sketch(entry, arrays, n) for n, entry in enumerate(fields["sketches"]))
    options, look = Options(**fields["options"]), _look(fields, arrays)
    surface: dict[str, Array] = {}

    def while_hair_grows(bald: Head) -> None:
        surface.update(replies.surface_pictures(bald, compress=False))
        Path(fields["progress"]).write_text("Growing hair.", "utf-8")

    views = pipeline.look_at_all(first, [sketch for sketch, _ in others])
    head = pipeline.build_head(views, options, look, while_hair_grows)
    placement = from_pixels[0, 0] * head.pixels_from_head
    placement[:2, 3] += from_pixels[:, 2]
    names, content = _whole(head, fields, surface)
    return names, content | {"drawing_from_head": placement}


def open_file(fields: dict[str, Any], arrays: Arrays) -> Message:
    return _whole(load(fields["path"]), fields, {})


def show(fields: dict[str, Any], arrays: Arrays) -> Message:
    stored = _stored(fields, arrays)
    parts = replies.shown_as(_as_in_scene(stored, stored, arrays), fields["show"])
    return replies.names_of(stored), parts | replies.pictures_of(stored)


def _camera(head: Head, view: dict[str, Any]) -> Camera:
    viewer, up = np.array(view["viewer"]), np.array(view["up"])
    return Camera.facing(head.framing[:3], float(head.framing[3]), viewer, up, lines.SIZE, view["perspective"])


def draw_lines(fields: dict[str, Any], arrays: Arrays) -> Message:
    """The lines lie in a plane just in front of the head."""
    stored = _stored(fields, arrays)
    camera = _camera(stored, fields["view"])
    middle = float(camera.in_view(stored.framing[:3])[2])
    depth = max(middle - 0.45 * stored.framing[3], middle / 2)
    found = [line.pixels for line in lines.lines_of(_as_in_scene(stored, stored, arrays), camera).lines] or [
        np.zeros((0, 2))
    ]
    pixel = 1 / float(camera.magnification(np.array(depth)))
    places = {
        "points": camera.unproject(np.concatenate(found), depth),
        "origin": camera.unproject(np.array([camera.centre]), depth)[0],
    }
    return {"radius": 0.6 * pixel}, places | {"sizes": np.array([len(line) for line in found if len(line)])}


def edit(fields: dict[str, Any], arrays: Arrays) -> Message:
    """Strokes near the last ones redo that edit from its `base`, so that a nose can be erased and drawn in pieces."""
    stored = _stored(fields, arrays)
    camera = _camera(stored, fields["view"])

    def drawn(name: str) -> Array:
        pixels = np.clip(camera.project(arrays[f"{name}.points"])[:, :2], -1e4, 1e4)
        return lines.draw_lines(
            [line for line in np.split(pixels, arrays[f"{name}.sizes"].cumsum()[:-1]) if len(line)], camera
        )

    before, last, now = map(drawn, ("before", "last", "now"))
    earlier, latest = Difference.of(before, last), Difference.of(last, now)
    settled = earlier.added.any() and distance_to(earlier.changed)[latest.changed].min(initial=1e4) > ELSEWHERE
    moved_on = bool(fields["last_is_shown"] and settled and latest.changed.any())
    base = _as_in_scene(stored if moved_on or "base" not in arrays else _stored(fields, arrays, "base"), stored, arrays)
    photograph = _picture(fields["reference"], arrays, "reference")
    head = apply_changes(base, camera, last if moved_on else before, now, fields["kind"], fields["mirror"], photograph)

    kept = _as_in_scene(head, stored, arrays, -1)
    names, content = _to_store(kept)
    changes = {name: getattr(kept, name) - getattr(stored, name) for name in ("neutral", "expression")}
    changes |= {} if kept.shape_keys is stored.shape_keys else {"shape_keys": kept.shape_keys - stored.shape_keys}
    # Under splats the mesh is hidden, and its maps wait until it is shown, exported or done with.
    if fields["show"] != "splats":
        content |= replies.changed_pictures(kept, stored)
    content |= {f"change.{name}": change for name, change in changes.items()}
    if fields["can_repaint"] and kept.groom is stored.groom and all(np.abs(c).max() < 1e-6 for c in changes.values()):
        content["splats.skin"] = surface_splats(head, head.vertices).colours
    # Hair curves follow a changed mesh by themselves. Splats would too, but their light has changed.
    elif fields["show"] == "splats" or (kept.groom and stored.groom and kept.groom.strands is not stored.groom.strands):
        content |= replies.shown_as(head, fields["show"])
    return names | replies.names_of(head) | {"moved_on": moved_on}, content


def export(fields: dict[str, Any], arrays: Arrays) -> Message:
    """Splats as the scene poses them, or a file of the sculpted head."""
    stored, path = _stored(fields, arrays), Path(fields["path"])
    head, kind = _as_in_scene(stored, stored, arrays), saving.format_of(path)
    if kind not in saving.SPLAT_FORMATS:
        raise OutputError(f"{path.name} must end in {saving.listed(saving.SPLAT_FORMATS)}.")
    if kind in saving.SPLAT_WRITERS:
        saving.write({path: saving.SPLAT_WRITERS[kind](bind_splats(head).posed(arrays["posed"]))}, overwrite=True)
    else:
        saving.save(head, path, overwrite=True)
    return {}, {}


def cards(fields: dict[str, Any], arrays: Arrays) -> Message:
    stored = _stored(fields, arrays)
    return replies.names_of(stored), replies.cards_of(_as_in_scene(stored, stored, arrays)) | replies.pictures_of(
        stored
    )


def settle(fields: dict[str, Any], arrays: Arrays) -> Message:
    if "head" not in fields:
        return {}, {}
    stored = _stored(fields, arrays)
    return replies.names_of(stored), {"joints": stored.joints} | replies.pictures_of(stored)


def batch(fields: dict[str, Any], arrays: Arrays) -> Message:
    output, sketches = Path(fields["output"]), sketches_in(Path(fields["sketches"]))
    job = Job(Options(**fields["options"]), _look(fields, arrays), splats=fields["splats"], sheet=True)
    targets = [output / f"{sketch.stem}.{fields['format']}" for sketch in sketches]
    converter, problems = (
        Batch(job, sketches, targets, overwrite=fields["overwrite"], resume=not fields["overwrite"]),
        [],
    )
    for done, outcome in enumerate(converter.run(), 1):
        problems += [f"{outcome.sketch.name}: {outcome.problem}"] if outcome.problem else []
        Path(fields["progress"]).write_text(f"{done}/{len(sketches)}", "utf-8")
    names = (output / f"{SHEET}{f' {number}' * (number > 1)}.png" for number in itertools.count(1))
    converter.save_sheet(next(name for name in names if fields["overwrite"] or not name.exists()))
    return {"problems": problems, "summary": converter.summary()}, {}


def check(fields: dict[str, Any], arrays: Arrays) -> Message:
    return {"report": self_check(fields["flame"])}, {}


REQUESTS: dict[str, Callable[[dict[str, Any], Arrays], Message]] = {
    "generate": generate, "open": open_file, "show": show, "lines": draw_lines, "edit": edit, "export": export,
    "cards": cards, "settle": settle, "batch": batch, "check": check,
}  # fmt: skip
