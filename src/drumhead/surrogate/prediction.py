"""Eigenpairs from the surrogate where it can vouch for them, and from finite elements where it cannot."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from drumhead.fem import solve
from drumhead.fem.solver import check_request
from drumhead.geometry import Domain, Shape
from drumhead.geometry.encoding import Encoding
from drumhead.networks import EigenfunctionFNO, EigenvalueCNN, Runtime, WeightsError, load_weights
from drumhead.networks.image_network import ImageNetwork
from drumhead.networks.wall import WallNetwork
from drumhead.spectrum import Spectrum
from drumhead.surrogate.image_models import ImageModel
from drumhead.surrogate.model import SHIPPED, Surrogate
from drumhead.surrogate.projection import MODES

ModelPath = str | os.PathLike[str] | None

_CPU_BATCH, _GPU_BATCH = 32, 256  # on a CPU, a batch's fields should stay in the cache
_KEPT_MODES = 2000  # spectra of one call that hold their modes, at 50 to 200 kB each


def predict(
    domain: Shape, k: int = 10, *, tol: float = 5e-3, model: ModelPath = None, device: str = "cpu"
) -> Spectrum:
    """The lowest k Dirichlet eigenpairs, each value with an estimated relative error of at most `tol`.

    Finite elements take over, and `method` says so, if the surrogate's estimate exceeds `tol`, if it cannot
    resolve the shape, or if k is above 20. `model` is the weights file of another surrogate, or of a CNN or
    an FNO of the paper. Their values or modes replace those found as above, however far off they are.
    """
    return next(predict_each([Domain.of(domain)], k, tol=tol, model=model, device=device))


def predict_many(
    domains: Iterable[Shape], k: int = 10, *, tol: float = 5e-3, model: ModelPath = None, device: str = "cpu"
) -> list[Spectrum]:
    """`predict` for each domain, several times faster than one by one."""
    return list(predict_each(domains, k, tol=tol, model=model, device=device))


def predict_each(
    domains: Iterable[Shape], k: int = 10, *, tol: float = 5e-3, model: ModelPath = None, device: str = "cpu"
) -> Iterator[Spectrum]:
    """`predict_many` as a stream, whose memory does not grow with the number of domains."""
    check_request(k, tol)
    chosen = load_model(model, k, device)
    surrogate = chosen if isinstance(chosen, Surrogate) else load_model(None, k, device)
    assert isinstance(surrogate, Surrogate)
    if not isinstance(domains, Iterable):
        raise ValueError(f"a list of shapes is needed, not one {type(domains).__name__}; use predict")
    numbered, size = enumerate(domains), _CPU_BATCH if surrogate.network.calibration.is_cpu else _GPU_BATCH
    while batch := list(islice(numbered, size)):
        spectra = _spectra(surrogate, batch, k, tol)
        yield from chosen.applied(spectra) if isinstance(chosen, ImageModel) else spectra


def load_model(model: ModelPath, k: int, device: str) -> Surrogate | ImageModel:
    """The model in a file, or the shipped one. It is read again only if the file has changed."""
    path = SHIPPED if model is None else Path(model).absolute()
    if not path.is_file():
        raise ValueError(f"there is no weights file {model}")
    loaded = _load(path, path.stat().st_mtime_ns, device)
    if isinstance(loaded, ImageModel) and k > (outputs := loaded.network.outputs):
        raise ValueError(f"k is {k}, but the network in {model} was trained up to k = {outputs}")
    return loaded


@lru_cache(maxsize=8)
def _load(path: Path, _modified: int, device: str) -> Surrogate | ImageModel:
    # Once glibc has freed a large block it keeps smaller ones, instead of faulting them in for each batch.
    np.empty(30 * 2**20, dtype=np.uint8)
    weights = load_weights(path, WallNetwork, EigenvalueCNN, EigenfunctionFNO)
    if weights.first > 1:
        raise WeightsError(f"the network in {path} starts at eigenpair {weights.first}, not at the first")
    try:
        runtime = Runtime.choose(device=device, precision="fp32")
        network = weights.network.requires_grad_(False).to(runtime.device, torch.float32)
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"device {device!r} cannot be used: {error}") from error
    if isinstance(network, ImageNetwork):
        try:
            return ImageModel(network, Encoding(**weights.encoding), runtime)
        except TypeError as error:
            raise WeightsError(f"{path} has the unknown encoding {weights.encoding}") from error
    return Surrogate.of(weights)


def _spectra(surrogate: Surrogate, batch: list[tuple[int, Shape]], k: int, tol: float) -> list[Spectrum]:
    domains = []
    for index, shape in batch:
        with _blaming(index):
            domains.append(Domain.of(shape))
    keep = batch[0][0] < _KEPT_MODES
    answers = surrogate.spectra(domains, k, tol, keep=keep) if k <= MODES else [None] * len(batch)
    spectra = []
    for (index, _), domain, answer in zip(batch, domains, answers, strict=True):
        with _blaming(index):
            spectra.append(answer or solve(domain, k, tol=tol))
    return spectra


@contextmanager
def _blaming(index: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        error.add_note(f"while predicting domain {index}")
        raise
