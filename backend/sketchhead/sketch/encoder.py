"""Run the trained sketch encoder."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from sketchhead import shipped
from sketchhead.arrays import Array
from sketchhead.head import landmarks
from sketchhead.head.model import default_model
from sketchhead.rotation import from_two_rows
from sketchhead.sketch.frame import CROP_SIZE, Frame, invert, transform
from sketchhead.sketch.page import Page
from sketchhead.sketch.runtime import Network, Session

FILE = "encoder.onnx"
OUTPUTS = ("heads", "regions", "points", "spread", "shape", "expression", "rotation")
STRIDE = 8  # pixels to a cell of `heads`
OFFSET_UNIT = 16  # pixels
FEATURES, VAGUE = slice(27, 68), 0.024 * CROP_SIZE  # the spread, over nose, eyes and lips, that halves confidence


@dataclass(frozen=True)
class Sighting:
    """One head on one page, as the encoder read it."""

    page: Page
    frame: Frame  # where the encoder looked
    confidence: float  # that there is a head, from 0 to 1
    points: Array  # (160, 2) page pixels
    spread: Array  # (160, 2) their expected errors along the frame's axes
    rotation: Array  # (3, 3)
    shape: Array
    expression: Array
    regions: Array  # (h, w, 2) over the frame: the chance of bare skin, and of hair, hats and the like

    @property
    def own_frame(self) -> Frame:
        return Frame.around(self.points, self.rotation)

    @property
    def feature_spread(self) -> float:
        """Over nose, eyes and lips, against the frame's size."""
        return float(self.spread[FEATURES].mean() / self.frame.size)

    @cached_property
    def _regions_from_page(self) -> Array:
        return invert(self.frame.page_from_crop(len(self.regions)))

    def regions_at(self, places: Array) -> Array:
        """`regions` (N, 2) at page pixels `places` (N, 2)."""
        cells = transform(self._regions_from_page, places).astype(np.float32)
        return cv2.remap(self.regions, cells[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]


def _chance(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


class Encoder:
    def __init__(self, session: Session) -> None:
        self._session = session

    def propose(self, page: Page, page_from_crop: Array, width: int, height: int, least: float) -> list[Frame]:
        """Frames that may hold a head within an upright crop, the likeliest first."""
        heads = self._session.run(["heads"], {"ink": page.ink(page_from_crop, width, height)[None, None]})[0][0]
        chance = _chance(heads[0])
        peaks = np.argwhere((chance >= cv2.dilate(chance, None)) & (chance > least))
        frames = []
        for row, column in sorted(peaks.tolist(), key=lambda peak: -chance[tuple(peak)]):
            _, across, down, log_size, roll = heads[:, row, column]
            centre = (np.array([column, row]) + 0.5) * STRIDE - 0.5 + OFFSET_UNIT * np.array([across, down])
            size = CROP_SIZE * np.exp(log_size) * page_from_crop[0, 0]
            frames.append(Frame(transform(page_from_crop, centre), float(size), float(roll)))
        return frames

    def read(self, page: Page, frame: Frame, *, twice: bool = False) -> Sighting:
        """The head in `frame`. Reading it `twice` adds its mirror image, which cancels some error."""
        page_from_crop = frame.page_from_crop(CROP_SIZE)
        ink = page.ink(page_from_crop, CROP_SIZE, CROP_SIZE)
        outputs = self._session.run(OUTPUTS, {"ink": np.stack([ink, ink[:, ::-1]] if twice else [ink])[:, None]})
        heads, regions, points, spread, shape, expression, rotation = outputs
        if twice:
            regions[1] = regions[1, :, :, ::-1]
            points[1] = points[1, landmarks.TWINS] * (-1, 1) + (CROP_SIZE - 1, 0)
            spread[1] = spread[1, landmarks.TWINS]
            expression[1] = expression[1, default_model().expression_twins]
            rotation[1] *= [[1, -1, -1], [-1, 1, 1]]
        middle = slice(CROP_SIZE // STRIDE // 2 - 3, CROP_SIZE // STRIDE // 2 + 3)
        spread = np.hypot(np.exp(spread).mean(0), points.std(0))
        # Things that only look like a head from afar leave it unsure where the features are.
        clarity = 1 / (1 + (spread[FEATURES].mean() / VAGUE) ** 4)
        return Sighting(
            page,
            frame,
            confidence=float(clarity * _chance(heads[:, 0, middle, middle]).max((1, 2)).mean()),
            points=transform(page_from_crop, points.mean(0)),
            spread=spread * frame.size / CROP_SIZE,
            rotation=frame.rotation @ from_two_rows(rotation.mean(0)),
            shape=shape.mean(0),
            expression=expression.mean(0),
            regions=np.ascontiguousarray(_chance(regions).mean(0).transpose(1, 2, 0)),
        )


@cache
def default_encoder() -> Encoder:
    return Encoder(Network(shipped.read(FILE)))
