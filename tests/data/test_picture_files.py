"""Single pictures: modes, depths and orientations."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from pcprobe.data.picture_files import PictureReader
from pcprobe.errors import InputError

RAMP = np.arange(256).reshape(16, 16)


def read_picture(*paths, size=32, pixel_range=None):
    """The first of a data set's pictures."""
    reader = PictureReader(size, pixel_range)
    pictures = [reader.read(path) for path in paths]
    reader.finish()
    return pictures[0]


@pytest.mark.parametrize(
    ("picture", "colour"),
    [
        (Image.new("RGBA", (50, 7), (255, 0, 0, 0)), (255, 255, 255)),
        (Image.new("LA", (3, 3), (0, 128)), (127, 127, 127)),
        (Image.new("RGB", (33, 31), (0, 51, 255)).convert("P"), (0, 51, 255)),
        (Image.fromarray(np.full((8, 8), 257 * 100, np.uint16)), (100, 100, 100)),
        (Image.new("1", (1, 1), 1), (255, 255, 255)),
    ],
)
def test_modes(tmp_path, picture, colour):
    picture.save(tmp_path / "a.png")
    assert np.array_equal(read_picture(tmp_path / "a.png"), np.broadcast_to(colour, (32, 32, 3)))


def test_a_photo_is_turned_upright_and_cropped_not_squeezed(tmp_path):
    pixels, exif = np.full((64, 128), 128, np.uint8), Image.Exif()
    pixels[:, 20:64], pixels[:, 64:108], exif[0x0112] = 0, 255, 6
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    found = read_picture(tmp_path / "a.png")
    assert (found[:15] == 0).all() and (found[17:] == 255).all()


@pytest.mark.parametrize("suffix", ["jpg", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_agrees_with_pillow(tmp_path, orientation, suffix):
    exif, path = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(RAMP.astype(np.uint8)).convert("RGB").save(path, exif=exif)
    with Image.open(path) as picture:
        assert np.array_equal(read_picture(path, size="native"), ImageOps.exif_transpose(picture))


def test_a_mistyped_or_damaged_exif_block_does_not_matter(tmp_path):
    # The orientation is 3, and the resolution is text where a fraction belongs.
    tags = struct.pack("<HHIHH", 0x0112, 3, 1, 3, 0) + struct.pack("<HHI4s", 0x011A, 2, 4, b"300")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    picture = Image.fromarray(RAMP.astype(np.uint8))
    picture.save(tmp_path / "plain.jpg")
    picture.save(tmp_path / "mistyped.jpg", exif=exif)
    picture.save(tmp_path / "damaged.png", exif=b"Exif\0\0not a TIFF block")
    plain, mistyped, damaged = (
        read_picture(tmp_path / name, size="native") for name in ("plain.jpg", "mistyped.jpg", "damaged.png")
    )
    assert np.array_equal(mistyped, plain[::-1, ::-1])
    assert np.array_equal(damaged[..., 0], RAMP)


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        ("uint16", 0, 255),
        ("uint16", 0, 1023),
        ("uint16", 0, 4095),
        (">u2", 0, 16383),
        ("int32", 0, 255),
        ("int32", -1024, 3071),
        ("float32", 0, 255),
        ("float32", -1, 1),
    ],
)
def test_the_refusal_of_a_depth_gives_the_range_that_reads_it(tmp_path, dtype, black, white):
    path = tmp_path / "a.tif"
    Image.fromarray((black + RAMP * (white - black) / 255).astype(dtype)).save(path)
    with pytest.raises(InputError, match=rf"a\.tif.*pixel_range: \[{black}, {white}\]"):
        read_picture(path)
    assert np.array_equal(read_picture(path, size="native", pixel_range=(black, white))[..., 0], RAMP)


def test_depth_is_judged_from_the_whole_data_set(tmp_path):
    dim, bright = tmp_path / "dim.png", tmp_path / "bright.png"
    Image.fromarray(np.full((8, 8), 2570, np.uint16)).save(dim)
    Image.fromarray(np.full((8, 8), 60000, np.uint16)).save(bright)
    assert (read_picture(dim, bright) == 10).all()
    for n in range(10):
        (tmp_path / f"dim{n}.png").write_bytes(dim.read_bytes())
    with pytest.raises(InputError, match="nearly black"):
        read_picture(*tmp_path.iterdir())


def save_16_bit_colour(path, value):
    """One pixel, by the PNG standard: Pillow cannot write these."""
    header, row = struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0), struct.pack(">B3H", 0, value, value, 0)
    content = b"\x89PNG\r\n\x1a\n"
    for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(row), b"IEND"):
        content += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    path.write_bytes(content)
    return path


def test_twelve_bits_of_colour_are_not_read_as_black(tmp_path):
    assert (read_picture(save_16_bit_colour(tmp_path / "full.png", 200 * 257)) == (200, 200, 0)).all()
    for pixel_range in (None, (0, 4095)):
        with pytest.raises(InputError, match="save them with 8 bits"):
            read_picture(save_16_bit_colour(tmp_path / "dim.png", 4095), pixel_range=pixel_range)


def test_a_range_that_would_be_ignored_is_refused(tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="more than 8 bits, and there are none"):
        read_picture(tmp_path / "a.png", pixel_range=(0, 4095))
