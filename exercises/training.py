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
    rows = W_in[context_ids]
    h = rows.mean(0)
    logits = W_out @ h
    probabilities = logits.softmax(0)
    one_hot = torch.eye(len(logits), dtype=logits.dtype)[target_id]
    error = probabilities - one_hot
    grad_h = error @ W_out
    grad_per_word = grad_h / len(rows)
    grad_W_in = torch.zeros_like(W_in).index_add(0, context_ids, grad_per_word.expand_as(rows))
    grad_W_out = torch.outer(error, h)
    new_W_in, new_W_out = W_in - rate * grad_W_in, W_out - rate * grad_W_out
    return new_W_in, new_W_out


def step(
    ids: Tensor,
    target: int,
    W_in: Tensor,
    W_out: Tensor,
    rate: float,
    share: Function = lambda counts: counts / counts.sum(),
    error: Function = lambda z, one_hot: z.softmax(0) - one_hot,
    pool: Function = torch.mean,
    through: Function = lambda W_in, W_out, moved: W_out,
) -> tuple[Tensor, Tensor]:
    h = pool(W_in[ids], 0)
    e = error(W_out @ h, torch.eye(len(W_out))[target])
    moved = W_out - rate * torch.outer(e, h)
    counts = ids.bincount(minlength=len(W_in)).double()
    return W_in - rate * torch.outer(share(counts), e @ through(W_in, W_out, moved)), moved


def steps(draw: Draw, *sizes: tuple[str, int, int]) -> list[Case]:
    return [(*draw.example(*size), draw.random.choice((0.1, 0.25, 0.5))) for size in sizes]


def distinct(draw: Draw) -> list[Case]:
    cases = steps(draw, ("abc", 3, 2), ("abcd", 4, 4), ("abcdb", 6, 3), ("ab", 3, 2), ("abc", 3, 1), ("aa", 1, 2))
    # A rate and a gradient above 1, which nothing may clip.
    far_apart = draw.numbers(2, 4) + torch.tensor([[3.0], [-3]])
    steep = (torch.tensor([0]), 1, draw.numbers(2, 4, scale=0.2).abs(), far_apart, 0.1)
    return [*cases, (*draw.example("abc", 5, 4), 4.0), steep]


def large_logits(draw: Draw) -> list[Case]:
    """The last overflows under a shift by anything but the largest."""
    drawn = [(draw.example("ab", len(z), 2), z) for z in ([1000] * 2, [-1000] * 2, [-1500, 1500, 1500, -1500])]
    return [(ids, target, W_in, draw.scoring(W_in[ids[0]], z), 0.1) for (ids, target, W_in, _), z in drawn]


SGD = Exercise(
    sgd_step,
    [
        Values("the new W_out", 1.5, distinct, part=1),
        Values("the new W_in", 2, distinct, part=0),
        Values(
            "a word that repeats", 1, lambda d: steps(d, ("aabc", 3, 2), ("abacab", 5, 3), ("aaaabc", 3, 3)), core=False
        ),
        Values("very large and very small logits", 0.5, large_logits, core=False),
        returns("two float64 tensors of shape (V, D)", 0.5),
        unchanged(),
    ],
    [
        Mistake(
            "ascent",
            "You step along the gradient, which raises the loss. Subtract it.",
            lambda ids, t, W_in, W_out, rate: step(ids, t, W_in, W_out, -rate),
            slip=True,
        ),
        Mistake(
            "updated_too_early",
            "W_in's gradient is taken through a W_out that has already moved. Take both gradients, then step.",
            partial(step, through=lambda W_in, W_out, moved: moved),
        ),
        Mistake(
            "missing_rate",
            "Your step is the whole gradient. Multiply it by the learning rate.",
            lambda ids, t, W_in, W_out, rate: step(ids, t, W_in, W_out, 1),
            slip=True,
        ),
        Mistake(
            "missing_one_over_m",
            "Each context word moves by the whole of h's gradient. It is owed 1/M of it.",
            partial(step, share=lambda counts: counts),
            slip=True,
        ),
        Mistake(
            "lost_repeats",
            "A word that stands twice in the context moves once. `W[ids] -= g` writes each row a single time; "
            "a loop or `index_add` counts every occurrence.",
            partial(step, share=lambda counts: counts.clamp(max=1) / counts.sum()),
        ),
        Mistake(
            "back_through_w_in",
            "You carry the error back to h through W_in. The logits came from W_out, so it goes back that way.",
            partial(step, through=lambda W_in, W_out, moved: W_in),
        ),
        Mistake(
            "every_row",
            "Every row of W_in moves. Words outside the context played no part, and stay where they are.",
            partial(step, share=lambda counts: torch.ones_like(counts) / counts.sum()),
        ),
        Mistake(
            "summed_context",
            "Your forward pass adds the context vectors up. h is their mean.",
            partial(step, pool=torch.sum),
            partial(step, pool=torch.sum, share=lambda counts: counts),
            slip=True,
        ),
        Mistake(
            "target_only",
            "Only the target gets an error. Every other word took some probability too, and its error is that much.",
            partial(step, error=lambda z, one_hot: (z.softmax(0) - 1) * one_hot),
        ),
        Mistake(
            "missing_softmax",
            "You subtract the one-hot vector from scores or log-probabilities. It comes off the probabilities, P.",
            partial(step, error=lambda z, one_hot: z - one_hot),
            partial(step, error=lambda z, one_hot: z.log_softmax(0) - one_hot),
        ),
        Mistake(
            "wrong_one_hot",
            "P is right, but the 1 should come off the target's entry, and off that entry alone.",
            partial(step, error=lambda z, one_hot: z.softmax(0)),
            partial(step, error=lambda z, one_hot: z.softmax(0) - 1),
        ),
        Mistake(
            "no_max_shift",
            "Your formula is right, but `exp` overflows on large logits. Shift them, or use `torch.softmax`.",
            partial(step, error=lambda z, one_hot: z.exp() / z.exp().sum() - one_hot),
            harmless=True,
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
            slip=True,
        ),
    ],
    [
        "Work out h, the error e and both gradients before you change anything.",
        "`torch.outer(e, h)` is W_out's gradient. W_in's starts as zeros, and each context word adds to its row.",
        "`W - rate * grad` makes a new matrix, and leaves the old one alone.",
    ],
    delicate=lambda d: (*d.delicate_example(), 0.5),
)

