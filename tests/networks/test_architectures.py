import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from drumhead.networks import EigenfunctionFNO, EigenvalueCNN
from drumhead.networks.fno import FourierBlock


@pytest.mark.parametrize("architecture", [EigenvalueCNN, EigenfunctionFNO])
@pytest.mark.parametrize(("resolution", "outputs"), [(32, 20), (64, 1)])
def test_every_parameter_gets_a_gradient(architecture, resolution, outputs):
    torch.manual_seed(0)
    network = architecture(resolution, outputs)
    predicted = network(torch.rand(2, 1, resolution, resolution))
    assert predicted.shape == (2, outputs, *[resolution] * (2 if architecture is EigenfunctionFNO else 0))
    (predicted - 1).square().sum().backward()
    assert [name for name, parameter in network.named_parameters() if not parameter.grad.any()] == []


def test_the_sizes_are_the_papers():
    kernels = [tuple(block.convolution.weight.shape) for block in EigenvalueCNN(32).blocks]
    assert kernels == [(64, 1, 7, 7), (128, 64, 5, 5), (256, 128, 3, 3)]
    assert len(EigenvalueCNN(64).blocks) == 4
    assert [block.spectral.real.shape for block in EigenfunctionFNO(32).blocks] == [(9, 16, 32, 32)] * 4


def test_a_convolution_block_is_equation_16():
    torch.manual_seed(0)
    block, image = EigenvalueCNN().blocks[0], torch.rand(2, 1, 32, 32)
    pooled = functional.max_pool2d(block.normalization(block.convolution(image)).relu(), 2)
    skip = functional.conv2d(image, block.skip.weight[..., None, None], block.skip.bias, stride=2)
    assert_close(block(image, image[..., ::2, ::2]), pooled + skip)


def test_a_large_batch_takes_the_same_convolution_through_fourier_space():
    torch.manual_seed(0)
    convolution = EigenvalueCNN(32).blocks[1].convolution.double()
    features = torch.randn(16, 64, 8, 8, dtype=float, requires_grad=True)
    outputs = convolution(features), functional.conv2d(features, convolution.weight, padding=2)
    assert_close(*outputs)
    assert_close(*(torch.autograd.grad(y.sin().sum(), (features, convolution.weight)) for y in outputs))


def test_eigenfunctions_have_unit_norm_on_the_domain_and_are_finite_without_one():
    torch.manual_seed(0)
    images = torch.zeros(3, 1, 16, 16)
    images[0, :, 2:9], images[1, :, 5] = 1, 0.2
    modes = EigenfunctionFNO(16, 2)(images)
    assert_close((modes * (images > 0)).square().mean((2, 3))[:2], torch.ones(2, 2))
    assert modes.isfinite().all()


@pytest.mark.parametrize("share", [0, 0.4, 1])
def test_the_fnos_shortcuts_change_no_value_or_gradient(share):
    torch.manual_seed(0)
    network = EigenfunctionFNO(16, 2, normalize=False, gain=400).double()
    images = torch.rand(3, 1, 16, 16).double() * (torch.rand(3, 1, 16, 16) < share)
    lifted = []
    network.lift.register_forward_hook(lambda *_: lifted.append(network.shortcuts))
    quick = network(images)
    network.shortcuts = False
    outputs = quick, network(images)
    assert lifted == [False]
    assert torch.equal(quick == 0, (images == 0).expand_as(quick))
    assert_close(*outputs)
    assert_close(*(torch.autograd.grad(y.sin().sum(), list(network.parameters())) for y in outputs))
    assert_close(torch.func.vmap(network)(images[:, None])[:, 0], quick)


def test_an_fno_with_other_layers_runs_each_of_them():
    class Residual(FourierBlock):
        def forward(self, field, gains):
            calls.append(self)
            return field + super().forward(field, gains)

    network, calls = EigenfunctionFNO(16), []
    network.blocks = torch.nn.ModuleList(Residual(16) for _ in range(4))
    network(torch.rand(1, 1, 16, 16))
    assert calls == list(network.blocks)


def test_an_exported_fno_takes_other_domains():
    network, (seen, other) = EigenfunctionFNO(16), torch.rand(2, 1, 1, 16, 16).round()
    assert_close(torch.export.export(network, (seen,)).module()(other), network(other))


def test_gains_rescale_the_spectral_weights_and_nothing_else():
    torch.manual_seed(0)
    scaled, plain = EigenfunctionFNO(16, gain=40), EigenfunctionFNO(16, gain=1, falloff=0)
    assert scaled.gains[3, -4].item() == pytest.approx(40 / 6**0.7)
    gains, images = scaled.gains[..., None, None], torch.rand(2, 1, 16, 16)
    plain.load_state_dict(
        {key: w * gains if "spectral" in key else w for key, w in scaled.state_dict().items()}
    )
    assert_close(scaled(images), plain(images))


@pytest.mark.parametrize("overshoot", [-1e4, 1e4])
def test_eigenvalues_stay_positive_and_trainable_after_a_wild_step(overshoot):
    network = EigenvalueCNN()
    torch.nn.init.constant_(network.output.bias, overshoot)
    value = network(torch.ones(1, 1, 32, 32))
    value.backward()
    assert 0 < value < torch.inf
    assert 0 < network.output.bias.grad < torch.inf


def test_without_its_coordinates_the_fno_commutes_with_shifts():
    torch.manual_seed(0)
    network, images = EigenfunctionFNO(16, 2).requires_grad_(False), torch.rand(2, 1, 16, 16)

    def mismatch():
        return (network(images.roll((3, 5), (2, 3))) - network(images).roll((3, 5), (2, 3))).abs().max()

    assert mismatch() > 1e-3
    network.coordinates.zero_()
    assert mismatch() < 1e-5


def test_wrong_sizes_are_refused():
    with pytest.raises(ValueError, match="32 or 64"):
        EigenvalueCNN(48)
    with pytest.raises(ValueError, match="3 channels and 2 widths"):
        EigenvalueCNN(32, channels=[8, 8])
    with pytest.raises(ValueError, match="at least 16"):
        EigenfunctionFNO(8)
    with pytest.raises(ValueError, match="outputs"):
        EigenfunctionFNO(16, 0)
    with pytest.raises(ValueError, match=r"\(batch, 1, 16, 16\)"):
        EigenfunctionFNO(16)(torch.zeros(2, 16, 16))
