import copy
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
import torch
from torch.nn.functional import mse_loss
from torch.testing import assert_close

from drumhead.experiments.losses import arm2, l1
from drumhead.networks import EigenfunctionFNO, EigenvalueCNN, Runtime
from drumhead.networks.cores import deal

FP32, BF16 = (Runtime.choose(device="cpu", precision=precision) for precision in ("fp32", "bf16"))


@pytest.fixture(autouse=True)
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("architecture", "resolution", "samples"), [(EigenfunctionFNO, 16, 11), (EigenvalueCNN, 32, 3)]
)
def test_the_tuned_step_is_the_plain_one(architecture, resolution, samples):
    network, images = architecture(resolution).double(), torch.rand(samples, 1, resolution, resolution)
    network.piece = network.piece and 3
    targets = torch.rand_like(FP32.predict(network, images))
    plain = copy.deepcopy(network)
    expected = mse_loss(plain(images), targets)
    expected.backward()
    torch.optim.Adam(plain.parameters(), lr=1e-3).step()

    assert_close(FP32.backpropagate(network, mse_loss, images, targets), expected)
    FP32.optimizer(network, 1e-3).step()
    assert_close([p.grad for p in network.parameters()], [p.grad for p in plain.parameters()])
    assert_close(network.state_dict(), plain.state_dict())


def test_pieces_add_up_where_gradients_are_shared_or_read_only():
    class Sum(torch.nn.Module):
        piece = 1

        def __init__(self):
            super().__init__()
            self.first, self.second, self.sign = (torch.nn.Parameter(torch.ones(3)) for _ in range(3))

        def forward(self, inputs):
            return inputs * (self.first + self.second) * self.sign.sgn()

    network, inputs = Sum(), torch.rand(9, 3)
    FP32.backpropagate(network, lambda outputs: outputs.sum(1).mean(), inputs)
    assert_close([network.first.grad, network.second.grad], [inputs.mean(0)] * 2)
    assert not network.sign.grad.any()


@pytest.mark.parametrize(("options", "factor"), [({}, 1), ({"weight_decay": 2}, 0.8)])
def test_without_a_gradient_a_step_shrinks_the_spectral_weights_alone(options, factor):
    network = EigenfunctionFNO(16, **options)
    expected = {key: w * (factor if "spectral" in key else 1) for key, w in network.state_dict().items()}
    for weights in network.parameters():
        weights.grad = torch.zeros_like(weights)
    optimizer = FP32.optimizer(network, 0.1)
    optimizer.step()
    assert len(optimizer.state) == len(expected)
    assert_close(network.state_dict(), expected, atol=0, rtol=1e-6)


def test_without_weight_decay_the_optimizer_takes_the_state_of_plain_adam():
    network = EigenfunctionFNO(16)
    optimizer = FP32.optimizer(network, 1e-3)
    optimizer.load_state_dict(torch.optim.Adam(network.parameters(), lr=0.5).state_dict())
    assert [group["lr"] for group in optimizer.param_groups] == [0.5]


@pytest.mark.parametrize("decay", [-1, torch.inf, torch.nan])
def test_an_unusable_weight_decay_is_refused(decay):
    with pytest.raises(ValueError, match="weight_decay must be finite and at least 0"):
        EigenfunctionFNO(weight_decay=decay)


@pytest.mark.parametrize(
    ("architecture", "resolution", "samples"), [(EigenfunctionFNO, 16, 17), (EigenvalueCNN, 32, 2)]
)
def test_bfloat16_gives_float32_outputs_near_the_exact_ones(architecture, resolution, samples):
    network, images = architecture(resolution), torch.rand(samples, 1, resolution, resolution)
    rounded, exact = BF16.predict(network, images), FP32.predict(network, images)
    assert network.training and not rounded.requires_grad
    assert_close(exact, network.eval()(images))
    assert 0 < (rounded - exact).norm() < 0.03 * exact.norm()
    assert not torch.equal(rounded, rounded.bfloat16().float())


@pytest.mark.parametrize("architecture", [EigenvalueCNN, EigenfunctionFNO])
def test_off_the_cpu_a_step_reads_no_value_back(architecture, monkeypatch):
    """The meta device has shapes and no values, so whatever would make a GPU wait fails on it."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # which does not know that device
    device = torch.device("meta")
    network, images = architecture(32, 2).to(device), torch.empty(4, 1, 32, 32, device=device)
    predicted = network(images)
    loss = l1(predicted, predicted + 1) if predicted.ndim == 2 else arm2(predicted, predicted + 1, images > 0)
    loss.backward()
    assert {parameter.grad.device for parameter in network.parameters()} == {device}


def test_each_worker_has_one_thread_and_others_keep_theirs():
    assert deal(lambda run: (run, torch.get_num_threads()), "abcde") == [("ab", 1), ("cde", 1)]
    with ThreadPoolExecutor() as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2


@pytest.mark.parametrize(("instructions", "precision"), [("avx2", "fp32"), ("avx512_bf16", "bf16")])
def test_precision_follows_the_processor(monkeypatch, instructions, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {instructions: True})
    assert Runtime.choose(device="cpu").precision == precision


@pytest.mark.parametrize(("generation", "precision"), [(7, "fp32"), (8, "bf16")])
def test_a_gpu_is_used_when_there_is_one(monkeypatch, generation, precision):
    monkeypatch.setattr(
        torch.accelerator, "current_accelerator", lambda check_available: torch.device("cuda")
    )
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (generation, 0))
    assert Runtime.choose() == Runtime(torch.device("cuda"), precision)


@pytest.mark.parametrize("setting", [{"precision": "fp16"}, {"device": "abacus"}, {"device": "cuda:99"}])
def test_unusable_settings_are_refused_by_name(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Runtime.choose(**setting)
