import shutil
import threading
import time

import psutil
import pytest
from distributed import LocalCluster

from conftest import EXAMPLES, run

CLAY = "--clay", "--format", "ply"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(12):
        shutil.copy(EXAMPLES / ("woman.png", "child.png")[number % 2], tmp_path / f"in/{number:02}.png")
    return tmp_path / "in"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_processes_give_each_sketch_its_own_head_and_leave_nothing_running(folder, tmp_path):
    (folder / "05.png").write_bytes(b"broken")
    assert run("mesh", folder, "-o", f"{tmp_path}/out/", *CLAY, "--jobs", 2) == 1
    made = contents(tmp_path / "out")
    assert len(made) == 11 and made["00.ply"] == made["10.ply"] != made["01.ply"] == made["11.ply"]
    assert not [child for child in psutil.Process().children() if "spawn_main" in " ".join(child.cmdline())]


def test_resuming_keeps_what_is_there(folder, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    for number in range(11):
        (tmp_path / f"out/{number:02}.ply").write_text("mine")
    assert run("mesh", folder, "-o", tmp_path / "out", *CLAY, "--resume") == 0
    assert [name for name, content in contents(tmp_path / "out").items() if content != b"mine"] == ["11.ply"]
    assert "11 had one already" in capsys.readouterr().err


def test_a_cluster_loses_no_file_when_a_worker_is_killed(folder, tmp_path):
    out, killed = tmp_path / "out", []
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, local_directory=tmp_path
    ) as cluster:

        def kill_one():
            while not list(out.glob("*.ply")):
                time.sleep(0.02)
            killed.append(psutil.Process(cluster.workers[0].pid))
            killed[0].kill()

        threading.Thread(target=kill_one, daemon=True).start()
        assert run("mesh", folder, "-o", f"{out}/", *CLAY, "--scheduler", cluster.scheduler_address) == 0
    assert killed and len(contents(out)) == 12


def test_a_folder_names_a_format_that_is_not_read_unless_it_was_exported(tmp_path, capsys):
    shutil.copy(EXAMPLES / "woman.png", tmp_path)
    for name in ("woman.kra", "phone.HEIC"):
        (tmp_path / name).write_bytes(b"not decoded")
    assert run("mesh", tmp_path, "-o", f"{tmp_path}/heads/", "--clay") == 1
    said = capsys.readouterr().err
    assert "phone.HEIC: HEIC files are not read" in said and "1 of 2" in said
