"""What one picture says about hair."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.geometry import smoothstep, unit
from sketchhead.hair.capsule import Capsule
from sketchhead.head import landmarks
from sketchhead.head.texels import sample
from sketchhead.look import parts
from sketchhead.look.maps import blurred
from sketchhead.look.shot import SIZE, Shot
from sketchhead.sketch.grain import stroke_tensor

SMALLEST_PATCH, LEAST_INK = 0.0004, 0.012  # square metres, and the mean ink round hair that was really drawn

LEAST_HAIR = 0.0012  # square metres, for hair that is on one side only
SURE, DECIDED = 0.8, 0.2  # a chance, and the share of what may be hair that must reach it
FRONTAL = 0.93  # the cosine of a turn


@dataclass(frozen=True, eq=False)
class HairDrawing:
    """Maps are (SIZE, SIZE), over the shot's frame."""

    shot: Shot
    hair: Array
    beard: Array
    hidden: Array  # by a hat, a collar or the edge of the page
    ink: Array
    curl: float  # from 0 to 1

    @classmethod
    def read(cls, shot: Shot, chances: Array) -> "HairDrawing":
        head, rows = shot.raster.triangle >= 0, np.arange(SIZE)[:, None]
        all_hair = chances[[parts.HAIR, parts.CURLS, parts.BEARD]].sum(0)
        # The parser is surer that a patch is hair than of which kind; where it lies settles that.
        jaw = cv2.convexHull(shot.points[np.r_[2:15, landmarks.NOSE_BASE]].astype(np.int32))
        muzzle = cv2.erode(cv2.fillPoly(np.zeros((SIZE, SIZE), np.uint8), [jaw], 1), None, iterations=5)
        low = rows > shot.points[landmarks.EYES, 1].mean() + 0.015 * shot.scale
        beardiness = blurred(chances[parts.BEARD], 4) / (blurred(all_hair, 4) + 0.05)
        beard = all_hair * low * np.maximum(smoothstep(0.3, 0.5, beardiness), muzzle * (beardiness > 0.1))
        hair = _drawn_patches(_completed(all_hair - beard, shot), head, shot, SMALLEST_PATCH)
        # A bald head with lines on it leaves the parser in two minds, and half a head of hair is the worst guess.
        on_offer = all_hair - beard
        hair *= (on_offer > SURE).sum() > DECIDED * (on_offer > 1 - SURE).sum()
        hair *= hair.sum() > LEAST_HAIR * shot.scale**2 or _mirror_agreement(hair, shot) > 0.2
        beard = _drawn_patches(np.minimum(1.25 * beard, 1), head, shot, SMALLEST_PATCH / 3)
        beard *= _is_beard(beard, shot)
        # A skull can be taller than it was drawn. Paper that it lies on is no sign of baldness.
        unseen = np.maximum(chances[parts.WORN], ~shot.on_page)
        unseen = np.maximum(unseen, chances[parts.BACKGROUND] * cv2.dilate(head.astype(np.uint8), None) * ~low)
        # Curls are rare in what the parser learned from, so a small share is already a clear sign.
        curl = smoothstep(0.06, 0.3, (chances[parts.CURLS] * hair).sum() / (hair.sum() + 1))
        return cls(shot, hair, beard, unseen.astype(np.float32), shot.ink, float(curl))

    @cached_property
    def strokes(self) -> Array:
        """(SIZE, SIZE, 2) the doubled angle of the strands, as long as it is clear. A hairline counts for a little."""
        inner = cv2.erode((self.hair + self.beard > 0.5).astype(np.float32), None, iterations=2)
        tensor = blurred(stroke_tensor(self.ink) * inner[..., None], 2.5)
        edge = blurred(stroke_tensor(self.hair), 2)
        on_face = (self.shot.raster.triangle >= 0)[..., None]
        return (
            tensor[..., :2] / (tensor[..., 2:] + 3e-4) + 0.6 * on_face * edge[..., :2] / (edge[..., 2:] + 2e-3)
        ).astype(np.float32)

    @cached_property
    def room(self) -> Array:
        """Where a strand that is in sight may be."""
        beside = self.shot.raster.triangle < 0
        spare = (
            cv2.dilate(
                np.maximum(self.hair, self.hidden * ~beside * (np.arange(SIZE)[:, None] < SIZE // 2)),
                None,
                iterations=3,
            )
            * beside
        )
        lowest = np.flatnonzero((self.hair > 0.5).any(1)).max(initial=0)
        behind_things = self.hidden * (np.arange(SIZE)[:, None] < lowest)
        return np.maximum(np.maximum(self.hair, spare), np.maximum(behind_things, self.beard)).astype(np.float32)

    def at(self, picture: Array, places: Array) -> Array:
        """`picture` where `places` (..., 3) on the head fall."""
        return sample(picture, self.shot.project(places)[..., :2])

    def rules_out(self, places: Array, capsule: Capsule, softness: float = 0) -> Array:
        """How surely (...,) `places` are in sight where no hair was drawn. A temple seen edge-on is not in sight."""
        pixels, room = (
            self.shot.project(places),
            blurred(self.room, softness * self.shot.scale) if softness else self.room,
        )
        allowed, depth = np.moveaxis(sample(cv2.merge([room, self._depth]), pixels[..., :2]), -1, 0)
        facing = smoothstep(0.2, 0.42, unit(capsule.arms(places)) @ self.shot.towards_viewer)
        on_skin = pixels[..., 2] < depth + 0.012 * self.shot.scale
        return (
            (1 - allowed)
            * (pixels[..., 2] > depth - 0.004 * self.shot.scale)
            * np.where(on_skin, facing, np.float32(1))
        )

    @cached_property
    def _depth(self) -> Array:
        # The eyes and mouth are holes in the skin, and short hair stands just clear of its outline.
        depth = np.maximum(self.shot.raster.depth, -1e4)
        return np.where(depth > -1e4, depth, cv2.dilate(depth, np.ones((7, 7), np.uint8)))


def _drawn_patches(chance: Array, head: Array, shot: Shot, smallest: float) -> Array:
    """`chance` without specks, patches apart from the head, or blank paper that the parser expected hair on."""
    count, labels = cv2.connectedComponents(cv2.dilate((chance > 0.5).astype(np.uint8), None, iterations=2))
    area, touching, ink = (
        np.bincount(labels.ravel(), values.ravel(), count) for values in (chance > 0.5, head, shot.ink)
    )
    kept = (area > smallest * shot.scale**2) & (touching > 0) & (ink > LEAST_INK * area)
    kept[0] = False
    return (chance * kept[labels]).astype(np.float32)


def _is_beard(chance: Array, shot: Shot) -> bool:
    """Shading on a cheek can look like hair, but a beard is on the chin or on both sides of the lip."""
    points = shot.points
    lip = sample(chance, (points[[31, 32, 34, 35]] + points[[49, 50, 52, 53]]) / 2)
    chin = sample(chance, points[[7, 8, 9]] + np.array([-0.3, 0.1, 0.4])[:, None, None] * (points[57] - points[8]))
    return bool(min(lip[:2].max(), lip[2:].max()) > 0.5 or chin.mean(1).max() > 0.5)


def _mirror_image(picture: Array, shot: Shot) -> Array:
    middle = shot.project(shot.vertices[shot.model.members["ears"]].mean(0))[0]
    return cv2.warpAffine(picture, np.array([[-1, 0, 2 * middle], [0, 1, 0]]), (SIZE, SIZE))


def _mirror_agreement(hair: Array, shot: Shot) -> float:
    return float((hair * blurred(_mirror_image(hair, shot), 4)).sum() / (hair.sum() + 1))


def _completed(chance: Array, shot: Shot) -> Array:
    """A faint sign of hair is believed where the other side of the head clearly has it."""
    if shot.towards_viewer[2] < FRONTAL:
        return chance
    return np.maximum(chance, smoothstep(0.03, 0.3, chance) * blurred(_mirror_image(chance, shot), 3))
