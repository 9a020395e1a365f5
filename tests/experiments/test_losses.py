import pytest
import torch
from torch.testing import assert_close

from drumhead.experiments.losses import arm2, l1

PREDICTED, TRUE, NOISE = torch.randn(3, 4, 2, 6, 6, generator=torch.Generator().manual_seed(0))
MASK = NOISE[:, :1] > 0
TRUE = TRUE * MASK


def test_l1_is_the_mean_distance():
    assert l1(torch.tensor([[1.0, 5.0], [2.0, 2.0]]), torch.tensor([[2.0, 2.0], [2.0, 4.0]])) == 1.5


def test_arm2_is_equation_28():
    plus, minus = ((sign * PREDICTED * MASK - TRUE).norm(dim=(2, 3)) for sign in (1, -1))
    assert (plus < minus).any() and (minus < plus).any()
    assert_close(arm2(PREDICTED, TRUE, MASK), (torch.minimum(plus, minus) / TRUE.norm(dim=(2, 3))).mean())


def test_arm2_ignores_the_sign_of_each_function_and_all_outside_the_mask():
    changed = torch.where(MASK, NOISE[..., :1, :1].sign() * PREDICTED, 100 * NOISE)
    assert_close(arm2(changed, TRUE, MASK.float()), arm2(PREDICTED, TRUE, MASK))


def test_arm2_is_relative_but_sees_the_scale():
    assert_close(arm2(-7.7 * TRUE, 7 * TRUE, MASK), torch.tensor(0.1))


def test_an_exact_prediction_and_an_empty_mask_have_zero_gradient():
    for predicted, mask in ((TRUE, MASK), (PREDICTED, torch.zeros_like(MASK))):
        assert not torch.func.grad(arm2)(predicted, TRUE, mask).any()


def test_shapes_that_would_broadcast_are_refused():
    with pytest.raises(ValueError, match="one shape"):
        l1(torch.ones(3, 1), torch.ones(3))
    with pytest.raises(ValueError, match="mask"):
        arm2(PREDICTED, TRUE, MASK[:, 0])
