"""Lesson 08."""

from collections.abc import Callable, Sequence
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
    Probe,
    Values,
    differentiable,
    returns,
    unchanged,
)


def ranked(scores: Tensor, without: Sequence[int] = ()) -> list[int]:
    return [word for word in scores.argsort(descending=True).tolist() if word not in without]


def apart(scores: Tensor) -> bool:
    """No case has a tie, so every way of breaking ties is right."""
    return bool(scores.sort().values.diff().min() > 1e-3)


def uneven(draw: Draw, V: int, D: int) -> Tensor:
    """Rows of very different lengths, so that the cosine and the dot product disagree."""
    return draw.numbers(V, D) * torch.tensor(draw.random.choices((1, 3, 9), k=V))[:, None]


def telling(make: Callable[[], Case], scores: Function, answer: Function, wrong: Sequence[Function]) -> list[Case]:
    """A case for each wrong form. An id can be right by luck, so draw until it is not."""
    cases = []
    for form in wrong:
        case = make()
        while not apart(scores(*case)) or form(*case) == answer(*case):
            case = make()
        cases.append(case)
    return cases


def cosines(word_id: int, W: Tensor, k: int) -> Tensor:
    return F.normalize(W) @ F.normalize(W)[word_id]


def nearest_words(word_id: int, W: Tensor, k: int) -> list[int]:
    unit_vectors = F.normalize(W)
    query = unit_vectors[word_id]
    all_cosines = unit_vectors @ query
    other_cosines = all_cosines.index_fill(0, torch.tensor(word_id), -torch.inf)
    return other_cosines.topk(k).indices.tolist()


def with_ties(choose: Function) -> list[Function]:
    """A form for each way in which a sort may break a tie."""
    return [
        lambda i, W, k, tilt=tilt: choose(ranked(cosines(i, W, k) + tilt * torch.arange(len(W))), i, k)
        for tilt in (1e-9, -1e-9)
    ]


NEAREST_MISTAKES = [
    Mistake(
        "not_normalised",
        "You rank by the dot product, which favours long vectors. Scale every row to length 1 first.",
        lambda i, W, k: ranked(W @ W[i], [i])[:k],
        lambda i, W, k: ranked(W @ W[i])[1 : k + 1],
    ),
    Mistake(
        "query_not_excluded",
        "The word comes out as its own nearest neighbour. Leave it out, and still return k words.",
        *with_ties(lambda order, i, k: order[:k]),
        *with_ties(lambda order, i, k: order[1:k]),
        *with_ties(lambda order, i, k: [word for word in order[:k] if word != i]),
        lambda i, W, k: nearest_words(i, W, k)[: k - 1],
    ),
    Mistake(
        "wrong_order",
        "Your list starts from the wrong end. The highest cosine comes first.",
        lambda i, W, k: ranked(-cosines(i, W, k), [i])[:k],
        lambda i, W, k: nearest_words(i, W, k)[::-1],
        slip=True,
    ),
    Mistake(
        "wrong_axis",
        "You normalise the columns. A word is a row, so it is each row that should have length 1.",
        lambda i, W, k: ranked(F.normalize(W, dim=0) @ F.normalize(W, dim=0)[i], [i])[:k],
    ),
    Mistake(
        "euclidean_distance",
        "You rank by distance, which depends on the vectors' lengths. Rank by the cosine.",
        lambda i, W, k: ranked(-(W - W[i]).norm(dim=1), [i])[:k],
    ),
]


def neighbourhoods(draw: Draw) -> list[Case]:
    def make(V: int, D: int, k: int) -> Case:
        return draw.random.randrange(V), uneven(draw, V, D), k

    dot, itself, order, axis, distance = (mistake.forms for mistake in NEAREST_MISTAKES)
    wrong = [*dot, itself[0], itself[2], *order, *axis, *distance]
    sizes = [(4, 2, 1), (4, 4, 3), (8, 3, 5)]
    cases = telling(partial(make, 5, 2, 3), cosines, nearest_words, wrong)
    return cases + [telling(partial(make, *size), cosines, nearest_words, wrong[2:3])[0] for size in sizes]


