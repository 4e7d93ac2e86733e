"""The base of all validated settings. Values live in config/; a model only says what is allowed."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

Count = Annotated[int, Field(gt=0, lt=2**31)]
Steps = Annotated[int, Field(ge=0, lt=2**31)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
NAME = r"^[a-z0-9][a-z0-9_-]{0,63}$"
Name = Annotated[str, Field(pattern=NAME)]


def _distinct(values: tuple) -> tuple:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{value} is repeated")
    return values


Distinct = AfterValidator(_distinct)
Sorted = AfterValidator(lambda values: tuple(sorted(values)))
Seeds = Annotated[tuple[Seed, ...], Distinct, Sorted]


def _has_switch(value: Any) -> bool:
    return any(map(_has_switch, value)) if isinstance(value, list | tuple) else isinstance(value, bool)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_max_length=10_000)

    @field_validator("*", mode="wrap")
    @classmethod
    def _switches_are_not_numbers(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        """pydantic would take true for 1."""
        result = validate(value)
        if _has_switch(value) and not _has_switch(result):
            raise ValueError("expected a number, not true or false")
        return result

    def plain(self, **options: Any) -> dict[str, Any]:
        """As JSON, defaults included."""
        return self.model_dump(mode="json", **options)


class Coherent(Settings):
    """Settings whose keys constrain each other."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for fault in self._faults():
            raise ValueError(fault)
        return self

    def _faults(self) -> Iterator[str]:
        raise NotImplementedError
