"""Copies of finished work, in `results/<study>/store/`, where Snakemake never deletes them.

A costly result is kept under its identity, so any job that asks for the same work can take it. Of any other
table the latest is kept, to be compared with the next.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from pcprobe.files import copy_atomically, digest, file_digest, json_bytes, write_atomically
from pcprobe.pipeline.first_defaults import without_first_defaults
from pcprobe.pipeline.job import TESTS, Folder
from pcprobe.pipeline.receipts import Receipt, read_receipt, result_hash

RECEIPT = "receipt.json"
NUMERIC = (".parquet", ".json")


def identity(node: str, settings: dict[str, Any], inputs: Mapping[str, str | None]) -> str:
    """Of the work that is asked for. Results of it may still differ, by their code or their processor."""
    return digest([node, without_first_defaults(settings), dict(inputs)])[:16]


def place_of(folder: Folder, receipt: Receipt) -> Path:
    """The folder of a costly result. Each output is in it under its key."""
    work = identity(receipt["node"], receipt["settings"], receipt["inputs"])
    return folder.results / "store" / receipt["node"] / work / digest(result_hash(receipt))[:12]


def keep(folder: Folder, receipt: Receipt, receipt_path: Path, outputs: Mapping[str, Path]) -> None:
    """Copy in whichever of a result's files are intact, and not there yet."""
    place = place_of(folder, receipt)
    for key, path in outputs.items():
        if not (place / key).exists() and file_digest(path) == receipt["outputs"][key]:
            copy_atomically(path, place / key)
    if not (place / RECEIPT).exists():
        copy_atomically(receipt_path, place / RECEIPT)


def put(folder: Folder, contents: Mapping[str, bytes], receipt: Receipt) -> Path:
    place = place_of(folder, receipt)
    for key, content in contents.items():
        write_atomically(place / key, content)
    write_atomically(place / RECEIPT, json_bytes(receipt))
    return place


def results(folder: Folder, node: str, work: str) -> Iterator[tuple[Path, Receipt]]:
    """The place and receipt of each whole, intact result of the work with this identity."""
    for path in sorted((folder.results / "store" / node / work).glob(f"*/{RECEIPT}")):
        receipt = read_receipt(path)
        if receipt and all(
            file_digest(path.with_name(k)) == hash_ for k, hash_ in receipt["outputs"].items()
        ):
            yield path.parent, receipt


def latest_table(folder: Folder, name: str) -> Path:
    return folder.results / "store" / "tables" / name


def unchanged_tables(folder: Folder, name: str) -> Path:
    """The folder of a table's earlier versions that had no change on record. Returning to one undoes any."""
    return folder.results / "store" / "unchanged" / name


def keep_table(folder: Folder, name: str, source: Path, receipt: Receipt) -> None:
    """Take note of a table that was made elsewhere, or before there was a store."""
    names = [name]
    if receipt["format"] == 1 and receipt["node"] in ("test_hypothesis", "six_judge", "rgp_judge"):
        names.append(f"{TESTS}/{PurePosixPath(name).name}")  # Its verdicts went straight into the reports.
    for target in (latest_table(folder, each) for each in names):
        if name.endswith(NUMERIC) and not target.exists():
            copy_atomically(source, target)


def verdict_existed(folder: Folder) -> bool:
    return latest_table(folder, TESTS).exists()
