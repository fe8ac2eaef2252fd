"""The recipes for colour and hair. Each needs the files of those before it to be shipped."""

from argparse import Namespace

from sketchhead import shipped
from sketchhead.look import features, generator, parts, statistics
from sketchhead_models.data.generator_samples import references_of, subject_of, view_portraits
from sketchhead_models.data.parser_samples import keep_parsings
from sketchhead_models.data.part_labels import label_parts
from sketchhead_models.data.portraits import label_portraits
from sketchhead_models.data.scans import scan_portraits, skins_of
from sketchhead_models.data.sittings import Portrait, fit_portraits, list_portraits, split
from sketchhead_models.networks.dino import dino_in_int8
from sketchhead_models.networks.generator import Generator, WithoutFineStage
from sketchhead_models.networks.parser import Parser
from sketchhead_models.train.devices import is_leader, leader_first
from sketchhead_models.train.generator import generator_to_onnx, train_generator
from sketchhead_models.train.loop import Run
from sketchhead_models.train.onnx_export import load_weights
from sketchhead_models.train.parser import PICTURES, parser_to_onnx, train_parser
from sketchhead_models.train.skin import learn_statistics


def _portraits(arguments: Namespace) -> list[Portrait]:
    """Those for training, fitted and labelled."""
    portraits = fit_portraits(list_portraits(arguments.portraits, arguments.runs / "sittings"))
    label_portraits(arguments.portraits, arguments.runs)
    label_parts(portraits)
    return split(portraits)[0]


def _dino(run: Run, arguments: Namespace) -> tuple[str, bytes]:
    return features.FILE, dino_in_int8(features.BLOCKS, features.SIZE)


def _parser(run: Run, arguments: Namespace) -> tuple[str, bytes]:
    network = Parser()
    if arguments.from_shipped:
        load_weights(network, shipped.read(parts.FILE))
    with leader_first():
        files = keep_parsings(_portraits(arguments), arguments.runs / "parsings", range(min(PICTURES, run.samples)))
    return parts.FILE, parser_to_onnx(train_parser(run, network, files))


def _skin(run: Run, arguments: Namespace) -> tuple[str, bytes]:
    with leader_first():
        scan_portraits(portraits := _portraits(arguments))
    return statistics.FILE, learn_statistics(skins_of(portraits)[0]).to_bytes()


def _generator(run: Run, arguments: Namespace) -> tuple[str, bytes]:
    network = Generator(align=not arguments.no_adain)
    if arguments.from_shipped:
        load_weights(network, shipped.read(generator.FILE))
    with leader_first():
        scan_portraits(portraits := _portraits(arguments))
        skins, harsh = skins_of(portraits)
        view_portraits([portrait for skin in skins for portrait in references_of(skin, portraits)])
    trained = train_generator(run, network, [subject_of(skin, portraits) for skin in skins], harsh)
    if is_leader():
        (run.folder / "without_fine_stage.onnx").write_bytes(generator_to_onnx(WithoutFineStage(trained)))
    return generator.FILE, generator_to_onnx(trained)


LOOK_RECIPES = {"dino": _dino, "parser": _parser, "skin": _skin, "generator": _generator}
