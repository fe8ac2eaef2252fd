"""Make a rigged, textured mesh head with hair from each sketch."""

from argparse import ArgumentParser, Namespace

from sketchhead.cli import convert
from sketchhead.output.saving import MESH_FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    convert.add_arguments(parser, MESH_FORMATS)
    parser.add_argument("--clay", action="store_true", help="geometry alone, with no colour, maps or hair")


def run(arguments: Namespace) -> int:
    return convert.run(arguments, clay=arguments.clay)
