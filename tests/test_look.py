import io
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from conftest import EXAMPLES, example
from sketchhead import Look, NoFaceError, UnreadableError, camera_for, reconstruct, render_head, save
from sketchhead.head.texels import resized
from sketchhead.look.palette import SKIN_COLOURS
from sketchhead.look.zones import zones
from sketchhead.sketch.pictures import read_picture

OLD_MAN = EXAMPLES / "old_man.png"


def lab(rgb):
    return cv2.cvtColor(np.float32(rgb).reshape(1, -1, 3) / 255, cv2.COLOR_RGB2LAB)[0]


def face_colour(head):
    return np.median(resized(head.skin.colour, 256)[zones(head.model).face > 0.5], axis=0)


def apart(a, b):
    return np.linalg.norm(lab(a) - lab(b))


def iris(head):
    return head.skin.colour[937, 87 + 11].astype(int)


@pytest.mark.parametrize("name", ["pale", "olive", "deep"])
def test_the_rendered_face_has_the_tone_that_was_asked_for(name):
    head = reconstruct(OLD_MAN, look=Look(skin=name))
    camera = camera_for(head)
    cheeks = camera.project((head.landmarks[[41, 46]] + head.landmarks[[48, 54]]) / 2)[:, :2].astype(int)
    shown = np.mean([render_head(head, camera)[y - 6 : y + 6, x - 6 : x + 6] for x, y in cheeks], axis=(0, 1, 2))
    assert apart(shown, SKIN_COLOURS[name]) < 7


def test_seeds_give_different_people_and_the_same_seed_the_same(bald):
    np.testing.assert_array_equal(reconstruct(OLD_MAN).skin.colour, bald.skin.colour)
    lightness = [lab(face_colour(reconstruct(OLD_MAN, look=Look(seed=seed))))[0, 0] for seed in (1, 2, 4)]
    assert np.ptp(lightness) > 30


def test_the_photograph_decides_the_look_and_the_sketch_the_shape(photograph, woman):
    head = reconstruct(EXAMPLES / "woman.png", look=Look(reference=photograph))
    np.testing.assert_array_equal(head.neutral, woman.neutral)
    assert apart(face_colour(head), SKIN_COLOURS["brown"]) < 7
    red, green, blue = head.groom.strands["scalp"].colours.mean(0)
    assert red > 1.8 * green > 1.8 * blue
    assert iris(head)[2] > iris(head)[0]
    skin = head.skin.colour[:840].astype(int)
    assert (skin[..., 1] > skin[..., 0]).mean() < 1e-4, "the green wall is on the skin"


def test_many_threads_can_each_read_a_photograph_at_once(photograph):
    look = Look(reference=photograph)
    heads = list(ThreadPoolExecutor(5).map(lambda _: reconstruct(OLD_MAN, look=look), range(5), timeout=120))
    assert all(apart(face_colour(head), SKIN_COLOURS["brown"]) < 7 for head in heads)


def test_fine_detail_of_the_photograph_arrives_and_its_shadows_do_not(photograph):
    plain = reconstruct(OLD_MAN, look=Look(reference=photograph)).skin.colour[:840, :, 1].astype(np.float32)
    freckles = np.zeros(photograph.shape[:2], np.float32)
    freckles[::7, ::7] = 0.4
    shadow = np.clip((np.arange(900) - 430) / 30, 0.6, 1)[:, None]
    spoiled = (photograph * (1 - cv2.blur(freckles, (2, 2)))[..., None] * shadow).astype(np.uint8)
    change = reconstruct(OLD_MAN, look=Look(reference=spoiled)).skin.colour[:840, :, 1] / plain
    left, right = change[430:520, 330:410], change[430:520, 614:694]
    assert abs(left.mean() - right.mean()) < 0.08
    assert (right - cv2.blur(right, (5, 5))).std() > 0.008


def test_a_photograph_with_no_face_or_no_file_is_named(tmp_path):
    with pytest.raises(NoFaceError, match="reference photo"):
        reconstruct(OLD_MAN, look=Look(reference=np.full((300, 300, 3), (90, 140, 200), np.uint8)))
    with pytest.raises(UnreadableError, match="reference photo"):
        reconstruct(OLD_MAN, look=Look(reference=tmp_path / "missing.jpg"))


def test_no_output_holds_the_photographs_name_or_metadata(photograph, tmp_path):
    exif = Image.Exif()
    exif[315] = "Secret Sitter"
    Image.fromarray(photograph).save(tmp_path / "private name.jpg", exif=exif)
    head = reconstruct(OLD_MAN, look=Look(reference=tmp_path / "private name.jpg"))
    for name in ("a.sketchhead", "a.glb", "a.obj", "a.ply"):
        save(head, tmp_path / "out" / name)
    contents = [path.read_bytes() for path in (tmp_path / "out").iterdir()]
    contents += [array.tobytes() for array in np.load(tmp_path / "out/a.sketchhead").values()]
    assert not any(word in content for content in contents for word in (b"Secret", b"private name", b"JFIF\0"))


def test_a_colour_profile_is_honoured():
    grey = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes().replace(b"sRGB", b"Wide")
    stream = io.BytesIO()
    Image.new("RGB", (8, 8), (200, 120, 90)).save(stream, "PNG", icc_profile=grey)
    np.testing.assert_allclose(read_picture(stream)[0, 0], (200, 120, 90), atol=2)


def test_a_painted_drawing_gives_its_colours_and_tinted_paper_does_not(bald):
    ink = example("old_man")[..., None] / 255
    paint = cv2.ellipse(np.full((480, 400, 3), 255, np.uint8), (200, 226), (102, 174), 0, 0, 360, (130, 190, 120), -1)
    assert apart(face_colour(reconstruct((ink * paint).astype(np.uint8))), (130, 190, 120)) < 6
    assert apart(face_colour(reconstruct((ink * (235, 215, 170)).astype(np.uint8))), face_colour(bald)) < 2


def test_age_adds_lines_and_stylised_skin_is_smooth():
    young, old, smooth = (
        reconstruct(EXAMPLES / "woman.png", look=Look(**look))
        for look in ({"age": 20}, {"age": 80}, {"stylised": True})
    )

    def texture(head):
        forehead = head.skin.colour[170:260, 420:600, 1].astype(np.float32)
        return (forehead - cv2.blur(forehead, (15, 15))).std()

    assert 2 * texture(smooth) < texture(young) < texture(old) / 1.4
    assert old.groom.strands["scalp"].colours.mean() > 3 * young.groom.strands["scalp"].colours.mean()
