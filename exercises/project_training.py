"""Lesson 09: the module, the loop and the derived gradient.

A key holds only numbers, so a class and a loop over a model are each tried through a short function that the
lesson provides. The references here give what those functions return.
"""

from collections.abc import Sequence
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from grader.authoring import Case, Draw, Exercise, Function, Mistake, Values, returns, unchanged

PAD = -1


def try_model(
    contexts: Tensor, targets: Tensor, noise: Tensor, W_in: Tensor, W_out: Tensor, k: int
) -> tuple[Tensor, Tensor]:
    return modelled(contexts, targets, noise, W_in, W_out, k)


def modelled(
    contexts: Tensor,
    targets: Tensor,
    noise: Tensor,
    W_in: Tensor,
    W_out: Tensor,
    k: int,
    mask: Function = lambda contexts: contexts != PAD,
    count: Function = lambda real: real.sum(1, keepdim=True),
    stand_in: int = PAD,
    roles: tuple[int, int] = (0, 1),
    learns: tuple[bool, bool] = (True, True),
) -> tuple[Tensor, Tensor]:
    with torch.enable_grad():
        both = torch.stack([W_in, W_out]).requires_grad_()
        inputs, outputs = both[roles[0]], both[roles[1]]
        rows = inputs[contexts.where(contexts != PAD, stand_in)] * mask(contexts)[..., None]
        h = rows.sum(1) / count(contexts != PAD)
        real = F.logsigmoid((h * outputs[targets]).sum(1)).sum()
        loss = -real - k / len(noise) * F.logsigmoid(-h @ outputs[noise].T).sum()
        (gradients,) = torch.autograd.grad(loss, both)
    return loss.detach(), gradients * torch.tensor(learns)[:, None, None]


def batch(draw: Draw, rows: Sequence[str], V: int, D: int, K: int, dtype: torch.dtype = torch.float64) -> Case:
    """In a row, "_" is padding. "0" and "z" are the first and last words, which padding gets confused with."""
    ids = {"_": PAD, "0": 0, "z": V - 1}
    contexts = [[ids.get(letter, draw.random.randrange(V)) for letter in row] for row in rows]
    targets, noise = (torch.tensor(draw.random.choices(range(V), k=n)) for n in (len(rows), K))
    return torch.tensor(contexts), targets, noise, draw.numbers(V, D).to(dtype), draw.numbers(V, D).to(dtype), K + 1


def batches(draw: Draw) -> list[Case]:
    sizes = [(["0z"], 3, 2, 1), (["0_", "zw"], 3, 2, 2), (["_0z_", "wwzz", "__w0"], 5, 3, 4), (["_z", "w_"], 4, 1, 2)]
    cases = [batch(draw, *size) for size in sizes]
    # Long rows, as training makes them, in each matrix in turn. There are more examples and noise words than k.
    *ids, W_in, W_out, _ = batch(draw, ["z_", "0z", "_0"], V=3, D=2, K=5)
    cases.append((*ids, (W_in.abs() + 4) * torch.tensor([1, -1]), W_out, 1))
    cases.append((*ids, W_in.abs(), W_out.abs() + 4, 6))
    # Every word in one batch, so that no id can be taken for padding. And one word alone, beside padding.
    _, *rest = batch(draw, ["w", "w"], V=8, D=2, K=3)
    cases.append((torch.arange(8).view(2, 4), *rest))
    cases.append(batch(draw, ["0_"], V=3, D=2, K=2))
    # Enough rows that a bag's start has to be a running total, and no two of them alike.
    _, _, *rest = batch(draw, ["w"], V=5, D=2, K=2)
    cases.append(
        (torch.tensor([[0, 1, 2], [3, PAD, PAD], [PAD, 4, 1], [2, 2, PAD]]), torch.tensor([3, 0, 2, 4]), *rest)
    )
    return cases


def whole_row(real: Tensor) -> int:
    return real.shape[1]


