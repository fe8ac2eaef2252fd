import importlib.util
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image, ImageDraw

from conftest import DRAWN_AT, EXAMPLES, ROOT, run
from sketchhead import save

WOMAN = EXAMPLES / "woman.png"


def test_the_report_speaks_for_the_delivered_mesh(tmp_path):
    assert run("mesh", WOMAN, "-o", tmp_path / "new/folder/head.obj", "--clay", "--report") == 0
    report = json.loads((tmp_path / "new/folder/head.json").read_text())
    mesh = trimesh.load(tmp_path / "new/folder/head.obj", force="mesh", process=False)
    points = np.array(report["landmarks"])
    assert report["status"] == "ok" and points.shape == (68, 3)
    assert trimesh.proximity.closest_point_naive(mesh, points)[1].max() < 0.0005
    x, y, w = np.array(report["camera"]) @ (*points[8], 1)
    assert np.hypot(*(np.array([x, y]) / w - DRAWN_AT["woman"][3])) < 8


def test_bad_files_do_not_stop_a_batch(tmp_path, capsys):
    folder, out = tmp_path / "in", tmp_path / "out"
    folder.mkdir()
    (folder / "a broken.png").write_bytes(b"not a picture")
    (folder / "._woman.png").write_bytes(b"a fork")
    (folder / "notes.txt").write_text("not a sketch")
    Image.new("L", (200, 200), 255).save(folder / "blank.png")
    shutil.copy(WOMAN, folder / "woman.v2.PNG")
    assert (
        run("mesh", folder, "-o", f"{out}/", "--format", "ply", "--report", "--contact-sheet", out / "sheet.png") == 1
    )
    statuses = {path.stem: json.loads(path.read_text())["status"] for path in out.glob("*.json")}
    assert statuses == {"a broken": "unreadable", "blank": "no_face", "woman.v2": "ok"}
    assert sorted(path.name for path in out.iterdir() if path.suffix != ".json") == ["sheet.png", "woman.v2.ply"]
    assert len(capsys.readouterr().err.splitlines()) == 3


def test_an_output_is_replaced_only_when_asked(tmp_path):
    (tmp_path / "woman.glb").write_text("mine")
    assert run("mesh", WOMAN, "-o", tmp_path) == 1
    assert (tmp_path / "woman.glb").read_text() == "mine"
    assert run("mesh", WOMAN, "-o", tmp_path, "--overwrite") == 0
    assert (tmp_path / "woman.glb").read_bytes()[:4] == b"glTF"


def test_each_link_to_a_sketch_gets_a_head_and_a_sketch_named_twice_gets_one(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.png").symlink_to(EXAMPLES / "woman.png")
    assert run("mesh", tmp_path, tmp_path / "a.png", "-o", f"{tmp_path}/heads/", "--clay") == 0
    assert sorted(path.name for path in (tmp_path / "heads").iterdir()) == ["a.glb", "b.glb"]


def test_a_failed_sketch_can_be_tried_again_and_a_folder_converted_twice(tmp_path):
    call = "mesh", tmp_path, "-o", tmp_path, "--format", "obj", "--report"
    Image.new("L", (200, 200), 255).save(tmp_path / "face.png")
    assert run(*call) == 1
    shutil.copy(WOMAN, tmp_path / "face.png")
    assert run(*call) == 0
    assert run(*call, "--overwrite") == 0


def test_two_sketches_never_share_an_output(tmp_path, capsys):
    shutil.copy(EXAMPLES / "child.png", tmp_path / "Woman.png")
    assert run("mesh", WOMAN, tmp_path / "Woman.png", "-o", f"{tmp_path}/out/", "--format", "ply", "--overwrite") == 1
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["woman.ply"]
    assert "another sketch" in capsys.readouterr().err


def test_further_heads_of_a_sheet_are_numbered(tmp_path):
    Image.fromarray(np.hstack([Image.open(WOMAN), Image.open(EXAMPLES / "old_man.png")])).save(tmp_path / "sheet.png")
    assert run("mesh", tmp_path / "sheet.png", "-o", tmp_path / "out/two.ply", "--head", "all", "--report") == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"two.ply", "two.json", "two_2.ply", "two_2.json"}


