import cv2
import numpy as np
import pytest

from conftest import EXAMPLES
from redrawing import EDITS, place
from sketchhead import Look, camera_for, edit, reconstruct, render_head
from sketchhead.measure.soundness import soundness
from sketchhead.render.lines import FEATURE, OUTLINE, brow_line, lines_of


def lines(head, camera):
    return render_head(head, camera, "lines")


def sketched(head, camera, strokes, erased=()):
    """With a thick pen, and in millimetres right and down from the chin."""
    drawing = lines(head, camera)
    for own, tone, width in ((erased, 255, 16), (strokes, 60, 3)):
        pixels = [place(head, camera, 8) + np.array(line) * camera.focal / 1000 for line in own]
        cv2.polylines(drawing, [line.round().astype(np.int32) for line in pixels], False, tone, width, cv2.LINE_AA)
    return edit(head, drawing, camera)


def lowest(head, name):
    return 1000 * (head.landmarks[8, 1] - np.percentile(head.groom.strands[name].points(head.neutral)[..., 1], 0.5))


def test_a_loop_across_the_chin_is_a_beard_and_can_be_drawn_longer(shaved):
    camera = camera_for(shaved)
    bearded = sketched(shaved, camera, [[(-40, -25), (0, -15), (40, -25), (25, 5), (0, 12), (-25, 5), (-40, -25)]])
    np.testing.assert_array_equal(bearded.neutral, shaved.neutral)
    longer = sketched(
        bearded, camera, [[(-34, -8), (-20, 25), (0, 40), (20, 25), (34, -8)]], [[(-22, 5), (0, 11), (22, 5)]]
    )
    assert lowest(longer, "beard") > lowest(bearded, "beard") + 12
    x, y = (place(shaved, camera, 8, (0, 6, 0)) / 2).astype(int)
    assert lines_of(longer, camera).beard[y, x] > 0.5


ARCH = [(-105, 10), (-100, -150), (-70, -225), (0, -252), (70, -225), (100, -150), (105, 10)]
HAIRLINE = [(-62, 0), (-65, -110), (-45, -165), (0, -182), (45, -165), (65, -110), (62, 0)]


@pytest.mark.parametrize("strokes", [[ARCH], [ARCH, HAIRLINE], [ARCH + HAIRLINE[::-1] + ARCH[:1]]])
def test_long_hair_is_drawn_on_a_bald_head_open_or_closed_and_leaves_the_face_bare(shaved, strokes):
    camera = camera_for(shaved)
    haired = sketched(shaved, camera, strokes)
    shown = lines_of(haired, camera)
    assert lowest(haired, "scalp") > 0 and shown.at(shown.hair, place(shaved, camera, 8, (0, 205, 0))[None]) > 0.5
    assert shown.at(shown.hair, camera.project(shaved.landmarks[27:])).max() < 0.1
    np.testing.assert_array_equal(haired.neutral, shaved.neutral)


@pytest.mark.parametrize("cheek_line", [[], [[(-66, -78), (-40, -55), (0, -57), (40, -55), (66, -78)]]])
def test_a_u_under_the_chin_is_a_beard(shaved, cheek_line):
    u = [(-66, -78), (-60, -30), (-35, 15), (0, 30), (35, 15), (60, -30), (66, -78)]
    camera = camera_for(shaved)
    bearded = sketched(shaved, camera, [u, *cheek_line])
    assert lowest(bearded, "beard") > 15
    with_jaw = np.minimum(lines_of(bearded, camera).drawn(kinds=(OUTLINE, FEATURE)), lines(shaved, camera))
    assert not {"beard", "moustache"} & edit(bearded, with_jaw, camera).groom.strands.keys()
    np.testing.assert_array_equal(bearded.neutral, shaved.neutral)


def signed(head, points, strokes, erase=True):
    """With the feature at `points` rubbed out, and `strokes` in halves of its width from its middle."""
    camera = camera_for(head)
    drawing, pixels = lines(head, camera), camera.project(head.landmarks[points])[:, :2]
    low, high = pixels.min(0), pixels.max(0)
    if erase:
        cv2.rectangle(drawing, (low - 6).astype(int), (high + 6).astype(int), 255, cv2.FILLED)
    drawn = [(low + high) / 2 + np.array(stroke) * (high - low)[0] / 2 for stroke in strokes]
    cv2.polylines(drawing, [line.round().astype(np.int32) for line in drawn], False, 0, 1, cv2.LINE_AA)
    edited = edit(head, drawing, camera)
    return edited, camera.project(edited.landmarks)[:, :2], drawn


def arc(width, sag, level=0):
    x = np.linspace(-1, 1, 15)
    return np.c_[width * x, level + sag * (1 - x**2)]


@pytest.mark.parametrize("sag, erase, key", [(0.3, True, "Smile"), (0.3, False, "Smile"), (-0.3, True, "Frown")])
def test_one_line_for_a_mouth_is_where_its_lips_meet(shaved, sag, erase, key):
    edited, points, (line,) = signed(shaved, slice(48, 68), [arc(1.1, sag, -0.6 * sag)], erase)
    assert np.linalg.norm(points[[48, 62, 66, 54]] - line[[0, 7, 7, -1]], axis=1).max() < 3
    assert edited.expression[shaved.model.expression_index(f"mouth{key}Left")] > 0.2
    assert soundness(edited).is_sound


def test_thin_lips_stay_shut(shaved):
    _, points, (top, middle, bottom) = signed(shaved, slice(48, 68), [arc(1, sag) for sag in (-0.17, 0, 0.22)])
    assert np.abs(points[[51, 62, 66, 57], 1] - [top[7, 1], middle[7, 1], middle[7, 1], bottom[7, 1]]).max() < 2


