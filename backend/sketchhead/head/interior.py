"""Seat the eyeballs, teeth and tongue in a skin of any shape, and refit the shape keys to it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import lengths, unit, vertex_normals
from sketchhead.head.flame import LEFT_EYE, RIGHT_EYE
from sketchhead.head.model import SIDES, HeadModel
from sketchhead.head.proportions import scaled_keys

LID_CLEARANCE = 1.05  # in eyeball radii; leaves room for the chord that a blink cuts
TEETH_CLEARANCE = 0.8  # of the flesh that covers them in the template
LINING_CLEARANCE = 0.004  # metres
BLINK_OVERLAP = 0.0002  # metres


def carry(model: HeadModel, vertices: Array) -> Array:
    """`vertices` (..., V, 3) with the inner parts moved and scaled as the skin around them was.

    This is linear, so it also serves to complete identity modes.
    """
    template, carried = model.flame.template, vertices.copy()
    for part, around in (("left_eye", "left_lid_edge"), ("right_eye", "right_lid_edge"),
                         ("dentition", "around_mouth")):  # fmt: skip
        inside, carrier = model.members[part], model.members[around]
        middle = template[carrier].mean(0)
        spread = (template[carrier] - middle)[:, :2]
        moved = vertices[..., carrier, :]
        scale = (moved[..., :2] * spread).sum((-2, -1)) / np.square(spread).sum()
        offsets = scale[..., None, None] * (template[inside] - middle)
        carried[..., inside, :] = moved.mean(-2, keepdims=True) + offsets
    return carried


def seat(model: HeadModel, neutral: Array) -> Array:
    """`neutral` (V, 3) with lids that hug its eyeballs and flesh that covers its teeth."""
    neutral = carry(model, neutral)
    for eye in _eyes(model):
        eye.seat(neutral)
    _teeth(model).seat(neutral)
    for wall in _walls(model):
        wall.seat(neutral)
    return neutral


def refit_keys(model: HeadModel, neutral: Array) -> Array:
    """Shape keys (E, V, 3) in proportion to a seated head, whose lids glide over its eyes and meet in a blink."""
    keys = scaled_keys(model, neutral)
    for eye in _eyes(model):
        eye.refit(neutral, keys)
    return keys


class _Eye:
    def __init__(self, model: HeadModel, side: str) -> None:
        template, expression = model.flame.template, model.flame.expression
        self.ball, self.lids = model.members[f"{side}_eye"], model.members[f"{side}_lids"]
        self.centring = model.flame.joint_regressor[LEFT_EYE if side == "left" else RIGHT_EYE]
        centre, self.radius = self._sphere(template)
        self.reach = lengths(template[self.lids] - centre) / self.radius
        self.hug = model.regions[f"{side}_lid_hug"][self.lids]
        self.upper, self.lower = (model.anchors[f"{side}_{lid}_lid"] for lid in ("upper", "lower"))
        self.blink = model.expression_index(f"eyeBlink{side.title()}")
        travel = np.abs(expression[:, self.lids]).max((1, 2))
        # Places in the flattened keys, which are several times as quick to reach as rows of three.
        flat = np.arange(expression.size).reshape(expression.shape)
        self.gliding = flat[np.flatnonzero(travel > 0.0005)[:, None], self.lids]
        self.turning = flat[:, self.ball][expression[:, self.ball] != 0]
        # Each lid vertex shares in closing the gap as it shares in the blink.
        across = template[self.lids, :1] - self.upper.on(template)[:, 0]
        nearby = np.exp(-np.square(across / 0.002)) + 1e-9
        nearby /= nearby.sum(1, keepdims=True)
        drop = np.maximum(-expression[self.blink, :, 1:2], 0)
        share = drop[self.lids] / (nearby @ self.upper.on(drop) + 0.0003)
        self.closing = nearby * np.minimum(share, 1)

    def _sphere(self, vertices: Array) -> tuple[Array, float]:
        centre = self.centring @ vertices
        return centre, float(lengths(vertices[self.ball] - centre).max())

    def _outside(self, offsets: Array, radius: float) -> Array:
        least = radius * np.minimum(self.reach, LID_CLEARANCE)
        return offsets * np.maximum(least / lengths(offsets), 1)[..., None]

    def seat(self, neutral: Array) -> None:
        centre, radius = self._sphere(neutral)
        lids = neutral[self.lids] - centre
        # Lids meet the ball by moving in depth, which keeps them on their lines in a front view.
        for _ in range(2):
            facing = np.maximum(unit(lids)[:, 2], 0)
            gap = radius * self.reach - lengths(lids)
            lids[:, 2] += self.hug * gap * facing / (facing**2 + 0.2)
        neutral[self.lids] = centre + self._outside(lids, radius)

    def refit(self, neutral: Array, keys: Array) -> None:
        centre, radius = self._sphere(neutral)
        lids, flat = neutral[self.lids] - centre, keys.reshape(-1)
        flat[self.turning] *= radius / self.radius
        flat[self.gliding] = self._outside(lids + flat[self.gliding], radius) - lids
        for _ in range(3):
            shut = neutral + keys[self.blink]
            gap = self.lower.on(shut)[:, 1] - self.upper.on(shut)[:, 1] - BLINK_OVERLAP
            keys[self.blink, self.lids, 1] += self.closing @ gap
            keys[self.blink, self.lids] = self._outside(lids + keys[self.blink, self.lids], radius) - lids


@dataclass(frozen=True)
class _Teeth:
    part: Array  # the vertices of teeth, gums and tongue
    probes: Array  # those nearest the outside
    cover: Array  # the skin vertex over each probe
    outward: Array  # and its normal
    flesh: Array  # how deep each probe lies in the template

    def seat(self, neutral: Array) -> None:
        """Shrink the dentition towards the back of the mouth until the skin covers it."""
        part, probes, cover = (neutral.take(rows, axis=0) for rows in (self.part, self.probes, self.cover))
        pivot = np.array([(part[:, 0].min() + part[:, 0].max()) / 2, probes[:, 1].mean(), part[:, 2].min()])
        lacking = TEETH_CLEARANCE * self.flesh - ((cover - probes) * self.outward).sum(1)
        reach = ((probes - pivot) * self.outward).sum(1)
        if (excess := min((lacking / np.maximum(reach, 0.02)).max(), 0.5)) > 0:
            neutral[self.part] = part + excess * (pivot - part)


@dataclass(frozen=True)
class _Wall:
    """Keeps inner vertices from passing the skin along one axis."""

    part: Array  # (N,)
    cover: Array  # (K, N) the skin vertices beyond each
    depth: Array  # (N,) how far short of all of them it must stay
    axis: int
    sign: int

    @classmethod
    def of(cls, model: HeadModel, part: Array, skin: Array, depth: Array, axis: int, sign: int) -> "_Wall":
        template = model.flame.template
        apart = np.square((template[part, None] - template[skin]) * (1 - 0.5 * np.eye(3)[axis])).sum(2)
        return cls(part, skin[np.argpartition(apart, 4)[:, :4].T], depth, axis, sign)

    def seat(self, neutral: Array) -> None:
        reach = self.sign * neutral[:, self.axis]
        neutral[self.part, self.axis] = self.sign * np.minimum(reach[self.part], reach[self.cover].min(0) - self.depth)


@cache
def _walls(model: HeadModel) -> list[_Wall]:
    """The lining stays behind the face, and all of the mouth above the underside of the jaw."""
    template, skin = model.flame.template, np.unique(model.outer_quads)
    lining = np.setdiff1d(model.members["lining"], skin)
    face = skin[(template[skin, 2] > template[lining, 2].mean()) & ~model.regions["rims"][skin]]
    lip_level = model.anchors["outer_lower_lip"].on(template)[:, 1].min()
    mouth = np.r_[lining, model.members["dentition"]]
    downward = vertex_normals(template, model.outer_quads)[skin, 1] < -0.5
    underside = skin[downward & (template[skin, 1] < lip_level - 0.005)]
    return [
        _Wall.of(model, lining, face, LINING_CLEARANCE * model.regions["lining"][lining], axis=2, sign=1),
        _Wall.of(model, mouth, underside, np.full(len(mouth), LINING_CLEARANCE / 2), axis=1, sign=-1),
    ]


@cache
def _eyes(model: HeadModel) -> list[_Eye]:
    return [_Eye(model, side) for side in SIDES]


@cache
def _teeth(model: HeadModel) -> _Teeth:
    template, part = model.flame.template, model.members["dentition"]
    normals = vertex_normals(template, model.outer_quads)
    skin = model.members["over_teeth"]
    apart = np.square(template[skin, None] - template[part[::2]]).sum(2)
    probes = part[::2][apart.argmin(1)]
    outward = unit(normals[skin] + 2 * unit(template[skin] - template[probes]))
    flesh = ((template[skin] - template[probes]) * outward).sum(1)
    return _Teeth(part, probes, skin, outward, np.minimum(flesh, 0.009))
