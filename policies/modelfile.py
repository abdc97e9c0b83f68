"""Model files: arrays in the safetensors format, which holds no code, under a versioned JSON header."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from scenarios.atomic import replacing
from scenarios.errors import InputError
from scenarios.model import Objective

VERSION = 1
Arrays = dict[str, np.ndarray]


class _Versioned(BaseModel):
    version: int = VERSION


class Header(_Versioned):
    policy: str
    objective: Objective
    settings: dict[str, Any]
    task: str  # a digest of the topology, the training requests and the seed
    curve: list[dict[str, float]]  # one point per finished round


def write(path: Path, header: Header, arrays: Mapping[str, np.ndarray]) -> None:
    packed = {name: np.array(array, order="C") for name, array in arrays.items()}
    text = header.model_dump_json()
    with replacing(path) as scratch:
        scratch.write_bytes(
            safetensors.numpy.save(packed, {"fogbridge": text, "sha256": _digest(text, packed)})
        )


def read(path: Path) -> tuple[Header, Arrays]:
    try:
        with safe_open(path, framework="np") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - not a dict
        text = metadata["fogbridge"]
        if (version := _Versioned.model_validate_json(text).version) > VERSION:
            raise InputError(f"{path}: model format {version} is newer than {VERSION}; upgrade fogbridge")
        if metadata["sha256"] != _digest(text, arrays):
            raise InputError(f"{path}: the model file is damaged: its checksum does not match")
        return Header.model_validate_json(text), arrays
    except OSError as error:
        raise InputError(f"{path}: cannot read the model: {error}") from None
    except (SafetensorError, KeyError, TypeError, ValidationError) as error:
        raise InputError(f"{path}: not a whole fogbridge model file ({error})") from None


def _digest(header: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
