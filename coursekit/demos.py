"""The chores of the lessons' demonstrations, kept here so that the notebooks show the mathematics."""

import difflib
import sys
import timeit
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from coursekit.settings import quick
from coursekit.text import Corpus, TextError
from coursekit.vectors import Vectors

__all__ = ["Examples", "known", "milliseconds", "progress", "show_neighbours", "split_examples"]

_MOST_TOKENS = 3_000_000  # more than a lesson's loop ever visits
_MOST_HELD_OUT = 10_000


class Examples(NamedTuple):
    contexts: Tensor  # (N, M) word ids, with -1 for padding
    targets: Tensor  # (N,)

    def sample(self, size: int) -> "Examples":
        rows = torch.randint(len(self.targets), (size,))
        return Examples(self.contexts[rows], self.targets[rows])


def split_examples(corpus: Corpus, V: int, window: int) -> tuple[Examples, Examples]:
    """Examples to train on, and examples from held-out passages. Words outside the commonest V become padding."""
    ids = corpus.ids[:_MOST_TOKENS]
    spans = F.pad(ids.where(ids < V, -1), (window, window), value=-1).unfold(0, 2 * window + 1, 1)
    contexts, targets = torch.cat([spans[:, :window], spans[:, window + 1 :]], 1), spans[:, window]
    usable = (targets >= 0) & (contexts >= 0).any(1)
    held = torch.arange(len(ids)) // max(1, min(500, len(ids) // 40)) % 20 == 1
    train, test = (usable & ~held).nonzero()[:, 0], (usable & held).nonzero()[:, 0]
    if not len(train) or not len(test):
        raise TextError(f"{corpus.name} is too short to hold any of it out. Choose a longer text.")
    test = test[:: 1 + len(test) // _MOST_HELD_OUT]
    return Examples(contexts[train], targets[train]), Examples(contexts[test], targets[test])


def progress(steps: int) -> Iterable[int]:
    """`range(steps)` with a progress bar. CBOW_QUICK=1 cuts it to a tenth."""
    return tqdm(range(max(1, steps // 10) if quick() else steps), file=sys.stdout, unit="step", mininterval=0.5)


def milliseconds(function: Callable[..., object], *arguments: object) -> float:
    """The time of one call: the best of several, since anything else on the machine only adds to it."""
    return 1000 * min(timeit.repeat(lambda: function(*arguments), number=1, repeat=15))


def known(index: Mapping[str, int], words: Sequence[str]) -> list[str]:
    """Those of the words that the text has. It says which it lacks, and suggests close spellings."""
    for word in words:
        if word not in index:
            close = difflib.get_close_matches(word.lower(), index, n=1, cutoff=0.8)
            advice = f" Did you mean {close[0]!r}?" if close else ""
            print(f"{word!r} is rare or absent in this text, and so left out.{advice}")
    return [word for word in words if word in index]


def show_neighbours(vectors: Vectors, words: Sequence[str], count: int = 6) -> None:
    """Print the words whose rows of W_in point most nearly the same way as each of these."""
    words = known(vectors.index, [word.lower() for word in words])
    unit = F.normalize(vectors.W_in)
    order = (unit[[vectors.index[word] for word in words]] @ unit.T).argsort(descending=True)
    for word, row in zip(words, order[:, 1 : count + 1].tolist(), strict=True):
        print(f"{word:>12}: {', '.join(vectors.words[i] for i in row)}")
