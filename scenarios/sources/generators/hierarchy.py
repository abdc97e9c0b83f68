"""Devices behind access points, with edge servers and a cloud.

device --access-- access point --edge-- edge server
                       |
                     metro
                       |
                      core --cloud-- cloud server
"""

from collections.abc import Collection, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from scenarios.errors import InputError
from scenarios.files.validation import Block
from scenarios.model import Table, limits, stream
from scenarios.model.columns import Layout
from scenarios.model.network import LINKS
from scenarios.model.tables import NODES, QUEUES
from scenarios.sources.generators.values import PositiveValues, Values, deal
from scenarios.sources.labels import Tiers

CORE = "core"
Cores = Annotated[int, Field(ge=1, le=1_000_000)]


class NodeGroup(Block):
    """The nodes of one tier. The keys are the columns of `nodes`, with their defaults."""

    count: Annotated[int, Field(ge=0, le=limits.NODES)] = 1
    mips: PositiveValues | None = None
    cores: Cores | Annotated[list[Cores], Field(min_length=1)] | None = None
    queue: Literal["shared", "fifo"] = "shared"
    idle_power: Values | None = None
    busy_power: Values | None = None
    cpu: PositiveValues | None = None
    memory: PositiveValues | None = None
    gpu: Values | None = None
    cpu_cost: Values | None = None
    memory_cost: Values | None = None
    gpu_cost: Values | None = None


class NodeGroups(Block):
    """Nodes by tier, named `device-1`, `edge-1` and so on. Each device is a gateway."""

    device: NodeGroup | None = None
    edge: NodeGroup | None = None
    cloud: NodeGroup | None = None


class LinkGroup(Block):
    """The links of one level. The keys are the columns of `links`, with their defaults."""

    latency: Values | None = None
    bandwidth: PositiveValues | None = None
    network_cost: Values | None = None
    power: Values | None = None


class LinkGroups(Block):
    """Links that put devices behind access points, with edge servers and a cloud."""

    access_points: Annotated[int, Field(ge=1, le=limits.GATEWAYS)] | None = None
    """Named `ap-1`, `ap-2` and so on. Default: one for each edge server."""
    access: LinkGroup = LinkGroup()
    """From each device to its access point."""
    edge: LinkGroup = LinkGroup()
    """From each access point to its edge server."""
    metro: LinkGroup = LinkGroup()
    """From each access point to the switch `core`."""
    cloud: LinkGroup = LinkGroup()
    """From `core` to each cloud server."""


def draw_nodes(block: NodeGroups, tiers: Tiers, seed: int, source: str) -> Table:
    groups: dict[str, NodeGroup] = {tier: group for tier, group in block if group and group.count}
    if not groups:
        raise InputError(f"{source}: the table is empty")
    counts = [group.count for group in groups.values()]
    limits.check(sum(counts), limits.NODES, "nodes", source)
    names = [f"{tier}-{number + 1}" for tier, group in groups.items() for number in range(group.count)]
    nodes = {
        "name": np.array(names, object),
        "tier": np.repeat([tiers.of_node(tier) for tier in groups], counts),
        "queue": np.repeat([QUEUES.index(group.queue) for group in groups.values()], counts),
        **_numbers([(tier, group, group.count) for tier, group in groups.items()], NODES, seed, "nodes"),
    }
    for node in np.flatnonzero(nodes.get("busy_power", np.nan) < nodes.get("idle_power", np.nan)):
        raise InputError(f"{source}: the busy_power of {names[node]} is less than its idle_power")
    return nodes


def draw_links(
    block: LinkGroups, names: Sequence[str], tiers: Sequence[str], seed: int, source: str
) -> tuple[Table, list[str]]:
    """The rows of `links` for nodes of these names and tiers, and the gateways."""
    members: dict[str, list[str]] = {tier: [] for tier in NodeGroups.model_fields}
    for name, tier in zip(names, tiers, strict=True):
        if tier not in members:
            cause = f"they are drawn for the tiers {', '.join(members)}, and not for '{tier}'"
            raise InputError(f"{source}: {cause}; write the links out")
        members[tier].append(name)
    devices, servers, clouds = members.values()
    points = [f"ap-{number + 1}" for number in range(block.access_points or len(servers) or 1)]
    for name in sorted({*points, CORE}.intersection(names)):
        raise InputError(f"{source}: '{name}' is the name of a generated switch; give the node another")
    ends = {
        "access": _in_turn(devices, points, len(devices)),
        "edge": _in_turn(points, servers, max(len(points), len(servers)) if servers else 0),
        "metro": [(point, CORE) for point in points if clouds or len(points) > 1],
        "cloud": [(CORE, name) for name in clouds],
    }
    one, other = np.array([pair for pairs in ends.values() for pair in pairs], object).T
    groups = [(level, getattr(block, level), len(pairs)) for level, pairs in ends.items()]
    return {"from": one, "to": other, **_numbers(groups, LINKS, seed, "links")}, devices or points


def refuse_idle_levels(block: LinkGroups, tiers: Collection[str], source: str) -> None:
    """`tiers` are those that the scenario has, even with a count of 0, which a sweep may pass through."""
    needs = {"access": "device", "edge": "edge", "cloud": "cloud"}
    for level in sorted(block.model_fields_set & needs.keys()):
        if needs[level] not in tiers:
            raise InputError(f"{source}: {level} has no effect, because no node has the tier {needs[level]}")
    one_point = block.access_points == 1 or not (block.access_points or "edge" in tiers)
    if "metro" in block.model_fields_set and one_point and "cloud" not in tiers:
        raise InputError(f"{source}: metro has no effect with one access point and no cloud")


def _in_turn(ones: Sequence[str], others: Sequence[str], count: int) -> list[tuple[str, str]]:
    return [(ones[turn % len(ones)], others[turn % len(others)]) for turn in range(count)]


def _numbers(groups: Sequence[tuple[str, Block, int]], layout: Layout, seed: int, key: str) -> Table:
    """The columns that some group gives, with the default in the rows of the others."""
    table: Table = {}
    for name, column in layout.items():
        if column.text or all(getattr(group, name, None) is None for _, group, _ in groups):
            continue
        default, parts = np.nan if column.default is None else column.default, []
        for label, group, count in groups:
            given = getattr(group, name)
            rng = stream(seed, f"{key}.{label}.{name}")
            parts.append(deal(default if given is None else given, count, rng))
        table[name] = np.concatenate(parts)
    return table
