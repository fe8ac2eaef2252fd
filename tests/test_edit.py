import io

import cv2
import numpy as np
import pytest
from PIL import Image

from edits import Region, miss, untouched
from redrawing import EDITS, bend, place, scratch
from sketchhead import Camera, UnreadableError, camera_for, edit, render_head, splats_of
from sketchhead.editing.uv_mask import uv_mask
from sketchhead.head.texels import sample_uv, vertex_uv
from sketchhead.measure.soundness import soundness
from sketchhead.output.head_file import decode_head, encode_head
from sketchhead.render.lines import CREASE, lines_of


def lines(head, camera):
    return render_head(head, camera, "lines")


@pytest.mark.parametrize("size, kind", [(512, "PNG"), (512, "JPEG"), (1024, "PNG"), (300, "PNG")])
def test_an_unchanged_drawing_changes_nothing(woman, size, kind, tmp_path):
    camera = camera_for(woman, 35, 10, size)
    Image.fromarray(lines(woman, camera)).convert("RGB").save(tmp_path / "lines", kind)
    reopened = decode_head(io.BytesIO(encode_head(woman, compress=False)))
    assert edit(reopened, tmp_path / "lines", camera) is reopened


@pytest.mark.parametrize(
    "name",
    [
        "longer nose",
        "nose drawn over",
        "wider jaw",
        "pointed ear",
        "taller skull",
        "lip, turned",
        "lower hairline",
        "narrower hair",
    ],
)
def test_an_edit_follows_its_stroke_and_changes_nothing_else(woman, shaved, name):
    bald, yaw, script = EDITS[name]
    head = shaved if bald else woman
    camera = camera_for(head, yaw)
    redrawn = script(head, camera)
    edited = edit(head, redrawn.drawing, camera)
    before, after = miss(head, edited, camera, redrawn)
    assert after < 1 < before
    psnr, ssim = untouched(
        splats_of(head), splats_of(edited), [Region(head, camera, redrawn)], camera_for(head, yaw + 30)
    )
    assert psnr > 45 and ssim > 0.99
    assert soundness(edited).is_sound


def test_a_closed_eye_is_an_expression(shaved):
    camera = camera_for(shaved)
    drawing, lower = (
        lines(shaved, camera),
        camera.project(shaved.model.anchors["left_lower_lid"].on(shaved.vertices))[:, :2],
    )
    upper = camera.project(shaved.model.anchors["left_upper_lid"].on(shaved.vertices))[:, :2]
    outline = cv2.convexHull(np.r_[lower, upper].round().astype(np.int32))
    cv2.polylines(cv2.fillPoly(drawing, [outline], 255), [outline], True, 255, 4)
    cv2.polylines(drawing, [(0.8 * lower + 0.2 * upper).round().astype(np.int32)], False, 0, 1, cv2.LINE_AA)
    change = edit(shaved, drawing, camera).expression - shaved.expression
    assert change[shaved.model.expression_index("eyeBlinkLeft")] > 0.6
    assert change[shaved.model.expression_index("eyeBlinkRight")] == 0


def test_a_raised_corner_of_the_mouth_is_a_smile(shaved):
    camera = camera_for(shaved)
    redrawn = EDITS["smile"][2](shaved, camera)
    edited = edit(shaved, redrawn.drawing, camera)
    assert (edited.expression - shaved.expression)[shaved.model.expression_index("mouthSmileLeft")] > 0.05
    np.testing.assert_allclose(1000 * (edited.landmarks - shaved.landmarks)[54, :2], (3, 5), atol=1.5)


def test_mirror_changes_both_ears(shaved):
    camera = camera_for(shaved)
    drawing, right = EDITS["pointed ear"][2](shaved, camera).drawing, shaved.vertices[:, 0] < -0.05
    one, both = (
        np.linalg.norm(edit(shaved, drawing, camera, mirror=m).vertices - shaved.vertices, axis=1)
        for m in (False, True)
    )
    assert one[right].max() < 1e-5 and both[right].max() == pytest.approx(one.max(), rel=0.05)


