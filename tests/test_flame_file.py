import os
import pickle
import sys
import types

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csc_matrix

from conftest import DRAWN_AT, example, features
from sketchhead import Options, UnreadableError, reconstruct, save
from sketchhead.flame_file.adopt import load_flame
from sketchhead.flame_file.read import read_flame
from sketchhead.geometry import triangulate
from sketchhead.head.model import MATERIALS
from sketchhead.measure.soundness import soundness


@pytest.fixture(scope="module")
def stand_in(model):
    """A file's worth of arrays in FLAME's layout: another person, renumbered, with eyeballs but no teeth."""
    rng = np.random.default_rng(0)
    eyes = model.regions["left_eye"] | model.regions["right_eye"]
    sockets = (model.regions["left_lids"] | model.regions["right_lids"])[model.quads].all(1)
    quads = model.quads[(model.quad_materials == MATERIALS.index("skin")) | sockets | eyes[model.quads[:, 0]]]
    order = rng.permutation(np.unique(quads))
    renumber = np.zeros(len(eyes), np.uint32)
    renumber[order] = np.arange(len(order))
    template = 1.04 * model.flame.neutral(rng.normal(0, 0.7, len(model.flame.identity))) + (0, -0.13, -0.08)
    shapes = np.zeros((len(order), 3, 400))
    shapes[..., : len(model.flame.identity)] = model.flame.identity[:, order].transpose(1, 2, 0)
    content = {
        "v_template": template[order],
        "f": renumber[triangulate(quads)],
        "shapedirs": shapes,
        "posedirs": np.asfortranarray(rng.normal(0, 1e-4, (len(order), 3, 36))),
        "weights": model.flame.skin_weights[order],
        "J_regressor": csc_matrix(model.flame.joint_regressor[:, order]),
        "kintree_table": np.array([[2**32 - 1, 0, 1, 1, 1], range(5)]),
        "bs_style": "lbs",
    }
    return content, model.anchors["points"].on(template)


def as_an_old_release(content, monkeypatch):
    module = types.ModuleType("chumpy.ch")
    module.Ch = type("Ch", (), {"__module__": "chumpy.ch"})
    monkeypatch.setitem(sys.modules, "chumpy", types.ModuleType("chumpy"))
    monkeypatch.setitem(sys.modules, "chumpy.ch", module)
    wrapped = module.Ch()
    vars(wrapped).update(x=content["shapedirs"], _dirty_vars={"x"})
    written = pickle.dumps(content | {"shapedirs": wrapped}, protocol=2)
    monkeypatch.undo()
    return written.replace(b"cscipy.sparse._csc\n", b"cscipy.sparse.csc\n").replace(b"cnumpy._core.", b"cnumpy.core.")


@pytest.mark.parametrize("release", ["2020", "open"])
def test_each_releases_pickle_is_read_without_chumpy(stand_in, tmp_path, monkeypatch, release):
    content, path = stand_in[0], tmp_path / "flame.pkl"
    path.write_bytes(
        as_an_old_release(content, monkeypatch) if release == "2020" else pickle.dumps(content, protocol=5)
    )
    flame, triangles = read_flame(path)
    np.testing.assert_array_equal(triangles, content["f"])
    np.testing.assert_allclose(flame.identity[7], content["shapedirs"][..., 7], atol=1e-7)
    np.testing.assert_allclose(flame.correctives[3], content["posedirs"][..., 3], atol=1e-7)
    np.testing.assert_allclose(flame.joint_regressor, content["J_regressor"].toarray(), atol=1e-7)


def test_it_becomes_the_head_model(stand_in, tmp_path):
    (content, true_points), path = stand_in, tmp_path / "flame.pkl"
    path.write_bytes(pickle.dumps(content, protocol=5))
    adopted = load_flame(path)
    errors = np.linalg.norm(adopted.anchors["points"].on(adopted.flame.template) - true_points, axis=1)
    assert errors[27:68].mean() < 0.0015
    skin = content["v_template"][content["weights"][:, 3:].sum(1) == 0]
    np.testing.assert_allclose(adopted.flame.template[: len(skin)], skin, atol=1e-7)

    head = reconstruct(example("old_man"), Options(flame=path))
    assert head.model is adopted
    assert np.linalg.norm(features(head) - DRAWN_AT["old_man"], axis=1).max() < 12
    faults = soundness(head)
    assert faults.jaw_opening_mm > 25 and faults.eyes_open_in_blink_mm2 < 10 and not faults.flipped_faces
    for kind in ("glb", "obj", "ply"):
        save(head, tmp_path / f"head.{kind}")
        corners = np.sort(trimesh.load(tmp_path / f"head.{kind}", force="mesh", process=False).faces)
        assert np.diff(corners).all()


def test_a_pickle_that_names_anything_else_is_refused_unrun(tmp_path):
    class Surprise:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "flame.pkl").write_bytes(pickle.dumps({"v_template": Surprise()}))
    with pytest.raises(UnreadableError, match=r"names \w+\.mkdir"):
        load_flame(tmp_path / "flame.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change, reason",
    [
        ({"weights": np.zeros((3, 5))}, "weights is not"),
        ({"f": np.array([[0, 1, 10**6]])}, "f is not"),
        ({"v_template": np.array([None])}, "not hold numbers"),
    ],
)
def test_wrong_contents_are_named(stand_in, tmp_path, change, reason):
    (tmp_path / "flame.pkl").write_bytes(pickle.dumps(stand_in[0] | change))
    with pytest.raises(UnreadableError, match=reason):
        read_flame(tmp_path / "flame.pkl")


@settings(max_examples=200)
@given(st.integers(0, 10**6), st.integers(0, 255))
def test_damaged_files_only_ever_give_our_error(tmp_path_factory, place, value):
    content = bytearray(pickle.dumps({"v_template": np.zeros((2, 3)), "J": csc_matrix(np.eye(2))}, protocol=2))
    content[place % len(content)] = value
    path = tmp_path_factory.getbasetemp() / "damaged.pkl"
    path.write_bytes(content)
    with pytest.raises(UnreadableError):
        read_flame(path)
