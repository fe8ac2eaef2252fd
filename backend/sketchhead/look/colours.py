"""Choose the colours of skin, eyes and hair: as told, or from a photograph, a coloured drawing or the seed."""

from dataclasses import dataclass

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import smoothstep
from sketchhead.head import landmarks
from sketchhead.head.model import SIDES
from sketchhead.head.texels import sample
from sketchhead.look import parts
from sketchhead.look.maps import FLOOR, LUMA
from sketchhead.look.palette import EYE_COLOURS, HAIR_COLOURS, SKIN_COLOURS, parse_colour
from sketchhead.look.shot import SIZE, Shot
from sketchhead.options import Look

SKINS = np.log(np.array(list(SKIN_COLOURS.values())[::-1]) / 255 + FLOOR)
# How far real skin strays from the named tones: in red against green, and in green against blue.
STRAY, GREENEST = np.array([0.11, 0.13]), 0.09
LEAST_HAIR = 250  # pixels of a shot
PALE_HAIR = 0.25, 0.55  # the brightness of its shaded half
PAINTED_SKIN, PAINTED = 7, 16  # distances from the paper's hue, in CIELAB


@dataclass(frozen=True)
class Colours:
    """sRGB (3,) from 0 to 1."""

    skin: Array | None = None
    eyes: Array | None = None
    hair: Array | None = None

    def __or__(self, other: "Colours") -> "Colours":
        return Colours(
            *(
                theirs if ours is None else ours
                for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)
            )
        )


def as_told(look: Look) -> Colours:
    told = (look.skin, SKIN_COLOURS), (look.eyes, EYE_COLOURS), (look.hair_colour, HAIR_COLOURS)
    return Colours(*(None if text is None else np.array(parse_colour(text, names)) / 255 for text, names in told))


def _usual_tone(brightness: float) -> Array:
    tone = np.array([np.interp(brightness, SKINS @ LUMA, channel) for channel in SKINS.T])
    return tone + brightness - tone @ LUMA


def believable(tone: Array) -> Array:
    """The skin colour nearest to a photograph's `tone` (in logs), which grey film or coloured light may spoil."""
    brightness = float(np.clip(tone @ LUMA, SKINS[0] @ LUMA - 0.25, SKINS[-1] @ LUMA + 0.06))
    usual = _usual_tone(brightness)
    limits = STRAY * (1 - 0.8 * brightness)
    # Skin that is too red looks flushed, but skin that is too green looks dead.
    stray = np.clip(np.diff(tone) - np.diff(usual), -limits, np.minimum(limits, (GREENEST, 1)))
    tinted = usual + np.r_[0, stray.cumsum()] * (np.ptp(tone) > 0.03)
    return np.exp(tinted + brightness - tinted @ LUMA) - FLOOR


def by_chance(seed: int, skin: Array | None, dark_hair: bool) -> Colours:
    """Eyes and hair are as they tend to be with the skin's tone."""
    random = np.random.default_rng([seed, 1])
    # Successive seeds are far apart in tone.
    place = (0.3 + seed % 10**6 * 0.381966) % 1 * (len(SKINS) - 1)
    own = (
        np.exp(_usual_tone(np.interp(place, range(len(SKINS)), (SKINS @ LUMA)[::-1])) + random.normal(0, 0.012, 3))
        - FLOOR
    )
    fairness = float(np.interp((own if skin is None else skin) @ LUMA, (0.55, 0.75), (0, 1)))

    def pick(colours: dict[str, tuple[int, int, int]], odds: list[float]) -> Array:
        return np.array(list(colours.values()))[random.choice(len(odds), p=np.array(odds) / sum(odds))] / 255

    fair_hair = fairness * (not dark_hair)
    eyes = pick(EYE_COLOURS, [1.2 - fairness, 1, *fairness * np.array([0.6, 0.5, 0.4, 1])])
    return Colours(
        own, eyes, pick(HAIR_COLOURS, [1.3 - fairness, 1, *fair_hair * np.array([1.4, 0.4, 0.25, 0.8, 0.7])])
    )


def _middling(pixels: Array, low: float, high: float) -> Array:
    order = np.argsort(pixels @ LUMA)
    return pixels[order[int(low * len(order)) : int(high * len(order)) + 1]].mean(0) / 255


