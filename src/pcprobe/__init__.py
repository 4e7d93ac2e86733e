"""Does a predictive coding network's energy probe know when it is right better than softmax does?

`probe` reads any torch network, `compare` scores readouts against each other, and `load` opens a study.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pcprobe.confidence.compare import compare
    from pcprobe.network.api import probe
    from pcprobe.studies.results import load

__all__ = ["compare", "load", "probe"]
_HOMES = {"compare": "confidence.compare", "load": "studies.results", "probe": "network.api"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `import pcprobe` needs no torch.
    if name in _HOMES:
        return getattr(import_module(f"pcprobe.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
