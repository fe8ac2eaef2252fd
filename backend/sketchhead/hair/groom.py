"""All of a head's hair: grown, coloured and lit."""

from dataclasses import dataclass, replace

import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import scatter_sum, unit, vertex_normals
from sketchhead.hair import beard, brows, scalp
from sketchhead.hair.beard import grow_beard
from sketchhead.hair.brows import grow_brows, grow_lashes
from sketchhead.hair.capsule import Capsule
from sketchhead.hair.drawing import HairDrawing
from sketchhead.hair.paths import shortened
from sketchhead.hair.scalp import grow_scalp_hair
from sketchhead.hair.shadows import Shadows
from sketchhead.hair.strands import Grown, Strands, turned
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel
from sketchhead.look.maps import LUMA

# The points along each kind of strand.
KINDS = {
    "scalp": scalp.POINTS,
    "beard": beard.POINTS,
    "moustache": beard.POINTS,
    "brow": brows.POINTS,
    "lashes": brows.POINTS,
}
WISP = 0.0001  # metres of radius
GREY = floats([0.5, 0.48, 0.45])


@dataclass(frozen=True, eq=False)
class Groom:
    strands: dict[str, Strands]  # "scalp", "beard", "left_brow", "right_upper_lashes" and so on
    shade: Array  # (V,) the share of light that the hair lets through to each vertex


def kind_of(name: str) -> str:
    return name.rpartition("_")[2]


def _hinge(model: HeadModel, name: str) -> Array:
    """Lashes turn with their lid and a beard with the jaw. The rest turns with the skull."""
    if kind_of(name) == "lashes":
        anchors = model.anchors[name.replace("lashes", "lid")][[0, -1, 6]]
        # Close to the lid's edge the triangle would be too thin to steer by, so its tip is up at the crease.
        if "upper" in name:
            return np.r_[
                anchors.corners[:2, 0], model.anchors[name.replace("upper_lashes", "lid_crease")].corners[6, 0]
            ]
    points = [5, 11, landmarks.CHIN] if name == "beard" else [landmarks.MIDLINE.start + n for n in (7, 10)] + [0]
    return model.anchors["points"].corners[points, 0]


def finished(
    model: HeadModel, name: str, grown: Grown, on: Array, neutral: Array, colour: Array, greying: float
) -> Strands:
    """Strands that were `grown` on the vertices `on`."""
    hinge, random = _hinge(model, name), np.random.default_rng(len(name))
    offsets = turned(grown.points - floats(grown.roots.on(on))[:, None], on[hinge], neutral[hinge])
    kind = kind_of(name)
    if kind in ("brow", "lashes"):
        # Brows are darker than fair hair, and natural under dyed hair.
        brightness = float(colour @ LUMA)
        natural = brightness * floats([1.45, 0.88, 0.55])
        colour = (
            (natural + 0.35 * (colour - natural))
            * min(1, (0.012 if kind == "lashes" else 0.03) / brightness) ** 0.6
            * 0.8
        )
    grey = random.random(len(grown.radii)) < greying * {"scalp": 1, "brow": 0.3, "lashes": 0}.get(kind, 1.15)
    colours = np.where(grey[:, None], GREY, colour) * grown.tones[:, None]
    return Strands(
        grown.roots,
        hinge,
        *(
            a.astype(np.float32)
            for a in (offsets, grown.radii, colours / np.maximum(colours.max(1, keepdims=True), 1), grown.openness)
        ),
    )


def lit(
    model: HeadModel, neutral: Array, strands: dict[str, Strands], fresh: dict[str, Strands]
) -> tuple[dict[str, Strands], Array]:
    """`fresh` strands and the skin, in the shadows of all `strands`."""
    thick = [own for name, own in strands.items() if kind_of(name) not in ("brow", "lashes") and len(own)]
    if not thick:
        return fresh, np.ones(len(neutral), np.float32)
    shadows, capsule = Shadows([(own.points(neutral), own.radii) for own in thick], neutral), Capsule.of(model, neutral)
    shaded = {}
    for name, own in fresh.items():
        # Shifting each strand a little hides the grid.
        places = own.points(neutral)[:, ::4] + np.random.default_rng(0).uniform(-0.003, 0.003, (len(own), 1, 3)).astype(
            np.float32
        )
        exposure = shadows.exposure(places, unit(capsule.arms(places)))
        shaded[name] = replace(
            own, exposure=own.exposure * shortened(exposure, np.ones(len(own)), own.offsets.shape[1])
        )
    normals = vertex_normals(neutral, model.outer_quads)
    shade = shadows.exposure(neutral + 0.002 * normals, normals)
    for _ in range(3):
        shade = np.divide(
            *scatter_sum(
                model.quads.ravel(),
                np.c_[shade[model.quads].mean(1), np.ones(len(model.quads))].repeat(4, 0),
                len(shade),
            ).T
            + 1e-9
        )
    return shaded, shade.astype(np.float32)


def grow_all(
    drawings: list[HairDrawing],
    face: HairDrawing,
    skin: Array,
    neutral: Array,
    colour: Array,
    greying: float,
    seed: int,
) -> Groom:
    """The scalp's hair is from `drawings`; brows and beard are from `face`, whose chance of bare skin is `skin`."""
    model, drawn = face.shot.model, face.shot.vertices
    grown = (
        {"scalp": grow_scalp_hair(model, drawn, drawings, seed)}
        | grow_beard(model, drawn, face, seed)
        | grow_brows(face.shot, skin, seed)
    )
    strands = {name: finished(model, name, own, drawn, neutral, colour, greying) for name, own in grown.items() if own}
    strands |= {
        name: finished(model, name, own, neutral, neutral, colour, greying)
        for name, own in grow_lashes(model, neutral, seed).items()
    }
    return Groom(*lit(model, neutral, strands, strands))
