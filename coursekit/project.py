"""Lesson 09's chores: try the student's module, train with their code, and run their experiment."""

import hashlib
import math
import statistics
import time
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from checker.notebook.short_errors import explained
from coursekit import plots
from coursekit.settings import quick
from coursekit.text import Corpus
from coursekit.vectors import Record, Vectors, evaluate

__all__ = ["ablate", "ablation_for", "gradients", "train"]

_BATCH = 256  # as the lesson's `word2vec` has it
_STEPS, _TRIAL_STEPS = 24_000, 6_000
_FEWEST_TOKENS = 50_000
_CHANGES: dict[str, Sequence[float]] = {
    "window": (1, 2, 3),
    "D": (8, 16, 32),
    "k": (1, 2),
    "power": (0, 0.25, 1),
    "threshold": (1e-5, 3e-5, 5e-4),
    "rate": (0.05, 0.1, 0.2),
}


def gradients(loss: Tensor, model: nn.Module, like: Tensor) -> Tensor:
    """The gradients of the model's W_in and W_out, stacked. A matrix that cannot learn gets zeros."""
    if isinstance(loss, Tensor) and loss.requires_grad:
        loss.sum().backward()
    found = (getattr(_matrix(model, name), "grad", None) for name in ("W_in", "W_out"))
    return torch.stack([torch.zeros_like(like) if grad is None else grad.to_dense()[: len(like)] for grad in found])


def train(word2vec: Callable[..., Any], corpus: Corpus, steps: int = _STEPS, **settings: float) -> Vectors | None:
    """Run the student's `word2vec` for a fixed number of steps. If it gives no vectors, say why."""
    if len(corpus.ids) < _FEWEST_TOKENS:
        print(f"The project trains on {_FEWEST_TOKENS:,} tokens or more, and {corpus.name} has {len(corpus.ids):,}.")
        return None
    steps = max(1, steps // 40) if quick() else steps
    started = time.perf_counter()
    with explained(word2vec):
        model, losses = word2vec(corpus, steps, **settings)
        with torch.no_grad():
            each = torch.tensor([float(loss) for loss in losses]) / _BATCH

    W_in, W_out = (torch.as_tensor(_matrix(model, name)).detach()[: len(corpus.words)] for name in ("W_in", "W_out"))
    parts = each.tensor_split(min(100, len(each)))
    means = [float(part.mean()) for part in parts]
    if not (means[-1] <= 2 * means[0] and W_in.isfinite().all()):
        print("Training diverged: the loss rose, as the steps were too large. Lower `rate`, and try again.")
        return None
    seen = (torch.tensor([len(part) for part in parts]).cumsum(0) * _BATCH).tolist()
    record = Record("your CBOW", corpus.name, settings, time.perf_counter() - started, seen[-1], means, seen)
    return Vectors(corpus.words, corpus.index, corpus.counts, W_in, W_out, record)


def ablation_for(name: str) -> tuple[dict[str, float], list[int]]:
    """The setting that a student changes, and their three seeds. Capitals and spacing in the name do not matter."""
    spelling = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    if not spelling:
        print("There is no name yet, so this is only an example. Type yours, and run this cell again.")
    number = int(hashlib.sha256(spelling.encode()).hexdigest(), 16)
    changes = [{setting: value} for setting, values in _CHANGES.items() for value in values]
    first, choice = divmod(number % (9_000 * len(changes)), len(changes))
    return changes[choice], [first, first + 1, first + 2]


def ablate(word2vec: Callable[..., Any], corpus: Corpus, change: Mapping[str, float], seeds: Sequence[int]) -> None:
    """Train briefly with each seed, as the code stands and with the change, and show the scores."""
    changed = ", ".join(f"{setting} = {value:g}" for setting, value in change.items())
    scores: dict[str, list[float]] = {}
    for label, settings in [("unchanged", {}), (changed, change)]:
        for seed in seeds:
            vectors = train(word2vec, corpus, _TRIAL_STEPS, **{**settings, "seed": seed})
            if vectors is None:
                return
            score = evaluate(vectors.words, vectors.W_in).wordsim
            if math.isnan(score):
                print("This text has too few of WordSim-353's words to score. Choose an English one.")
                return
            scores.setdefault(label, []).append(score)
    for label, values in scores.items():
        print(f"{label}: {', '.join(f'{value:.3f}' for value in values)}; mean {statistics.mean(values):.3f}")
    plots.runs(scores, "WordSim-353 correlation")


def _matrix(model: nn.Module, name: str) -> Tensor | None:
    """It may be a parameter, or the weight of an embedding layer."""
    return next((one for path, one in model.named_parameters() if path.partition(".")[0] == name), None)
