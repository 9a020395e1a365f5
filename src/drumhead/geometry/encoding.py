"""How a domain becomes the input of the paper's networks, in training and in prediction alike."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from drumhead.geometry.alignment import Similarity, alignment, scaling
from drumhead.geometry.domain import Domain
from drumhead.geometry.pixels import binary_pixels, detailed_pixels


@dataclass(frozen=True)
class Encoding:
    """An image size, with or without detailed pixelization (dp) and main-axis alignment (ma)."""

    resolution: int = 32
    dp: bool = True
    ma: bool = True

    def __post_init__(self) -> None:
        if self.resolution < 1:
            raise ValueError(f"resolution must be a positive number of pixels, but is {self.resolution}")

    @property
    def name(self) -> str:
        """The setting as the paper's tables write it, such as `32+dp+ma`."""
        return f"{self.resolution}{'+dp' * self.dp}{'+ma' * self.ma}"

    def frame(self, domain: Domain) -> Similarity:
        """The map from the domain's coordinates into the unit square."""
        return alignment(domain) if self.ma else scaling(domain)

    def pixelize(self, placed: Domain) -> NDArray[np.float32]:
        """The (resolution, resolution) image of a domain that `frame` has placed already."""
        return (detailed_pixels if self.dp else binary_pixels)(placed, self.resolution).astype(np.float32)

    def encode(self, domain: Domain) -> tuple[NDArray[np.float32], Similarity]:
        """The image of any domain, and the map that placed it."""
        frame = self.frame(domain)
        return self.pixelize(frame.apply(domain)), frame
