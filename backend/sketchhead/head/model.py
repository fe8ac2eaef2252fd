"""A head model: the decoder's data, its mesh, and the named places on it."""

import io
from dataclasses import dataclass, fields
from functools import cache, cached_property

import numpy as np

from sketchhead import shipped
from sketchhead.arrays import Array
from sketchhead.geometry import quad_edges, triangulate
from sketchhead.head.anchors import Anchors
from sketchhead.head.flame import Flame

FILE = "head.npz"
SIDES = ("right", "left")
MATERIALS = ("skin", "mouth", "sclera", "iris", "pupil", "teeth", "gums", "tongue")

_PLAIN = ("expression_names", "quads", "quad_materials", "uv", "uv_quads", "twins", "warps", "adults")
_HALF_PRECISION = ("identity", "expression", "warps")


@dataclass(frozen=True, eq=False)
class HeadModel:
    flame: Flame
    expression_names: Array  # (52,) ARKit's
    quads: Array  # (Q, 4)
    quad_materials: Array  # (Q,) indices into MATERIALS
    uv: Array  # (U, 2), v up
    uv_quads: Array  # (Q, 4)
    twins: Array  # (V,) each vertex's mirror image
    warps: Array  # (V, 2, M) smooth fields: those equal on both sides, and those of opposite sign
    adults: Array  # (I, I) the covariance of identity among real adults, a part of the whole
    # "points" (160,) for the encoder, "jaw_rows" (17, C) for the outline, and feature curves.
    anchors: dict[str, Anchors]
    regions: dict[str, Array]  # per-vertex weights (V,), or flags

    @cached_property
    def triangles(self) -> Array:
        return triangulate(self.quads)

    @cached_property
    def outer_quads(self) -> Array:
        """The skin that can be seen with the mouth shut."""
        return self.quads[self.quad_materials == MATERIALS.index("skin")]

    @cached_property
    def outer_triangles(self) -> Array:
        return triangulate(self.outer_quads)

    @cached_property
    def outer_edges(self) -> tuple[Array, Array]:
        return quad_edges(self.outer_quads)

    @cached_property
    def members(self) -> dict[str, Array]:
        """The vertex indices of each region."""
        return {name: np.flatnonzero(weights) for name, weights in self.regions.items()}

    @cached_property
    def expression_twins(self) -> Array:
        """The index of each expression's mirror image."""
        names = list(self.expression_names)
        swapped = [n.replace("Left", "Right") if "Left" in n else n.replace("Right", "Left") for n in names]
        return np.array([names.index(name) for name in swapped])

    def expression_index(self, name: str) -> int:
        return list(self.expression_names).index(name)

    def to_bytes(self) -> bytes:
        arrays = {name: getattr(self, name) for name in _PLAIN} | vars(self.flame)
        arrays |= {f"regions/{name}": weights for name, weights in self.regions.items()}
        for name, anchors in self.anchors.items():
            arrays |= {f"corners/{name}": anchors.corners, f"weights/{name}": anchors.weights}
        for name, array in arrays.items():
            if array.dtype.kind == "f":
                arrays[name] = array.astype(np.float16 if name in _HALF_PRECISION else np.float32)
            elif array.dtype.kind == "i":
                arrays[name] = array.astype(np.int32)
        stream = io.BytesIO()
        np.savez_compressed(stream, **arrays)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "HeadModel":
        arrays = dict(np.load(io.BytesIO(content)))
        arrays |= {name: arrays[name].astype(np.float32) for name in _HALF_PRECISION}

        def folder(prefix: str) -> dict[str, Array]:
            return {n.removeprefix(prefix): a for n, a in arrays.items() if n.startswith(prefix)}

        weights = folder("weights/")
        return cls(
            flame=Flame(*(arrays[field.name] for field in fields(Flame))),
            anchors={name: Anchors(at, weights[name]) for name, at in folder("corners/").items()},
            regions=folder("regions/"),
            **{name: arrays[name] for name in _PLAIN},
        )


@cache
def default_model() -> HeadModel:
    return HeadModel.from_bytes(shipped.read(FILE))
