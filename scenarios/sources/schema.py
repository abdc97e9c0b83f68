"""What a scenario file may say. `fogbridge schema` prints this as a JSON Schema."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Discriminator, Field, Tag, WithJsonSchema, model_validator

from scenarios.files.validation import Block
from scenarios.model.columns import Layout
from scenarios.model.network import LINKS
from scenarios.model.tables import NODES, PATHS, REQUESTS, SLOWDOWN
from scenarios.sources.blocks import NodesBlock, PathsBlock, PythonBlock, RequestsBlock
from scenarios.sources.fileblocks import CsvBlock, GraphBlock, MatrixBlock
from scenarios.sources.generators.hierarchy import LinkGroups, NodeGroups
from scenarios.sources.generators.slowdown import SlowdownBlock
from scenarios.sources.generators.values import NonNegative

VERSION = 2
Term = Literal["cost", "response_time", "energy", "device_energy", "late", "makespan"]


def rows_schema(layout: Layout, closed: bool = True) -> dict[str, Any]:
    """The JSON Schema of a table given as a list of rows."""
    properties: dict[str, Any] = {name: {} for name in ("id", "notes", "comment")}
    for name, column in layout.items():
        if column.internal:
            continue
        number = {"type": "number", "exclusiveMinimum" if column.positive else "minimum": 0}
        kind = {"enum": list(column.choices)} if column.choices else {} if column.text else number
        kind = {**number, "type": ["number", "string"]} if name == "arrival" else kind  # or a date
        properties[name] = {"description": column.meaning, **kind}
    required = [name for name, column in layout.items() if column.required]
    row = {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": not closed,
    }
    return {"type": "array", "minItems": 1, "items": row}


def _form(given: Any) -> str | None:
    if isinstance(given, dict) and "python" in given:
        return "<python>"
    if isinstance(given, dict):
        return next((f"<{key}>" for key in ("csv", "graph", "matrix") if key in given), "<block>")
    return "<file>" if isinstance(given, str) else "<rows>" if isinstance(given, list) else None


def _form_of_nodes(given: Any) -> str | None:
    form = _form(given)
    grouped = form == "<block>" and any(isinstance(given.get(tier), dict) for tier in NodeGroups.model_fields)
    return "<groups>" if grouped or (form == "<block>" and "device" in given) else form


_FORM = Discriminator(
    _form,
    custom_error_type="table",
    custom_error_message="should be a list of rows, a CSV file's name, or a block that generates the table",
)
Rows = list[dict[str, Any]]
_Files = (
    Annotated[str, Tag("<file>")]
    | Annotated[CsvBlock, Tag("<csv>")]
    | Annotated[PythonBlock, Tag("<python>")]
)
_Graph = Annotated[GraphBlock, Tag("<graph>")]
_Matrix = Annotated[MatrixBlock, Tag("<matrix>")]
_NodeRows = Annotated[Rows, WithJsonSchema(rows_schema(NODES, closed=False)), Tag("<rows>")]
_PathRows = Annotated[Rows, WithJsonSchema(rows_schema(PATHS)), Tag("<rows>")]
_RequestRows = Annotated[Rows, WithJsonSchema(rows_schema(REQUESTS, closed=False)), Tag("<rows>")]
NodesTable = Annotated[
    _NodeRows
    | _Files
    | _Graph
    | _Matrix
    | Annotated[NodesBlock, Tag("<block>")]
    | Annotated[NodeGroups, Tag("<groups>")],
    replace(_FORM, discriminator=_form_of_nodes),
]
PathsTable = Annotated[_PathRows | _Files | Annotated[PathsBlock, Tag("<block>")], _FORM]
RequestsTable = Annotated[_RequestRows | _Files | _Matrix | Annotated[RequestsBlock, Tag("<block>")], _FORM]
_LinkRows = Annotated[Rows, WithJsonSchema(rows_schema(LINKS)), Tag("<rows>")]
_SlowdownRows = Annotated[Rows, WithJsonSchema(rows_schema(SLOWDOWN)), Tag("<rows>")]
LinksTable = Annotated[_LinkRows | _Files | _Graph | Annotated[LinkGroups, Tag("<block>")], _FORM]
SlowdownTable = Annotated[_SlowdownRows | _Files | _Matrix | Annotated[SlowdownBlock, Tag("<block>")], _FORM]
_ONLY_OURS: dict[str, Any] = {
    key: {"items": {"propertyNames": {"enum": list(rows_schema(layout)["items"]["properties"])}}}
    for key, layout in {"nodes": NODES, "requests": REQUESTS, "training_requests": REQUESTS}.items()
}
"""Without `extra`, rows have no other columns."""


class ViewBlock(Block):
    """What a policy may know."""

    delay: NonNegative = 0.0
    """It sees the load of other machines and of links as it was this many seconds ago."""
    hide: list[Literal["slowdown"]] = []
    """Tables that it can find out only from outcomes."""


class ScenarioFile(Block):
    """A fogbridge scenario."""

    model_config = ConfigDict(
        json_schema_extra={
            "if": {"required": ["extra"]},
            "else": {"properties": _ONLY_OURS},
            "required": [],
            "anyOf": [{"required": ["nodes", "requests"]}, {"required": ["slowdown"]}],  # a matrix gives both
        }
    )

    version: Literal[1, 2] | None = None
    """Default: 1 if the file uses nothing that version 2 brought."""
    name: str | None = None
    """Default: the file's name."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    objective: Term | dict[Term, NonNegative] = "cost"
    """What to minimise: one term, or weights on several."""
    overdue: Literal["finish", "drop"] = "finish"
    """Whether a request runs on past its deadline, or leaves at it."""
    start: NonNegative | None = None
    """When time starts, for makespan, energy and utilisation. Default: the first arrival."""
    view: ViewBlock = ViewBlock()
    extra: list[str] = []
    """Columns of your own, in `requests` or `nodes`, to carry through to the policy."""
    nodes: NodesTable
    gateways: list[str] | None = None
    """Default: those that `paths` or the requests name, and the nodes of tier device."""
    paths: PathsTable | None = None
    """Default: every gateway reaches every node, at once and for free."""
    links: LinksTable | None = None
    """In place of `paths`: a graph whose links have a queue in each direction."""
    slowdown: SlowdownTable | None = None
    """Factors on a request's length, by its kind and the node. A missing pair is 1."""
    requests: RequestsTable
    training_requests: RequestsTable | None = None
    """Default: a separate draw where requests are generated or sampled; otherwise the requests themselves."""
    policies: dict[str, dict[str, Any]] = {}
    """Settings, by policy name."""

    @model_validator(mode="after")
    def _consistent(self) -> "ScenarioFile":
        if self.paths is not None and self.links is not None:
            raise ValueError("give paths or links, not both")
        if isinstance(self.objective, dict) and not any(self.objective.values()):
            raise ValueError("objective: give some term a weight above 0")
        if self.gateways is not None and isinstance(self.paths, PathsBlock):
            raise ValueError("generated paths name their own gateways; leave out gateways")
        return self
