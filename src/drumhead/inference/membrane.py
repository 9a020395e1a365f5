"""The eigenproblem -div(a grad u) + V u = lambda rho u as a differentiable function of a, V and rho."""

import warnings
from typing import cast

import numpy as np
import torch
from torch import Tensor

from drumhead.fem import SolveError, corners, solve
from drumhead.fem.assembly import Samples, element_matrices
from drumhead.fem.conditions import Boundary
from drumhead.fem.errors import MAX_COUNT
from drumhead.fem.estimate import discretization_error
from drumhead.fem.lanczos import lowest_eigenpairs
from drumhead.fem.modes import Modes as ElementModes
from drumhead.fem.pencil import Pencil
from drumhead.fem.problem import spectrum_floor
from drumhead.fem.solver import check_request
from drumhead.fem.threads import one_thread
from drumhead.geometry import Domain, Shape
from drumhead.geometry.curve import Floats, Indices
from drumhead.inference import checks
from drumhead.inference.aliasing import aliasing_error
from drumhead.inference.checks import Values
from drumhead.inference.forms import Forms
from drumhead.inference.modes import Discrete, Modes

_ROUNDING = 1e-9  # relative error left by the eigensolver; the vectors keep about its square root


class Membrane:
    """The lowest k modes of a domain, on one discretization, so that they are smooth in the coefficients.

    Coefficients are sampled at `points`. The discretization is the one that `solve` chooses for 2 k + 20
    modes of the uniform membrane, which leaves room for coefficients that vary about as fast as mode k.
    """

    uniform = False
    points: Tensor  # (n, 2) quadrature points
    weights: Tensor  # (n,) the area that each stands for
    bounds: tuple[tuple[float, float], ...]

    def __init__(
        self, domain: Shape, k: int = 10, *, tol: float = 1e-4, boundary: Boundary = "dirichlet"
    ) -> None:
        check_request(k, tol)
        self.domain, self.k, self.tol = Domain.of(domain), k, tol
        uniform = solve(self.domain, min(2 * k + 20, MAX_COUNT), tol=tol, boundary=boundary)
        modes = cast(ElementModes, uniform.modes)
        self._forms, self._origin, self._scale = Forms(modes.space), modes.origin, modes.scale
        mesh = modes.space.mesh
        self._exponents = corners.exponents(mesh)[mesh.triangles].min(axis=1)
        positions = self._origin + self._scale * mesh.positions(self._forms.rule.points)
        self.points = torch.from_numpy(positions).flatten(0, 1)
        self.weights = self._forms.weights.flatten() * self._scale**2
        self.x, self.y = self.points.T
        left, bottom, right, top = self.domain.geometry.bounds
        self.shape, self.bounds = tuple(self.weights.shape), ((left, right), (bottom, top))

    def solve(self, *, a: Values = 1.0, V: Values = 0.0, rho: Values = 1.0) -> Modes:
        """Each coefficient is a number or its values at `points`. Warns if they vary too fast."""
        with one_thread():
            return self._solve(a, V, rho)

    def _solve(self, a: Values, V: Values, rho: Values) -> Modes:
        coefficients = (
            self._sample("a", a, positive=True),
            self._sample("V", V, positive=False) * self._scale**2,
            self._sample("rho", rho, positive=True),
        )
        samples = Samples(*(coefficient.detach().numpy() for coefficient in coefficients))
        space = self._forms.space
        matrices = element_matrices(space.mesh, self._forms.rule, samples)
        pencil, floor = Pencil(space, *matrices), spectrum_floor(space.mesh, samples)
        count, floors = self.k + 1, (samples.V / samples.rho).min(axis=1)
        while True:  # until the cluster of value k is whole
            pairs = lowest_eigenpairs(pencil, count, tol=_ROUNDING, floor=floor)
            local = space.local(pairs.vectors)
            errors = discretization_error(space, *matrices, pairs.values, local, self._exponents, floors)[0]
            values, errors = pairs.values[:count], errors[:count]
            sizes = np.maximum(abs(values), 1e-3 * (values[-1] - floor))
            clusters = _clusters(values, np.minimum(5 * errors, self.tol * sizes) + _ROUNDING * sizes)
            if clusters[-1] != clusters[self.k - 1]:
                break
            count += 2 + count // 4
        errors += aliasing_error(self._forms, samples, values, pairs.vectors.T[:count])
        errors = (errors / sizes)[: self.k]
        if errors.max() > 10 * self.tol:
            warnings.warn(
                "the coefficients vary too fast for this Membrane: its errors are over ten times tol; "
                "build it with a larger k or a smaller tol or, if they jump, use drumhead.solve",
                stacklevel=3,
            )
        kept = np.count_nonzero(clusters <= clusters[self.k - 1])
        discrete = Discrete(self._forms, pencil, values[:kept], pairs.vectors.T[:kept], clusters[:kept])
        return Modes(discrete, coefficients, errors, self._origin, self._scale)

    def _sample(self, name: str, coefficient: Values, *, positive: bool) -> Tensor:
        if callable(coefficient):
            raise ValueError(f"{name} must be a number or a field: pass its values at the membrane's points")
        values = checks.field(name, coefficient, self.shape)
        if not values.isfinite().all() or (positive and values.min() <= 0):
            raise SolveError(f"{name} must be {'positive and ' * positive}finite everywhere")
        return values.reshape(self._forms.weights.shape)


def _clusters(values: Floats, doubts: Floats) -> Indices:
    """Numbers the runs of values that the discretization cannot tell apart."""
    return np.cumsum(np.append(False, np.diff(values) > np.maximum(doubts[1:], doubts[:-1])))
