"""Lesson 07."""

import math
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


def skipgram_pairs(tokens: list[str], window: int) -> list[tuple[str, str]]:
    return pairs(lambda i, j, w: 0 < abs(i - j) <= w, tokens, window)


def pairs(near: Function, tokens: list[str], window: int) -> list[tuple[str, str]]:
    return [(a, b) for i, a in enumerate(tokens) for j, b in enumerate(tokens) if near(i, j, window)]


def texts(draw: Draw, *sizes: tuple[str, int]) -> list[Case]:
    return [(draw.words(pattern), window) for pattern, window in sizes]


PAIRS = Exercise(
    skipgram_pairs,
    [
        Values("different words", 2, lambda d: texts(d, ("abc", 1), ("abcdef", 2), ("abc", 3), ("a", 1))),
        Values("words that repeat", 1.5, lambda d: texts(d, ("aba", 2), ("abcaba", 2))),
        unchanged(),
    ],
    [
        Mistake(
            "right_edge_short",
            "Your window is one word short on the right. A range stops before its end.",
            partial(pairs, lambda i, j, w: i != j and i - w <= j < i + w),
            slip=True,
        ),
        Mistake(
            "paired_with_itself",
            "Each word is paired with itself. Skip the centre's own position.",
            partial(pairs, lambda i, j, w: abs(i - j) <= w),
        ),
        Mistake(
            "one_side_only",
            "You look to one side only. A word predicts its neighbours on both.",
            partial(pairs, lambda i, j, w: 0 < j - i <= w),
            partial(pairs, lambda i, j, w: 0 < i - j <= w),
        ),
        Mistake(
            "removed_by_value",
            "A word next to another copy of itself gives no pair. Leave out the position, not the spelling.",
            lambda tokens, w: [(a, b) for a, b in skipgram_pairs(tokens, w) if a != b],
        ),
        Mistake(
            "dropped_repeats",
            "A pair that occurs twice is listed once. How often a pair occurs is just what the model learns.",
            lambda tokens, w: list(set(skipgram_pairs(tokens, w))),
        ),
        Mistake(
            "skipped_edges",
            "Words near the ends of the text are never a centre. They should be, with a shorter window.",
            lambda s, w: pairs(lambda i, j, w: 0 < abs(i - j) <= w <= i < len(s) - w, s, w),
        ),
        Mistake(
            "negative_start",
            "Near the start, i − window is negative, and Python counts that from the end. Stop it at 0.",
            lambda s, w: [(a, b) for i, a in enumerate(s) for b in s[i - w : i] + s[i + 1 : i + w + 1]],
            lambda s, w: [(a, s[j]) for i, a in enumerate(s) for j in range(i - w, i + w + 1) if i != j < len(s)],
        ),
    ],
    [
        "Loop over the centre's position i, and inside that over the neighbour's position j.",
        "j runs from max(0, i − window) to i + window, or to the last word. Skip j == i.",
    ],
    reading="any_order",
)


def sgns_loss(centres: Tensor, neighbours: Tensor, noise: Tensor, W_in: Tensor, W_out: Tensor) -> Tensor:
    centre_vectors, neighbour_vectors, noise_vectors = W_in[centres], W_out[neighbours], W_out[noise]
    real_scores = (neighbour_vectors * centre_vectors).sum(1)
    noise_scores = (noise_vectors * centre_vectors[:, None]).sum(2)
    real_terms, noise_terms = F.logsigmoid(real_scores), F.logsigmoid(-noise_scores)
    noise_totals = noise_terms.sum(1)
    losses = -(real_terms + noise_totals)
    return losses.mean()


def scored(loss: Function) -> Function:
    """A whole answer, from a loss of the (B,) real scores and the (B, k) noise scores."""

    def answer(centres: Tensor, neighbours: Tensor, noise: Tensor, W_in: Tensor, W_out: Tensor) -> Tensor:
        v = W_in[centres]
        return loss((W_out[neighbours] * v).sum(1), (W_out[noise] * v[:, None]).sum(2))

    return answer


