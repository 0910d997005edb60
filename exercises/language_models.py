"""Lesson 10."""

import math
from functools import partial

import torch.nn.functional as F
from torch import Tensor

from grader.authoring import Case, Draw, Exercise, Function, Mistake, Values, differentiable, returns, unchanged


def subword_vector(word: str, n: int, piece_ids: dict[str, int], W_piece: Tensor) -> Tensor:
    marked = f"<{word}>"
    pieces = [marked[start : start + n] for start in range(len(marked) - n + 1)]
    ids = [piece_ids[piece] for piece in pieces if piece in piece_ids]
    return W_piece[ids].sum(0) / max(1, len(ids))


def runs(marked: str, n: int) -> list[str]:
    return [marked[start : start + n] for start in range(len(marked) - n + 1)]


def assembled(
    word: str,
    n: int,
    piece_ids: dict[str, int],
    W_piece: Tensor,
    cut: Function = lambda word, n: runs(f"<{word}>", n),
    count: Function = lambda known, pieces: max(1, len(known)),
) -> Tensor:
    pieces = cut(word, n)
    known = [piece_ids[piece] for piece in pieces if piece in piece_ids]
    return W_piece[known].sum(0) / count(known, pieces)


def spelt(draw: Draw, word: str, n: int, seen: str, D: int) -> Case:
    """The table has the pieces of the `seen` words."""
    pieces = sorted({piece for other in seen.split() for piece in runs(f"<{other}>", n)})
    draw.random.shuffle(pieces)
    return word, n, {piece: i for i, piece in enumerate(pieces)}, draw.numbers(len(pieces), D)


def words(draw: Draw) -> list[Case]:
    sizes = [("cat", 3, "cat", 2), ("cats", 3, "cat hats", 2), ("reran", 3, "red ran", 3), ("banana", 3, "banana", 2)]
    sizes += [
        ("walked", 4, "walk talked", 3),
        ("on", 2, "no one", 1),
        ("tea", 3, "ten", 2),
        ("tomatoes", 6, "atoes", 2),
        ("a", 3, "a", 2),
        ("to", 2, "to", 4),
    ]
    cases = [spelt(draw, *size) for size in sizes]
    *spelling, W_piece = cases[0]
    return [*cases, (*spelling, W_piece.abs() + 1)]  # long rows


def unknown_words(draw: Draw) -> list[Case]:
    sizes = [("dog", 3, "cat", 2), ("a", 4, "cat", 3), ("a", 3, "cat", 2), ("at", 3, "a", 2)]
    return [spelt(draw, *size) for size in sizes]


SUBWORDS = Exercise(
    subword_vector,
    [
        Values("the mean of the known pieces", 3, words),
        Values("no known piece", 0.5, unknown_words, core=False),
        returns("a float64 tensor of shape (D,)", 0.25),
        unchanged(0.25),
    ],
    [
        Mistake(
            "no_end_marks",
            "Your pieces lack the marks < and >, so the start and the end of a word look like its middle.",
            partial(assembled, cut=runs),
        ),
        Mistake(
            "last_piece_lost",
            "The piece that ends in > is missing. A string of L letters has L − n + 1 pieces.",
            partial(assembled, cut=lambda word, n: runs(f"<{word}>", n)[:-1]),
            slip=True,
        ),
        Mistake(
            "pieces_do_not_overlap",
            "You cut the word into blocks. A piece starts at every letter, so neighbouring pieces overlap.",
            partial(assembled, cut=lambda word, n: runs(f"<{word}>", n)[::n]),
        ),
        Mistake(
            "lost_repeats",
            "A piece that occurs twice in the word counts once. Keep the pieces in a list, and not in a set.",
            partial(assembled, cut=lambda word, n: set(runs(f"<{word}>", n))),
            slip=True,
        ),
        Mistake(
            "unknown_in_the_count",
            "You skip the unknown pieces, but still count them when you divide.",
            partial(assembled, count=lambda known, pieces: max(1, len(pieces))),
            slip=True,
        ),
        Mistake(
            "summed_pieces",
            "You add the pieces up, so a long word gets a long vector. Take their mean.",
            partial(assembled, count=lambda known, pieces: 1),
        ),
        Mistake(
            "mean_of_nothing",
            "With no known piece, you take the mean of nothing. Return D zeros for such a word.",
            partial(assembled, count=lambda known, pieces: len(known)),
            harmless=True,
        ),
    ],
    [
        'First get the pieces right: for "cat" and n = 3, print them, and look for "<ca", "cat" and "at>".',
        "Collect the ids of the pieces that are in `piece_ids`. From there it is lesson 2's average.",
    ],
)


