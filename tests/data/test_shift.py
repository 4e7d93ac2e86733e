"""Further test sets: corruptions, held-out classes and other sources."""

from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from pcprobe.data.batches import Split
from pcprobe.data.corruptions import corrupted
from pcprobe.data.settings import Data
from pcprobe.data.shifted import Clean, files_hash, shifted
from pcprobe.data.sources import load_images
from pcprobe.data.test_sets import Corruption, TestSet
from pcprobe.errors import InputError
from pcprobe.studies.loading import from_config

PIXELS = np.random.default_rng(0).integers(60, 196, size=(12, 32, 32, 3), dtype=np.uint8)
SMOOTH = ndimage.zoom(PIXELS[:, :8, :8], (1, 4, 4, 1), order=1)
CLEAN = Clean(
    Data(source="cifar10"), Split(PIXELS, np.arange(12) % 2), ["Cat", "Dog"], np.arange(12) * 2, None
)


@pytest.mark.parametrize("corruption", get_args(Corruption))
def test_each_severity_is_further_from_the_clean_image(corruption):
    errors = [np.abs(corrupted(SMOOTH, corruption, n) - SMOOTH.astype(int)).mean() for n in range(1, 6)]
    assert errors[0] > 0 and np.diff(errors).min() > 0


@given(st.sampled_from(get_args(Corruption)), st.integers(1, 5), st.integers(1, 3), st.sampled_from([1, 3]))
def test_an_image_is_corrupted_alike_however_many_follow_it(corruption, severity, count, channels):
    images = PIXELS[:4, :9, :11, :channels]
    assert np.array_equal(
        corrupted(images[:count], corruption, severity), corrupted(images, corruption, severity)[:count]
    )


def test_the_corruptions_have_the_documented_strengths():
    assert (corrupted(PIXELS, "noise", 2) - PIXELS.astype(int)).std() == pytest.approx(25.5, rel=0.02)
    sigma = 0.05 * 32
    blurred = ndimage.gaussian_filter(PIXELS.astype(float), sigma, mode="mirror", radius=5, axes=(1, 2))
    assert np.abs(corrupted(PIXELS, "blur", 4) - blurred).max() < 0.51
    assert corrupted(PIXELS, "contrast", 2).std() == pytest.approx(PIXELS.std() / 2, rel=0.01)
    assert (corrupted(PIXELS, "occlusion", 4) == 128).all(3).sum((1, 2)).tolist() == [16 * 16] * 12
    turned = corrupted(SMOOTH[:1], "rotation", 4)[0, 10:22, 10:22].astype(int)
    either = [ndimage.rotate(SMOOTH[0], way, reshape=False, order=1)[10:22, 10:22] for way in (30, -30)]
    assert min(np.abs(turned - each).max() for each in either) <= 1


def test_held_out_classes_leave_training_and_the_others_are_numbered_again():
    whole = load_images(Data(source="digits", size="native"), Path())
    part = load_images(
        Data(source="digits", size="native", held_out_classes=[0, "5"], train_images=400), Path()
    )
    assert part.classes == list("12346789") and len(part.train.labels) == 400
    for ours, theirs in ((part.train, whole.train), (part.test, whole.test)):
        kept = theirs.take(~np.isin(theirs.labels, (0, 5))).take(slice(len(ours.labels)))
        assert np.array_equal(ours.images, kept.images)
        assert np.array_equal(np.array(part.classes, int)[ours.labels], kept.labels)
    assert np.array_equal(part.held_out, whole.test.images[np.isin(whole.test.labels, (0, 5))])
    with pytest.raises(InputError, match="there is no class 'ten'"):
        load_images(Data(source="digits", size="native", held_out_classes=["ten"]), Path())


