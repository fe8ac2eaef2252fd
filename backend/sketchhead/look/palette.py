"""Colours by name, as sRGB bytes: what each looks like in even light."""

import re
from collections.abc import Mapping
from typing import TypeAlias

Colour: TypeAlias = tuple[int, int, int]

SKIN_COLOURS = {
    "pale": (236, 200, 182), "fair": (224, 180, 158), "light": (212, 164, 136), "olive": (192, 148, 118),
    "tan": (172, 124, 95), "brown": (144, 100, 74), "dark": (114, 78, 58), "deep": (88, 62, 50),
}  # fmt: skip
EYE_COLOURS = {
    "dark": (48, 30, 22), "brown": (86, 52, 30), "hazel": (112, 88, 48), "green": (92, 110, 74),
    "grey": (112, 122, 126), "blue": (80, 100, 120),
}  # fmt: skip
HAIR_COLOURS = {
    "black": (27, 24, 24), "dark": (50, 37, 30), "brown": (84, 58, 42), "auburn": (112, 56, 34),
    "ginger": (150, 92, 56), "fair": (140, 110, 78), "blond": (190, 156, 114), "grey": (140, 138, 135),
    "white": (214, 210, 204),
}  # fmt: skip


def parse_colour(text: str, names: Mapping[str, Colour]) -> Colour:
    word = str(text).strip().lower().replace("gray", "grey").replace("blonde", "blond")
    if word in names:
        return names[word]
    if not re.fullmatch("#?[0-9a-f]{6}", word):
        raise ValueError(f"{text!r} is not a colour. Use #rrggbb, or one of: {', '.join(names)}.")
    red, green, blue = bytes.fromhex(word[-6:])
    return red, green, blue
