"""Make a rigged mesh head from each sketch."""

import json
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from sketchhead import pipeline, saving
from sketchhead.cli.arguments import UsageError, add_sketch_arguments, options_from, sketches_from
from sketchhead.errors import NoFaceError, OutputError, TooLargeError, UnreadableError
from sketchhead.head.head import Head
from sketchhead.options import Sketch
from sketchhead.render.contact_sheet import ContactSheet
from sketchhead.sketch.pictures import read_grey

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


def head_number(text: str) -> int:
    if text != "all" and int(text) < 1:
        raise ArgumentTypeError("heads are counted from 1")
    return ALL if text == "all" else int(text)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="OUT", required=True,
                        help="a .glb, .obj or .ply file, or a folder (ending in / or existing)")  # fmt: skip
    parser.add_argument("--format", choices=saving.FORMATS, help="for a folder (default glb)")
    parser.add_argument("--clay", action="store_true", help="geometry alone, with no materials or maps")
    parser.add_argument("--report", action="store_true", help="write <stem>.json beside each output")
    add_sketch_arguments(parser)
    group = parser.add_argument_group("the drawing (pixels run right and down from its top left)")
    group.add_argument("--view", metavar="SKETCH", type=Path, action="append", default=[],
                       help="a drawing of the same head from another side")  # fmt: skip
    group.add_argument("--head", metavar="N|all", type=head_number, default=1,
                       help="which head of a sheet, counting from the largest")  # fmt: skip
    group.add_argument("--face", metavar="LEFT,TOP,RIGHT,BOTTOM", type=box, help="where the head is")
    group.add_argument("--pin", metavar="POINT=X,Y", type=pin, action="append", default=[],
                       help="fix a point, such as chin=210,388")  # fmt: skip


def _targets(arguments: Namespace, sketches: list[Path]) -> list[Path]:
    output = Path(arguments.output)
    if arguments.output.endswith(("/", os.sep)) or output.is_dir():
        return [output / f"{sketch.stem}.{arguments.format or 'glb'}" for sketch in sketches]
    kind = output.suffix.lower().removeprefix(".")
    if kind not in saving.FORMATS:
        raise UsageError("OUT must end in .glb, .obj or .ply, or in / for a folder")
    if arguments.format not in (None, kind):
        raise UsageError(f"--format {arguments.format} contradicts {output.name}")
    if len(sketches) > 1:
        raise UsageError("several sketches need a folder as OUT: end it with /")
    return [output]


def _is_failure_report(path: Path) -> bool:
    """One of those must not stand in the way of trying again."""
    try:
        return path.suffix == ".json" and json.loads(path.read_bytes()).keys() == {"status", "message"}
    except (OSError, ValueError, AttributeError):
        return False


class _Batch:
    def __init__(self, arguments: Namespace) -> None:
        self.arguments, self.options = arguments, options_from(arguments)
        self.sketches = sketches_from(arguments)
        self.targets = _targets(arguments, self.sketches)
        one_head_only = arguments.view or arguments.face or arguments.pin
        if one_head_only and (len(self.sketches) > 1 or arguments.head == ALL):
            raise UsageError("--view, --face and --pin go with one head of one SKETCH")
        if len(arguments.view) > pipeline.MOST_EXTRA_VIEWS:
            raise UsageError(f"at most {pipeline.MOST_EXTRA_VIEWS} --view can be used")
        try:
            self.corrections = Sketch("", max(arguments.head, 1), arguments.face, dict(arguments.pin))
        except ValueError as error:
            raise UsageError(str(error)) from error
        if arguments.clay or self.targets[0].suffix.lower() == ".ply":
            self.options = replace(self.options, detail=0)
        self.sheet = ContactSheet()
        # Many file systems ignore case.
        self.taken = {str(path.absolute()).casefold() for path in self.sketches + arguments.view}

    def write(self, files: dict[Path, bytes]) -> None:
        names = {str(path.absolute()).casefold(): path for path in files}
        for name in names.keys() & self.taken:
            raise OutputError(f"{names[name]} belongs to another sketch of this batch. Rename one of them.")
        saving.write(files, self.arguments.overwrite, [path for path in files if _is_failure_report(path)])
        self.taken |= names.keys()

    def _report(self, target: Path, **content: Any) -> dict[Path, bytes]:
        return {target.with_suffix(".json"): json.dumps(content).encode()} if self.arguments.report else {}

    def _heads(self, sketch: Path) -> list[Head]:
        grey = read_grey(sketch)
        if self.arguments.head == ALL:
            heads = pipeline.reconstruct_all(grey, self.options)
        else:
            heads = [
                pipeline.reconstruct(replace(self.corrections, picture=grey), self.options, views=self.arguments.view)
            ]
        for head in heads if self.arguments.contact_sheet else ():
            self.sheet.add(grey, head)
        return heads

    def convert(self, sketch: Path, target: Path) -> list[str]:
        """Write the heads of one sketch, and return what went wrong."""
        problems = []
        try:
            saving.refuse_to_replace(target, self.arguments.overwrite)
            try:
                heads = self._heads(sketch)
            except (NoFaceError, TooLargeError, UnreadableError) as error:
                problems.append(str(error))
                heads = []
                self.write(self._report(target, status=error.status, message=str(error)))
            for number, head in enumerate(heads, 1):
                path = target if number == 1 else target.with_stem(f"{target.stem}_{number}")
                report = self._report(path, status="ok", camera=head.camera.tolist(), landmarks=head.landmarks.tolist())
                self.write(saving.encode(head, path, self.arguments.clay) | report)
                print(path, flush=True)
        except OutputError as error:
            problems.append(str(error))
        return problems


def run(arguments: Namespace) -> int:
    batch, failures = _Batch(arguments), 0
    if arguments.contact_sheet:
        saving.refuse_to_replace(arguments.contact_sheet, arguments.overwrite)
    pipeline.head_model(batch.options)  # a bad model file is one error, not one for each sketch
    for sketch, target in zip(batch.sketches, batch.targets, strict=True):
        if problems := batch.convert(sketch, target):
            failures += 1
            print(f"{sketch}: {' '.join(problems)}", file=sys.stderr)
    if batch.sheet.rows:
        batch.write({arguments.contact_sheet: batch.sheet.to_png()})
    if len(batch.sketches) > 1:
        print(f"{len(batch.sketches) - failures} of {len(batch.sketches)} sketches gave a head.", file=sys.stderr)
    return int(failures > 0)
