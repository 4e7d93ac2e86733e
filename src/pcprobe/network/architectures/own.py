"""A network in the user's own Python file."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field, JsonValue

from pcprobe.network.architectures.kind import Kind, Task

if TYPE_CHECKING:
    from pcprobe.network.base import Network


class OwnNetwork(Kind):
    """Your own network. docs/networks.md says what it must provide."""

    file: Path
    """The Python file, from the folder that you run pcprobe in. Only training and evaluation import it."""
    name: str = Field(pattern=r"^[^\W\d]\w*$")
    """The class or function in it, which is called as `name(shape, classes, **options)`."""
    options: dict[str, JsonValue] | None = None
    """Its keyword arguments."""
    files: tuple[Path, ...] | None = None
    """Further files that count as its code, such as the modules of yours that it imports."""

    def build(self, task: Task) -> "Network":
        from pcprobe.network.own import own_network

        return own_network(self, task)

    @property
    def code_files(self) -> tuple[Path, ...]:
        return (self.file, *(self.files or ()))
