"""Arguments that several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sketchhead.options import Options
from sketchhead.saving import NORMAL_MAP_ENDING
from sketchhead.sketch.pictures import pictures_in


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


def sketches_from(arguments: Namespace) -> list[Path]:
    """Each picture once, with folders opened."""
    sheet = arguments.contact_sheet
    if sheet and sheet.suffix.lower() != ".png":
        raise UsageError("the contact sheet's name must end in .png")
    found: dict[Path, Path] = {}
    for given in arguments.sketches:
        try:
            pictures = (
                [p for p in pictures_in(given) if not p.name.endswith(NORMAL_MAP_ENDING)] if given.is_dir() else [given]
            )
        except OSError as error:
            raise UsageError(f"{given}: {error.strerror}") from error
        if not pictures:
            raise UsageError(f"there are no pictures in {given}")
        for picture in pictures:
            found.setdefault(picture.resolve(), picture)
    if sheet and sheet.resolve() in {*found, *(view.resolve() for view in getattr(arguments, "view", []))}:
        raise UsageError(f"the contact sheet would replace the sketch {sheet}")
    return list(found.values())
