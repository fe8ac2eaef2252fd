"""Check that this installation works."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sketchhead.self_check import self_check


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--flame", metavar="PKL", type=Path, help="also check your FLAME model file")


def run(arguments: Namespace) -> int:
    print(*self_check(arguments.flame), sep="\n")
    return 0
