"""Lesson 03."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Exercise, Function, Mistake, Probe, Values, returns, unchanged


def onehot(z: Tensor, target: int) -> Tensor:
    return torch.eye(len(z), dtype=z.dtype)[target]


def logit_gradient(logits: Tensor, target_id: int) -> Tensor:
    probabilities, one_hot = logits.softmax(0), onehot(logits, target_id)
    return probabilities - one_hot


SPREAD = [-1500, 1500, 1500, -1500]  # these overflow under a shift by anything but the largest


def logits_near(draw: Draw, *levels: list[int]) -> list[Case]:
    return [(torch.tensor(z) + draw.numbers(len(z), scale=2), draw.random.randrange(len(z))) for z in levels]


# Name, advice and forms. `cbow_backward` starts from this error, so it can make each of these too.
ERRORS: list[tuple[str, str, list[Function]]] = [
    (
        "sign_flipped",
        "You have onehot − P, the way downhill. The gradient points uphill: P − onehot.",
        [lambda z, t: -logit_gradient(z, t)],
    ),
    (
        "target_only",
        "Only the target gets an error. Every other word took some probability too, and its error is that much.",
        [lambda z, t: logit_gradient(z, t) * onehot(z, t)],
    ),
    (
        "missing_softmax",
        "You subtract the one-hot vector from scores or log-probabilities. It comes off the probabilities, P.",
        [lambda z, t: z - onehot(z, t), lambda z, t: z.log_softmax(0) - onehot(z, t)],
    ),
    (
        "wrong_one_hot",
        "P is right, but the 1 should come off the target's entry, and off that entry alone.",
        [lambda z, t: z.softmax(0), lambda z, t: z.softmax(0) - 1, lambda z, t: z.softmax(0) - t],
    ),
]
UNSTABLE = "Your formula is right, but `exp` overflows on large logits. Shift them, or use `torch.softmax`."


def unstable_error(z: Tensor, target: int) -> Tensor:
    return z.exp() / z.exp().sum() - onehot(z, target)


LOGIT_GRADIENT = Exercise(
    logit_gradient,
    [
        Values("ordinary logits", 3, lambda d: logits_near(d, [0] * 3, [0] * 2, [0] * 7, [0] * 5, [0])),
        Values("very large and very small logits", 1, lambda d: logits_near(d, [1000] * 2, [-1000] * 3, SPREAD), False),
        returns("a float64 tensor of shape (V,)", 0.5),
        unchanged(),
    ],
    [
        *(Mistake(name, advice, *forms, slip=name == "sign_flipped") for name, advice, forms in ERRORS),
        Mistake("no_max_shift", UNSTABLE, unstable_error, harmless=True),
    ],
    [
        "Compute P first. `torch.softmax(logits, dim=0)` is allowed now.",
        "Subtracting a one-hot vector changes a single entry.",
    ],
    forbidden="autograd",
    delicate=lambda d: (torch.tensor([0, 0, 0, -30, -32]) + d.numbers(5), 0),
)


def cbow_backward(context_ids: Tensor, target_id: int, W_in: Tensor, W_out: Tensor) -> tuple[Tensor, Tensor]:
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
    return grad_W_in, grad_W_out


def backward(
    ids: Tensor,
    target: int,
    W_in: Tensor,
    W_out: Tensor,
    error: Function = logit_gradient,
    pool: Function = torch.mean,
    share: Function = lambda counts: counts / counts.sum(),
    through: Function = lambda W_in, W_out: W_out,
    outer: Function = torch.outer,
) -> tuple[Tensor, Tensor]:
    h = pool(W_in[ids], 0)
    e = error(W_out @ h, target)
    counts = ids.bincount(minlength=len(W_in)).double()
    return torch.outer(share(counts), e @ through(W_in, W_out)), outer(e, h)


def distinct(draw: Draw) -> list[Case]:
    sizes = [("abc", 3, 2), ("abcd", 4, 4), ("abcdb", 6, 3), ("ab", 3, 2), ("abc", 3, 1), ("aa", 1, 2)]
    return [draw.example(*size) for size in sizes]


def large_logits(draw: Draw) -> list[Case]:
    drawn = [(draw.example("ab", len(z), 2), z) for z in ([1000] * 2, [-1000] * 2, SPREAD)]
    return [(ids, target, W_in, draw.scoring(W_in[ids[0]], z)) for (ids, target, W_in, _), z in drawn]


BACKWARD = Exercise(
    cbow_backward,
    [
        Values("grad_W_out", 2, distinct, part=1),
        Values("grad_W_in", 2.5, distinct, part=0),
        Values(
            "a word that repeats",
            2,
            lambda d: [d.example("aabc", 3, 2), d.example("abacab", 5, 3), d.example("aaaabc", 3, 3)],
            False,
        ),
        Values("very large and very small logits", 0.5, large_logits, core=False),
        returns("two float64 tensors of shape (V, D)", 0.5),
        unchanged(),
    ],
    [
        *(
            Mistake(
                name,
                advice,
                *(partial(backward, error=f) for f in forms),
                slip=name == "sign_flipped",
                section="The error: P − onehot",
            )
            for name, advice, forms in ERRORS
        ),
        Mistake(
            "missing_one_over_m",
            "Each context word gets the whole of h's gradient. It made up only 1/M of h, so it gets 1/M.",
            partial(backward, share=lambda counts: counts),
            slip=True,
        ),
        Mistake(
            "lost_repeats",
            "A word that stands twice in the context gets one share, and is owed two. `grad[ids] += g` writes "
            "each row once, however often it is named. A loop or `index_add_` adds every time.",
            partial(backward, share=lambda counts: counts.clamp(max=1) / counts.sum()),
        ),
        Mistake(
            "transposed_outer",
            "grad_W_out is transposed. Row w should be word w's error times h, so the error comes first.",
            partial(backward, outer=lambda e, h: torch.outer(h, e)),
            slip=True,
        ),
        Mistake(
            "results_swapped",
            "The two gradients are the wrong way round. Return grad_W_in first.",
            lambda *arguments: backward(*arguments)[::-1],
            slip=True,
        ),
        Mistake(
            "back_through_w_in",
            "You carry the error back to h through W_in. The logits came from W_out, so it goes back that way.",
            partial(backward, through=lambda W_in, W_out: W_in),
        ),
        Mistake(
            "wrong_divisor",
            "You share h's gradient out by the wrong number. It is M, the number of context words.",
            partial(backward, share=lambda counts: counts / len(counts)),
            partial(backward, share=lambda counts: counts / counts.count_nonzero()),
            slip=True,
        ),
        Mistake(
            "every_row",
            "Every row of W_in gets a gradient. Words outside the context played no part, and theirs is 0.",
            partial(backward, share=lambda counts: torch.ones_like(counts) / counts.sum()),
        ),
        Mistake(
            "summed_context",
            "Your forward pass adds the context vectors up. h is their mean.",
            partial(backward, pool=torch.sum),
            partial(backward, pool=torch.sum, share=lambda counts: counts),
            slip=True,
        ),
        Mistake("no_max_shift", UNSTABLE, partial(backward, error=unstable_error), harmless=True),
    ],
    [
        "Go forward first, to h and the logits. Your logit_gradient then gives the error e.",
        "Let the shapes guide you. grad_W_out is (V, D), from (V,) and (D,): `torch.outer`. "
        "grad_h is (D,), from (V,) and (V, D).",
        "Start grad_W_in as `torch.zeros_like(W_in)`. Loop over the context, and add a share to each word's row.",
    ],
    forbidden="autograd",
    delicate=lambda d: d.delicate_example(),
    combinations=[
        (("missing_one_over_m", "lost_repeats"), partial(backward, share=lambda counts: counts.clamp(max=1)))
    ],
)


def numerical_gradient(f: Callable[[Tensor], Tensor], W: Tensor, eps: float) -> Tensor:
    nudges = eps * torch.eye(W.numel(), dtype=W.dtype).view(-1, *W.shape)
    value_above = torch.stack([f(W + nudge) for nudge in nudges])
    value_below = torch.stack([f(W - nudge) for nudge in nudges])
    return ((value_above - value_below) / (2 * eps)).view_as(W)


def differences(slope: Function, W: Tensor) -> Tensor:
    nudges = torch.eye(W.numel(), dtype=W.dtype)
    return torch.stack([slope(nudge.view_as(W)) for nudge in nudges]).view_as(W)


def never_restored(f: Function, W: Tensor, eps: float) -> Tensor:
    slopes = []
    for nudge in torch.eye(W.numel(), dtype=W.dtype).view(-1, *W.shape) * eps:
        slopes.append((f(W + nudge) - f(W - nudge)) / (2 * eps))
        W = W - nudge
    return torch.stack(slopes).view_as(W)


def surfaces(draw: Draw) -> list[Case]:
    sizes = [((1, 2), 0.1), ((2, 2), 0.01), ((3, 2), 1e-4), ((2, 4), 0.05), ((1, 1), 1e-5)]
    cases = [(Probe("ripple", draw.numbers(*shape)), draw.numbers(*shape), eps) for shape, eps in sizes]
    return [*cases, (Probe("ripple", draw.numbers(5, 1)), draw.numbers(5, 1).abs() + 2, 0.5)]


NUMERICAL = Exercise(
    numerical_gradient,
    [
        Values("the central difference for each entry", 3, surfaces),
        returns("a float64 tensor like W", 0.5),
        unchanged(),
    ],
    [
        Mistake(
            "one_sided",
            "You step to one side only. Stepping both ways cancels the curvature, and is far more accurate.",
            lambda f, W, eps: differences(lambda n: (f(W + eps * n) - f(W)) / eps, W),
            lambda f, W, eps: differences(lambda n: (f(W) - f(W - eps * n)) / eps, W),
        ),
        Mistake(
            "wrong_divisor",
            "The two points are 2·eps apart, so divide by that. Mind the brackets: `/ 2 * eps` multiplies by eps.",
            lambda f, W, eps: numerical_gradient(f, W, eps) * 2,
            lambda f, W, eps: numerical_gradient(f, W, eps) * eps**2,
            lambda f, W, eps: numerical_gradient(f, W, eps) * eps * 2,
            slip=True,
        ),
        Mistake(
            "not_restored",
            "One nudge is still in place when you make the next. Start each from the original W.",
            never_restored,
            lambda f, W, eps: differences(lambda n: (f(W + eps * n) - f(W)) / (2 * eps), W),
        ),
        Mistake(
            "nudged_everything",
            "You move all the entries at once. A partial derivative moves one, and holds the rest still.",
            lambda f, W, eps: differences(lambda n: (f(W + eps) - f(W - eps)) / (2 * eps), W),
            lambda f, W, eps: (f(W + eps) - f(W - eps)) / (2 * eps),
        ),
        Mistake(
            "shared_copy",
            "Every slope is 0, as when both points are the same tensor. `b = a` does not copy: `a.clone()` does.",
            lambda f, W, eps: torch.zeros_like(W),
        ),
        Mistake(
            "sign_flipped",
            "The sign is flipped. A slope is the value above minus the value below.",
            lambda f, W, eps: -numerical_gradient(f, W, eps),
            slip=True,
        ),
    ],
    [
        "Use two loops, over the rows and the columns, and fill in one entry at a time.",
        "Make a `nudge` of zeros like W, with eps in one place. Then W + nudge and W - nudge leave W alone.",
    ],
    forbidden="autograd",
)


def mended_gradient(x: Tensor, y: float, A: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    s = A @ x
    a = s.tanh()
    miss = v @ a - y
    slope = 1 - a**2
    grad_s = miss * v * slope
    return torch.outer(grad_s, x), miss * a


def small_model(slope: Function, x: Tensor, y: float, A: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    a = (A @ x).tanh()
    miss = v @ a - y
    return torch.outer(miss * v * slope(a), x), miss * a


def small_models(draw: Draw) -> list[Case]:
    sizes = [(1, 2), (2, 2), (3, 2), (2, 4), (3, 1)]
    cases = [(draw.numbers(D), float(draw.numbers()) + 3, draw.numbers(H, D), draw.numbers(H)) for H, D in sizes]
    # Entries above 1, and a prediction far above y.
    x = torch.tensor([1.5, -1.25], dtype=torch.float64)
    A = draw.numbers(3, 2, scale=0.2) + torch.tensor([1.5, 0.5])
    return [*cases, (x, -1.0, A, draw.numbers(3).abs() + 1)]


MENDED = Exercise(
    mended_gradient,
    [Values("both gradients", 3, small_models), returns("float64 tensors like A and v", 0.5), unchanged()],
    [
        Mistake(
            "bug_still_there",
            "This still gives what suspect_gradient gives. Which of its two results disagrees with the numbers?",
            partial(small_model, lambda a: 1 - a.tanh() ** 2),
        ),
        Mistake(
            "wrong_slope",
            "You are on the right line, but that is not the slope of tanh. At s, it is 1 − tanh(s)².",
            partial(small_model, lambda a: 1 - a),
            partial(small_model, lambda a: 1 + a**2),
            partial(small_model, lambda a: (1 - a) ** 2),
            partial(small_model, lambda a: a * (1 - a)),
            partial(small_model, lambda a: 1 - a.atanh() ** 2),
        ),
        Mistake(
            "slope_left_out",
            "The gradient passes through the tanh as if it were not there. The chain rule needs its slope.",
            partial(small_model, torch.ones_like),
        ),
        Mistake(
            "results_swapped",
            "The two gradients are the wrong way round. Return grad_A first.",
            lambda *arguments: mended_gradient(*arguments)[::-1],
            slip=True,
        ),
    ],
    [
        "One of the two gradients agrees with the numbers. Every line that it uses is innocent.",
        "The slope of tanh at s is 1 − tanh(s)². Which variable is s here, and which is tanh(s)?",
    ],
    forbidden="autograd",
    delicate=lambda d: (d.faint(3), 3.0, d.numbers(2, 3), d.faint(2)),
)
