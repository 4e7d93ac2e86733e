"""List the numbers and verdicts that differ between two bundles of one study; exit with 1 if there are any.

python scripts/compare_bundles.py OLD NEW
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from pcprobe.files import read_json
from pcprobe.pipeline.numbers import ABSENT, compare

RECORDS = ("manifest.json", "registration.json")


def changes(old: Path, new: Path) -> Iterator[str]:
    """New files and keys are no change. Nor is a report's `history`, which tells of the import."""
    for name in read_json(old / "manifest.json")["files"]:
        path = Path(name)
        if name in RECORDS or "provenance" in path.parts:
            continue
        if not (new / name).exists():
            yield f"{name} is gone"
        elif path.suffix in (".parquet", ".json"):
            for each in compare((old / name).read_bytes(), (new / name).read_bytes(), path.suffix):
                if (each.is_number or each.new is ABSENT) and not each.where.startswith("history"):
                    yield f"{name}: {each.where} was {each.old}, and is {each.new}"


if __name__ == "__main__":
    found = list(changes(Path(sys.argv[1]), Path(sys.argv[2])))
    print("\n".join(found) or "Every number, verdict and confirmatory status is unchanged.")
    sys.exit(bool(found))
