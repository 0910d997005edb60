"""Train our CBOW and gensim's on one text with the same settings, and score both with gensim's evaluator."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath

from coursekit.text import TextError, load_corpus
from coursekit.trainer import train
from coursekit.vectors import save_word2vec

_SENTENCE = 10_000  # the longest that gensim takes
_THREADS, _NEGATIVES = 2, 15


def clocked(work: Callable[[], Any]) -> tuple[Any, list[float]]:
    wall, cpu = time.perf_counter(), time.process_time()
    return work(), [time.perf_counter() - wall, time.process_time() - cpu]


def scores(vectors: KeyedVectors) -> list[float]:
    similarity = vectors.evaluate_word_pairs(datapath("wordsim353.tsv"))[1][0]
    return [similarity, 100 * vectors.evaluate_word_analogies(datapath("questions-words.txt"))[0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", help='a text file, "default" or "text8"')
    defaults = {"dim": 100, "window": 5, "min-count": 10, "epochs": 10, "sample": 2e-4, "rate": 0.05, "seeds": 3}
    for name, value in defaults.items():
        parser.add_argument(f"--{name}", type=type(value), default=value)
    options = parser.parse_args()
    try:
        corpus = load_corpus(options.text, options.min_count)
    except TextError as error:
        parser.error(str(error))
    print(corpus)
    # Both get the same tokens, already in memory. gensim's pass to count them is left out of its time.
    sentences = [[corpus.words[i] for i in piece.tolist()] for piece in corpus.ids.split(_SENTENCE)]
    shared = {"window": options.window, "sample": options.sample, "epochs": options.epochs}

    runs: dict[str, list[list[float]]] = {"ours": [], "gensim": []}
    for seed in range(options.seeds):
        settings = {"dim": options.dim, "negatives": _NEGATIVES, "rate": options.rate, "threads": _THREADS}
        vectors, times = clocked(partial(train, corpus, progress=False, seed=seed, **settings, **shared))
        with tempfile.TemporaryDirectory() as folder:
            path = save_word2vec(Path(folder, "vectors.txt"), vectors.words, vectors.W_in)
            runs["ours"].append(times + scores(KeyedVectors.load_word2vec_format(path)))

        settings = {"vector_size": options.dim, "negative": _NEGATIVES, "alpha": options.rate, "workers": _THREADS}
        model = Word2Vec(min_count=1, seed=seed, **settings, **shared)
        model.build_vocab(sentences)
        _, times = clocked(partial(model.train, sentences, total_examples=len(sentences), epochs=options.epochs))
        runs["gensim"].append(times + scores(model.wv))

    for n, name in enumerate(["wall s", "CPU s", "WordSim-353", "analogies %"]):
        ours, theirs = ([run[n] for run in own] for own in runs.values())
        spans = [f"{statistics.mean(one):.3g} ({min(one):.3g} to {max(one):.3g})" for one in (ours, theirs)]
        print(f"{name:12} ours {spans[0]}; gensim {spans[1]}; ratio {sum(ours) / (sum(theirs) or 1):.2f}")


if __name__ == "__main__":
    main()
