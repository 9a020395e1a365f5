"""Finite element eigenvalues of the surrogate's families of shapes."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drumhead.experiments.records import read_table, write_table
from drumhead.experiments.settings import Draw
from drumhead.fem import solve
from drumhead.geometry import Domain
from drumhead.geometry.curve import Floats
from drumhead.spectrum import Spectrum
from drumhead.surrogate.families import family_domain
from drumhead.surrogate.projection import MODES

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Labelled:
    domains: list[Domain]
    families: NDArray[np.str_]  # (n,)
    values: Floats  # (n, MODES)


def solved(draw: Draw) -> Iterator[Spectrum]:
    for index in range(draw.shapes):
        try:
            yield solve(family_domain(draw.family, index, seed=draw.seed), MODES, tol=draw.tol)
        except ValueError as error:
            raise ValueError(
                f"{draw.family} {index} of seed {draw.seed} cannot be labelled: {error}"
            ) from error
        if (index + 1) % 100 == 0:
            log.info("%s, seed %d: %d of %d shapes", draw.family, draw.seed, index + 1, draw.shapes)


def write_labels(draw: Draw, path: Path) -> None:
    """A row for each shape, which names it and gives its area and its values."""
    rows = [(spectrum.domain.area, *spectrum.values) for spectrum in solved(draw)]
    table = pd.DataFrame(rows, columns=["area", *map(str, range(1, MODES + 1))]).rename_axis("index")
    write_table(table.assign(family=draw.family, seed=draw.seed), path)


def read_labels(paths: Iterable[Path]) -> Labelled:
    """The labels, with their shapes drawn again."""
    paths = list(paths)
    table = pd.concat(map(read_table, paths))
    names = zip(table.family, table.index, table.seed, strict=True)
    domains = [family_domain(family, index, seed=seed) for family, index, seed in names]
    if not np.allclose([domain.area for domain in domains], table.area, rtol=1e-5, atol=0):
        raise ValueError(f"the labels in {paths[0].parent} are of other shapes; delete them to make new ones")
    return Labelled(domains, table.family.to_numpy(str), table.iloc[:, 1 : MODES + 1].to_numpy())
