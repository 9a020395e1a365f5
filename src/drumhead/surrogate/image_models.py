"""The paper's trained networks, applied to any shape through the encoding that was saved with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
import torch
from scipy.ndimage import map_coordinates

from drumhead.geometry.alignment import Similarity
from drumhead.geometry.curve import Floats
from drumhead.geometry.encoding import Encoding
from drumhead.geometry.pixels import binary_pixels, pixel_centers
from drumhead.networks import EigenvalueCNN, Runtime
from drumhead.networks.image_network import ImageNetwork
from drumhead.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class ImageModel:
    network: ImageNetwork
    encoding: Encoding
    runtime: Runtime

    def applied(self, spectra: Sequence[Spectrum]) -> list[Spectrum]:
        """Accurate spectra, with a CNN's values or an FNO's modes in place of their own.

        A CNN cannot tell when it is wrong, so its errors are its distances from the accurate values.
        """
        images, frames = zip(*(self.encoding.encode(spectrum.domain) for spectrum in spectra), strict=True)
        outputs = self.runtime.predict(self.network, torch.from_numpy(np.stack(images)[:, None]))
        results = []
        for spectrum, frame, output in zip(spectra, frames, outputs.double().numpy(), strict=True):
            output = output[: len(spectrum.values)]
            if isinstance(self.network, EigenvalueCNN):
                values = np.sort(output) * frame.scale**2
                errors = abs(values / spectrum.values - 1) + spectrum.errors
                results.append(replace(spectrum, values=values, errors=errors, method="cnn"))
            else:
                results.append(replace(spectrum, modes=PixelModes(spectrum, frame, output), method="fno"))
        return results


@dataclass(frozen=True, eq=False)
class PixelModes:
    accurate: Spectrum  # it lends its signs, which the FNO's loss leaves open
    frame: Similarity
    pixels: Floats  # (k, d, d)

    def __call__(self, points: Floats) -> Floats:
        """(k, n) values at (n, 2) points, linear between the pixel centers, of which those outside are 0."""
        domain, size = self.accurate.domain, self.pixels.shape[-1]
        pixels = self.pixels * binary_pixels(self.frame.apply(domain), size)
        centers = self.frame.inverse()(pixel_centers(size))
        agreement = (pixels * self.accurate.evaluate(centers)).sum(axis=(1, 2))
        norms = np.sqrt((pixels**2).mean(axis=(1, 2))) / self.frame.scale
        pixels *= (np.copysign(1, agreement) / np.where(norms > 0, norms, 1))[:, None, None]
        indices = (size * self.frame(points) - 0.5).T[::-1]
        values = np.array(
            [map_coordinates(image, indices, order=1, mode="grid-constant") for image in pixels]
        )
        return values * shapely.contains_xy(domain.geometry, *points.T)
