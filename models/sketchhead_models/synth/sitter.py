"""Random heads, posed and projected for drawing: true to life, exaggerated or doodled."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.head.caricature import EYE_HEIGHT, EYE_SIZE, LIP_HEIGHT, caricature_modes
from sketchhead.head.flame import NECK, blend
from sketchhead.head.model import HeadModel
from sketchhead.rotation import from_degrees
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.pen import thin_plate

PAGE = 320  # pixels
PIXELS_PER_METRE = 850
SKULL_CENTRE = np.array([0, 0.15, 0.035], np.float32)

# Each mood's shapes, by the start of their names, and how far they go.
MOODS: dict[str, dict[str, float]] = {
    "plain": {},
    "smile": {"mouthSmile": 0.9, "cheekSquint": 0.4, "eyeSquint": 0.4},
    "laugh": {"mouthSmile": 1, "jawOpen": 0.35, "mouthUpperUp": 0.7, "mouthLowerDown": 0.8, "eyeSquint": 0.6},
    "speak": {"jawOpen": 0.4, "mouthFunnel": 0.4, "mouthLowerDown": 0.4},
    "gasp": {"jawOpen": 0.9, "browInnerUp": 1, "browOuterUp": 1, "eyeWide": 1},
    "sad": {"mouthFrown": 1, "browInnerUp": 1, "mouthShrugLower": 0.5},
    "angry": {"browDown": 1, "noseSneer": 0.6, "mouthFrown": 0.7, "mouthStretch": 0.6, "mouthLowerDown": 0.6},
    "pout": {"mouthPucker": 0.8},
}
MOOD_ODDS = {"plain": 8, "smile": 3, "laugh": 2.5, "speak": 1.5, "gasp": 1, "sad": 1, "angry": 1, "pout": 0.4}


@dataclass(frozen=True)
class Sitter:
    model: HeadModel
    shape: Array
    expression: Array
    rotation: Array  # (3, 3)
    vertices: Array  # (V, 3) metres, facing +z
    pixels: Array  # (V, 3) on the page
    exact: bool  # whether `shape` and `expression` give this very head
    brow_shift: tuple[float, float] = (0, 0)  # outwards as a share, and up in metres: the skull does not fix brows

    def project(self, points: Array) -> Array:
        return _project(points, self.rotation)

    def curve(self, name: str) -> Array:
        return self.model.anchors[name].on(self.pixels)

    @cached_property
    def points(self) -> Array:
        """The encoder's points (160, 3), with the jaw's on the outline."""
        points, rows = self.curve("points"), self.curve("jaw_rows")
        points[landmarks.JAW] = rows[np.arange(17), landmarks.outermost(rows[..., :2], self.rotation)]
        brows = self.model.anchors["points"][landmarks.BROWS].on(self.vertices)
        outward, up = brows[:, 0] * self.brow_shift[0], np.full(len(brows), self.brow_shift[1])
        moved = brows + np.c_[outward, up, -np.abs(outward) - 0.2 * up]
        points[landmarks.BROWS] += self.project(moved) - self.project(brows)
        return points

    @property
    def turn(self) -> float:
        """The sine of the yaw: positive when facing the picture's right."""
        return float(self.rotation[0, 2])


def _project(points: Array, rotation: Array) -> Array:
    turned = (points - SKULL_CENTRE) @ (rotation.T * (1, -1, 1) * PIXELS_PER_METRE).astype(np.float32)
    return turned + np.array([PAGE / 2, PAGE * 0.46, 0], np.float32)


def _expression(model: HeadModel, dice: Dice) -> Array:
    wanted = {name: most * dice.uniform(0.3, 1) for name, most in MOODS[dice.pick(MOOD_ODDS)].items()}
    wanted["eyeBlink"] = dice.pick({0.0: 12, dice.uniform(0, 0.5): 3, 1.0: 1})
    if dice.chance(0.35):
        gaze, way = dice.uniform(0, 0.8), dice.choice((("In", "Out"), ("Out", "In")))
        wanted |= {f"eyeLook{way[0]}Left": gaze, f"eyeLook{way[1]}Right": gaze}
    if dice.chance(0.25):
        wanted[dice.choice(("eyeLookUp", "eyeLookDown", "eyeWide"))] = dice.uniform(0, 0.8)
    weights = np.zeros(len(model.expression_names), np.float32)
    for start, weight in wanted.items():
        weights[np.char.startswith(model.expression_names, start)] = weight
    return weights * (dice.between(0.3, 1, len(weights)) if dice.chance(0.1) else 1)


def _exaggerate(model: HeadModel, vertices: Array, amount: float, dice: Dice) -> Array:
    """Resize and move features as a caricaturist or a beginner would."""
    modes = caricature_modes(model)
    amounts = np.clip(dice.normal(len(modes)), -2, 2)
    # Eyes are mostly drawn too large and too round, and lips too full.
    amounts[[EYE_SIZE, EYE_HEIGHT, LIP_HEIGHT]] *= (1.1, 1.6, 1.7)
    amounts[[EYE_SIZE, EYE_HEIGHT, LIP_HEIGHT]] += (0.9, 1.7, 1.3)
    lopsided = model.warps[:, :, :14].reshape(len(vertices), -1) @ dice.normal(28, 3)
    return vertices + amount * (blend(amounts, modes) + 0.55 * lopsided)


