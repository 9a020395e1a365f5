"""A design's eigenvalues at the fixed size, and their linear model, which stays valid where they meet."""

from dataclasses import dataclass

import numpy as np

from drumhead.fem import SolveError, solve
from drumhead.fem.modes import Modes
from drumhead.fem.shape_derivative import Complexes, shape_gradients
from drumhead.geometry.curve import Floats, Indices
from drumhead.shapes.families import Design
from drumhead.shapes.size import Size

_CLOSE = 0.06  # the relative gap below which two eigenvalues are modelled together


@dataclass(frozen=True, eq=False)
class Response:
    """After a step in the parameters, the eigenvalues are about those of `matrix(step)`."""

    design: Design
    values: Floats  # (count,)
    pairs: Indices  # (entries, 2) of the matrix's lower triangle; the diagonal comes first
    slopes: Floats  # (parameters, entries)
    samples: Floats  # (count, points) of the modes, to any one scale, at points that move with the design

    def matrix(self, step: Floats) -> Floats:
        """Only the lower triangle is filled."""
        matrix = np.diag(self.values)
        matrix[self.pairs[:, 0], self.pairs[:, 1]] += step @ self.slopes
        return matrix

    def gradient(self, weights: Floats) -> Floats:
        """Of the sum of the matrix's entries times symmetric (count, count) weights."""
        entries = weights[self.pairs[:, 0], self.pairs[:, 1]]
        entries[len(self.values) :] *= 2
        return self.slopes @ entries

    def rotation_to(self, other: "Response") -> Floats:
        """The orthogonal matrix whose columns are a nearby design's modes, in terms of these."""
        overlaps = np.linalg.lstsq(self.samples.T, other.samples.T)[0]
        # Mixing with distant modes is curvature, which the linear model must leave to the Hessian.
        overlaps *= _close(self.values)[:, np.abs(overlaps).argmax(axis=0)]
        left, _, right = np.linalg.svd(overlaps)
        return left @ right


def solved_response(design: Design, count: int, size: Size, tol: float) -> Response | None:
    """By finite elements; None if they fail."""
    try:
        spectrum = solve(design.domain, count, tol=tol)
    except SolveError:
        return None
    assert isinstance(spectrum.modes, Modes)
    pairs = coupled_pairs(spectrum.values)
    gradients = shape_gradients(spectrum.modes, spectrum.values, pairs)
    samples = spectrum.modes(probes(design, count).view(float).reshape(-1, 2))
    return at_size(design, size, spectrum.values, pairs, gradients, samples)


def coupled_pairs(values: Floats) -> Indices:
    diagonal = np.arange(len(values))[:, None].repeat(2, axis=1)
    return np.concatenate([diagonal, np.argwhere(np.tril(_close(values), -1))])


def at_size(
    design: Design, size: Size, values: Floats, pairs: Indices, gradients: Complexes, samples: Floats
) -> Response:
    """The response, from values and their gradients by the control points at the design's own size."""
    gain, growth = size.gain(design.controls.reshape(-1, 4))
    gradients[..., : len(values)] += growth[..., None] * values
    return Response(design, gain * values, pairs, gain * design.by_parameters(gradients), samples)


def _close(values: Floats) -> np.ndarray:
    return np.abs(np.log(values[:, None] / values)) < _CLOSE


def probes(design: Design, count: int) -> Complexes:
    """Points spread over each part like a sunflower's seeds."""
    seeds = np.arange(4 * count + 12)
    rims = design.controls[..., :3].reshape(len(design.centers), -1)
    centers = rims.mean(axis=1, keepdims=True)
    spokes = rims[:, (seeds * 0.618034 % 1 * rims.shape[1]).astype(int)] - centers
    return (centers + 0.9 * np.sqrt((seeds + 0.5) / len(seeds)) * spokes).ravel()
