import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from screens import BOLD, EDITOR

import winclick
from winclick.images import load_image


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def rotated(image, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(image.rotate(90, expand=True), kind, exif=exif, quality=90)


def with_alpha(image, alpha):
    image = image.convert("RGBA")
    image.putalpha(alpha)
    return encoded(image, "PNG")


def ink_on_nothing(image):
    return with_alpha(Image.new("RGB", image.size), image.convert("L").point(lambda level: 255 - level))


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)) + chunk(b"IDAT")
    )


FORMS = {
    "jpeg": lambda image: encoded(image, "JPEG", quality=70),
    "bmp": lambda image: encoded(image, "BMP"),
    "webp": lambda image: encoded(image, "WEBP"),
    "gif": lambda image: encoded(image, "GIF"),
    "tiff": lambda image: encoded(image, "TIFF"),
    "palette": lambda image: encoded(image.quantize(64), "PNG"),
    "grey": lambda image: encoded(image.convert("L"), "PNG"),
    "grey with alpha": lambda image: encoded(image.convert("LA"), "PNG"),
    "16-bit": lambda image: encoded(Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257), "PNG"),
    "cmyk": lambda image: encoded(image.convert("CMYK"), "JPEG", quality=90),
    "rotated jpeg": lambda image: rotated(image, "JPEG"),
    "rotated png": lambda image: rotated(image, "PNG"),
    "opaque alpha": lambda image: with_alpha(image, 255),
    "unset alpha": lambda image: with_alpha(image, 0),
    "transparent paper": ink_on_nothing,
}


@pytest.mark.parametrize("form", FORMS)
def test_any_ordinary_file_gives_the_same_answer(form, tmp_path):
    path = tmp_path / "Bildschirm ü 屏幕.png"
    path.write_bytes(FORMS[form](Image.open(EDITOR)))
    assert BOLD.contains(winclick.locate(path, "make the text bold").point)


def test_a_path_bytes_an_image_and_an_array_are_the_same():
    image = Image.open(EDITOR)
    sources = [str(EDITOR), EDITOR.read_bytes(), image, np.asarray(image), np.asfortranarray(image)]
    assert {winclick.locate(source, "cancel") for source in sources} == {winclick.locate(EDITOR, "cancel")}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"<html>", "not a PNG"),
        (EDITOR.read_bytes()[:9000], "cut off"),
        (FORMS["jpeg"](Image.open(EDITOR))[:9000], "cut off"),
        (FORMS["webp"](Image.open(EDITOR))[:9000], "cut off"),
        (FORMS["bmp"](Image.open(EDITOR))[:9000], "cut off"),
        (png_header(10_001, 10_000), "100 megapixels"),
        (png_header(60_000, 60_000), "100 megapixels"),
        (png_header(1, 9_000_000), "65,535"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(content, cause, tmp_path, cli):
    path = tmp_path / "shot.png"
    if content is not None:
        path.write_bytes(content)
    code, out, err = cli("locate", path, "save")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert str(path) in err
    assert cause in err


@pytest.mark.parametrize(
    "source", [np.zeros((9, 9, 3)), np.zeros((3, 9, 9), np.uint8), np.zeros((0, 9, 3), np.uint8), 7]
)
def test_what_is_no_image_is_refused(source):
    with pytest.raises(winclick.InputError, match="the image"):
        winclick.parse(source)


@given(st.sampled_from(["PNG", "JPEG", "BMP", "WEBP", "GIF"]), st.integers(0, 120), st.binary(min_size=1, max_size=6))
def test_a_damaged_file_loads_or_gets_an_input_error(kind, at, damage):
    whole = encoded(Image.open(EDITOR).crop(BOLD), kind)
    try:
        assert load_image(whole[:at] + damage + whole[at + len(damage) :]).shape[2] == 3
    except winclick.InputError as error:
        assert str(error).startswith("the image: ")
