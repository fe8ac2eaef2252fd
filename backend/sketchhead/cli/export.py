"""Write a saved head as a mesh or as splats."""

from argparse import ArgumentParser, Namespace

from sketchhead.cli.arguments import UsageError, add_head_arguments, output_from
from sketchhead.output import saving
from sketchhead.output.head_file import load


def add_arguments(parser: ArgumentParser) -> None:
    add_head_arguments(parser, "a .glb, .obj, .ply or .spz file, or a folder")
    parser.add_argument("--as", dest="kind", choices=("mesh", "splat"), help="for .glb and .ply (default mesh)")
    parser.add_argument("--clay", action="store_true", help="a mesh with no colour, maps or hair")


def run(arguments: Namespace) -> int:
    splats = arguments.kind == "splat" or (arguments.kind is None and arguments.output.lower().endswith(".spz"))
    if splats and arguments.clay:
        raise UsageError("--clay is for meshes")
    output = output_from(arguments, saving.SPLAT_FORMATS if splats else saving.MESH_FORMATS)
    saving.save(load(arguments.head), output, splats=splats, clay=arguments.clay, overwrite=arguments.overwrite)
    print(output)
    return 0
