"""Lesson 02: the single steps, and the same model in NumPy. The whole pass is in cbow_forward.py."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from grader.authoring import Case, Draw, Exercise, Mistake, Values, differentiable, returns, unchanged


def average_context(context_ids: Tensor, W_in: Tensor) -> Tensor:
    rows = W_in[context_ids]
    total = rows.sum(0)
    return total / len(rows)


def contexts(draw: Draw, *sizes: tuple[str, int, int], scale: float = 1) -> list[Case]:
    return [(draw.ids(pattern, V), draw.numbers(V, D, scale=scale)) for pattern, V, D in sizes]


def ordinary_contexts(draw: Draw) -> list[Case]:
    return contexts(draw, ("ab", 3, 3), ("abc", 3, 3), ("abcde", 7, 2)) + contexts(draw, ("ab", 3, 6), scale=5)


AVERAGE = Exercise(
    average_context,
    [
        Values("the mean of the rows", 2, ordinary_contexts),
        Values("a word that repeats", 1, lambda d: contexts(d, ("aab", 3, 2), ("abacb", 4, 3))),
        Values("M, D or V of 1", 0.5, lambda d: contexts(d, ("a", 3, 2), ("ab", 3, 1), ("aa", 1, 2)), False),
        returns("a float64 tensor of shape (D,)", 0.5),
        differentiable(),
        unchanged(),
    ],
    [
        Mistake(
            "summed_context",
            "You add the context vectors up. CBOW takes their mean, so that h does not grow with the window.",
            lambda ids, W: W[ids].sum(0),
            slip=True,
        ),
        Mistake(
            "wrong_axis",
            "Your mean mixes the entries of a vector, as it also does with no `dim` at all. "
            "The rows form an (M, D) block, and only the M should go.",
            lambda ids, W: W[ids].mean(1),
            lambda ids, W: W[ids].mean(),
        ),
        Mistake(
            "wrong_divisor",
            "You add the right rows, and divide by the wrong number. It is M, the number of context words.",
            lambda ids, W: W[ids].sum(0) / W.shape[0],
            lambda ids, W: W[ids].sum(0) / W.shape[1],
            lambda ids, W: W[ids].sum(0) / len(ids.unique()),
            lambda ids, W: W[ids].sum(0) / 2,
            lambda ids, W: W[ids].sum(0) / (2 * len(ids)),
            lambda ids, W: W[ids].sum(0) / (len(ids) - 1),
            lambda ids, W: W[ids].sum(0) / (len(ids) + 1),
            slip=True,
        ),
        Mistake(
            "dropped_repeats",
            "A word that stands twice in the context counts only once. It should count twice.",
            lambda ids, W: W[ids.unique()].mean(0),
            lambda ids, W: W[ids.unique()].sum(0) / len(ids),
        ),
        Mistake(
            "one_context_word",
            "Only one context word reaches your result. All M of them should.",
            lambda ids, W: W[ids[0]],
            lambda ids, W: W[ids[-1]],
            lambda ids, W: W[ids[-1]] / len(ids),
        ),
        Mistake(
            "wrong_rows",
            "Your result does not depend on which words are in the context. The ids say which rows to take.",
            lambda ids, W: W.mean(0),
            lambda ids, W: W[torch.arange(len(ids))].mean(0),
        ),
    ],
    [
        "There are two moves: pick out the rows, then average them.",
        "Indexing a matrix with a tensor of M ids gives those rows, as an (M, D) block.",
        "`.mean(dim=k)` removes axis k. Which axis has to go, to leave (D,)?",
    ],
)


def compute_logits(h: Tensor, W_out: Tensor) -> Tensor:
    return W_out @ h


def scorings(draw: Draw, *sizes: tuple[int, int]) -> list[Case]:
    return [(draw.numbers(D), draw.numbers(V, D, scale=2)) for V, D in sizes]


def ordinary_scorings(draw: Draw) -> list[Case]:
    return [*scorings(draw, (3, 2), (2, 2), (4, 4), (3, 5), (8, 3)), (draw.numbers(6, scale=5), draw.numbers(3, 6))]


LOGITS = Exercise(
    compute_logits,
    [
        Values("a dot product for each word", 3, ordinary_scorings),
        Values("V or D of 1", 0.5, lambda d: scorings(d, (1, 3), (3, 1)), core=False),
        returns("a float64 tensor of shape (V,)", 0.5),
        differentiable(),
        unchanged(),
    ],
    [
        Mistake(
            "transposed_w_out",
            "You pair h with the columns of W_out. Here W_out is (V, D), so a word's vector is a row.",
            lambda h, W: h @ W,
        ),
        Mistake(
            "elementwise_product",
            "`*` multiplies entry by entry. A dot product also adds those D products up.",
            lambda h, W: W * h,
        ),
        Mistake(
            "wrong_axis",
            "You add the products up over the words. Add over the D entries, so that each word keeps a score.",
            lambda h, W: (W * h).sum(0),
            lambda h, W: (W * h).sum(),
        ),
        Mistake(
            "normalised_early",
            "These scores have been rescaled. A logit is the plain dot product; normalising is the next step.",
            lambda h, W: (W @ h).softmax(0),
            lambda h, W: (W @ h).log_softmax(0),
            lambda h, W: torch.cosine_similarity(W, h[None]),
            lambda h, W: (W * h).mean(1),
        ),
        Mistake(
            "added_nonlinearity",
            "There is an activation function in here. CBOW has none.",
            *(lambda h, W, f=f: f(W @ h) for f in (torch.relu, torch.tanh, torch.sigmoid)),
            *(lambda h, W, f=f: W @ f(h) for f in (torch.relu, torch.tanh, torch.sigmoid)),
        ),
    ],
    [
        "You need V dot products, each between h and one row of W_out.",
        "One matrix product does them all. In which order do (V, D) and (D,) fit together?",
    ],
)


def log_softmax(logits: Tensor) -> Tensor:
    shifted = logits - logits.max()
    exponentials = shifted.exp()
    total = exponentials.sum()
    log_total = total.log()
    return shifted - log_total


def extreme_logits(draw: Draw) -> list[Case]:
    levels = [(1000, 1000), (-1000, -1000), (400, -400, 0), (360, -360), (1500, -1500, -1500), (25, -25)]
    levels.append((-1500, 1500, -1500))  # it overflows under a shift by the first
    return [(torch.tensor(level) + draw.numbers(len(level)),) for level in levels]


EPSILONS = [*(10.0**-n for n in (*range(3, 21), 30)), 2.0**-23, 2.0**-52]

LOG_SOFTMAX = Exercise(
    log_softmax,
    [
        Values("ordinary logits", 3, lambda d: [(d.numbers(V, scale=2),) for V in (2, 3, 7, 1, 16)]),
        Values("very large and very small logits", 1.5, extreme_logits, core=False),
        returns("a float64 tensor of shape (V,)", 0.5),
        differentiable(),
        unchanged(),
    ],
    [
        Mistake(
            "no_max_shift",
            "Your formula is right, but `exp` overflows, or gives 0 for every word. Subtract the largest logit first.",
            lambda z: z - z.exp().sum().log(),
            lambda z: (z.exp() / z.exp().sum()).log(),
            lambda z: z - z.min() - (z - z.min()).exp().sum().log(),
            lambda z: z - z.mean() - (z - z.mean()).exp().sum().log(),
            harmless=True,
        ),
        Mistake(
            "log_of_softmax",
            "You form the probabilities, and then take their log. A tiny probability rounds to 0, and its log "
            "is −inf. Split the log of the fraction into a difference, and the numerator needs no `exp`.",
            lambda z: z.softmax(0).log(),
            harmless=True,
        ),
        Mistake(
            "epsilon_in_log",
            "A small number added before the log hides the −inf, and gives a wrong answer in its place. "
            "Written as a difference, the formula needs none.",
            *(lambda z, e=e: (z.softmax(0) + e).log() for e in EPSILONS),
            *(lambda z, e=e: z.softmax(0).clamp(min=e).log() for e in EPSILONS),
            harmless=True,
        ),
        Mistake(
            "missing_log",
            "A log is missing. These should be log-probabilities, whose exponentials add up to 1.",
            lambda z: z.softmax(0),
            lambda z: z.exp() / z.exp().sum(),
            lambda z: z - z.max() - (z - z.max()).exp().sum(),
        ),
        Mistake(
            "half_shifted",
            "You subtract the largest logit in one term and not in the other. It cancels only if both get it.",
            lambda z: z - (z - z.max()).exp().sum().log(),
            lambda z: z - z.max() - z.exp().sum().log(),
        ),
        Mistake(
            "wrong_sign",
            "The sign is flipped. A log-probability is never above 0; the minus belongs to the loss.",
            lambda z: -z.log_softmax(0),
            slip=True,
        ),
    ],
    [
        "Start from the last formula above. It has no division in it.",
        "Give the shifted logits a name, and use only that name from there on.",
        "You need `.max()`, `.exp()`, `.sum()` and `.log()`, once each and in that order.",
    ],
    forbidden="softmax",
)

Array = np.ndarray


def softmax(z: Array) -> Array:
    return np.exp(z - z.max()) / np.exp(z - z.max()).sum()


def cbow_predict(
    context_words: list[str], W: Array, W_prime: Array, word_to_idx: dict[str, int]
) -> tuple[Array, Array]:
    ids = [word_to_idx[word] for word in context_words]
    rows = W[ids]
    h_bar = rows.mean(0)
    logits = h_bar @ W_prime
    shifted = logits - logits.max()
    exponentials = np.exp(shifted)
    return h_bar, exponentials / exponentials.sum()


@np.errstate(all="ignore")
def predict(
    words: list[str],
    W: Array,
    W_prime: Array,
    index: dict[str, int],
    pool: Callable[[Array], Array] = lambda rows: rows.mean(0),
    normalise: Callable[[Array], Array] = softmax,
) -> tuple[Array, Array]:
    h = pool(W[[index[word] for word in words]])
    return h, normalise(h @ W_prime)


def prediction(draw: Draw, pattern: str, V: int, D: int, levels: Sequence[float] = ()) -> Case:
    words = draw.words("abcdefgh"[:V])
    ids, W = draw.ids(pattern, V), draw.numbers(V, D)
    W_out = draw.scoring(W[ids].mean(0), levels or [0] * V)
    # The dictionary's order is not its ids' order, so that nothing can lean on it.
    return [words[i] for i in ids], W.numpy(), W_out.T.numpy(), {w: words.index(w) for w in sorted(words)}


def predictions(draw: Draw) -> list[Case]:
    sizes = [("ab", 3, 2), ("aab", 3, 3), ("abcb", 6, 3), ("a", 3, 2), ("ab", 3, 1), ("a", 1, 2)]
    return [prediction(draw, *size) for size in sizes]


def large_logits(draw: Draw) -> list[Case]:
    """The last two overflow under a shift by anything but the largest."""
    cases = [prediction(draw, "a", len(z), 2, z) for z in ([1000] * 2, [-1000] * 2, [-1500, 1500, 1500, -1500])]
    return [*cases, prediction(draw, "abc", 3, 2, [1500] * 3)]


PREDICT = Exercise(
    cbow_predict,
    [
        Values("h_bar", 1, predictions, part=0),
        Values("the probabilities", 2.5, predictions, part=1),
        Values(
            "very large and very small logits",
            0.5,
            large_logits,
            core=False,
        ),
        returns("NumPy arrays of shapes (D,) and (V,)", 0.5),
        unchanged(),
    ],
    [
        Mistake(
            "summed_context",
            "You add the context vectors up. CBOW takes their mean.",
            partial(predict, pool=lambda rows: rows.sum(0)),
            slip=True,
            section="Step 1: average the context",
        ),
        Mistake(
            "wrong_axis",
            "You average within each vector. Average over the words: `axis=0`.",
            partial(predict, pool=lambda rows: rows.mean(1)),
        ),
        Mistake(
            "dropped_repeats",
            "A word that stands twice in the context counts only once. It should count twice.",
            lambda words, *rest: predict(list(dict.fromkeys(words)), *rest),
        ),
        Mistake(
            "wrong_divisor",
            "You add the right rows, and divide by the wrong number. It is the number of context words.",
            lambda words, W, W_prime, index: predict(words, W, W_prime, index, lambda rows: rows.sum(0) / W.shape[0]),
            lambda words, W, W_prime, index: predict(words, W, W_prime, index, lambda rows: rows.sum(0) / W.shape[1]),
            slip=True,
        ),
        Mistake(
            "one_context_word",
            "Only one context word reaches h_bar. All of them should.",
            partial(predict, pool=lambda rows: rows[0]),
            partial(predict, pool=lambda rows: rows[-1]),
            partial(predict, pool=lambda rows: rows[-1] / len(rows)),
        ),
        Mistake(
            "added_nonlinearity",
            "There is an activation function in here. CBOW has none.",
            partial(predict, pool=lambda rows: np.tanh(rows.mean(0))),
            partial(predict, pool=lambda rows: rows.mean(0).clip(min=0)),
        ),
        Mistake(
            "transposed_w_prime",
            "You pair h_bar with the rows of W_prime. In this layout it is (D, V), so a word is a column.",
            lambda words, W, W_prime, index: predict(words, W, W_prime.T, index),
        ),
        Mistake(
            "scored_with_w_in",
            "You score with W, the matrix that the context came from. Scoring is W_prime's job.",
            lambda words, W, W_prime, index: predict(words, W, W.T, index),
        ),
        Mistake(
            "not_probabilities",
            "The second result should be probabilities: positive, and adding up to 1. Apply the softmax.",
            partial(predict, normalise=lambda z: z),
            partial(predict, normalise=lambda z: z / z.sum()),
            partial(predict, normalise=lambda z: np.exp(z - z.max())),
            partial(predict, normalise=lambda z: np.log(softmax(z))),
        ),
        Mistake(
            "no_max_shift",
            "Your formula is right, but `exp` overflows on large logits. Subtract the largest one first.",
            partial(predict, normalise=lambda z: np.exp(z) / np.exp(z).sum()),
            harmless=True,
            section="Step 3: from scores to probabilities",
        ),
        Mistake(
            "results_swapped",
            "The two results are the wrong way round. Return h_bar first.",
            lambda *arguments: predict(*arguments)[::-1],
            slip=True,
        ),
    ],
    [
        "Turn the words into a list of ids first. NumPy takes a list as an index, as torch takes a tensor.",
        "h_bar is (D,) and W_prime is (D, V). In which order do they give (V,)?",
        "This time you want P itself: shift, `np.exp`, and divide by the sum.",
    ],
)
