"""The back end for torch. Of the checker and the grader, only this module and torch_watching.py import it."""

import base64
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils._device import DeviceContext

from checker.backends.base import Alias, Backend, Snapshot, words
from checker.backends.categories import Category
from checker.backends.numpy import Decoder, array_from, entries_of
from checker.backends.patching import replaced
from checker.backends.torch_watching import FunctionWatcher, watching_the_process
from checker.codec import Encoder
from checker.outcome import Encoded
from checker.values.atoms import atom
from checker.values.digests import Place


class TorchBackend(Backend):
    array_classes = (Tensor,)
    encoded_classes = (Tensor, torch.Generator)

    packages = ("torch",)
    aliases = (Alias("torch", torch), Alias("F", F))
    allocating_calls = words(
        "zeros ones empty full eye arange linspace rand randn randint randperm new_zeros new_ones new_empty new_full "
        "repeat repeat_interleave tile expand one_hot bincount pad pow multinomial "
        "Embedding Linear Tensor DoubleTensor FloatTensor LongTensor"
    )
    outward_calls = ("save",)
    slow_calls = words(
        "backward grad step zero_grad parameters __init__ from_pretrained Embedding EmbeddingBag Linear SGD Adam"
    )

    def size(self, array: Tensor) -> int:
        return array.numel()

    def encode(self, value: Any, encoder: Encoder, place: Place) -> Encoded:
        if isinstance(value, torch.Generator):
            state = base64.b64encode(value.get_state().numpy().tobytes()).decode()
            return atom("generator", state, "a seeded torch.Generator", library="torch")
        dtype = str(value.dtype).removeprefix("torch.")
        encoded = {"type": "tensor", "dtype": dtype, "shape": list(value.shape)}
        is_digested = encoder.grid_at(place, value.numel()) is not None
        if not is_digested and not value.is_complex():
            encoder.count(value.numel())
            return encoded | {"data": _dense(value).tolist()}
        widened = value.float() if value.dtype == torch.bfloat16 else value  # which NumPy lacks
        return encoded | entries_of(_dense(widened).numpy(force=True), encoder, place, dtype=dtype)

    def decode(self, value: Encoded, decode: Decoder) -> Any:
        if value["type"] == "generator":
            state = np.frombuffer(base64.b64decode(value["value"]), dtype=np.uint8)
            return torch.Generator().set_state(torch.from_numpy(state.copy()))
        if value["dtype"] == "bfloat16":
            return self.array(value["data"], "float32", value["shape"]).bfloat16()
        return torch.from_numpy(array_from(value, decode, dtype=value["dtype"]))

    def array(self, data: Sequence[Any], dtype: str, shape: Sequence[int]) -> Tensor:
        # Through NumPy, which is quicker, and pays no heed to a default device that a notebook has set.
        return torch.from_numpy(np.array(data, dtype=dtype).reshape(shape))

    def category(self, array: Tensor) -> Category:
        if array.is_floating_point():
            return Category.TENSOR
        return Category.IDS if array.ndim else Category.INT

    def is_complex(self, array: Tensor) -> bool:
        return array.is_complex()

    def axes(self, array: Tensor) -> int:
        return array.ndim

    def as_count(self, array: Tensor) -> int:
        if array.is_floating_point() or not array.numel():
            return 0
        return int(array.max().item())

    def detached(self, array: Tensor) -> Tensor:
        return array.detach()

    def entries(self, array: Tensor) -> list[Any]:
        return _dense(array).flatten().tolist()

    def rows(self, array: Tensor) -> Tensor:
        return array if array.ndim <= 2 else array.flatten(0, 1)  # two loops, one inside the other

    def shaped_like(self, value: Any, model: Tensor) -> Any:
        if not isinstance(value, Tensor | np.ndarray):
            return value
        tensor = torch.as_tensor(value).reshape(model.shape)
        return tensor.bool() if model.dtype == torch.bool else tensor

    def seed(self, seed: int = 0) -> None:
        torch.default_generator.manual_seed(seed)

    @contextmanager
    def keeping_state(self) -> Iterator[None]:
        random_state = torch.get_rng_state()
        default_dtype = torch.get_default_dtype()
        try:
            yield
        finally:
            torch.set_rng_state(random_state)
            torch.set_default_dtype(default_dtype)

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        with (
            torch.inference_mode(False),
            torch.enable_grad(),
            _uncompiled(),
            _on_the_cpu(),
            one_thread(),
            _with_checked_bags(),
        ):
            yield

    def snapshot(self) -> Snapshot:
        return _TorchSnapshot()

    def watching(self, pattern: re.Pattern[str], calls: set[str]) -> AbstractContextManager[object]:
        return FunctionWatcher(pattern, calls)

    def watching_everywhere(self, pattern: re.Pattern[str], calls: set[str]) -> AbstractContextManager[object]:
        return watching_the_process(pattern, calls)

    def gradients(self, function: Callable[..., Any], arguments: Sequence[Any]) -> list[Any]:
        inputs = [argument for argument in arguments if isinstance(argument, Tensor) and argument.is_floating_point()]
        for tensor in inputs:
            tensor.requires_grad_()
        result = function(*arguments).flatten()
        # Unequal weights, since the plain sum of a normalised vector hides its gradient.
        weights = torch.arange(1, len(result) + 1)
        total = (result * weights).sum()
        return list(torch.autograd.grad(total, inputs, allow_unused=True))

    def adapted(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Callable[[], Any] | None:
        if not any(isinstance(argument, np.ndarray) for argument in arguments):
            return None

        def call() -> Any:
            tensors = [torch.tensor(value) if isinstance(value, np.ndarray) else value for value in arguments]
            result = function(*tensors)
            return result.numpy() if isinstance(result, Tensor) else result

        return call


def _dense(tensor: Tensor) -> Tensor:
    return tensor if tensor.layout == torch.strided else tensor.to_dense()


def _uncompiled() -> AbstractContextManager[object]:
    """A block in which `torch.compile` runs a function as it is written, so that its calls show."""
    is_compiler_loaded = "torch._dynamo" in sys.modules  # loading it takes seconds
    return torch.compiler.set_stance("force_eager") if is_compiler_loaded else nullcontext()


@contextmanager
def one_thread() -> Iterator[None]:
    """A block for small work. On a busy machine torch's threads would mostly wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _with_checked_bags() -> AbstractContextManager[None]:
    """A block in which `embedding_bag` refuses starts on which torch would give rubbish, or kill the process."""
    unchecked = torch.embedding_bag

    def embedding_bag(weight: Tensor, ids: Tensor, offsets: Tensor, *more: Any, **options: Any) -> Any:
        starts = offsets.tolist()
        if starts != sorted(starts) or (ids.numel() and not starts):
            raise RuntimeError("embedding_bag needs a start for each bag, and none may lie before the one before it")
        return unchecked(weight, ids, offsets, *more, **options)

    return replaced(torch, "embedding_bag", embedding_bag)


@contextmanager
def _on_the_cpu() -> Iterator[None]:
    """A block in which a default device has no effect, even one that is set inside it. Afterwards it is as it was."""

    def pass_on(_mode: object, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return func(*args, **(kwargs or {}))

    chosen = _chosen_device()
    try:
        with replaced(DeviceContext, "__torch_function__", pass_on):
            yield
    finally:
        if _chosen_device() != chosen:
            torch.set_default_device(chosen)


def _chosen_device() -> torch.device | None:
    """What `set_default_device` was last given. `get_default_device` fails if this machine has no such device."""
    context = getattr(torch._GLOBAL_DEVICE_CONTEXT, "device_context", None)
    return context.device if context else None


class _TorchSnapshot(Snapshot):
    """torch's modules, the methods of a tensor, and the switches that change what an answer computes."""

    def __init__(self) -> None:
        super().__init__(torch, F, torch.nn, torch.autograd)
        self._methods = dict(vars(Tensor))
        self._get_default_dtype = torch.get_default_dtype  # the notebook may patch it
        self._used_float64 = False

    def after_statement(self) -> None:
        self._used_float64 |= self._get_default_dtype() == torch.float64

    def restore(self) -> None:
        super().restore()
        self._restore_methods()
        # An answer that was written under a float64 default may rely on it. None relies on another.
        torch.set_default_dtype(torch.float64 if self._used_float64 else torch.float32)
        if torch._C._len_torch_function_stack():
            torch.set_default_device(None)
        torch.set_num_threads(1)
        torch.set_flush_denormal(False)
        torch.set_anomaly_enabled(False)
        torch.set_autocast_enabled("cpu", False)
        if torch.are_deterministic_algorithms_enabled():
            torch.use_deterministic_algorithms(False)

    def _restore_methods(self) -> None:
        for name, method in list(vars(Tensor).items()):
            if name in self._methods:
                if method is not self._methods[name]:
                    setattr(Tensor, name, self._methods[name])
            elif hasattr(torch._C.TensorBase, name):  # it hides an inherited method
                delattr(Tensor, name)


BACKEND = TorchBackend()
