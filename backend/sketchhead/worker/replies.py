"""Describe the parts of a head as the plain arrays that a scene is built from."""

from typing import Any

import numpy as np

from sketchhead.arrays import Array
from sketchhead.detail.maps import DISPLACEMENT_RANGE, displacement_map
from sketchhead.hair.cards import hair_cards
from sketchhead.hair.groom import WISP
from sketchhead.head.anchors import Anchors
from sketchhead.head.flame import JOINT_NAMES, JOINT_PARENTS
from sketchhead.head.head import Head
from sketchhead.head.sliders import sliders_of
from sketchhead.output.textures import colour_map, plain_materials, surface_maps
from sketchhead.sketch.pictures import to_png
from sketchhead.splat.build import bind_splats
from sketchhead.threads import aside

CURVE_WIDTH = 1.7  # a curve's radius against its splats' sigma, for the same cover


def names_of(head: Head) -> dict[str, Any]:
    return {
        "shape_key_names": head.model.expression_names.tolist(),
        "joint_names": JOINT_NAMES,
        "joint_parents": JOINT_PARENTS,
        "materials": [
            {"name": m.name, "colour": m.linear_colour, "roughness": m.roughness} for m in plain_materials(head)
        ],
        "displacement_range": DISPLACEMENT_RANGE,
    }


def mesh_of(head: Head) -> dict[str, Array]:
    model = head.model
    return {
        "neutral": head.neutral, "shape_keys": head.shape_keys, "expression": head.expression,
        "quads": model.quads, "quad_materials": model.quad_materials, "corner_uv": model.uv[model.uv_quads],
        "joints": head.joints, "skin_weights": model.flame.skin_weights,
    } | {f"slider.{name}": offsets for name, offsets in sliders_of(model).items()}  # fmt: skip


def _packed(maps: dict[str, Array], compress: bool) -> dict[str, Array]:
    return {f"{name}_png": np.frombuffer(to_png(pixels, compress), np.uint8) for name, pixels in maps.items()}


def surface_pictures(head: Head, compress: bool) -> dict[str, Array]:
    relief = {} if head.displacement is None else {"displacement": displacement_map(head.displacement)}
    return _packed(surface_maps(head) | relief, compress)


def colour_picture(head: Head, compress: bool) -> dict[str, Array]:
    return _packed({"colour": colour_map(head)}, compress) if head.skin else {}


def pictures_of(head: Head, compress: bool = True) -> dict[str, Array]:
    colour = aside(colour_picture, head, compress)
    return surface_pictures(head, compress) | colour.result()


def changed_pictures(head: Head, before: Head) -> dict[str, Array]:
    """An edit cannot wait for compression. That is done when editing ends."""
    if head.skin is not before.skin or head.displacement is not before.displacement:
        return pictures_of(head, compress=False)
    # The colour map shows the roots of the hair.
    counts = [[len(strands) for strands in own.groom.strands.values()] for own in (head, before) if own.groom]
    return colour_picture(head, compress=False) if counts[:1] != counts[1:] else {}


def _binding(head: Head, anchors: Anchors, hinges: Array) -> dict[str, Array]:
    return {"rest": head.vertices, "corners": anchors.corners, "weights": anchors.weights, "hinges": hinges}


def _compact(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {
        f"{prefix}.{n}": a.astype(np.float32 if a.dtype.kind == "f" else np.uint16, copy=False)
        for n, a in arrays.items()
    }


def curves_of(head: Head) -> dict[str, Array]:
    assert head.groom
    groups = list(head.groom.strands.values())
    taper = [np.interp(np.linspace(0, 1, own.offsets.shape[1]), (0, 0.6, 1), (1, 1, 0.3)) for own in groups]
    columns = {
        "sizes": [np.full(len(own), own.offsets.shape[1]) for own in groups],
        "positions": [own.points(head.neutral, head.vertices).reshape(-1, 3) for own in groups],
        "radii": [
            np.outer(own.radii * np.where(own.radii > WISP, CURVE_WIDTH, 1), shape).ravel()
            for own, shape in zip(groups, taper, strict=True)
        ],
        "colours": [own.colours for own in groups],
    }
    hinges = np.concatenate([np.tile(own.hinge, (len(own), 1)) for own in groups])
    binding = _binding(head, Anchors.join([own.roots for own in groups]), hinges)
    return _compact("hair", {name: np.concatenate(parts) for name, parts in columns.items()} | binding)


def splats_of(head: Head) -> dict[str, Array]:
    bound = bind_splats(head)
    hinges = bound.hinges.astype(np.uint16).take(bound.hinge_of, axis=0)
    return _compact("splats", vars(bound.splats) | _binding(head, bound.anchors, hinges))


def shown_as(head: Head, kind: str) -> dict[str, Array]:
    """What goes with the mesh: "splats", or else hair."""
    return {} if head.groom is None else splats_of(head) if kind == "splats" else curves_of(head)


def cards_of(head: Head) -> dict[str, Array]:
    """The hair as a mesh, with the same names for its arrays as the head's has."""
    if head.groom is None:
        return {}
    mesh, rig = hair_cards(head, head.neutral)
    assert mesh.materials[0].colour_map
    return {
        "neutral": mesh.vertices, "shape_keys": rig.morph_offsets, "expression": head.expression, "quads": mesh.quads,
        "quad_materials": mesh.quad_materials, "corner_uv": mesh.uv[mesh.uv_quads], "skin_weights": rig.skin_weights,
        "cards_png": np.frombuffer(mesh.materials[0].colour_map.png, np.uint8),
    }  # fmt: skip
