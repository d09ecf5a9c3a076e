"""Checkpoints, copies, and state that the user edits."""

import copy
import pickle
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import pytest
import torch
from torch import Tensor, nn
from training import (
    Transformer,
    assert_moved_alike,
    assert_trained_alike,
    noise,
    through_a_file,
    train,
    twins,
    weights,
)

import gradstep_torch
from gradstep_torch import AdamW

RULES = [
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "dampening": 0.5}),
    ("RMSprop", {"lr": 1e-3}),
    ("Adagrad", {"lr": 0.02}),
    ("Adam", {"weight_decay": 0.1}),
    ("AdamW", {"fused": True}),
]


@pytest.mark.parametrize(("name", "options"), RULES)
def test_a_run_passes_from_torch_optim_and_back(name: str, options: dict[str, Any]) -> None:
    ours, theirs = Transformer(), Transformer()
    train(theirs, getattr(torch.optim, name)(theirs.parameters(), **options), range(12))
    optimizer = getattr(torch.optim, name)(ours.parameters(), **options)
    train(ours, optimizer, range(4))
    for module, steps in ((gradstep_torch, range(4, 8)), (torch.optim, range(8, 12))):
        saved = through_a_file(optimizer.state_dict())
        optimizer = getattr(module, name)(ours.parameters())
        optimizer.load_state_dict(saved)
        train(ours, optimizer, steps)
    assert_trained_alike(ours, theirs)


def test_f32_state_is_never_copied() -> None:
    def addresses(optimizer: torch.optim.Optimizer) -> list[int]:
        states = optimizer.state_dict()["state"].values()
        return [state[key].data_ptr() for state in states for key in ("exp_avg", "exp_avg_sq")]

    model = Transformer()
    theirs, ours = torch.optim.AdamW(model.parameters()), AdamW(model.parameters())
    train(model, theirs, range(2))
    ours.load_state_dict(theirs.state_dict())
    train(model, ours, range(2, 4))
    assert sorted(addresses(ours)) == sorted(addresses(theirs))
    assert ours.state[model.embed.weight]["step"] == 4
    assert ours.state[model.sometimes.weight]["step"] == 1


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("state", ["f32", "bf16", "int8"])
@pytest.mark.parametrize("way", ["file", "deepcopy", "pickle"])
def test_a_run_resumes_bit_for_bit(dtype: torch.dtype, state: Any, way: str) -> None:
    def start() -> tuple[nn.Module, AdamW]:
        model = Transformer().to(dtype)
        return model, AdamW(model.parameters(), state=state, average=0.9, clip_norm=1)

    model, optimizer = start()
    train(model, optimizer, range(3))
    if way == "file":
        twin, resumed = start()
        resumed.load_state_dict(through_a_file(optimizer.state_dict()))
        twin.load_state_dict(model.state_dict())
    elif way == "deepcopy":
        twin, resumed = copy.deepcopy((model, optimizer))
    else:
        twin, resumed = pickle.loads(pickle.dumps((model, optimizer)))
    train(model, optimizer, range(3, 6))
    train(twin, resumed, range(3, 6))
    assert torch.equal(weights(model), weights(twin))
    torch.testing.assert_close(
        resumed.state_dict()["state"], optimizer.state_dict()["state"], rtol=0, atol=0
    )


@pytest.mark.parametrize(("master", "within"), [("split", 0), ("none", 0.3)])
def test_bf16_weights_keep_changes_below_their_last_place(master: Any, within: float) -> None:
    start = (1 + noise(5000).abs()).bfloat16()
    half, full = nn.Parameter(start.clone()), nn.Parameter(start.float())
    optimizer = AdamW([half, full], master=master)
    for step in range(200):
        half.grad = (1 + noise(5000, seed=step)).bfloat16()
        full.grad = half.grad.float()
        optimizer.step()
    if master == "split":
        bits = (half.view(torch.int16).int() << 16) + optimizer.state[half]["remainder"]
        assert torch.equal(bits.view(torch.float32), full)
    else:
        assert "remainder" not in optimizer.state[half]
        assert_moved_alike(half.detach().float(), full.detach(), start.float(), within)


@pytest.mark.parametrize("saved", ["f32", "bf16", "int8"])
@pytest.mark.parametrize("loaded", ["f32", "bf16", "int8"])
def test_a_load_converts_the_format_and_the_layout(saved: Any, loaded: Any) -> None:
    old = nn.Parameter(noise(6, 5, 4, 3))
    new = nn.Parameter(old.detach().contiguous(memory_format=torch.channels_last))
    old.grad = noise(6, 5, 4, 3, seed=1)
    first, second, last = AdamW([old], state=saved), AdamW([new], state=loaded), AdamW([old])
    first.step()
    second.load_state_dict(first.state_dict())
    types = {"f32": torch.float32, "bf16": torch.bfloat16, "int8": torch.uint8}
    assert second.state[new]["exp_avg"].dtype == types[loaded]
    last.load_state_dict(second.state_dict())
    for key, moment in (("exp_avg", 0.1 * old.grad), ("exp_avg_sq", 0.001 * old.grad**2)):
        assert_moved_alike(last.state[old][key], moment, torch.zeros(()), 0.1)


