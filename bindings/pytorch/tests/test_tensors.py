"""Odd tensors and arguments are stepped rightly, or refused by name."""

import gc
import math
import weakref
from collections.abc import Callable
from typing import Any
from unittest.mock import Mock

import pytest
import torch
from torch import Tensor, nn
from training import noise, twins

import gradstep_torch
from gradstep_torch import SGD, AdamW, Lion


def with_grad(values: Tensor) -> nn.Parameter:
    param = nn.Parameter(values)
    param.grad = torch.ones_like(param)
    return param


def lazy_zeros(param: Tensor) -> Tensor:
    return torch.autograd.grad(param.sgn().sum(), param)[0]


GRADIENTS: dict[str, Callable[[Tensor], Tensor]] = {
    "transposed": lambda _: noise(7, 7).t(),
    "with gaps": lambda _: noise(7, 14)[:, ::2],
    "expanded": lambda _: noise(7).expand(7, 7),
    "part of a bucket": lambda _: noise(50)[1:].view(7, 7),
    "lazy zeros": lazy_zeros,
    "with a graph": lambda p: torch.autograd.grad((p**3).sum(), p, create_graph=True)[0].t(),
    "bf16": lambda _: noise(7, 7).bfloat16(),
    "f16": lambda _: noise(7, 7).half().t(),
}


@pytest.mark.parametrize("kind", GRADIENTS)
def test_odd_gradients_among_plain_ones(kind: str) -> None:
    ours, theirs = twins(noise(7, 7, seed=1))
    optimizer, reference = AdamW([ours], lr=0.1), torch.optim.AdamW([theirs], lr=0.1)
    for step in range(5):
        grad = GRADIENTS[kind](ours) if step in (1, 2, 4) else noise(7, 7, seed=step)
        theirs.grad = torch.zeros(7, 7) + grad.detach()
        if grad.dtype == ours.dtype:
            ours.grad = grad
        else:
            ours.grad = torch.zeros(7, 7)
            ours.grad.data = grad
        optimizer.step()
        reference.step()
    torch.testing.assert_close(ours, theirs)


def test_a_gradient_that_autograd_negates_lazily() -> None:
    angle = nn.Parameter(torch.tensor(2.0))
    (torch.complex(torch.tensor(1.0), angle).conj() * (2 + 3j)).real.backward()
    assert angle.grad is not None
    assert angle.grad.is_neg()
    SGD([angle], lr=1).step()
    assert angle.item() == 2 - 3


@pytest.mark.parametrize("state", ["f32", "int8"])
def test_scalars_empty_tensors_and_empty_groups(state: Any) -> None:
    params = [with_grad(torch.zeros(shape)) for shape in [(), (0,), (3, 0), (2, 1, 1)]]
    frozen = nn.Parameter(torch.zeros(3, dtype=torch.int8), requires_grad=False)
    groups: list[dict[str, Any]] = [{"params": []}, {"params": [frozen, *params]}]
    optimizer = AdamW(groups, lr=0.5, state=state)
    optimizer.step()
    optimizer.load_state_dict(optimizer.state_dict())
    optimizer.step()
    assert torch.cat([p.flatten() for p in params]).tolist() == pytest.approx([-1] * 3, rel=0.1)
    # A distributed checkpoint takes the count from any rank, even one whose shard is empty.
    assert [optimizer.state[param]["step"] for param in params] == [2] * 4


def test_a_step_without_gradients_does_nothing() -> None:
    param = nn.Parameter(torch.ones(3))
    optimizer = AdamW([param], clip_norm=1)
    optimizer.step()
    assert param.tolist() == [1, 1, 1]
    assert not optimizer.state


def test_autograd_notices_a_step_between_forward_and_backward() -> None:
    stepped, idle = with_grad(noise(3)), nn.Parameter(noise(3))
    losses = [(param**2).sum() for param in (stepped, idle)]
    AdamW([stepped, idle]).step()
    losses[1].backward()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        losses[0].backward()


@pytest.mark.parametrize(
    ("clip_norm", "outcome", "after"), [(None, "counted as zero", [0, -1]), (9, "skipped", [0, 0])]
)
def test_a_bad_gradient_is_reported(clip_norm: float, outcome: str, after: list[int]) -> None:
    param = nn.Parameter(torch.zeros(2))
    param.grad = torch.tensor([math.nan, 1])
    optimizer = SGD([param], lr=1, clip_norm=clip_norm)
    with pytest.warns(RuntimeWarning, match=outcome):
        optimizer.step()
    assert param.tolist() == after
    param.grad = torch.ones(2)
    optimizer.step()
    assert optimizer.bad_steps == 1


