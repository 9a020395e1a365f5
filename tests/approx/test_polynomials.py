import math

import numpy as np
import pytest
import torch
from numpy.polynomial import chebyshev, legendre, polynomial
from numpy.testing import assert_allclose

from drumhead import approx

X = np.linspace(-1, 1, 21)


@pytest.mark.parametrize("terms", [1, 2, 3, 8, 200])
@pytest.mark.parametrize(
    ("family", "reference"),
    [
        (approx.LegendreExpansion, legendre.legval),
        (approx.ChebyshevExpansion, chebyshev.chebval),
        (approx.MonomialExpansion, polynomial.polyval),
    ],
)
def test_expansions_agree_with_numpy(family, reference, terms):
    coefficients = np.random.default_rng(terms).standard_normal(terms)
    assert_allclose(family(coefficients)(X).detach(), reference(X, coefficients), atol=1e-10)


def test_legendre_maps_its_interval():
    third = approx.Legendre([0, 0, 0, 1], interval=(250, 350))
    assert_allclose(third(300 + 50 * X).detach(), (5 * X**3 - 3 * X) / 2, atol=1e-13)


def test_the_transform_sees_the_clipped_input():
    identity = approx.Legendre([0.5, 0.5], transform=lambda u, p: u * p, clip=(0.2, math.inf))
    assert_allclose(identity([-1, 0.5, 3]).detach(), [0.04, 0.25, 9])


def test_a_fit_cannot_change_the_callers_coefficients():
    for coefficients in (np.ones(2), torch.ones(2, dtype=float)):
        approx.Legendre(coefficients).coeffs.detach().zero_()
        assert coefficients.tolist() == [1, 1]


def test_monomials_convert_exactly_or_by_projection():
    assert_allclose(approx.mono_to_legendre([0, 0, 1], 4), [1 / 3, 1 / 2, 1 / 6, 0])
    assert_allclose(approx.mono_to_legendre([0, 0, 1], 2, offset=1.0), [4 / 3, 1 / 2])


def test_penalty_weights_follow_the_degree():
    assert approx.Legendre([0, 0, 0]).penalty_weights()["coeffs"].tolist() == [1, 3, 7]
    assert approx.ChebyshevExpansion([0, 0]).penalty_weights()["params"].tolist() == [1, 3]
    rate = approx.SparseLegendre(intervals=[(0, 1)] * 2, degree=2)
    assert approx.sparse_legendre_weights(rate.basis).tolist() == [1, 3, 3, 7, 7, 7]
    assert rate.penalty_weights()["coeffs"].tolist() == [1, 3, 3, 7, 7, 7]


@pytest.mark.parametrize(
    ("truncation", "degree", "order"),
    [("total", 0, "00"), ("total", 2, "00 01 10 02 11 20"), ("hyperbolic", 3, "00 01 10 02 11 20 03 30")],
)
def test_order_of_sparse_terms(truncation, degree, order):
    rate = approx.SparseLegendre(intervals=[(0, 1)] * 2, degree=degree, truncation=truncation)
    assert " ".join(f"{i}{j}" for i, j in rate.basis.indices) == order
    assert rate(0.3, 0.4) == 0


def test_many_variables_never_need_the_full_product():
    assert len(approx.SparseLegendre(intervals=[(0, 1)] * 20, degree=3).indices) == math.comb(23, 3)


def test_sparse_legendre_holds_a_product_and_broadcasts():
    coeffs = [0.25, 0.25, 0.25, 0, 0.25, 0]
    rate = approx.SparseLegendre(
        intervals=[(0, 1)] * 2, degree=2, coeffs=coeffs, transform=lambda a, b, p: p - b
    )
    assert_allclose(rate(X[:, None], X[:5]).detach(), np.outer(X - 1, X[:5]), atol=1e-14)


def test_sparse_legendre_agrees_with_numpy():
    rate = approx.SparseLegendre(intervals=[(-1, 1), (250, 350), (0, 2)], degree=5, key=0, init_std=1.0)
    full = np.zeros((6, 6, 6))
    full[tuple(np.transpose(rate.indices))] = rate.coeffs.detach()
    x, y, z = np.random.default_rng(0).uniform(-1, 1, (3, 10))
    assert_allclose(rate(x, 300 + 50 * y, z + 1).detach(), legendre.legval3d(x, y, z, full))
