"""Arguments that several commands share."""

import math
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from sketchhead.batch.run import sketches_in
from sketchhead.errors import UnreadableError
from sketchhead.look.palette import EYE_COLOURS, HAIR_COLOURS, SKIN_COLOURS
from sketchhead.options import HAIR_STYLES, Look, Options
from sketchhead.output import saving
from sketchhead.render.views import LARGEST, SIZE, SMALLEST


class UsageError(Exception):
    """The call itself is wrong."""


def add_sketch_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sketches", metavar="SKETCH", type=Path, nargs="+", help="a picture, or a folder of them")
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    parser.add_argument("--contact-sheet", metavar="PNG", type=Path, help="also save a picture of sketches and heads")
    group = parser.add_argument_group("the head")
    group.add_argument("--faithfulness", metavar="0..1", type=float, default=Options.faithfulness,
                       help="from realistic to exactly as drawn (default %(default)s)")  # fmt: skip
    group.add_argument("--symmetric", action="store_true", help="make both sides of the neutral head the same")
    group.add_argument("--detail", metavar="0..3", type=float, default=Options.detail,
                       help="depth of wrinkles and folds (default %(default)s)")  # fmt: skip
    group.add_argument("--flame", metavar="PKL", type=Path, help="use your FLAME model file as the head model")


def options_from(arguments: Namespace) -> Options:
    try:
        return Options(
            faithfulness=arguments.faithfulness,
            symmetric=arguments.symmetric,
            detail=arguments.detail,
            flame=arguments.flame,
        )
    except ValueError as error:
        raise UsageError(str(error)) from error


def add_look_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the look (a colour is #rrggbb or a name)")
    group.add_argument(
        "--reference", metavar="PHOTO", type=Path, help="take the skin, eyes and hair colour from this face"
    )
    for name, colours in (("skin", SKIN_COLOURS), ("eyes", EYE_COLOURS), ("hair-colour", HAIR_COLOURS)):
        group.add_argument(
            *dict.fromkeys([f"--{name}", f"--{name.replace('colour', 'color')}"]),
            metavar="COLOUR",
            help=", ".join(colours),
        )
    group.add_argument("--hair", choices=HAIR_STYLES, default=Look.hair, help="the style (default as drawn)")
    group.add_argument("--age", metavar="YEARS", type=float, help="add the wrinkles, spots and grey hair of this age")
    group.add_argument("--stylised", action="store_true", help="smooth skin, for cartoons")
    group.add_argument("--seed", metavar="N", type=int, default=Look.seed, help="picks whatever is left open")


def look_from(arguments: Namespace) -> Look:
    try:
        return Look(**{name: getattr(arguments, name) for name in vars(Look())})
    except ValueError as error:
        raise UsageError(str(error)) from error


def degrees(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(text)
    return float(text)


def pixels(text: str) -> int:
    if not SMALLEST <= int(text) <= LARGEST:
        raise ArgumentTypeError(f"it runs from {SMALLEST} to {LARGEST}")
    return int(text)


def add_camera_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--yaw", metavar="DEG", type=degrees, default=0, help="turn the face to the picture's right")
    parser.add_argument("--pitch", metavar="DEG", type=degrees, default=0, help="tip the face down")
    parser.add_argument("--size", metavar="PX", type=pixels, default=SIZE, help="pixels across (default %(default)s)")


def add_head_arguments(parser: ArgumentParser, output: str) -> None:
    parser.add_argument("head", metavar="HEAD.sketchhead", type=Path)
    parser.add_argument("-o", "--output", metavar="OUT", required=True, help=output)
    parser.add_argument("--overwrite", action="store_true", help="replace an output that exists")


def is_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or os.path.isdir(output)  # noqa: PTH112


def output_from(arguments: Namespace, formats: tuple[str, ...]) -> Path:
    """The one file that a command makes of a head. In a folder, it has the first of `formats`."""
    output = Path(arguments.output)
    if is_folder(arguments.output):
        output /= f"{arguments.head.stem}.{formats[0]}"
    if saving.format_of(output) in ("fbx", "usd", "usdz"):
        raise UsageError("FBX and USD are written by the Blender add-on: use Open Head there, then Export Mesh")
    if saving.format_of(output) not in formats:
        raise UsageError(f"OUT must end in {saving.listed(formats)}, or in / for a folder")
    saving.refuse_to_replace(output, arguments.overwrite)
    return output


def sketches_from(arguments: Namespace) -> list[Path]:
    """Each picture once, with folders opened."""
    sheet = arguments.contact_sheet
    if sheet and sheet.suffix.lower() != ".png":
        raise UsageError("the contact sheet's name must end in .png")
    found: dict[Path, Path] = {}
    for given in arguments.sketches:
        try:
            pictures = sketches_in(given) if os.path.isdir(given) else [given]  # noqa: PTH112
        except UnreadableError as error:
            raise UsageError(str(error)) from error
        for picture in pictures:
            # Two links to one picture are two sketches, each with its own output.
            found.setdefault(picture.parent.resolve() / picture.name, picture)
    if sheet and sheet.resolve() in {path.resolve() for path in (*found, *getattr(arguments, "view", []))}:
        raise UsageError(f"the contact sheet would replace the sketch {sheet}")
    return list(found.values())
