"""Sizes beyond which an input is refused, before memory is spent on it."""

from scenarios.errors import InputError

REQUESTS = 5_000_000
NODES = 20_000
GATEWAYS = 5_000
PATHS = 5_000_000  # gateways x nodes
LINKS = 100_000
FACTORS = 20_000_000  # kinds x nodes
PAIRS = 2_000_000_000  # requests x nodes
EXPORTED = 20_000_000  # coefficients in a model that is written out
YAML_BYTES = 50_000_000
YAML_VALUES = 5_000_000  # with every alias expanded
YAML_DEPTH = 32
SWEEP_POINTS = 100_000
LINE_LENGTH = 1_000_000
LARGEST = 1e30  # so that no product of inputs overflows
SMALLEST = 1e-30  # of a number that is divided by


def check(count: int, limit: int, what: str, source: str) -> None:
    if count > limit:
        raise InputError(f"{source}: too many {what}: {count:,} is beyond the limit of {limit:,}")
