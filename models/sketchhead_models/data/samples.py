"""An endless stream of labelled crops, from drawn heads, portraits and pages with no face."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.head.model import HeadModel, default_model
from sketchhead.rotation import from_degrees
from sketchhead.sketch import gctd
from sketchhead.sketch.encoder import OFFSET_UNIT, STRIDE
from sketchhead.sketch.frame import CROP_SIZE, Frame, border_tone, invert, resample, transform
from sketchhead_models.data.page import BARE, COVERED, UNKNOWN, Face, Page
from sketchhead_models.networks.encoder import EXPRESSIONS, SHAPE_CODES
from sketchhead_models.synth import faceless, filters
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.drawing import draw_head
from sketchhead_models.synth.smiley import draw_smiley

SOURCE_ODDS = {"drawn": 0.49, "smiley": 0.11, "portrait": 0.25, "faceless": 0.15}
WIDE_SHARE = 0.17  # of crops that show the head anywhere and at any size, for finding it
REUSES = 2.5  # crops from each drawn page, since drawing costs a quarter of learning from it
CELLS = np.indices((CROP_SIZE // STRIDE,) * 2)[::-1] * STRIDE + 3.5


class Sample(NamedTuple):
    ink: Array  # (1, S, S)
    heads: Array  # (5, S/8, S/8): as the encoder gives them, but a probability first
    regions: Array  # (3, S/4, S/4): bare, covered, and whether those are known
    points: Array  # (160, 2)
    trust: Array  # (160,) each point's weight
    rotation: Array  # (3, 3)
    shape: Array
    expression: Array
    exact: Array  # () whether the two above are known
    shaded: Array  # ()


@dataclass(frozen=True)
class Sources:
    portraits: list[Page] = field(default_factory=list)
    doodles: list[faceless.Doodle] = field(default_factory=list)
    styles: list[Array] = field(default_factory=list)  # real drawings, unlabelled


def _placement(frame: Frame, dice: Dice, wide: bool, stretch: bool) -> Array:
    """The map from a crop to the page, near `frame` or far from it."""
    zoom = dice.scale(0.72, 2.9) if wide else np.exp(dice.gauss(0, 0.1))
    stray = dice.between(-1, 1, 2) * max(zoom - 0.6, 0.25) / 2 if wide else dice.normal(2) * 0.035
    tilt = dice.gauss(0, dice.choice((0.1, 0.1, 0.5)) if wide else 0.13)
    affine = Frame(frame.centre + stray * frame.size, frame.size * zoom, frame.roll + tilt).page_from_crop(CROP_SIZE)
    skew = np.diag([dice.sign(), 1]) @ (
        np.eye(2) + stretch * dice.normal(2, 2) * np.array([[0.045, 0.025], [0.025, 0]])
    )
    middle = np.full(2, (CROP_SIZE - 1) / 2)
    return np.c_[affine[:, :2] @ skew, transform(affine, middle - skew @ middle)]


def _seen_in_crop(model: HeadModel, face: Face, page_from_crop: Array) -> Face:
    crop_from_page = invert(page_from_crop)
    points, known = transform(crop_from_page, face.points), face.known
    rotation, expression = face.rotation, face.expression
    down = crop_from_page[:, 1]
    if np.linalg.det(crop_from_page[:, :2]) < 0:
        points, known, mirror = points[landmarks.TWINS], known[landmarks.TWINS], np.diag([-1, 1, 1])
        rotation = mirror @ rotation @ mirror
        expression = None if expression is None else expression[model.expression_twins]
    rotation = from_degrees(0, 0, np.degrees(np.arctan2(down[0], down[1]))) @ rotation
    return Face(points, known, rotation, face.shape, expression)


def _head_targets(faces: list[Face]) -> Array:
    targets = np.zeros((5, *CELLS.shape[1:]))
    for face in faces:
        frame = Frame.around(face.points, face.rotation)
        offsets = frame.centre[:, None, None] - CELLS
        nearness = np.exp(-np.square(offsets).sum(0) / (2 * max(0.09 * frame.size, 7) ** 2))
        nearness /= max(nearness.max(), 0.7)
        steady = np.ones_like(nearness)
        own = np.array([nearness, *offsets / OFFSET_UNIT, steady * np.log(frame.size / CROP_SIZE), steady * frame.roll])
        targets = np.where(nearness > targets[0], own, targets)
    return targets


class Sampler:
    def __init__(self, sources: Sources, seed: int, use_gctd: bool = True) -> None:
        self.sources, self.dice, self.model = sources, Dice(seed), default_model()
        self.use_gctd = use_gctd
        self.recent: list[Page] = []
        # Three-quarter views are rare, so they come up more often. Profiles have the least sure labels.
        turns = np.abs([page.face.rotation[0, 2] for page in sources.portraits if page.face])
        self.portrait_odds = np.cumsum(1.2 + 4 * turns * (1 - turns)).tolist()

    def _enhance(self, grey: Array) -> Array:
        return (gctd.enhance(grey) if self.use_gctd else 1 - grey / 255).astype(np.float32)[None]

    def _drawn(self) -> Page:
        if len(self.recent) < 400 or self.dice.chance(1 / REUSES):
            self.recent = [*self.recent[-800:], draw_head(self.model, self.dice)]
            return self.recent[-1]
        return self.dice.choice(self.recent)

    def _page(self) -> Page:
        dice, portraits = self.dice, self.sources.portraits
        kind = dice.pick(SOURCE_ODDS)
        if kind == "portrait" and portraits:
            return filters.restyle(dice.choices(portraits, cum_weights=self.portrait_odds)[0], dice)
        if kind == "smiley":
            return draw_smiley(self.model, dice)
        if kind != "faceless":
            return self._drawn()
        if dice.chance(0.1):
            return faceless.texture(dice)
        if portraits and dice.chance(0.12):
            return faceless.jumble([page.grey for page in dice.choices(portraits, k=4)], dice)
        return faceless.draw_faceless(self.sources.doodles, dice)

    def _crop(self, page: Page, wide: bool) -> tuple[Array, Array, Face | None]:
        dice, face = self.dice, page.face
        if face:
            placement = _placement(Frame.around(face.points, face.rotation), dice, wide, face.shape is None)
        else:
            placement = _placement(faceless.likeliest_frame(page.grey, dice), dice, wide, True)
        grey = resample(page.grey, placement, CROP_SIZE, CROP_SIZE, border_tone(page.grey))
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        regions = cv2.warpAffine(page.regions, placement, (CROP_SIZE,) * 2, flags=flags)
        return grey, regions, face and _seen_in_crop(self.model, face, placement)

    def _add_neighbour(self, grey: Array, face: Face, wide: bool) -> Face | None:
        """Put another drawing beside `face` in `grey`, as on a sheet of studies."""
        dice, frame = self.dice, Frame.around(face.points, face.rotation)
        page = self._drawn() if dice.chance(0.65) else faceless.draw_faceless(self.sources.doodles, dice)
        size, angle = frame.size * dice.uniform(0.7, 1.1), dice.uniform(0, 2 * np.pi)
        if wide:
            angle = np.arctan2(*(CROP_SIZE / 2 - frame.centre)[::-1]) + dice.gauss(0, 0.5)
        centre = frame.centre + np.array([0.8 * np.cos(angle), np.sin(angle)]) * (frame.size + size) * dice.uniform(
            0.45, 0.6
        )
        step = len(page.grey) * 0.8 / size
        placement = np.c_[step * np.eye(2), len(page.grey) / 2 - step * centre]
        np.minimum(grey, resample(page.grey, placement, CROP_SIZE, CROP_SIZE, 255), out=grey)
        return page.face and _seen_in_crop(self.model, page.face, placement)

    def sample(self) -> Sample:
        dice, page = self.dice, self._page()
        wide = dice.chance(WIDE_SHARE)
        grey, regions, face = self._crop(page, wide)
        faces = [face] if face else []
        trust = np.zeros(landmarks.COUNT)
        if face:
            crowded = dice.chance(0.3 if wide else 0.04)
            if crowded and (neighbour := self._add_neighbour(grey, face, wide)):
                faces.append(neighbour)
            inside = (np.abs(face.points - CROP_SIZE / 2) < CROP_SIZE * 0.56).all(1)
            trust = face.known * inside * (0.3 * (not crowded) if wide else 1)
        face = face or Face(np.zeros((landmarks.COUNT, 2)), trust, np.eye(3))
        masks = np.stack([regions == BARE, regions == COVERED, (regions != UNKNOWN) & (len(faces) < 2)], axis=2)
        masks = cv2.resize(masks.astype(np.float32), (CROP_SIZE // 4,) * 2, interpolation=cv2.INTER_AREA)
        values = (
            self._enhance(filters.weather(grey, dice)), _head_targets(faces), masks.transpose(2, 0, 1),
            face.points, trust, face.rotation,
            np.zeros(SHAPE_CODES) if face.shape is None else face.shape[:SHAPE_CODES],
            np.zeros(EXPRESSIONS) if face.expression is None else face.expression,
            face.shape is not None and not wide, page.shaded and not wide,
        )  # fmt: skip
        return Sample(*(np.asarray(value, np.float32) for value in values))

    def style(self) -> Array:
        """Part of a real drawing (1, S, S)."""
        dice = self.dice
        if self.sources.doodles and (not self.sources.styles or dice.chance(0.3)):
            grey = faceless.draw_faceless(self.sources.doodles, dice).grey
        else:
            grey = dice.choice(self.sources.styles)
        extent = np.array(grey.shape[::-1])
        frame = Frame(extent * dice.between(0.35, 0.65, 2), extent.min() * dice.uniform(0.4, 1))
        return self._enhance(resample(grey, frame.page_from_crop(CROP_SIZE), CROP_SIZE, CROP_SIZE, border_tone(grey)))

    def batches(self, size: int, styles: int) -> Iterator[Sample]:
        """Stacked samples, with `styles` real drawings added at the end of `ink`."""
        while True:
            batch = Sample(*map(np.stack, zip(*(self.sample() for _ in range(size)), strict=True)))
            yield batch._replace(ink=np.stack([*batch.ink, *(self.style() for _ in range(styles))]))
