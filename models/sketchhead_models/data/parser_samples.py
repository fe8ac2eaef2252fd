"""Labelled pictures for the parser. DINOv2 costs more than the parser does, so they are made once and kept."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from sketchhead.arrays import Array
from sketchhead.head.model import default_model
from sketchhead.look import parts
from sketchhead.look.features import features_of
from sketchhead.look.shot import SIZE, wide_frame
from sketchhead.sketch import gctd
from sketchhead.sketch.frame import Frame, invert, resample, transform
from sketchhead.sketch.pictures import to_grey
from sketchhead_models.data.part_labels import parts_of
from sketchhead_models.data.sittings import Portrait
from sketchhead_models.synth import filters
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.drawing import draw_head
from sketchhead_models.synth.smiley import draw_smiley
from sketchhead_models.synth.tracing import trace

KINDS = {"photograph": 22, "pencil": 23, "traced": 30, "drawn": 20, "smiley": 5}
FEATURE_STEP = 1 / 16  # features are kept in a byte each


class Parsing(NamedTuple):
    picture: Array  # (4, S, S) uint8
    features: Array  # (384, 16, 16) int8
    shown: Array  # (S/2, S/2) part numbers


def _jitter(frame: Frame, dice: Dice) -> Array:
    moved = Frame(frame.centre + dice.normal(2) * 0.015 * frame.size, frame.size * np.exp(dice.gauss(0, 0.06)),
                  frame.roll + dice.gauss(0, 0.05))  # fmt: skip
    return moved.page_from_crop(SIZE)


def _recropped(shown: Array, source_from_crop: Array) -> Array:
    return cv2.warpAffine(shown, source_from_crop, (SIZE, SIZE), flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)


def as_drawing(grey: Array, dice: Dice) -> Array:
    return parts.ink_as_picture(gctd.enhance(filters.weather(grey.astype(np.float32), dice)))


def in_pencil(colours: Array, shown: Array, dice: Dice) -> Array:
    grey = cv2.pow(to_grey(colours) / np.float32(255), dice.scale(0.5, 1.2))
    dark = 1 - grey if dice.chance(0.2) else filters.pencil(grey, SIZE / 300, dice)
    if dice.chance(0.6):
        hair = np.isin(shown, (parts.HAIR, parts.CURLS, parts.BEARD)).astype(np.float32)
        dark = np.maximum(dark, cv2.blur(hair, (3, 3)) * (1 - grey) * dice.uniform(0.2, 1))
    if dice.chance(0.85):
        dark = dark * cv2.blur((shown > 0).astype(np.float32), (3, 3))
    return 255 - 255 * np.clip(dark, 0, 1)


def _from_portrait(portrait: Portrait, kind: str, dice: Dice) -> tuple[Array, Array, Array]:
    shot = portrait.shot()
    page_from_crop = _jitter(shot.frame, dice)
    shown = _recropped(parts_of(portrait), invert(shot.frame.page_from_crop(SIZE)) @ np.r_[page_from_crop, [[0, 0, 1]]])
    colours, points = shot.page.colours(page_from_crop, SIZE), transform(invert(page_from_crop), shot.page_points)
    if kind == "photograph":
        return (to_grey(colours)[..., None].repeat(3, 2) if dice.chance(0.08) else colours), shown, points
    grey = in_pencil(colours, shown, dice) if kind == "pencil" else trace(to_grey(colours), shown, points, dice)
    if dice.chance(0.3):
        # Many drawings stop at the neck, or at the edge of a tight page.
        last = int(points[8, 1] + dice.uniform(3, 45))
        grey[last:], shown[last:] = 255, parts.BACKGROUND
    return as_drawing(grey, dice), shown, points


def _synthetic(kind: str, dice: Dice) -> tuple[Array, Array, Array]:
    page = (draw_smiley if kind == "smiley" else draw_head)(default_model(), dice)
    assert page.face is not None and page.parts is not None
    page_from_crop = _jitter(wide_frame(Frame.around(page.face.points, page.face.rotation)), dice)
    picture = as_drawing(resample(page.grey, page_from_crop, SIZE, SIZE, 255), dice)
    return picture, _recropped(page.parts, page_from_crop), transform(invert(page_from_crop), page.face.points)


def make_parsing(portraits: list[Portrait], seed: int) -> Parsing:
    dice = Dice(seed)
    kind = dice.pick(KINDS)
    if kind in ("drawn", "smiley"):
        picture, shown, points = _synthetic(kind, dice)
    else:
        # Whole heads in even light are the most like drawings, and have the best labels.
        odds = [1 if kind == "photograph" else _suitability(portrait) for portrait in portraits]
        picture, shown, points = _from_portrait(dice.choices(portraits, odds)[0], kind, dice)
    features = np.clip(np.rint(features_of(picture) / FEATURE_STEP), -127, 127).astype(np.int8)
    return Parsing(parts.parser_input(picture, points + dice.normal(len(points), 2) * 0.6), features, shown[::2, ::2])


def _suitability(portrait: Portrait) -> float:
    return 0.4 if "profile" in portrait.path.stem else 2 if portrait.path.stem.endswith("front") else 1


def keep_parsings(portraits: list[Portrait], folder: Path, seeds: range) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in tqdm([seed for seed in seeds if not (folder / f"{seed}.npz").exists()], desc="drawing samples"):
        np.savez(folder / f"{seed}.npz", **make_parsing(portraits, seed)._asdict())
    return [folder / f"{seed}.npz" for seed in seeds]


def parsing_batches(files: list[Path], size: int, seed: int) -> Iterator[Parsing]:
    dice, kept = Dice(seed), [Parsing(**np.load(file)) for file in files]
    while True:
        # Mirrored features are not those of the mirrored picture, but they are near enough to learn from.
        chosen = [[part[..., ::way] for part in one] for one in dice.choices(kept, k=size) for way in [dice.sign()]]
        yield Parsing(*map(np.stack, zip(*chosen, strict=True)))
