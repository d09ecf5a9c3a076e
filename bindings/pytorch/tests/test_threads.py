"""A step runs on PyTorch's own threads. The check needs a fresh process."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pytest
import torch

from gradstep_torch import AdamW


def sleeps_of_threads() -> dict[str, str]:
    """A passive OpenMP thread goes back to sleep after each region that it takes part in."""
    time.sleep(0.2)
    others = [task for task in Path("/proc/self/task").iterdir() if task.name != str(os.getpid())]
    pattern = re.compile(r"\nvoluntary_ctxt_switches:\s*(\d+)")
    return {task.name: pattern.findall((task / "status").read_text())[0] for task in others}


def woken_by(work: Callable[[], object]) -> set[str]:
    before = sleeps_of_threads()
    work()
    return {
        thread for thread, sleeps in sleeps_of_threads().items() if sleeps != before.get(thread)
    }


def check_threads() -> None:
    torch.set_num_threads(2)
    param = torch.nn.Parameter(torch.zeros(1 << 20))
    param.grad = torch.ones_like(param)
    optimizer = AdamW([param], clip_norm=1e9, weight_decay=0)
    optimizer.step()
    pytorchs = woken_by(param.grad.exp)
    assert len(pytorchs) == torch.get_num_threads() - 1
    assert woken_by(optimizer.step) == pytorchs
    torch.set_num_threads(1)
    assert not woken_by(optimizer.step)

    torch.testing.assert_close(param.detach(), torch.full_like(param, -0.003))
    runtimes = re.findall(r"/\S*/lib[gi]?omp[-.5]\S*", Path("/proc/self/maps").read_text())
    assert len(set(runtimes)) == 1


@pytest.mark.parametrize("order", ["torch, gradstep_torch", "gradstep_torch, torch"])
def test_either_import_order_leaves_one_runtime_and_one_pool(order: str) -> None:
    program = f"import {order}, runpy; runpy.run_path({__file__!r})['check_threads']()"
    environment = {**os.environ, "OMP_WAIT_POLICY": "passive", "MKL_DYNAMIC": "false"}
    subprocess.run([sys.executable, "-c", program], check=True, env=environment, timeout=300)
