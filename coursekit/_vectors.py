"""What training returns. `coursekit.vectors` is the public home of these classes."""

from dataclasses import dataclass, field

import torch


@dataclass(frozen=True)
class Record:
    """How some vectors were trained."""

    model: str
    text: str  # the corpus's name
    settings: dict[str, float]  # as `train` used them, with its defaults filled in
    seconds: float  # wall time
    examples: int  # predictions made: windows for CBOW, pairs for skip-gram
    losses: list[float] = field(repr=False)  # the negative-sampling loss of an example, as training went
    loss_examples: list[int] = field(repr=False)  # the examples seen by each entry of `losses`


@dataclass(frozen=True, eq=False, repr=False)
class Vectors:
    """Two vectors for each word of a corpus: row i of each matrix belongs to `words[i]`."""

    words: list[str]
    index: dict[str, int]
    counts: torch.Tensor  # (V,)
    W_in: torch.Tensor  # (V, D) float32: a word as context. These are "the word vectors".
    W_out: torch.Tensor  # (V, D) float32: a word as target
    record: Record

    def __repr__(self) -> str:
        record = self.record
        return (
            f"Vectors({record.model} on {record.text!r}: {len(self.words):,} words, {self.W_in.shape[1]} "
            f"dimensions, {record.examples:,} examples in {record.seconds:.1f} s)"
        )
