"""A user's folder of pictures, as people really keep one."""

import hashlib
import json
import os
import re

import pytest
from PIL import Image

from pcprobe.data.fingerprint import confirm, fingerprint
from pcprobe.data.settings import Data
from pcprobe.data.sources import load_images
from pcprobe.errors import InputError
from pcprobe.files import arrays_digest

SHADES = {"Bee": 120, "ant": 10, "tram": 240}
FOLDER = Data(source="folder")


def fill(folder, pattern="<class>", count=3):
    for name, shade in SHADES.items():
        place = folder / pattern.replace("<class>", name)
        place.mkdir(parents=True, exist_ok=True)
        for n in range(count):
            Image.new("L", (9 + n, 40), shade + n).save(place / f"{n}.{'PNG' if n % 2 else 'bmp'}")


def load(folder, **keys):
    """As a study does: the hash first."""
    data = Data(source="folder", **keys)
    fingerprint(data, folder, folder / ".records")
    return load_images(data, folder)


def counts(images):
    assert images.classes == list(SHADES)
    for split in (images.train, images.test):
        for image, label in zip(*split, strict=True):
            assert 0 <= image[5, 5, 1] - SHADES[images.classes[label]] < 10
    return len(images.train.labels), len(images.test.labels)


def test_a_folder_sorted_by_class_is_split_and_mixed(tmp_path):
    fill(tmp_path, count=10)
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
    images = load(tmp_path)
    assert counts(images) == (24, 6)
    assert set(images.test.labels[:3]) == set(images.train.labels[:3]) == {0, 1, 2}
    assert len({image[0, 0, 0] for split in images[:2] for image in split.images}) == 30
    summary = images.summary()
    assert "24 training and 6 test images of 3 classes" in summary and re.search(r"1 +ant +8 +2\n", summary)
    assert "20% of each class" in summary and "logo.png" in summary and "notes.txt" in summary


def test_the_order_is_the_first_releases(tmp_path):
    """Finished runs stand only while it is. The hash was taken with commit d6411a4."""
    fill(tmp_path, count=10)
    train, test = load(tmp_path)[:2]
    assert arrays_digest(dict(zip("abcd", (*train, *test), strict=True))).startswith("c77a7fbf0b84611c")


def test_each_test_image_names_its_file(tmp_path):
    fill(tmp_path, count=10)
    images = load(tmp_path, test_share=0.5)
    shades = [Image.open(tmp_path / name).getpixel((0, 0)) for name in images.origins["file"]]
    assert shades == list(images.test.images[:, 0, 0, 0]) and len(set(shades)) == 15


@pytest.mark.parametrize(
    ("train", "test", "unused"),
    [
        ("Train/<class>", "test/<class>", "val/<class>"),
        ("my_train/<class>", "my_test/<class>", "my_val/<class>"),
        ("Training Set/<class>", "TestSet/<class>", "docs"),
        ("seg_train/seg_train/<class>", "seg_test/seg_test/<class>", "seg_pred/seg_pred"),
        ("archive/train2017/<class>", "archive/val2017/<class>", "."),
        ("train/<class>/images", "holdout/<class>", "train"),
        ("train/<class>", "val/<class>", "test/images"),
        ("train/<class>", "valid/<class>", "test"),
    ],
)
def test_a_folder_keeps_its_own_split(tmp_path, train, test, unused):
    for pattern, count in ((train, 5), (test, 2), (unused, 1)):
        fill(tmp_path, pattern, count)
    images = load(tmp_path)
    assert counts(images) == (15, 6)
    assert f"The test pictures are in {test}." in images.notes
    assert ("Not tested on" in images.summary()) == unused.startswith("test")


def test_train_can_be_a_vehicle(tmp_path):
    fill(tmp_path)
    (tmp_path / "tram").rename(tmp_path / "train")
    (tmp_path / "ant").rename(tmp_path / "test_tube")
    (tmp_path / "Bee").rename(tmp_path / "valley")
    fill(tmp_path)
    assert load(tmp_path).classes == ["Bee", "ant", "test_tube", "train", "tram", "valley"]


def test_without_labelled_test_pictures_some_are_held_out(tmp_path):
    fill(tmp_path, "train/<class>", 5)
    fill(tmp_path, "test/unknown")
    assert counts(load(tmp_path)) == (12, 3)


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("lernen/<class>", "prüfen/<class>"),
        ("fold1/<class>", "fold2/<class>"),
        ("<class>/train", "<class>/test"),
        ("train/<class>", "unseen/<class>"),
    ],
)
def test_an_unclear_layout_is_refused_with_the_keys_that_read_it(tmp_path, train, test):
    fill(tmp_path, train, 5)
    fill(tmp_path, test, 2)
    with pytest.raises(InputError, match=f"train_folders: {train}, test_folders: {test}"):
        load(tmp_path)
    assert counts(load(tmp_path, train_folders=train, test_folders=test)) == (15, 6)


