"""word2vec with negative sampling, in plain torch. Read `step` first. docs/text.md has the method."""

import math
import numbers
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event, Lock
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from coursekit._vectors import Record, Vectors
from coursekit.text import Corpus

__all__ = ["Batch", "step", "train"]

_RUNS = 64  # G: runs of text in a batch
_TARGETS = 32  # T: neighbouring targets in a run
_NOISE = 16  # K: noise words that G targets share
_CROWD = 2  # a word that is in a batch more often than this is slowed down
_LIMIT = 0.1  # the most that one change may move a weight
_DEFAULTS = {"cbow": (0.05, 12.0), "skipgram": (0.1, 3.0)}  # rate, epochs
_WHOLE = {"dim": 1, "window": 1, "negatives": 1, "seed": 0, "threads": 1}  # and the least of each


class Batch(NamedTuple):
    """G runs of text, each of S words: T targets with a window's margin on both sides."""

    runs: Tensor  # (S, G) word ids: a run in each column
    contexts: Tensor  # (T, S): row t is 1 where a run has target t's context, and 0 elsewhere
    targets: Tensor  # (T, G) word ids
    noise: Tensor  # (T, K) word ids: row t is shared by G targets, one from each run


def step(W_in: Tensor, W_out: Tensor, batch: Batch, negatives: int, rate: float) -> tuple[Tensor, Tensor]:
    """Update both matrices in place, and return the scores that the targets and the noise had.

    W_out follows the gradient of the summed loss. W_in does not quite: as in the word2vec C tool, each
    of the M context words gets the whole of h's gradient, where the true gradient gives it 1/M.
    """
    runs, contexts, targets, noise = batch
    mean = contexts / contexts.sum(1, keepdim=True)
    h = (mean @ F.embedding(runs, W_in).flatten(1)).view(*targets.shape, -1)  # (T, G, D)
    u_target = F.embedding(targets, W_out)  # (T, G, D)
    u_noise = F.embedding(noise, W_out)  # (T, K, D)
    target_scores = (h * u_target).sum(2, keepdim=True)  # (T, G, 1)
    noise_scores = h @ u_noise.mT  # (T, G, K)

    # Label minus probability. The K noise words together weigh as much as `negatives` would.
    pull = 1 - target_scores.sigmoid()
    push = noise_scores.sigmoid() * (-negatives / noise.shape[1])
    h_change = (push @ u_noise).addcmul_(pull, u_target)  # (T, G, D), minus the gradient for h

    # A word that fills a batch would take many steps at once, and overshoot. Slow it down.
    repeats = runs.flatten().bincount(minlength=len(W_in))

    def add(W: Tensor, ids: Tensor, changes: Tensor) -> None:
        ids = ids.flatten()
        rates = rate * _CROWD / repeats.take(ids).clamp(min=_CROWD)
        W.index_add_(0, ids, changes.view(len(ids), -1).mul_(rates[:, None]).clamp_(-_LIMIT, _LIMIT))

    add(W_out, noise, push.mT @ h)
    add(W_out, targets, h.mul_(pull))
    add(W_in, runs, contexts.T @ h_change.flatten(1))
    return target_scores, noise_scores


def train(
    corpus: Corpus,
    model: str = "cbow",
    dim: int = 100,
    window: int = 8,
    negatives: int = 15,
    rate: float | None = None,
    sample: float = 3e-4,
    epochs: float | None = None,
    seed: int = 0,
    progress: bool = True,
    threads: int = 2,
) -> Vectors:
    """Train "cbow" or "skipgram" vectors on a corpus.

    `window` is the most words on each side of a target. `rate` falls linearly to 0. `sample` is the
    threshold for dropping frequent words, and 0 keeps them all. `epochs` may be a fraction.
    Threads update without a lock, so only `threads=1` repeats a seed's result exactly.
    """
    if model not in _DEFAULTS:
        raise ValueError(f'model must be "cbow" or "skipgram", not {model!r}.')
    rate = _DEFAULTS[model][0] if rate is None else rate
    epochs = _DEFAULTS[model][1] if epochs is None else epochs
    settings = {"dim": dim, "window": window, "negatives": negatives, "rate": rate, "sample": sample}
    settings |= {"epochs": epochs, "seed": seed, "threads": threads}
    settings = _plain(settings)
    dim, window, negatives, seed, threads = (int(settings[name]) for name in _WHOLE)
    if (kept := float(_keep(corpus, sample).clamp(max=1) @ corpus.counts.float())) < 2:
        raise ValueError(f"sample={sample!r} keeps about {kept:.2g} tokens of this text. Raise it, or use 0 for all.")

    started = time.perf_counter()
    random = torch.Generator().manual_seed(seed)
    W_in = (torch.rand(len(corpus.words), dim, generator=random, dtype=torch.float32) * 2 - 1) / dim
    W_out = torch.zeros_like(W_in)
    batches = _batches(corpus, model, window, sample, epochs, random)
    losses: list[float] = []
    loss_examples: list[int] = []
    examples, reached, lock = 0, 0.0, Lock()

    def advance() -> bool:
        nonlocal examples, reached
        with lock:
            done, batch = next(batches, (1.0, None))
            if batch is None:
                return False
            examples += batch.targets.numel()
            measure, reached = int(done * 200) >= len(loss_examples), done
            if measure:
                loss_examples.append(examples)
        target_scores, noise_scores = step(W_in, W_out, batch, negatives, rate * (1 - done))
        if measure:
            losses.append(float(F.softplus(-target_scores).mean() + negatives * F.softplus(noise_scores).mean()))
        return True

    shape = "{desc}: {percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}"
    with tqdm(desc=model, total=1.0, file=sys.stdout, disable=not progress, bar_format=shape) as bar:
        _repeat(advance, threads, lambda: bar.update(reached - bar.n))
        bar.update(1 - bar.n)
    record = Record(model, corpus.name, settings, time.perf_counter() - started, examples, losses, loss_examples)
    return Vectors(corpus.words, corpus.index, corpus.counts, W_in, W_out, record)


