"""Model files: arrays in the safetensors format, which holds no code, under a versioned JSON header."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from policies.interface import Task
from scenarios.errors import InputError
from scenarios.files.atomic import replacing
from scenarios.files.text import sha256_of
from scenarios.model.history import History

VERSION = 3
Arrays = dict[str, np.ndarray]
_BEFORE_3 = {"fdqn": {"participation": 1.0}, "fdqn-paper": {"participation": 1.0, "availability": False}}
"""Settings that came with format 3, as every model had them before."""


class _Versioned(BaseModel):
    version: int = VERSION


class Header(_Versioned):
    policy: str
    objective: str
    settings: dict[str, Any]
    task: str  # a digest of the topology, the training requests and the seed
    curve: list[dict[str, float]]  # one point per finished round
    own_state: Any = None  # of a user's subclass: see `ownstate`
    unsaved: str = ""  # a variable of that subclass which could not be saved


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
        return _migrated(Header.model_validate_json(text)), arrays
    except OSError as error:
        raise InputError(f"{path}: cannot read the model: {error}") from None
    except (SafetensorError, KeyError, TypeError, ValidationError) as error:
        raise InputError(f"{path}: not a whole fogbridge model file ({error})") from None


def _migrated(header: Header) -> Header:
    if header.version < 3:
        header.settings |= _BEFORE_3.get(header.policy, {})
    return header


def fingerprint(*parts: object) -> np.ndarray:
    """A digest of plain values, as an array that a model file can hold."""
    return np.array(bytearray(hashlib.sha256(repr(parts).encode()).digest()))


def home_of(task: Task) -> np.ndarray:
    """A digest of all that congestion prices depend on."""
    return fingerprint(task.topology.digest, task.requests.digest, task.horizon)


def history_arrays(history: History | None) -> Arrays:
    return {f"history/{name}": array for name, array in vars(history).items()} if history else {}


def history_in(arrays: Arrays) -> History | None:
    """None for a model of format 1, which has no history."""
    return History(arrays["history/instances"], arrays["history/rows"]) if "history/rows" in arrays else None


def history_file(model: Path) -> Path:
    """Where the history lies of a model in a user's own format."""
    return model.with_name(f"{model.name}.history")


def write_history(model: Path, history: History) -> None:
    content = safetensors.numpy.save(history_arrays(history), {"version": "1", "model": _model_digest(model)})
    history_file(model).write_bytes(content)


def read_history(model: Path) -> History | None:
    """What a model of any format was trained on; None if that is not known."""
    for path in (model, history_file(model)):
        with suppress(OSError, SafetensorError), safe_open(path, framework="np") as file:
            if path is model or (file.metadata() or {}).get("model") == _model_digest(model):
                names = [name for name in file.keys() if name.startswith("history/")]  # noqa: SIM118
                if history := history_in({name: file.get_tensor(name) for name in names}):
                    return history
    return None


def _model_digest(model: Path) -> str:
    files = sorted(filter(Path.is_file, model.rglob("*"))) if model.is_dir() else [model]
    return hashlib.sha256("".join(map(sha256_of, files)).encode()).hexdigest()


def _digest(header: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
