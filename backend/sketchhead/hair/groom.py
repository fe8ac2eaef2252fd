"""All of a head's hair: grown, coloured and lit."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import lengths, scatter_sum, smoothstep, turns, unit, vertex_normals
from sketchhead.hair import beard, brows, scalp
from sketchhead.hair.beard import grow_beard
from sketchhead.hair.brows import BROW_AREA, grow_brows, grow_lashes
from sketchhead.hair.capsule import Capsule
from sketchhead.hair.drawing import HairDrawing
from sketchhead.hair.paths import shortened
from sketchhead.hair.roots import BEARD_AREA, SCALP_AREA
from sketchhead.hair.scalp import grow_scalp_hair
from sketchhead.hair.shadows import Shadows
from sketchhead.hair.strands import Grown, Strands
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel
from sketchhead.head.texels import SIZE, in_texels, vertex_uv
from sketchhead.look.maps import LUMA, blurred
from sketchhead.look.zones import zones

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
# For the skin under each kind: the area that a root stands for, how dark it can get, and its softness in texels.
UNDERCOATS = {"scalp": (SCALP_AREA, 0.985, 1.8), "beard": (BEARD_AREA, 0.6, 1.5), "moustache": (BEARD_AREA, 0.6, 1.0),
              "brow": (BROW_AREA, 0.4, 1.0)}  # fmt: skip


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
    offsets = (grown.points - grown.roots.on(on)[:, None].astype(np.float32)) @ turns(
        on[hinge], neutral[hinge]
    ).T.astype(np.float32)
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


@cache
def _texel_areas(model: HeadModel, softness: float) -> Array:
    return blurred(zones(model).areas, softness)[..., None] + 1e-8


def root_texels(model: HeadModel, strands: Strands, size: int) -> tuple[Strands, Array]:
    """The strands that start at the skin, unlike an edit's extensions, and the x and y (2, N) of their roots."""
    strands = strands[lengths(strands.offsets[:, 0]) < 0.003]
    # A root takes its own triangle's side of the seam.
    uv = strands.roots.on(np.abs(vertex_uv(model) - floats([0.5, 0])))
    uv[:, 0] = 0.5 + uv[:, 0] * np.sign(strands.roots.on(model.flame.template)[:, 0])
    return strands, np.clip(np.rint(in_texels(uv, size)), 0, size - 1).astype(int).T


def undercoat(model: HeadModel, groom: Groom) -> Array:
    """(S, S, 4): the linear colour that roots give the skin, already multiplied by its share, and that share."""
    coat = np.zeros((SIZE, SIZE, 4), np.float32)
    for name, own in groom.strands.items():
        if kind_of(name) not in UNDERCOATS or not len(own):
            continue
        area, darkest, softness = UNDERCOATS[kind_of(name)]
        own, (x, y) = root_texels(model, own, SIZE)
        sums = scatter_sum(
            y * SIZE + x,
            np.c_[own.colours, np.ones(len(own))] * np.where(own.radii < WISP, 0.16, 1)[:, None] ** (name == "scalp"),
            SIZE * SIZE,
        ).astype(np.float32)
        sums = sums.reshape(SIZE, SIZE, 4)
        if name == "scalp":
            # Chance gaps between roots are closed, without moving the hairline.
            wide = blurred(sums, 2.5 * softness)
            full = smoothstep(0.55, 0.8, wide[..., 3:] * area / _texel_areas(model, 2.5 * softness))
            sums = blurred(sums, softness) + full * wide
        else:
            sums = blurred(sums, softness)
        density = sums[..., 3:] * area / _texel_areas(model, softness)
        share = darkest * np.minimum(density * 1.1, 1) ** (1.4 if name == "scalp" else 1)
        coat += (1 - coat[..., 3:]) * share * sums / (sums[..., 3:] + 1e-9)
    return coat
