"""`data.size`: a square of any side, or the images as they are."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from pcprobe.data.sources import load_split
from pcprobe.errors import InputError
from pcprobe.studies.loading import from_config

GREY = np.random.default_rng(0).integers(256, size=(6, 12, 12), dtype=np.uint8)


def training_images(source, place, size):
    study = from_config({"data": {"source": source, "size": size}, "data_dir": place})
    return load_split(study.data, place, train=True).images


def fill(folder):
    for n, pixels in enumerate(GREY):
        (folder / "ab"[n % 2]).mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / "ab"[n % 2] / f"{n}.png")


def are_the_originals(images):
    return all((image == GREY[..., None]).all((1, 2, 3)).any() for image in images)


def test_digits_at_their_own_size_and_at_another():
    native = training_images("digits", Path(), "native")
    assert native.dtype == np.uint8 and native.shape == (597, 8, 8, 1)
    np.testing.assert_allclose(native[..., 0], load_digits().images[:597] * 255 / 16, atol=0.5)
    assert training_images("digits", Path(), 20).shape == (597, 20, 20, 3)


def test_native_keeps_grey_until_one_picture_has_colour(tmp_path):
    fill(tmp_path)
    grey = training_images("folder", tmp_path, "native")
    assert grey.shape == (4, 12, 12, 1) and are_the_originals(grey)
    Image.fromarray(GREY[3]).convert("RGB").save(tmp_path / "b/3.png")
    colour = training_images("folder", tmp_path, "native")
    assert colour.shape == (4, 12, 12, 3) and (colour == grey).all()


def test_mixed_sizes_need_a_number(tmp_path):
    fill(tmp_path)
    Image.new("L", (30, 20)).save(tmp_path / "b/3.png")
    with pytest.raises(InputError, match=r"a/0\.png is 12 × 12 and .*b/3\.png is 20 × 30\. Give a number"):
        training_images("folder", tmp_path, "native")
    assert training_images("folder", tmp_path, 16).shape == (4, 16, 16, 3)


def test_native_arrays_are_untouched(tmp_path):
    np.savez(tmp_path / "a.npz", x=GREY[:, None], y=[0, 1] * 3)
    images = training_images("npz", tmp_path / "a.npz", "native")
    assert images.shape == (4, 12, 12, 1) and are_the_originals(images)


def test_too_many_pixels_are_refused_before_any_is_resized(tmp_path):
    np.savez(tmp_path / "a.npz", x=GREY.repeat(500, 0), y=[0, 1] * 1500)
    with pytest.raises(InputError, match="limit of 8 GiB; give a smaller side"):
        training_images("npz", tmp_path / "a.npz", 1024)