def test_a_step_is_one_call_into_c_and_keeps_no_gradient(monkeypatch: pytest.MonkeyPatch) -> None:
    params = [with_grad(noise(3)) for _ in range(3)]
    optimizer = AdamW(params)
    optimizer.step()
    library = Mock(wraps=gradstep_torch._c)
    monkeypatch.setattr(gradstep_torch, "_c", library)
    optimizer.param_groups[0].update(lr=0.5, betas=(0.1, 0.2))
    params[0].grad, params[1].grad = None, noise(3)
    grad = weakref.ref(params[1].grad)
    optimizer.step()
    optimizer.zero_grad()
    assert len(library.mock_calls) == 1
    assert grad() is None


def test_state_is_freed_with_its_optimizer() -> None:
    param = with_grad(noise(3))
    optimizer = AdamW([param])
    optimizer.step()
    memory = weakref.ref(optimizer.state[param]["exp_avg"].untyped_storage())
    assert memory() is not None
    del optimizer
    gc.collect()
    assert memory() is None


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("AdamW", "amsgrad", True),
        ("Adam", "capturable", True),
        ("Adam", "betas", (0.9, 1.0)),
        ("Adam", "betas", (0.9,)),
        ("Adam", "eps", 0),
        ("Adam", "lr", "1e-3"),
        ("Adam", "lr", math.nan),
        ("SGD", "differentiable", True),
        ("SGD", "momentum", 1),
        ("RMSprop", "centered", True),
        ("RMSprop", "momentum", 0.9),
        ("RMSprop", "alpha", 2),
        ("Adagrad", "lr_decay", 0.1),
        ("Adagrad", "initial_accumulator_value", -1),
        ("Lion", "weight_decay", -1),
        ("Lion", "clip_norm", -1),
        ("Lion", "average", 1),
        ("Lion", "state", "fp8"),
        ("Lion", "master", None),
    ],
)
def test_an_argument_is_refused_by_name_however_it_comes(name: str, key: str, value: Any) -> None:
    make, param = getattr(gradstep_torch, name), with_grad(noise(3))
    with pytest.raises(ValueError, match=key):
        make([param], **{key: value})

    optimizer = make([param])
    optimizer.step()
    before = param.tolist(), repr(optimizer.state_dict())
    with pytest.raises(ValueError, match=key):
        optimizer.add_param_group({"params": [with_grad(noise(3))], key: value})
    if key not in ("state", "master"):
        saved = optimizer.state_dict()
        saved["param_groups"][0][key] = value
        with pytest.raises(ValueError, match=key):
            optimizer.load_state_dict(saved)
    assert repr(optimizer.state_dict()) == before[1]

    optimizer.param_groups[0][key] = value
    with pytest.raises(ValueError, match=key):
        optimizer.step()
    assert param.tolist() == before[0]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (torch.zeros(3, device="meta"), "device meta"),
        (torch.zeros(3).to_sparse(), "sparse"),
        (torch.zeros(3).double(), "float64"),
        (torch.zeros(3).half(), "float16"),
        (torch.zeros(3, dtype=torch.complex64), "complex64"),
        (torch.zeros(4, 4)[:, :2], "gaps"),
    ],
)
def test_a_parameter_is_refused_by_name(values: Tensor, words: str) -> None:
    with pytest.raises(ValueError, match=f"parameter odd .*{words}"):
        AdamW([("fine", with_grad(noise(3))), ("odd", nn.Parameter(values))])


def test_what_turns_up_later_is_refused_before_any_weight_moves() -> None:
    def refused(words: str, spoil: Callable[[nn.Embedding], object]) -> None:
        fine, table = with_grad(noise(3)), nn.Embedding(4, 2)
        table(torch.tensor([1])).sum().backward()
        optimizer = AdamW([fine, table.weight])
        optimizer.step()
        before = fine.tolist()
        spoil(table)
        with pytest.raises(ValueError, match=f"parameter 1.*{words}"):
            optimizer.step()
        assert fine.tolist() == before

    refused("float64", lambda table: table.double())
    refused("sparse", lambda table: setattr(table.weight, "grad", noise(4, 2).to_sparse()))
    refused("shape", lambda table: setattr(table.weight, "data", table.weight.data[:2]))
    refused("shape", lambda table: setattr(table.weight.grad, "data", noise(2, 2)))
    refused("float64", lambda table: setattr(table.weight.grad, "data", noise(4, 2).double()))


