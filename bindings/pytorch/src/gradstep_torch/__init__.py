"""torch.optim's optimizers on gradstep: a faster step on the CPU, and smaller state.

Weights, gradients and state are all ordinary tensors. A step is one call into step.c, which
first checks that they still lie where the library was told. docs/pytorch.md is the manual.
"""

from __future__ import annotations

import ctypes
import functools
import math
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import byref, c_bool, c_double, c_size_t, c_uint32, c_uint64, c_void_p, py_object
from importlib import import_module
from itertools import chain, combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypedDict, TypeVar, cast, overload

import torch
import torch.distributed as dist
from torch import Tensor
from torch.optim.optimizer import ParamsT, StateDict
from typing_extensions import Unpack

if TYPE_CHECKING or dist.is_available():
    from torch.distributed.tensor import DTensor
else:  # PyTorch can be built without torch.distributed, and then no tensor is a DTensor.
    DTensor = type("DTensor", (), {"_local_tensor": None})

__all__ = ["SGD", "Adagrad", "Adam", "AdamW", "Lion", "Optimizer", "RMSprop"]

_Group = dict[str, Any]
_Number = float | Tensor
_Loss = TypeVar("_Loss")
_Step = TypeVar("_Step", bound=Callable[..., Any])

# ---- What PyTorch doesn't promise to keep ----


def _private(owner: object, names: str) -> list[Any]:
    for name in names.split():
        if not hasattr(owner, name):
            raise ImportError(
                f"gradstep_torch needs PyTorch's {name}, which PyTorch {torch.__version__} lacks: "
                "update gradstep_torch, or install PyTorch 2.13"
            )
    return [getattr(owner, name) for name in names.split()]


_sample = torch.optim.SGD([torch.empty(0, device="cpu")])
_private(_sample, "_optimizer_step_pre_hooks _optimizer_step_post_hooks profile_hook_step")
_private(_sample.step, "hooked")
_private(DTensor, "_local_tensor")
_global_pre_hooks, _global_post_hooks = _private(
    import_module("torch.optim.optimizer"),
    "_global_optimizer_pre_hooks _global_optimizer_post_hooks",
)
(_is_profiling,) = _private(torch.autograd, "_profiler_enabled")
(_dlpack_capsule,) = _private(Tensor, "__dlpack_c_exchange_api__")

# ---- The C library: gradstep.h, and step.c. tests/test_interfaces.py holds these to both ----

# It takes its OpenMP runtime from PyTorch, which is loaded by now.
_c = ctypes.PyDLL(str(Path(__file__).with_name("libgradstep_torch.so")))
_c.gradstep_last_error.restype = ctypes.c_char_p

_NONFINITE, _SKIPPED, _SOMETHING_MOVED, _ODD_GRADIENT = 1, 2, 100, 101
_BLOCK = 1024
_FORMATS = {torch.float32: "f32", torch.bfloat16: "bf16", torch.float16: "f16"}
_MOMENT_TYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "int8": torch.uint8}
_Exchange = ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, ctypes.POINTER(ctypes.c_int64), c_size_t)


def _fields(*runs: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in runs for name in names.split()]


class _Config(ctypes.Structure):
    _fields_ = _fields(
        (c_uint32, "initialized rule"),
        (c_double, "lr beta1 beta2 eps weight_decay dampening grad_scale clip_norm average"),
        (c_double, "decay_rate min_lr"),
        (c_uint64, "decay_steps warmup_steps seed"),
        (c_uint32, "threads variant schedule start grads weights copy state"),
        (c_bool, "nesterov eps_inside skip_nonfinite zero_grads"),
        (c_uint32 * 25, "rest"),
    )


class _State(ctypes.Structure):
    _fields_ = _fields(
        (c_uint32, "rule format"),
        (c_size_t, "count"),
        (c_uint64, "steps optimizer_steps"),
        (c_void_p, "m v average"),
        (c_size_t, "m_bytes v_bytes average_bytes"),
        (c_void_p, "remainder"),
        (c_size_t, "remainder_bytes"),
        (c_uint64 * 2, "rest"),
    )


class _Tensor(ctypes.Structure):
    _fields_ = _fields(
        (c_void_p, "weights grads"),
        (c_size_t, "count"),
        (c_void_p, "copy"),
        (c_uint32, "group id"),
        (c_uint64, "offset"),
        (ctypes.POINTER(_State), "state"),
        (c_bool, "is_replica"),
        (c_uint64 * 2, "rest"),
    )


class _Watched(ctypes.Structure):
    _fields_ = _fields((py_object, "tensor"), (c_uint64 * 6, "was"))


class _Parameter(ctypes.Structure):
    _fields_ = _fields((py_object, "param"), (c_void_p, "weights steps grad"))


