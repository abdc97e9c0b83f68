"""Telling which of our columns an unfamiliar heading may stand for."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

_UNITS = (
    "b kb mb gb tb kib mib gib ko mo go bit bits byte bytes bps kbps mbps gbps s sec secs second seconds ms "
    "us min minutes h hours mi mips mhz ghz w watt watts km core cores milli millicores vcpu unit units"
)
_QUALIFIERS = (
    "task job cloudlet node vm host machine link request requests requested req required requirement "
    "demand needed wanted usage capacity cap size file num number count of in per total max"
)
_PADDING = {*_UNITS.split(), *_QUALIFIERS.split()}
_TIMES = ("arrival", "duration", "deadline", "latency")  # which the word `time` may pad too
_SYNONYMS = {
    "name": "node, host, hostname, machine, vm, server, device",
    "tier": "layer",
    "cpu": "vcpu, millicores, cores",
    "memory": "ram, mem",
    "mips": "speed, cpu rate, cpu speed, processing speed",
    "cpu_cost": "price, cost, cpu price, rate per mips",
    "memory_cost": "ram cost, memory price",
    "idle_power": "idle, power idle",
    "busy_power": "busy, power busy, max power, peak power, active power",
    "cores": "pes",
    "gateway": "source, src, origin",
    "arrival": "submit, submission, release, generation, timestamp, began, start",
    "length": "mi, instructions, million instructions",
    "duration": "lease, lifetime",
    "deadline": "ddl, due",
    "input_size": "data size",
    "response_size": "output",
    "latency": "delay, rtt, ping",
    "bandwidth": "bw",
    "from": "source, src",
    "to": "target, destination, dst, dest",
}


def respelt(title: str, ours: Iterable[str]) -> str | None:
    """The name that a heading is, but for a slip, a unit or a word such as `required`."""
    return next((name for name in ours if _reads_as(title, name, name, slips=True)), None)


def synonym(title: str, ours: Iterable[str]) -> str | None:
    """The name for which a heading is another word."""
    for name in ours:
        if any(_reads_as(title, other, name) for other in _SYNONYMS.get(name, "").split(", ") if other):
            return name
    return None


def _reads_as(title: str, spelling: str, name: str, slips: bool = False) -> bool:
    wanted = _words(spelling)
    padding = _PADDING.union(["time"] if name in _TIMES else []).difference(wanted)
    whole, bare = "".join(wanted), "".join(word for word in wanted if word not in _PADDING)
    for text in (title, re.sub(r"[(\[].*?[)\]]", " ", title)):
        core = "".join(word for word in _words(text) if word not in padding)
        if core == whole or (slips and core and (core == bare or _is_slip(core, whole))):
            return True
    return False


def _is_slip(typed: str, meant: str) -> bool:
    """One letter is wrong, missing or added, or some are swapped."""
    shared = sum(block.size for block in SequenceMatcher(None, typed, meant).get_matching_blocks())
    longer = max(len(typed), len(meant))
    is_close = shared >= longer - 1 and 2 * shared > 0.82 * (len(typed) + len(meant))
    return typed[0] == meant[0] and (is_close or sorted(typed) == sorted(meant))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z](?!B))", " ", text).lower())
