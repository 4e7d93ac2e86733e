"""Stop at once where pcprobe cannot run. It has no f-strings, for old Pythons."""

import platform
import sys

OLDEST, NEWEST = (3, 11), (3, 14)
"""As `requires-python` in pyproject.toml. The pinned torch has no build for a later one."""
SYSTEMS = [("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64")]
"""torch has no build for Intel Macs, and Windows has no fork server, from which jobs start."""


def refusal(system: str, machine: str, version: tuple) -> str:
    """Empty if pcprobe runs there."""
    if (system, machine) not in SYSTEMS:
        found = system + " on " + machine
        return (
            "pcprobe needs Linux, or a Mac with Apple silicon, and this is "
            + found
            + ". On Windows, use WSL 2."
        )
    if not OLDEST <= version <= NEWEST:
        oldest, newest, found = (".".join(map(str, each)) for each in (OLDEST, NEWEST, version))
        wanted = "pcprobe needs Python " + oldest + " to " + newest + ", and this is " + found + ". "
        return wanted + "Name another, as in: make PYTHON=python" + oldest
    return ""


if __name__ == "__main__":
    sys.exit(refusal(platform.system(), platform.machine(), sys.version_info[:2]) or None)
