import pytest
import torch
from torch import nn

from drumhead.inference import Pointwise


def test_pointwise_modules_see_one_sample():
    class Norm(nn.Module):
        def forward(self, c, T):
            return torch.stack([c, T]).square().sum()

    c, T = torch.rand(2, 5).double(), torch.rand(5).double()
    torch.testing.assert_close(Pointwise(Norm())(c, T), c**2 + T**2)


def test_a_module_that_wants_a_vector_is_told_of_stack():
    with pytest.raises(RuntimeError, match="stack=True"):
        Pointwise(nn.Linear(1, 1))(torch.zeros(5))