def _find_dlpack_describer() -> Any:
    """dltensor_from_py_object_no_sync, from PyTorch's table of DLPack functions."""
    opener = ctypes.PYFUNCTYPE(c_void_p, py_object, ctypes.c_char_p)
    table = opener(("PyCapsule_GetPointer", ctypes.pythonapi))(
        _dlpack_capsule, b"dlpack_exchange_api"
    )
    if (major := c_uint32.from_address(table).value) != 1:
        raise ImportError(f"gradstep_torch knows DLPack 1, and this PyTorch has DLPack {major}")
    describer = ctypes.PYFUNCTYPE(ctypes.c_int, py_object, c_void_p)
    return describer((c_size_t * 6).from_address(table)[5])


_dlpack_describe = _find_dlpack_describer()


class _Run(ctypes.Structure):
    _fields_ = _fields(
        (c_void_p, "optimizer"),
        (ctypes.POINTER(_Config), "configs"),
        (c_size_t, "group_count"),
        (ctypes.POINTER(_Tensor), "tensors"),
        (c_size_t, "tensor_count"),
        (ctypes.POINTER(_Parameter), "params"),
        (type(_dlpack_describe), "describe"),
        (py_object, "none grad_name"),
        (ctypes.POINTER(py_object), "lists dicts items"),
        (ctypes.POINTER(_Watched), "watched"),
        (c_size_t, "with_grads"),
        (c_double, "grad_norm"),
    )

    def __del__(self, destroy: Callable[[c_void_p], object] = _c.gradstep_destroy) -> None:
        destroy(c_void_p(self.optimizer))


_c.gradstep_torch_step.argtypes = [ctypes.POINTER(_Run), py_object]


def _array(kind: Any, items: Sequence[Any]) -> Any:
    """A C array of the items, and then one of zeros."""
    return (kind * (len(items) + 1))(*items)


def _check(status: int, reword: Callable[[str], str] = str) -> None:
    if status < 0:
        raise ValueError(reword(_c.gradstep_last_error().decode()))


def _parse(spec: str) -> _Config:
    config = _Config()
    _check(_c.gradstep_config_parse(byref(config), spec.encode()))
    return config


def _describe(config: _Config, count: int, arrays: Mapping[str, Tensor]) -> _State:
    state = _State()
    _check(_c.gradstep_state_init(byref(state), byref(config), c_size_t(count)))
    for field, array in arrays.items():
        setattr(state, field, _local(array).data_ptr())
    return state


def _create(
    configs: Sequence[_Config], tensors: Sequence[_Tensor], reword: Callable[[str], str] = str
) -> _Run:
    """A C optimizer that lives as long as the result, which holds copies of both lists."""
    run = _Run(None, _array(_Config, configs), len(configs), _array(_Tensor, tensors), len(tensors))
    made = c_void_p()
    counts = c_size_t(len(configs)), c_size_t(len(tensors))
    status = _c.gradstep_create_groups(run.configs, counts[0], run.tensors, counts[1], byref(made))
    _check(status, reword)
    run.optimizer = made
    return run


# ---- Tensors ----


def _local(tensor: Tensor) -> Tensor:
    """A DTensor's shard on this rank, or else the tensor itself."""
    return tensor._local_tensor if isinstance(tensor, DTensor) else tensor


def _check_param(param: Tensor, name: str) -> None:
    weights = _local(param)
    if not weights.is_cpu:
        fault = f"is on the device {weights.device}, and gradstep steps on the CPU"
    elif weights.layout != torch.strided:
        fault = f"is sparse ({weights.layout}), and gradstep steps dense tensors"
    elif weights.dtype not in (torch.float32, torch.bfloat16):
        fault = f"is {weights.dtype}, and gradstep steps float32 and bfloat16"
    elif weights.numel() and torch.empty_like(weights, device="meta").stride() != weights.stride():
        fault = "is a view whose elements have gaps or overlap: make it contiguous"
    elif weights.numel() and not weights.data_ptr():
        fault = f"is a {type(weights).__name__} with no memory of its own"
    elif isinstance(param, DTensor) and any(place.is_partial() for place in param.placements):
        fault = "is a DTensor with a Partial placement"
    else:
        return
    raise ValueError(f"{name} {fault}")


def _check_grad(param: Tensor, name: str) -> None:
    if (grad := param.grad) is None:
        return
    if grad.layout != torch.strided:
        fault = "a sparse gradient, and gradstep steps dense ones"
    elif grad.dtype not in _FORMATS:
        fault = f"a {grad.dtype} gradient, and gradstep reads float32, bfloat16 and float16"
    elif grad.shape != param.shape:
        fault = f"the shape {list(param.shape)}, and its gradient {list(grad.shape)}"
    else:
        return
    raise ValueError(f"{name} has {fault}")


