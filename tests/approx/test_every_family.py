"""What a fit relies on in any approximator, and the refusals."""

import copy
import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from drumhead import approx

SMALL = {"width": 3, "depth": 2, "key": 0}
KNOTS, LINE = [0, 0.4, 1], torch.linspace(0, 1, 6, dtype=float)
FAMILIES = {
    "Legendre": lambda: approx.Legendre([1, 2, 3], clip=(0, 2)),
    "SparseLegendre": lambda: approx.SparseLegendre(intervals=[(0, 1)], degree=3, key=0, init_std=1.0),
    "MLP": lambda: approx.MLP(1, **SMALL),
    "ICNN": lambda: approx.ICNN(1, **SMALL),
    "MonotoneMLP": lambda: approx.MonotoneMLP(1, **SMALL),
    "FNO1d": lambda: approx.Transform(approx.FNO1d(modes=2, **SMALL), "softplus"),
    "FNO2d": lambda: approx.FNO2d(modes=2, **SMALL),
    "FourierFeatureNet": lambda: approx.FourierFeatureNet(1, n_frequencies=2, **SMALL),
    "SIREN": lambda: approx.SIREN(1, **SMALL),
    "WIRE": lambda: approx.WIRE(1, s_0=1.0, **SMALL),
    "PiecewiseConstant": lambda: approx.PiecewiseConstant(KNOTS, [1, 2]),
    "PiecewiseLinear": lambda: approx.PiecewiseLinear(KNOTS, [1, 2, 0]),
    "CubicHermite": lambda: approx.CubicHermite(KNOTS, [1, 2, 0], [0, 1, 2]),
    "Fourier": lambda: approx.Fourier(1.0, [1], [2], 3),
}
FIELDS = torch.rand(2, 3, 5, 6, dtype=float, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("name", FAMILIES)
def test_leading_axes_are_a_batch(name):
    module = FAMILIES[name]()
    together = module(FIELDS)
    assert (together.shape, together.dtype) == (FIELDS.shape, torch.float64)
    assert_close(together[1, 2], module(FIELDS[1, 2]))
    assert_close(torch.vmap(module)(FIELDS), together)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_parameter_has_a_gradient(name):
    module = FAMILIES[name]()
    module(FIELDS).square().sum().backward()
    assert all(parameter.grad.any() for parameter in module.parameters())
    assert not any(buffer.requires_grad for buffer in module.buffers())


@pytest.mark.parametrize("name", FAMILIES)
def test_the_key_alone_decides_the_start(name):
    state = torch.get_rng_state()
    module = FAMILIES[name]()
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.equal(copy.deepcopy(module)(FIELDS), FAMILIES[name]()(FIELDS))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: approx.Legendre([]), "coeffs is empty"),
        (lambda: approx.Legendre([1, math.nan]), "coeffs contains NaN"),
        (lambda: approx.Legendre([[1, 2]]), "coeffs must have"),
        (lambda: approx.Legendre(np.ones(2000)), "limit"),
        (lambda: approx.Legendre([1], interval=(1, 1)), "interval .* is empty"),
        (lambda: approx.Legendre([1], interval=(0, 1, 2)), "interval needs pairs"),
        (lambda: approx.Legendre([1], clip=(1, 0)), "clip"),
        (lambda: approx.SparseLegendre(intervals=[(0, 1)], degree=2, coeffs=[1]), "3 terms"),
        (lambda: approx.SparseLegendre(intervals=[(0, 1)], degree=2, truncation="full"), "truncation"),
        (lambda: approx.SparseLegendre(intervals=[(0, 1)], degree=2, init_std=0.1), "needs a key"),
        (lambda: approx.SparseLegendre(intervals=[(0, 1)] * 9, degree=500), "over 100,000"),
        (lambda: approx.SparseLegendre(intervals=[(0, 1)] * 2, degree=1)(LINE), "expected 2 inputs"),
        (lambda: approx.Legendre([1], transform="exp"), r"function of \(u, p\)"),
        (lambda: approx.GRFBasis.from_domain([(0, 0), (1, 0), (0, 1)], M=2), "must have nodes"),
        (lambda: approx.MLP(1, width=0, depth=1, key=0), "width"),
        (lambda: approx.MLP(1, width=2, depth=1, key=None), "key"),
        (lambda: approx.ICNN(1, activation="tanh", **SMALL), "softplus, relu"),
        (lambda: approx.MonotoneMLP(1, activation="sin", **SMALL), "activation"),
        (lambda: approx.MonotoneMLP(2, monotone_in=[1], **SMALL), "monotone_in"),
        (lambda: approx.MonotoneMLP(1, monotone_in=[2], **SMALL), "monotone_in"),
        (lambda: approx.Transform(approx.Legendre([1]), "cube"), "fn must be"),
        (lambda: approx.DeepONet(5, 1, **SMALL)(LINE, LINE), "branch_size is 5"),
        (lambda: approx.FNO1d(modes=5, **SMALL)(LINE), "too coarse"),
        (lambda: approx.FNO2d(modes=2, **SMALL)(LINE), "whole field"),
        (lambda: approx.FNO2d(modes=(1, 2, 3), **SMALL), "pair"),
        (lambda: approx.SIREN(2, bounds=[(0, 1)], key=0), "bounds"),
        (lambda: approx.SIREN(1, key=0, transform=torch.mul)(LINE[:, None]), "transform"),
        (lambda: approx.KLBasis.from_mesh(LINE, 0.0), "length_scale"),
        (lambda: approx.KLBasis.from_mesh(LINE, 0.2), "only 6 nodes"),
        (lambda: approx.KLBasis.from_lumped_covariance(np.tri(2), [1, 1], n_modes=1), "symmetric"),
        (lambda: approx.KLBasis.from_lumped_covariance(np.eye(2), [1, 0], n_modes=1), "positive"),
        (lambda: approx.KLBasis.from_lumped_covariance(-np.eye(2), [1, 1], n_modes=1), "negative"),
        (lambda: approx.PiecewiseLinear([0, 2, 1], [0, 0, 0]), "knots .* sorted"),
        (lambda: approx.PiecewiseLinear([0, 1, 1], [0, 0, 0]), "knots .* sorted"),
        (lambda: approx.PiecewiseConstant(KNOTS, [0, 0, 0]), "each segment"),
        (lambda: approx.CubicHermite(KNOTS, [0, 0, 0], [0, 0]), "slopes"),
        (lambda: approx.Fourier(0, [1], [1], 0), "period"),
        (lambda: approx.Fourier(1, [1], [1, 2], 0), "sin_coeffs"),
    ],
)
def test_bad_arguments_are_refused_by_name(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
