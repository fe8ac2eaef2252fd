"""What a user can say about a drawing, and about the head to be made from it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import NDArray

from sketchhead.head import landmarks
from sketchhead.look.palette import EYE_COLOURS, HAIR_COLOURS, SKIN_COLOURS, parse_colour

Picture: TypeAlias = str | PathLike[str] | NDArray[Any]
MOST_DETAIL, OLDEST = 3.0, 110
HAIR_STYLES = ("drawn", "none", "short", "bob", "long", "curly")


@dataclass(frozen=True)
class Sketch:
    """A picture with corrections, in its pixels: x right and y down, after EXIF."""

    picture: Picture
    head: int = 1  # which head of a sheet, counting from the largest
    face: tuple[float, float, float, float] | None = None  # the head's left, top, right and bottom
    pins: Mapping[int | str, tuple[float, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.head < 1:
            raise ValueError("Heads are counted from 1.")
        if self.face is not None:
            left, top, right, bottom = self.face
            if not (all(map(math.isfinite, self.face)) and left + 1 < right and top + 1 < bottom):
                raise ValueError("The face's box is its left, top, right and bottom, in that order.")
        if not all(len(place) == 2 and all(map(math.isfinite, place)) for place in self.numbered_pins.values()):
            raise ValueError("A pin's place is two numbers, x and y.")

    @property
    def numbered_pins(self) -> dict[int, tuple[float, float]]:
        return {landmarks.index_of(name): place for name, place in self.pins.items()}


@dataclass(frozen=True, kw_only=True)
class Options:
    faithfulness: float = 0.6  # from 0, a head that could be real, to 1, exactly as drawn
    symmetric: bool = False  # whether both sides of the neutral head are the same
    detail: float = 1.0  # depth of wrinkles and folds; 0 leaves them out
    flame: str | PathLike[str] | None = None  # a FLAME model file, in place of the shipped head

    def __post_init__(self) -> None:
        if not 0 <= self.faithfulness <= 1:
            raise ValueError(f"Faithfulness runs from 0 to 1, not {self.faithfulness}.")
        if not 0 <= self.detail <= MOST_DETAIL:
            raise ValueError(f"Detail runs from 0 to {MOST_DETAIL:g}, not {self.detail}.")


@dataclass(frozen=True, kw_only=True)
class Look:
    """Colours are names or #rrggbb. Each one left out comes from the reference, a coloured drawing, or the seed."""

    reference: Picture | None = None  # a photograph of a face
    skin: str | None = None
    eyes: str | None = None
    hair_colour: str | None = None
    hair: str = "drawn"  # or one of the other HAIR_STYLES, whatever was drawn
    age: float | None = None  # years; adds wrinkles, spots and grey hair
    stylised: bool = False  # smooth skin, for cartoons
    seed: int = 0

    def __post_init__(self) -> None:
        for colour, names in ((self.skin, SKIN_COLOURS), (self.eyes, EYE_COLOURS), (self.hair_colour, HAIR_COLOURS)):
            if colour is not None:
                parse_colour(colour, names)
        if self.hair not in HAIR_STYLES:
            raise ValueError(f"Hair is one of {', '.join(HAIR_STYLES)}, not {self.hair!r}.")
        if self.age is not None and not 0 <= self.age <= OLDEST:
            raise ValueError(f"Age runs from 0 to {OLDEST}, not {self.age}.")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise ValueError(f"The seed is a whole number from 0 up, not {self.seed}.")