def _laid_like(param: Tensor, values: Tensor, dtype: torch.dtype) -> Tensor:
    """The values, in the parameter's order in memory. They are copied only if need be."""
    if values.shape != param.shape:
        raise ValueError(f"it has the shape {list(values.shape)}, not {list(param.shape)}")
    if isinstance(values, DTensor) and isinstance(param, DTensor):
        values = values.redistribute(placements=param.placements)
    elif isinstance(values, DTensor) or isinstance(param, DTensor):
        raise ValueError("only one of a parameter and its gradient or state is a DTensor")
    local, weights = _local(values), _local(param)
    in_order = all(
        size == 1 or ours == theirs
        for size, ours, theirs in zip(weights.shape, weights.stride(), local.stride(), strict=True)
    )
    # Autograd's lazy zeros have no memory, and its lazy negations have the wrong sign there.
    is_readable = local.is_cpu and local.data_ptr() and not local.is_neg()
    if in_order and is_readable and local.dtype == dtype:
        return values
    return torch.empty_like(param, dtype=dtype).copy_(values.detach())


def _recode(rule: str, count: int, moments: dict[str, Tensor]) -> dict[str, Tensor]:
    """Turns flat f32 moments into int8 codes, or codes into moments."""
    config = _parse(f"{rule}:state=int8")
    weights = torch.empty(count, dtype=torch.float32, device="cpu")
    decodes = next(iter(moments.values())).dtype == torch.uint8
    made = {
        field: weights.new_empty(count, dtype=torch.float32)
        if decodes
        else weights.new_zeros(_int8_bytes(count), dtype=torch.uint8)
        for field in moments
    }
    coded = _describe(config, count, moments if decodes else made)
    plain = _describe(_parse(rule), count, made if decodes else moments)
    run = _create([config], [_Tensor(weights.data_ptr(), None, count, state=ctypes.pointer(coded))])
    convert = _c.gradstep_export if decodes else _c.gradstep_import
    _check(convert(c_void_p(run.optimizer), c_size_t(0), byref(plain)))
    return made


def _int8_bytes(count: int) -> int:
    return int(_describe(_parse("adam:state=int8"), count, {}).m_bytes)


def _convert_moments(
    param: Tensor, rule: str, moments: dict[str, Tensor], layout: Tensor | None, form: str
) -> dict[str, Tensor]:
    """The moments in the format `form`. Those in int8 are flat, and come with a `layout`: the
    shape and the strides that their parameter had."""
    count = param.numel()
    if layout is not None:
        shape, strides = layout.tolist()
        for codes in moments.values():
            fits = codes.dtype == torch.uint8 and codes.shape == (_int8_bytes(count),)
            if not fits or tuple(shape) != param.shape:
                raise ValueError(f"its int8 codes are not those of the shape {list(param.shape)}")
        moments = {field: codes.cpu().contiguous() for field, codes in moments.items()}
        if form == "int8" and tuple(strides) == param.stride():
            return moments
        flat = _recode(rule, count, moments)
        moments = {field: values.as_strided(shape, strides) for field, values in flat.items()}
    dtype = torch.float32 if form == "int8" else _MOMENT_TYPES[form]
    moments = {field: _laid_like(param, values, dtype) for field, values in moments.items()}
    return _recode(rule, count, moments) if form == "int8" else moments


# ---- Shards ----


def _sharded_over(param: Tensor) -> dict[tuple[int, ...], Any]:
    """The process groups across which a DTensor is split, by their ranks."""
    if not isinstance(param, DTensor):
        return {}
    mesh, places = param.device_mesh, enumerate(param.placements)
    groups = [mesh.get_group(dim) for dim, place in places if not place.is_replicate()]
    return {tuple(dist.get_process_group_ranks(group)): group for group in groups}


def _noise_offset(param: Tensor) -> int:
    """Gives each shard its own rounding noise, and replicas the same. A shard's true offset won't
    do: it is seldom a multiple of the block."""
    shard = 0
    for group in _sharded_over(param).values():
        shard = shard * group.size() + group.rank()
    return shard * math.ceil(param.numel() / _BLOCK) * _BLOCK


class _NormExchange:
    """Sums the squares of the gradients over the ranks that hold shards."""

    def __init__(self, params: Sequence[Tensor]) -> None:
        self.groups = {key: group for p in params for key, group in _sharded_over(p).items()}
        self.failure: BaseException | None = None
        if any(len(set(a) & set(b)) > 1 for a, b in combinations(self.groups, 2)):
            raise ValueError("clip_norm needs all DTensors to be on dimensions of one device mesh")

    def is_replica(self, param: Tensor) -> bool:
        own = _sharded_over(param)
        return any(group.rank() > 0 for key, group in self.groups.items() if key not in own)

    def __call__(self, _context: int, sums: Any, count: int) -> int:
        try:
            totals = torch.tensor(sums[:count], device="cpu")
            for group in self.groups.values():
                dist.all_reduce(totals, group=group)
            ctypes.memmove(sums, totals.data_ptr(), totals.nbytes)
        except BaseException as failure:  # It can't pass through C.
            self.failure = failure
            return 1
        return 0


# ---- The link between an optimizer and C ----


