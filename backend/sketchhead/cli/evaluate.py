"""Measure how closely heads follow their sketches, and whether their meshes are sound."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sketchhead import pipeline
from sketchhead.cli.arguments import add_sketch_arguments, options_from, sketches_from
from sketchhead.errors import NoFaceError, TooLargeError, UnreadableError
from sketchhead.measure.likeness import likeness
from sketchhead.measure.soundness import VISIBLE_MM2, soundness
from sketchhead.options import Options
from sketchhead.output import saving
from sketchhead.render.contact_sheet import sheet_png, sheet_row
from sketchhead.sketch.pictures import read_picture, to_grey

SHOWN = 4  # heads each from the best, the middle and the worst


def add_arguments(parser: ArgumentParser) -> None:
    add_sketch_arguments(parser)
    parser.add_argument("--each", action="store_true", help="also list the figures of each sketch")


def _summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    def count(name: str, above: float = 0) -> int:
        return sum(row[name] > above for row in rows)

    means = {name: round(float(np.mean([row[name] for row in rows])), 4) for name in ("ssim", "gmsd", "ink_distance")}
    return means | {
        "sound": count("sound"),
        "with_flipped_faces": count("flipped_faces"),
        "with_crossing_faces": count("crossing_faces"),
        "with_teeth_outside": count("teeth_outside_mm2", VISIBLE_MM2),
        "with_eyes_outside": count("eyes_outside_mm2", VISIBLE_MM2),
        "with_eyes_that_stay_open": count("eyes_open_in_blink_mm2", VISIBLE_MM2),
    }


def _best_middle_worst(figures: dict[Path, dict[str, Any]], options: Options) -> bytes:
    ranked = sorted(figures, key=lambda sketch: figures[sketch]["ink_distance"])
    middle = max(0, (len(ranked) - SHOWN) // 2)
    pictures = map(read_picture, dict.fromkeys(ranked[:SHOWN] + ranked[middle : middle + SHOWN] + ranked[-SHOWN:]))
    return sheet_png([sheet_row(picture, pipeline.reconstruct(picture, options, look=None)) for picture in pictures])


def run(arguments: Namespace) -> int:
    options, sketches = options_from(arguments), sketches_from(arguments)
    if arguments.contact_sheet:
        saving.refuse_to_replace(arguments.contact_sheet, arguments.overwrite)
    pipeline.head_model(options)
    figures = {}
    for sketch in sketches:
        try:
            picture = read_picture(sketch)
            head = pipeline.reconstruct(picture, options, look=None)
        except (NoFaceError, TooLargeError, UnreadableError) as error:
            print(f"{sketch}: {error}", file=sys.stderr)
            continue
        faults = soundness(head)
        figures[sketch] = asdict(likeness(to_grey(picture), head)) | asdict(faults) | {"sound": faults.is_sound}
    result = {"sketches": len(sketches), "heads": len(figures)} | (_summary(list(figures.values())) if figures else {})
    each = {"each": {str(sketch): row for sketch, row in figures.items()}} if arguments.each else {}
    print(json.dumps(result | each, indent=1))
    if arguments.contact_sheet and figures:
        saving.write({arguments.contact_sheet: _best_middle_worst(figures, options)}, arguments.overwrite)
    return int(len(figures) < len(sketches))
