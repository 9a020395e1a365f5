"""Time a training step (forward, backward, Adam) of the paper's networks against their peers.

    python benchmarks/training_step.py [cnn32 cnn64 fno32 fno64] [--rounds 5]

All contenders run in one process with the same allocator settings, batch and loss, and take turns.
"""

import argparse
import statistics
import time

import numpy as np
import torch
from torch import nn

from drumhead.experiments.losses import arm2, l1
from drumhead.geometry.encoding import Encoding
from drumhead.geometry.random_domains import random_domain
from drumhead.networks import EigenfunctionFNO, EigenvalueCNN, Runtime
from drumhead.networks.cnn import CHANNELS, KERNELS
from drumhead.networks.cores import keep_freed_memory

WARM_UP = 3  # rounds in which kernels are compiled and the heap grows to its final size
CNN_BATCH, FNO_BATCH = 32, 128  # the paper's


class PlainCNN(nn.Module):
    """The same layers as `EigenvalueCNN`, written the way the paper prints them."""

    def __init__(self, resolution):
        super().__init__()
        self.blocks, self.skips, before = nn.ModuleList(), nn.ModuleList(), 1
        for level, (channels, kernel) in enumerate(zip(CHANNELS[resolution], KERNELS, strict=False), start=1):
            convolution = nn.Conv2d(before, channels, kernel, padding=kernel // 2)
            self.blocks.append(
                nn.Sequential(convolution, nn.BatchNorm2d(channels), nn.ReLU(), nn.MaxPool2d(2))
            )
            self.skips.append(nn.Conv2d(1, channels, 1, stride=2**level))
            before = channels
        self.dense = nn.Sequential(
            nn.Flatten(),
            nn.Linear(16 * before, 256),
            nn.ReLU(),
            nn.Linear(256, 128),
            nn.ReLU(),
            nn.Linear(128, 1),
        )

    def forward(self, images):
        features = images
        for block, skip in zip(self.blocks, self.skips, strict=True):
            features = block(features) + skip(images)
        return self.dense(features)


def eager_step(network, loss, images, *targets):
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-3)

    def step():
        optimizer.zero_grad()
        loss(network(images), *targets).backward()
        optimizer.step()

    return step


def tuned_step(precision, network, *batch):
    runtime = Runtime.choose(device="cpu", precision=precision)
    optimizer = runtime.optimizer(network, 1e-3)

    def step():
        optimizer.zero_grad()
        runtime.backpropagate(network, *batch)
        optimizer.step()

    return step


def domain_images(count, resolution):
    images = [Encoding(resolution).encode(random_domain(index))[0] for index in range(count)]
    return torch.from_numpy(np.stack(images))[:, None]


def contenders(kind, resolution):
    """The batch size, and each contender's step, the peer's first."""
    if kind == "cnn":
        ours = EigenvalueCNN
        batch = l1, domain_images(CNN_BATCH, resolution), 20 + 100 * torch.rand(CNN_BATCH, 1)
        steps = {"plain eager fp32": eager_step(PlainCNN(resolution), *batch)}
    else:
        from neuralop.models import FNO

        ours = EigenfunctionFNO
        images = domain_images(FNO_BATCH, resolution)
        batch = arm2, images, torch.rand_like(images), images > 0.5
        peer = FNO(n_modes=(16, 16), in_channels=1, out_channels=1, hidden_channels=resolution, n_layers=4)
        steps = {"neuraloperator fp32": eager_step(peer, *batch)}
    for precision in dict.fromkeys(["fp32", Runtime.choose(device="cpu").precision]):
        steps[f"drumhead {precision}"] = tuned_step(precision, ours(resolution), *batch)
    return len(batch[1]), steps


def median_seconds(steps, rounds):
    seconds = {name: [] for name in steps}
    for _ in range(WARM_UP + rounds):
        for name, step in steps.items():
            start = time.perf_counter()
            step()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times[WARM_UP:]) for name, times in seconds.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=["cnn32", "cnn64", "fno32", "fno64"])
    parser.add_argument("--rounds", type=int, default=5, help="for an FNO; a CNN takes five times as many")
    options = parser.parse_args()
    torch.manual_seed(0)
    keep_freed_memory()
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads")
    for case in options.cases:
        kind, resolution = case[:3], int(case[3:])
        batch, steps = contenders(kind, resolution)
        seconds = median_seconds(steps, options.rounds * (5 if kind == "cnn" else 1))
        peer = next(iter(seconds.values()))
        for name, taken in seconds.items():
            print(f"{case}  {name:20}{1e3 * taken / batch:6.2f} ms a sample {peer / taken:6.2f}x", flush=True)


if __name__ == "__main__":
    main()