class _Binding:
    """A C optimizer over the weights and the state as they lie now. It has a tensor for each
    parameter, which is empty until that has had a gradient."""

    def __init__(self, owner: Optimizer) -> None:
        members = list(owner._members())
        self.params = [param for _, param, _ in members]
        self.names = [name for _, _, name in members]
        if len(set(self.params)) < len(self.params):
            twice = next(name for _, p, name in members if sum(p is q for q in self.params) > 1)
            raise ValueError(f"{twice} is listed twice")
        self.exchange = _NormExchange(self.params if owner.param_groups[0]["clip_norm"] else [])
        # For each parameter that has state: its weights, its count of steps, and its other arrays.
        self.bound: dict[Tensor, list[Tensor]] = {}
        # C has a group for each of ours, and one more for each further pair of formats in it.
        self.specs = {(0, owner._spec(owner.param_groups[0])): 0}

        tensors = [self._take(owner, *member) for member in members]
        states = [tensor.state.contents for tensor in tensors if tensor.state]
        most_steps = max((state.steps for state in states), default=0)
        for state in states:
            state.optimizer_steps = most_steps
        self.run = _create([_parse(spec) for _, spec in self.specs], tensors, self._reword)
        self.configs = [(key[0], self.run.configs[at]) for key, at in self.specs.items()]
        if self.exchange.groups:
            self.callback = _Exchange(self.exchange)
            _check(_c.gradstep_set_norm_exchange(c_void_p(self.run.optimizer), self.callback, None))
        self._watch_tensors()
        self._watch_containers(owner)
        self.lock = threading.Lock()

    def _take(self, owner: Optimizer, number: int, param: Tensor, name: str) -> _Tensor:
        grad, weights, group = param.grad, _local(param), owner.param_groups[number]
        if grad is None and not (owner.state.get(param) and param.requires_grad):
            return _Tensor()
        _check_param(param, name)
        _check_grad(param, name)
        state, keys = owner.state[param], owner._keys(param, group)
        ready = owner._conform(param, name, group, state, fill=True)
        state.clear()
        state.update(ready)

        spec = owner._spec(group, param.dtype, (param if grad is None else grad).dtype)
        arrays = {field: state[key] for field, key in keys.items()}
        described = _describe(_parse(spec), weights.numel(), arrays)
        described.steps = int(state["step"])
        self.bound[param] = [param, state["step"], *arrays.values()]
        return _Tensor(
            weights=weights.data_ptr(),
            count=weights.numel(),
            group=self.specs.setdefault((number, spec), len(self.specs)),
            offset=_noise_offset(param),
            state=ctypes.pointer(described),
            is_replica=self.exchange.is_replica(param),
        )

    def _watch_tensors(self) -> None:
        """Records where each tensor lies, since `.data =` or `.to()` may move it at any time."""
        run, tensors = self.run, list(chain.from_iterable(self.bound.values()))
        self.shards = [(whole, _local(whole)) for whole in tensors if isinstance(whole, DTensor)]
        # These own the shapes in the records, and keep other tensors off the addresses there.
        self.aliases = [_local(tensor).detach() for tensor in tensors]
        run.describe, run.none, run.grad_name = _dlpack_describe, None, "grad"
        run.watched = _array(_Watched, [_Watched(_local(tensor)) for tensor in tensors])
        records = {id(tensor): run.watched[at].was for at, tensor in enumerate(tensors)}
        for at, alias in enumerate(self.aliases):
            _dlpack_describe(alias, run.watched[at].was)
        run.params = _array(_Parameter, [_Parameter(param) for param in self.params])
        for at, param in enumerate(self.params):
            if param in self.bound:
                run.params[at].weights = ctypes.addressof(records[id(param)])
                run.params[at].steps = self.bound[param][1].data_ptr()

    def _watch_containers(self, owner: Optimizer) -> None:
        for group in owner.param_groups:
            if not isinstance(group["params"], list):
                group["params"] = list(group["params"])
        lists = [group["params"] for group in owner.param_groups]
        dicts = [owner.state, *(owner.state[param] for param in self.bound)]
        contents = [*lists, *(chain.from_iterable(each.items()) for each in dicts)]
        items = [item for each in contents for item in (*map(py_object, each), py_object())]
        run = self.run
        run.lists, run.dicts, run.items = (_array(py_object, of) for of in (lists, dicts, items))
        self.outline = owner._outline()

    def _reword(self, message: str) -> str:
        return re.sub(r"tensor (\d+)", lambda found: self.names[int(found[1])], message)

    def _plain_grads(self) -> list[Tensor | None]:
        grads: list[Tensor | None] = []
        for param, name in zip(self.params, self.names, strict=True):
            _check_grad(param, name)
            grad = param.grad
            grads.append(None if grad is None else _local(_laid_like(param, grad, grad.dtype)))
        return grads

    def step(self, owner: Optimizer) -> int | None:
        """The library's status, or None if the step needs a new binding."""
        if owner._outline() != self.outline:
            return None
        if self.shards and any(_local(whole) is not shard for whole, shard in self.shards):
            return None
        with self.lock:
            threads = torch.get_num_threads()
            try:
                for number, config in self.configs:
                    owner._configure(config, owner.param_groups[number])
                    config.threads = threads
            except (TypeError, ValueError):
                return None  # The checks before a new binding name the option.
            status: int = _ODD_GRADIENT if self.shards else _c.gradstep_torch_step(self.run, None)
            if status == _ODD_GRADIENT:
                status = _c.gradstep_torch_step(self.run, self._plain_grads())
        if status in (_SOMETHING_MOVED, _ODD_GRADIENT):
            return None
        if status < 0:
            self._fail(owner, status)
        if status != _SKIPPED:
            stepped = self.params
            if self.run.with_grads < len(stepped):
                stepped = [param for param in self.bound if param.grad is not None]
            # So that autograd refuses a backward pass through weights that have since moved.
            torch.autograd.graph.increment_version(stepped)
        return status

    def _fail(self, owner: Optimizer, status: int) -> None:
        failure, self.exchange.failure = self.exchange.failure, None
        if failure:
            raise failure
        owner._check_groups(owner.param_groups)  # This speaks in PyTorch's terms.
        _check(status, self._reword)


