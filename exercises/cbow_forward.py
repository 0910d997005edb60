"""Lesson 02: the whole forward pass. Each mistake replaces one step, so pairs of mistakes come for free."""

import itertools
from functools import partial
from typing import Any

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


def cbow_forward(context_ids: Tensor, target_id: int, W_in: Tensor, W_out: Tensor) -> Tensor:
    rows = W_in[context_ids]
    h = rows.mean(0)
    logits = W_out @ h
    log_probabilities = logits.log_softmax(0)
    return -log_probabilities[target_id]


def forward(
    ids: Tensor,
    target: int,
    W_in: Tensor,
    W_out: Tensor,
    choose: Function = lambda ids, target: ids,
    table: Function = lambda W_in, W_out: W_in,
    pool: Function = lambda rows, ids, V: rows.mean(0),
    activate: Function = lambda h, W: h @ W.T,
    scorer: Function = lambda W_in, W_out: W_out,
    normalise: Function = lambda z: z.log_softmax(-1),
    pick: Function = lambda log_p, target, ids: log_p[..., target],
    sign: int = -1,
) -> Tensor:
    h = pool(table(W_in, W_out)[choose(ids, target)], ids, len(W_in))
    log_p = normalise(activate(h, scorer(W_in, W_out)))
    return sign * pick(log_p, target, ids).mean()  # the mean matters only where nothing was pooled


def distinct_words(draw: Draw) -> list[Case]:
    sizes = [
        ("abc", 3, 3),
        ("abc", 4, 2),
        ("abcd", 4, 3),
        ("abcde", 5, 5),
        ("abcdef", 8, 3),
        ("abcdefg", 9, 4),
    ]
    return [draw.example(*size) for size in sizes]


def repeated_words(draw: Draw) -> list[Case]:
    return [draw.example(*size) for size in [("aabc", 3, 2), ("abab", 3, 3), ("abcabdc", 7, 4)]]


def sizes_of_one(draw: Draw) -> list[Case]:
    return [draw.example(*size) for size in [("ab", 3, 2), ("abc", 3, 1), ("aaa", 1, 2), ("aa", 1, 1)]]


def extreme_logits(draw: Draw) -> list[Case]:
    """The target's logit stands first. Each row breaks another unstable way of writing the softmax."""
    levels = [(1000, 1000, 1000), (-1000, -1000, -1000), (-400, 400, 0), (-360, 360, 0), (-25, 25, 0)]
    levels += [(-1500, 1500, -1500), (1500, -1500, -1500)]
    cases = []
    for level in levels:
        ids, target, W_in, _ = draw.example("abc", 3, 3)
        W_in[:, 0] = W_in[:, 0].abs()  # so that h is not near 0
        cases.append((ids, target, W_in, draw.scoring(W_in[ids].mean(0), level).roll(target, 0)))
    return cases


def plain_softmax(z: Tensor) -> Tensor:
    return z.exp() / z.exp().sum(-1, keepdim=True)


def shifted_by(shift: Function) -> Function:
    return lambda z: z - shift(z) - (z - shift(z)).exp().sum(-1, keepdim=True).log()


def with_epsilons(sizes: list[float], softmax: Function = lambda z: z.softmax(-1)) -> list[Function]:
    added: list[Function] = [lambda z, e=e: (softmax(z) + e).log() for e in sizes]
    return added + [lambda z, e=e: softmax(z).clamp(min=e).log() for e in sizes]


STEP_1, STEP_2 = "Step 1: average the context", "Step 2: score every word"
STEP_3, STEP_4 = "Step 3: from scores to probabilities", "Step 4: the loss"
ACTIVATIONS = (torch.relu, torch.tanh, torch.sigmoid)
USUAL_EPSILONS = [10.0**-n for n in (6, 7, 8, 9, 10, 12, 15)]
OTHER_EPSILONS = [
    *(10.0**-n for n in (2, 3, 4, 5, 11, 13, 14, 16, 17, 18, 19, 20, 24, 25, 30, 32, 40, 45, 50, 100, 300)),
    *(limit for kind in (torch.float32, torch.float64) for limit in (torch.finfo(kind).eps, torch.finfo(kind).tiny)),
]

