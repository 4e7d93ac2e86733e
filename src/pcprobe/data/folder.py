"""A user's images, from a folder of pictures by class."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pcprobe.data.arrangement import arranged, held_out_note
from pcprobe.data.images import Images, first_few, printable
from pcprobe.data.own_files import Listing, listing
from pcprobe.data.picture_files import PictureReader
from pcprobe.data.pictures import stacked
from pcprobe.data.settings import Data
from pcprobe.progress import Progress


def _notes(files: Listing, test_share: float) -> Iterator[str]:
    layout = files.layout
    yield f"The training pictures are in {printable('/'.join(layout.train))}."
    if layout.unlabelled:
        yield f"Not tested on, for want of a folder for each class: {first_few(layout.unlabelled)}."
    if layout.test:
        yield f"The test pictures are in {printable('/'.join(layout.test))}."
    else:
        yield held_out_note(test_share)
    if files.passed_over:
        yield f"Passed over, as outside those folders: {first_few(files.passed_over)}."
    if files.other_files:
        yield f"Passed over, as not pictures: {first_few(files.other_files)}."
    if layout.doubt:
        yield f"The folders are read as the plan has them, but {layout.doubt}."


def _read_each(reader: PictureReader, paths: list[Path], report: Progress) -> Iterator[np.ndarray]:
    for n, path in enumerate(paths):
        report(n, len(paths))
        yield reader.read(path)


def from_folder(data: Data, folder: Path) -> Images:
    files = listing(data, folder)
    pictures = files.used.values()
    tested = np.array([picture.tested for picture in pictures]) if files.layout.test else None
    order = arranged(np.array([picture.class_name for picture in pictures]), tested, data.test_share, folder)

    reader, paths = PictureReader(data.size, data.pixel_range), [picture.path for picture in pictures]
    images = stacked(_read_each(reader, paths, Progress(str(folder), "images")), list(map(str, paths)))
    reader.finish()

    notes = list(_notes(files, data.test_share))
    if reader.stacks:
        notes.append(f"Only the first frame is read of {first_few(map(str, reader.stacks))}.")
    names = np.array([printable(name) for name in files.used], object)
    return Images(*order.splits(images), order.classes, {"file": names[order.test]}, notes)
