"""Keep a scratch cell from changing how the answers behave."""

import builtins
import json
import math
import sys
import types
import warnings
from collections.abc import Callable
from sys import setrecursionlimit, settrace

import numpy as np
import torch
import torch.nn.functional as F

import coursekit
from checker import codec, observe
from checker.judge import Verdict


class InterpreterState:
    """A snapshot of what notebooks patch or switch, taken before any student's code runs."""

    def __init__(self) -> None:
        modules = (torch, F, torch.nn, torch.autograd, np, math, json, warnings, codec, observe)
        self._modules = [(vars(module), dict(vars(module))) for module in modules]
        self._builtins = vars(builtins), dict(vars(builtins))
        self._methods = dict(vars(torch.Tensor))
        self._default_dtype = torch.get_default_dtype
        self._dtypes = {torch.float32}

    def after_statement(self) -> None:
        """What the runner itself needs in order to go on."""
        setrecursionlimit(3000)
        settrace(None)
        self._builtins[0].update(self._builtins[1])
        self._dtypes.add(self._default_dtype())

    def restore(self) -> None:
        for current, original in self._modules:
            current.update({name: was for name, was in original.items() if current.get(name) is not was})
        for name, now in list(vars(torch.Tensor).items()):
            if name in self._methods and now is not self._methods[name]:
                setattr(torch.Tensor, name, self._methods[name])
            elif name not in self._methods and hasattr(torch._C.TensorBase, name):
                delattr(torch.Tensor, name)
        # An answer that was written under a float64 default may rely on it. None relies on another.
        torch.set_default_dtype(torch.float64 if torch.float64 in self._dtypes else torch.float32)
        if torch._C._len_torch_function_stack():
            torch.set_default_device(None)
        torch.set_num_threads(1)
        torch.set_flush_denormal(False)
        torch.set_anomaly_enabled(False)
        torch.set_autocast_enabled("cpu", False)
        if torch.are_deterministic_algorithms_enabled():
            torch.use_deterministic_algorithms(False)
        sys.setprofile(None)
        sys.setswitchinterval(1e-5)  # a thread that was left spinning must not starve the answers


def mute_the_course(on_check: Callable[[object], None]) -> None:
    """Nobody is there to read a check or see a figure. `check` only marks a place to try the answer."""

    def nothing(*_arguments: object, **_options: object) -> None:
        pass

    def check(function: object) -> Verdict:
        on_check(function)
        return Verdict("", share=1)

    plots = types.ModuleType("coursekit.plots")
    vars(plots).update(__getattr__=lambda name: nothing, __file__="", __path__=[], __all__=[])
    sys.modules[plots.__name__] = plots
    vars(coursekit).update(plots=plots, check=check, hint=nothing, ready=lambda *functions, **options: True)
