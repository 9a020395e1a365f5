"""Networks as safetensors files that say what they are. Nothing in them is pickled."""

import json
import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from drumhead.networks.cnn import EigenvalueCNN
from drumhead.networks.fno import EigenfunctionFNO

FORMAT_VERSION = 2
METADATA_KEY = "drumhead"  # a single key, since safetensors writes several in a random order
DESCRIBED = ("format_version", "architecture", "arguments", "encoding", "errors", "first")
# What the networks of format version 1 took for granted.
CNN_1_CHANNELS = {32: [64, 128, 256], 64: [32, 64, 128, 256]}
CNN_1, FNO_1 = {"widths": [512, 128], "gain": 0.1}, {"normalize": False, "gain": 1, "falloff": 0}


class WeightsError(ValueError):
    """The file does not hold a network that can be used."""


@dataclass(frozen=True)
class Weights:
    """A trained network, on the CPU and in evaluation mode, with what was saved beside it."""

    network: nn.Module
    encoding: dict[str, Any]  # how its inputs were made
    errors: dict[str, Any]  # as measured on held-out domains
    first: int  # the eigenpair index of its first output


def save_weights(
    path: str | os.PathLike[str],
    network: nn.Module,
    *,
    encoding: Mapping[str, Any],
    errors: Mapping[str, Any],
    arguments: Mapping[str, Any] | None = None,
    first: int = 1,
) -> None:
    """Write a network that `type(network)(**arguments)` rebuilds, replacing `path` atomically.

    `arguments` are by default `network.arguments`. They, `encoding` and `errors` are stored as JSON, with
    arrays and tensors as lists.
    """
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    if broken := [name for name, tensor in tensors.items() if not tensor.isfinite().all()]:
        raise WeightsError(f"{broken[0]} is not finite, so {path} was not written; did training diverge?")
    description = {
        "format_version": FORMAT_VERSION,
        "architecture": type(network).__name__,
        "arguments": network.arguments if arguments is None else dict(arguments),
        "encoding": dict(encoding),
        "errors": dict(errors),
        "first": first,
    }
    metadata = {METADATA_KEY: json.dumps(description, default=lambda array: array.tolist())}
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(safetensors.torch.save(tensors, metadata))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def load_weights(path: str | os.PathLike[str], *architectures: type[nn.Module]) -> Weights:
    """Rebuild the network in a file, which must be one of `architectures` (by default the paper's two)."""
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            description = _description(path, file.metadata() or {})
            tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
    except (OSError, safetensors.SafetensorError) as error:
        raise WeightsError(f"cannot read {path} as a safetensors file: {error}") from error
    known = {kind.__name__: kind for kind in architectures or (EigenvalueCNN, EigenfunctionFNO)}
    name = description["architecture"]
    if name not in known:
        raise WeightsError(f"{path} holds a network of type {name}, not {' or '.join(known)}")
    try:
        with torch.random.fork_rng(devices=[]):  # initial weights must not use up the caller's seed
            network = known[name](**description["arguments"])
        if description["format_version"] == 1:
            _require_parts_of_version_1(network)
        network.load_state_dict(tensors)
    except (TypeError, ValueError, RuntimeError) as error:
        reason = " ".join(str(error).split())
        raise WeightsError(
            f"the contents of {path} do not make the {name} that it names: {reason}"
        ) from error
    return Weights(network.eval(), description["encoding"], description["errors"], description["first"])


def _description(path: str | os.PathLike[str], metadata: dict[str, str]) -> dict[str, Any]:
    try:
        description = json.loads(metadata[METADATA_KEY])
        if description["format_version"] == 1:
            description = _from_version_1(description)
        if description["format_version"] <= FORMAT_VERSION:
            return {key: description[key] for key in DESCRIBED}
    except (KeyError, TypeError, json.JSONDecodeError) as error:
        raise WeightsError(f"{path} lacks the description that drumhead saves with a network") from error
    raise WeightsError(
        f"{path} has format version {description['format_version']}; upgrade drumhead to read it"
    )


def _from_version_1(description: dict[str, Any]) -> dict[str, Any]:
    arguments = description["arguments"]
    if description["architecture"] == "EigenvalueCNN":
        arguments = {"channels": CNN_1_CHANNELS[arguments["resolution"]]} | CNN_1 | arguments
    if description["architecture"] == "EigenfunctionFNO":
        arguments = FNO_1 | arguments
    return description | {"arguments": arguments, "first": 1}


def _require_parts_of_version_1(network: nn.Module) -> None:
    """A user's class builds its own CNN or FNO, which with other arguments would predict wrongly."""
    for part in network.modules():
        if isinstance(part, EigenvalueCNN | EigenfunctionFNO):
            needed = FNO_1 if isinstance(part, EigenfunctionFNO) else CNN_1
            if part.options | needed != part.options:
                raise ValueError(
                    f"in format version 1 its {type(part).__name__} needs the arguments {needed}"
                )
