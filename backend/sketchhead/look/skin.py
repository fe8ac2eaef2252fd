"""A head's finished maps, and the last layer of the generator, which makes them."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from sketchhead.arrays import Array, floats
from sketchhead.geometry import smoothstep
from sketchhead.head.model import MATERIALS, HeadModel
from sketchhead.head.texels import SIZE, resized, texels
from sketchhead.look.age import oldness
from sketchhead.look.generator import with_mirror
from sketchhead.look.interior import STRIP
from sketchhead.look.maps import FINE, FLOOR, blurred, from_logs
from sketchhead.look.pores import blotches, skin_noise
from sketchhead.look.scan import Scan
from sketchhead.look.statistics import skin_statistics
from sketchhead.look.zones import zones
from sketchhead.options import Look

PORE_STEP = 1e-6  # metres of height to each step of `Skin.pores`
PORE_DEPTH = 1100  # those steps, to a unit of grain
PIGMENT = floats([0.85, 1.05, 1.15])  # what darkens skin also browns it
ROUGHNESS = {
    "skin": 0.5,
    "mouth": 0.3,
    "sclera": 0.1,
    "iris": 0.08,
    "pupil": 0.08,
    "teeth": 0.22,
    "gums": 0.3,
    "tongue": 0.35,
}


@dataclass(frozen=True, eq=False)
class Skin:
    """Maps over the UV square, with the eyes and mouth but without the roots of hair."""

    colour: Array  # (FINE, FINE, 3) sRGB bytes, with no light in them
    roughness: Array  # (S, S) bytes
    pores: Array  # (FINE, FINE) int8
    tone: Array  # (3,) the face's overall colour, in logs


def tone_of(colour: Array) -> Array:
    return np.log(colour + FLOOR).astype(np.float32)


@cache
def _roughness(model: HeadModel) -> Array:
    zone = zones(model)
    oily = zone.core * smoothstep(0.035, 0.008, np.abs(zone.places[..., 0]) - 0.03 * (zone.places[..., 1] > 0.17))
    skin = (
        ROUGHNESS["skin"]
        + 0.06 * (1 - zone.core)
        - 0.07 * blurred(oily, 3)
        - 0.1 * zone.lips
        - 0.2 * smoothstep(0.002, 0, zone.to_eyes)
    )
    inner = np.array([ROUGHNESS[name] for name in MATERIALS])[texels(model, SIZE, False).materials]
    return np.rint(255 * np.where(np.arange(SIZE)[:, None] < STRIP.start * SIZE // FINE, skin, inner)).astype(np.uint8)


def broad_colour(model: HeadModel, tone: Array, departure: Array, stubble: float, look: Look) -> Array:
    """Logs (S, S, 3), whose average over the face is `tone`."""
    statistics, zone = skin_statistics(), zones(model)
    usual = statistics.usual(tone)
    # Lips fade with age.
    logs = usual * (1 - 0.4 * oldness(look.age) * zone.lips[..., None]) + stubble * statistics.stubble + departure
    logs += blotches(model, look.seed)
    if look.stylised:
        features = np.maximum(zone.lips, smoothstep(0.004, 0.001, zone.to_eyes))[..., None]
        logs = 0.7 * blurred(logs * (1 - features), 5) * (1 - features) + 0.9 * usual * features
    logs += 0.5 * zone.seam[..., None] * (logs[:, ::-1] - logs)
    return (logs + tone - np.tensordot(zone.face, logs, 2) / zone.face.sum()).astype(np.float32)


def fine_grain(model: HeadModel, trust: Array, scan: Scan | None, look: Look) -> tuple[Array, Array]:
    """Brightness (FINE, FINE) that is finer than the generator's maps, and the part of it that is relief."""
    statistics, zone, old = skin_statistics(), zones(model), oldness(look.age)
    pores, mottling, spots = skin_noise(model, look.seed)
    youth = 1 if look.age is None else float(np.interp(look.age, (4, 25, 85), (0.45, 1, 1.7)))
    real = trust * (0 if scan is None else smoothstep(0.4, 2.2, scan.sharpness))
    plain = 1 - 0.6 * smoothstep(0.006, 0.002, zone.to_eyes)
    pores *= resized(
        (youth * 1.35 * np.minimum(statistics.roughness, 0.014) * (1 - 0.8 * real) * plain).astype(np.float32), FINE
    )
    freckled = 0.07 + 0.12 * np.random.default_rng([look.seed, 5]).random() ** 3 + 0.2 * old
    made = cv2.addWeighted(mottling, 0.011 * youth, spots, -freckled * min(youth, 1), 0)
    made = cv2.scaleAdd(statistics.grain, 1.3, made * resized((1 - 0.5 * zone.lips).astype(np.float32), FINE))
    if scan is None:
        return made + pores, pores + statistics.grain
    weight = resized(scan.weight, FINE)
    # Most of what is fine and bright is shine.
    seen = with_mirror(np.clip(scan.grain, -0.22, 0.06), weight)[0]
    share = resized(trust, FINE)
    return made + pores + share * (seen - made), pores + 0.5 * share * seen


def finish_skin(
    model: HeadModel, tone: Array, broad: Array, interior: Array, trust: Array, scan: Scan | None, look: Look
) -> Skin:
    """Where the generator has `trust` (S, S) in the `scan`, its own pixels give the detail."""
    logs, relief = cv2.resize(broad, (FINE, FINE), interpolation=cv2.INTER_CUBIC), np.zeros((FINE, FINE), np.float32)
    if not look.stylised:
        grain, relief = fine_grain(model, trust, scan, look)
        cv2.add(logs, cv2.transform(grain, PIGMENT[:, None]), dst=logs)
    colour = from_logs(logs)
    colour[STRIP], relief[STRIP] = interior, 0
    return Skin(colour, _roughness(model), cv2.multiply(relief, PORE_DEPTH, dtype=cv2.CV_8S), tone)
