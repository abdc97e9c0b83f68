"""What a scenario may leave out, because a file that it names says it."""

from pathlib import Path
from typing import Any

from scenarios.sources.blocks import RequestsBlock
from scenarios.sources.fileblocks import CsvBlock
from scenarios.sources.filenames import located
from scenarios.sources.graphs.tables import is_graph, read_graph
from scenarios.sources.schema import ScenarioFile


def from_matrix(data: dict[str, Any]) -> dict[str, Any]:
    """A matrix gives a node for each column and a request for each row."""
    block = data.get("slowdown")
    is_matrix = isinstance(block, dict) and "matrix" in block
    return {"nodes": block, "requests": block} | data if is_matrix else data


def from_graph(spec: ScenarioFile, folder: Path) -> ScenarioFile:
    """The nodes of a topology bring its links, and requests that are drawn enter at its sensors."""
    if spec.paths is None and spec.links is None and (name := _graph(spec.nodes, folder)):
        spec = spec.model_copy(update={"links": name})
    is_drawn = isinstance(spec.requests, RequestsBlock)
    if is_drawn and spec.gateways is None and (name := _graph(spec.links, folder)):
        spec = spec.model_copy(update={"gateways": read_graph(located(folder, name)).gateways or None})
    return spec


def _graph(given: object, folder: Path) -> str | None:
    name = given.csv if isinstance(given, CsvBlock) else getattr(given, "graph", given)
    return name if isinstance(name, str) and is_graph(located(folder, name)) else None
