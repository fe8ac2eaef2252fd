"""Change a saved head as its line drawing was changed."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sketchhead.cli.arguments import add_camera_arguments, add_head_arguments, output_from
from sketchhead.editing.edit import edit
from sketchhead.editing.intent import KINDS
from sketchhead.output import head_file, saving
from sketchhead.render.views import camera_for


def add_arguments(parser: ArgumentParser) -> None:
    add_head_arguments(parser, "a .sketchhead file, or a folder")
    parser.add_argument(
        "drawing", metavar="DRAWING", type=Path, help="from `render --style lines`, drawn on or erased from"
    )
    add_camera_arguments(parser)
    parser.add_argument(
        "--kind", choices=KINDS, default=KINDS[0], help="what the strokes change (default: work it out)"
    )
    parser.add_argument("--mirror", action="store_true", help="make the same change on the other side")
    parser.add_argument(
        "--reference", metavar="PHOTO", type=Path, help="give what the new strokes enclose this photo's look"
    )


def run(arguments: Namespace) -> int:
    output, head = output_from(arguments, (head_file.SUFFIX,)), head_file.load(arguments.head)
    camera = camera_for(head, arguments.yaw, arguments.pitch, arguments.size)
    edited = edit(
        head, arguments.drawing, camera, kind=arguments.kind, mirror=arguments.mirror, reference=arguments.reference
    )
    if edited is head:
        print("Nothing in the drawing changes the head.", file=sys.stderr)
    saving.save(edited, output, overwrite=arguments.overwrite)
    print(output)
    return 0