# Each mistake: the step that it replaces, the heading that explains it, the advice, and its forms.
STEPS: dict[str, tuple[str, str, str, list]] = {
    "dropped_repeats": (
        "choose",
        STEP_1,
        "A word that stands twice in the context counts only once in your loss. It should count twice.",
        [lambda ids, target: ids.unique(), lambda ids, target: ids.unique_consecutive()],
    ),
    "one_context_word": (
        "choose",
        STEP_1,
        "Your losses depend on one context word alone. CBOW averages all M of them.",
        [lambda ids, t: ids[:1], lambda ids, t: ids[-1:], lambda ids, t: ids[[len(ids) // 2]]],
    ),
    "looked_up_in_w_out": (
        "table",
        STEP_1,
        "You take the context's vectors from W_out. Context words are looked up in W_in.",
        [lambda W_in, W_out: W_out],
    ),
    "summed_context": (
        "pool",
        STEP_1,
        "Your losses match a model that adds the context vectors up. CBOW takes their mean.",
        [lambda rows, ids, V: rows.sum(0)],
    ),
    "wrong_divisor": (
        "pool",
        STEP_1,
        "You add the right vectors, and divide by the wrong number. It is M, the number of context words.",
        [
            lambda rows, ids, V: rows.sum(0) / rows.shape[1],
            lambda rows, ids, V: rows.sum(0) / V,
            lambda rows, ids, V: rows.sum(0) / (len(ids) - 1),
            lambda rows, ids, V: rows.sum(0) / (len(ids) + 1),
            lambda rows, ids, V: rows.sum(0) / (2 * len(ids)),
            lambda rows, ids, V: rows.sum(0) / 2,
        ],
    ),
    "wrong_axis": (
        "pool",
        STEP_1,
        "You average within each context vector. The rows form an (M, D) block, and it is the M that should go.",
        [lambda rows, ids, V: rows.mean(1)],
    ),
    "averaged_losses": (
        "pool",
        STEP_1,
        "You compute a loss for each context word, and average those. CBOW averages the vectors first, "
        "and makes one prediction.",
        [lambda rows, ids, V: rows],
    ),
    "added_nonlinearity": (
        "activate",
        STEP_2,
        "There is an activation function in your model. CBOW has none: the logits are plain dot products with h.",
        [lambda h, W, f=f: f(h) @ W.T for f in ACTIVATIONS],
    ),
    "scored_with_w_in": (
        "scorer",
        STEP_2,
        "You score the words with W_in, the matrix that the context came from. Scoring is W_out's job.",
        [lambda W_in, W_out: W_in],
    ),
    "transposed_w_out": (
        "scorer",
        STEP_2,
        "You pair h with the columns of W_out. Here W_out is (V, D), so a word's vector is a row.",
        [lambda W_in, W_out: W_out.T],
    ),
    "raw_logit": (
        "normalise",
        STEP_3,
        "You use the target's raw score. It means nothing until the log-softmax compares it with all the others.",
        [lambda z: z],
    ),
    "missing_log": (
        "normalise",
        STEP_4,
        "You use the target's probability. The loss uses the log of that probability.",
        [lambda z: z.softmax(-1)],
    ),
    "double_softmax": (
        "normalise",
        STEP_3,
        "The softmax is applied twice. `log_softmax` and `cross_entropy` both expect raw logits.",
        [lambda z: z.softmax(-1).log_softmax(-1)],
    ),
    "wrong_softmax_axis": (
        "normalise",
        STEP_3,
        "Your loss is always 0, as when a softmax runs along an axis of length 1. Run it along the V words.",
        [torch.zeros_like],
    ),
    "no_max_shift": (
        "normalise",
        STEP_3,
        "Your formula is right, but `exp` overflows, or gives 0 for every word. Subtract the largest logit first.",
        [lambda z: plain_softmax(z).log(), shifted_by(lambda z: 0)],
    ),
    "log_of_softmax": (
        "normalise",
        STEP_3,
        "You form the probability, and then take its log. A tiny probability rounds to 0, and the loss becomes "
        "infinite. A log-softmax never forms it.",
        [lambda z: z.softmax(-1).log()],
    ),
    "epsilon_in_log": (
        "normalise",
        STEP_3,
        "A small number inside the log caps your loss, so a very bad guess costs too little. "
        "A log-softmax needs no such guard.",
        with_epsilons(USUAL_EPSILONS)[: len(USUAL_EPSILONS)],
    ),
    "wrong_index": (
        "pick",
        STEP_4,
        "The log-probabilities are right, and you take the wrong ones. The loss uses the one at target_id.",
        [
            lambda log_p, target, ids: log_p[..., 0],
            lambda log_p, target, ids: log_p[..., -1],
            lambda log_p, target, ids: log_p[..., target - 1],
            lambda log_p, target, ids: log_p[..., target + 1],
            lambda log_p, target, ids: log_p[..., ids[0]],
            lambda log_p, target, ids: log_p.amax(-1),
        ],
    ),
    "missing_minus": (
        "sign",
        STEP_4,
        "The sign is flipped. The log-probability is at most 0, and the loss is minus that.",
        [1],
    ),
}

# Forms that are named only when they come alone, which keeps the key small.
RARER: dict[str, list[Any]] = {
    "dropped_repeats": [{"choose": lambda ids, t: ids.unique(), "pool": lambda rows, ids, V: rows.sum(0) / len(ids)}],
    "one_context_word": [
        {"pool": lambda rows, ids, V: rows[0] / len(ids)},
        {"pool": lambda rows, ids, V: rows[-1] / len(ids)},
        {"pool": lambda rows, ids, V: rows[1]},
    ],
    "wrong_divisor": [
        {"pool": lambda rows, ids, V, n=n: rows.sum(0) / n(rows, ids)}
        for n in (
            lambda rows, ids: 3,
            lambda rows, ids: 4,
            lambda rows, ids: rows.numel(),
            lambda rows, ids: len(ids.unique()),
            lambda rows, ids: len(ids) ** 2,
            lambda rows, ids: len(ids) ** 0.5,
            lambda rows, ids: len(ids) / 2,
            lambda rows, ids: 2 * len(ids) + 1,
            lambda rows, ids: max(len(ids) - 1, 1),
        )
    ],
    "wrong_axis": [{"pool": lambda rows, ids, V: rows.mean().expand(rows.shape[1])}],
    "added_nonlinearity": [
        *({"activate": lambda h, W, f=f: f(h) @ W.T} for f in (F.gelu, F.leaky_relu, F.silu, F.elu, F.softplus)),
        *({"activate": lambda h, W, f=f: f(h @ W.T)} for f in ACTIVATIONS),
        *({"table": lambda W_in, W_out, f=f: f(W_in)} for f in ACTIVATIONS),
    ],
    "missing_log": [{"normalise": lambda z: z.softmax(-1) - 1}, {"normalise": plain_softmax}],
    "no_max_shift": [{"normalise": shifted_by(torch.mean)}, {"normalise": shifted_by(torch.min)}],
    "epsilon_in_log": [{"normalise": form} for form in with_epsilons(USUAL_EPSILONS + OTHER_EPSILONS)],
    "wrong_index": [
        {"pick": lambda log_p, target, ids: log_p[1]},
        {"pick": lambda log_p, target, ids: log_p[(target + 1) % len(log_p)]},
        {"pick": lambda log_p, target, ids: log_p[min(target + 1, len(log_p) - 1)]},
        {"pick": lambda log_p, target, ids: log_p[-target]},
        {"pick": lambda log_p, target, ids: log_p[ids[-1]]},
        {"pick": lambda log_p, target, ids: log_p[ids]},
        {"pick": lambda log_p, target, ids: log_p[ids].sum()},
        {"pick": lambda log_p, target, ids: log_p.min()},
        {"pick": lambda log_p, target, ids: log_p.mean()},
        {"pick": lambda log_p, target, ids: log_p.sum()},
    ],
}


def shifted_by_target(ids: Tensor, target: int, W_in: Tensor, W_out: Tensor) -> Tensor:
    return forward(ids, target, W_in, W_out, normalise=shifted_by(lambda z: z[target]))


def replacing(steps: dict[str, Any]) -> Function:
    return partial(forward, **steps)


MISTAKES = [
    Mistake(
        name,
        advice,
        *(replacing({step: form}) for form in forms),
        *map(replacing, RARER.get(name, [])),
        *([shifted_by_target] if name == "no_max_shift" else []),
        harmless=name in ("no_max_shift", "log_of_softmax", "epsilon_in_log"),
        slip=name in ("summed_context", "wrong_divisor", "missing_minus"),
        section=section,
    )
    for name, (step, section, advice, forms) in STEPS.items()
]

PAIRS = [
    ((a, b), replacing({STEPS[a][0]: first, STEPS[b][0]: second}))
    for a, b in itertools.combinations(STEPS, 2)
    if STEPS[a][0] != STEPS[b][0]
    for first, second in itertools.product(STEPS[a][3], STEPS[b][3])
] + [
    (("no_max_shift", "epsilon_in_log"), replacing({"normalise": form}))
    for form in with_epsilons(USUAL_EPSILONS, plain_softmax)
]

FORWARD = Exercise(
    cbow_forward,
    [
        Values("ordinary contexts", 2, distinct_words),
        Values("a word that repeats, and the target in its own context", 2, repeated_words),
        Values("M, D or V of 1", 1, sizes_of_one, core=False),
        Values("very large and very small logits", 1, extreme_logits, core=False),
        returns("a float64 tensor of shape ()"),
        differentiable(),
        unchanged(),
    ],
    MISTAKES,
    [
        "You have written three of the four steps already. Call them in order.",
        "After the log-softmax you hold V log-probabilities, and the loss needs just one.",
        "Index with target_id, and mind the sign. Indexing already gives a 0-d tensor: no `.item()`.",
    ],
    combinations=PAIRS,
)