def batches(draw: Draw) -> list[Case]:
    cases = []
    for B, k, V, D in [
        (2, 2, 4, 2),
        (3, 3, 3, 3),
        (4, 2, 7, 3),
        (1, 3, 4, 2),
        (3, 1, 4, 2),
        (2, 3, 5, 1),
        (2, 2, 1, 2),
    ]:
        ids = torch.tensor([draw.random.choices(range(V), k=k + 2) for _ in range(B)])
        cases.append((ids[:, 0], ids[:, 1], ids[:, 2:], draw.numbers(V, D), draw.numbers(V, D, scale=2)))
    *id_tensors, _, W_out = cases[0]
    return [*cases, (*id_tensors, draw.numbers(4, 2).abs() + 1, W_out)]  # long rows


def large_scores(draw: Draw) -> list[Case]:
    W_in, ids = draw.numbers(2, 2), (torch.tensor([0]), torch.tensor([0]), torch.tensor([[1]]))
    return [(*ids, W_in, draw.scoring(W_in[0], level)) for level in ([-900, 0], [0, 900])]


SGNS = Exercise(
    sgns_loss,
    [
        Values("the mean loss of a batch", 3.5, batches),
        Values("very large scores", 1, large_scores, core=False),
        returns("a float64 tensor of shape ()", 0.5),
        differentiable(),
        unchanged(),
    ],
    [
        Mistake(
            "roles_swapped",
            "A vector comes from the wrong matrix. The centre is looked up in W_in; the neighbour and the noise, "
            "in W_out.",
            lambda c, o, n, W_in, W_out: sgns_loss(c, o, n, W_out, W_in),
            lambda c, o, n, W_in, W_out: sgns_loss(o, c, n, W_in, W_out),
            lambda c, o, n, W_in, W_out: sgns_loss(c, o, n, W_in, W_in),
        ),
        Mistake(
            "negatives_sign",
            "You reward high scores for the noise too. The chance of 'noise' is σ(−s).",
            scored(lambda s, n: -(F.logsigmoid(s) + F.logsigmoid(n).sum(1)).mean()),
            scored(lambda s, n: -(F.logsigmoid(s) - F.logsigmoid(n).sum(1)).mean()),
            scored(lambda s, n: -(F.logsigmoid(s) - F.logsigmoid(-n).sum(1)).mean()),
            slip=True,
        ),
        Mistake(
            "target_sign",
            "You reward a low score for the real neighbour. Its term is −log σ(s), with one minus, outside.",
            scored(lambda s, n: (F.logsigmoid(s) - F.logsigmoid(-n).sum(1)).mean()),
            scored(lambda s, n: -(F.logsigmoid(-s) + F.logsigmoid(-n).sum(1)).mean()),
            slip=True,
        ),
        Mistake(
            "summed_before_sigmoid",
            "You add the noise scores up before the sigmoid. Each noise word is a question of its own.",
            scored(lambda s, n: -(F.logsigmoid(s) + F.logsigmoid(-n.sum(1))).mean()),
        ),
        Mistake(
            "mean_over_negatives",
            "You average over the k noise words. Add those, and average only over the batch.",
            scored(lambda s, n: -F.logsigmoid(s).mean() - F.logsigmoid(-n).mean()),
            slip=True,
        ),
        Mistake(
            "summed_losses",
            "You add the B losses up. Take their mean.",
            scored(lambda s, n: -F.logsigmoid(s).sum() - F.logsigmoid(-n).sum()),
            slip=True,
        ),
        Mistake(
            "missing_minus",
            "The sign is flipped. This is the log-likelihood, and the loss is minus that.",
            lambda *arguments: -sgns_loss(*arguments),
            slip=True,
        ),
        Mistake(
            "target_counted_k_times",
            "The neighbour's term is added to every noise term before the sum, so it counts k times.",
            scored(lambda s, n: -(F.logsigmoid(s)[:, None] + F.logsigmoid(-n)).sum(1).mean()),
        ),
        Mistake(
            "missing_log",
            "You add the probabilities up. The loss adds their logs: `F.logsigmoid`.",
            scored(lambda s, n: -(s.sigmoid() + (-n).sigmoid().sum(1)).mean()),
        ),
        Mistake(
            "log_of_sigmoid",
            "Your formula is right, but the sigmoid of a very wrong score rounds to 0. Use `F.logsigmoid`.",
            *(
                scored(lambda s, n, e=e: -((s.sigmoid() + e).log() + ((-n).sigmoid() + e).log().sum(1)).mean())
                for e in (0, 1e-7, 1e-8, 1e-9, 1e-10, 1e-12)
            ),
            harmless=True,
        ),
    ],
    [
        "Look everything up first. The shapes are (B, D), (B, D) and (B, k, D).",
        "A dot product for each row is a product, then a sum over the last axis.",
        "`v[:, None, :]` is (B, 1, D), which lines each centre up with its own k noise words.",
    ],
)


