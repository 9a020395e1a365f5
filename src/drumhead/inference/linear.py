"""Linear maps written in NumPy and SciPy, as steps of torch's autograd.

A solver's derivative is such a map. Its backward pass is the transposed map, whose own backward pass
is the map again, so differentiating twice in reverse mode yields forward-mode derivatives as well.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import torch
from scipy import sparse
from torch import Tensor
from torch.autograd.graph import Node

from drumhead.geometry.curve import Floats

_DENSE_ENTRIES = 20_000  # up to here, one dense product costs less than the detour through SciPy


@dataclass(frozen=True, eq=False)
class LinearMap:
    """Acts on the last axis of a tensor. Both functions take and return arrays with a column per vector."""

    apply: Callable[[Floats], Floats]
    transpose: Callable[[Floats], Floats]

    @property
    def transposed(self) -> Self:
        return type(self)(self.transpose, self.apply)

    def __call__(self, vectors: Tensor) -> Tensor:
        return _Apply.apply(vectors, self)

    def as_derivative(self, value: Tensor, source: Tensor) -> Tensor:
        """`value`, declared to change by this map of any change in `source`. Both are vectors."""
        return _Linearize.apply(source, value, self)


def multiplier(matrix: sparse.sparray) -> Callable[[Tensor], Tensor]:
    """The differentiable function that applies a sparse matrix along the last axis."""
    if matrix.shape[0] * matrix.shape[1] <= _DENSE_ENTRIES:
        return partial(torch.matmul, other=torch.from_numpy(matrix.T.toarray(order="C")))
    return LinearMap(matrix.tocsr().__matmul__, matrix.T.tocsr().__matmul__)


def pull_back(output: Tensor, inputs: list[Tensor], cotangents: Tensor, *, chunk: int) -> list[Tensor]:
    """For each input, its gradients under all the cotangents, along a new first axis. Keeps the graph."""

    def pull(cotangent: Tensor) -> tuple[Tensor, ...]:
        return torch.autograd.grad(output, inputs, cotangent, retain_graph=True, materialize_grads=True)

    if chunk == 1:
        return [torch.stack(gradients) for gradients in zip(*map(pull, cotangents), strict=True)]
    return list(torch.vmap(pull, chunk_size=chunk if chunk < len(cotangents) else None)(cotangents))


def ancestors(roots: Iterable[Node | None]) -> set[Node]:
    """All nodes of autograd's graph behind these. That of a leaf tensor holds it as its `variable`."""
    pending, seen = list(roots), set()
    while pending:
        if (node := pending.pop()) is not None and node not in seen:
            seen.add(node)
            pending += [parent for parent, _ in node.next_functions]
    return seen


class _Apply(torch.autograd.Function):
    @staticmethod
    def forward(vectors: Tensor, linear: LinearMap) -> Tensor:
        columns = vectors.detach().numpy().reshape(-1, vectors.shape[-1]).T
        return torch.from_numpy(linear.apply(columns).T.reshape(*vectors.shape[:-1], -1))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, LinearMap], output: Tensor) -> None:
        ctx.linear = inputs[1]

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor, None]:
        return ctx.linear.transposed(cotangent), None

    @staticmethod
    def vmap(info: Any, axes: tuple[int, None], vectors: Tensor, linear: LinearMap) -> tuple[Tensor, int]:
        return linear(vectors.movedim(axes[0], 0)), 0


class _Linearize(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, source: Tensor, value: Tensor, linear: LinearMap) -> Tensor:
        ctx.linear = linear
        ctx.save_for_backward(source)
        return value.clone()

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor, None, None]:
        gradient = ctx.linear.transposed(cotangent)
        if torch.is_grad_enabled():
            gradient = gradient + _NoCurvature.apply(*ctx.saved_tensors)
        return gradient, None, None


class _NoCurvature(torch.autograd.Function):
    """A zero that stands for the derivative's own dependence on the source, so that no Hessian omits it."""

    @staticmethod
    def forward(ctx: Any, source: Tensor) -> Tensor:
        ctx.save_for_backward(source)  # so that it counts towards the size of the graph
        return source.new_zeros(())

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> Tensor:
        raise NotImplementedError("a solve has first derivatives only")
