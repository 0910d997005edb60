"""Lesson 05."""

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


def word_counts(draw: Draw, V: int) -> Tensor:
    """Of very different sizes, and in no order."""
    counts = [draw.random.randrange(4**n + 1, 2 * 4**n + 1) for n in range(V)]
    return torch.tensor(draw.random.sample(counts, V), dtype=torch.float64)


def noise_distribution(counts: Tensor) -> Tensor:
    weights = counts**0.75
    total = weights.sum()
    return weights / total


NOISE = Exercise(
    noise_distribution,
    [
        Values("the probabilities", 3, lambda d: [(word_counts(d, V),) for V in (2, 3, 7, 1)]),
        returns("a float64 tensor of shape (V,)", 0.5),
        unchanged(),
    ],
    [
        Mistake(
            "missing_power",
            "These are the plain frequencies. Raise the counts to the power 0.75 first.",
            lambda c: c / c.sum(),
        ),
        Mistake(
            "not_renormalised",
            "Your numbers do not add up to 1. Divide by the sum of the counts after the power, not before it.",
            lambda c: c**0.75,
            lambda c: (c / c.sum()) ** 0.75,
            lambda c: c**0.75 / c.sum(),
        ),
        Mistake(
            "wrong_power",
            "The power is not 0.75. If you wrote `** 3/4`, Python read it as a cube, divided by 4.",
            lambda c: c**3 / (c**3).sum(),
            lambda c: c**0.5 / (c**0.5).sum(),
            lambda c: c ** (4 / 3) / (c ** (4 / 3)).sum(),
        ),
        Mistake(
            "used_softmax",
            "A softmax exponentiates first. These weights are positive already: divide by their sum.",
            lambda c: (c**0.75).softmax(0),
        ),
    ],
    [
        "Give the powered counts a name.",
        "Any positive weights become probabilities when divided by their own sum.",
    ],
)


def keep_probability(counts: Tensor, t: float) -> Tensor:
    total = counts.sum()
    frequencies = counts / total
    ratios = t / frequencies
    roots = ratios.sqrt()
    return roots.clamp(max=1)


def ratio(counts: Tensor, t: float) -> Tensor:
    return t * counts.sum() / counts


KEEP = Exercise(
    keep_probability,
    [
        Values(
            "the probabilities",
            3,
            lambda d: [(word_counts(d, V), t) for V, t in [(3, 0.1), (2, 0.01), (7, 0.003), (1, 0.25)]],
        ),
        returns("a float64 tensor of shape (V,)", 0.5),
        unchanged(),
    ],
    [
        Mistake(
            "not_capped",
            "A rare word gets a probability above 1. Cap it at 1.",
            lambda c, t: ratio(c, t).sqrt(),
        ),
        Mistake(
            "counts_for_frequencies",
            "You use the count itself for f. It is the word's share of the text: its count over the total.",
            lambda c, t: (t / c).sqrt().clamp(max=1),
        ),
        Mistake(
            "drop_probability",
            "This is the chance of dropping the word, as the paper writes it. Return the chance of keeping it.",
            lambda c, t: 1 - keep_probability(c, t),
            lambda c, t: 1 - ratio(c, t).sqrt(),
        ),
        Mistake(
            "c_tool_formula",
            "This is the C tool's rule, with its extra t/f. The exercise asks for the paper's.",
            lambda c, t: (ratio(c, t).sqrt() + ratio(c, t)).clamp(max=1),
        ),
        Mistake("missing_root", "The square root is missing.", lambda c, t: ratio(c, t).clamp(max=1)),
        Mistake(
            "ratio_inverted",
            "The fraction is upside down, so it is the rare words that get dropped.",
            lambda c, t: ratio(c, t).rsqrt().clamp(max=1),
            slip=True,
        ),
    ],
    ["Turn the counts into frequencies first.", "`.clamp(max=1)` caps every entry of a tensor."],
)


def negative_sampling_loss(h: Tensor, target_id: int, noise_ids: Tensor, W_out: Tensor) -> Tensor:
    target_score, noise_scores = W_out[target_id] @ h, W_out[noise_ids] @ h
    target_term, noise_terms = F.logsigmoid(target_score), F.logsigmoid(-noise_scores)
    noise_total = noise_terms.sum()
    return -target_term - noise_total


def scored(loss: Function) -> Function:
    """A whole answer, from a loss of the target's score and the noise words' scores."""
    return lambda h, target, noise_ids, W: loss(W[target] @ h, W[noise_ids] @ h)


