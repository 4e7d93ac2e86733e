"""Gather the images of the study's further test sets in one file."""

from pathlib import Path
from typing import Any

from pcprobe.data.batches import Split
from pcprobe.data.settings import TEST_IMAGES, Data
from pcprobe.data.shifted import Clean, shifted
from pcprobe.data.sources import is_in
from pcprobe.data.test_sets import OWN_FILES, TestSet
from pcprobe.errors import InputError
from pcprobe.pipeline.formats import read_arrays
from pcprobe.pipeline.job import Work


def _sources(work: Work) -> dict[str, tuple[str | None, Path]]:
    places = work.options["places"]
    return {name: (each["source"], Path(places[name])) for name, each in work.settings["test_sets"].items()}


def is_at_hand(work: Work) -> bool:
    """Whether the images can be loaded without fetching them."""
    return all(path.exists() for path in work.inputs.values()) and all(
        is_in(source, place) if source in TEST_IMAGES else source not in OWN_FILES or place.exists()
        for source, place in _sources(work).values()
    )


def require_source(work: Work) -> None:
    """Refuse a job that is sure to fail, before anything is deleted or recorded for it."""
    for name, (source, place) in _sources(work).items():
        if source in OWN_FILES and not place.exists():
            raise InputError(f"test_sets.{name}.data_dir: its images are needed, and there is no {place}")


def _clean(work: Work) -> Clean:
    data, count = Data(**work.settings["data"]), work.settings["images"]
    names = ["test_images", "test_labels", *(["held_out_images"] if data.held_out_classes else [])]
    arrays, origins = read_arrays(work.inputs["data"], *names), work.table("origins")
    return Clean(
        data,
        Split(arrays["test_images"][:count], arrays["test_labels"][:count]),
        work.table("classes")["class_name"].tolist(),
        origins["index"].to_numpy()[:count] if "index" in origins else None,
        arrays.get("held_out_images"),
    )


def build(work: Work) -> dict[str, Any]:
    clean, lines = _clean(work), []
    arrays: dict[str, Any] = {}
    for name, settings in work.settings["test_sets"].items():
        try:
            split = shifted(TestSet(**settings), Path(work.options["places"][name]), clean)
        except InputError as error:
            raise InputError(f"test_sets.{name}: {error}") from None
        arrays |= {f"{name}/images": split.images, f"{name}/labels": split.labels}
        lines.append(f"Test set {name}: {len(split.labels):,} images")
    work.news = "\n".join(lines)
    return {"data": arrays}