def test_views_and_pins_reach_the_fit(tmp_path):
    extras = ["--view", EXAMPLES / "old_man_side.png", "--pin", "chin=200,420", "--face", "90,50,310,400", "--report"]
    assert run("mesh", EXAMPLES / "old_man.png", "-o", tmp_path / "head.ply", *extras) == 0
    report = json.loads((tmp_path / "head.json").read_text())
    np.testing.assert_allclose(np.array(report["camera"]) @ (*report["landmarks"][8], 1), (200, 420, 1), atol=2)


@pytest.mark.parametrize(
    "words",
    [
        ["-o", "head.stl"],
        ["-o", "head.glb", "--format", "obj"],
        [EXAMPLES / "child.png", "-o", "head.glb"],
        [EXAMPLES / "child.png", "-o", "out/", "--view", WOMAN],
        ["-o", "out/", "--faithfulness", "nan"],
        ["-o", "out/", "--pin", "elbow=1,2"],
        ["-o", "out/", "--pin", "chin=1"],
        ["-o", "out/", "--face", "9,9,1,1"],
        ["-o", "out/", "--head", "0"],
        ["-o", "out/", "--skin", "sparkly"],
        ["-o", "out/", "--age", "-3"],
        ["-o", "out/", "--clay", "--hair", "long"],
        ["-o", "head.spz"],
        ["-o", "out/", "--contact-sheet", WOMAN, "--overwrite"],
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    assert run("mesh", WOMAN, *words) == 2
    assert not list(tmp_path.iterdir())


def test_evaluate_measures_a_folder(tmp_path, capsys):
    assert run("evaluate", EXAMPLES, "--contact-sheet", tmp_path / "sheet.png") == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["sound"] == figures["heads"] == figures["sketches"] == 6
    assert 0 < figures["gmsd"] < figures["ssim"] < 1
    assert Image.open(tmp_path / "sheet.png").height == 3 * 224


def test_doctor_passes():
    assert run("doctor") == 0


@pytest.mark.parametrize(
    "name, fault", [("encoder.onnx", "damaged"), ("head.npz", "missing"), ("generator.onnx", "damaged")]
)
def test_bad_weights_give_one_message_and_no_file(tmp_path, name, fault):
    assets = shutil.copytree(ROOT / "backend/sketchhead", tmp_path / "site/sketchhead") / "assets"
    if fault == "missing":
        (assets / name).unlink()
    else:
        content = bytearray((assets / name).read_bytes())
        content[len(content) // 2] ^= 0x40
        (assets / name).write_bytes(content)
    command = [sys.executable, "-m", "sketchhead", "mesh", EXAMPLES, "-o", f"{tmp_path}/out/", "--report"]
    result = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}, capture_output=True, text=True
    )
    (message,) = result.stderr.splitlines()
    assert result.returncode == 1 and name in message and fault in message
    assert not (tmp_path / "out").exists()


def test_a_saved_head_is_rendered_edited_and_exported(tmp_path):
    head, lines = tmp_path / "head.sketchhead", tmp_path / "lines.png"
    assert run("splat", WOMAN, "-o", head, "--hair-colour", "#c04020") == 0
    assert run("render", head, "-o", lines, "--style", "lines", "--yaw", 20) == 0
    with Image.open(lines) as drawing:
        ImageDraw.Draw(drawing).line([(250, 285), (256, 315)], 0, 2)
        drawing.save(lines)
    assert run("edit", head, lines, "--yaw", 20, "-o", tmp_path / "new.sketchhead") == 0
    assert (tmp_path / "new.sketchhead").read_bytes() != head.read_bytes()
    assert run("edit", head, lines, "--yaw", 90, "-o", tmp_path / "other.sketchhead") == 1
    assert run("render", head, "-o", tmp_path / "turn.webp", "--turntable", 4, "--size", 64) == 0
    assert Image.open(tmp_path / "turn.webp").n_frames == 4
    assert run("export", head, "-o", tmp_path / "head.spz") == 0
    assert run("export", head, "-o", f"{tmp_path}/meshes/") == 0
    assert {path.name for path in tmp_path.rglob("*.*")} == {
        "head.sketchhead", "new.sketchhead", "lines.png", "turn.webp", "head.spz", "head.glb",
    }  # fmt: skip


def test_asking_for_cuda_without_it_gives_the_remedy(tmp_path, woman, capsys):
    if importlib.util.find_spec("gsplat"):
        pytest.skip("gsplat is installed")
    save(woman, tmp_path / "head.sketchhead")
    assert run("render", tmp_path / "head.sketchhead", "-o", tmp_path, "--device", "cuda") == 1
    assert ".[gpu]" in capsys.readouterr().err