def samples(draw: Draw, *sizes: tuple[str, int, int]) -> list[Case]:
    """The pattern's first letter is the target, and the rest are the noise."""
    drawn = [(draw.numbers(D), draw.ids(pattern, V), draw.numbers(V, D, scale=2)) for pattern, V, D in sizes]
    return [(h, int(ids[0]), ids[1:], W) for h, ids, W in drawn]


def distinct(draw: Draw) -> list[Case]:
    cases = samples(draw, ("abc", 3, 2), ("abcd", 4, 4), ("abcdef", 8, 3), ("ab", 3, 2), ("abc", 3, 1))
    _, target, noise_ids, W_out = cases[1]
    return [*cases, (draw.numbers(4).abs() + 3, target, noise_ids, W_out / 8)]  # a long h


def repeated(draw: Draw) -> list[Case]:
    return samples(draw, ("abb", 2, 2), ("abcab", 4, 3), ("aa", 1, 2))


def large_scores(draw: Draw) -> list[Case]:
    h = draw.numbers(2)
    return [(h, 0, torch.tensor([1]), draw.scoring(h, scores)) for scores in ([-900, 0], [0, 900], [900, -900])]


def naive_log_sigmoid(x: Tensor, epsilon: float = 0) -> Tensor:
    return (x.sigmoid() + epsilon).log()


LOSS = Exercise(
    negative_sampling_loss,
    [
        Values("different noise words", 2.5, distinct),
        Values("noise that repeats, or is the target", 1, repeated),
        Values("very large scores", 1, large_scores, core=False),
        returns("a float64 tensor of shape ()", 0.5),
        differentiable(),
        unchanged(),
    ],
    [
        Mistake(
            "negatives_sign",
            "The noise words' signs are off. Each one's term is −log σ(−s), with a minus outside and one inside.",
            scored(lambda s, n: -F.logsigmoid(s) - F.logsigmoid(n).sum()),
            scored(lambda s, n: -F.logsigmoid(s) + F.logsigmoid(n).sum()),
            scored(lambda s, n: -F.logsigmoid(s) + F.logsigmoid(-n).sum()),
            slip=True,
        ),
        Mistake(
            "target_sign",
            "You reward a low score for the target. Its term is −log σ(s), with one minus, outside.",
            scored(lambda s, n: F.logsigmoid(s) - F.logsigmoid(-n).sum()),
            scored(lambda s, n: -F.logsigmoid(-s) - F.logsigmoid(-n).sum()),
            slip=True,
        ),
        Mistake(
            "summed_before_sigmoid",
            "You add the noise scores up and ask one question. Each noise word is a question of its own: "
            "take the log-sigmoid first, then add.",
            scored(lambda s, n: -F.logsigmoid(s) - F.logsigmoid(-n.sum())),
        ),
        Mistake(
            "mean_over_negatives",
            "You average the noise terms. Each of the k counts in full: add them.",
            scored(lambda s, n: -F.logsigmoid(s) - F.logsigmoid(-n).mean()),
            scored(lambda s, n: -(F.logsigmoid(s) + F.logsigmoid(-n).sum()) / (len(n) + 1)),
            slip=True,
        ),
        Mistake(
            "target_counted_k_times",
            "The target's term is added to every noise term before the sum, so it counts k times.",
            scored(lambda s, n: -(F.logsigmoid(s) + F.logsigmoid(-n)).sum()),
        ),
        Mistake(
            "missing_minus",
            "The sign is flipped. This is the log-likelihood, and the loss is minus that.",
            scored(lambda s, n: F.logsigmoid(s) + F.logsigmoid(-n).sum()),
            slip=True,
        ),
        Mistake(
            "missing_log",
            "You add the probabilities up. The loss adds their logs: `F.logsigmoid`.",
            scored(lambda s, n: -s.sigmoid() - (-n).sigmoid().sum()),
        ),
        Mistake(
            "log_of_sigmoid",
            "Your formula is right, but the sigmoid of a very wrong score rounds to 0 before the log sees it. "
            "`F.logsigmoid` does both at once, and needs no epsilon.",
            *(
                scored(lambda s, n, e=e: -naive_log_sigmoid(s, e) - naive_log_sigmoid(-n, e).sum())
                for e in (0, 1e-7, 1e-8, 1e-9, 1e-10, 1e-12)
            ),
            scored(lambda s, n: -F.logsigmoid(s) - naive_log_sigmoid(-n).sum()),
            harmless=True,
        ),
    ],
    [
        "You need 1 + k scores, each a row of W_out times h. Do not score all V words.",
        "`W_out[noise_ids] @ h` gives the k noise scores at once.",
        "Take `F.logsigmoid` of the target's score, and of minus each noise score. Add them all, and negate.",
    ],
)


