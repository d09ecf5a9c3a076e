"""A transformer trains to PyTorch's weights, whatever the loop around the optimizer does."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import torch
from torch import nn
from torch.optim import lr_scheduler
from torch.optim.optimizer import (
    Optimizer,
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)
from torch.utils.data import DataLoader, TensorDataset
from training import (
    Transformer,
    assert_moved_alike,
    assert_trained_alike,
    backward,
    batch,
    train,
    weights,
)

import gradstep_torch

Make = Callable[..., Optimizer]


def check_loop(loop: Callable[[Transformer, Make], object], name: str = "AdamW") -> None:
    ours, theirs = Transformer(), Transformer()
    loop(ours, getattr(gradstep_torch, name))
    loop(theirs, getattr(torch.optim, name))
    assert_trained_alike(ours, theirs)


@pytest.mark.parametrize("name", ["SGD", "RMSprop", "Adagrad", "Adam", "AdamW"])
def test_arguments_and_defaults_are_pytorchs(name: str) -> None:
    def signature(module: object) -> list[object]:
        arguments = inspect.signature(getattr(module, name)).parameters.values()
        return [(argument.name, argument.kind, argument.default) for argument in arguments]

    assert signature(gradstep_torch)[:-1] == signature(torch.optim)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SGD", {"lr": 0.1}),
        ("SGD", {"lr": 0.1, "momentum": 0.8, "dampening": 0.3, "weight_decay": 0.1}),
        ("SGD", {"lr": 0.1, "momentum": 0.8, "nesterov": True}),
        ("RMSprop", {"lr": 1e-3}),
        ("RMSprop", {"alpha": 0.8, "eps": 1e-2, "weight_decay": 0.1}),
        ("Adagrad", {}),
        ("Adagrad", {"initial_accumulator_value": 1e-3, "eps": 1e-2, "weight_decay": 0.1}),
        ("Adam", {"betas": (0.7, 0.9), "eps": 1e-2, "weight_decay": 0.1, "lr": 0.01}),
        ("Adam", {"weight_decay": 0.5, "decoupled_weight_decay": True}),
        ("AdamW", {}),
        ("AdamW", {"lr": torch.tensor(0.01), "weight_decay": 0.5, "maximize": True}),
        ("AdamW", {"fused": True}),
    ],
)
def test_each_rule_and_option(name: str, options: dict[str, Any]) -> None:
    check_loop(
        lambda model, make: train(model, make(model.parameters(), **options), range(10)), name
    )


def test_lion_follows_its_formula() -> None:
    model = Transformer()
    optimizer = gradstep_torch.Lion(model.parameters(), betas=(0.5, 0.75), weight_decay=3)
    param = model.embed.weight
    start = param.detach().double()
    expected, momentum = start, torch.zeros_like(start)
    for step in range(6):
        train(model, optimizer, [step])
        assert param.grad is not None
        expected = expected * (1 - 3e-4) - 1e-4 * (0.5 * momentum + 0.5 * param.grad).sign()
        momentum = 0.75 * momentum + 0.25 * param.grad
    assert_moved_alike(param.detach(), expected, start)


@pytest.mark.parametrize("name", ["SGD", "AdamW"])
def test_a_scheduler_that_changes_rate_and_momentum(name: str) -> None:
    def loop(model: Transformer, make: Make) -> None:
        optimizer = make(model.parameters())
        scheduler = lr_scheduler.OneCycleLR(optimizer, 0.03, total_steps=12)
        for step in range(12):
            train(model, optimizer, [step])
            scheduler.step()

    check_loop(loop, name)


def test_momentum_that_comes_and_goes() -> None:
    def loop(model: Transformer, make: Make) -> None:
        optimizer = make(model.parameters(), lr=0.1, dampening=0.5)
        for step, momentum in enumerate([0, 0, 0.9, 0.9, 0.9, 0, 0.5, 0.5]):
            optimizer.param_groups[0]["momentum"] = momentum
            train(model, optimizer, [step])

    check_loop(loop, "SGD")


def test_a_group_added_later_and_a_layer_thawed() -> None:
    def loop(model: Transformer, make: Make) -> None:
        late = list(model.layers[1].parameters())
        optimizer = make([p for p in model.parameters() if p not in set(late)])
        model.mix.requires_grad_(False)
        train(model, optimizer, range(4))
        optimizer.add_param_group({"params": late, "lr": 0.01, "betas": (0.5, 0.9)})
        train(model, optimizer, range(4, 7))
        model.mix.requires_grad_(True)
        train(model, optimizer, range(7, 10))

    check_loop(loop)


def test_a_lazy_layer_that_gets_its_shape_after_the_optimizer() -> None:
    results = []
    for make in (gradstep_torch.AdamW, torch.optim.AdamW):
        torch.manual_seed(0)
        layer = nn.LazyLinear(2)
        optimizer = make(layer.parameters(), lr=0.1)
        layer(torch.ones(3)).sum().backward()
        optimizer.step()
        results.append(weights(layer))
    torch.testing.assert_close(*results)


def test_gradients_kept_and_accumulated() -> None:
    def loop(model: Transformer, make: Make) -> None:
        optimizer = make(model.parameters())
        for step in range(0, 12, 2):
            optimizer.zero_grad(set_to_none=False)
            backward(model, step)
            backward(model, step + 1)
            optimizer.step()

    check_loop(loop)


def test_a_grad_scaler_that_overflows_at_first() -> None:
    def loop(model: Transformer, make: Make) -> None:
        optimizer, scaler = make(model.parameters()), torch.GradScaler("cpu", init_scale=2.0**10)
        for step in range(8):
            optimizer.zero_grad()
            scaler.scale(model(batch(step)) * (1e38 if step in (0, 4) else 1)).backward()
            scaler.step(optimizer)
            scaler.update()
        assert scaler.get_scale() == 2.0**8

    check_loop(loop)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_forked_loaders_and_changing_threads() -> None:
    def loop(model: Transformer, make: Make) -> None:
        optimizer = make(model.parameters())
        data = TensorDataset(torch.cat([batch(step) for step in range(3)]))
        for threads in (2, 1, 3):
            torch.set_num_threads(threads)
            for (words,) in DataLoader(data, 4, num_workers=1, multiprocessing_context="fork"):
                optimizer.zero_grad()
                model(words).backward()
                optimizer.step()

    before = torch.get_num_threads()
    try:
        check_loop(loop)
    finally:
        torch.set_num_threads(before)


def test_a_closure_and_hooks() -> None:
    def loop(model: Transformer, make: Make) -> None:
        optimizer, calls = make(model.parameters()), []
        optimizer.register_step_pre_hook(lambda *_: calls.append("before"))
        optimizer.register_step_post_hook(lambda *_: calls.append("after"))

        def closure() -> float:
            calls.append("closure")
            optimizer.zero_grad()
            backward(model, 1)
            return 7.0

        with torch.no_grad():
            assert [optimizer.step(closure) for _ in range(3)] == [7.0] * 3
        assert calls == ["before", "closure", "after"] * 3

    check_loop(loop)


def test_global_hooks_and_the_profiler_see_a_step() -> None:
    optimizer, seen = gradstep_torch.AdamW(Transformer().parameters()), []
    with register_optimizer_step_pre_hook(lambda stepped, *_: seen.append(stepped)):
        optimizer.step()
    with register_optimizer_step_post_hook(lambda stepped, *_: seen.append(stepped)):
        optimizer.step()
    assert seen == [optimizer] * 2
    with torch.autograd.profiler.profile() as profile:
        optimizer.step()
    assert "Optimizer.step#AdamW.step" in str(profile.key_averages())


def test_steps_from_the_backward_pass() -> None:
    def loop(model: Transformer, make: Make) -> None:
        optimizers: dict[torch.Tensor, Optimizer] = {
            param: make([param]) for param in model.parameters()
        }

        def step_and_free(param: torch.Tensor) -> None:
            optimizers[param].step()
            param.grad = None

        for param in optimizers:
            param.register_post_accumulate_grad_hook(step_and_free)
        for step in range(6):
            backward(model, step)

    check_loop(loop)


def test_a_step_inside_torch_compile() -> None:
    def loop(model: Transformer, make: Make) -> None:
        optimizer = make(model.parameters())
        step: Any = optimizer.step
        if make is gradstep_torch.AdamW:
            step = torch.compile(step, backend="eager")
        for number in range(3):
            optimizer.zero_grad()
            backward(model, number)
            step()

    check_loop(loop)


def test_clip_norm_and_average() -> None:
    ours, theirs = Transformer(), Transformer()
    optimizer = gradstep_torch.SGD(ours.parameters(), lr=0.3, clip_norm=1, average=0.8)
    reference = torch.optim.SGD(theirs.parameters(), lr=0.3)
    sums, norms = {param: torch.zeros_like(param) for param in theirs.parameters()}, []
    for step in range(12):
        for model in (ours, theirs):
            model.zero_grad()
            (model(batch(step)) * (0.1 if step % 2 else 3)).backward()
        norms.append(float(nn.utils.clip_grad_norm_(theirs.parameters(), 1)))
        optimizer.step()
        reference.step()
        assert optimizer.grad_norm == pytest.approx(norms[-1], rel=1e-4)
        sums = {param: 0.8 * total + 0.2 * param.detach() for param, total in sums.items()}
    assert min(norms) < 1 < max(norms)
    assert_trained_alike(ours, theirs)

    trained = weights(ours)
    average = torch.cat([total.flatten() for total in sums.values()]) / (1 - 0.8**12)
    with optimizer.averaged_weights():
        assert_moved_alike(weights(ours), average, weights(Transformer()))
        with pytest.raises(RuntimeError, match="averaged_weights"):
            optimizer.step()
    assert torch.equal(weights(ours), trained)


@pytest.mark.parametrize(("state", "within", "size"), [("bf16", 0.02, 4), ("int8", 0.15, 2.3)])
def test_compact_state_is_small_and_close(state: Any, within: float, size: float) -> None:
    ours, theirs = Transformer(), Transformer()
    optimizer = gradstep_torch.AdamW(ours.parameters(), state=state)
    train(ours, optimizer, range(20))
    train(theirs, torch.optim.AdamW(theirs.parameters()), range(20))
    assert_moved_alike(weights(ours), weights(theirs), weights(Transformer()), within)
    moments = [kept[key] for kept in optimizer.state.values() for key in ("exp_avg", "exp_avg_sq")]
    assert sum(moment.nbytes for moment in moments) <= size * len(weights(ours))


def test_the_manuals_example(capsys: pytest.CaptureFixture[str]) -> None:
    manual = (Path(__file__).parents[3] / "docs/pytorch.md").read_text(encoding="utf-8")
    torch.manual_seed(0)
    exec(manual.split("```python")[1].split("```")[0], {})
    assert float(capsys.readouterr().out) < 0.01


def test_hugging_faces_trainer_with_a_resume(tmp_path: Path) -> None:
    from transformers import LlamaConfig, LlamaForCausalLM, Trainer, TrainingArguments

    def run(make: Make | None, resume: str | None = None) -> torch.Tensor:
        torch.manual_seed(0)
        sizes: Any = {"hidden_size": 16, "intermediate_size": 24, "num_attention_heads": 2}
        model = LlamaForCausalLM(LlamaConfig(vocab_size=37, num_hidden_layers=2, **sizes))
        if make:
            arguments = TrainingArguments(
                str(tmp_path),
                max_steps=8,
                save_steps=4,
                per_device_train_batch_size=4,
                use_cpu=True,
                report_to="none",
            )
            rows: Any = [{"input_ids": row, "labels": row} for i in range(8) for row in batch(i)]
            chosen: Any = (make, {"lr": 0.01})
            trainer = Trainer(model, arguments, train_dataset=rows, optimizer_cls_and_kwargs=chosen)
            trainer.train(resume)
        return weights(model)

    theirs, ours = run(torch.optim.AdamW), run(gradstep_torch.AdamW)
    assert_moved_alike(ours, theirs, run(None))
    assert torch.equal(run(gradstep_torch.AdamW, str(tmp_path / "checkpoint-4")), ours)
