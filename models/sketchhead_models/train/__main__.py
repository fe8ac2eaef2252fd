"""Train SketchHead's networks. Run the same command again to resume."""

import argparse
from pathlib import Path

import torch

from sketchhead import shipped
from sketchhead.detail import relief
from sketchhead.errors import SketchHeadError
from sketchhead.head.model import default_model
from sketchhead.sketch import encoder
from sketchhead.sketch.frame import CROP_SIZE
from sketchhead.sketch.pictures import pictures_in, read_picture, to_grey
from sketchhead_models.data.portraits import label_portraits, load_portraits
from sketchhead_models.data.samples import Sources
from sketchhead_models.networks.detail import DetailEncoder
from sketchhead_models.networks.encoder import SketchEncoder
from sketchhead_models.networks.resnet import BACKBONES
from sketchhead_models.synth.faceless import load_doodles
from sketchhead_models.train.ablation import VARIANTS, ablate
from sketchhead_models.train.detail import train_detail
from sketchhead_models.train.devices import across_devices, is_leader, leader_first
from sketchhead_models.train.encoder import train_encoder
from sketchhead_models.train.looks import LOOK_RECIPES
from sketchhead_models.train.loop import Run
from sketchhead_models.train.onnx_export import load_weights, to_onnx

# Samples, batch size and relative step.
RECIPES = {
    "encoder": (170_000, 32, 0.008),
    "detail": (53_000, 12, 0.03),
    "ablations": (2560, 16, 0.008),
    "parser": (56_000, 16, 0.02),
    "generator": (20_000, 8, 0.02),
    "dino": (0, 0, 0),
    "skin": (0, 0, 0),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m sketchhead_models.train", description=__doc__)
    parser.add_argument("what", choices=RECIPES)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="folder for labels, checkpoints and previews")
    parser.add_argument("--samples", type=int, help="how many to train on")
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--workers", type=int, default=1, help="processes that draw samples; a GPU needs many")
    parser.add_argument("--from-shipped", action="store_true", help="start from the shipped weights")
    parser.add_argument("--ship", action="store_true", help="replace the shipped weights with the result")
    parser.add_argument("--portraits", type=Path, nargs="+", default=[], help="folders of photographs of faces")
    parser.add_argument("--no-adain", action="store_true", help="the generator's ablation")
    group = parser.add_argument_group("the sketch encoder and its ablations")
    group.add_argument("--profiles", action="store_true", help="let the shipped encoder label portraits in profile")
    group.add_argument("--doodles", type=Path, help="a Quick, Draw! .ndjson file, for pages with no face")
    group.add_argument("--drawings", type=Path, nargs="+", default=[], help="folders of unlabelled real drawings")
    group.add_argument("--backbone", choices=BACKBONES, default="resnet18")
    group.add_argument("--test", type=Path, nargs="+", default=[], help="sketches to measure the ablations on")
    group.add_argument("--variants", choices=VARIANTS, nargs="+", default=list(VARIANTS))
    return parser


def _sources(arguments: argparse.Namespace) -> Sources:
    labels = label_portraits(arguments.portraits, arguments.runs)
    sources = Sources(
        load_portraits(default_model(), labels, encoder.default_encoder() if arguments.profiles else None),
        load_doodles(arguments.doodles) if arguments.doodles else [],
        [to_grey(read_picture(path)) for folder in arguments.drawings for path in pictures_in(folder, recursive=True)],
    )
    print(f"{len(sources.portraits)} portraits, {len(sources.doodles)} doodles, {len(sources.styles)} drawings")
    return sources


def _detail(run: Run, arguments: argparse.Namespace) -> tuple[str, bytes]:
    network, example = DetailEncoder(), torch.zeros(2, 2, relief.SIZE, relief.SIZE)
    if arguments.from_shipped:
        load_weights(network, shipped.read(relief.FILE))
    return relief.FILE, to_onnx(train_detail(run, network), {"ink": example}, ["relief"], free=[(0, 2, 3)])


def _encoder(run: Run, arguments: argparse.Namespace) -> tuple[str, bytes]:
    network, example = SketchEncoder(arguments.backbone), torch.zeros(2, 1, CROP_SIZE, CROP_SIZE + 32)
    if arguments.from_shipped:
        load_weights(network, shipped.read(encoder.FILE))
    elif not run.checkpoint.exists():
        network.trunk.load_imagenet()
    with leader_first():
        sources = _sources(arguments)
    return encoder.FILE, to_onnx(
        train_encoder(run, network, sources), {"ink": example}, encoder.OUTPUTS, free=[(0, 2, 3)]
    )


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    samples, batch_size, step = RECIPES[arguments.what]
    run = Run(
        arguments.runs / (arguments.what + "_without_adain" * arguments.no_adain),
        arguments.samples or samples,
        arguments.batch_size or batch_size,
        torch.device(arguments.device),
        arguments.workers,
        step,
    )
    torch.manual_seed(0)
    if arguments.what == "ablations":
        if not arguments.test:
            parser.error("the ablations need --test")
        ablate(run, _sources(arguments), arguments.test, arguments.variants)
        return
    if arguments.what in LOOK_RECIPES and arguments.what != "dino" and not arguments.portraits:
        parser.error(f"the {arguments.what} needs --portraits")
    if arguments.no_adain and arguments.ship:
        parser.error("an ablation cannot be shipped")
    with across_devices(run) as run:
        file, content = (LOOK_RECIPES | {"encoder": _encoder, "detail": _detail})[arguments.what](run, arguments)
    if is_leader():
        run.folder.mkdir(parents=True, exist_ok=True)
        (run.folder / file).write_bytes(content)
        if arguments.ship:
            shipped.replace(file, content)
        print(run.folder / file)


if __name__ == "__main__":
    try:
        main()
    except (SketchHeadError, OSError) as error:
        raise SystemExit(str(error)) from error
