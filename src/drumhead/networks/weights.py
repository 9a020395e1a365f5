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

FORMAT_VERSION = 1
METADATA_KEY = "drumhead"  # a single key, since safetensors writes several in a random order


class WeightsError(ValueError):
    """The file does not hold a network that can be used."""


@dataclass(frozen=True)
class Weights:
    """A trained network, on the CPU and in evaluation mode, with what was saved beside it."""

    network: nn.Module
    encoding: dict[str, Any]  # how its inputs were made
    errors: dict[str, Any]  # as measured on held-out domains


def save_weights(
    path: str | os.PathLike[str],
    network: nn.Module,
    *,
    encoding: Mapping[str, Any],
    errors: Mapping[str, Any],
    arguments: Mapping[str, Any] | None = None,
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
        network.load_state_dict(tensors)
    except (TypeError, ValueError, RuntimeError) as error:
        reason = " ".join(str(error).split())
        raise WeightsError(
            f"the contents of {path} do not make the {name} that it names: {reason}"
        ) from error
    return Weights(network.eval(), description["encoding"], description["errors"])


def _description(path: str | os.PathLike[str], metadata: dict[str, str]) -> dict[str, Any]:
    try:
        description = json.loads(metadata[METADATA_KEY])
        if description["format_version"] <= FORMAT_VERSION:
            return {key: description[key] for key in ("architecture", "arguments", "encoding", "errors")}
    except (KeyError, TypeError, json.JSONDecodeError) as error:
        raise WeightsError(f"{path} lacks the description that drumhead saves with a network") from error
    raise WeightsError(
        f"{path} has format version {description['format_version']}; upgrade drumhead to read it"
    )
