"""Lesson 04."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from grader.authoring import (
    Case,
    Draw,
    Exercise,
    Function,
    Mistake,
    Values,
    differentiable,
    returns,
    unchanged,
)


def sgd_step(context_ids: Tensor, target_id: int, W_in: Tensor, W_out: Tensor, rate: float) -> tuple[Tensor, Tensor]:
    return step(context_ids, target_id, W_in, W_out, rate)


def step(
    ids: Tensor,
    target: int,
    W_in: Tensor,
    W_out: Tensor,
    rate: float,
    share: Function = lambda counts: counts / counts.sum(),
    early: bool = False,
) -> tuple[Tensor, Tensor]:
    h = W_in[ids].mean(0)
    e = (W_out @ h).softmax(0) - torch.eye(len(W_out))[target]
    moved = W_out - rate * torch.outer(e, h)
    counts = ids.bincount(minlength=len(W_in)).double()
    return W_in - rate * torch.outer(share(counts), e @ (moved if early else W_out)), moved


def steps(draw: Draw, *sizes: tuple[str, int, int]) -> list[Case]:
    return [(*draw.example(*size), draw.random.choice((0.1, 0.25, 0.5))) for size in sizes]


def distinct(draw: Draw) -> list[Case]:
    return steps(draw, ("abc", 3, 2), ("abcd", 4, 4), ("abcdb", 6, 3), ("ab", 3, 2), ("abc", 3, 1), ("aa", 1, 2))


def large_logits(draw: Draw) -> list[Case]:
    ids, target, W_in, _ = draw.example("ab", 2, 2)
    return [(ids, target, W_in, draw.scoring(W_in[ids[0]], [level] * 2), 0.1) for level in (1000, -1000)]


SGD = Exercise(
    sgd_step,
    [
        Values("the new W_out", 1.5, distinct, part=1),
        Values("the new W_in", 2, distinct, part=0),
        Values("a word that repeats", 1, lambda d: steps(d, ("aabc", 3, 2), ("abacab", 5, 3)), core=False),
        Values("very large and very small logits", 0.5, large_logits, core=False),
        returns("two float64 tensors of shape (V, D)", 0.5),
        unchanged(),
    ],
    [
        Mistake(
            "ascent",
            "You step along the gradient, which raises the loss. Subtract it.",
            lambda ids, t, W_in, W_out, rate: step(ids, t, W_in, W_out, -rate),
        ),
        Mistake(
            "updated_too_early",
            "W_in's gradient is taken through a W_out that has already moved. Take both gradients, then step.",
            partial(step, early=True),
        ),
        Mistake(
            "missing_rate",
            "Your step is the whole gradient. Multiply it by the learning rate.",
            lambda ids, t, W_in, W_out, rate: step(ids, t, W_in, W_out, 1),
        ),
        Mistake(
            "missing_one_over_m",
            "Each context word moves by the whole of h's gradient. It is owed 1/M of it.",
            partial(step, share=lambda counts: counts),
        ),
        Mistake(
            "lost_repeats",
            "A word that stands twice in the context moves once. `W[ids] -= g` writes each row a single time; "
            "a loop or `index_add` counts every occurrence.",
            partial(step, share=lambda counts: counts.clamp(max=1) / counts.sum()),
        ),
        Mistake(
            "one_matrix_moves",
            "One of the matrices comes back as it went in. Both of them learn.",
            lambda ids, t, W_in, W_out, rate: (W_in, step(ids, t, W_in, W_out, rate)[1]),
            lambda ids, t, W_in, W_out, rate: (step(ids, t, W_in, W_out, rate)[0], W_out),
        ),
        Mistake(
            "results_swapped",
            "The two matrices are the wrong way round. Return the new W_in first.",
            lambda *arguments: step(*arguments)[::-1],
        ),
    ],
    [
        "Work out h, the error e and both gradients before you change anything.",
        "`torch.outer(e, h)` is W_out's gradient. W_in's starts as zeros, and each context word adds to its row.",
        "`W - rate * grad` makes a new matrix, and leaves the old one alone.",
    ],
)

PAD = -1


def batch_loss(contexts: Tensor, targets: Tensor, W_in: Tensor, W_out: Tensor) -> Tensor:
    return padded(contexts, targets, W_in, W_out)


def padded(
    contexts: Tensor,
    targets: Tensor,
    W_in: Tensor,
    W_out: Tensor,
    mask: Function = lambda contexts: contexts != PAD,
    count: Function = lambda real: real.sum(1, keepdim=True),
    loss: Function = F.cross_entropy,
    stand_in: int = PAD,
) -> Tensor:
    rows = W_in[contexts.where(contexts != PAD, stand_in)] * mask(contexts)[..., None]
    return loss(rows.sum(1) / count(contexts != PAD) @ W_out.T, targets)


def batch(draw: Draw, lengths: list[int], V: int, D: int, level: int = 0) -> Case:
    rows = [draw.random.choices(range(V), k=n) + [PAD] * (max(lengths) - n) for n in lengths]
    rows[0][0], rows[-1][lengths[-1] - 1] = 0, V - 1  # the two words that padding gets confused with
    targets = torch.tensor(draw.random.choices(range(V), k=len(rows)))
    return torch.tensor(rows), targets, draw.numbers(V, D), draw.numbers(V, D, scale=2) + level


def full_batches(draw: Draw) -> list[Case]:
    return [batch(draw, *size) for size in [([2, 2], 3, 2), ([3] * 3, 3, 3), ([4] * 5, 7, 3), ([2], 3, 2)]]


def padded_batches(draw: Draw) -> list[Case]:
    return [batch(draw, *size) for size in [([2, 1], 3, 2), ([4, 1, 3, 2], 5, 3), ([3, 2], 4, 1), ([2, 1], 1, 2)]]


def whole_row(real: Tensor) -> int:
    return real.shape[1]


BATCH = Exercise(
    batch_loss,
    [
        Values("contexts of one length", 1.5, full_batches),
        Values("padded contexts", 2.5, padded_batches),
        Values("very large logits", 0.5, lambda d: [batch(d, [2, 1], 3, 2, n) for n in (9000, -9000)], False),
        returns("a float64 tensor of shape ()", 0.5),
        differentiable(),
        unchanged(),
    ],
    [
        Mistake(
            "padding_in_the_count",
            "You leave the padding out of the sum, but still divide by the full width. "
            "Divide each row by its own number of real words.",
            partial(padded, count=whole_row),
        ),
        Mistake(
            "padding_as_a_word",
            "The padding is looked up like a word: to Python, −1 is the last row. Zero those vectors before you add.",
            *(partial(padded, mask=torch.ones_like, count=whole_row, stand_in=n) for n in (PAD, 0)),
            *(partial(padded, mask=torch.ones_like, stand_in=n) for n in (PAD, 0)),
        ),
        Mistake(
            "word_zero_masked",
            "Word 0 is treated as padding. It is a real word, and only −1 is padding.",
            lambda contexts, *rest: padded(contexts.where(contexts > 0, PAD), *rest),
        ),
        Mistake(
            "summed_context",
            "You add each context's vectors up. Divide by the number of real words in it.",
            partial(padded, count=lambda real: 1),
        ),
        Mistake(
            "wrong_divisor",
            "You divide by the number of words in the whole batch. Each row has its own count: sum along `dim=1`.",
            partial(padded, count=torch.sum),
        ),
        Mistake(
            "summed_losses",
            "You add the B losses up. Take their mean, so that the step does not grow with the batch.",
            partial(padded, loss=partial(F.cross_entropy, reduction="sum")),
        ),
        Mistake(
            "wrong_softmax_axis",
            "Your softmax runs down the batch. It should run along the V words: `dim=1`.",
            partial(padded, loss=lambda z, targets: F.nll_loss(z.log_softmax(0), targets)),
        ),
        Mistake(
            "every_target_in_every_row",
            "`log_p[:, targets]` pairs every row with every target. Row b should meet targets[b] alone.",
            partial(padded, loss=lambda z, targets: -z.log_softmax(1)[:, targets].mean()),
        ),
    ],
    [
        "`contexts != -1` is a (B, M) mask of the real words, and `W_in[contexts]` is (B, M, D).",
        "`mask[:, :, None]` lines the mask up with the vectors. Multiply, sum over M, and divide by each row's "
        "count; `keepdim=True` keeps that count as a column.",
        "`F.cross_entropy(logits, targets)` takes (B, V) raw logits, and gives the mean loss.",
    ],
)


def perplexity(log_probs: Tensor) -> Tensor:
    return (-log_probs.mean()).exp()


PERPLEXITY = Exercise(
    perplexity,
    [
        Values("a few predictions", 2, lambda d: [(-d.numbers(N, scale=4).abs(),) for N in (2, 3, 8, 1)]),
        Values("a long text", 0.5, lambda d: [(d.numbers(60) - 15,)], core=False),
        returns("a float64 tensor of shape ()", 0.5),
    ],
    [
        Mistake(
            "wrong_base",
            "These are natural logs, so it is `exp` that undoes them, and not a power of 2 or 10.",
            lambda log_p: 2 ** -log_p.mean(),
            lambda log_p: 10 ** -log_p.mean(),
        ),
        Mistake(
            "missing_minus",
            "Your result is below 1: a typical probability. Perplexity is one over that, so a minus is missing.",
            lambda log_p: log_p.mean().exp(),
        ),
        Mistake("missing_exp", "This is the mean loss. Perplexity is `exp` of it.", lambda log_p: -log_p.mean()),
        Mistake(
            "mean_outside",
            "You undo the logs and then average. Average the logs first.",
            lambda log_p: (-log_p).exp().mean(),
            lambda log_p: 1 / log_p.exp().mean(),
        ),
        Mistake(
            "summed_losses",
            "You add the losses up, so a longer text looks worse. Take their mean.",
            lambda log_p: (-log_p.sum()).exp(),
        ),
        Mistake(
            "product_underflows",
            "Your formula is right, but a product of many probabilities rounds to 0. Stay with logs until the end.",
            lambda log_p: log_p.exp().prod() ** (-1 / len(log_p)),
            harmless=True,
        ),
    ],
    [
        "The mean loss is minus the mean log-probability.",
        "Test it: if every probability is 1/8, you should get 8.",
    ],
)
