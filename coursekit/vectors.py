"""Trained word vectors: get them from the cache, save them and score them."""

import hashlib
import inspect
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from coursekit import _files, data, trainer
from coursekit._vectors import Record, Vectors
from coursekit.settings import cache_dir
from coursekit.text import Corpus, load_corpus

__all__ = ["Record", "Scores", "Vectors", "evaluate", "save_word2vec", "trained_vectors"]


@dataclass(frozen=True)
class Scores:
    """Two benchmarks, each with the share of its questions that the vocabulary can answer.

    A score counts only those questions, and is NaN where there are too few to give one.
    """

    wordsim: float  # Spearman's correlation with WordSim-353's ratings (Finkelstein and others)
    wordsim_coverage: float
    analogy: float  # the share of Mikolov and others' analogies answered rightly
    analogy_coverage: float

    def __str__(self) -> str:
        wordsim = "no score" if math.isnan(self.wordsim) else f"{self.wordsim:.2f}"
        analogy = "no score" if math.isnan(self.analogy) else f"{self.analogy:.1%}"
        return (
            f"WordSim-353: {wordsim} (coverage {self.wordsim_coverage:.0%}); "
            f"analogies: {analogy} (coverage {self.analogy_coverage:.0%})"
        )


def trained_vectors(corpus: Corpus | None = None, model: str = "cbow", **settings: Any) -> Vectors:
    """Like `train`, but once for each text and settings. Given no corpus, it uses the chosen text."""
    corpus = load_corpus() if corpus is None else corpus
    call = inspect.signature(trainer.train).bind(corpus, model, **settings)
    call.apply_defaults()
    recipe = {name: value for name, value in call.arguments.items() if name not in ("corpus", "progress")}
    text = hashlib.sha256(corpus.ids.contiguous().numpy().data).hexdigest()
    entry = cache_dir() / f"vectors-{_files.digest(text, corpus.words, recipe)}.npz"
    stamp = _files.checksum(Path(trainer.__file__))  # an edited trainer trains again

    if saved := _files.fetch(entry, stamp):
        W_in, W_out = torch.from_numpy(saved["W_in"]), torch.from_numpy(saved["W_out"])
        return Vectors(corpus.words, corpus.index, corpus.counts, W_in, W_out, Record(**saved["record"]))
    vectors = trainer.train(corpus, model, **settings)
    _files.store(entry, stamp, {"record": asdict(vectors.record)}, W_in=vectors.W_in, W_out=vectors.W_out)
    return vectors


def save_word2vec(path: str | Path, words: Sequence[str], matrix: torch.Tensor | np.ndarray) -> Path:
    """Write word2vec's text format: a line "V D", then each word and its D numbers. Returns the path."""
    rows = _one_row_each(words, matrix)
    for word in words:
        if word.split() != [word]:
            raise ValueError(f"word2vec's format cannot hold {word!r}: a word is not empty and has no spaces.")
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    numbers = " %.9g" * rows.shape[1]  # nine digits bring a float32 back exactly
    with _files.replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{len(words)} {rows.shape[1]}\n")
        for word, row in zip(words, rows, strict=True):
            file.write(f"{word}{numbers % tuple(row.tolist())}\n")
    return path


def evaluate(words: Sequence[str], matrix: torch.Tensor | np.ndarray, rarest: range | None = None) -> Scores:
    """Score one vector for each lower-case word, by the rules of gensim's evaluator. Both tests are English.

    With `rarest`, only the questions whose highest word id is in that range count.
    """
    unit = F.normalize(_one_row_each(words, matrix), dim=1)
    index = {word: i for i, word in enumerate(words)}
    rarest = range(len(words)) if rarest is None else rarest
    return Scores(*_wordsim(index, unit, rarest), *_analogies(index, unit, rarest))


def _one_row_each(words: Sequence[str], matrix: torch.Tensor | np.ndarray) -> torch.Tensor:
    rows = torch.as_tensor(matrix).detach().float()
    if rows.ndim != 2 or len(rows) != len(words):
        raise ValueError(f"Expected a row for each word, shape ({len(words)}, D), and got {tuple(rows.shape)}.")
    if not rows.isfinite().all():
        raise ValueError("The matrix holds NaN or infinity. If training diverged, lower its rate.")
    return rows


def _questions(name: str) -> list[list[str]]:
    text = (data.GENSIM.folder() / name).read_text(encoding="utf-8")
    return [line.lower().split() for line in text.splitlines() if line and line[0] not in "#:"]


def _wordsim(index: dict[str, int], unit: torch.Tensor, rarest: range) -> tuple[float, float]:
    pairs = _questions(data.WORDSIM)
    known = [(index[a], index[b], float(rating)) for a, b, rating in pairs if a in index and b in index]
    known = [pair for pair in known if max(pair[:2]) in rarest]
    cosines = [float(unit[a] @ unit[b]) for a, b, _ in known]
    ratings = [rating for _, _, rating in known]
    coverage = len(known) / len(pairs)
    if len(known) < 3 or len(set(cosines)) == 1 or len(set(ratings)) == 1:
        return math.nan, coverage
    return float(np.corrcoef(_ranks(cosines), _ranks(ratings))[0, 1]), coverage


def _ranks(values: list[float]) -> np.ndarray:
    """Tied values share their mean rank."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def _analogies(index: dict[str, int], unit: torch.Tensor, rarest: range) -> tuple[float, float]:
    questions = _questions(data.ANALOGIES)
    known = [[index[word] for word in four] for four in questions if all(word in index for word in four)]
    known = [four for four in known if max(four) in rarest]
    if not known:
        return math.nan, 0.0
    right = 0
    for block in torch.tensor(known).split(128):  # in blocks, so that the scores stay small
        a, b, c, expected = block.T
        scores = (unit[b] - unit[a] + unit[c]) @ unit.T  # (128, V)
        scores.scatter_(1, block[:, :3], -math.inf)
        right += int((torch.from_numpy(scores.numpy().argmax(1)) == expected).sum())
    return right / len(known), len(known) / len(questions)
