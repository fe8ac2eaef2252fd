import itertools

import cv2
import numpy as np
import pytest

from conftest import DRAWN_AT, clay, example, features, on_page
from sketchhead import NoFaceError, Options, Sketch, reconstruct_all
from sketchhead.geometry import similarity
from sketchhead.head.texels import texels
from sketchhead.measure.likeness import gradient_similarity, likeness, ssim
from sketchhead.measure.soundness import soundness
from sketchhead.sketch import gctd


def yaw_of(head):
    row = head.camera[0, :3]
    return np.degrees(np.arctan2(row[2], row[0]))


def weight(head, name):
    return head.expression[head.model.expression_index(name)]


@pytest.mark.parametrize("name", DRAWN_AT)
def test_the_head_lands_on_the_drawing_and_is_sound(heads, name):
    head = heads[name]
    assert np.linalg.norm(features(head) - DRAWN_AT[name], axis=1).max() < 12
    assert on_page(head)[0, 0] < on_page(head)[16, 0]
    assert soundness(head).is_sound, soundness(head)


def test_pose_and_expression_are_read(heads):
    assert abs(yaw_of(heads["woman"])) < 4
    assert 15 < yaw_of(heads["turned"]) < 45
    assert 72 < yaw_of(heads["old_man_side"]) < 100
    assert weight(heads["smiley"], "mouthSmileLeft") > 0.5 > 0.15 > weight(heads["old_man"], "mouthSmileLeft")


def test_different_drawings_give_different_heads(heads):
    for a, b in itertools.combinations(heads.values(), 2):
        scale, rotation, shift = similarity(a.landmarks, b.landmarks)
        assert np.linalg.norm(scale * a.landmarks @ rotation.T + shift - b.landmarks, axis=1).mean() > 0.002


def test_faithfulness_brings_the_head_onto_the_lines():
    drawing = example("child")
    loose, tight = (likeness(drawing, clay(drawing, Options(faithfulness=f))).ink_distance for f in (0, 1))
    assert tight < min(loose, 0.6)


def test_symmetry_can_be_kept_or_not(heads):
    def lopsidedness(head):
        return np.abs(head.neutral[head.model.twins] * (-1, 1, 1) - head.neutral).max()

    assert lopsidedness(clay(example("turned"), Options(symmetric=True))) < 0.0003 < lopsidedness(heads["turned"])


@pytest.mark.parametrize("degrees", [-35, 25])
def test_a_tilted_head_is_found_and_delivered_upright(heads, degrees):
    turn = cv2.getRotationMatrix2D((200, 240), degrees, 1) + np.array([[0, 0, 100], [0, 0, 60]])
    head = clay(cv2.warpAffine(example("old_man"), turn, (600, 600), borderValue=255))
    assert np.abs(features(head) - (features(heads["old_man"]) @ turn[:, :2].T + turn[:, 2])).max() < 5
    assert np.linalg.norm(head.landmarks - heads["old_man"].landmarks, axis=1).mean() < 0.008


def test_a_small_face_is_found_on_a_big_busy_page(heads):
    page = np.full((3000, 2200), 255, np.uint8)
    cv2.rectangle(page, (40, 40), (2160, 2960), 0, 4)
    cv2.putText(page, "Studies, page 12", (200, 300), cv2.FONT_HERSHEY_SIMPLEX, 5, 0, 6)
    page[2200:2680, 1500:1900] = example("woman")
    assert np.abs(features(clay(page)) - (1500, 2200) - features(heads["woman"])).max() < 4


def test_a_sheet_gives_its_largest_head_or_any_or_all():
    page = np.full((720, 1400), 255, np.uint8)
    page[100:580, :400] = example("woman")
    page[:, 400:1000] = cv2.resize(example("old_man"), (600, 720))
    page[200:536, 1050:1330] = cv2.resize(example("turned"), (280, 336), interpolation=cv2.INTER_AREA)
    chins = [features(head)[3, 0] for head in reconstruct_all(page, look=None)]
    np.testing.assert_allclose(chins, [700, 200, 1208], atol=15)
    assert abs(features(clay(page))[3, 0] - 700) < 15
    assert abs(features(clay(Sketch(page, head=2)))[3, 0] - 200) < 15
    assert abs(features(clay(Sketch(page, face=(1080, 230, 1270, 470))))[3, 0] - 1208) < 15
    with pytest.raises(NoFaceError, match="no head 4"):
        clay(Sketch(page, head=4))