def twins(draw: Draw) -> list[Case]:
    """Words 0 and 2 point the same way. However that tie is broken, one of them does not come first in its own list."""
    W = torch.tensor([[3, 4], [1, 0], [6, 8], [-1, 2]], dtype=torch.float64)
    return [(0, W, 1), (2, W, 1)]


NEAREST = Exercise(
    nearest_words,
    [
        Values("the k nearest words, in order", 3, neighbourhoods),
        Values("another word with the very same direction", 0.5, twins, core=False),
        unchanged(),
    ],
    [
        *NEAREST_MISTAKES,
        Mistake(
            "excluded_with_zero",
            'A score of 0 does not rule a word out, since a cosine can be negative. Use `float("-inf")`.',
            lambda i, W, k: ranked(cosines(i, W, k).index_fill(0, torch.tensor(i), 0))[:k],
        ),
        Mistake(
            "dropped_the_first",
            "You drop the best match, and trust it to be the word itself. Another word can tie with it, "
            "and then the word stays in its own list. Rule it out by its id.",
            *with_ties(lambda order, i, k: order[1 : k + 1]),
            harmless=True,
        ),
    ],
    [
        "Once every row has length 1, one matrix product gives all V cosines.",
        "`F.normalize(W, dim=1)` scales the rows, and `scores.topk(k).indices` finds the best k.",
        'To rule a word out, set its score to `float("-inf")`. A score of 0 could still win.',
    ],
)


def offsets(a: int, b: int, c: int, W: Tensor, axis: int = 1) -> Tensor:
    U = F.normalize(W, dim=axis)
    return U @ (U[b] - U[a] + U[c])


def solve_analogy(a: int, b: int, c: int, W: Tensor) -> int:
    unit_vectors = F.normalize(W)
    query = unit_vectors[b] - unit_vectors[a] + unit_vectors[c]
    all_scores = unit_vectors @ query
    other_scores = all_scores.index_fill(0, torch.tensor([a, b, c]), -torch.inf)
    return int(other_scores.argmax())


ANALOGY_MISTAKES = [
    Mistake(
        "direction_reversed",
        "Your step points the wrong way. The step from a to b is b − a, and it is added to c.",
        lambda a, b, c, W: ranked(offsets(b, a, c, W), [a, b, c])[0],
        lambda a, b, c, W: ranked(offsets(c, b, a, W), [a, b, c])[0],
        slip=True,
    ),
    Mistake(
        "query_not_excluded",
        "One of the three given words can come out as the answer. Rule out a, b and c.",
        lambda a, b, c, W: ranked(offsets(a, b, c, W))[0],
        lambda a, b, c, W: ranked(offsets(a, b, c, W), [c])[0],
    ),
    Mistake(
        "not_normalised",
        "A long vector outweighs the others. Scale every row to length 1 before the arithmetic and the search.",
        lambda a, b, c, W: ranked(W @ (W[b] - W[a] + W[c]), [a, b, c])[0],
        lambda a, b, c, W: ranked(F.normalize(W) @ (W[b] - W[a] + W[c]), [a, b, c])[0],
    ),
]


def squashed(a: int, b: int, c: int, W: Tensor) -> int:
    """An answer with a sigmoid too many, which seldom changes the best word."""
    unit = F.normalize(W)
    return ranked(unit.sigmoid() @ (unit[b] - unit[a] + unit[c]), [a, b, c])[0]


def analogies(draw: Draw) -> list[Case]:
    def make(V: int, D: int) -> Case:
        return *draw.ids("abc", V).tolist(), uneven(draw, V, D)

    wrong = [form for mistake in ANALOGY_MISTAKES for form in mistake.forms]
    sizes = [(6, 2), (9, 3), (6, 6)]
    cases = [case for size in sizes for case in telling(partial(make, *size), offsets, solve_analogy, wrong)]
    return cases + telling(partial(make, 12, 3), offsets, solve_analogy, [squashed])


