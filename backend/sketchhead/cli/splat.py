"""Make a Gaussian-splat head from each sketch."""

from argparse import ArgumentParser, Namespace

from sketchhead.cli import convert
from sketchhead.output.saving import SPLAT_FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    convert.add_arguments(parser, SPLAT_FORMATS)


def run(arguments: Namespace) -> int:
    return convert.run(arguments, splats=True)
