import itertools
import math

import pytest
import torch
from torch.testing import assert_close

from drumhead.approx.spectral import SpectralConvolution, correlate


def layer_of(channels, modes):
    return SpectralConvolution(channels, modes, generator=torch.Generator().manual_seed(0)).double()


def by_fft(layer, field):
    height, width = field.shape[:2]
    spectrum = torch.fft.rfftn(field, dim=(1, 0))
    rows, columns = layer.modes
    kept = torch.fft.ifftshift(torch.arange(columns) - columns // 2)
    weights = torch.complex(layer.real, layer.imaginary)
    product = torch.zeros_like(spectrum)
    product[:rows, kept] = spectrum[:rows, kept] @ weights
    return torch.fft.irfftn(product, s=(width, height), dim=(1, 0))


def test_every_sinusoid_agrees_with_the_fft():
    layer = layer_of(2, (9, 16))
    k, m = torch.tensor(list(itertools.product(range(11), range(-10, 11))), dtype=float).T
    x, y = torch.meshgrid(torch.arange(32) / 32, torch.arange(32) / 32, indexing="ij")
    angles = 2 * math.pi * (x[..., None] * k + y[..., None] * m)
    waves = torch.stack([torch.cos(angles + 0.3), torch.sin(angles)], dim=-1)
    output = layer(waves)
    assert_close(output, by_fft(layer, waves))
    kept = (k <= 8) & (m >= -8) & ((m <= 7) | (k == 0) & (m == 8))
    assert torch.equal(output.abs().amax((0, 1, 3)) > 1e-9, kept)


@pytest.mark.parametrize(("grid", "modes"), [((16, 16), (9, 16)), ((7, 10), (4, 5)), ((6, 5), (1, 1))])
def test_odd_grids_and_the_nyquist_mode_agree_with_the_fft(grid, modes):
    layer = layer_of(3, modes)
    field = torch.randn(*grid, 2, 3, dtype=float, generator=torch.Generator().manual_seed(1))
    assert_close(layer(field), by_fft(layer, field))


@pytest.mark.parametrize(("size", "width"), [(16, 5), (8, 3), (7, 7), (5, 1)])
def test_correlation_agrees_with_the_direct_sum(size, width):
    generator = torch.Generator().manual_seed(2)
    field = torch.randn(size, size, 2, 3, dtype=float, generator=generator)
    kernel = torch.randn(width, width, 3, 4, dtype=float, generator=generator)
    direct = torch.conv2d(field.permute(2, 3, 0, 1), kernel.permute(3, 2, 0, 1), padding="same")
    assert_close(correlate(field, kernel), direct.permute(2, 3, 0, 1))


@pytest.mark.parametrize("size", [12, 51])
def test_gaussian_weights_make_a_heat_step_on_any_grid(size):
    layer = layer_of(1, (5,)).requires_grad_(False)
    decay = torch.exp(-0.003 * (2 * math.pi * torch.arange(5, dtype=float)) ** 2)
    layer.real.copy_(decay.view(5, 1, 1))
    layer.imaginary.zero_()
    angle = 2 * math.pi * torch.arange(size, dtype=float).view(-1, 1, 1) / size
    after = 1 + decay[1] * angle.sin() + decay[3] * (3 * angle).cos()
    assert_close(layer(1 + angle.sin() + (3 * angle).cos()), after)


def test_a_first_call_under_nested_derivatives_leaves_the_layer_usable():
    layer, field = layer_of(1, (2,)), torch.ones(9, 1, 1, dtype=float)
    hessian = torch.func.jacrev(torch.func.grad(lambda field: layer(field).square().sum() / 2))(field).view(
        9, 9
    )
    jacobian = torch.func.jacrev(layer)(field).view(9, 9)
    assert_close(hessian, jacobian.T @ jacobian)


def test_training_can_follow_inference_mode():
    layer, field = layer_of(1, (2,)), torch.ones(37, 1, 1, dtype=float, requires_grad=True)
    with torch.inference_mode():
        layer(field)
    layer(field).sum().backward()
    assert_close(field.grad, layer.real[0].expand_as(field))
