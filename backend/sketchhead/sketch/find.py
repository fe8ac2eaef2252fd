"""Find the heads on a page, looking for large ones first."""

from collections.abc import Iterator

import numpy as np

from sketchhead.arrays import Array
from sketchhead.errors import NoFaceError
from sketchhead.options import Sketch
from sketchhead.sketch.encoder import Encoder, Sighting
from sketchhead.sketch.frame import CROP_SIZE, Frame
from sketchhead.sketch.page import Page

# Each search finds heads of 45 to 170 pixels. By the pixels across the drawn part of the page: the
# confidence that a head needs, which rises since a finer search has more chances to be fooled.
# The second is for eyes and a mouth that fill the page, with no head drawn round them.
SEARCHES = {104: 0.5, 56: 0.55, 224: 0.6, 512: 0.74, 1120: 0.78}
SMALLEST_FRAME = 36  # page pixels
WORTH_A_LOOK, CERTAIN = 0.12, 0.7
LOOKS_PER_SEARCH, MOST_HEADS = 4, 64
MOST_REFRAMINGS = 3


def _searches(page: Page) -> Iterator[tuple[Array, int, int, float]]:
    centre, extent = page.drawn_box()
    for size, needed in SEARCHES.items():
        step = extent.max() / size
        if step * CROP_SIZE < SMALLEST_FRAME * 1.5:
            return
        width, height = (max(CROP_SIZE, int(np.ceil(side / step / 32 + 0.5)) * 32) for side in extent)
        yield np.c_[step * np.eye(2), centre - step * np.array([width - 1, height - 1]) / 2], width, height, needed


def _mismatch(a: Frame, b: Frame) -> float:
    apart = float(np.linalg.norm(a.centre - b.centre)) / a.size
    return max(apart, abs(np.log(a.size / b.size)) / 2, abs(a.roll - b.roll) / 3)


def _overlap(a: Frame, b: Frame) -> bool:
    return bool(np.linalg.norm(a.centre - b.centre) < 0.3 * max(a.size, b.size))


def settle(encoder: Encoder, page: Page, frame: Frame, *, give_up_below: float = 0) -> Sighting:
    """Read the head near `frame`, framing it again by its own points until it stays put."""
    for _ in range(MOST_REFRAMINGS):
        sighting = encoder.read(page, frame)
        if sighting.confidence < give_up_below:
            return sighting
        frame = sighting.own_frame
        if _mismatch(frame, sighting.frame) < 0.08:
            break
    page.close_up(frame)
    return encoder.read(page, frame, twice=True)


def _search(encoder: Encoder, page: Page, every: bool) -> list[Sighting]:
    found: list[Sighting] = []
    for page_from_crop, width, height, needed in _searches(page):
        misses = 0
        for frame in encoder.propose(page, page_from_crop, width, height, WORTH_A_LOOK):
            if misses == LOOKS_PER_SEARCH or len(found) == MOST_HEADS:
                break
            if any(other.confidence > CERTAIN and _overlap(frame, other.frame) for other in found):
                continue
            sighting = settle(encoder, page, frame, give_up_below=WORTH_A_LOOK)
            rivals = [other for other in found if _overlap(sighting.frame, other.frame)]
            if sighting.confidence > max([needed] + [rival.confidence for rival in rivals]):
                found = [other for other in found if not _overlap(sighting.frame, other.frame)] + [sighting]
            else:
                misses += 1
        if _best(found) > CERTAIN and not every:
            break
    return found


def _best(found: list[Sighting]) -> float:
    return max((sighting.confidence for sighting in found), default=0)


def _crispest(found: list[Sighting]) -> float:
    return max((sighting.confidence / sighting.feature_spread for sighting in found), default=0)


def find_heads(encoder: Encoder, page: Page, *, every: bool = False, negative_too: bool = True) -> list[Sighting]:
    """Heads from the largest down. Without `every`, smaller ones may be left out."""
    # A negative of a face is still found as one, but its features are read less crisply.
    candidates = page.as_dark_on_light() if negative_too else [page]
    found = max((_search(encoder, candidate, every) for candidate in candidates), key=_crispest)
    if not found:
        raise NoFaceError("No face was found. Draw at least the eyes and mouth, or say where the face is.")
    # A doubtful head never goes before a certain one.
    return sorted(found, key=lambda sighting: (sighting.confidence <= CERTAIN, -sighting.frame.size))


def choose_head(encoder: Encoder, page: Page, sketch: Sketch) -> Sighting:
    """The head that the user means. Where they say that there is one, there is."""
    if sketch.face is not None:
        (left, top, right, bottom), (height, width) = sketch.face, page.grey.shape
        if (
            right < 0
            or bottom < 0
            or left > width
            or top > height
            or max(right - left, bottom - top) > 4 * max(width, height)
        ):
            raise NoFaceError("The box round the face is not on the picture.")
        frame = Frame.of_box(left, top, right, bottom)
        sightings = [
            settle(encoder, candidate, frame, give_up_below=WORTH_A_LOOK) for candidate in page.as_dark_on_light()
        ]
        best = max(sightings, key=lambda sighting: _crispest([sighting]))
        return best if _overlap(best.frame, frame) else encoder.read(best.page, frame, twice=True)
    found = find_heads(encoder, page, every=sketch.head > 1)
    if sketch.head > len(found):
        raise NoFaceError(f"There is no head {sketch.head}: only {len(found)} found.")
    return found[sketch.head - 1]