ANALOGY = Exercise(
    solve_analogy,
    [Values("the word that completes the analogy", 3.5, analogies), unchanged()],
    [
        *ANALOGY_MISTAKES,
        Mistake(
            "wrong_order",
            "You return the worst match. The best one has the highest score.",
            lambda a, b, c, W: ranked(-offsets(a, b, c, W), [a, b, c])[0],
            slip=True,
        ),
        Mistake(
            "wrong_axis",
            "You normalise the columns. A word is a row, so it is each row that should have length 1.",
            lambda a, b, c, W: ranked(offsets(a, b, c, W, axis=0), [a, b, c])[0],
        ),
    ],
    [
        "Normalise the rows once, and use only that matrix.",
        "It is nearest_words again, with b − a + c as the query, and three words to rule out.",
    ],
)


def tied_loss(context_ids: Tensor, target_id: int, E: Tensor, encoder: Callable[[Tensor], Tensor]) -> Tensor:
    rows = E[context_ids]
    h = encoder(rows)
    logits = E @ h
    log_probabilities = logits.log_softmax(0)
    return -log_probabilities[target_id]


def sandwiches(draw: Draw) -> list[Case]:
    sizes = [("abc", 3, 2), ("abcd", 4, 4), ("abacb", 6, 3), ("ab", 3, 2), ("abc", 3, 1), ("aa", 1, 2)]
    return [(*draw.example(*size)[:3], Probe("blend", draw.numbers(size[2], size[2]))) for size in sizes]


def large_logits(draw: Draw) -> list[Case]:
    E, blend = (
        (draw.numbers(1, 2).abs() + 0.5) * torch.tensor([[900], [-900]]),
        torch.eye(2, dtype=torch.float64),
    )
    return [(torch.tensor([0]), 1, E, Probe("blend", blend))]


TIED = Exercise(
    tied_loss,
    [
        Values("the loss", 3, sandwiches),
        Values("very large logits", 0.5, large_logits, core=False),
        returns("a float64 tensor of shape ()", 0.5),
        differentiable(),
        unchanged(),
    ],
    [
        Mistake(
            "encoder_skipped",
            "You average the rows yourself. Pass all M of them to `encoder`, and let it decide how to combine them.",
            lambda ids, t, E, f: tied_loss(ids, t, E, lambda rows: rows.mean(0)),
            lambda ids, t, E, f: tied_loss(ids, t, E, lambda rows: f(rows.mean(0, keepdim=True))),
        ),
        Mistake(
            "transposed_e",
            "You pair h with the columns of E. A word's vector is a row, at both ends.",
            lambda ids, t, E, f: -(f(E[ids]) @ E).log_softmax(0)[t],
        ),
        Mistake(
            "raw_logit",
            "You use the target's raw score. Pass the scores through a log-softmax first.",
            lambda ids, t, E, f: -E[t] @ f(E[ids]),
        ),
        Mistake(
            "missing_minus",
            "The sign is flipped. The loss is minus the log-probability.",
            lambda *arguments: -tied_loss(*arguments),
            slip=True,
        ),
        Mistake(
            "log_of_softmax",
            "Your formula is right, but it overflows on large logits. Use `F.log_softmax`.",
            lambda ids, t, E, f: -(E @ f(E[ids])).softmax(0).log()[t],
            harmless=True,
        ),
        Mistake(
            "epsilon_in_log",
            "A small number inside the log caps your loss. `F.log_softmax` needs no such guard.",
            *(lambda ids, t, E, f, n=n: -((E @ f(E[ids])).softmax(0) + 10.0**-n).log()[t] for n in (7, 8, 9, 10, 12)),
            harmless=True,
        ),
        Mistake(
            "missing_log",
            "You use the target's probability. The loss uses the log of that probability.",
            lambda ids, t, E, f: -(E @ f(E[ids])).softmax(0)[t],
        ),
        Mistake(
            "double_softmax",
            "The softmax is applied twice. `log_softmax` and `cross_entropy` both expect raw logits.",
            lambda ids, t, E, f: -(E @ f(E[ids])).softmax(0).log_softmax(0)[t],
        ),
    ],
    [
        "It is CBOW's forward pass with two changes: what makes h, and which matrix scores it.",
        "E appears twice: once indexed, and once multiplied.",
    ],
)
