"""The hash that stands for a user's images in the plan, as `data.sha256`.

For a folder it covers the names and contents of the pictures that are used. Each build of the data keeps that
list in `records`, a private folder, as `<hash>.json`, so that a later change can be traced to its files.
"""

import sys
from pathlib import Path

from pcprobe.data.images import first_few
from pcprobe.data.own_files import Listing, holds_images, listing
from pcprobe.data.settings import Data
from pcprobe.errors import InputError
from pcprobe.files import canonical, digest, file_digest, read_json, write_atomically

RECORDS = "results/data-files"
Digests = dict[str, str | None]


def _npz_hash(path: Path) -> str:
    if not (found := file_digest(path)):
        raise InputError(f"data_dir: with the source npz it must name the file, and {path} is none")
    return found


def _digests(files: Listing) -> Digests:
    return {name: file_digest(picture.path) for name, picture in files.used.items()}


def _recorded(records: Path, sha256: str) -> Digests | None:
    path = records / f"{sha256}.json"
    return read_json(path) if path.is_file() else None


def _last_recorded(records: Path) -> Digests | None:
    paths = sorted(records.glob("*.json"), key=lambda path: path.stat().st_mtime_ns)
    return read_json(paths[-1]) if paths else None


def _stands_for(sha256: str, files: Listing, used: Digests, records: Path) -> bool:
    """The first release hashed unused pictures too. Such a hash stays good while the used ones last."""
    if sha256 == digest(used) or used == _recorded(records, sha256):
        return True
    unused = {name: file_digest(path) for name, path in files.passed_over.items()}
    in_folders = {name: found for name, found in unused.items() if "/" in name}
    return sha256 in (digest(used | unused), digest(used | in_folders))


def _changes(old: Digests | None, new: Digests) -> str:
    if old is None:
        return "no build here has a list of those files to compare with"
    kinds = {
        "changed": {name for name in old.keys() & new.keys() if old[name] != new[name]},
        "added": new.keys() - old.keys(),
        "removed": old.keys() - new.keys(),
    }
    return "; ".join(f"{kind}: {first_few(names, 10)}" for kind, names in kinds.items() if names)


def fingerprint(data: Data, place: Path, records: Path, registered: str | None = None) -> str:
    """The value of `data.sha256`. If the study gives one, the images must match it, or be absent."""
    if data.sha256 and not holds_images(data.source, place):
        return data.sha256
    if data.source == "npz":
        found = _npz_hash(place)
        if data.sha256 not in (None, found):
            raise InputError(f"data.sha256: that of {place} is {found}")
        return found

    files = listing(data, place)
    used, expected = _digests(files), data.sha256 or registered
    if expected and _stands_for(expected, files, used, records):
        return expected
    if files.layout.doubt:
        raise InputError(f"data_dir: in {place}, {files.layout.doubt}")
    found = digest(used)
    if data.sha256:
        changes = _changes(_recorded(records, data.sha256), used)
        raise InputError(f"data.sha256: that of {place} is {found} ({changes})")
    if registered:
        changes = _changes(_recorded(records, registered), used)
        print(f"The pictures in {place} are not the registered ones ({changes}).", file=sys.stderr)
    elif (last := _last_recorded(records)) not in (None, used):
        changes = _changes(last, used)
        print(f"The pictures in {place} are not those of the last build ({changes}).", file=sys.stderr)
    return found


def confirm(data: Data, place: Path, records: Path) -> None:
    """After reading the images: check that they are still the plan's, and keep their list."""
    if data.source == "npz":
        unchanged = _npz_hash(place) == data.sha256
    else:
        files = listing(data, place)
        used = _digests(files)
        unchanged = _stands_for(str(data.sha256), files, used, records)
        if unchanged:
            write_atomically(records / f"{data.sha256}.json", canonical(used).encode())
    if not unchanged:
        raise InputError(f"{place} has changed since the study was loaded; run the command again")