def shifted_pmi(pair_counts: Tensor, k: int) -> Tensor:
    row_totals, column_totals, total = pair_counts.sum(1), pair_counts.sum(0), pair_counts.sum()
    products = torch.outer(row_totals, column_totals)
    counts_by_chance = products / total
    ratios = pair_counts / counts_by_chance
    unshifted, shift = ratios.log(), math.log(k)
    return unshifted - shift


def pmi(n: Tensor) -> Tensor:
    return (n * n.sum() / torch.outer(n.sum(1), n.sum(0))).log()


def tables(draw: Draw) -> list[Case]:
    sizes = [(2, 2, 5), (3, 3, 1), (2, 3, 2), (4, 3, 15), (1, 1, 3)]
    cases = [((draw.numbers(rows, columns) ** 2 * 50).round(), k) for rows, columns, k in sizes]
    keep_to_themselves = torch.eye(4, dtype=torch.float64) * 90 + (draw.numbers(4, 4) ** 2 * 3).ceil()
    return [*cases, (keep_to_themselves, 1), (cases[2][0][:, :1], 2)]


PMI = Exercise(
    shifted_pmi,
    [
        Values("tables of positive counts", 3, tables),
        Values("a pair that never occurs", 1, lambda d: [(tables(d)[0][0].triu(), 2)], core=False),
        returns("a float64 tensor of the table's shape", 0.5),
        unchanged(),
    ],
    [
        Mistake(
            "wrong_shift",
            "Your PMI is right, and the shift is not. Subtract the log of k.",
            lambda n, k: pmi(n),
            lambda n, k: pmi(n) + math.log(k),
            lambda n, k: pmi(n) - k,
            slip=True,
        ),
        Mistake(
            "missing_total",
            "The total N is missing. There is one probability above the line and two below, so one N remains.",
            lambda n, k: shifted_pmi(n, k) - n.sum().log(),
            slip=True,
        ),
        Mistake(
            "wrong_margins",
            "The row and column totals are mixed up. Entry (w, c) needs row w's total and column c's.",
            lambda n, k: (n * n.sum() / torch.outer(n.sum(0), n.sum(1)) / k).log(),
            lambda n, k: (n * n.sum() / torch.outer(n.sum(1), n.sum(1)) / k).log(),
            lambda n, k: (n * n.sum() / (n.sum(1) * n.sum(0)) / k).log(),
        ),
        Mistake(
            "wrong_base",
            "You use logs to base 2. The sigmoid is built on e, so these are natural logs.",
            lambda n, k: shifted_pmi(n, k) / math.log(2),
            lambda n, k: pmi(n) / math.log(2) - math.log(k),
            slip=True,
        ),
        Mistake(
            "clipped_at_zero",
            "You cut negative values off. That is positive PMI, a cousin; here they stay, −inf included.",
            lambda n, k: shifted_pmi(n, k).clamp(min=0),
            lambda n, k: pmi(n).clamp(min=0) - math.log(k),
        ),
    ],
    [
        "You need three sums: of each row, of each column, and of the whole table.",
        "`torch.outer(row_totals, column_totals)` has the table's shape.",
    ],
)
