"""A condition that an outside command runs, for networks in JAX or anything else. See docs/commands.md."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from pcprobe.settings import Settings

REQUIRED = ("{seed}", "{output}")


def _words(command: Any) -> Any:
    if not isinstance(command, list | tuple):
        raise ValueError("give a list, with the program and then each argument: no shell splits it")
    for word in command:
        if not isinstance(word, str):  # YAML would make 1.1 of 1.10, and a mapping of {seed}.
            raise ValueError(f'put quotes around numbers and braces, as in "5" and "{{seed}}", not {word}')
    return command


class Command(Settings):
    command: Annotated[tuple[str, ...], BeforeValidator(_words)] = Field(min_length=1, max_length=1000)
    """The program and its arguments, as a list. No shell reads them. `{seed}`, `{data}`, `{output}`,
    `{state}` and `{python}` are filled in."""
    files: tuple[str, ...] = Field((), max_length=1000)
    """Files that count as the command's code, besides any that its arguments name. If one changes, the
    condition's runs are stale."""
    description: str | None = None
    """A sentence on this condition, for the page. It is no part of the registered plan."""
    movement_clamp: Literal["label", "prediction"] = "label"
    """Which of the movement columns, if the command writes them, is the condition's `movement`."""

    @model_validator(mode="after")
    def _is_given_what_it_needs(self) -> Self:
        for placeholder in REQUIRED:
            if not any(placeholder in argument for argument in self.command):
                raise ValueError(f"command: some argument must have {placeholder}")
        return self

    @property
    def code_files(self) -> list[str]:
        return code_files(self.command, self.files)


def code_files(command: tuple[str, ...] | list[str], files: tuple[str, ...] | list[str]) -> list[str]:
    """Those listed, and those in the working folder that an argument names, as in `--config=a.toml`."""
    words = (argument.rpartition("=")[2] for argument in command)
    named = [word for word in words if not os.path.isabs(word) and os.path.isfile(word)]  # noqa: PTH113, PTH117
    return sorted({*files, *named})
