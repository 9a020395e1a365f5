"""Train a surrogate, and calibrate its error estimates on shapes that it was not trained on."""

import hashlib
import inspect
import logging
from pathlib import Path

import numpy as np
import torch

from drumhead.experiments.atomic import lock
from drumhead.experiments.settings import SurrogateSettings, Tracking
from drumhead.experiments.surrogate.labels import Labelled
from drumhead.experiments.surrogate.learner import LatticeModule, SurrogateLearner, surrogate_loss
from drumhead.experiments.tracking import tracked
from drumhead.experiments.training import fit
from drumhead.networks import Runtime
from drumhead.networks.cores import keep_freed_memory
from drumhead.networks.wall import WallNetwork
from drumhead.surrogate.estimates import estimate
from drumhead.surrogate.model import Surrogate

log = logging.getLogger(__name__)


def train_surrogate(
    settings: SurrogateSettings, fitted: Labelled, held_out: Labelled, path: Path, tracking: Tracking
) -> None:
    """Write the weights to `path`, resuming from the last epoch of the same settings and code."""
    runtime = Runtime.choose(precision="fp32")
    keep_freed_memory()
    torch.manual_seed(settings.training.seed)
    network = WallNetwork(**settings.network)
    learner = SurrogateLearner(network, surrogate_loss, settings.training, runtime)
    key = _key(settings)
    checkpoint = path.parent / "checkpoints" / f"{key}.ckpt"
    params = settings.model_dump(exclude={"weights"})
    with lock(checkpoint), tracked(tracking, "surrogate", "surrogate", key=key, params=params) as tracker:
        fit(learner, LatticeModule(fitted, held_out, settings.training, runtime.device), checkpoint, tracker)
        surrogate = Surrogate(network.to(runtime.device), settings.lattices)
        network.calibration *= calibration(surrogate, held_out, settings.coverage)
        tracker.log_metrics({"calibration": float(network.calibration)})
        surrogate.save(path, errors={})


def calibration(surrogate: Surrogate, held_out: Labelled, coverage: float) -> float:
    """The least factor with which the estimates cover this share of errors in each family and lattice."""
    factors = []
    for nodes in surrogate.lattices:
        for family in np.unique(held_out.families):
            members = np.flatnonzero(held_out.families == family)
            ratios = []
            for chosen in np.array_split(members, -(-len(members) // 24)):
                answers = estimate(surrogate.network, [held_out.domains[index] for index in chosen], nodes)
                for answer, true in zip(answers, held_out.values[chosen], strict=True):
                    if answer:
                        ratios += [
                            *(abs(answer.values / true - 1) / answer.errors)[np.isfinite(answer.errors)]
                        ]
            if ratios:
                factors.append(np.quantile(ratios, coverage))
                log.info("%s on %d nodes needs a factor of %.2f", family, nodes, factors[-1])
    return float(max(factors))


def _key(settings: SurrogateSettings) -> str:
    """A hash of all that decides the weights before their calibration."""
    recipe = settings.model_dump_json(exclude={"weights", "lattices", "coverage"})
    folder = Path(inspect.getfile(Surrogate)).parent
    files = [
        *sorted(folder.glob("*.py")),
        *(Path(inspect.getfile(part)) for part in (WallNetwork, surrogate_loss)),
    ]
    sources = [file.read_text(encoding="utf-8") for file in files]
    return hashlib.sha256("".join([recipe, *sources]).encode()).hexdigest()[:16]
