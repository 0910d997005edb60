"""The chores of the lessons' demonstrations, kept here so that the notebooks show the mathematics."""

import difflib
import itertools
import re
import sys
import time
import timeit
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from checker.backends.torch import one_thread
from checker.loops import note_a_step
from checker.notebook.cell import when_the_cell_ends
from coursekit.settings import quick
from coursekit.text import Corpus, TextError, tokenize
from coursekit.vectors import Vectors

__all__ = ["Examples", "known", "milliseconds", "paced", "piece_table", "progress", "show_neighbours", "split_examples"]

_MOST_TOKENS = 3_000_000  # more than a lesson's loop ever visits
_MOST_HELD_OUT = 10_000
_TRIAL, _LONG = 10, 180  # seconds: how long to watch a loop's pace, and how long a whole loop may take in silence
_SLOW = (
    "At this pace, it will take about {minutes} minutes. Either the computer is busy, or an answer of yours is right "
    "but slow: it may loop in Python, or work on the whole vocabulary. Wait, or press Stop and speed it up."
)
_BAR = "{percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}"

Item = TypeVar("Item")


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
    steps = max(1, steps // 10) if quick() else steps
    return paced(range(steps), steps)


def paced(items: Iterable[Item], steps: int) -> Iterator[Item]:
    """The first `steps` items, with a progress bar. It speaks up if the loop over them will take very long."""
    started, warned = time.monotonic(), False
    with ExitStack() as stack:
        # A traceback keeps this generator alive, and tqdm would draw every later bar beneath this one.
        when_the_cell_ends(stack.close, only_if_it_fails=True)
        stack.enter_context(one_thread())
        bar = stack.enter_context(tqdm(total=steps, file=sys.stdout, mininterval=0.5, bar_format=_BAR))
        for done, item in enumerate(itertools.islice(items, steps)):
            elapsed = time.monotonic() - started
            if not warned and elapsed > _TRIAL and (whole := elapsed * steps / max(1, done)) > _LONG:
                warned = True
                bar.write(_SLOW.format(minutes=round(whole / 60)), file=sys.stdout)
            bar.update()
            note_a_step()
            yield item


def milliseconds(function: Callable[..., object], *arguments: object) -> float:
    """The time of one call: the best of several, since anything else on the machine only adds to it."""
    with one_thread():
        return 1000 * min(timeit.repeat(lambda: function(*arguments), number=1, repeat=15))


def known(
    index: Mapping[str, int], words: Sequence[str], count: int | None = None, whole: Container[str] = ()
) -> list[str]:
    """Those of the words that `index` has, read as the text was: without capitals or punctuation.

    `words` may be one string. It says which it leaves out, and suggests close spellings. With `count`, it gives
    that many words or none. `whole` is the text's vocabulary, where `index` is only its commonest part.
    """
    typed = [words] if isinstance(words, str) else words
    tokens = []
    for word in typed:
        tokens += [word] if word in index else tokenize(word) or word.split()
    if count is not None and len(tokens) != count:
        print(f"{' '.join(typed)!r} should be {count} words, and is {len(tokens)}.")
        return []
    for word in dict.fromkeys(word for word in tokens if word not in index):
        if word in whole:
            print(f"{word!r} is not among the {len(index):,} commonest words, and so left out.")
            continue
        close = (
            difflib.get_close_matches(word, index, n=1, cutoff=0.8) if len(word) > 3 else []
        )  # all short words are close
        advice = f" Did you mean {close[0]!r}?" if close else ""
        print(f"{word!r} is rare or absent in this text, and so left out.{advice}")
    found = [word for word in tokens if word in index]
    return found if count in (None, len(found)) else []


def piece_table(vectors: Vectors, n: int) -> tuple[dict[str, int], Tensor]:
    """An id and a row for each run of n characters in the marked words: the mean direction of the words with it."""
    owners: dict[str, list[int]] = {}
    for word, i in vectors.index.items():
        for piece in re.findall(f"(?=(.{{{n}}}))", f"<{word}>"):
            owners.setdefault(piece, []).append(i)
    sizes = torch.tensor([0, *map(len, owners.values())])
    ids = torch.tensor([i for own in owners.values() for i in own], dtype=torch.int64)
    rows = F.embedding_bag(ids, F.normalize(vectors.W_in.double()), sizes.cumsum(0)[:-1])
    return {piece: row for row, piece in enumerate(owners)}, rows


def show_neighbours(vectors: Vectors, words: Sequence[str], count: int = 6) -> None:
    """Print the words whose rows of W_in point most nearly the same way as each of these."""
    words = known(vectors.index, words)
    unit = F.normalize(vectors.W_in)
    order = (unit[[vectors.index[word] for word in words]] @ unit.T).argsort(descending=True)
    for word, row in zip(words, order[:, 1 : count + 1].tolist(), strict=True):
        print(f"{word:>12}: {', '.join(vectors.words[i] for i in row)}")