@pytest.mark.filterwarnings("ignore:optimizer contains a parameter group with duplicate")
def test_parameters_that_share_memory_are_refused() -> None:
    memory = noise(4)
    first, second = with_grad(memory), with_grad(memory[2:])
    with pytest.raises(ValueError, match=r"overlap: weights of parameter a, .* of parameter b"):
        AdamW([("a", first), ("b", second)]).step()
    with pytest.raises(ValueError, match="parameter 0 is listed twice"):
        AdamW([first, first]).step()


def test_an_unknown_argument_is_refused_by_name() -> None:
    with pytest.raises(TypeError, match="AdamW has no argument 'clip'"):
        AdamW([noise(3)], clip=1)  # type: ignore[call-arg]


def test_groups_must_agree_on_clip_norm() -> None:
    groups: list[dict[str, Any]] = [{"params": [noise(3)], "clip_norm": 1}, {"params": []}]
    with pytest.raises(ValueError, match="clip_norm"):
        AdamW(groups)


def test_no_averaged_weights_without_an_average() -> None:
    with (
        pytest.raises(ValueError, match="average="),
        AdamW([with_grad(noise(3))]).averaged_weights(),
    ):
        pass


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: torch.optim.AdamW([with_grad(noise(3, 2))]), r"shape \[3, 2\], not \[2, 3\]"),
        (lambda: AdamW([with_grad(noise(3, 2))], state="int8"), r"int8 .* shape \[2, 3\]"),
        (lambda: torch.optim.Adagrad([with_grad(noise(2, 3))]), "needs .*exp_avg"),
        (lambda: torch.optim.SGD([with_grad(noise(2, 3))], momentum=0.9), "needs .*exp_avg"),
        (lambda: torch.optim.SGD([with_grad(noise(2, 3))]), "another optimizer's: it has no betas"),
        (lambda: AdamW([with_grad(noise(1)), with_grad(noise(1))]), r"\[1\] parameters"),
    ],
)
def test_another_runs_state_is_refused(make: Callable[[], Any], words: str) -> None:
    other, optimizer = make(), AdamW([with_grad(noise(2, 3))])
    other.step()
    with pytest.raises(ValueError, match=words):
        optimizer.load_state_dict(other.state_dict())
    assert not optimizer.state


def test_lion_and_adamw_refuse_each_others_checkpoints() -> None:
    lion, adamw = Lion([with_grad(noise(3))]), AdamW([with_grad(noise(3))])
    adamw.step()
    with pytest.raises(ValueError, match="has an eps"):
        lion.load_state_dict(adamw.state_dict())
    with pytest.raises(ValueError, match="has no eps"):
        adamw.load_state_dict(lion.state_dict())


def test_the_average_outlasts_the_start_of_momentum() -> None:
    param = with_grad(noise(5))
    optimizer = SGD([param], lr=0.1, average=0.9)
    weighted = torch.zeros(5)
    for momentum in [0, 0, 0, 0.9, 0.9]:
        optimizer.param_groups[0]["momentum"] = momentum
        optimizer.step()
        weighted = 0.9 * weighted + 0.1 * param.detach()
    with optimizer.averaged_weights():
        torch.testing.assert_close(param.detach(), weighted / (1 - 0.9**5))


def test_torch_optim_refuses_int8_state() -> None:
    param = with_grad(noise(100))
    ours, theirs = AdamW([param], state="int8", fused=True), torch.optim.AdamW([param], fused=True)
    ours.step()
    theirs.load_state_dict(ours.state_dict())
    with pytest.raises(RuntimeError, match="size"):
        theirs.step()


def test_a_diverged_runs_state_is_refused() -> None:
    param = with_grad(noise(3))
    theirs, ours = torch.optim.AdamW([param]), AdamW([param])
    theirs.step()
    theirs.state[param]["exp_avg"][1] = math.nan
    ours.load_state_dict(theirs.state_dict())
    with pytest.raises(ValueError, match=r"parameter 0.*NaN"):
        ours.step()
