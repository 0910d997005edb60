"""How alike written answers are, by the runs of five letters that they share."""

import zlib
from collections.abc import Sequence

import numpy as np

from grader.util.markdown import split_pictures
from grader.util.text import words

_RUN_LENGTH = 5
_BUCKETS = 8192  # into which the runs are hashed
_NEARLY_THE_SAME = 0.8  # a cosine
_FEWEST_LETTERS = 40  # shorter answers agree by chance
_MOST_LETTERS = 2_000  # only the start of a longer answer is read
_MOST_CHARACTERS = 2 * _MOST_LETTERS  # with room for the punctuation, which is dropped


def in_order_of_likeness(texts: Sequence[str]) -> list[int]:
    """The texts' indices, starting with the shortest, and always going on to the most alike that is left."""
    if not texts:
        return []
    likeness = _likeness([_letters(text) for text in texts])
    shortest = min(range(len(texts)), key=lambda index: len(texts[index]))
    order = [shortest]
    while len(order) < len(texts):
        last = order[-1]
        likeness[:, last] = -1  # below every cosine, so that it is not taken again
        order.append(int(likeness[last].argmax()))
    return order


def nearly_the_same(texts: Sequence[str]) -> list[list[int]]:
    """Groups of two or more indices. Each is the first text that is in no group yet, and those close to it."""
    comparable = []
    for text in texts:
        letters = _letters(text)
        comparable.append(letters if len(letters) >= _FEWEST_LETTERS else "")
    is_close = _likeness(comparable) >= _NEARLY_THE_SAME

    is_free = np.ones(len(texts), bool)
    groups = []
    for index in range(len(texts)):
        if not is_free[index]:
            continue
        members = np.flatnonzero(is_close[index] & is_free)
        if len(members) > 1:
            groups.append(members.tolist())
            is_free[members] = False
    return groups


def _letters(answer: str) -> str:
    """The start of an answer, without its pictures, case or punctuation."""
    text, _ = split_pictures(answer)
    letters = " ".join(words(text[:_MOST_CHARACTERS]))
    return letters[:_MOST_LETTERS]


def _likeness(texts: Sequence[str]) -> np.ndarray:
    """The cosine between each two texts' sets of runs. A text without a run is like no other, nor like itself."""
    has_run = np.zeros((len(texts), _BUCKETS), np.float32)
    for index, text in enumerate(texts):
        has_run[index, _buckets(text)] = 1
    lengths = np.sqrt(has_run.sum(axis=1, keepdims=True))
    has_run /= lengths.clip(min=1)
    return has_run @ has_run.T


def _buckets(text: str) -> list[int]:
    """The bucket of each run in the text. Unlike `hash`, a CRC is the same in every process."""
    starts = range(len(text) - _RUN_LENGTH + 1)
    runs = [text[start : start + _RUN_LENGTH] for start in starts]
    return [zlib.crc32(run.encode()) % _BUCKETS for run in runs]