def _hooked_on_demand(step: _Step) -> _Step:
    """PyTorch's wrapper for hooks and the profiler takes a fifth of a small model's step, so this
    goes through it only while they are in use. It also keeps torch.compile out of the step."""
    wrapped = torch.optim.Optimizer.profile_hook_step(step)

    def either(self: Optimizer, *args: Any, **kwargs: Any) -> Any:
        hooks = self._optimizer_step_pre_hooks or self._optimizer_step_post_hooks
        hooks = hooks or _global_pre_hooks or _global_post_hooks
        chosen = wrapped if hooks or _is_profiling() else step
        return chosen(self, *args, **kwargs)

    uncompiled = torch.compiler.disable(either)

    # PyTorch 2.10 can't compile a method whose outermost wrapper is that one.
    @functools.wraps(step)
    def method(self: Optimizer, *args: Any, **kwargs: Any) -> Any:
        return uncompiled(self, *args, **kwargs)

    method.__dict__["hooked"] = True  # Keeps the base class from wrapping it again.
    return cast(_Step, method)


# ---- The optimizers ----


class _Extras(TypedDict, total=False):
    clip_norm: float | None
    average: float | None
    state: Literal["f32", "bf16", "int8"]
    master: Literal["split", "none"]


_EXTRAS: _Extras = {"clip_norm": None, "average": None, "state": "f32", "master": "split"}


def _loaded_group(own: _Group, saved: _Group) -> _Group:
    """A checkpoint sets hyperparameters. It sets no format, and stops no clipping or average."""
    kept = ["state", "master", *(key for key in ("clip_norm", "average") if not saved.get(key))]
    return {**own, **saved, **{key: own[key] for key in kept}}


