"""What the module assumes of C is true, and what it assumes of PyTorch is checked on import."""

import ctypes
import os
import runpy
import shlex
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest
import torch
from torch.distributed.tensor import DTensor

import gradstep_torch

PACKAGE = Path(__file__).parents[1]
MIRRORS = {
    "gradstep_config": gradstep_torch._Config,
    "gradstep_state": gradstep_torch._State,
    "gradstep_tensor": gradstep_torch._Tensor,
    "watched_tensor": gradstep_torch._Watched,
    "parameter": gradstep_torch._Parameter,
    "torch_run": gradstep_torch._Run,
}
CONSTANTS = {
    "GRADSTEP_NONFINITE": gradstep_torch._NONFINITE,
    "GRADSTEP_SKIPPED": gradstep_torch._SKIPPED,
    "GRADSTEP_BLOCK": gradstep_torch._BLOCK,
    "SOMETHING_MOVED": gradstep_torch._SOMETHING_MOVED,
    "ODD_GRADIENT": gradstep_torch._ODD_GRADIENT,
}


def claims_about(struct: str, mirror: Any) -> Iterator[str]:
    yield f"sizeof({struct}) == {ctypes.sizeof(mirror)}"
    for name, kind in mirror._fields_:
        if name != "rest":
            field = f"(({struct} *)0)->{name}"
            yield f"offsetof({struct}, {name}) == {getattr(mirror, name).offset}"
            yield f"sizeof({field}) == {ctypes.sizeof(kind)}"
            yield f"_Generic({field}, double: 1, default: 0) == {int(kind is ctypes.c_double)}"


def test_structs_and_constants_are_those_of_c() -> None:
    claims = [f"{name} == {value}" for name, value in CONSTANTS.items()]
    claims += [claim for pair in MIRRORS.items() for claim in claims_about(*pair)]
    lines = ['#include "step.c"', *(f'_Static_assert({claim}, "{claim}");' for claim in claims)]
    compiler = shlex.split(os.environ.get("CC") or "cc")
    options = ["-fsyntax-only", f"-I{PACKAGE}", f"-I{PACKAGE.parents[1]}/include", "-xc", "-"]
    subprocess.run([*compiler, *options], input="\n".join(lines), text=True, check=True)


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (import_module("torch.optim.optimizer"), "_global_optimizer_pre_hooks"),
        (import_module("torch.optim.optimizer"), "_global_optimizer_post_hooks"),
        (torch.autograd, "_profiler_enabled"),
        (torch.Tensor, "__dlpack_c_exchange_api__"),
        (DTensor, "_local_tensor"),
    ],
)
def test_a_private_name_that_is_gone_stops_the_import(
    owner: object, name: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delattr(owner, name)
    with pytest.raises(ImportError, match=f"needs PyTorch's {name}, which PyTorch .* lacks"):
        runpy.run_path(gradstep_torch.__file__)


def test_another_mark_for_a_wrapped_step_stops_the_import(monkeypatch: pytest.MonkeyPatch) -> None:
    """Unnoticed, it would run each hook twice."""
    monkeypatch.setattr(torch.optim.Optimizer, "_patch_step_function", lambda _: None)
    monkeypatch.setattr(torch.optim.SGD, "step", lambda _: None)
    with pytest.raises(ImportError, match="needs PyTorch's hooked"):
        runpy.run_path(gradstep_torch.__file__)


def test_a_pytorch_without_its_distributed_part(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(torch.distributed, "is_available", lambda: False)
    monkeypatch.setitem(sys.modules, "torch.distributed.tensor", None)
    param = torch.zeros(1)
    param.grad = torch.ones(1)
    runpy.run_path(gradstep_torch.__file__)["SGD"]([param], lr=2).step()
    assert param.item() == -2