def _doodle(sitter: Sitter, dice: Dice) -> Array:
    """Pixels (V, 3) bent so that the head is an oval, with features placed as in a smiley."""
    points, turn = sitter.points[:, :2], sitter.turn
    half = np.array([dice.scale(66, 112), dice.uniform(84, 104)])
    centre = np.array([PAGE / 2, PAGE * 0.46])
    wild = dice.random()
    eye_level = dice.uniform(-0.15 - 0.45 * wild, 0.12 - 0.3 * wild)
    mouth_level = dice.uniform(max(eye_level + 0.4, 0.25), 0.68)
    middle = turn * dice.uniform(0.5, 1.1) + dice.gauss(0, 0.06 * wild)
    apart = dice.uniform(0.2, 0.47) * (1 - 0.7 * abs(turn))
    eye_size = np.array([min(apart * 0.62, dice.uniform(0.12, 0.24)), dice.scale(0.045, 0.15)])
    mouth = min(dice.uniform(0.13, 0.42 + 0.35 * wild), 0.85 - abs(middle))
    smile = dice.pick({dice.uniform(0.2, 0.9): 5 * wild, dice.gauss(0.05, 0.2): 3}) * mouth
    smile = min(smile, mouth_level - eye_level - 0.22)
    nose_level = eye_level + (mouth_level - eye_level) * dice.uniform(0.5, 0.72)

    hull = sitter.pixels[np.unique(sitter.model.outer_quads[::3])]
    crown = hull[hull[:, 1].argmin(), :2]
    skull = hull[hull[:, 1] < points[landmarks.BROWS, 1].min() - 12, :2]
    sources = [crown, skull[skull[:, 0].argmin()], skull[skull[:, 0].argmax()], *points[0:17:2]]
    top = np.clip(eye_level, -0.25, 0.05)
    angles = np.r_[-np.pi / 2, np.pi + 0.6, -0.6, np.linspace(np.pi - top, top, 9)]
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    targets = list(np.sign(circle) * np.abs(circle) ** dice.uniform(0.75, 1.1) + dice.normal(12, 2) * 0.03 * wild)
    for first, side in ((36, -1), (42, 1)):
        eye = np.array([middle + side * apart, eye_level]) + dice.normal(2) * 0.035 * wild
        lids = points[first + np.array([[1, 2], [4, 5]])].mean(1)
        opening = min(1, np.linalg.norm(lids[1] - lids[0]) / 7)
        sources += [points[first], points[first + 3], *lids]
        targets += list(eye + eye_size * np.array([(-1, 0), (1, 0), (0, -opening), (0, opening)]))
    gape = np.linalg.norm(points[66] - points[62]) / half[1] * dice.uniform(0.8, 1.5)
    lip = np.array([middle * 0.9, mouth_level - gape / 2])
    sources += [points[33], points[48], points[54], points[62], points[57]]
    targets += [(middle * 1.1, min(nose_level, lip[1] - 0.1))]
    targets += [lip + np.array([side * mouth, gape / 3 - smile + dice.gauss(0, 0.05 * wild)]) for side in (-1, 1)]
    targets += [lip, lip + np.array([0, gape + 0.09])]
    bent = thin_plate(np.array(sources), centre + half * np.array(targets), sitter.pixels[:, :2])
    return np.c_[bent, sitter.pixels[:, 2]].astype(np.float32)


def random_sitter(model: HeadModel, dice: Dice, manner: str) -> Sitter:
    """`manner` is "true", "loose" or "doodle"."""
    shape = dice.normal(len(model.flame.identity)) * dice.uniform(0.7, 1.25)
    expression = _expression(model, dice).astype(np.float32)
    used = np.flatnonzero(expression)
    vertices = model.flame.neutral(shape) + blend(expression[used], model.flame.expression[used])
    if manner == "doodle":
        yaw, pitch = dice.pick({0.0: 2, dice.sign() * dice.uniform(15, 38): 2}), 0.0
    else:
        yaw = dice.pick({dice.gauss(0, 6): 4, dice.uniform(-65, 65): 4, dice.sign() * dice.gauss(85, 8): 2.2})
        pitch = dice.gauss(0, dice.choice((3, 6, 13)))
    if manner == "loose":
        vertices = _exaggerate(model, vertices, dice.uniform(0.4, 1.4), dice).astype(np.float32)
    if dice.chance(0.6):
        pivot = model.flame.joint_regressor[NECK] @ vertices
        bend = from_degrees(-yaw * dice.uniform(0, 0.4), dice.gauss(-pitch / 2, 7), dice.gauss(0, 4))
        swing = (vertices - pivot) @ (bend.T - np.eye(3)).astype(np.float32)
        vertices = vertices + model.flame.skin_weights[:, :1] * swing
    rotation = from_degrees(yaw, pitch)
    brows = (dice.gauss(0.03, 0.05), dice.uniform(-0.004, 0.012))
    sitter = Sitter(model, shape, expression, rotation, vertices, _project(vertices, rotation), manner == "true", brows)
    return replace(sitter, pixels=_doodle(sitter, dice)) if manner == "doodle" else sitter