def _plain(settings: dict[str, float]) -> dict[str, float]:
    """The settings as Python's own numbers, which NumPy's are not. A wrong one is named."""
    for name, least in _WHOLE.items():
        if not isinstance(settings[name], numbers.Integral) or settings[name] < least:
            raise ValueError(f"{name} must be a whole number, {least} or more, not {settings[name]!r}.")
    for name in ("rate", "epochs"):
        if not 0 < settings[name] < math.inf:
            raise ValueError(f"{name} must be above 0, not {settings[name]!r}.")
    if not settings["sample"] >= 0:
        raise ValueError(f"sample must be 0 or more, not {settings['sample']!r}.")
    return {name: int(value) if name in _WHOLE else float(value) for name, value in settings.items()}


def _keep(corpus: Corpus, sample: float) -> Tensor:
    """Each word's chance of surviving subsampling, by the C tool's rule. It may be above 1."""
    ratio = sample * len(corpus.ids) / corpus.counts
    return ratio.sqrt() + ratio if sample else torch.ones_like(ratio)


def _batches(
    corpus: Corpus, model: str, window: int, sample: float, epochs: float, random: torch.Generator
) -> Iterator[tuple[float, Batch]]:
    """Each batch, with the share of the training that comes before it."""
    keep = _keep(corpus, sample)
    weights = (corpus.counts.double() ** 0.75).cumsum(0)
    table = torch.searchsorted(weights / weights[-1], (torch.arange(1 << 20) + 0.5).double() / (1 << 20))
    patterns = _context_patterns(model, window, random)
    # A target has window + 1 context words on average, and skip-gram takes them one at a time.
    passes = epochs if model == "cbow" else epochs * (window + 1)
    for finished in range(math.ceil(passes)):
        text = corpus.ids[torch.rand(len(corpus.ids), generator=random) < keep[corpus.ids]]
        count = math.ceil(len(text) / _TARGETS)
        share = min(1, passes - finished)
        starts = torch.randperm(count, generator=random)[: math.ceil(share * count)] * _TARGETS
        places = torch.arange(-window, _TARGETS + window)[:, None]
        for first in range(0, len(starts), _RUNS):
            runs = text.take((starts[first : first + _RUNS] + places) % len(text))
            noise = table.take(torch.randint(len(table), (_TARGETS, _NOISE), generator=random))
            yield (
                (finished + first / count) / passes,
                Batch(runs, patterns[first // _RUNS % len(patterns)], runs[window:-window], noise),
            )


def _context_patterns(model: str, window: int, random: torch.Generator) -> list[Tensor]:
    """A stock of `Batch.contexts`. Each target draws its own reach, so near words count for more."""
    distance = (torch.arange(-window, _TARGETS + window) - torch.arange(_TARGETS)[:, None]).abs()  # (T, S)
    if model == "cbow":
        reach = torch.randint(1, window + 1, (256, _TARGETS, 1), generator=random)
        return list(((distance > 0) & (distance <= reach)).float())
    chance = (window + 1.0 - distance).clamp(min=0) * (distance > 0)
    chosen = torch.multinomial(chance, 256, replacement=True, generator=random).T
    return list(F.one_hot(chosen, distance.shape[1]).float())


def _repeat(advance: Callable[[], bool], threads: int, report: Callable[[], object]) -> None:
    """Call `advance` from several threads until it returns False, or until an error or Ctrl-C."""
    stop = Event()

    def work() -> None:
        torch.set_num_threads(1)  # a step is too small to share out: each thread takes whole steps
        try:
            while not stop.is_set() and advance():
                pass
        finally:
            stop.set()

    before = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(threads) as pool:
            try:
                workers = [pool.submit(work) for _ in range(threads)]
                while wait(workers, timeout=0.2).not_done:
                    report()
            finally:
                stop.set()
        for worker in workers:
            worker.result()
    finally:
        torch.set_num_threads(before)