def test_classes_that_share_subfolders_can_be_confirmed(tmp_path):
    for time in ("day", "night"):
        fill(tmp_path, f"<class>/{time}", 5)
    with pytest.raises(InputError, match="train_folders: <class>}"):
        load(tmp_path)
    assert counts(load(tmp_path, train_folders="./<class>/")) == (24, 6)


@pytest.mark.parametrize(
    ("patterns", "keys", "message"),
    [
        (["train", "test"], {}, "named like splits"),
        (["train_<class>", "test_<class>"], {}, "named like splits"),
        (["train/<class>", "test_a/<class>", "test_b/<class>"], {}, "not clear .* test_a, test_b"),
        (["train/<class>", "test/<class>s"], {}, "'Bees' .* no images left for training"),
        (["."], {}, "0 classes"),
        (
            ["a/<class>"],
            {"train_folders": "b/<class>"},
            "no picture is in b/<class>; there are some in a/Bee",
        ),
    ],
)
def test_a_bad_layout_is_explained(tmp_path, patterns, keys, message):
    for pattern in patterns:
        fill(tmp_path, pattern)
    with pytest.raises(InputError, match=message):
        load(tmp_path, **keys)


def test_an_unreadable_image_is_named(tmp_path):
    fill(tmp_path)
    (tmp_path / "ant/0.bmp").write_bytes((tmp_path / "ant/0.bmp").read_bytes()[:-50])
    with pytest.raises(InputError, match=r"ant/0\.bmp cannot be read"):
        load(tmp_path)


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_are_spelled_out(tmp_path):
    fill(tmp_path)
    (tmp_path / "ant").rename(tmp_path / os.fsdecode(b"k\xe4fer"))
    assert load(tmp_path).classes[1] == r"k\xe4fer"


def hash_of_every_picture(folder):
    """`data.sha256` as the first release took it."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    sums = {str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    return hashlib.sha256(json.dumps(sums, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


@pytest.fixture
def pictures(tmp_path):
    for part in ("train", "test"):
        fill(tmp_path / "pictures" / part)
    return tmp_path / "pictures"


def test_the_hash_follows_the_used_pictures_alone(pictures, tmp_path):
    clean = hash_of_every_picture(pictures)
    assert fingerprint(FOLDER, pictures, tmp_path) == clean
    for unused in (".", "train", "val/<class>"):
        fill(pictures, unused)
    moved = pictures.rename(tmp_path / "moved")
    assert fingerprint(FOLDER, moved, tmp_path) == fingerprint(FOLDER, moved, tmp_path, clean) == clean
    Image.new("L", (9, 40), 11).save(moved / "test/ant/0.bmp")
    assert fingerprint(FOLDER, moved, tmp_path) != clean


def test_a_hash_of_the_first_release_stays_good_until_a_used_picture_changes(pictures, tmp_path, capsys):
    fill(pictures, "val/<class>")
    old = hash_of_every_picture(pictures)
    fill(pictures, ".")
    assert fingerprint(FOLDER, pictures, tmp_path, registered=old) == old
    given = Data(source="folder", sha256=old)
    confirm(given, pictures, tmp_path)
    (pictures / "val/ant/0.bmp").unlink()
    assert fingerprint(FOLDER, pictures, tmp_path, registered=old) == old
    assert capsys.readouterr().err == ""

    (pictures / "train/ant/0.bmp").rename(pictures / "train/ant/9.bmp")
    Image.new("L", (9, 40)).save(pictures / "test/Bee/0.bmp")
    changes = "changed: test/Bee/0.bmp; added: train/ant/9.bmp; removed: train/ant/0.bmp"
    for registered in (old, None):
        assert fingerprint(FOLDER, pictures, tmp_path, registered) != old
        assert changes in capsys.readouterr().err
    with pytest.raises(InputError, match=changes):
        fingerprint(given, pictures, tmp_path)
    with pytest.raises(InputError, match="has changed since the study was loaded"):
        confirm(given, pictures, tmp_path)


def test_a_registered_study_keeps_its_reading_of_an_unclear_layout(tmp_path):
    for time in ("day", "night"):
        fill(tmp_path, f"<class>/{time}")
    old = hash_of_every_picture(tmp_path)
    assert fingerprint(FOLDER, tmp_path, tmp_path / "records", registered=old) == old
    assert counts(load_images(FOLDER, tmp_path)) == (15, 3)


@pytest.mark.parametrize("source", ["folder", "npz"])
def test_with_its_hash_given_a_study_needs_its_images_only_to_build(tmp_path, source):
    data = Data(source=source, sha256="a" * 64)
    assert fingerprint(data, tmp_path / "absent", tmp_path) == "a" * 64
    assert fingerprint(data, tmp_path, tmp_path) == "a" * 64
    with pytest.raises(InputError, match=r"data_dir: .*absent"):
        load_images(data, tmp_path / "absent")
    with pytest.raises(InputError, match=r"data_dir: .*absent"):
        fingerprint(Data(source=source), tmp_path / "absent", tmp_path)
