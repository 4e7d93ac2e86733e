import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from pcprobe.data.batches import Split, epoch_batches
from pcprobe.network.base import Network
from pcprobe.network.settings import Training


def schedule(batch_size, pad=4, flip=True):
    return Training(epochs=1, batch_size=batch_size, learning_rate=1, weight_decay=0, pad=pad, flip=flip)


def noise(count, side=32):
    return Split(
        np.random.default_rng(0).integers(256, size=(count, side, side, 3), dtype=np.uint8), np.arange(count)
    )


def test_each_image_is_a_reflected_crop_and_every_crop_and_flip_occurs():
    split, seen = noise(600, side=8), []
    for batch in epoch_batches(split, schedule(128, pad=2), 1, 0):
        for image, label in zip(*batch, strict=True):
            padded = np.pad(split.images[label], ((2, 2), (2, 2), (0, 0)), mode="reflect")
            matches = [
                (top, left, step)
                for top in range(5)
                for left in range(5)
                for step in (1, -1)
                if np.array_equal(image, padded[top : top + 8, left : left + 8][:, ::step])
            ]
            assert len(matches) == 1
            seen += matches
    assert len(set(seen)) == 50
    assert 250 < sum(step == -1 for *_, step in seen) < 350


@given(
    count=st.integers(1, 60), size=st.integers(1, 70), seed=st.integers(0, 2**32 - 1), start=st.integers(0, 3)
)
def test_an_epoch_has_every_image_once_and_can_start_anywhere(count, size, seed, start):
    split = noise(count, side=6)
    whole = list(epoch_batches(split, schedule(size), seed, 2))
    assert sorted(np.concatenate([batch.labels for batch in whole])) == list(range(count))
    for one, other in zip(whole[start:], epoch_batches(split, schedule(size), seed, 2, start), strict=True):
        assert np.array_equal(one.images, other.images)


def test_order_changes_with_seed_and_epoch_and_augmentation_can_be_off():
    split = noise(40)
    batches = [next(epoch_batches(split, schedule(40, 0, False), *key)) for key in ((1, 0), (1, 1), (2, 0))]
    assert len({tuple(batch.labels) for batch in batches}) == 3
    assert np.array_equal(batches[0].images, split.images[batches[0].labels])


def test_scalings():
    def scaled(images, scaling):
        return Network(2, torch.nn.Sequential(torch.nn.Linear(1, 2)), ()).inputs(
            Split(images, np.zeros(2)), scaling
        )[0]

    images = noise(2).images
    pixels = images.transpose(0, 3, 1, 2) / 255
    np.testing.assert_allclose(scaled(images, "symmetric"), 2 * pixels - 1, atol=1e-6)
    np.testing.assert_allclose(
        scaled(images, "standardised")[:, 2], (pixels[:, 2] - 0.4465) / 0.2616, atol=1e-6
    )