class Optimizer(torch.optim.Optimizer):
    """What gradstep's optimizers share. Beside torch.optim's arguments, each takes these:

    clip_norm: the largest 2-norm of all gradients together. A step with a bad one is skipped.
    average: the decay of a running average of the weights, for `averaged_weights`.
    state: the format of the moments: "f32", "bf16" or "int8".
    master: "split" keeps the 16 bits that each bfloat16 weight lacks. "none" rounds at random.

    `foreach` and `fused` choose among PyTorch's implementations, and have no effect here.
    """

    grad_norm: float = math.nan
    """Of the last step's gradients, before clipping. Only clip_norm measures it."""
    bad_steps: int = 0
    """How many steps have met a gradient that was NaN, infinite or beyond 1.8e19."""

    _only_rule: ClassVar[str]  # for a class whose rule no option changes
    _moments: ClassVar[dict[str, str]]  # PyTorch's names for m and v
    _betas: ClassVar[dict[str, str]] = {"beta1": "betas[0]", "beta2": "betas[1]"}
    _refused: ClassVar[tuple[str, ...]] = ()  # options that must be off
    _binding: _Binding | None = None
    _shows_average = False

    def __init__(self, params: ParamsT, arguments: Mapping[str, Any]) -> None:
        """`arguments` are the `locals()` of a subclass's constructor."""
        if unknown := arguments["extras"].keys() - _EXTRAS.keys():
            raise TypeError(f"{type(self).__name__} has no argument {min(unknown)!r}")
        not_options = ("self", "params", "extras", "__class__")
        options = {key: value for key, value in arguments.items() if key not in not_options}
        super().__init__(params, {**options, **_EXTRAS, **arguments["extras"]})

    def _rule(self, group: _Group) -> str:
        return self._only_rule

    def _configure(self, config: _Config, group: _Group) -> None:
        """Sets the hyperparameters, which may change before any step."""
        for key in self._refused:
            if group[key]:
                raise ValueError(f"gradstep has no {key}={group[key]}: use torch.optim for that")
        config.lr = group["lr"]
        config.weight_decay = group["weight_decay"]
        config.grad_scale = -1 if group["maximize"] else 1
        config.clip_norm = group["clip_norm"] or 0
        config.average = group["average"] or 0

    def _outline(self) -> object:
        """What takes a new binding if it changes, beside the tensors that step.c watches."""
        groups = [
            (id(g["params"]), self._rule(g), g["state"], g["master"], not g["average"])
            for g in self.param_groups
        ]
        return id(self.state), not self.param_groups[0]["clip_norm"], groups

    def _spec(
        self,
        group: _Group,
        weights: torch.dtype = torch.float32,
        grads: torch.dtype = torch.float32,
    ) -> str:
        rule = self._rule(group)
        spec = f"{rule}:weights={_FORMATS[weights]},grads={_FORMATS[grads]}"
        spec += f",state={group['state']}" if rule != "sgd" else ""
        spec += f",master={group['master']}" if weights == torch.bfloat16 else ""
        return spec + (f",average={float(group['average'])}" if group["average"] else "")

    def _check_groups(self, groups: Sequence[_Group]) -> None:
        def reword(message: str) -> str:
            return re.sub("beta[12]", lambda found: self._betas[found[0]], message)

        for group in groups:
            for key, choices in (("state", tuple(_MOMENT_TYPES)), ("master", ("split", "none"))):
                if group[key] not in choices:
                    raise ValueError(f"{key} can't be {group[key]!r}: it takes one of {choices}")
            # YAML reads 1e-3 as text.
            for key in self.defaults.keys() - {"state", "master"}:
                if isinstance(group[key], str):
                    raise ValueError(f"{key} can't be the text {group[key]!r}")
            if "betas" in self.defaults and len(group["betas"]) != 2:
                raise ValueError(f"betas can't be {group['betas']}: it takes two numbers")
            config = _parse(self._spec(group))
            self._configure(config, group)
            _check(_c.gradstep_state_init(byref(_State()), byref(config), c_size_t(0)), reword)
            if (group["clip_norm"] or 0) != (groups[0]["clip_norm"] or 0):
                raise ValueError("clip_norm holds for all gradients, so groups can't differ in it")

    def _members(self) -> Iterator[tuple[int, Tensor, str]]:
        """Each parameter, with the number of its group and a name for messages."""
        index = 0
        for number, group in enumerate(self.param_groups):
            names = dict(enumerate(group.get("param_names", ())))
            for place, param in enumerate(group["params"]):
                yield number, param, f"parameter {names.get(place, index)}"
                index += 1

    def add_param_group(self, param_group: _Group) -> None:
        super().add_param_group(param_group)
        try:
            self._check_groups([self.param_groups[0], param_group])
            for number, param, name in self._members():
                is_ready = param.requires_grad and not torch.nn.parameter.is_lazy(param)
                if self.param_groups[number] is param_group and is_ready:
                    _check_param(param, name)
        except Exception:
            self.param_groups.pop()
            raise

    # ---- State ----

    def _keys(self, param: Tensor, group: _Group) -> dict[str, str]:
        """The arrays that a parameter needs: their names in C, and their keys in its state."""
        keys = {} if self._rule(group) == "sgd" else dict(self._moments)
        if group["average"]:
            keys["average"] = "average"
        if param.dtype == torch.bfloat16 and group["master"] == "split":
            keys["remainder"] = "remainder"
        return keys

    def _conform(
        self, param: Tensor, name: str, group: _Group, state: Mapping[str, Any], *, fill: bool
    ) -> dict[str, Any]:
        """A parameter's state as C needs it, sharing each array that is right already. With `fill`,
        what is missing starts now. A load leaves that for later, as the weights may come next."""
        keys, ready = self._keys(param, group), {k: v for k, v in state.items() if v is not None}
        # PyTorch's SGD counts no steps.
        steps = float(ready.setdefault("step", "momentum_buffer" in ready))
        try:
            if not 0 <= steps < 2**63:
                raise ValueError(f"its step is {steps}")
            if "m" in keys or "v" in keys:
                had_moments = self._conform_moments(param, group, ready, fill=fill)
                # A count of 0 would restart the average too. SGD's momentum can start from zero.
                keeps_count = "average" in ready and self._rule(group) == "heavy_ball"
                steps *= had_moments or keeps_count
            average, remainder = ready.pop("average", None), ready.pop("remainder", None)
            if "average" in keys and average is not None:
                ready["average"] = _laid_like(param, average, torch.float32)
            elif "average" in keys and fill:
                ready["average"] = param.detach().to(torch.float32, copy=True)
            # A remainder of another type has been through torch.optim, which didn't update it.
            if "remainder" in keys and remainder is not None and remainder.dtype == torch.int16:
                ready["remainder"] = _laid_like(param, remainder, torch.int16)
            elif "remainder" in keys and fill:
                ready["remainder"] = torch.zeros_like(param, dtype=torch.int16)
        except ValueError as fault:
            raise ValueError(f"the state of {name} doesn't fit: {fault}") from None
        return {**ready, "step": torch.tensor(steps, dtype=torch.float32, device="cpu")}

    def _conform_moments(
        self, param: Tensor, group: _Group, state: dict[str, Any], *, fill: bool
    ) -> bool:
        """Converts or starts the moments in `state`, and tells whether they were there."""
        form, layout = group["state"], state.pop("int8_layout", None)
        if form == "int8" and isinstance(param, DTensor):
            raise ValueError("a DTensor can't have state='int8', which no checkpoint could shard")
        moments = {field: state[key] for field, key in self._moments.items() if key in state}
        was_there = len(moments) == len(self._moments)
        # SGD has steps without a buffer while its momentum is zero.
        if not was_there and (moments or (state["step"] and not isinstance(self, SGD))):
            raise ValueError(f"it needs {list(self._moments.values())}, and has {list(state)}")
        if not was_there and not fill:
            return False
        if not was_there:
            first = group.get("initial_accumulator_value", 0)
            moments = {f: torch.full_like(param, first, dtype=torch.float32) for f in self._moments}
            layout = None
        moments = _convert_moments(param, self._rule(group), moments, layout, form)
        state.update({key: moments[field] for field, key in self._moments.items()})
        if form == "int8":
            state["int8_layout"] = torch.tensor([param.shape, param.stride()], dtype=torch.int64)
            # With this in a checkpoint, torch.optim would take the codes for moments, unchecked.
            if group.get("fused"):
                group["fused"] = None
        return was_there

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._binding = None

    def load_state_dict(self, state_dict: StateDict) -> None:
        """As in torch.optim, but `state` and `master` stay, and the arrays follow them."""
        states: dict[Tensor, dict[str, Any]] = {}

        # The base class would cast each array to its parameter's type, so they go around it.
        def set_aside(_: torch.optim.Optimizer, saved: StateDict) -> StateDict:
            sizes = [
                [len(g["params"]) for g in of] for of in (self.param_groups, saved["param_groups"])
            ]
            if sizes[0] != sizes[1]:
                raise ValueError(
                    f"the groups have {sizes[0]} parameters, and the saved ones {sizes[1]}"
                )
            groups = list(map(_loaded_group, self.param_groups, saved["param_groups"]))
            self._check_groups(groups)
            rest = dict(saved["state"])
            keys = (key for group in groups for key in group["params"])
            for key, (number, param, name) in zip(keys, self._members(), strict=True):
                if state := rest.pop(key, None):
                    states[param] = self._conform(param, name, groups[number], state, fill=False)
            # These tell the kinds of optimizer apart even before they have state.
            marks = {"betas", "dampening", "alpha", "lr_decay", "eps"}
            theirs = saved["param_groups"][0]
            if missing := (marks & self.defaults.keys()) - theirs.keys():
                raise ValueError(f"the checkpoint is another optimizer's: it has no {min(missing)}")
            if "eps" in theirs and "eps" not in self.defaults:
                raise ValueError("the checkpoint is another optimizer's: it has an eps")
            return {"state": rest, "param_groups": groups}

        with (
            self.register_load_state_dict_pre_hook(set_aside),
            self.register_load_state_dict_post_hook(
                lambda _: self.state.update(states), prepend=True
            ),
        ):
            super().load_state_dict(state_dict)

    # ---- Steps ----

    @overload
    def step(self, closure: None = None) -> None: ...
    @overload
    def step(self, closure: Callable[[], _Loss]) -> _Loss: ...
    @_hooked_on_demand
    def step(self, closure: Callable[[], _Loss] | None = None) -> _Loss | None:
        """Updates each parameter that has a gradient, and returns what the closure returns."""
        if self._shows_average:
            raise RuntimeError("a step inside averaged_weights() would be lost at its end")
        loss = None
        if closure is not None:
            with torch.enable_grad():
                loss = closure()

        binding = self._binding
        status = binding.step(self) if binding else None
        if binding is None or status is None:
            self._binding = binding = None  # Frees the arrays that only it holds.
            self._check_groups(self.param_groups)
            binding = self._binding = _Binding(self)
            if (status := binding.step(self)) is None:
                raise RuntimeError("the optimizer's tensors changed during its step")
        self.grad_norm = binding.run.grad_norm
        if status in (_NONFINITE, _SKIPPED):
            self.bad_steps += 1
            outcome = "the step was skipped" if status == _SKIPPED else "it counted as zero"
            message = f"gradstep: a gradient was NaN, infinite or beyond 1.8e19, so {outcome}"
            warnings.warn(f"{message}; bad_steps counts such steps", RuntimeWarning, stacklevel=2)
        return loss

    @contextmanager
    def averaged_weights(self) -> Iterator[None]:
        """Puts the running averages into the parameters, and the trained weights back after."""
        if not any(group["average"] for group in self.param_groups):
            raise ValueError("this optimizer keeps no average: make it with average=0.999 or so")
        states = [(param, self.state.get(param, {})) for _, param, _ in self._members()]
        averaged = [(p.detach(), s["average"]) for p, s in states if "average" in s and s["step"]]
        trained = [(weights, weights.clone()) for weights, _ in averaged]
        was_showing, self._shows_average = self._shows_average, True
        try:
            for weights, values in averaged:
                weights.copy_(values)
            yield
        finally:
            self._shows_average = was_showing
            for weights, values in trained:
                weights.copy_(values)