PAD = -1


def batch_loss(contexts: Tensor, targets: Tensor, W_in: Tensor, W_out: Tensor) -> Tensor:
    mask = contexts != PAD
    masked_rows = W_in[contexts] * mask[..., None]
    totals, word_counts = masked_rows.sum(1), mask.sum(1, keepdim=True)
    h = totals / word_counts
    logits = h @ W_out.T
    log_probabilities = logits.log_softmax(1)
    losses = -log_probabilities[torch.arange(len(targets)), targets]
    return losses.mean()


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
    cases = [batch(draw, *size) for size in [([2, 2], 3, 2), ([3] * 3, 3, 3), ([4] * 5, 7, 3), ([2], 3, 2)]]
    contexts, targets, W_in, W_out = batch(draw, [2] * 4, 3, 2)
    return [*cases, (contexts, targets, W_in.abs() + 1, W_out / 2)]  # long rows, and more examples than words


def padded_batches(draw: Draw) -> list[Case]:
    return [batch(draw, *size) for size in [([2, 1], 3, 2), ([4, 1, 3, 2], 5, 3), ([3, 2], 4, 1), ([2, 1], 1, 2)]]


def normalised_by(normalise: Function) -> Function:
    return partial(padded, loss=lambda z, targets: F.nll_loss(normalise(z), targets))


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
            slip=True,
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
            slip=True,
        ),
        Mistake(
            "wrong_softmax_axis",
            "Your softmax runs down the batch. It should run along the V words: `dim=1`.",
            normalised_by(lambda z: z.log_softmax(0)),
        ),
        Mistake(
            "missing_minus",
            "The sign is flipped. A log-probability is at most 0, and the loss is minus that.",
            normalised_by(lambda z: -z.log_softmax(1)),
            slip=True,
        ),
        Mistake(
            "raw_logit",
            "You use the targets' raw scores. They mean nothing until a log-softmax compares them with the others.",
            normalised_by(lambda z: z),
        ),
        Mistake(
            "missing_log",
            "You use the targets' probabilities. The loss uses their logs.",
            normalised_by(lambda z: z.softmax(1)),
        ),
        Mistake(
            "double_softmax",
            "The softmax is applied twice. `log_softmax` and `cross_entropy` both expect raw logits.",
            normalised_by(lambda z: z.softmax(1).log_softmax(1)),
        ),
        Mistake(
            "no_max_shift",
            "Your formula is right, but `exp` overflows on large logits. Use `F.cross_entropy` or `F.log_softmax`.",
            normalised_by(lambda z: z - z.exp().sum(1, keepdim=True).log()),
            harmless=True,
        ),
        Mistake(
            "scored_with_w_in",
            "You score the words with W_in, the matrix that the contexts came from. Scoring is W_out's job.",
            lambda contexts, targets, W_in, W_out: padded(contexts, targets, W_in, W_in),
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
    mean_loss = -log_probs.mean()
    return mean_loss.exp()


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
            slip=True,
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
            slip=True,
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
