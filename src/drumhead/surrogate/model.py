"""A trained surrogate: its network, and the lattices on which it tries a domain."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from drumhead.geometry import Domain
from drumhead.networks import Weights, WeightsError, save_weights
from drumhead.networks.wall import WallNetwork
from drumhead.spectrum import Spectrum
from drumhead.surrogate.estimates import estimate
from drumhead.surrogate.modes import LatticeModes

SHIPPED = Path(__file__).with_name("weights.safetensors")
# Change it with the features or the operator, since weights depend on both.
ENCODING = "triangular cut cells 1"


@dataclass(frozen=True, eq=False)
class Surrogate:
    network: WallNetwork
    lattices: tuple[int, ...]  # numbers of nodes, ascending

    @classmethod
    def of(cls, weights: Weights) -> Self:
        assert isinstance(weights.network, WallNetwork)
        if weights.encoding.get("name") != ENCODING:
            raise WeightsError(
                f"the surrogate has the encoding {weights.encoding}, and this release {ENCODING!r}"
            )
        return cls(weights.network, tuple(weights.encoding["lattices"]))

    def save(self, path: str | os.PathLike[str], *, errors: Mapping[str, Any]) -> None:
        save_weights(
            path, self.network, encoding={"name": ENCODING, "lattices": self.lattices}, errors=errors
        )

    def spectra(
        self, domains: Sequence[Domain], k: int, tol: float, *, keep: bool = True
    ) -> list[Spectrum | None]:
        """Each domain's spectrum from the first lattice that meets `tol`, or None if none does.

        Unless they are to `keep` their modes, the spectra compute them again when they are evaluated.
        """
        found: list[Spectrum | None] = [None] * len(domains)
        for nodes in self.lattices:
            # An estimate close to the limit is the likeliest to hide a miss, and a finer lattice is cheap.
            limit = tol if nodes == self.lattices[-1] else tol / 2
            waiting = [index for index, spectrum in enumerate(found) if spectrum is None]
            answers = estimate(self.network, [domains[index] for index in waiting], nodes) if waiting else []
            for index, answer in zip(waiting, answers, strict=True):
                if answer and answer.errors[:k].max() <= limit:
                    source = answer.nodal[:, :k].copy() if keep else self.network
                    modes = LatticeModes(domains[index], k, nodes, source)
                    values, errors = answer.values[:k].copy(), answer.errors[:k].copy()
                    found[index] = Spectrum(domains[index], values, errors, "surrogate", modes)
        return found
