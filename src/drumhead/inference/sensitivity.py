"""The exact derivative of the steps that the integrator took.

A step's stages Y solve Y = y + h A F, where F = f(t, Y). Changes dy of its start and dF of the rates at
fixed Y therefore change the stages by (I - h A J)^-1 (dy + h A dF). Autograd supplies dF, from batched
calls on all stages at once; what is left, forwards or backwards in time, is linear algebra.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from drumhead.fem.threads import one_thread
from drumhead.geometry.curve import Floats
from drumhead.inference.coloring import Matrix
from drumhead.inference.dynamics import Dynamics
from drumhead.inference.linear import LinearMap, ancestors, pull_back
from drumhead.inference.radau import TABLEAU, NewtonMatrix, Step, dense_solver

_DIRECT = 100  # unknowns, up to which one factorization of all stages costs less than iterating
_LARGE = 2_000
_ITERATIONS = 30


def differentiable(
    dynamics: Dynamics, steps: list[Step], landings: list[int], start: Tensor, states: Tensor, *, tol: float
) -> Tensor:
    """The `states` reached after so many steps each, with their dependence on `start` and on the rates."""
    if not steps:
        return start.expand(states.shape)
    times = torch.from_numpy(np.concatenate([step.times for step in steps]))
    stages = torch.from_numpy(np.concatenate([step.stages for step in steps]))
    # A graph for each step costs more calls, but lets a gradient do without the stages' Jacobians.
    size = len(start)
    rows = (
        3 if size > _LARGE or (size > _DIRECT and dynamics.coloring.dense) else dynamics.rows_at_once // 3 * 3
    )
    batches = [batch.requires_grad_() for batch in map(Tensor.detach, stages.split(rows))]
    rates = [dynamics(*batch) for batch in zip(times.split(rows), batches, strict=True)]
    if not start.requires_grad and not any(map(_has_other_leaves, rates, batches)):
        return states
    sweeps = _Sweeps(dynamics, steps, landings, list(zip(rates, batches, strict=True)), tol)
    source = torch.cat([start[None], *rates]).flatten()
    return LinearMap(sweeps.tangent, sweeps.adjoint).as_derivative(states.flatten(), source).view_as(states)


def _has_other_leaves(output: Tensor, leaf: Tensor) -> bool:
    return any(getattr(node, "variable", leaf) is not leaf for node in ancestors([output.grad_fn]))


class _Sweeps:
    """Maps between columns (start, rates at every stage) and columns (state at every landing)."""

    def __init__(
        self,
        dynamics: Dynamics,
        steps: list[Step],
        landings: list[int],
        graphs: list[tuple[Tensor, Tensor]],
        tol: float,
    ) -> None:
        self._dynamics, self._steps, self._landings = dynamics, steps, landings
        self._graphs, self._tol, self._size = graphs, tol, len(steps[0].start)

    def tangent(self, sources: Floats) -> Floats:
        sources = sources.reshape(-1, self._size, sources.shape[1])
        states = [sources[0]]
        with one_thread():
            for index, step in enumerate(self._steps):
                forcing = states[-1] + _mix(step.h * TABLEAU, sources[3 * index + 1 : 3 * index + 4])
                states.append(self._solve(index, forcing, transpose=False)[2])
        return np.concatenate([states[landing] for landing in self._landings])

    def adjoint(self, cotangents: Floats) -> Floats:
        columns = cotangents.shape[1]
        sources = np.zeros((3 * len(self._steps) + 1, self._size, columns))
        if not cotangents.any():
            return sources.reshape(-1, columns)
        with one_thread():
            arriving = np.zeros((len(self._steps) + 1, self._size, columns))
            np.add.at(arriving, self._landings, cotangents.reshape(-1, self._size, columns))
            for index, step in reversed(list(enumerate(self._steps))):
                forcing = np.zeros((3, self._size, columns))
                forcing[2] = arriving[index + 1]
                stages = self._solve(index, forcing, transpose=True)
                sources[3 * index + 1 : 3 * index + 4] = _mix(step.h * TABLEAU.T, stages)
                arriving[index] += stages.sum(axis=0)
            sources[0] = arriving[0]
        return sources.reshape(-1, columns)

    @cached_property
    def _jacobians(self) -> list[Matrix]:
        """From the recorded graphs: by now the user's closure may mean something else."""
        return [matrix for graph in self._graphs for matrix in self._jacobians_of(*graph)]

    def _jacobians_of(self, rates: Tensor, stages: Tensor) -> list[Matrix]:
        def pull(seeds: Tensor) -> Tensor:
            cotangents = seeds[:, None].expand(-1, *rates.shape)
            if not rates.requires_grad:
                return torch.zeros_like(cotangents)
            chunk = max(1, self._dynamics.rows_at_once // len(rates))
            return pull_back(rates, [stages], cotangents, chunk=chunk)[0]

        return self._dynamics.coloring.jacobians(pull)

    def _solve(self, index: int, forcing: Floats, *, transpose: bool) -> Floats:
        """(I - h A J)^-1 on (3, n, columns): Newton's factorization, corrected for each stage's own J."""
        step = self._steps[index]
        weights = step.h * TABLEAU
        if self._size > _DIRECT:
            newton = step.newton or NewtonMatrix(
                self._jacobians[3 * index + 1], step.h, self._dynamics.coloring
            )
            times = self._product(index, transpose=transpose, single=forcing.shape[2] == 1)
            stages = newton.solve(forcing, transpose=transpose)
            allowed, previous = 0.01 * self._tol * _largest(stages) + 1e-299, np.array(1e-300)
            for _ in range(_ITERATIONS):
                coupling = times(_mix(weights.T, stages)) if transpose else _mix(weights, times(stages))
                correction = newton.solve(forcing + coupling - stages, transpose=transpose)
                stages, change = stages + correction, _largest(correction) + 1e-300
                # What is left is about the last correction times the rate at which they shrink.
                if not (change * (np.minimum(2 * change, previous) / previous) > allowed).any():
                    return stages
                previous = change
        return _solve_directly(weights, self._jacobians[3 * index : 3 * index + 3], forcing, transpose)

    def _product(self, index: int, *, transpose: bool, single: bool) -> Callable[[Floats], Floats]:
        """Multiplies each stage by its J. One gradient needs fewer backward passes than forming J would."""
        if transpose and single and len(self._graphs) == len(self._steps):
            rates, stages = self._graphs[index]

            def pull(x: Floats) -> Floats:
                cotangent = torch.from_numpy(x[..., 0])
                product = torch.autograd.grad(
                    rates, stages, cotangent, retain_graph=True, materialize_grads=True
                )
                return product[0].numpy()[..., None]

            return pull if rates.requires_grad else np.zeros_like
        blocks = [J.T if transpose else J for J in self._jacobians[3 * index : 3 * index + 3]]
        return lambda x: np.stack([block @ stage for block, stage in zip(blocks, x, strict=True)])


def _solve_directly(weights: Floats, jacobians: list[Matrix], forcing: Floats, transpose: bool) -> Floats:
    columns = forcing.reshape(-1, forcing.shape[2])
    if isinstance(jacobians[0], np.ndarray):
        matrix = -weights.repeat(forcing.shape[1], axis=1)[:, None] * np.concatenate(jacobians, axis=1)
        return dense_solver(matrix.reshape(len(columns), -1))(columns, transpose).reshape(forcing.shape)
    blocks = [[weight * J for weight, J in zip(row, jacobians, strict=True)] for row in weights]
    lu = sparse.linalg.splu((sparse.eye_array(len(columns)) - sparse.block_array(blocks)).tocsc())
    return lu.solve(columns, "T" if transpose else "N").reshape(forcing.shape)


def _mix(weights: Floats, stages: Floats) -> Floats:
    return (weights @ stages.reshape(3, -1)).reshape(stages.shape)


def _largest(stages: Floats) -> Floats:
    return abs(stages).max(axis=0).max(axis=0)