class SGD(Optimizer):
    """torch.optim.SGD. `Optimizer` describes the added arguments."""

    _moments: ClassVar = {"m": "momentum_buffer"}
    _betas: ClassVar = {"beta1": "momentum"}
    _refused = ("differentiable",)

    def __init__(
        self,
        params: ParamsT,
        lr: _Number = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: _Number = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
        **extras: Unpack[_Extras],
    ) -> None:
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("nesterov needs a momentum, and no dampening")
        super().__init__(params, locals())

    def _rule(self, group: _Group) -> str:
        return "heavy_ball" if group["momentum"] else "sgd"

    def _configure(self, config: _Config, group: _Group) -> None:
        super()._configure(config, group)
        if group["momentum"]:
            config.beta1, config.dampening = group["momentum"], group["dampening"]
            config.nesterov = group["nesterov"]


class RMSprop(Optimizer):
    """torch.optim.RMSprop, less `momentum` and `centered`. `Optimizer` describes what it adds."""

    _only_rule = "rmsprop"
    _moments: ClassVar = {"v": "square_avg"}
    _betas: ClassVar = {"beta2": "alpha"}
    _refused = ("momentum", "centered", "capturable", "differentiable")

    def __init__(
        self,
        params: ParamsT,
        lr: _Number = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        **extras: Unpack[_Extras],
    ) -> None:
        super().__init__(params, locals())

    def _configure(self, config: _Config, group: _Group) -> None:
        super()._configure(config, group)
        config.beta2, config.eps = group["alpha"], group["eps"]


