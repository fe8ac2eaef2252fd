"""Pairs for the generator: a drawing and a spoiled reference, against the even skin that they stand for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from sketchhead.arrays import Array, floats
from sketchhead.geometry import smoothstep
from sketchhead.head.model import default_model
from sketchhead.head.texels import SIZE, resized
from sketchhead.look.features import features_of
from sketchhead.look.generator import NO_FEATURES, UNSEEN, Conditions, condition_maps, query_places, unwrapped_ink
from sketchhead.look.maps import LUMA, blurred, filled, stroked
from sketchhead.look.scan import Projection, bare_skin
from sketchhead.look.statistics import lightness, skin_statistics
from sketchhead.look.zones import zones
from sketchhead.sketch.pictures import to_grey
from sketchhead_models.data.parser_samples import as_drawing, in_pencil
from sketchhead_models.data.part_labels import parts_of
from sketchhead_models.data.scans import Skin, chances_of, scan_of
from sketchhead_models.data.sittings import Portrait
from sketchhead_models.synth.dice import Dice
from sketchhead_models.synth.pen import curve_through
from sketchhead_models.synth.tracing import trace

MARK = floats([-0.3, -0.44, -0.46])  # the colour of a mole, or of the depth of a wrinkle
SHADOW = floats([0.88, 1.02, 1.1])
GUESSED = 0.12  # the weight of skin that no view saw, where the target is a smooth guess


class Pair(NamedTuple):
    maps: Array
    tone: Array
    sketch_features: Array
    sketch_places: Array
    photo_features: Array
    photo_places: Array
    departure: Array  # (3, S, S) the target
    weight: Array  # (1, S, S) how well it is known
    trust: Array  # (1, S, S) where the reference's narrow colour agrees with it
    mask: Array  # (1, S, S) for an edit


@dataclass(frozen=True)
class Subject:
    skin: Skin
    target: Array  # (S, S, 3) against the usual, and filled in
    codes: Array  # of the modes that come closest to it
    references: list[Portrait]


def view_portraits(portraits: list[Portrait]) -> None:
    """Keep what the transformers see of each portrait, and of one drawing of it."""
    for portrait in tqdm([p for p in portraits if not p.file("seen.npz").exists()], desc="drawing portraits"):
        shot, shown, dice = portrait.shot(), parts_of(portrait), Dice(int(portrait.file("").stem[:8], 16))
        traced = dice.chance(0.4)
        grey = (
            trace(to_grey(shot.colours), shown, shot.points, dice) if traced else in_pencil(shot.colours, shown, dice)
        )
        drawing, projection = as_drawing(grey, dice), Projection.of(shot)
        ink = unwrapped_ink(1 - drawing[..., 0] / np.float32(255), projection, bare_skin(shot, chances_of(portrait)))
        arrays = {
            "photo": features_of(shot.colours),
            "sketch": features_of(drawing),
            "places": query_places(projection),
        }
        np.savez(
            portrait.file("seen.npz"), **{name: a.astype(np.float16) for name, a in (arrays | {"ink": ink}).items()}
        )


def references_of(skin: Skin, portraits: list[Portrait]) -> list[Portrait]:
    """Every picture of the same person, smiling too, but for profiles."""
    first = skin.portraits[0]
    same = (
        [p for p in portraits if p.path.parent == first.path.parent and p.person == first.person]
        if first.in_studio
        else [first]
    )
    return [portrait for portrait in same if "profile" not in portrait.path.stem]


def subject_of(skin: Skin, portraits: list[Portrait]) -> Subject:
    statistics, weight = skin_statistics(), skin.weight.astype(np.float32)
    departure = np.clip(skin.relative - statistics.usual(skin.tone), -0.6, 0.3)
    # A highlight is bright and broad; pigment seldom is.
    departure -= 0.7 * np.maximum(blurred(departure @ LUMA * weight, 1.5) - 0.02, 0)[..., None]
    if not skin.portraits[0].in_studio:
        broad = filled(departure, weight, 2)
        departure += 0.2 * (broad + broad[:, ::-1]) - broad
    # Skin far from the face is taken to be as usual: its shadows come from hair and collars.
    near = zones(default_model()).core[..., None]
    broad = filled(departure, weight, 3)
    target = broad * (0.25 + 0.55 * near + 0.2 * near * weight[..., None]) + (departure - broad) * weight[..., None] * (
        0.5 + 0.5 * near
    )
    modes = statistics.modes.reshape(len(statistics.modes), -1)
    codes = modes @ resized(target.astype(np.float32), SIZE // 2).ravel() / np.square(modes).sum(1)
    return Subject(skin, target.astype(np.float16), codes, references_of(skin, portraits))


def _lines(dice: Dice, count: int, reach: float, width: float) -> Array:
    knots = dice.between(0.2, 0.8, count, 1, 2) * (SIZE, 0.85 * SIZE) + dice.normal(count, 3, 2).cumsum(1) * reach
    return stroked(SIZE, curve_through(knots), width, dice.uniform(0.4, 0.9))


class PairSampler:
    def __init__(self, subjects: list[Subject], harsh: list[Skin], seed: int) -> None:
        self.subjects, self.harsh, self.dice = subjects, harsh, Dice(seed)
        self.odds = np.cumsum([4 if subject.skin.portraits[0].in_studio else 1 for subject in subjects]).tolist()

    def _spoiled(self, departure: Array, weight: Array) -> tuple[Array, Array]:
        """With another picture's light, stray hairs or the rims of glasses, and a part hidden."""
        dice = self.dice
        if self.harsh and dice.chance(0.6):
            other = dice.choice(self.harsh)
            light = (other.relative - skin_statistics().usual(other.tone)) * other.weight[..., None]
            departure = departure + blurred(np.clip(light, -1, 0.7), dice.uniform(0.8, 3)) * dice.uniform(0.2, 0.9)
        if dice.chance(0.15):
            departure = departure - smoothstep(0.6, 0.75, dice.field(weight.shape, 7))[
                ..., None
            ] * SHADOW * dice.uniform(0.1, 0.5)
        if dice.chance(0.35):
            lines = _lines(dice, dice.randint(1, 9), 16, dice.choice((1, 1, 2, 4)))
            departure = departure + lines[..., None] * (dice.gauss(-0.6, 0.5) + 0.1 * dice.normal(3))
        if dice.chance(0.3):
            weight = weight * smoothstep(0.9, 0.6, dice.field(weight.shape, dice.randint(4, 9)))
        return departure, weight

    def _marks(self) -> Array:
        dice = self.dice
        return (
            np.maximum(_lines(dice, dice.randint(1, 8), 8, 1), _lines(dice, dice.randint(1, 5), 0, 3)) * dice.random()
        )

    def pair(self, subject: Subject, photographed: bool, marked: bool) -> Pair:
        dice, statistics = self.dice, skin_statistics()
        target, tone = subject.target.astype(np.float32), subject.skin.tone
        reference = dice.choice(subject.references)
        seen = np.load(reference.file("seen.npz"))
        if photographed:
            scan = scan_of(reference)
            departure, weight = self._spoiled(scan.relative - statistics.usual(tone), scan.weight.astype(np.float32))
            photo = seen["photo"], seen["places"]
            # The sketch is seldom of the person in the photograph, and must not change their look.
            drawn = (subject if dice.chance(0.3) else dice.choice(self.subjects)).references[0]
        else:
            departure, weight = statistics.departure(subject.codes), np.ones((SIZE, SIZE), np.float32)
            photo, drawn = (NO_FEATURES, UNSEEN), subject.references[0]
        sketch = np.load(drawn.file("seen.npz"))
        marks = self._marks() if marked else 0 * weight
        maps = condition_maps(departure.astype(np.float32), weight, sketch["ink"], marks)
        narrow = target - resized(blurred(resized(target, SIZE // 4), 1.3), SIZE)
        miss = blurred(np.abs((maps[3:6].transpose(1, 2, 0) - narrow * maps[6, ..., None]) @ LUMA), 1.2)
        trust = np.exp(-np.square(miss / 0.04)) if photographed else np.ones_like(miss)
        conditions = Conditions(
            maps, np.array([lightness(tone), photographed]), sketch["sketch"], sketch["places"], *photo
        )
        truths = (target + marks[..., None] * MARK).transpose(2, 0, 1), np.maximum(subject.skin.weight, GUESSED)[None]
        return Pair(
            *(
                np.asarray(a, np.float32)
                for a in (*conditions, *truths, (trust * maps[6])[None], np.ones((1, SIZE, SIZE)))
            )
        )

    def _subject(self) -> Subject:
        return self.dice.choices(self.subjects, cum_weights=self.odds)[0]

    def whole(self) -> Pair:
        return self.pair(self._subject(), self.dice.chance(0.72), self.dice.chance(0.4))

    def edit(self) -> tuple[Pair, Pair]:
        """A head, and that head with new marks or another's look under a mask."""
        dice, subject = self.dice, self._subject()
        before = self.pair(subject, dice.chance(0.5), False)
        after = self.pair(subject if dice.chance(0.5) else self._subject(), bool(before.tone[1]), True)
        mask = cv2.blur(_lines(dice, 1, 12, dice.randint(20, 70)), (9, 9))[None]
        blend = {
            n: getattr(before, n) + mask * (getattr(after, n) - getattr(before, n))
            for n in ("departure", "weight", "trust")
        }
        return before._replace(mask=mask), after._replace(mask=mask, **blend)

    def batches(self, size: int, editing: bool) -> Iterator[Pair]:
        """When `editing`, the second half of every other batch edits the first."""
        while True:
            yield Pair(*map(np.stack, zip(*(self.whole() for _ in range(size)), strict=True)))
            if editing:
                before, after = zip(*(self.edit() for _ in range(size // 2)), strict=True)
                yield Pair(*map(np.stack, zip(*before, *after, strict=True)))
