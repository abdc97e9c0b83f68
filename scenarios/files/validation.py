"""The base of every block of settings, and validation errors in the user's terms."""

import ast
import inspect
import itertools
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from scenarios.errors import InputError, suggest

Location = Sequence[str | int]


class Block(BaseModel):
    """Settings that refuse unknown keys and numbers that are not finite. Document a field by a docstring."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """Pydantic can read the docstrings itself, but does so on import, which every command waits for."""
        properties = handler.resolve_ref_schema(schema := handler(core_schema)).get("properties", {})
        for name, text in _docstrings(cls).items():
            if (field := cls.model_fields.get(name)) and (key := field.alias or name) in properties:
                properties[key]["description"] = text
        return schema

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                hint = suggest(str(key), cls.model_fields) if cls.model_fields else "there are no settings"
                raise PydanticCustomError("unknown_key", "unknown key; {hint}", {"key": key, "hint": hint})
        return given


def _docstrings(block: type[Block]) -> dict[str, str]:
    """By field, the text that stands under it in its class."""
    found = {}
    for each in reversed(block.__mro__[: block.__mro__.index(Block)]):
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(each))).body
        for pair in itertools.pairwise(getattr(definition, "body", ())):
            match pair:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
    return found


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