def _iris(shot: Shot) -> Array | None:
    """From the lower part of each open iris, which the lid neither hides nor shades."""
    turn, rings = np.linspace(-0.2, np.pi + 0.2, 14), np.array([0.0028, 0.0036, 0.0043])[:, None, None]
    spots = (rings * np.c_[np.cos(turn), np.sin(turn)]).reshape(-1, 2) * shot.scale
    found = []
    for side, centre in zip(SIDES, shot.points[landmarks.IRISES], strict=True):
        lids = np.concatenate([shot.model.anchors[f"{side}_{lid}_lid"].on(shot.vertices) for lid in ("upper", "lower")])
        opening = cv2.convexHull(shot.project(lids)[:, :2].astype(np.float32))
        if shot.in_sight(lids).mean() > 0.6:
            found += [spot for spot in centre + spots if cv2.pointPolygonTest(opening, spot.tolist(), True) > 0.2]
    if len(found) < 8:
        return None
    return _middling(shot.page.colours_at(shot.frame.page_from_crop(SIZE), floats([found]), 4)[0], 0.2, 0.6)


def _hair(shot: Shot, found: parts.Parts, *, glossy: bool = False) -> Array | None:
    for chance in (found.hair, found.chances[parts.BEARD]):
        pixels = shot.colours[cv2.erode(chance, None) > 0.7]
        if len(pixels) > LEAST_HAIR:
            lit, shaded = _middling(pixels, 0.3, 0.9), _middling(pixels, 0.1, 0.5)
            # Sheen adds white, which would turn dark hair grey. Pale hair is bright in itself.
            return lit - glossy * (lit - shaded).min() * (1 - smoothstep(*PALE_HAIR, shaded @ LUMA))
    return None


def _without_cast(hair: Array) -> Array:
    """Hair that is a little green or blue is so from the light. Dyed hair is far more so."""
    red, green, blue = hair
    natural = np.array([max(red, 1.05 * green), green, min(blue, 0.95 * green)])
    # Dull hair that is greener than midway between its red and its blue looks olive.
    natural[1] -= max(green - (natural[0] + natural[2]) / 2, 0) * smoothstep(0.35, 0.2, np.ptp(hair))
    natural *= (hair @ LUMA) / (natural @ LUMA + 1e-6)
    return natural + smoothstep(0.1, 0.2, np.abs(natural - hair).max()) * (hair - natural)


def in_photograph(shot: Shot, found: parts.Parts, tone: Array) -> Colours:
    behind_glasses = sample(found.chances[parts.GLASSES], shot.points[landmarks.IRISES]).mean() > 0.5
    eyes = _iris(shot)
    if eyes is not None:
        # An eye lies in its socket's shade, and tinted lenses give it colours that no eye has.
        eyes = np.clip(1.15 * eyes, 0.07, 0.6)
        named = np.array(list(EYE_COLOURS.values())) / 255
        nearest = named[np.square(named - eyes).sum(1).argmin()]
        eyes = nearest + np.clip(eyes - nearest, -0.06, 0.06) * (not behind_glasses)
    hair = _hair(shot, found, glossy=True)
    return Colours(believable(tone), eyes, None if hair is None else _without_cast(hair))


def in_drawing(shot: Shot, found: parts.Parts) -> Colours:
    """Only what was painted counts. Tinted paper and coloured lines do not."""
    if shot.page.pixels.ndim == 2:
        return Colours()
    cheeks = np.zeros((SIZE, SIZE), np.uint8)
    cv2.fillConvexPoly(cheeks, cv2.convexHull(shot.points[np.r_[2:15, 17:27]].astype(np.int32)), 1)
    skin = shot.colours[(cheeks > 0) & (found.chances[parts.SKIN] > 0.5)]
    backdrop = shot.colours[shot.on_page & (found.chances[parts.BACKGROUND] > 0.7)]
    if not len(skin):
        return Colours()

    def hue(colour: Array) -> Array:
        return cv2.cvtColor(floats([[colour]]), cv2.COLOR_RGB2LAB)[0, 0, 1:]

    def apart(colour: Array, other: Array) -> float:
        return float(np.linalg.norm(hue(colour) - hue(other)))

    tone, white = _middling(skin, 0.4, 0.85), np.ones(3)
    paper = _middling(backdrop, 0.3, 0.9) if len(backdrop) else white
    hair, eyes = _hair(shot, found), _iris(shot)
    if min(apart(tone, paper), apart(tone, white)) > PAINTED_SKIN:
        return Colours(tone, eyes, hair)
    line = _middling(skin, 0, 0.01)

    def painted(colour: Array | None) -> bool:
        if colour is None or apart(colour, paper) < PAINTED:
            return False
        own, lines = hue(colour) - hue(paper), hue(line) - hue(paper)
        return bool(own @ lines < 0.9 * np.linalg.norm(own) * max(float(np.linalg.norm(lines)), PAINTED))

    return Colours(None, *(colour if painted(colour) else None for colour in (eyes, hair)))
