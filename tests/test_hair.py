import cv2
import numpy as np
import pytest
import trimesh

from conftest import EXAMPLES, example, on_page
from sketchhead import Look, camera_for, reconstruct, save
from sketchhead.render.lines import lines_of


def points(head, name="scalp"):
    return head.groom.strands[name].points(head.neutral, head.vertices)


def test_no_hair_drawn_means_none_but_brows_and_lashes(bald):
    assert sorted(name.partition("_")[2] for name in bald.groom.strands) == sorted(
        ["brow", "lower_lashes", "upper_lashes"] * 2
    )


def test_hair_fills_the_drawn_outline_and_keeps_off_the_face(woman):
    x, y = on_page(woman, points(woman).reshape(-1, 3)).T
    np.testing.assert_allclose(
        [*np.percentile(x, [0.1, 99.9]), *np.percentile(y, [0.1, 99.9])], [62, 338, 58, 400], atol=16
    )
    camera = camera_for(woman)
    lines = lines_of(woman, camera)
    assert lines.at(lines.hair, camera.project(woman.landmarks[27:])).max() < 0.1


def test_the_back_of_the_head_is_covered(woman):
    camera = camera_for(woman, 180)
    lines = lines_of(woman, camera)
    skull = woman.vertices[woman.vertices[:, 1] > 0.12]
    assert (lines.at(lines.hair, camera.project(skull)) > 0.5).mean() > 0.97


def test_brows_lie_on_the_drawn_ones(woman):
    drawn = cv2.distanceTransform((example("woman") > 128).astype(np.uint8), cv2.DIST_L2, 3)
    for side in ("left", "right"):
        x, y = on_page(woman, points(woman, f"{side}_brow")[:, 2]).astype(int).T
        assert np.median(drawn[y, x]) < 3 and 180 < np.median(y) < 196


@pytest.mark.parametrize("style, lowest", [("short", (0.06, 0.13)), ("bob", (0.0, 0.06)), ("long", (-0.1, 0.0))])
def test_a_style_is_grown_on_request(style, lowest):
    assert (
        lowest[0]
        < np.percentile(points(reconstruct(EXAMPLES / "old_man.png", look=Look(hair=style)))[..., 1], 0.5)
        < lowest[1]
    )


def test_curly_hair_winds():
    def turning(style):
        steps = np.diff(points(reconstruct(EXAMPLES / "old_man.png", look=Look(hair=style)))[:400], axis=1)
        return np.linalg.norm(np.diff(steps, axis=1), axis=2).sum() / np.linalg.norm(steps, axis=2).sum()

    assert turning("curly") > 3 * turning("bob")


def test_a_drawn_beard_grows_and_drops_with_the_jaw():
    drawing, random = example("old_man").copy(), np.random.default_rng(0)
    for turn, reach in zip(random.uniform(0.25, 2.9, 500), random.uniform(0.6, 1, 500), strict=True):
        start = np.array([200 + 100 * reach * np.cos(turn), 300 + 105 * reach * np.sin(turn)])
        cv2.line(drawing, start.astype(int), (start + random.normal((0, 16), 2)).astype(int), 30, 1, cv2.LINE_AA)
    head = reconstruct(drawing)
    beard, opened = head.groom.strands["beard"], head.neutral + head.shape_keys[head.model.expression_index("jawOpen")]
    assert len(beard) > 1000
    assert (beard.points(head.neutral, opened) - beard.points(head.neutral))[..., 1].mean() < -0.005


def test_a_glb_has_skinned_and_textured_cards(woman, tmp_path):
    save(woman, tmp_path / "head.glb")
    cards = trimesh.load(tmp_path / "head.glb").geometry["Hair"]
    alpha = np.asarray(cards.visual.material.baseColorTexture)[..., 3]
    assert cards.visual.material.alphaMode == "MASK" and 0.1 < (alpha > 128).mean() < 0.7
    np.testing.assert_allclose(
        cards.bounds[:, :2], [points(woman).min((0, 1))[:2], points(woman).max((0, 1))[:2]], atol=0.015
    )
