"""Lesson 06."""

import operator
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


def huffman_codes(counts: list[int]) -> list[str]:
    return merge(counts)


def merge(counts: list[int], weigh: Function = operator.add, largest: bool = False, resort: bool = True) -> list[str]:
    codes = [""] * len(counts)
    groups = sorted(((count, [word]) for word, count in enumerate(counts)), reverse=largest)
    while len(groups) > 1:
        (a, left), (b, right), *groups = groups
        for bit, words in (("0", left), ("1", right)):
            for word in words:
                codes[word] = bit + codes[word]
        groups.append((weigh(a, b), left + right))
        if resort:
            groups.sort(reverse=largest)
    return codes


def untied(draw: Draw) -> list[Case]:
    """Each list is jittered and shuffled, but keeps the shape of its tree."""
    shapes = [[5, 2, 1], [9, 4, 2, 1], [13, 11, 10, 8], [40, 17, 13, 9, 7, 5, 1]]
    counts = [[10 * count + draw.random.randrange(3) for count in shape] for shape in shapes]
    for one in counts:
        while one in (sorted(one), sorted(one, reverse=True)):
            draw.random.shuffle(one)
    # Neither end of these is the smallest, and a merged group has to go between the others.
    fixed = [[70, 12, 30, 21, 45, 100], [50, 23, 7, 11, 90, 37, 62, 16], [1, 12, 30, 21, 45, 100]]
    return [(one,) for one in [*counts, *fixed]]


def tied(draw: Draw) -> list[Case]:
    unit = draw.random.randrange(1, 9)
    scaled = [[unit * n for n in shape] for shape in ([1, 1], [1, 2, 1], [1, 1, 1, 1], [2, 1, 4, 2, 1])]
    fixed = [[3, 1, 2, 1], [1, 1, 1]]  # these tie even if a count is off by one
    fixed += [[1] * 7, [2, 2, 2, 3, 3], [3, 3, 2, 1], [3, 1, 2, 21]]  # counts that are also ids
    return [(counts,) for counts in [*scaled, *fixed]]


HUFFMAN = Exercise(
    huffman_codes,
    [
        Values("a shortest prefix code", 4, untied),
        Values("counts that tie", 1.5, tied, core=False),
        unchanged(),
    ],
    [
        Mistake(
            "codes_reversed",
            "Your codes have the right lengths, but read from the leaf up. The last merge is the root, "
            "so each new bit goes in front.",
            lambda counts: [code[::-1] for code in merge(counts)],
            slip=True,
        ),
        Mistake(
            "merged_largest",
            "You merge the two largest groups, which buries the frequent words. Merge the two smallest.",
            partial(merge, largest=True),
        ),
        Mistake(
            "not_resorted",
            "A merged group goes to the back of the queue. It should take its place by its count.",
            partial(merge, resort=False),
        ),
        Mistake(
            "wrong_merged_count",
            "A merged group should count as much as its two parts together.",
            partial(merge, weigh=max),
        ),
        Mistake(
            "lost_word_order",
            "The codes come in order of count. Code i should belong to counts[i].",
            lambda counts: merge(sorted(counts)),
            lambda counts: merge(sorted(counts, reverse=True)),
        ),
    ],
    [
        "You need no tree. Keep a list of groups, each a pair: its total count, and the ids of its words. "
        "If you do build a tree, put a serial number after each count: on a tie, Python compares what comes next.",
        "Sort the groups, take off the first two, and put back one that joins them. Repeat until one is left.",
        'At each merge, every word of one group gets "0" in front of its code, and every word of the other "1".',
    ],
    reading="prefix_code",
)


def hierarchical_loss(h: Tensor, path: Tensor, bits: Tensor, W_node: Tensor) -> Tensor:
    scores = W_node[path] @ h
    signs = 1 - 2 * bits
    signed_scores = signs * scores
    log_probabilities = F.logsigmoid(signed_scores)
    return -log_probabilities.sum()


def scored(loss: Function) -> Function:
    """A whole answer, from a loss of the path's scores and its bits."""
    return lambda h, path, bits, W: loss(W[path] @ h, bits)


def walks(draw: Draw) -> list[Case]:
    sizes = [("01", 2, 2), ("110", 3, 3), ("0", 1, 2), ("1", 3, 2), ("0010", 6, 3), ("10", 4, 1)]
    cases = [
        (
            draw.numbers(D),
            draw.ids("abcd"[: len(code)], N),
            torch.tensor(list(map(int, code))),
            draw.numbers(N, D),
        )
        for code, N, D in sizes
    ]
    _, path, bits, W_node = cases[0]
    return [*cases, (draw.numbers(2).abs() + 2, path, bits, W_node)]  # a long h


def large_scores(draw: Draw) -> list[Case]:
    h = draw.numbers(2)
    levels = ([-900, 0], [0, 900], [900, -900])
    return [(h, torch.tensor([0, 1]), torch.tensor([0, 1]), draw.scoring(h, level)) for level in levels]


EPSILONS = (0, 1e-7, 1e-8, 1e-9, 1e-10, 1e-12)

LOSS = Exercise(
    hierarchical_loss,
    [
        Values("ordinary paths", 3.5, walks),
        Values("very large scores", 1, large_scores, core=False),
        returns("a float64 tensor of shape ()", 0.5),
        differentiable(),
        unchanged(),
    ],
    [
        Mistake(
            "branch_sign_flipped",
            "Your branches are swapped. Here bit 0 has probability σ(s), and bit 1 has σ(−s).",
            scored(lambda s, bits: -F.logsigmoid((2 * bits - 1) * s).sum()),
            slip=True,
        ),
        Mistake(
            "bits_not_signs",
            "The bits do not turn into signs. Bit 0 should multiply the score by +1, and bit 1 by −1.",
            scored(lambda s, bits: -F.logsigmoid(s).sum()),
            scored(lambda s, bits: -F.logsigmoid(bits * s).sum()),
            scored(lambda s, bits: -F.logsigmoid(-bits * s).sum()),
            scored(lambda s, bits: -F.logsigmoid((1 - bits) * s).sum()),
        ),
        Mistake(
            "mean_over_path",
            "You average along the path. The probabilities multiply, so their logs add.",
            scored(lambda s, bits: -F.logsigmoid((1 - 2 * bits) * s).mean()),
            slip=True,
        ),
        Mistake(
            "summed_before_sigmoid",
            "You add the scores up and make one decision. Each node makes its own.",
            scored(lambda s, bits: -F.logsigmoid(((1 - 2 * bits) * s).sum())),
        ),
        Mistake(
            "missing_minus",
            "The sign is flipped. This is the log-probability, and the loss is minus that.",
            scored(lambda s, bits: F.logsigmoid((1 - 2 * bits) * s).sum()),
            slip=True,
        ),
        Mistake(
            "missing_log",
            "You use the probabilities themselves. The loss adds their logs: `F.logsigmoid`.",
            scored(lambda s, bits: -((1 - 2 * bits) * s).sigmoid().sum()),
            scored(lambda s, bits: -((1 - 2 * bits) * s).sigmoid().prod()),
        ),
        Mistake(
            "log_of_sigmoid",
            "Your formula is right, but a very unlikely turn rounds to 0 before the log sees it. Use `F.logsigmoid`.",
            *(scored(lambda s, bits, e=e: -(((1 - 2 * bits) * s).sigmoid() + e).log().sum()) for e in EPSILONS),
            harmless=True,
        ),
    ],
    [
        "Score the nodes on the path, and no others: `W_node[path]` is (L, D).",
        "Find a formula in `bits` that gives +1 for 0, and −1 for 1.",
    ],
)