def test_a_side_view_gives_the_head_its_profile(heads):
    def nose_length(head):
        return (head.landmarks[30, 2] - head.landmarks[39, 2]) / (head.landmarks[39, 1] - head.landmarks[8, 1])

    front, side = heads["old_man"], heads["old_man_side"]
    both = clay(example("old_man"), views=[example("old_man_side")])
    assert abs(nose_length(both) - nose_length(side)) < max(0.02, abs(nose_length(front) - nose_length(side)) / 2)
    assert np.linalg.norm(features(both) - DRAWN_AT["old_man"], axis=1).max() < 10


@pytest.mark.parametrize(
    "point, index, place", [("chin", 8, (200, 415)), (30, 30, (212, 270)), ("left_mouth", 54, (250, 318))]
)
def test_pins_are_obeyed(point, index, place):
    head = clay(Sketch(example("woman"), pins={point: place}))
    assert np.linalg.norm(on_page(head)[index] - place) < 2
    assert soundness(head).is_sound


@pytest.mark.parametrize(
    "mistake", [{"pins": {"chin": (1e9, 0)}}, {"face": (900, 0, 1000, 100)}, {"face": (0, 0, 1e9, 1e9)}]
)
def test_corrections_that_miss_the_picture_are_refused(mistake):
    with pytest.raises(NoFaceError):
        clay(Sketch(example("woman"), **mistake))


def test_a_face_that_the_user_insists_on_is_still_sound():
    noise = np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)
    assert soundness(clay(Sketch(noise, face=(50, 50, 250, 250)))).flipped_faces == 0


def house():
    page = np.full((400, 400), 255, np.uint8)
    return cv2.polylines(page, [np.array([(80, 350), (80, 180), (200, 60), (320, 180), (320, 350)])], True, 0, 3)


@pytest.mark.parametrize(
    "page",
    [
        house(),
        np.full((300, 300), 255, np.uint8),
        np.zeros((300, 300), np.uint8),
        np.zeros((1, 1), np.uint8),
        np.arange(6000, dtype=np.uint8).reshape(2, -1),
        np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8),
        cv2.circle(np.full((300, 300), 255, np.uint8), (150, 150), 110, 0, 3),
    ],
    ids=["house", "white", "black", "dot", "strip", "noise", "circle"],
)
def test_pages_with_no_face_are_refused(page):
    with pytest.raises(NoFaceError):
        clay(page)


def depth_at(head, places):
    """The deepest displacement, in mm, of the skin that lies under each place of a front view."""
    baked = texels(head.model).bake(np.c_[on_page(head, head.vertices), head.vertices[:, 2]], 512)
    front = baked[..., 2] > head.landmarks[0, 2]
    return np.array(
        [-1000 * head.displacement[front & (np.linalg.norm(baked[..., :2] - p, axis=2) < 4)].min() for p in places]
    )


def test_wrinkles_are_carved_where_they_were_drawn(heads):
    assert depth_at(heads["old_man"], [(166, 152), (170, 132), (149, 304), (251, 304), (200, 361)]).min() > 0.25
    assert depth_at(heads["old_man"], [(128, 270), (272, 270), (200, 250)]).max() < 0.1
    assert clay(example("old_man"), Options(detail=0)).displacement is None


def test_hair_hatching_and_glasses_are_not_carved():
    drawing = example("woman").copy()
    for x in (153, 247):
        cv2.circle(drawing, (x, 226), 36, 0, 2, cv2.LINE_AA)
    cv2.line(drawing, (189, 220), (211, 220), 0, 2)
    for step in range(0, 36, 5):
        cv2.line(drawing, (124 + step // 2, 290 + step // 3), (140 + step, 272 + step // 3), 90, 1, cv2.LINE_AA)
    for x in range(150, 260, 9):
        cv2.line(drawing, (200 + (x - 200) // 3, 90), (x, 172), 0, 2, cv2.LINE_AA)
    places = [(153, 262), (247, 262), (281, 240), (144, 286), (177, 165), (222, 165)]
    assert depth_at(clay(drawing), places).max() < 0.2


def test_gctd_darkens_faint_lines_but_not_grain():
    page = np.random.default_rng(0).normal(200, 3, (128, 128))
    page[64:66] -= 30
    ink = gctd.enhance(page)
    assert ink[64:66].mean() > 0.5
    assert ink[:56].mean() < 0.04


def test_picture_measures_are_perfect_only_for_the_same_picture():
    picture = example("woman") / np.float32(255)
    assert ssim(picture, picture).mean() == pytest.approx(1, abs=1e-4)
    assert gradient_similarity(picture, picture).std() == pytest.approx(0, abs=1e-4)
    assert ssim(picture, picture[::-1].copy()).mean() < 0.9
    assert gradient_similarity(picture, picture[::-1].copy()).std() > 0.2