class Adagrad(Optimizer):
    """torch.optim.Adagrad, less `lr_decay`. `Optimizer` describes the added arguments."""

    _only_rule = "adagrad"
    _moments: ClassVar = {"v": "sum"}
    _refused = ("lr_decay", "differentiable")

    def __init__(
        self,
        params: ParamsT,
        lr: _Number = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        **extras: Unpack[_Extras],
    ) -> None:
        super().__init__(params, locals())

    def _configure(self, config: _Config, group: _Group) -> None:
        super()._configure(config, group)
        config.eps = group["eps"]
        if not 0 <= (first := group["initial_accumulator_value"]) < 1e38:
            raise ValueError(f"initial_accumulator_value can't be {first}: it takes 0 to 1e38")


class Adam(Optimizer):
    """torch.optim.Adam, less `amsgrad`. `Optimizer` describes the added arguments."""

    _moments: ClassVar = {"m": "exp_avg", "v": "exp_avg_sq"}
    _refused = ("amsgrad", "capturable", "differentiable")

    def __init__(
        self,
        params: ParamsT,
        lr: _Number = 1e-3,
        betas: tuple[_Number, _Number] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
        **extras: Unpack[_Extras],
    ) -> None:
        super().__init__(params, locals())

    def _rule(self, group: _Group) -> str:
        return "adamw" if group["decoupled_weight_decay"] else "adam"

    def _configure(self, config: _Config, group: _Group) -> None:
        super()._configure(config, group)
        config.beta1, config.beta2 = group["betas"]
        config.eps = group["eps"]


class AdamW(Adam):
    """torch.optim.AdamW, less `amsgrad`. `Optimizer` describes the added arguments."""

    def __init__(
        self,
        params: ParamsT,
        lr: _Number = 1e-3,
        betas: tuple[_Number, _Number] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        **extras: Unpack[_Extras],
    ) -> None:
        Optimizer.__init__(self, params, {**locals(), "decoupled_weight_decay": True})

    def _rule(self, group: _Group) -> str:
        return "adamw"


class Lion(Optimizer):
    """Lion, which steps by the sign of a momentum. `Optimizer` describes the added arguments."""

    _only_rule = "lion"
    _moments: ClassVar = {"m": "exp_avg"}

    def __init__(
        self,
        params: ParamsT,
        lr: _Number = 1e-4,
        betas: tuple[_Number, _Number] = (0.9, 0.99),
        weight_decay: float = 0,
        *,
        maximize: bool = False,
        **extras: Unpack[_Extras],
    ) -> None:
        super().__init__(params, locals())

    def _configure(self, config: _Config, group: _Group) -> None:
        super()._configure(config, group)
        config.beta1, config.beta2 = group["betas"]
