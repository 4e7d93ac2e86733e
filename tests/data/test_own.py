"""A user's folder or .npz file, as people really keep them."""

import numpy as np
import pytest
from PIL import Image

from pcprobe.data.pictures import read_picture
from pcprobe.data.sources import load_split, own_images
from pcprobe.errors import InputError
from pcprobe.studies.loading import from_config

SHADES = {"ant": 10, "Bee": 120, "train": 240}


def load(source, place):
    study = from_config({"data": {"source": source}, "data_dir": place})
    return own_images(study.data, place)


def fill(folder, count):
    for name, shade in SHADES.items():
        (folder / name).mkdir(parents=True)
        for n in range(count):
            Image.new("L", (9 + n, 40), shade + n).save(folder / name / f"{n}.{'PNG' if n % 2 else 'bmp'}")


def shades_match(split, names):
    return all(0 <= image[5, 5, 1] - SHADES[names[label]] < 10 for image, label in zip(*split, strict=True))


def test_a_folder_sorted_by_class_is_split_and_mixed(tmp_path):
    fill(tmp_path, 10)
    for stray in (
        "notes.txt",
        "logo.png",
        "ant/Thumbs.db",
        "ant/._0.bmp",
        "__MACOSX/ant/0.bmp",
        ".git/x.png",
    ):
        (tmp_path / stray).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / stray).write_text("not a picture")
    train, test, names = load("folder", tmp_path)
    assert names == ["Bee", "ant", "train"] and (len(train.labels), len(test.labels)) == (24, 6)
    assert shades_match(train, names) and shades_match(test, names)
    assert set(test.labels[:3]) == set(train.labels[:3]) == {0, 1, 2}
    assert len({image[0, 0, 0] for split in (train, test) for image in split.images}) == 30


def test_a_folder_keeps_its_own_split(tmp_path):
    for part, count in (("Train", 5), ("val", 4), ("test", 2)):
        fill(tmp_path / part, count)
    train, test, names = load("folder", tmp_path)
    assert (len(train.labels), len(test.labels)) == (15, 6) and shades_match(test, names)
    (tmp_path / "test/ant").rename(tmp_path / "test/ants")
    with pytest.raises(InputError, match=r"'ants' .* no images left for training"):
        load("folder", tmp_path)


def test_an_unreadable_image_is_named(tmp_path):
    fill(tmp_path, 3)
    (tmp_path / "ant/0.bmp").write_bytes((tmp_path / "ant/0.bmp").read_bytes()[:-50])
    with pytest.raises(InputError, match=r"ant/0\.bmp cannot be read"):
        load("folder", tmp_path)


def test_the_plan_follows_the_content_and_not_the_place(tmp_path):
    def plan(name):
        return from_config({"data": {"source": "folder"}, "data_dir": tmp_path / name}).plan()

    for name in "ab":
        fill(tmp_path / name, 2)
    assert plan("a") == plan("b")
    Image.new("L", (9, 40), 11).save(tmp_path / "b/ant/0.bmp")
    assert plan("a") != plan("b")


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


PIXELS = np.random.default_rng(0).integers(256, size=(20, 32, 32, 3), dtype=np.uint8)
LABELS = np.repeat([3, 7], 10)


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": PIXELS / np.float32(255), "y": LABELS[:, None]},
        {"images": PIXELS.transpose(0, 3, 1, 2).astype(float), "labels": np.repeat(["cat", "dog"], 10)},
        {"images": PIXELS.astype(int), "labels": np.eye(2)[LABELS // 7]},
    ],
)
def test_every_form_of_npz_gives_the_same_data(tmp_path, arrays):
    np.savez(tmp_path / "clean.npz", images=PIXELS, labels=LABELS)
    np.savez_compressed(tmp_path / "other.npz", **arrays)
    clean, other = (load("npz", tmp_path / f"{name}.npz")[:2] for name in ("clean", "other"))
    np.testing.assert_equal(other, clean)
    for image, label in zip(*clean[1], strict=True):
        assert (image == PIXELS[10 * label : 10 * label + 10]).all((1, 2, 3)).any()


def test_an_npz_keeps_its_own_split(tmp_path):
    grey = PIXELS[:, :28, :28, 0]
    np.savez(
        tmp_path / "a.npz", x_train=grey[::2], y_train=LABELS[::2], x_test=grey[7:13], y_test=LABELS[7:13]
    )
    train, test, _ = load("npz", tmp_path / "a.npz")
    assert (
        train.images.shape == (10, 32, 32, 3) and sorted(test.labels[:2]) == [0, 1] and len(test.labels) == 6
    )


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": PIXELS}, "has the arrays a, and needs"),
        ({"x": PIXELS - 100.0, "y": LABELS}, "pixels must run"),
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
        load("npz", tmp_path / "a.npz")


@pytest.mark.parametrize("source", ["mnist", "fashion-mnist"])
def test_idx_files_are_read_only_with_their_checksums(tmp_path, monkeypatch, source):
    import gzip
    import hashlib

    from torchvision import datasets

    dataset = datasets.MNIST if source == "mnist" else datasets.FashionMNIST
    names = [name for name, _ in dataset.resources]
    contents = [bytes(16) + bytes([9] * 784 + [200] * 784), bytes(8) + bytes([4, 1])] * 2
    for name, content in zip(names, contents, strict=True):
        (tmp_path / name).write_bytes(gzip.compress(content))
    data = from_config({"data": {"source": source}}).data
    with pytest.raises(InputError, match=r"t10k-images-idx3-ubyte\.gz is damaged"):
        load_split(data, tmp_path, False)
    sums = [(name, hashlib.md5((tmp_path / name).read_bytes()).hexdigest()) for name in names]
    monkeypatch.setattr(dataset, "resources", sums)
    images, labels = load_split(data, tmp_path, False)
    assert (
        images.shape == (2, 32, 32, 3) and list(images.max((1, 2, 3))) == [9, 200] and list(labels) == [4, 1]
    )