MODEL = Exercise(
    try_model,
    [
        Values("the loss", 3, batches, part=0),
        Values("the gradients of both matrices", 1.5, batches, core=False, part=1),
        Values("float32 weights", 0.25, lambda d: [batch(d, ["0z_"], 2, 2, 1, torch.float32)], core=False),
        returns("a loss of shape (), with the dtype of the weights", 0.25),
    ],
    [
        Mistake(
            "nothing_to_learn",
            "Your loss is right, but a matrix gets no gradient. Each must be kept as `self.W_in` or `self.W_out`, "
            "in an `nn.Parameter` or an `nn.Embedding`. `from_pretrained` needs `freeze=False`.",
            *(partial(modelled, learns=learns) for learns in [(False, False), (False, True), (True, False)]),
        ),
        Mistake(
            "padding_in_the_count",
            "You leave the padding out of the sum, but divide by the full width. Divide by each row's real words.",
            partial(modelled, count=whole_row),
        ),
        Mistake(
            "padding_as_a_word",
            "The padding is looked up, and counts as a word. Its vectors must stay out of the sum.",
            *(partial(modelled, mask=torch.ones_like, count=whole_row, stand_in=n) for n in (PAD, 0)),
            *(partial(modelled, mask=torch.ones_like, stand_in=n) for n in (PAD, 0)),
        ),
        Mistake(
            "padding_refused",
            "It is right without padding, and fails with it. An embedding has no row −1: leave the padding out of "
            "the lookup, or put a real id in its place and mask that row.",
            lambda contexts, *rest: modelled(contexts.where(contexts != PAD, 10**6), *rest),
        ),
        Mistake(
            "summed_context",
            "You add each context's vectors up. CBOW takes their mean.",
            partial(modelled, count=lambda real: 1),
        ),
        Mistake(
            "wrong_matrix",
            "A lookup goes to the wrong matrix. Contexts come from W_in; targets and noise words come from W_out.",
            *(partial(modelled, roles=roles) for roles in [(0, 0), (1, 1), (1, 0)]),
        ),
    ],
    [
        "`__init__` is four lines: `super().__init__()`, the two embeddings, and `self.k`.",
        "In `forward`, first get h, of shape (B, D), as in lesson 4. Then look up the targets and the noise in "
        "`self.W_out`, and hand all three to `batch_noise_loss`.",
        "With `real = contexts != -1`, the ids are `contexts[real]`, and the sizes are `real.sum(dim=1)`. "
        "`F.embedding_bag` takes those ids, then `self.W_in.weight`, and then the starts.",
    ],
)


def try_fit(start: Tensor, batches: Sequence[Sequence[Tensor]], rate: float) -> tuple[list[float], Tensor]:
    return descend(start, batches, rate)


def descend(
    start: Tensor,
    batches: Sequence[Sequence[Tensor]],
    rate: float,
    share: Function = lambda step, steps: 1 - step / steps,
    carried: float = 0,
    late: bool = False,
) -> tuple[list[float], Tensor]:
    w, gradient, losses = start, torch.zeros_like(start), []
    rates = [rate * share(step, len(batches)) for step, _ in enumerate(batches)]
    for step, (x, y, z) in enumerate(batches):
        inputs = torch.stack([x, y])
        miss = w @ inputs - z
        gradient = carried * gradient + 2 * inputs @ miss
        w = w - rates[step] * gradient
        losses.append(float(((w @ inputs - z if late else miss) ** 2).sum()))
    return losses, w


def planes(draw: Draw) -> list[Case]:
    def points(steps: int) -> list[Case]:
        return [tuple(draw.numbers(3, 2)) for _ in range(steps)]

    cases = [(draw.numbers(2), points(steps), rate) for steps, rate in [(2, 0.2), (3, 0.25), (6, 0.1), (1, 0.3)]]
    # Numbers above 1, which nothing may clip: first in the weights and the points, and then in the rate.
    cases.append((draw.numbers(2).abs() + 2, [tuple(draw.numbers(3, 3).abs() + 1) for _ in range(2)], 0.01))
    cases.append((draw.numbers(2), points(2), 1.5))
    return cases


def compounded(step: int, steps: int) -> float:
    return float(torch.prod(1 - torch.arange(step + 1, dtype=torch.float64) / steps))


FIT = Exercise(
    try_fit,
    [Values("the weights at the end", 3, planes, part=1), Values("the losses", 1, planes, core=False, part=0)],
    [
        Mistake(
            "gradients_pile_up",
            "`backward` adds to the gradients that are already there, so each step repeats all the earlier ones. "
            "Call `optimiser.zero_grad()` in every step.",
            partial(descend, carried=1),
        ),
        Mistake(
            "constant_rate",
            'Your rate never falls. Set `optimiser.param_groups[0]["lr"]` in every step, or step your scheduler.',
            partial(descend, share=lambda step, steps: 1),
        ),
        Mistake(
            "rate_off_by_one",
            "Your rate falls one step early or late. Step 0 uses the whole rate, and the last uses rate / steps.",
            partial(descend, share=lambda step, steps: 1 - (step + 1) / steps),
            partial(descend, share=lambda step, steps: 1 - max(0, step - 1) / steps),
            partial(descend, share=lambda step, steps: 1 - step / max(1, steps - 1)),
            slip=True,
        ),
        Mistake(
            "rate_compounds",
            "Each step shrinks the rate that the last one had already shrunk. Start from the first rate every time.",
            partial(descend, share=compounded),
        ),
        Mistake(
            "never_steps",
            "The weights end where they began. Each step needs `loss.backward()`, and then `optimiser.step()`, "
            "with no `zero_grad()` between them.",
            partial(descend, share=lambda step, steps: 0),
        ),
        Mistake(
            "loss_after_the_step",
            "The weights are right, but you record each loss after its step. Keep the one that you differentiated.",
            partial(descend, late=True),
            slip=True,
        ),
    ],
    [
        "Make the optimiser once, before the loop. `enumerate(batches)` gives each step's number and its batch.",
        "A step has five parts: set the rate, clear the old gradients, compute the loss, go backward, and step.",
        "`model(*batch)` is the loss, and `loss.item()` is its number.",
    ],
)


