"""The `sketchhead` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version

from sketchhead import device
from sketchhead.cli import doctor, edit, evaluate, export, mesh, render, splat
from sketchhead.cli.arguments import UsageError
from sketchhead.errors import SketchHeadError

COMMANDS = {
    "mesh": mesh,
    "splat": splat,
    "render": render,
    "edit": edit,
    "export": export,
    "evaluate": evaluate,
    "doctor": doctor,
}


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="sketchhead", description="Turn drawings of faces into rigged 3D heads.")
    parser.add_argument("--version", action="version", version=version("sketchhead"))
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        own = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(own)
        own.add_argument("--device", choices=device.DEVICES, help="where networks and splats run (default auto)")
    arguments = parser.parse_args(words)
    # A file's name may hold letters that the terminal's encoding lacks.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        if arguments.device:
            device.use_device(arguments.device)
        if arguments.device or device.current() != "cpu":
            print(f"Running on {device.described()}.", file=sys.stderr)
        return COMMANDS[arguments.command].run(arguments)
    except UsageError as error:
        commands.choices[arguments.command].error(str(error))
    except SketchHeadError as error:
        print(f"sketchhead: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