def attend(query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    scores = keys @ query / math.sqrt(len(query))
    weights = scores.softmax(0)
    return weights @ values


def heads(draw: Draw, *sizes: tuple[int, int, int], level: int = 0) -> list[Case]:
    return [(draw.numbers(d, scale=2), draw.numbers(M, d, scale=2) + level, draw.numbers(M, D)) for M, d, D in sizes]


def scaled_by(divisor: Function) -> Function:
    return lambda query, keys, values: (keys @ query / divisor(*keys.shape, values.shape[1])).softmax(0) @ values


def weighed_by(weights: Function) -> Function:
    return lambda query, keys, values: weights(keys @ query / math.sqrt(len(query))) @ values


def ordinary_heads(draw: Draw) -> list[Case]:
    cases = heads(draw, (2, 3, 1), (3, 3, 3), (5, 4, 2), (1, 2, 3), (3, 1, 2))
    query, keys, _ = cases[1]
    return [*cases, (query, keys, draw.numbers(3, 2) + 3)]


def large_scores(draw: Draw) -> list[Case]:
    """The last overflows under a shift by anything but the largest."""
    cases = [(q.abs(), k, v) for level in (9000, -9000) for q, k, v in heads(draw, (2, 2, 2), level=level)]
    ((query, keys, values),) = heads(draw, (4, 2, 2))
    return [*cases, (query.abs(), keys + keys.new_tensor([[-9000], [9000], [9000], [-9000]]), values)]


ATTEND = Exercise(
    attend,
    [
        Values("the weighted mean", 3, ordinary_heads),
        Values("very large and very small scores", 0.5, large_scores, core=False),
        returns("a float64 tensor of shape (D,)", 0.5),
        differentiable(),
        unchanged(),
    ],
    [
        Mistake(
            "not_scaled",
            "Your scores are the plain dot products. Divide them by √d before the softmax.",
            scaled_by(lambda M, d, D: 1),
            slip=True,
        ),
        Mistake(
            "wrong_scale",
            "You divide the scores by the wrong number. It is the square root of d, the length of the query.",
            scaled_by(lambda M, d, D: d),
            scaled_by(lambda M, d, D: M**0.5),
            scaled_by(lambda M, d, D: D**0.5),
            slip=True,
        ),
        Mistake(
            "missing_softmax",
            "Your weights are not a softmax of the scores, so they need not be positive or add up to 1.",
            weighed_by(lambda scores: scores),
            weighed_by(lambda scores: scores.log_softmax(0)),
            weighed_by(lambda scores: scores / scores.sum()),
        ),
        Mistake(
            "divided_by_m",
            "You weigh the values and then take their mean. The weights already add up to 1, so just add.",
            weighed_by(lambda scores: scores.softmax(0) / len(scores)),
            slip=True,
        ),
        Mistake(
            "averaged_the_keys",
            "You return a mean of the keys. The keys only set the weights, and it is the values that are averaged.",
            lambda query, keys, values: attend(query, keys, keys),
        ),
        Mistake(
            "no_max_shift",
            "Your formula is right, but `exp` overflows on large scores. Use `torch.softmax`.",
            weighed_by(lambda scores: scores.exp() / scores.exp().sum()),
            harmless=True,
        ),
    ],
    [
        "Three lines: M scores, M weights, and one vector. The scores are lesson 2's logits, with keys for W_out.",
        "A vector of M weights, `@` a matrix of M rows, is the weighted sum of those rows.",
    ],
)


def next_token_loss(token_ids: Tensor, H: Tensor, E: Tensor) -> Tensor:
    logits = H[:-1] @ E.T
    targets = token_ids[1:]
    return F.cross_entropy(logits, targets)


def sequences(draw: Draw, *sizes: tuple[str, int, int], level: int = 0) -> list[Case]:
    return [(draw.ids(p, V), draw.numbers(len(p), D, scale=2), draw.numbers(V, D) + level) for p, V, D in sizes]


def large_logits(draw: Draw) -> list[Case]:
    return [(ids, H.abs(), E) for n in (9000, -9000) for ids, H, E in sequences(draw, ("abc", 3, 2), level=n)]


def scored_by(loss: Function) -> Function:
    return lambda ids, H, E: loss(H[:-1] @ E.T, ids[1:])


NEXT_TOKEN = Exercise(
    next_token_loss,
    [
        Values("the mean loss", 4, lambda d: sequences(d, ("abc", 3, 2), ("ab", 3, 2), ("abacb", 6, 3), ("abb", 4, 1))),
        Values("very large and very small logits", 0.5, large_logits, core=False),
        returns("a float64 tensor of shape ()", 0.5),
        differentiable(),
        unchanged(),
    ],
    [
        Mistake(
            "no_shift",
            "Row i is asked for token i, which it has already read. Its target is the next one, token i + 1.",
            lambda ids, H, E: F.cross_entropy(H @ E.T, ids),
            lambda ids, H, E: F.cross_entropy(H[:-1] @ E.T, ids[:-1]),
            lambda ids, H, E: F.cross_entropy(H[1:] @ E.T, ids[1:]),
        ),
        Mistake(
            "shifted_backwards",
            "Each row is asked for the token before it. Drop the last row of H, and the first token.",
            lambda ids, H, E: F.cross_entropy(H[1:] @ E.T, ids[:-1]),
        ),
        Mistake(
            "wraps_around",
            "The last row is asked for the first token. It has nothing to predict, so leave it out.",
            lambda ids, H, E: F.cross_entropy(H @ E.T, ids.roll(-1)),
        ),
        Mistake(
            "wrong_divisor",
            "Your losses are right, but their mean is not. T tokens make T − 1 predictions: divide by that.",
            scored_by(partial(F.cross_entropy, reduction="sum")),
            scored_by(lambda z, targets: F.cross_entropy(z, targets, reduction="sum") / (len(z) + 1)),
            slip=True,
        ),
        Mistake(
            "double_softmax",
            "You give probabilities to `cross_entropy`, which takes the softmax itself. Give it the logits.",
            scored_by(lambda z, targets: F.cross_entropy(z.softmax(1), targets)),
        ),
        Mistake(
            "missing_minus",
            "This is the mean log-probability. The loss is minus that.",
            scored_by(lambda z, targets: -F.cross_entropy(z, targets)),
            slip=True,
        ),
    ],
    [
        "Write out the pairs for three tokens: which row of H meets which token? There are two pairs.",
        "Slice H and `token_ids` so that they line up. Then it is one matrix product, and `F.cross_entropy`.",
    ],
)
