"""The kinds of network that a study can name. Importing this imports no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Union

from pydantic import Discriminator, Tag

from pcprobe.network.architectures.kind import Kind

KINDS = {"papers": "Papers", "mlp": "MLP", "vgg": "VGG", "residual": "Residual", "own": "OwnNetwork"}
"""Each kind's module in this package, and its class there."""
CLASSES = {kind: getattr(import_module(f"{__name__}.{kind}"), name) for kind, name in KINDS.items()}


def _tag(value: Any) -> str | None:
    """In brackets, which keeps it out of the key that an error message names."""
    if isinstance(value, dict):
        return "[own]" if "file" in value else f"[{value.get('kind', 'papers')}]"
    return next((f"[{kind}]" for kind, each in CLASSES.items() if isinstance(value, each)), None)


if TYPE_CHECKING:
    Architecture = Kind
else:
    _NAMED = ", ".join(kind for kind in KINDS if kind not in ("papers", "own"))
    Architecture = Annotated[
        Union[*(Annotated[each, Tag(f"[{kind}]")] for kind, each in CLASSES.items())],
        Discriminator(
            _tag,
            custom_error_type="architecture",
            custom_error_message=f"give a `kind` ({_NAMED}), a `file`, or `channels` and `hidden`",
        ),
    ]
