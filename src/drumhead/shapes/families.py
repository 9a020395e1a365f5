"""Outlines whose control points are linear in their parameters: a Fourier radius, or a polygon."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
import torch
from scipy.linalg import circulant

from drumhead.approx import Fourier, PiecewiseLinear
from drumhead.fem.shape_derivative import Complexes, bernstein
from drumhead.geometry import Curve, Domain, ShapeError
from drumhead.geometry.curve import Floats

_SAMPLES = bernstein(np.linspace(0, 1, 5))
_RAYS = 360
_ROUNDINGS = 20
# An objective may improve without end as the shape degenerates. These bounds keep every solve cheap.
_NARROWEST = 0.03  # of the mean radius, for a Fourier radius; a tenth of that for a polygon's gaps
_LONGEST = 4.0  # perimeter, in units of that of a disc with the same area


@dataclass(frozen=True, eq=False)
class Family:
    """Closed chains of cubics round the origin, of radius about 1."""

    basis: Complexes  # (segments, 4, parameters): what each parameter adds to each control point
    stiffness: Floats  # (parameters, parameters): a guess at the Hessian of an eigenvalue's logarithm
    angles: Floats
    from_radii: Floats  # (parameters, angles): the member nearest to given radii at those angles
    straight: bool


@cache
def fourier_family(harmonics: int, segments: int) -> Family:
    """The parameters are the radius's mean, then the cosine and the sine of each harmonic in turn."""
    unit = np.eye(2 * harmonics + 1)
    radius = Fourier(2 * np.pi, unit[1::2], unit[2::2], unit[0]).requires_grad_(False)
    orders = np.arange(1, harmonics + 1)[:, None]
    slope = Fourier(2 * np.pi, orders * unit[2::2], -orders * unit[1::2], 0 * unit[0]).requires_grad_(False)
    knots, step = np.linspace(0, 2 * np.pi, segments, endpoint=False, retstep=True)
    radii, directions = radius(knots).numpy(), np.exp(1j * knots)[:, None]
    points = radii * directions
    # Handles of this length, rather than step / 3, make the arcs of a circle hundreds of times truer.
    handles = 4 / 3 * np.tan(step / 4) * (slope(knots).numpy() + 1j * radii) * directions
    ends = np.roll([points - handles, points], -1, axis=1)
    angles = np.linspace(0, 2 * np.pi, _RAYS, endpoint=False)
    return Family(
        basis=np.stack([points, points + handles, *ends], axis=1),
        stiffness=np.diag(_ripple_stiffness((np.arange(len(unit)) + 1) // 2)),
        angles=angles,
        from_radii=np.linalg.pinv(radius(angles).numpy()),
        straight=False,
    )


@cache
def polygon_family(vertices: int) -> Family:
    """The parameters are the x of every vertex, then the y."""
    corners = np.arange(vertices + 1)
    path = PiecewiseLinear(corners, np.eye(vertices)[corners % vertices]).requires_grad_(False)
    shares = path(torch.as_tensor(corners[:-1, None] + np.linspace(0, 1, 4))).numpy()
    angles = 2 * np.pi * corners[:-1] / vertices
    ripples = np.fft.ifft(_ripple_stiffness(np.minimum(corners, vertices - corners)[:-1])).real
    return Family(
        basis=np.concatenate([shares, 1j * shares], axis=2),
        stiffness=np.kron(np.eye(2), circulant(ripples) / vertices),
        angles=angles,
        from_radii=np.concatenate([np.diag(np.cos(angles)), np.diag(np.sin(angles))]),
        straight=True,
    )


def _ripple_stiffness(waves: np.ndarray) -> Floats:
    """A ripple of height h and m waves raises a disc's eigenvalues by about m h^2, once m is large."""
    return 2.0 * np.hypot(waves, 2)


def _sweeps(points: Complexes) -> Floats:
    """The signed area of the triangle from the origin to each point and the next."""
    return (points[..., :-1].conj() * points[..., 1:]).imag / 2


@dataclass(frozen=True, eq=False)
class Design:
    """One member of a family for each part of a shape."""

    family: Family
    parameters: Floats  # (parts, parameters)
    centers: Complexes  # (parts,)

    @classmethod
    def of_radii(cls, family: Family, radii: Floats) -> Self:
        return cls(family, (family.from_radii @ radii)[None], np.zeros(1, dtype=complex))

    @cached_property
    def controls(self) -> Complexes:
        """(parts, segments, 4)"""
        return self.centers[:, None, None] + (self.family.basis @ self.parameters.T).transpose(2, 0, 1)

    @cached_property
    def domain(self) -> Domain:
        rings = [Curve.bezier(np.stack([part.real, part.imag], axis=-1)) for part in self.controls]
        if self.family.straight:
            rings = [replace(ring, straight=~ring.straight) for ring in rings]
        return Domain(rings)

    @cached_property
    def sound(self) -> bool:
        """Whether the parts are simple, apart, and not so thin or long that they are slow to solve."""
        controls = self.controls - self.centers[:, None, None]
        spokes = controls[..., ::3] if self.family.straight else controls @ _SAMPLES.T
        areas = (sweeps := _sweeps(spokes)).sum(axis=(1, 2))
        if (np.abs(np.diff(spokes)).sum(axis=(1, 2)) ** 2 > _LONGEST**2 * 4 * np.pi * areas).any():
            return False
        narrowest = _NARROWEST * np.sqrt(areas.sum() / np.pi)
        if not self.family.straight:
            if np.abs(spokes).min() <= narrowest or sweeps.min() <= 0:
                return False
            if len(controls) == 1 and _sweeps(controls).min() > 0:
                return True  # no ray meets a cubic more often than it meets the control polygon
        try:
            domain = self.domain
        except ShapeError:
            return False
        wide = not self.family.straight or domain.geometry.minimum_clearance > narrowest / 10
        return wide and not domain.notices and not domain.holes

    def moved(self, step: Floats) -> Self:
        return replace(self, parameters=self.parameters + step.reshape(self.parameters.shape))

    def within(self, family: Family) -> Self:
        """The same shape in a family that has the same parameters, and perhaps more after them."""
        added = family.basis.shape[2] - self.parameters.shape[1]
        if not added:
            return self
        design = replace(self, family=family, parameters=np.pad(self.parameters, [(0, 0), (0, added)]))
        for _ in range(_ROUNDINGS):  # more segments can reveal a neck too narrow
            if design.sound:
                break
            design = design.rounded(0.05)
        return design

    def rounded(self, share: float) -> Self:
        """With a Fourier radius this share of the way to its mean; a polygon stays as it is."""
        ripples = (np.arange(self.parameters.shape[1]) > 0) & (not self.family.straight)
        return self.moved(-share * ripples * self.parameters)

    def part(self, index: int) -> Self:
        return replace(self, parameters=self.parameters[[index]], centers=self.centers[[index]])

    def by_parameters(self, gradients: Complexes) -> Floats:
        """(all parameters, n) from (all segments, 4, n) gradients by the control points."""
        basis = self.family.basis.reshape(-1, self.parameters.shape[1])
        return (basis.conj().T @ gradients.reshape(len(self.centers), len(basis), -1)).real.reshape(
            self.parameters.size, -1
        )
