"""What `mesh` and `splat` share: a head from each sketch."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from sketchhead import pipeline
from sketchhead.batch.job import Job
from sketchhead.batch.run import Batch
from sketchhead.cli.arguments import (
    UsageError,
    add_look_arguments,
    add_sketch_arguments,
    is_folder,
    look_from,
    options_from,
    sketches_from,
)
from sketchhead.options import Look, Sketch
from sketchhead.output import saving

ALL = 0


def _numbers(text: str, count: int) -> Any:
    numbers = tuple(map(float, text.split(",")))
    if len(numbers) != count:
        raise ArgumentTypeError(f"expected {count} numbers with commas between them, not {text!r}")
    return numbers


def box(text: str) -> tuple[float, float, float, float]:
    return _numbers(text, 4)


def pin(text: str) -> tuple[str, tuple[float, float]]:
    name, _, place = text.partition("=")
    return name, _numbers(place, 2)


def count(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("this is counted from 1")
    return int(text)


def head_number(text: str) -> int:
    return ALL if text == "all" else count(text)


def add_arguments(parser: ArgumentParser, formats: tuple[str, ...]) -> None:
    """The first of `formats` is the default."""
    parser.add_argument("-o", "--output", metavar="OUT", required=True,
                        help=f"a {saving.listed(formats)} file, or a folder (ending in / or existing)")  # fmt: skip
    parser.add_argument("--format", choices=formats, help=f"for a folder (default {formats[0]})")
    parser.add_argument("--report", action="store_true", help="write <stem>.json beside each output")
    add_sketch_arguments(parser)
    add_look_arguments(parser)
    group = parser.add_argument_group("many sketches")
    group.add_argument("--resume", action="store_true", help="pass over sketches whose output is there")
    group.add_argument("--jobs", metavar="N", type=count, help="processes to use (default: every core, if it pays)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    group = parser.add_argument_group("the drawing (pixels run right and down from its top left)")
    group.add_argument("--view", metavar="SKETCH", type=Path, action="append", default=[],
                       help="a drawing of the same head from another side")  # fmt: skip
    group.add_argument("--head", metavar="N|all", type=head_number, default=1,
                       help="which head of a sheet, counting from the largest")  # fmt: skip
    group.add_argument("--face", metavar="LEFT,TOP,RIGHT,BOTTOM", type=box, help="where the head is")
    group.add_argument("--pin", metavar="POINT=X,Y", type=pin, action="append", default=[],
                       help="fix a point, such as chin=210,388")  # fmt: skip


def _targets(arguments: Namespace, sketches: list[Path], formats: tuple[str, ...]) -> list[Path]:
    output = Path(arguments.output)
    if is_folder(arguments.output):
        return [output / f"{sketch.stem}.{arguments.format or formats[0]}" for sketch in sketches]
    kind = saving.format_of(output)
    if kind not in formats:
        raise UsageError(f"OUT must end in {saving.listed(formats)}, or in / for a folder")
    if arguments.format not in (None, kind):
        raise UsageError(f"--format {arguments.format} contradicts {output.name}")
    if len(sketches) > 1:
        raise UsageError("several sketches need a folder as OUT: end it with /")
    return [output]


def _job(arguments: Namespace, sketches: list[Path], splats: bool, clay: bool) -> Job:
    options, look = options_from(arguments), look_from(arguments)
    if clay and look != Look():
        raise UsageError("--clay has no colour or hair, so it takes no look")
    if (arguments.view or arguments.face or arguments.pin) and (
        len(sketches) > 1 or arguments.head == ALL or arguments.scheduler
    ):
        raise UsageError("--view, --face and --pin go with one head of one SKETCH, on this machine")
    if len(arguments.view) > pipeline.MOST_EXTRA_VIEWS:
        raise UsageError(f"at most {pipeline.MOST_EXTRA_VIEWS} --view can be used")
    if arguments.resume and arguments.overwrite:
        raise UsageError("--resume keeps what is there, and --overwrite replaces it: choose one")
    try:
        corrections = Sketch("", max(arguments.head, 1), arguments.face, dict(arguments.pin))
    except ValueError as error:
        raise UsageError(str(error)) from error
    return Job(
        replace(options, detail=0) if clay else options, None if clay else look, splats, arguments.report,
        bool(arguments.contact_sheet), arguments.head == ALL, corrections, tuple(arguments.view),
    )  # fmt: skip


def run(arguments: Namespace, *, splats: bool = False, clay: bool = False) -> int:
    sketches = sketches_from(arguments)
    targets = _targets(arguments, sketches, saving.SPLAT_FORMATS if splats else saving.MESH_FORMATS)
    batch = Batch(
        _job(arguments, sketches, splats, clay),
        sketches,
        targets,
        overwrite=arguments.overwrite,
        resume=arguments.resume,
    )
    if arguments.contact_sheet:
        saving.refuse_to_replace(arguments.contact_sheet, arguments.overwrite)
    outcomes = batch.run(arguments.jobs, arguments.scheduler)
    for outcome in tqdm(outcomes, total=len(sketches), unit="sketch", leave=False, disable=len(sketches) == 1 or None):
        for path in outcome.written:
            tqdm.write(str(path))
        if outcome.problem:
            tqdm.write(f"{outcome.sketch}: {outcome.problem}", sys.stderr)
    if arguments.contact_sheet:
        batch.save_sheet(arguments.contact_sheet)
    if len(sketches) > 1:
        print(batch.summary(), file=sys.stderr)
    return int(batch.counts["failed"] > 0)
