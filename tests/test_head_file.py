import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchhead import SketchHeadError, TooLargeError, UnreadableError, load, save, splats_of
from sketchhead.output.head_file import decode_head, encode_head


@pytest.fixture(scope="module")
def arrays(woman):
    return dict(np.load(io.BytesIO(encode_head(woman, compress=False))))


def decoded(arrays):
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    stream.seek(0)
    return decode_head(stream)


def test_a_head_comes_back_the_same(woman, heads, tmp_path):
    save(woman, tmp_path / "head.sketchhead")
    again = load(tmp_path / "head.sketchhead")
    for name, values in vars(splats_of(woman)).items():
        np.testing.assert_allclose(getattr(splats_of(again), name), values, atol=2e-3, err_msg=name)
    assert encode_head(again) == (tmp_path / "head.sketchhead").read_bytes()
    assert decode_head(io.BytesIO(encode_head(heads["child"]))).skin is None


def test_a_newer_version_is_named(arrays):
    with pytest.raises(UnreadableError, match="newer SketchHead"):
        decoded(arrays | {"version": 2})


def test_a_pickle_is_never_loaded(arrays):
    with pytest.raises(UnreadableError, match="damaged"):
        decoded(arrays | {"neutral": np.array([{}], object)})


def test_a_zip_bomb_is_refused():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("neutral.npy", bytes(310_000_000))
    with pytest.raises(TooLargeError):
        decode_head(stream)


@given(st.data())
def test_any_spoiled_array_is_refused(arrays, data):
    name = data.draw(st.sampled_from([name for name in arrays if name not in ("displacement", "version")]))
    array = arrays[name]
    choices = [array[None], array.astype(np.complex64), None if not name.endswith(("shade", "hinge")) else array[:1]]
    if array.itemsize > 1:
        choices += [array * np.nan, array + 1e12] if array.dtype.kind == "f" else [array + 10**6]
    spoiled = data.draw(st.sampled_from(choices if name != "model" else [array[:-99], array[::-1], None]))
    with pytest.raises(UnreadableError):
        decoded({key: value for key, value in (arrays | {name: spoiled}).items() if value is not None})


@given(st.integers(0, 10**9), st.booleans())
def test_damaged_bytes_give_an_error_or_the_same_head(woman, seed, cut):
    content, random = bytearray(encode_head(woman, compress=False)), np.random.default_rng(seed)
    # The ends hold the headers, which are the parts that a checksum does not cover.
    place = int(
        random.choice([random.integers(400), len(content) - 1 - random.integers(4000), random.integers(len(content))])
    )
    content[place:] = b"" if cut else bytes([content[place] ^ 1 << int(random.integers(8))]) + content[place + 1 :]
    try:
        head = decode_head(io.BytesIO(content))
    except SketchHeadError:
        return
    assert encode_head(head, compress=False) == encode_head(woman, compress=False)
