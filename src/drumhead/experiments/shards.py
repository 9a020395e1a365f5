"""Generate, solve and encode one shard of the data set."""

import logging
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from drumhead.experiments.atomic import replacing
from drumhead.experiments.labels import label
from drumhead.experiments.settings import Shard
from drumhead.experiments.stores import BLOCK, StoreWriter
from drumhead.geometry import Domain
from drumhead.geometry.random_domains import random_domain

log = logging.getLogger(__name__)


def generate(shard: Shard, path: Path) -> None:
    """Write the shard's store, a block at a time, so that memory does not grow with its size."""
    indices, outlines = shard.indices, []
    with replacing(path) as draft:
        store = StoreWriter(draft, shard)
        for start in range(0, len(indices), BLOCK):
            block = indices[start : start + BLOCK]
            domains = [random_domain(index, seed=shard.recipe.seed) for index in block]
            store.write(start, [_row(*sample, shard) for sample in zip(block, domains, strict=True)])
            outlines += [domain.boundary.controls for domain in domains]
            log.info("%s: %d of %d domains", path.name, len(outlines), len(indices))
        store.write_whole("outlines", np.concatenate(outlines))


def _row(index: int, domain: Domain, shard: Shard) -> dict[str, NDArray]:
    try:
        row = label(domain, shard.recipe)
    except ValueError as error:
        raise ValueError(
            f"domain {index} of seed {shard.recipe.seed} cannot be labelled: {error}. "
            f"Change the `labels` settings, or leave it out by adding {index} to data.exclude"
        ) from error
    return row | {"index": np.array(index), "segments": np.array(len(domain.boundary))}
