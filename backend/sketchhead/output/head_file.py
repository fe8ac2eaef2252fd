"""The `.sketchhead` file: the whole editable head, as a zip of NumPy arrays. docs/formats.md lists them."""

import io
import zipfile
import zlib
from dataclasses import replace
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sketchhead.arrays import Array
from sketchhead.detail.maps import MAP_SIZE
from sketchhead.errors import TooLargeError, UnreadableError
from sketchhead.hair.groom import KINDS, Groom, kind_of
from sketchhead.hair.strands import PER_STRAND, Strands
from sketchhead.head.anchors import Anchors
from sketchhead.head.head import Head
from sketchhead.head.model import MATERIALS, HeadModel, default_model
from sketchhead.head.texels import SIZE
from sketchhead.look.maps import FINE
from sketchhead.look.skin import Skin

VERSION, SUFFIX = 1, "sketchhead"
MOST_BYTES = 300_000_000  # unpacked; a head takes about a twentieth of this
# The type and shape of each array. A letter is a size that must be the same wherever it stands.
HEAD = {
    "neutral": ("f4", "V", 3), "shape_keys": ("f4", "E", "V", 3), "expression": ("f4", "E"), "landmarks": ("f4", 68, 3),
    "pixels_from_head": ("f8", 3, 4), "framing": ("f8", 4),
}  # fmt: skip
SKIN = {
    "colour": ("u1", FINE, FINE, 3),
    "roughness": ("u1", SIZE, SIZE),
    "pores": ("i1", FINE, FINE),
    "tone": ("f4", 3),
}
STRANDS = {
    "corners": ("i4", "N", 3), "weights": ("f4", "N", 3), "hinge": ("i4", 3), "offsets": ("f4", "N", "P", 3),
    "radii": ("f4", "N"), "colours": ("f4", "N", 3), "exposure": ("f4", "N", "P"),
}  # fmt: skip
EXTRAS = {"displacement": ("f4", MAP_SIZE, MAP_SIZE), "shade": ("f4", "V")}
LARGEST = {"pixels_from_head": 1e9}  # any other number is within 255


@cache
def _model_bytes(model: HeadModel) -> bytes:
    """Without what only fitting needs."""
    flame = replace(model.flame, identity=model.flame.identity[:0], correctives=model.flame.correctives[:0])
    return replace(model, flame=flame, warps=model.warps[..., :0], adults=model.adults[:0, :0]).to_bytes()


def encode_head(head: Head, *, compress: bool = True) -> bytes:
    arrays = {"version": np.array(VERSION), "model": np.frombuffer(_model_bytes(head.model), np.uint8)}

    def put(folder: str, values: dict[str, Array], layout: dict[str, tuple]) -> None:
        arrays.update(
            {folder + n: np.asarray(values[n], kind) for n, (kind, *_) in layout.items() if values.get(n) is not None}
        )

    put("", vars(head) | {"shade": head.groom and head.groom.shade}, HEAD | EXTRAS)
    if head.skin and head.groom:
        put("skin/", vars(head.skin), SKIN)
        for name, strands in head.groom.strands.items():
            put(f"hair/{name}/", vars(strands) | vars(strands.roots), STRANDS)
    stream = io.BytesIO()
    with zipfile.ZipFile(
        stream, "w", zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED, compresslevel=1
    ) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)
    return stream.getvalue()


def _refuse_bombs(source: BinaryIO) -> None:
    with zipfile.ZipFile(source) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise TooLargeError(f"The head file unpacks to over {MOST_BYTES // 10**6} MB, which no head does.")
    source.seek(0)


@lru_cache(maxsize=2)
def _model(content: bytes) -> HeadModel:
    if content == _model_bytes(default_model()):
        return default_model()
    _refuse_bombs(io.BytesIO(content))
    model = HeadModel.from_bytes(content)
    count = len(model.flame.template)
    indices = [(model.quads, count), (model.uv_quads, len(model.uv)), (model.quad_materials, len(MATERIALS))]
    indices += [(model.twins, count), *((anchors.corners, count) for anchors in model.anchors.values())]
    if any(values.min() < 0 or values.max() >= limit for values, limit in indices):
        raise ValueError("its mesh names vertices that it lacks")
    return model


def _decode(source: BinaryIO) -> Head:
    _refuse_bombs(source)
    arrays = np.load(source)
    if int(arrays["version"]) > VERSION:
        raise UnreadableError("The head file is from a newer SketchHead. Update SketchHead to open it.")
    model = _model(arrays["model"].tobytes())
    count = len(model.flame.template)

    def take(folder: str, layout: dict[str, tuple]) -> dict[str, Array]:
        sizes, taken = {"V": count, "E": len(model.expression_names)}, {name: arrays[folder + name] for name in layout}
        for name, (kind, *shape) in layout.items():
            array = taken[name]
            expected = [
                sizes.setdefault(s, own) if isinstance(s, str) else s for s, own in zip(shape, array.shape, strict=True)
            ]
            low, high = (0, count - 1) if kind == "i4" else (-(limit := LARGEST.get(name, 255)), limit)
            if (
                array.dtype != kind
                or list(array.shape) != expected
                or not low <= array.min(initial=0) <= array.max(initial=0) <= high
            ):
                raise ValueError(f"its {folder}{name} is wrong")
        return taken

    extras = take("", {name: layout for name, layout in EXTRAS.items() if name in arrays})
    head = Head(model, displacement=extras.get("displacement"), **take("", HEAD))
    if head.framing[3] < 0.01:
        raise ValueError("its framing is wrong")
    if "shade" not in extras:
        return head
    strands = {}
    for name in (entry.split("/")[1] for entry in arrays if entry.endswith("/hinge")):
        own = take(f"hair/{name}/", STRANDS)
        if own["offsets"].shape[1] != KINDS[kind_of(name)]:
            raise ValueError(f"its {name} is wrong")
        strands[name] = Strands(Anchors(own["corners"], own["weights"]), own["hinge"], *(own[n] for n in PER_STRAND))
    return replace(head, skin=Skin(**take("skin/", SKIN)), groom=Groom(strands, extras["shade"]))


def decode_head(source: BinaryIO) -> Head:
    try:
        return _decode(source)
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        TypeError,
        EOFError,
        OSError,
        RuntimeError,
        MemoryError,
    ) as error:
        raise UnreadableError(f"This is not a .sketchhead file, or it is damaged: {error}.") from error


def load(path: str | PathLike[str]) -> Head:
    """The head in a `.sketchhead` file."""
    try:
        with Path(path).open("rb") as source:
            return decode_head(source)
    except OSError as error:
        raise UnreadableError(f"The head file cannot be read: {error.strerror}.") from error