def position_gradient(context_ids: Tensor, target_id: int, W_in: Tensor, W_out: Tensor, p: Tensor) -> Tensor:
    rows = W_in[context_ids]
    a = p.softmax(0)
    h = a @ rows
    error = (W_out @ h).softmax(0) - F.one_hot(torch.tensor(target_id), len(W_out))
    grad_h = error @ W_out
    grad_a = rows @ grad_h
    return a * (grad_a - a @ grad_a)


def derived(
    ids: Tensor,
    target: int,
    W_in: Tensor,
    W_out: Tensor,
    p: Tensor,
    back: Function = lambda a, grad_a: a * (grad_a - a @ grad_a),
    pool: Function = lambda a, rows: a @ rows,
    softmax: Function = lambda scores: scores.softmax(0),
) -> Tensor:
    a = softmax(p)
    error = softmax(W_out @ pool(a, W_in[ids])) - torch.eye(len(W_out))[target]
    return back(a, W_in[ids] @ (error @ W_out))


def weighted(draw: Draw, *sizes: tuple[str, int, int]) -> list[Case]:
    return [(*draw.example(pattern, V, D), draw.numbers(len(pattern) - 1)) for pattern, V, D in sizes]


def ordinary(draw: Draw) -> list[Case]:
    cases = weighted(draw, ("abc", 3, 2), ("abcd", 4, 3), ("abacb", 5, 2), ("ab", 2, 2), ("aaa", 1, 2))
    # The last word as the target, and two context words that pull hard in opposite ways.
    W_in = draw.numbers(6, 2) + torch.tensor([[6.0], [-2], [0], [0], [0], [0]])
    W_out = draw.numbers(6, 2, scale=0.3) + torch.eye(6)[:, 5:]
    return [*cases, (torch.tensor([0, 1]), 5, W_in, W_out, draw.numbers(2, scale=0.2))]


def large(draw: Draw) -> list[Case]:
    ((ids, target, W_in, W_out, p),) = weighted(draw, ("abc", 3, 2))
    return [(ids, target, W_in, W_out, p + 1000), (ids, target, W_in.abs(), W_out + 3000, p)]


POSITIONS = Exercise(
    position_gradient,
    [
        Values("the gradient", 6, ordinary),
        Values("very large p, and very large logits", 1, large, core=False),
        returns("a float64 tensor of shape (M,)", 0.5),
        unchanged(),
    ],
    [
        Mistake(
            "stops_at_the_weights",
            "This is the gradient with respect to a, and it is right. One link is left: a is the softmax of p.",
            partial(derived, back=lambda a, grad_a: grad_a),
        ),
        Mistake(
            "own_weight_only",
            "You follow p[j] into a[j] alone. The weights add up to 1, so raising p[j] also lowers all the others.",
            partial(derived, back=lambda a, grad_a: a * (1 - a) * grad_a),
            partial(derived, back=lambda a, grad_a: a * grad_a),
        ),
        Mistake(
            "softmax_link_wrong",
            "You are right as far as a, and the softmax's derivative is nearly right. "
            "Work out ∂a[i]/∂p[j] again, once for i = j and once for i ≠ j.",
            partial(derived, back=lambda a, grad_a: grad_a - a @ grad_a),
            partial(derived, back=lambda a, grad_a: a * (grad_a - grad_a.mean())),
            partial(derived, back=lambda a, grad_a: a * (grad_a - grad_a.sum())),
            partial(derived, back=lambda a, grad_a: a * (grad_a + a @ grad_a)),
        ),
        Mistake(
            "plain_mean",
            "Your forward pass takes the plain mean of the rows. In this model, h weighs them by a.",
            partial(derived, pool=lambda a, rows: rows.mean(0)),
        ),
        Mistake(
            "divided_by_m",
            "Your result is M times too small. The weights a have taken the place of 1/M.",
            lambda ids, *rest: derived(ids, *rest) / len(ids),
            slip=True,
        ),
        Mistake(
            "sign_flipped",
            "You have the way downhill. The gradient points uphill.",
            lambda *case: -derived(*case),
            slip=True,
        ),
        Mistake(
            "no_max_shift",
            "Your derivation is right, but `exp` overflows on large scores. Use `torch.softmax`.",
            partial(derived, softmax=lambda scores: scores.exp() / scores.exp().sum()),
            harmless=True,
        ),
    ],
    [
        "Go back one link at a time, and name each result: the logits, h, a, and then p. Lesson 3 has the first two.",
        "h is a sum of M terms, and a[j] is in only one of them. So what is ∂h/∂a[j], and how does it meet ∂L/∂h?",
        "p[j] is in the denominator of every a[i]. Use the quotient rule for ∂a[i]/∂p[j], with i = j and with i ≠ j, "
        "and add up over i. Adding 1 to all of p changes nothing, so your M numbers must add up to 0.",
    ],
    forbidden="autograd",
    delicate=lambda d: (*d.example("abcde", 5, 3), torch.tensor([0, 0, -28, -30]) + d.numbers(4)),
)
