"""Pages with no face on them."""

import json
import string
from pathlib import Path

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.sketch.frame import Frame
from sketchhead_models.data.page import Page
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.pen import Pen, arc, curve_through
from sketchhead_models.synth.sitter import PAGE

# Quick, Draw! subjects that people tend to give a face.
WITH_FACES = frozenset(
    """The Mona Lisa,angel,bat,bear,beard,bee,bird,camel,cat,cow,crab,crocodile,dog,dolphin,dragon,duck,
    elephant,face,fish,frog,giraffe,goatee,hedgehog,horse,kangaroo,lion,lobster,mermaid,monkey,mouse,
    moustache,octopus,owl,panda,passport,penguin,pig,power outlet,rabbit,raccoon,sheep,skull,smiley face,
    snorkel,snowman,spider,teddy-bear,tiger,whale,yoga,zebra""".replace("\n    ", "").split(",")
)
Doodle = list[Array]


def load_doodles(path: Path) -> list[Doodle]:
    """The drawings with no face in a Quick, Draw! file, as strokes (P, 2) within 0 to 255."""
    rows = (json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip())
    return [
        [np.array(stroke[:2], np.float32).T for stroke in row["drawing"]]
        for row in rows
        if row["word"] not in WITH_FACES
    ]


def _rounded(stroke: Array) -> Array:
    for _ in range(2):
        cuts = np.stack([0.75 * stroke[:-1] + 0.25 * stroke[1:], 0.25 * stroke[:-1] + 0.75 * stroke[1:]], 1)
        stroke = np.r_[stroke[:1], cuts.reshape(-1, 2), stroke[-1:]]
    return stroke


def _patterned_round(pen: Pen) -> None:
    """Wheels, fruit and the like: a round shape with marks in it is not yet a face."""
    dice = pen.dice
    centre, axes = PAGE / 2 + dice.normal(2) * 20, np.diag(dice.between(55, 110, 2))
    rim = arc(centre, axes[0], axes[1], boxy=dice.uniform(0.6, 1.2))
    pen.fill(rim, 0)
    pen.stroke(rim)
    if dice.chance(0.5):
        pen.stroke(arc(centre, *axes * dice.choice((0.08, 0.2, 0.85))))
        for end in dice.sample(list(rim), dice.randint(0, 10)):
            pen.stroke(np.array([centre, centre + (end - centre) * dice.choice((1, 1, 1.8))]))
    else:
        mark, size = dice.choice((pen.stroke, pen.fill)), dice.between(1, 9, 2)
        for spot in dice.between(-0.7, 0.7, dice.randint(6, 25), 2):
            mark(arc(centre + spot @ axes, size * (1, 0), size * (0, 1), end=dice.choice((0.5, 1))))


def likeliest_frame(grey: Array, dice: Dice) -> Frame:
    """The whole drawing, a part, or one of its closed shapes, which are what look like heads."""
    size, roll = len(grey), dice.gauss(0, 0.2)
    boxes = cv2.connectedComponentsWithStats((grey > 200).astype(np.uint8), connectivity=4)[2][1:, :4]
    boxes = boxes[(boxes[:, 2:].min(1) > 25) & (boxes[:, 2:].max(1) < 0.9 * size)]
    if len(boxes) and dice.chance(0.45):
        left, top, width, height = dice.choice(boxes.tolist())
        return Frame(np.array([left + width / 2, top + height / 2]), max(width, height) * dice.uniform(1.1, 1.9), roll)
    zoom = dice.scale(0.3, 1.25)
    return Frame(size / 2 + dice.normal(2) * size * 0.2 * (1.3 - zoom), size * zoom, roll)


def draw_faceless(doodles: list[Doodle], dice: Dice) -> Page:
    pen = Pen(dice, PAGE, dice.scale(0.8, 4), dice.scale(0.1, 1), dice.choice((1, 1, 2)))
    for _ in range(dice.choice((1, 1, 1, 2, 3)) if doodles else 0):
        strokes, smooth = dice.choice(doodles), dice.chance(0.6)
        middle, scale = np.concatenate(strokes).max(0) / 2, dice.uniform(0.6, 1.15)
        place = PAGE / 2 + dice.normal(2) * 12
        for stroke in strokes:
            pen.stroke(((_rounded(stroke) if smooth else stroke) - middle) * scale + place)
    if dice.chance(0.15):
        _patterned_round(pen)
    if not doodles or dice.chance(0.1):
        for _ in range(dice.randint(1, 6)):
            axes = np.diag(dice.between(8, 100, 2))
            blob = (
                arc(dice.between(80, 240, 2), *axes)
                if dice.chance(0.5)
                else curve_through(dice.between(30, 290, 5, 2), 30)
            )
            (pen.fill if dice.chance(1 / 6) else pen.stroke)(blob)
    if dice.chance(0.15):
        pen.shade(np.clip(dice.field(pen.ink.shape, dice.randint(3, 14)) * 0.35, 0, 1))
    return Page(255 - pen.ink, np.zeros_like(pen.ink), None)


def texture(dice: Dice) -> Page:
    """Noise, clouds and writing."""
    shape = (PAGE, PAGE)
    grey: Array = dice.uniform(90, 230) + sum(
        dice.field(shape, int(dice.scale(3, PAGE))) * dice.scale(8, 70) for _ in range(3)
    )
    if dice.chance(0.3):
        grey, size = np.full(shape, 255.0), dice.scale(0.4, 3)
        for line in range(int(30 * size), PAGE + 40, int(36 * size)):
            words = "".join(dice.choices(string.ascii_letters + string.digits + " " * 9, k=50))
            letters = cv2.putText(
                np.zeros(shape, np.uint8), words, (0, line), 0, size, 255, dice.randint(1, 3), cv2.LINE_AA
            )
            grey -= letters
    return Page(np.clip(grey, 0, 255).astype(np.uint8), np.zeros(shape, np.uint8), None)


def jumble(pictures: list[Array], dice: Dice) -> Page:
    """Tones and textures like those of `pictures`, in pieces too small to hold a face."""
    grey = np.zeros((PAGE, PAGE), np.float32)
    nearest = np.full(grey.shape, -np.inf)
    for _ in range(dice.randint(2, 6)):
        source = dice.choice(pictures)
        side = int(min(source.shape) * dice.uniform(0.12, 0.3))
        # Portraits have their face in the middle.
        x, y = dice.choice((0, source.shape[1] - side)), dice.randrange(source.shape[0] - side)
        piece = cv2.resize(np.rot90(source[y : y + side, x : x + side], dice.randrange(4)), (PAGE // 2,) * 2)
        claim = dice.field(grey.shape, 3)
        grey = np.where(claim > nearest, cv2.copyMakeBorder(piece, *[PAGE // 4] * 4, cv2.BORDER_REFLECT), grey)
        nearest = np.maximum(nearest, claim)
    return Page(grey.astype(np.uint8), np.zeros(grey.shape, np.uint8), None)
