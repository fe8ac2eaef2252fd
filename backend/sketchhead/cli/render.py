"""Make a picture or a turntable of a saved head."""

import io
from argparse import ArgumentParser, Namespace

from PIL import Image

from sketchhead.cli.arguments import UsageError, add_camera_arguments, add_head_arguments, output_from
from sketchhead.output import saving
from sketchhead.output.head_file import load
from sketchhead.render.views import STYLES, camera_for, render_head

FORMATS = {"png": {"compress_level": 1}, "webp": {"quality": 92, "method": 0}, "gif": {}}
TURN_MILLISECONDS, MOST_PIXELS = 4000, 400_000_000


def add_arguments(parser: ArgumentParser) -> None:
    add_head_arguments(parser, "a .png, .webp or .gif file, or a folder")
    add_camera_arguments(parser)
    parser.add_argument("--style", choices=STYLES, help="default splat, or clay for a clay head")
    parser.add_argument("--turntable", metavar="FRAMES", type=int, nargs="?", const=48, default=1,
                        help="an animation of one whole turn (48 frames unless given)")  # fmt: skip
    parser.add_argument("--transparent", action="store_true", help="splats on no background")


def run(arguments: Namespace) -> int:
    if not 1 <= arguments.turntable <= min(MOST_PIXELS // arguments.size**2, 720):
        raise UsageError(f"--turntable runs from 1 to {min(MOST_PIXELS // arguments.size**2, 720)} frames at this size")
    output, head = output_from(arguments, tuple(FORMATS)), load(arguments.head)
    style = arguments.style or ("splat" if head.skin else "clay")
    first, *others = (
        Image.fromarray(render_head(head, camera, style, transparent=arguments.transparent))
        for number in range(arguments.turntable)
        for camera in [
            camera_for(head, arguments.yaw + 360 * number / arguments.turntable, arguments.pitch, arguments.size)
        ]
    )
    stream, kind = io.BytesIO(), saving.format_of(output)
    moving = {
        "save_all": True,
        "append_images": others,
        "loop": 0,
        "duration": TURN_MILLISECONDS // arguments.turntable,
    }
    # Each frame must clear the last, or a see-through head would leave a trail.
    moving |= {"disposal": 2} if kind == "gif" else {}
    first.save(stream, kind, **FORMATS[kind], **(moving if others else {}))
    saving.write({output: stream.getvalue()}, arguments.overwrite)
    print(output)
    return 0
