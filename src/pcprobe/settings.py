"""The base of all validated settings. Values live in config/; a model only says what is allowed."""

from collections import Counter
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    return value


Count = Annotated[int, BeforeValidator(_not_a_switch), Field(gt=0)]
Steps = Annotated[int, BeforeValidator(_not_a_switch), Field(ge=0)]
Seed = Annotated[int, BeforeValidator(_not_a_switch), Field(ge=0, lt=2**32)]
Real = Annotated[float, BeforeValidator(_not_a_switch)]
Positive = Annotated[float, BeforeValidator(_not_a_switch), Field(gt=0)]
Weight = Annotated[float, BeforeValidator(_not_a_switch), Field(ge=0)]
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


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def plain(self, **options: Any) -> dict[str, Any]:
        """As JSON, defaults included."""
        return self.model_dump(mode="json", **options)
