"""A user's .npz file, as people really save one."""

import numpy as np
import pytest

from pcprobe.data.settings import Data
from pcprobe.data.sources import load_images
from pcprobe.errors import InputError


def load(path, **keys):
    return load_images(Data(source="npz", **keys), path)


PIXELS = np.random.default_rng(0).integers(256, size=(20, 32, 32, 3), dtype=np.uint8)
LABELS = np.repeat([3, 7], 10)


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": PIXELS / np.float32(255), "y": LABELS[:, None]},
        {"images": PIXELS.transpose(0, 3, 1, 2).astype(float), "labels": np.repeat(["cat", "dog"], 10)},
        {"images": PIXELS, "labels": np.repeat([b"cat", b"dog"], 10), "names": ["cat", "dog"]},
        {"images": PIXELS.astype(int), "labels": np.eye(2)[LABELS // 7]},
    ],
)
def test_every_form_of_npz_gives_the_same_data(tmp_path, arrays):
    np.savez(tmp_path / "clean.npz", images=PIXELS, labels=LABELS)
    np.savez_compressed(tmp_path / "other.npz", **arrays)
    clean, other = (load(tmp_path / f"{name}.npz")[:2] for name in ("clean", "other"))
    np.testing.assert_equal(other, clean)
    for image, label in zip(*clean[1], strict=True):
        assert (image == PIXELS[10 * label : 10 * label + 10]).all((1, 2, 3)).any()


def test_an_npz_keeps_its_own_split(tmp_path):
    grey = PIXELS[:, :28, :28, 0]
    np.savez(
        tmp_path / "a.npz", x_train=grey[::2], y_train=LABELS[::2], x_test=grey[7:13], y_test=LABELS[7:13]
    )
    train, test = load(tmp_path / "a.npz")[:2]
    assert (
        train.images.shape == (10, 32, 32, 3) and sorted(test.labels[:2]) == [0, 1] and len(test.labels) == 6
    )


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": PIXELS}, "has the arrays a, and needs"),
        ({"x": PIXELS - 100.0, "y": LABELS}, "pixels must run .*pixel_range"),
        ({"x": PIXELS * np.uint16(16), "y": LABELS}, r"pixel_range: \[0, 4095\]"),
        ({"x": PIXELS / 254, "y": LABELS}, "nearly black"),
        ({"x": PIXELS / 255**2, "y": LABELS}, "nearly black"),
        ({"x": PIXELS * np.nan, "y": LABELS}, "NaN"),
        ({"x": PIXELS.reshape(20, -1), "y": LABELS}, "shaped"),
        ({"x": PIXELS, "y": LABELS[1:]}, "one label each"),
        ({"x": PIXELS, "y": LABELS / 2}, "whole numbers"),
        ({"x": PIXELS, "y": LABELS * 0}, "1 classes"),
        ({"x": PIXELS, "y": LABELS.astype(object)}, "cannot be read"),
    ],
)
def test_a_bad_npz_is_explained(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("values", "pixel_range"), [(PIXELS / 127.5 - 1, (-1, 1)), (PIXELS * 16.0, (0, 4080))]
)
def test_a_stated_range_is_used(tmp_path, values, pixel_range):
    np.savez(tmp_path / "a.npz", x=values, y=LABELS)
    images = load(tmp_path / "a.npz", pixel_range=pixel_range)
    assert np.array_equal(images.test.images, PIXELS[images.origins["index"]])


@pytest.mark.parametrize(
    "names", ["x_train y_train x_test y_test", "x y x_test y_test", "X_train y_train X_val y_val"]
)
def test_each_test_image_has_its_index_in_the_test_array(tmp_path, names):
    arrays = PIXELS[::2], LABELS[::2], PIXELS[1::2], LABELS[1::2]
    np.savez(tmp_path / "a.npz", **dict(zip(names.split(), arrays, strict=True)))
    images = load(tmp_path / "a.npz")
    index = images.origins["index"]
    assert sorted(index) == list(range(10)) != list(index)
    assert np.array_equal(images.test.images, PIXELS[1::2][index])
    assert [images.classes[label] for label in images.test.labels] == list(map(str, LABELS[1::2][index]))
