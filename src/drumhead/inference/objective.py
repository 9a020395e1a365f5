"""The sum of squares as a function of one vector, with its derivatives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.autograd.graph import Node

from drumhead.fem import SolveError
from drumhead.geometry.curve import Floats, Mask
from drumhead.inference.linear import ancestors, pull_back
from drumhead.inference.terms import Measurement, Tikhonov
from drumhead.inference.threads import serial_if
from drumhead.inference.unknowns import Unknowns

_NUMBERS_AT_ONCE = 20_000_000  # each direction of a Jacobian needs about as many as the graph holds
_FEW_NUMBERS = 200_000


def jacobian(output: Tensor, unknowns: Unknowns) -> Floats:
    """d output / d unknowns for a vector output, by rows or by columns, whichever are fewer."""
    if not output.requires_grad:
        return np.zeros((len(output), len(unknowns)))
    cotangent, sizes = torch.zeros_like(output, requires_grad=True), [len(output) + len(unknowns)]

    def count(saved: Tensor) -> Tensor:
        sizes.append(saved.numel())
        return saved.detach()

    with torch.autograd.graph.saved_tensors_hooks(count, lambda saved: saved), serial_if(True):
        parts = torch.autograd.grad(
            output, unknowns.tensors, cotangent, create_graph=True, materialize_grads=True
        )
    seeds = torch.eye(min(len(output), len(unknowns)), dtype=output.dtype)
    chunk = max(1, _NUMBERS_AT_ONCE // sum(sizes))
    if len(output) < len(unknowns):
        rows = pull_back(output, unknowns.tensors, seeds, chunk=chunk)
        return torch.cat([part.reshape(len(output), -1) for part in rows], dim=1).numpy()
    # The gradient is linear in the cotangent, so its derivative in that is a column of the Jacobian.
    gradient = torch.cat([part.flatten() for part in parts])
    with serial_if(sum(sizes) * len(seeds) < _FEW_NUMBERS):
        return pull_back(gradient, [cotangent], seeds, chunk=chunk)[0].detach().numpy().T


class Objective:
    def __init__(
        self, unknowns: Unknowns, measurements: Sequence[Measurement], penalties: Sequence[Tikhonov]
    ) -> None:
        self.unknowns, self.measurements = unknowns, measurements
        self.has_sigma = measurements[0].has_sigma
        if any(measurement.has_sigma != self.has_sigma for measurement in measurements):
            raise ValueError("give sigma for all measurements or for none")
        self._evaluations, self._first_nodes = 0, set[Node]()
        self.penalty = np.zeros(len(unknowns))  # the weight of each unknown's square
        views = dict(zip(unknowns.tensors, unknowns.split(self.penalty).values(), strict=True))
        for penalty in penalties:
            if not any(tensor in views for tensor in penalty.tensors):
                raise ValueError("the target of a penalty is not among the unknowns")
            sizes = [tensor.numel() for tensor in penalty.tensors]
            for tensor, weights in zip(penalty.tensors, penalty.weights.split(sizes), strict=True):
                if tensor in views:
                    views[tensor] += weights.reshape(tensor.shape)

    def at(self, vector: Floats) -> "Point":
        """Moves the unknowns, after which earlier points can no longer be differentiated."""
        self.unknowns.set(vector)
        with torch.enable_grad():
            graphs = [measurement.residuals() for measurement in self.measurements]
        self._evaluations += 1
        if self._evaluations <= 2:
            self._refuse_stale(ancestors(graph.grad_fn for graph in graphs))
        point = Point(self, vector, graphs)
        if not np.isfinite(point.loss):
            raise SolveError("a prediction is NaN or infinite")
        return point

    def trial(self, vector: Floats) -> "Point | None":
        """At the nearest vector within the bounds; None where the model has no solution."""
        try:
            return self.at(self.unknowns.clip(vector))
        except SolveError:
            return None

    def _refuse_stale(self, nodes: set[Node]) -> None:
        """An operation that two evaluations share was done once, and no longer follows its unknowns."""
        shared = [node for node in nodes & self._first_nodes if node.next_functions]
        self._first_nodes = set() if self._first_nodes else nodes
        leaves = {getattr(node, "variable", None) for node in ancestors(shared)}
        for name, tensor in zip(self.unknowns.names, self.unknowns.tensors, strict=True):
            if tensor in leaves:
                raise ValueError(
                    f"predict uses a tensor that was computed beforehand from the unknown {name}, "
                    "and so cannot follow it: compute that tensor inside predict"
                )


@dataclass(eq=False)
class Point:
    objective: Objective
    vector: Floats
    graphs: list[Tensor]  # each measurement's residuals

    def extrapolated(self, step: Floats) -> "Point":
        """The point a short step away, to first order and without a solve."""
        residuals = torch.from_numpy(self.residuals + self.jacobian @ step)
        point = Point(self.objective, self.vector + step, [residuals])
        point.jacobian = self.jacobian
        return point

    @cached_property
    def residuals(self) -> Floats:
        return np.concatenate([graph.detach().numpy() for graph in self.graphs])

    @cached_property
    def loss(self) -> float:
        with np.errstate(over="ignore"):
            return float(self.residuals @ self.residuals + self.objective.penalty @ self.vector**2) / 2

    @cached_property
    def variance(self) -> float:
        """Of one residual's noise: changes of the loss far below this mean nothing."""
        return 1.0 if self.objective.has_sigma else 2 * self.loss / len(self.residuals)

    @cached_property
    @torch.enable_grad()
    def jacobian(self) -> Floats:
        return np.concatenate([jacobian(graph, self.objective.unknowns) for graph in self.graphs])

    @cached_property
    @torch.enable_grad()
    def gradient(self) -> Floats:
        misfit = torch.cat(self.graphs).square().sum() / 2
        gradient = self.objective.penalty * self.vector
        if not misfit.requires_grad:
            return gradient
        tensors = self.objective.unknowns.tensors
        parts = torch.autograd.grad(misfit, tensors, retain_graph=True, materialize_grads=True)
        return gradient + torch.cat([part.flatten() for part in parts]).numpy()

    @cached_property
    def penalized_residuals(self) -> Floats:
        """With one more for each penalized unknown."""
        penalty = self.objective.penalty
        return np.concatenate([self.residuals, (np.sqrt(penalty) * self.vector)[penalty > 0]])

    @property
    def held(self) -> Mask:
        """The unknowns that press against a bound."""
        unknowns, slope = self.objective.unknowns, self.penalized_residuals @ self.penalized_jacobian
        return np.where(slope > 0, self.vector <= unknowns.low, self.vector >= unknowns.high)

    @cached_property
    def penalized_jacobian(self) -> Floats:
        penalty = self.objective.penalty
        if not penalty.any():
            return self.jacobian
        return np.concatenate([self.jacobian, np.diag(np.sqrt(penalty))[penalty > 0]])
