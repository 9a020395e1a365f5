import math

import pytest
import torch

from drumhead.experiments.metrics import eigenfunction_errors, eigenfunction_metrics, eigenvalue_metrics


def test_eigenvalue_metrics_on_a_worked_case():
    true = torch.tensor([[10.0, 1.0], [20.0, 2.0], [30.0, 3.0]])
    metrics = eigenvalue_metrics(true + torch.tensor([[1, 0], [-2, 0], [0, 0]]), true)
    assert metrics["rmse"].tolist() == pytest.approx([math.sqrt(5 / 3), 0])
    assert metrics["r2"].tolist() == pytest.approx([1 - 5 / 200, 1])
    assert metrics["mape"].tolist() == pytest.approx([20 / 3, 0])


def test_eigenfunction_metrics_on_a_worked_case():
    true = torch.tensor([[4.0, -2.0], [2.0, 0.0]]).expand(1, 2, 2, 2)
    predicted = torch.tensor([[[[4.3, -2.4], [2.0, 9.0]], [[-4.0, 2.0], [-1.0, 9.0]]]])
    metrics = eigenfunction_metrics(predicted, true, true[:, :1] != 0)
    assert metrics["maxae"].tolist() == pytest.approx([0.4, 1])
    assert metrics["psnr"].tolist() == pytest.approx([20 * math.log10(4 / 0.25), 20 * math.log10(4 / 0.5)])
    assert metrics["rel_l1"].tolist() == pytest.approx([8.75, 12.5])


def test_each_sample_has_its_own_sign_and_all_count_equally():
    true = torch.arange(1.0, 601.0).view(600, 1, 1, 1).expand(600, 1, 2, 2)
    factors = torch.tensor([1.1] * 400 + [-1.4] * 200).view(600, 1, 1, 1)
    arguments = factors * true, true, torch.ones_like(true)
    assert eigenfunction_errors(*arguments)["rel_l1"][[0, -1], 0].tolist() == pytest.approx(
        [10, 40], rel=1e-5
    )
    assert eigenfunction_metrics(*arguments)["rel_l1"].item() == pytest.approx(20, rel=1e-5)
