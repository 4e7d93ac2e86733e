"""The public data sets, as small stand-ins with their checksums put in place of the official ones."""

import gzip
import hashlib
import pickle
import socket
import struct
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from pcprobe.data import cifar as source
from pcprobe.data import download
from pcprobe.data.settings import Data
from pcprobe.data.sources import load_images, load_split
from pcprobe.errors import InputError

RECORDS = {
    name: np.random.default_rng(n).integers(10, size=(3, 3073), dtype=np.uint8)
    for n, name in enumerate(source.SHA1)
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The URL of `tmp_path`, on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}/"
        httpd.shutdown()


@pytest.fixture
def served(tmp_path, monkeypatch, server):
    """The binary batches in `origin`, and their archive on the server."""
    folder, archive = tmp_path / "origin" / source.BINARY, tmp_path / "served.tar.gz"
    folder.mkdir(parents=True)
    for name, records in RECORDS.items():
        (folder / name).write_bytes(records.tobytes())
    with tarfile.open(archive, "w:gz") as members:
        members.add(folder, source.BINARY)
    monkeypatch.setattr(source, "SHA1", {name: hashlib.sha1(r).hexdigest() for name, r in RECORDS.items()})
    monkeypatch.setattr(source, "ARCHIVE_MD5", hashlib.md5(archive.read_bytes()).hexdigest())
    monkeypatch.setattr(source, "URL", server + archive.name)
    return folder, archive


def is_the_test_batch(split):
    records = RECORDS["test_batch.bin"]
    return split.images[2, 5, 7, 1] == records[2, 1 + 1024 + 5 * 32 + 7] and list(split.labels) == list(
        records[:, 0]
    )


def test_the_batches_folder_or_its_parent(served):
    assert all(is_the_test_batch(source.cifar10(folder, False)) for folder in (served[0], served[0].parent))
    assert source.cifar10(served[0], True).images.shape == (15, 32, 32, 3)


def test_download_once(served, tmp_path):
    assert is_the_test_batch(source.cifar10(tmp_path / "new", False))
    served[1].unlink()
    assert is_the_test_batch(source.cifar10(tmp_path / "new", False))


def test_without_a_network_the_error_says_what_to_put_where_and_that_works(served, tmp_path):
    content, target = served[1].read_bytes(), tmp_path / "new" / source.ARCHIVE
    served[1].unlink()
    with pytest.raises(InputError, match=f"Download .* and put it at {target}"):
        source.cifar10(target.parent, False)
    target.write_bytes(content[:-1])
    with pytest.raises(InputError, match=f"{target} is damaged"):
        source.cifar10(target.parent, False)
    target.write_bytes(content)
    assert is_the_test_batch(source.cifar10(target.parent, False))


@pytest.mark.parametrize(
    ("damage", "word"), [(Path.unlink, "missing"), (lambda p: p.write_bytes(b"x"), "damaged")]
)
def test_a_bad_batch_is_named(served, damage, word):
    damage(served[0] / "data_batch_3.bin")
    with pytest.raises(InputError, match=f"data_batch_3.bin is {word}.*put it at {served[0]}"):
        source.cifar10(served[0].parent, True)


def test_torchvisions_folder_is_unpickled_only_with_its_checksums(tmp_path, monkeypatch):
    from torchvision.datasets import CIFAR10

    folder, sums = tmp_path / source.PICKLED, {}
    folder.mkdir()
    contents = {
        Path(name).stem: {"data": r[:, 1:], "labels": r[:, 0].tolist()} for name, r in RECORDS.items()
    }
    for name, content in (contents | {"batches.meta": {"label_names": ["a"]}}).items():
        (folder / name).write_bytes(pickle.dumps(content))
        sums[name] = hashlib.md5((folder / name).read_bytes()).hexdigest()
    with pytest.raises(InputError, match="data_batch_1 is missing or damaged"):
        source.cifar10(tmp_path, False)
    monkeypatch.setattr(CIFAR10, "train_list", [[name, sums[name]] for name, _ in CIFAR10.train_list])
    monkeypatch.setattr(CIFAR10, "test_list", [["test_batch", sums["test_batch"]]])
    monkeypatch.setattr(CIFAR10, "meta", CIFAR10.meta | {"md5": sums["batches.meta"]})
    assert is_the_test_batch(source.cifar10(tmp_path, False)) and is_the_test_batch(
        source.cifar10(folder, False)
    )