def test_a_folder_is_labelled_by_its_class_names_and_fitted_to_the_studys_images(tmp_path):
    for name, grey in (("dog/a.png", 200), ("CAT/b.png", 100), ("dog/c.png", 200)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (50, 40), grey).save(tmp_path / name)
    own = TestSet(source="folder", data_dir=tmp_path)
    split = shifted(own, tmp_path, CLEAN)
    assert (
        split.images.shape == (3, 32, 32, 3) and (split.images[:, 0, 0, 0] == 100 + 100 * split.labels).all()
    )

    frozen = own.model_copy(update={"sha256": files_hash(own, tmp_path)})
    Image.new("L", (9, 9)).save(tmp_path / "loose.png")
    with pytest.raises(InputError, match="sha256"):
        shifted(frozen, tmp_path, CLEAN)
    with pytest.raises(InputError, match="classes that the study lacks"):
        shifted(own, tmp_path, CLEAN)
    assert shifted(own.model_copy(update={"unfamiliar": True}), tmp_path, CLEAN).labels.tolist() == [-1] * 4


def test_an_npz_gives_its_test_arrays_in_a_mixed_order(tmp_path):
    images, labels = np.repeat(PIXELS[:2], 20, axis=0), np.repeat([0, 1], 20)
    np.savez(
        path := tmp_path / "more.npz",
        x_train=images[:3] // 2,
        y_train=labels[:3],
        x_test=images,
        y_test=labels,
    )
    split = shifted(TestSet(source="npz", data_dir=path), path, CLEAN)
    assert len(split.labels) == 12 and set(split.labels) == {0, 1}
    assert np.array_equal(split.images, PIXELS[split.labels])


def test_a_file_of_cifar_10_c_gives_the_same_images_at_one_severity(tmp_path):
    array = np.lib.format.open_memmap(path := tmp_path / "fog.npy", "w+", np.uint8, (50_000, 32, 32, 3))
    array[20_000 + CLEAN.positions] = 255 - PIXELS
    array.flush()
    split = shifted(TestSet(source="cifar-c", severity=3, data_dir=path), path, CLEAN)
    assert np.array_equal(split.images, 255 - PIXELS) and np.array_equal(split.labels, CLEAN.test.labels)
    np.save(path := tmp_path / "labels.npy", np.zeros(50_000, np.uint8))
    with pytest.raises(InputError, match="shaped"):
        shifted(TestSet(source="cifar-c", severity=3, data_dir=path), path, CLEAN)


NEW = {"new": {"source": "mnist", "unfamiliar": True}}
CLAIM = {"role": "any", "condition": "bpc", "measure": "auroc2", "readout": "probe", "direction": "less"}


@pytest.mark.parametrize(
    ("test_sets", "claim", "message"),
    [
        ({"a": {"corruption": "blur"}}, {}, "need a severity"),
        ({"a": {"corruption": "blur", "severity": 1, "source": "mnist"}}, {}, "not both"),
        ({"a": {"source": "held-out"}}, {}, "needs data.held_out_classes"),
        ({"a": {"source": "npz"}}, {}, "needs a data_dir"),
        ({"a": {"source": "npz", "data_dir": "absent.npz"}}, {}, "test_sets.a.data_dir"),
        ({"clean": {"source": "mnist"}}, {}, "that name is kept"),
        (NEW, {"test_set": "old"}, "there is no test set old; there are new"),
        (NEW, {"test_set": "new"}, "its measure is unfamiliar_auroc"),
        (NEW, {"measure": "unfamiliar_auroc"}, "needs a test_set of unfamiliar"),
        (NEW, {"readout": "linearised"}, "bpc has no readout linearised"),
    ],
)
def test_a_plan_that_cannot_be_read_is_refused_before_training(test_sets, claim, message):
    analysis = {"order": ["h3", "h2", "h1", "h4", "h5"], "hypotheses": {"h5": CLAIM | claim}}
    with pytest.raises(InputError, match=message):
        from_config({"study": "demo", "test_sets": test_sets, "analysis": analysis})
