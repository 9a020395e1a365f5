import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from drumhead.networks import EigenfunctionFNO, EigenvalueCNN


@pytest.mark.parametrize("architecture", [EigenvalueCNN, EigenfunctionFNO])
@pytest.mark.parametrize(("resolution", "outputs"), [(32, 20), (64, 1)])
def test_every_parameter_gets_a_gradient(architecture, resolution, outputs):
    torch.manual_seed(0)
    network = architecture(resolution, outputs)
    predicted = network(torch.rand(2, 1, resolution, resolution))
    assert predicted.shape == (2, outputs, *[resolution] * (2 if architecture is EigenfunctionFNO else 0))
    predicted.square().sum().backward()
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
    with pytest.raises(ValueError, match="at least 16"):
        EigenfunctionFNO(8)
    with pytest.raises(ValueError, match="outputs"):
        EigenfunctionFNO(16, 0)
    with pytest.raises(ValueError, match=r"\(batch, 1, 16, 16\)"):
        EigenfunctionFNO(16)(torch.zeros(2, 16, 16))
