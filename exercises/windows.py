"""Lesson 01."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

import torch
from torch import Tensor

from grader.authoring import Case, Draw, Exercise, Mistake, Values, returns, unchanged


def build_vocabulary(tokens: list[str], min_count: int) -> dict[str, int]:
    counts = Counter(tokens)
    kept_words = [word for word, count in counts.items() if count >= min_count]
    return number(kept_words)


def number(words: Iterable[str], start: int = 0) -> dict[str, int]:
    return {word: i for i, word in enumerate(words, start)}


def renumbered(tokens: list[str], min_count: int) -> dict[str, int]:
    ids: dict[str, int] = {}
    for word in (word for word in tokens if tokens.count(word) >= min_count):
        ids[word] = len(ids)
    return ids


def all_kept(draw: Draw) -> list[Case]:
    return [(["to", "be", "or", "not", "to", "be"], 1), (draw.words("abbcadbe"), 1), (draw.words("a"), 1)]


def some_dropped(draw: Draw) -> list[Case]:
    cases = [(draw.words("abcbc"), 2), (draw.words("abcbdccdbdeed"), 3), (draw.words("ab"), 2), ([], 1)]
    return [*cases, (draw.words("aaab"), 3), (draw.words("aa"), 3), (draw.words("a"), 2)]


VOCABULARY = Exercise(
    build_vocabulary,
    [
        Values("numbers the words in order of first appearance", 2, all_kept),
        Values("the same, with rare words left out", 1.5, some_dropped),
        unchanged(),
    ],
    [
        Mistake(
            "gaps_in_ids",
            "Your ids skip numbers. An id is a row of a matrix, so V words need exactly 0 to V − 1: "
            "hand out a number only to a word that is new and is kept.",
            lambda tokens, n: {w: i for i, w in enumerate(tokens) if tokens.count(w) >= n},
            lambda tokens, n: {w: tokens.index(w) for w in tokens if tokens.count(w) >= n},
            lambda tokens, n: {w: i for w, i in build_vocabulary(tokens, 1).items() if tokens.count(w) >= n},
        ),
        Mistake(
            "renumbered_repeats",
            "A word that you meet again gets a new id. Give an id only to a word that has none yet.",
            renumbered,
        ),
        Mistake(
            "returned_counts",
            "You return how often each word occurs. Use the counts to choose the words, and then number those.",
            lambda tokens, n: {w: tokens.count(w) for w in build_vocabulary(tokens, n)},
        ),
        Mistake(
            "wrong_order",
            "You keep the right words, but sort them. Number them in the order in which they first appear.",
            lambda tokens, n: number(sorted(build_vocabulary(tokens, n))),
            lambda tokens, n: number(sorted(build_vocabulary(tokens, n), key=tokens.count, reverse=True)),
        ),
        Mistake(
            "strict_threshold",
            "A word that occurs exactly min_count times is missing. It should stay: use >=, not >.",
            lambda tokens, n: build_vocabulary(tokens, n + 1),
            slip=True,
        ),
        Mistake(
            "kept_rare_words",
            "Every word gets an id, however rare. Count first, and skip those below min_count.",
            lambda tokens, n: build_vocabulary(tokens, 1),
        ),
        Mistake(
            "starts_at_one",
            "Your ids start at 1. The first row of a matrix is row 0.",
            lambda tokens, n: number(build_vocabulary(tokens, n), 1),
            slip=True,
        ),
        Mistake(
            "inverted_mapping",
            "Your dictionary goes from id to word. It should go from word to id.",
            lambda tokens, n: dict(enumerate(build_vocabulary(tokens, n))),
            slip=True,
        ),
    ],
    [
        "Make two passes: one to count the words, and one to hand out ids.",
        "`Counter(tokens)` counts, and remembers the order in which it first met each word.",
        "While you fill the dictionary, its own length is the id for the next new word.",
    ],
)

Window = tuple[list[str], str]
Context = Callable[[list[str], int, int], list[str]]


def around(words: list[str], i: int, window: int) -> list[str]:
    return words[max(0, i - window) : i] + words[i + 1 : i + window + 1]


def context_windows(sentences: list[list[str]], window: int) -> list[Window]:
    return slide(around, sentences, window)


def slide(context: Context, sentences: list[list[str]], window: int, empty: bool = False) -> list[Window]:
    pairs = [(context(words, i, window), word) for words in sentences for i, word in enumerate(words)]
    return [pair for pair in pairs if pair[0] or empty]


def either_way(context: Context) -> list[Callable[..., list[Window]]]:
    """A wrong context can come out empty, and students both keep and drop those."""
    return [
        partial(slide, context),
        lambda sentences, w: slide(context, [words for words in sentences if len(words) > 1], w, empty=True),
    ]


def one_sentence(draw: Draw) -> list[Case]:
    sizes = [("abc", 1), ("abcdef", 2), ("abaca", 2), ("ab", 3), ("aabcc", 3)]
    return [([draw.words(pattern)], window) for pattern, window in sizes]


def several_sentences(draw: Draw) -> list[Case]:
    words = draw.words("abcdefg")
    cases = [([words[:2], words[2:4]], 1), ([words[:3], words[3:4], [], words[4:]], 2), ([], 2)]
    out_of_order = sorted([words[:2], words[2:5]], reverse=True)
    return [*cases, (out_of_order, 1), ([words[:1]], 3)]


WINDOWS = Exercise(
    context_windows,
    [
        Values("the windows of one sentence", 3, one_sentence),
        Values("several sentences, and one-word sentences", 1.5, several_sentences, core=False),
        unchanged(),
    ],
    [
        Mistake(
            "right_edge_short",
            "Your window is one word short on the right. A slice stops before its end, "
            "so reaching position i + window takes an end of i + window + 1.",
            *either_way(lambda s, i, w: s[max(0, i - w) : i] + s[i + 1 : i + w]),
            slip=True,
        ),
        Mistake(
            "removed_by_value",
            "You remove the target by its spelling. Another copy of that word nearby is real context: "
            "leave out the position, not the word.",
            *either_way(lambda s, i, w: [word for word in around(s, i, w) if word != s[i]]),
            *either_way(lambda s, i, w: without_first(s[max(0, i - w) : i + w + 1], s[i])),
        ),
        Mistake(
            "negative_start",
            "Near the start of a sentence, i − window is negative, and Python counts that from the end. Stop it at 0.",
            *either_way(lambda s, i, w: s[i - w : i] + s[i + 1 : i + w + 1]),
            *either_way(lambda s, i, w: [s[j] for j in range(i - w, i + w + 1) if j != i and -len(s) <= j < len(s)]),
        ),
        Mistake(
            "crosses_sentences",
            "Your windows run on from one sentence into the next. Slide over each sentence by itself.",
            lambda sentences, w: context_windows([[word for words in sentences for word in words]], w),
        ),
        Mistake(
            "target_in_context",
            "The target is inside its own context, so the model could read off the answer.",
            *either_way(lambda s, i, w: s[max(0, i - w) : i + w + 1]),
            partial(slide, lambda s, i, w: s[max(0, i - w) : i + w + 1], empty=True),
        ),
        Mistake(
            "one_side_only",
            "You look to one side only. The context is the words on both sides of the target.",
            *either_way(lambda s, i, w: s[max(0, i - w) : i]),
            *either_way(lambda s, i, w: s[i + 1 : i + w + 1]),
        ),
        Mistake(
            "skipped_edges",
            "Words near the ends of a sentence get no window. They should get a shorter one.",
            partial(slide, lambda s, i, w: around(s, i, w) if w <= i < len(s) - w else []),
        ),
        Mistake(
            "empty_context",
            "A one-word sentence gives a window with no context. There is nothing to guess from: skip it.",
            partial(slide, around, empty=True),
        ),
        Mistake(
            "pair_reversed",
            "Each pair is (target, context). It should be (context, target).",
            lambda sentences, w: [pair[::-1] for pair in context_windows(sentences, w)],
            slip=True,
        ),
    ],
    [
        "Loop over the sentences, and inside that over the positions, with `enumerate`.",
        "The context is two slices joined with +: one that ends at i, and one that starts at i + 1.",
        "A slice may run past the end of a list. It must not start below 0: `max` helps.",
    ],
)


def without_first(words: list[str], word: str) -> list[str]:
    words.remove(word)
    return words


def one_hot(word_id: int, V: int) -> Tensor:
    return (torch.arange(V) == word_id).double()


def positions(draw: Draw) -> list[Case]:
    V = draw.random.randrange(6, 12)
    cases = [(1, 3), (0, 4), (V - 1, V), (draw.random.randrange(2, V - 1), V), (0, 1)]
    # One of so many that no term's hidden cases are the visible ones.
    return [*cases, (draw.random.randrange(40), draw.random.randrange(40, 80))]


ONE_HOT = Exercise(
    one_hot,
    [
        Values("a 1 in the word's place, and 0 elsewhere", 2, positions),
        returns("a float64 tensor of shape (V,)"),
    ],
    [
        Mistake(
            "off_by_one",
            "The 1 is one place away from where it belongs. Ids count from 0, just as positions do.",
            lambda i, V: one_hot(i, V).roll(-1),
            lambda i, V: torch.eye(V)[i + 1],
            slip=True,
        ),
        Mistake(
            "wrong_length",
            "The vector needs one entry for each of the V words, no more and no fewer.",
            lambda i, V: one_hot(i, V + 1),
            lambda i, V: one_hot(i, i + 1),
            lambda i, V: torch.eye(V - 1)[i],
        ),
        Mistake(
            "stored_the_id",
            "You store the id in the vector. The id says where; what goes there is a 1.",
            lambda i, V: one_hot(i, V) * i,
        ),
    ],
    [
        "Start from V zeros, and change one of them.",
        "`torch.zeros` makes float32 unless you give it `dtype=torch.float64`.",
    ],
)