def test_an_eye_that_is_drawn_lower_moves_and_stays_open(shaved):
    edited, points, (top, bottom) = signed(shaved, slice(42, 48), [arc(1, -0.35, 0.4), arc(1, 0.3, 0.4)])
    assert np.abs(points[[43, 47], 1] - [top[7, 1], bottom[7, 1]]).max() < 3
    np.testing.assert_array_equal(edited.expression, shaved.expression)


def test_a_bag_under_an_eye_is_a_crease(shaved):
    camera = camera_for(shaved)
    lid = camera.project(shaved.model.anchors["left_lower_lid"].on(shaved.vertices))[2:-2, :2] + (0, 8)
    bagged = edit(shaved, cv2.polylines(lines(shaved, camera), [lid.astype(np.int32)], False, 0, 2), camera)
    assert (bagged.displacement - shaved.displacement).min() < -0.0005
    np.testing.assert_array_equal(bagged.neutral, shaved.neutral)


def test_a_chin_drawn_in_profile_changes_both_sides_alike(shaved):
    camera = camera_for(shaved, 90)
    change = edit(shaved, EDITS["jutting chin"][2](shaved, camera).drawing, camera).neutral - shaved.neutral
    assert change[:, 2].max() > 0.004 and np.abs(change - change[shaved.model.twins] * (-1, 1, 1)).max() < 0.0007


def test_a_loop_for_a_mouth_parts_its_lips(shaved):
    _, points, (top, bottom) = signed(shaved, slice(48, 68), [arc(1.1, 0.05, -0.25), arc(1.1, 0.75, -0.25)])
    assert np.linalg.norm(points[[62, 66]] - [top[7], bottom[7]], axis=1).max() < 3


def test_an_arc_on_the_lower_lid_shuts_the_eye_but_erasing_a_lid_does_not(shaved):
    camera, blink = camera_for(shaved), shaved.model.expression_index("eyeBlinkLeft")
    drawing, lid = lines(shaved, camera), camera.project(shaved.model.anchors["left_lower_lid"].on(shaved.vertices))
    half_erased = cv2.polylines(drawing.copy(), [lid[:, :2].round().astype(np.int32)], False, 255, 5)
    assert edit(shaved, half_erased, camera).expression[blink] == shaved.expression[blink]
    (left, top), (right, bottom) = (lid.min(0)[:2] - (4, 22)).astype(int), (lid.max(0)[:2] + 4).astype(int)
    drawing[top:bottom, left:right] = 255
    cv2.polylines(drawing, [lid[:, :2].round().astype(np.int32)], False, 0, 2)
    assert edit(shaved, drawing, camera).expression[blink] > 0.6


def test_a_brush_over_a_brow_thickens_it(shaved):
    camera = camera_for(shaved)
    drawing, line = lines(shaved, camera), brow_line(shaved, shaved.groom.strands["left_brow"]).on(shaved.vertices)
    cv2.polylines(drawing, [camera.project(line)[:, :2].round().astype(np.int32)], False, 0, 12)
    before, after = shaved.groom.strands, edit(shaved, drawing, camera).groom.strands
    assert len(after["left_brow"]) > 1.5 * len(before["left_brow"]) and after["right_brow"] is before["right_brow"]


def test_hair_that_is_rubbed_out_can_be_drawn_afresh_or_as_a_skull(woman, shaved):
    camera = camera_for(woman)
    face = lines_of(woman, camera).drawn(kinds=(OUTLINE, FEATURE))
    assert "scalp" not in edit(woman, np.minimum(face, lines(shaved, camera)), camera).groom.strands
    wig = np.concatenate(EDITS["hair on a bald head"][2](shaved, camera).strokes)
    cropped = edit(woman, cv2.polylines(face, np.split(wig.round().astype(np.int32), 2), False, 0, 2), camera)
    assert len(cropped.groom.strands["scalp"]) > 3000 and lowest(cropped, "scalp") < lowest(woman, "scalp") - 25


def test_a_line_from_hair_to_hair_is_a_fringe_and_a_line_through_an_eye_a_scar(woman):
    camera = camera_for(woman)
    fringed = lines_of(sketched(woman, camera, [[(-62, -152), (0, -156), (62, -152)]]), camera)
    assert fringed.at(fringed.hair, place(woman, camera, 8, (0, 166, 0))[None]) > 0.5
    scarred = sketched(woman, camera, [[(38, -150), (32, -110), (30, -70)]])
    assert (scarred.displacement - woman.displacement).min() < -0.0005
    np.testing.assert_array_equal(scarred.neutral, woman.neutral)


def test_level_strokes_on_the_forehead_are_wrinkles(shaved):
    lined = sketched(shaved, camera_for(shaved), [[(-30, y), (0, y - 3), (30, y)] for y in (-155, -164, -173)])
    assert "scalp" not in lined.groom.strands and (lined.displacement - shaved.displacement).min() < -0.0005


def test_short_hair_is_drawn_long_with_open_strokes():
    short = reconstruct(EXAMPLES / "woman.png", look=Look(hair="short"))
    camera = camera_for(short)
    half = 1000 * short.groom.strands["scalp"].points(short.neutral)[..., 0].max() - 6
    sides = [[(x * half, -140), (x * (half + 12), -70), (x * (half + 12), 10), (x * 60, 15)] for x in (-1, 1)]
    assert lowest(sketched(short, camera, sides), "scalp") > 0 > lowest(short, "scalp")
