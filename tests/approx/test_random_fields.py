import math

import numpy as np
import pytest
import scipy.linalg
import torch
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

from drumhead.approx import GRFBasis, KLBasis


def kernel(points, length_scale):
    return np.exp(-cdist(points, points, "sqeuclidean") / (2 * length_scale**2))


def test_eigenvalues_on_the_rod(cells):
    basis = KLBasis.from_domain(cells(32), length_scale=0.25, sigma=0.5, n_modes=3)
    assert_allclose(basis.eigenvalues, [0.1303, 0.0757, 0.0314], atol=5e-5)
    assert basis.k().tolist() == [1] * 32


def test_standard_normal_coefficients_give_the_kernel(cells):
    rod = cells(32)
    basis = KLBasis.from_domain(rod, length_scale=0.25, sigma=0.5, sigma_psi0=2.0)
    factor = torch.func.jacrev(lambda Z: torch.func.functional_call(basis, {"Z": Z}))(basis.Z.detach())
    assert_allclose(factor @ factor.T, 4 + 0.25 * kernel(rod.points, 0.25), atol=1e-12)


@pytest.mark.parametrize(("dimension", "length_scale"), [(1, 0.3), (1, 0.01), (2, 0.2), (2, 0.02), (3, 0.7)])
def test_many_scattered_nodes_agree_with_a_dense_solve(dimension, length_scale):
    points = np.random.default_rng(0).random((650, dimension))
    basis = KLBasis.from_mesh(points, length_scale)
    covariance, values, modes = kernel(points, length_scale), basis.eigenvalues.numpy(), basis.modes.numpy()
    assert_allclose(values, np.linalg.eigvalsh(covariance)[::-1][:20], atol=1e-9)
    assert_allclose(covariance @ modes, modes * values, atol=1e-9)
    assert_allclose(modes.T @ modes, np.eye(20), atol=1e-9)


@pytest.mark.parametrize("n_modes", [3, 20])
def test_ten_thousand_nodes_keep_the_repeated_values_of_a_square(cells, n_modes):
    side = KLBasis.from_domain(cells(100), length_scale=0.15).eigenvalues
    square = KLBasis.from_domain(cells(100, 100), length_scale=0.15, n_modes=n_modes)
    assert_allclose(square.eigenvalues, torch.outer(side, side).flatten().topk(n_modes).values, rtol=1e-9)
    assert square().shape == (100, 100)


@pytest.mark.parametrize("size", [40, 620])
def test_the_constructors_agree_on_uneven_masses(cells, size):
    rod = cells(size)
    rod.weights = rod.weights * (0.5 + rod.points[:, 0])
    masses, covariance = rod.weights.numpy(), kernel(rod.points, 0.2)
    direct = KLBasis.from_domain(rod, length_scale=0.2, n_modes=5)
    assert_allclose(direct.modes.T * rod.weights @ direct.modes, np.eye(5), atol=1e-10)
    operator = masses[:, None] * covariance * masses
    for other in (
        KLBasis.from_lumped_covariance(torch.from_numpy(covariance), masses, n_modes=5),
        KLBasis.from_covariance_operator(operator, sparse.diags_array(masses), n_modes=5),
    ):
        assert_allclose(other.eigenvalues, direct.eigenvalues)
        assert_allclose(other.modes, direct.modes, atol=1e-7)


def test_modes_are_orthonormal_in_a_consistent_mass(cells):
    mass = scipy.linalg.toeplitz([4, 1] + [0] * 28) / 180
    basis = KLBasis.from_covariance_operator(mass @ kernel(cells(30).points, 0.2) @ mass, mass, n_modes=4)
    assert_allclose(basis.modes.numpy().T @ mass @ basis.modes.numpy(), np.eye(4), atol=1e-12)


def test_cosine_modes_on_a_rectangle(cells):
    plate = cells(6, 5, bounds=[(1, 3), (0, 1)])
    basis = GRFBasis.from_domain(plate, M=2).requires_grad_(False)
    assert basis.Z.tolist() == [0] * 6
    basis.Z += torch.tensor([1, 0, 0, 0, 2, 3])
    x, y = (plate.points[..., 0] - 1) * math.pi / 2, plate.points[..., 1] * math.pi
    assert_allclose(basis(), 1 + 2 * x.cos() * y.cos() + 3 * (2 * x).cos(), atol=1e-14)


@pytest.mark.parametrize(
    ("family", "options"), [(KLBasis, {"length_scale": 0.3, "n_modes": 3}), (GRFBasis, {"M": 2})]
)
def test_a_basis_refuses_another_domain(family, options, cells):
    basis = family.from_domain(cells(16), **options)
    basis.check_domain(cells(16))
    for other in (cells(17), cells(4, 4), cells(16, bounds=[(0, 1.01)])):
        with pytest.raises(ValueError, match="another domain"):
            basis.check_domain(other)
