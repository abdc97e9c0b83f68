"""The base of every block of settings, and validation errors in the user's terms."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from scenarios.errors import InputError, suggest

Location = Sequence[str | int]


class Block(BaseModel):
    """Settings that refuse unknown keys and numbers that are not finite. Document a field by a docstring."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                hint = suggest(str(key), cls.model_fields) if cls.model_fields else "there are no settings"
                raise PydanticCustomError("unknown_key", "unknown key; {hint}", {"key": key, "hint": hint})
        return given


B = TypeVar("B", bound=Block)


def validated(block: type[B], given: Any, source: str | Callable[[Location], str]) -> B:
    """`given` as a `block`. `source` names where it came from, perhaps by the location of the mistake."""
    try:
        return block.model_validate(given)
    except ValidationError as failure:
        # Of a union's branches, the one that got furthest is the one that the user meant.
        error = max(failure.errors(), key=lambda each: (len(each["loc"]), each["type"] == "unknown_key"))
        keys = [*error["loc"], *([error["ctx"]["key"]] if error["type"] == "unknown_key" else [])]
        location = _within(given, keys) + (keys[-1:] if error["type"] == "missing" else [])
        cause = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if isinstance(error["input"], str | int | float):
            cause += f", not {error['input']!r}"
        place = source if isinstance(source, str) else source(location)
        raise InputError(": ".join(filter(None, [place, ".".join(map(str, location)), cause]))) from None


def _within(given: Any, keys: Location) -> list[str | int]:
    """The keys that lead into `given`, without the names that pydantic gives to a union's branches."""
    found = []
    for key in keys:
        if (isinstance(given, dict) and key in given) or (isinstance(given, list) and isinstance(key, int)):
            found.append(key)
            given = given[key]  # type: ignore[index]
    return found
