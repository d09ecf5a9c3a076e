"""DTensors on two gloo ranks. The ranks start once, and run each check below."""

import math
import subprocess
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pytest
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from torch.distributed.checkpoint.state_dict_loader import load
from torch.distributed.checkpoint.state_dict_saver import save
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from training import Transformer, assert_moved_alike, backward, noise, train, weights

from gradstep_torch import SGD, AdamW


def whole(tensor: Tensor) -> Tensor:
    return (tensor.full_tensor() if isinstance(tensor, DTensor) else tensor).detach()


def gathered(model: nn.Module) -> Tensor:
    return torch.cat([whole(param).flatten().float() for param in model.parameters()])


def sharded(mesh: DeviceMesh, dtype: torch.dtype = torch.float32) -> nn.Module:
    model = Transformer().to(dtype)
    model.mix.weight.data = model.mix.weight.data.contiguous()  # FSDP2 takes no other layout.
    for module in (*model.layers, model.sometimes, model):
        fully_shard(module, mesh=mesh)
    return model


def check_fsdp_trains_to_pytorchs_weights(mesh: DeviceMesh) -> None:
    ours, theirs = sharded(mesh), Transformer()
    optimizer = AdamW(ours.parameters(), lr=0.01, eps=1e-2, clip_norm=0.5, average=0.5)
    reference = torch.optim.AdamW(theirs.parameters(), lr=0.01, eps=1e-2)
    for step in range(6):
        train(ours, optimizer, [step])
        reference.zero_grad()
        backward(theirs, step)
        norm = float(nn.utils.clip_grad_norm_(theirs.parameters(), 0.5))
        reference.step()
        assert optimizer.grad_norm == pytest.approx(norm, rel=1e-4)
    assert_moved_alike(gathered(ours), weights(theirs), weights(Transformer()))
    with optimizer.averaged_weights():
        averages = [whole(optimizer.state[p]["average"]).flatten() for p in ours.parameters()]
        assert torch.equal(gathered(ours), torch.cat(averages))


def check_a_distributed_checkpoint_resumes(mesh: DeviceMesh, folder: Path) -> None:
    models = [sharded(mesh, torch.bfloat16) for _ in range(2)]
    first, second = (AdamW(model.parameters(), state="bf16") for model in models)
    train(models[0], first, range(3))
    keys = ("model", "optimizer")
    save(dict(zip(keys, get_state_dict(models[0], first), strict=True)), checkpoint_id=folder)
    loaded: Any = dict(zip(keys, get_state_dict(models[1], second), strict=True))
    load(loaded, checkpoint_id=folder)
    set_state_dict(
        models[1], second, model_state_dict=loaded["model"], optim_state_dict=loaded["optimizer"]
    )
    train(models[0], first, range(3, 6))
    train(models[1], second, range(3, 6))
    assert torch.equal(gathered(models[0]), gathered(models[1]))


def check_each_gradient_counts_once_in_the_norm(mesh: DeviceMesh) -> None:
    def spread(values: Tensor, place: Any) -> Tensor:
        return distribute_tensor(values, mesh, [place]) if place else values

    # The second rank's shard of the first is empty.
    cases = [((1, 5), Shard(0)), ((3, 701), Shard(1)), ((40,), Replicate()), ((30,), None)]
    for chosen in (cases, cases[:1], cases[2:]):
        params = [nn.Parameter(spread(torch.zeros(shape), place)) for shape, place in chosen]
        for param, (shape, place) in zip(params, chosen, strict=True):
            param.grad = spread(noise(*shape), place)
        SGD(params, lr=1, clip_norm=1).step()
        grads = torch.cat([noise(*shape).flatten() for shape, _ in chosen])
        moved = torch.cat([whole(param).flatten() for param in params])
        torch.testing.assert_close(moved, -grads / grads.norm())


def check_partial_gradients_are_summed(mesh: DeviceMesh) -> None:
    param = nn.Parameter(distribute_tensor(torch.zeros(3), mesh, [Replicate()]))
    param.grad = DTensor.from_local(torch.full([3], 1.0 + dist.get_rank()), mesh, [Partial()])
    SGD([param], lr=1).step()
    assert whole(param).tolist() == [-3] * 3


def check_ranks_skip_together(mesh: DeviceMesh) -> None:
    param = nn.Parameter(distribute_tensor(torch.zeros(2), mesh, [Shard(0)]))
    param.grad = distribute_tensor(torch.tensor([1, math.inf]), mesh, [Shard(0)])
    with pytest.warns(RuntimeWarning, match="skipped"):
        SGD([param], clip_norm=1).step()
    assert whole(param).tolist() == [0, 0]


def check_a_failed_exchange_raises_and_moves_nothing(mesh: DeviceMesh) -> None:
    param = nn.Parameter(distribute_tensor(torch.zeros(2), mesh, [Shard(0)]))
    param.grad = torch.ones_like(param)
    optimizer = SGD([param], lr=1, clip_norm=9)
    with patch.object(dist, "all_reduce", side_effect=TimeoutError), pytest.raises(TimeoutError):
        optimizer.step()
    optimizer.step()
    assert whole(param).tolist() == [-1, -1]


def check_shards_round_apart_and_replicas_alike(mesh: DeviceMesh) -> None:
    for place, alike in ((Shard(0), False), (Replicate(), True)):
        param = nn.Parameter(distribute_tensor(torch.ones(600).bfloat16(), mesh, [place]))
        param.grad = torch.ones_like(param)
        SGD([param], lr=0.002, master="none").step()
        assert isinstance(param, DTensor)
        both = whole(DTensor.from_local(param.to_local(), mesh, [Shard(0)]))
        assert torch.equal(*both.chunk(2)) == alike
    with pytest.raises(ValueError, match="DTensor can't have state='int8'"):
        AdamW([param], state="int8").step()


def run_rank(rank: int, folder: Path) -> None:
    torch.set_num_threads(1)
    dist.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    mesh = init_device_mesh("cpu", (2,))
    check_fsdp_trains_to_pytorchs_weights(mesh)
    for shape in ((2, 1), (1, 2)):
        hybrid = init_device_mesh("cpu", shape, mesh_dim_names=("replicas", "shards"))
        check_fsdp_trains_to_pytorchs_weights(hybrid)
    check_a_distributed_checkpoint_resumes(mesh, folder / "checkpoint")
    check_each_gradient_counts_once_in_the_norm(mesh)
    check_partial_gradients_are_summed(mesh)
    check_ranks_skip_together(mesh)
    check_a_failed_exchange_raises_and_moves_nothing(mesh)
    check_shards_round_apart_and_replicas_alike(mesh)
    dist.destroy_process_group()


def test_two_ranks(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    ranks = [subprocess.Popen([sys.executable, __file__, str(rank), tmp_path]) for rank in range(2)]
    try:
        assert [rank.wait(timeout=300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()


if __name__ == "__main__":
    run_rank(int(sys.argv[1]), Path(sys.argv[2]))