def test_an_average_that_begins_midway_starts_from_the_weights() -> None:
    model = Transformer()
    theirs = torch.optim.AdamW(model.parameters())
    train(model, theirs, range(5))
    later = Transformer()
    ours = AdamW(later.parameters(), lr=0, average=0.999)
    ours.load_state_dict(theirs.state_dict())
    later.load_state_dict(model.state_dict())
    ours.param_groups[0]["lr"] = 0
    train(later, ours, [1])
    with ours.averaged_weights():
        assert torch.equal(weights(later), weights(model))


@pytest.mark.parametrize("when_saved", [False, True])
def test_a_load_stops_neither_clipping_nor_the_average(when_saved: bool) -> None:
    param = nn.Parameter(torch.zeros(1))
    param.grad = torch.full([1], 100.0)
    first = gradstep_torch.SGD([param], lr=1)
    second = gradstep_torch.SGD([param], lr=1, clip_norm=2, average=0.5)
    if when_saved:
        first, second = second, first
    second.load_state_dict(first.state_dict())
    second.step()
    second.step()
    with second.averaged_weights():
        assert param.item() == pytest.approx(-(2 + 2 * 4) / 3)


def test_a_run_whose_parameters_take_turns_resumes_bit_for_bit() -> None:
    def run(resumes: bool) -> Tensor:
        params = twins(noise(500))
        optimizer = AdamW(params, state="bf16")
        for step in range(8):
            if resumes and step == 5:
                saved, optimizer = optimizer.state_dict(), AdamW(params, state="bf16")
                optimizer.load_state_dict(saved)
            optimizer.zero_grad()
            params[step % 2].grad = noise(500, seed=step)
            optimizer.step()
        return torch.cat(params)

    assert torch.equal(run(True), run(False))


def test_load_hooks_see_the_state() -> None:
    param = nn.Parameter(noise(3))
    param.grad = noise(3)
    optimizer, seen = AdamW([param]), []
    optimizer.step()
    optimizer.register_load_state_dict_pre_hook(lambda _, saved: seen.append(len(saved["state"])))
    optimizer.register_load_state_dict_post_hook(lambda loaded: seen.append(len(loaded.state)))
    for _ in range(2):
        optimizer.load_state_dict(optimizer.state_dict())
    assert seen == [1] * 4


def grow(optimizer: Any, param: Tensor) -> None:
    grown = nn.Parameter(torch.cat([param.detach(), param.detach()]))
    state = optimizer.state.pop(param)
    for key in ("exp_avg", "exp_avg_sq"):
        state[key] = torch.cat([state[key], torch.zeros_like(state[key])])
    optimizer.param_groups[0]["params"][0], optimizer.state[grown] = grown, state


EDITS: dict[str, Callable[[Any, Tensor], object]] = {
    "new data": lambda _, p: setattr(p, "data", p.data * 2),
    "data transposed in place": lambda _, p: setattr(p, "data", p.data.t()),
    "data in another order": lambda _, p: setattr(p, "data", p.data.t().contiguous().t()),
    "shared memory": lambda o, p: (p.share_memory_(), o.state[p]["exp_avg"].share_memory_()),
    "state cleared": lambda o, _: o.state.clear(),
    "state replaced": lambda o, _: setattr(o, "state", defaultdict(dict)),
    "one state emptied": lambda o, p: o.state[p].clear(),
    "one state replaced": lambda o, p: o.state.update({p: {}}),
    "new moment": lambda o, p: o.state[p].update(exp_avg=torch.ones_like(p)),
    "moment's data": lambda o, p: setattr(o.state[p]["exp_avg"], "data", torch.ones_like(p)),
    "moment written": lambda o, p: o.state[p]["exp_avg"].fill_(1),
    "step written": lambda o, p: o.state[p]["step"].fill_(100),
    "parameter replaced": grow,
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_between_steps_counts(edit: str) -> None:
    results = []
    for make, param in zip((AdamW, torch.optim.AdamW), twins(noise(9, 9)), strict=True):
        optimizer = make([param], lr=0.1)
        for step in range(6):
            if step == 3:
                EDITS[edit](optimizer, param)
            (current,) = optimizer.param_groups[0]["params"]
            current.grad = noise(*current.shape, seed=step)
            optimizer.step()
        results.append(current.detach())
    torch.testing.assert_close(*results)


def test_a_model_may_change_type_between_steps() -> None:
    ours, theirs = Transformer(), Transformer()
    optimizer = AdamW(ours.parameters(), lr=0.01)
    for part, dtype in enumerate([torch.float32, torch.bfloat16, torch.float32]):
        train(ours.to(dtype), optimizer, range(3 * part, 3 * part + 3))
        assert ("remainder" in optimizer.state[ours.embed.weight]) == (dtype == torch.bfloat16)
    train(theirs, torch.optim.AdamW(theirs.parameters(), lr=0.01), range(9))
    assert_moved_alike(weights(ours), weights(theirs), weights(Transformer()), 0.1)
