"""How alike written answers are, by the runs of five letters that they share."""

import zlib
from collections.abc import Sequence

import numpy as np

from grader.util.markdown import split_pictures
from grader.util.text import words

_RUN, _BUCKETS = 5, 1 << 13
_NEARLY_THE_SAME = 0.8
_SHORTEST, _LONGEST = 40, 2_000  # letters. Shorter answers agree by chance, and only the start of a longer one is read.


def in_order_of_likeness(texts: Sequence[str]) -> list[int]:
    """From the shortest, always on to the likest that is left."""
    likeness = _likeness(list(map(_letters, texts)))
    order = [min(range(len(texts)), key=lambda n: len(texts[n]))] if texts else []
    while len(order) < len(texts):
        likeness[:, order[-1]] = -1
        order.append(int(likeness[order[-1]].argmax()))
    return order


def nearly_the_same(texts: Sequence[str]) -> list[list[int]]:
    """Groups of two or more. Each is the first text that is in no group yet, and those that are close to it."""
    letters = [text if len(text) >= _SHORTEST else "" for text in map(_letters, texts)]
    close, free, groups = _likeness(letters) >= _NEARLY_THE_SAME, np.ones(len(texts), bool), []
    for n in range(len(texts)):
        if free[n] and len(members := np.flatnonzero(close[n] & free)) > 1:
            groups.append(members.tolist())
            free[members] = False
    return groups


def _letters(text: str) -> str:
    return " ".join(words(split_pictures(text)[0][: 2 * _LONGEST]))[:_LONGEST]


def _likeness(texts: Sequence[str]) -> np.ndarray:
    """The cosine of each pair."""
    rows = np.zeros((len(texts), _BUCKETS), np.float32)
    for row, text in zip(rows, texts, strict=True):
        row[[zlib.crc32(text[n : n + _RUN].encode()) % _BUCKETS for n in range(len(text) - _RUN + 1)]] = 1
    rows /= np.sqrt(rows.sum(1, keepdims=True)).clip(1)
    return rows @ rows.T
