"""From a clay head to one with skin, eyes and hair."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

import cv2
import numpy as np

from sketchhead.arrays import Array
from sketchhead.detail.relief import DEEPEST
from sketchhead.geometry import smoothstep
from sketchhead.hair.drawing import HairDrawing
from sketchhead.hair.groom import grow_all
from sketchhead.hair.styles import STYLES, styled
from sketchhead.head.head import Head, framing_of
from sketchhead.head.texels import SIZE, resized
from sketchhead.look import colours, parts
from sketchhead.look.age import oldness, wrinkles
from sketchhead.look.generator import (
    NO_FEATURES,
    UNSEEN,
    Conditions,
    condition_maps,
    generate,
    query_places,
    unwrapped_ink,
)
from sketchhead.look.interior import paint_interior
from sketchhead.look.maps import LUMA, blurred
from sketchhead.look.reference import Reference
from sketchhead.look.scan import Projection, bare_skin
from sketchhead.look.shot import Shot
from sketchhead.look.skin import broad_colour, finish_skin, tone_of
from sketchhead.look.statistics import lightness, skin_statistics
from sketchhead.options import Look
from sketchhead.threads import aside
from sketchhead_export import to_linear

VARIETY = 0.8  # standard deviations; the far ends of each mode are make-up and stray light
CREASE_MARKS, WRINKLE_DEPTH = 0.3, 0.0007
HAIR_GAIN = 1.6  # hair in its own shade looks this much darker than it is


def conditions_of(
    tone: Array, ink: Array, marks: Array, sketch: tuple[Array, Array], reference: Reference | None, seed: int
) -> Conditions:
    """`sketch` holds its features, and the queries' places in it."""
    if reference:
        departure, weight = reference.departure(), reference.scan.weight
        photo = reference.features, query_places(reference.scan.projection)
    else:
        statistics = skin_statistics()
        departure = statistics.departure(
            VARIETY * np.random.default_rng([seed, 6]).standard_normal(len(statistics.modes))
        )
        # Round the jaw, the modes are mostly stubble, which is for the drawing to decide.
        departure *= (
            1
            - 0.75
            * (blurred(statistics.stubble @ LUMA, 3) / (statistics.stubble @ LUMA).min() * 4).clip(0, 1)[..., None]
        )
        weight, photo = np.ones((SIZE, SIZE), np.float32), (NO_FEATURES, UNSEEN)
    return Conditions(
        condition_maps(departure, weight, ink, marks), np.array([lightness(tone), bool(reference)]), *sketch, *photo
    )


def sure_of(trust: Array) -> Array:
    return smoothstep(0.15, 0.6, trust)


def _aged(head: Head, look: Look) -> Array | None:
    if look.age is None or head.displacement is None:
        return head.displacement
    return head.displacement - WRINKLE_DEPTH * wrinkles(head.model, look.age, look.seed)


def dress(
    head: Head, shots: list[Shot], look: Look, reading: Future[Reference] | None, on_skin: Callable[[Head], object]
) -> Head:
    """`shots` are the drawings that `head` was made from. `on_skin` gets it bald, while a core waits for the hair."""
    model, found = head.model, [parts.Parts.of_drawing(shot) for shot in shots]
    drawings = [HairDrawing.read(shot, own.chances) for shot, own in zip(shots, found, strict=True)]
    front = int(np.argmax([shot.towards_viewer[2] for shot in shots]))
    shot, face, chances = shots[front], drawings[front], found[front].chances
    reference = reading.result() if reading else None

    chosen = colours.as_told(look) | (reference.colours if reference else colours.in_drawing(shot, found[front]))
    greying = oldness(look.age) ** 0.8 * (chosen.hair is None)
    chosen |= colours.by_chance(look.seed, chosen.skin, dark_hair=(face.ink * face.hair).sum() > 0.5 * face.hair.sum())
    scalp = drawings if look.hair == "drawn" else [styled(shot, look.hair)] if look.hair in STYLES else []
    growing = aside(
        grow_all, scalp, face, chances[parts.SKIN], head.neutral, HAIR_GAIN * to_linear(chosen.hair), greying, look.seed
    )

    tone, projection, displacement = tone_of(chosen.skin), Projection.of(shot), _aged(head, look)

    ink = unwrapped_ink(shot.ink, projection, bare_skin(shot, chances))
    marks = 0 * ink if displacement is None else resized(cv2.max(displacement * (-CREASE_MARKS / DEEPEST), 0), SIZE)
    conditions = conditions_of(
        tone, ink, marks, (found[front].features, query_places(projection)), reference, look.seed
    )
    (departure,), (trust,) = generate([conditions])
    broad = broad_colour(model, tone, departure, float(face.beard.max() > 0.5), look)
    interior = paint_interior(model, chosen.eyes, look.seed, look.stylised)
    skin = finish_skin(model, tone, broad, interior, sure_of(trust), reference.scan if reference else None, look)
    head = replace(head, displacement=displacement, skin=skin)
    on_skin(head)

    groom = growing.result()
    extent = np.concatenate(
        [head.vertices, *(own[::9].points(head.neutral)[:, ::4].reshape(-1, 3) for own in groom.strands.values())]
    )
    return replace(head, framing=framing_of(extent), groom=groom)
