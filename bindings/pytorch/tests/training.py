"""A small transformer, and ways to train it, for the tests to share."""

import copy
import io
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

WORDS, WIDTH, LENGTH = 37, 24, 8


class Transformer(nn.Module):
    """Its output is tied to its embedding, and only some batches give `sometimes` a gradient."""

    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.embed = nn.Embedding(WORDS, WIDTH)
        self.mix = nn.Conv2d(2, 2, 3, padding=1)
        self.mix.weight.data = self.mix.weight.data.contiguous(memory_format=torch.channels_last)
        # Attention's bias has a gradient of pure rounding noise, which Adam would magnify.
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, 2, 40, 0, "gelu", batch_first=True, bias=False)
            for _ in range(2)
        )
        self.sometimes = nn.Linear(WIDTH, WIDTH)
        self.out = nn.Linear(WIDTH, WORDS)
        self.out.weight = self.embed.weight
        nn.init.normal_(self.embed.weight, std=0.2)

    def forward(self, words: Tensor, *, detour: bool = True) -> Tensor:
        x = self.embed(words)
        x = x + self.mix(x.view(-1, 2, LENGTH // 2, WIDTH)).reshape(x.shape)
        for layer in self.layers:
            x = layer(x)
        logits = self.out(self.sometimes(x) if detour else x).float()
        return nn.functional.cross_entropy(logits.flatten(0, 1), (words.flatten() + 1) % WORDS)


def batch(step: int) -> Tensor:
    return torch.randint(WORDS, (4, LENGTH), generator=torch.Generator().manual_seed(step))


def backward(model: nn.Module, step: int) -> None:
    model(batch(step), detour=step % 3 == 1).backward()


def train(model: nn.Module, optimizer: torch.optim.Optimizer, steps: Iterable[int]) -> None:
    for step in steps:
        optimizer.zero_grad()
        backward(model, step)
        optimizer.step()


def weights(model: nn.Module) -> Tensor:
    return torch.cat([param.detach().flatten().float() for param in model.parameters()])


def assert_moved_alike(ours: Tensor, theirs: Tensor, start: Tensor, within: float = 2e-4) -> None:
    """Judges the change in the weights, since the weights themselves would hide a wrong step."""
    error = (ours - theirs).norm() / (theirs - start).norm()
    assert error < within


def assert_trained_alike(ours: nn.Module, theirs: nn.Module, within: float = 2e-4) -> None:
    for pair in zip(
        ours.parameters(), theirs.parameters(), Transformer().parameters(), strict=True
    ):
        a, b, start = (param.detach().float() for param in pair)
        assert_moved_alike(a, b, start, within)


def through_a_file(saved: Any) -> Any:
    file = io.BytesIO()
    torch.save(saved, file)
    file.seek(0)
    return torch.load(file, weights_only=True)


def noise(*shape: int, seed: int = 0) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def twins(param: Tensor) -> tuple[nn.Parameter, nn.Parameter]:
    return nn.Parameter(copy.deepcopy(param)), nn.Parameter(copy.deepcopy(param))
