"""Times gradstep_torch.AdamW against torch.optim.AdamW.

Each contender steps its own copy of a model, in two groups and under OneCycleLR. Every step gets
newly allocated gradients, which are set to None after it. The contenders take turns. Without
--whole, only the optimizer's work is timed. A ratio is the median over the rounds, and above 1
gradstep is faster.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

import gradstep_torch

STEPS_IN_A_ROUND, WARM_UP_ROUNDS, FEWEST_ROUNDS = 3, 1, 3
CLIP_NORM, AVERAGE = 1.0, 0.999


def transformer(layers: int, width: int, words: int) -> tuple[nn.Module, Tensor]:
    blocks = [nn.TransformerEncoderLayer(width, 4, 4 * width, 0) for _ in range(layers)]
    model = nn.Sequential(nn.Embedding(words, width), *blocks, nn.Linear(width, words))
    return model, torch.randint(words, (8, 2))


def mlp() -> tuple[nn.Module, Tensor]:
    layers = nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10)
    return nn.Sequential(*layers), torch.randn(32, 784)


def convnet() -> tuple[nn.Module, Tensor]:
    widths = [3] + [16] * 7 + [32] * 6 + [64] * 6
    model = nn.Sequential()
    for inputs, outputs in pairwise(widths):
        model += nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, 1, 1), nn.BatchNorm2d(outputs), nn.ReLU()
        )
    return model, torch.randn(4, 3, 8, 8)


MODELS: dict[str, Callable[[], tuple[nn.Module, Tensor]]] = {
    "small": partial(transformer, 4, 72, 256),
    "large": partial(transformer, 12, 512, 18000),
    "medium": partial(transformer, 6, 256, 4000),
    "mlp": mlp,
    "convnet": convnet,
}


class Contender:
    def __init__(self, model: str, given: argparse.Namespace, ours: bool, **options: Any) -> None:
        torch.manual_seed(0)
        self.model, self.batch = MODELS[model]()
        self.batch, self.times_model = torch.cat([self.batch] * given.batches), given.whole
        self.params = list(self.model.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [param for param in self.params if param.dim() > 1]},
            {"params": [param for param in self.params if param.dim() <= 1], "weight_decay": 0},
        ]
        runs_model = given.backward or given.whole
        self.grads = None if runs_model else [torch.randn_like(p) / 100 for p in self.params]
        if given.extras and ours:
            options.update(clip_norm=CLIP_NORM, average=AVERAGE)
        self.optimizer = (gradstep_torch.AdamW if ours else torch.optim.AdamW)(groups, **options)
        self.scheduler = torch.optim.lr_scheduler.OneCycleLR(self.optimizer, 1e-3, 10**6)
        self.averages = (
            [p.detach().clone() for p in self.params] if given.extras and not ours else None
        )
        self.update_average = get_ema_multi_avg_fn(AVERAGE)
        self.seconds: list[float] = []

    def timed_step(self) -> float:
        start = time.perf_counter()
        if self.grads is None:
            self.model(self.batch).square().mean().backward()
        else:
            for param, grad in zip(self.params, self.grads, strict=True):
                param.grad = grad.clone()
        if not self.times_model:
            start = time.perf_counter()
        if self.averages:
            nn.utils.clip_grad_norm_(self.params, CLIP_NORM, foreach=True)
        self.optimizer.step()
        if self.averages:
            self.update_average(self.averages, self.params, None)
        seconds = time.perf_counter() - start
        self.scheduler.step()
        self.optimizer.zero_grad()
        return seconds

    def run_round(self) -> None:
        self.seconds.append(statistics.median(self.timed_step() for _ in range(STEPS_IN_A_ROUND)))


def race(model: str, given: argparse.Namespace) -> str:
    ours = Contender(model, given, True, state=given.state)
    theirs = [Contender(model, given, False, fused=True), Contender(model, given, False)]
    everyone, end = [ours, *theirs], time.monotonic() + given.seconds
    while len(ours.seconds) < WARM_UP_ROUNDS + FEWEST_ROUNDS or time.monotonic() < end:
        for contender in everyone:
            contender.run_round()
        everyone.append(everyone.pop(0))

    own = ours.seconds[WARM_UP_ROUNDS:]
    ratios = [
        statistics.median(a / b for a, b in zip(other.seconds[WARM_UP_ROUNDS:], own, strict=True))
        for other in theirs
    ]
    millions = sum(param.numel() for param in ours.params) / 1e6
    size = f"{model:8}{millions:10.2f}M{len(ours.params):9}"
    return f"{size}{statistics.median(own) * 1e6:10.0f} us{ratios[0]:11.2f}x{ratios[1]:9.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append", choices=MODELS, help="default: all")
    parser.add_argument("--backward", action="store_true", help="run the model between steps")
    parser.add_argument("--whole", action="store_true", help="run the model, and time it too")
    parser.add_argument("--batches", type=int, default=1, help="join this many as a model's input")
    parser.add_argument("--extras", action="store_true", help="also clip, and average the weights")
    parser.add_argument("--state", default="f32", choices=["f32", "bf16", "int8"], help="ours only")
    parser.add_argument("--seconds", type=float, default=5, help="for each model (default: 5)")
    given = parser.parse_args()
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    print("model    parameters  tensors     gradstep  fused=True   AdamW()")
    for model in given.model or MODELS:
        print(race(model, given), flush=True)


if __name__ == "__main__":
    main()