def test_the_official_files(cifar10, outside):
    labels = np.load(outside("known-answers/cifar10_test_set_original_labels.npy"))
    assert np.array_equal(source.cifar10(cifar10, False).labels, labels)


def test_cifar100_from_its_archive(tmp_path, monkeypatch):
    from torchvision.datasets import CIFAR100

    folder, records = tmp_path / "origin", RECORDS["test_batch.bin"]
    folder.mkdir()
    batch = {"data": records[:, 1:], "fine_labels": records[:, 0].tolist()}
    for name, content in {"train": batch, "test": batch, "meta": {"fine_label_names": ["a"]}}.items():
        (folder / name).write_bytes(pickle.dumps(content))
    with tarfile.open(tmp_path / CIFAR100.filename, "w:gz") as members:
        members.add(folder, CIFAR100.base_folder)
    with pytest.raises(InputError, match="is damaged"):
        source.cifar100(tmp_path, False)
    sums = {
        path.name: hashlib.md5(path.read_bytes()).hexdigest()
        for path in tmp_path.rglob("*")
        if path.is_file()
    }
    monkeypatch.setattr(CIFAR100, "tgz_md5", sums[CIFAR100.filename])
    monkeypatch.setattr(CIFAR100, "meta", CIFAR100.meta | {"md5": sums["meta"]})
    for part in ("train", "test"):
        monkeypatch.setattr(CIFAR100, f"{part}_list", [[part, sums[part]]])
    assert is_the_test_batch(source.cifar100(tmp_path, False))
    assert source.cifar100_classes(tmp_path) == ["a"]


@pytest.mark.parametrize("name", ["mnist", "fashion-mnist"])
def test_idx_files_are_fetched_and_read_only_with_their_checksums(tmp_path, monkeypatch, server, name):
    from torchvision import datasets

    dataset = datasets.MNIST if name == "mnist" else datasets.FashionMNIST
    monkeypatch.setattr(dataset, "mirrors", [server + "gone/", server])
    files = [file for file, _ in dataset.resources]
    pixels = struct.pack(">4I", 0x803, 2, 28, 28) + bytes([9] * 784 + [200] * 784)
    for file, content in zip(files, [pixels, struct.pack(">2I", 0x801, 2) + bytes([4, 1])] * 2, strict=True):
        (tmp_path / file).write_bytes(gzip.compress(content))
    with pytest.raises(InputError, match=r"t10k-images-idx3-ubyte\.gz is damaged"):
        load_split(Data(source=name), tmp_path, train=False)
    with pytest.raises(InputError, match=r"could not be fetched .*corrupted"):
        load_split(Data(source=name), tmp_path / "new", train=False)
    assert not any(path.is_file() for path in (tmp_path / "new").rglob("*"))

    sums = [(file, hashlib.md5((tmp_path / file).read_bytes()).hexdigest()) for file in files]
    monkeypatch.setattr(dataset, "resources", sums)
    for place in (tmp_path, tmp_path / "new"):
        images = load_images(Data(source=name), place)
        assert images.test.images.shape == (2, 32, 32, 3) and len(images.classes) == 10
        assert list(images.test.images.max((1, 2, 3))) == [9, 200] and list(images.test.labels) == [4, 1]


def test_a_server_that_never_answers_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "TIMEOUT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(InputError, match="timed out"):
        download.official([f"http://127.0.0.1:{silent.getsockname()[1]}/a"], "", tmp_path / "a")