def negative_sampling_gradient(h: Tensor, target_id: int, noise_ids: Tensor, W_out: Tensor) -> tuple[Tensor, Tensor]:
    ids = torch.cat([torch.tensor([target_id]), noise_ids])
    scores = W_out[ids] @ h
    target_score, noise_scores = scores[0], scores[1:]
    labels = torch.eye(len(ids), dtype=h.dtype)[0]
    target_error, noise_errors = target_score.sigmoid() - labels[0], noise_scores.sigmoid()
    errors = torch.cat([target_error[None], noise_errors])
    grad_h = errors @ W_out[ids]
    grad_W_out = torch.zeros_like(W_out).index_add(0, ids, torch.outer(errors, h))
    return grad_h, grad_W_out


def gradient(
    h: Tensor,
    target: int,
    noise_ids: Tensor,
    W_out: Tensor,
    for_target: Function = lambda s: s.sigmoid() - 1,
    for_noise: Function = torch.sigmoid,
    write: Function = lambda grad, ids, rows: grad.index_add(0, ids, rows),
) -> tuple[Tensor, Tensor]:
    ids = torch.cat([torch.tensor([target]), noise_ids])
    scores = W_out[ids] @ h
    e = torch.cat([for_target(scores[:1]), for_noise(scores[1:])])
    return e @ W_out[ids], write(torch.zeros_like(W_out), ids, torch.outer(e, h))


def naive_sigmoid(x: Tensor) -> Tensor:
    return x.exp() / (1 + x.exp())


def labelled_by_word(h: Tensor, target: int, noise_ids: Tensor, W_out: Tensor) -> tuple[Tensor, Tensor]:
    return gradient(h, target, noise_ids, W_out, for_noise=lambda s: s.sigmoid() - (noise_ids == target).double())


GRADIENT = Exercise(
    negative_sampling_gradient,
    [
        Values("grad_h", 2, distinct, part=0),
        Values("grad_W_out", 2, distinct, part=1),
        Values("noise that repeats, or is the target", 1, repeated, core=False),
        Values("very large scores", 0.5, large_scores, core=False),
        returns("float64 tensors of shapes (D,) and (V, D)", 0.5),
        unchanged(),
    ],
    [
        Mistake(
            "sign_flipped",
            "You have label − σ(s), the way downhill. The gradient is σ(s) − label.",
            lambda *arguments: tuple(-g for g in gradient(*arguments)),
            slip=True,
        ),
        Mistake(
            "negatives_sign",
            "The noise words' error is wrong. Their label is 0, so it is plainly σ(s).",
            partial(gradient, for_noise=lambda s: (-s).sigmoid()),
            partial(gradient, for_noise=lambda s: -s.sigmoid()),
            partial(gradient, for_noise=lambda s: s.sigmoid() - 1),
            slip=True,
        ),
        Mistake(
            "missing_label",
            "The target is treated like noise. Its label is 1, so its error is σ(s) − 1.",
            partial(gradient, for_target=torch.sigmoid),
        ),
        Mistake(
            "label_by_word",
            "A noise word that happens to be the target gets the label 1. It was drawn as noise, so its label is 0.",
            labelled_by_word,
        ),
        Mistake(
            "mean_over_negatives",
            "You divide the noise words' errors by k. The loss adds them, so each counts in full.",
            partial(gradient, for_noise=lambda s: s.sigmoid() / len(s)),
            slip=True,
        ),
        Mistake(
            "lost_repeats",
            "A word that is drawn twice gets only one of its errors. Add with a loop, or with `index_add_`.",
            partial(gradient, write=lambda grad, ids, rows: grad.index_put((ids,), rows)),
            partial(
                gradient,
                write=lambda grad, ids, rows: grad.index_put((ids[1:],), rows[1:]).index_add(0, ids[:1], rows[:1]),
            ),
        ),
        Mistake(
            "results_swapped",
            "The two gradients are the wrong way round. Return grad_h first.",
            lambda *arguments: gradient(*arguments)[::-1],
            slip=True,
        ),
        Mistake(
            "sigmoid_overflows",
            "Your formula is right, but `exp` of a large score is infinite, and inf / inf is NaN. Use `torch.sigmoid`.",
            partial(gradient, for_target=lambda s: naive_sigmoid(s) - 1, for_noise=naive_sigmoid),
            partial(gradient, for_noise=naive_sigmoid),
            harmless=True,
        ),
    ],
    [
        "Treat all 1 + k words alike. Each has a label, 1 or 0, and an error σ(s) − label.",
        "Start both gradients at zero. Each word adds error × its row to grad_h, and error × h to its own row.",
    ],
    forbidden="autograd",
    delicate=lambda d: (d.faint(3), 0, torch.tensor([1, 2]), d.faint(4, 3)),
)