def test_a_scar_is_cut_and_darkened_and_can_be_erased(shaved):
    camera = camera_for(shaved)
    scar = EDITS["scar"][2](shaved, camera)
    scarred = edit(shaved, scar.drawing, camera)

    def darkness(head):
        x, y = scar.strokes[0][1].round().astype(int)
        return int(render_head(shaved, camera)[y, x - 1 : x + 2, 1].min()) - int(
            render_head(head, camera)[y, x - 1 : x + 2, 1].min()
        )

    assert darkness(scarred) > 12 and (scarred.displacement - shaved.displacement).min() < -0.0007
    np.testing.assert_array_equal(scarred.neutral, shaved.neutral)
    healed = edit(
        scarred,
        cv2.polylines(lines(scarred, camera), [scar.strokes[0].round().astype(np.int32)], False, 255, 9),
        camera,
    )
    assert abs(darkness(healed)) < 6
    assert sum(line.kind == CREASE for line in lines_of(healed, camera).lines) == sum(
        line.kind == CREASE for line in lines_of(shaved, camera).lines
    )


def test_hair_grows_on_a_bald_head_and_a_beard_where_it_is_hatched(shaved):
    camera = camera_for(shaved)
    wig = EDITS["hair on a bald head"][2](shaved, camera)
    haired = edit(shaved, wig.drawing, camera)
    assert miss(shaved, haired, camera, wig)[1] < 1
    bearded = edit(haired, EDITS["goatee"][2](haired, camera).drawing, camera)
    assert len(haired.groom.strands["scalp"]) > 3000 and len(bearded.groom.strands["beard"]) > 100
    np.testing.assert_array_equal(bearded.neutral, shaved.neutral)


def test_a_haircut_goes_all_the_way_round(woman):
    camera = camera_for(woman)
    cut = edit(woman, EDITS["haircut"][2](woman, camera).drawing, camera)
    ends = np.percentile(cut.groom.strands["scalp"].points(cut.neutral)[..., 1], 0.2)
    assert ends == pytest.approx(woman.landmarks[57, 1], abs=0.005)


@pytest.mark.parametrize("yaw, pitch", [(85, 0), (80, 0), (60, 0), (90, 10), (-90, 0)])
def test_lines_from_another_side_are_refused(woman, yaw, pitch):
    with pytest.raises(UnreadableError, match="same yaw and pitch"):
        edit(woman, lines(woman, camera_for(woman, 90)), camera_for(woman, yaw, pitch))


def test_an_enclosed_part_takes_another_photographs_look(shaved, photograph):
    camera, turn = camera_for(shaved), np.linspace(0, 2 * np.pi, 30)
    painted = photograph.copy()
    painted[..., 1] = (painted[..., 1] * np.where(np.arange(900)[:, None] > 520, 0.75, 1)).astype(np.uint8)
    lasso = scratch(62, list(np.c_[34 * np.cos(turn), 20 * np.sin(turn)]), shaved, camera)
    edited = edit(shaved, lasso.drawing, camera, reference=painted)
    change = np.abs(edited.skin.colour.astype(int) - shaved.skin.colour).max(2)
    assert change[540:600, 440:580].mean() > 2 and not change[:440].any()
    np.testing.assert_array_equal(edited.displacement, shaved.displacement)


def test_the_uv_mask_leaves_out_what_is_hidden(shaved):
    camera, changed = camera_for(shaved), np.zeros((512, 512), np.uint8)
    cv2.circle(changed, place(shaved, camera, 89).astype(int).tolist(), 20, 1, -1)
    chosen = sample_uv(uv_mask(shaved, camera, changed > 0), vertex_uv(shaved.model)) > 0.5
    assert chosen.sum() > 5 and shaved.vertices[chosen, 2].min() > 0.08


def test_an_edit_in_perspective_on_a_clay_head(heads):
    head = heads["old_man"]
    camera = Camera.facing(head.framing[:3], head.framing[3], np.array([0.8, 0.2, 0.1]), np.array([0, 1, 0]), 512, True)
    flat = Camera(camera.view_from_head, camera.focal / 0.8, camera.centre, 512, 512)
    redrawn = bend(30, 18 * flat.focal / camera.focal, (0, 0, 7), head, camera)
    assert (edit(head, redrawn.drawing, camera).vertices - head.vertices)[:, 2].max() == pytest.approx(0.007, abs=0.002)


@pytest.mark.parametrize(
    "drawing, words",
    [(np.full((400, 512), 255, np.uint8), "512 x 400"), (np.zeros((512, 512), np.uint8), "does not match")],
)
def test_a_wrong_drawing_is_refused(woman, drawing, words):
    with pytest.raises(UnreadableError, match=words):
        edit(woman, drawing, camera_for(woman))
