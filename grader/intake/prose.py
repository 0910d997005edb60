"""Paragraphs: how a text is cut into them, compared, measured, and put together again as an answer."""

import ast
import re
import warnings
from collections.abc import Iterable

from grader.intake.names import tidy

PLACEHOLDER = re.compile(r"[*_]{0,2}YOUR ANSWER HERE(?:[*_]{1,2}|[:.])?")

_SENTENCE_WORDS = 8  # with fewer, a text that stands away from its question is a name or a heading
_UNSPACED_LETTER = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]")  # from Thai to Chinese
_UNSPACED_LETTERS_A_WORD = 2
_STARTS_WITH_A_STRING = re.compile(r"""(?:[ \t]*(?:#.*)?\n)*(?:\w+ *= *)?(?:print)?[(\s]*r?["']""")
_LONGEST_CELL_TO_PARSE = 20_000  # characters


def paragraphs(source: str) -> list[str]:
    return [text.strip("\n") for text in re.split(r"\n[ \t]*\n", source) if text.strip()]


def squeeze(text: str) -> str:
    """The text with single spaces, so that it is the same however its lines were wrapped."""
    return " ".join(text.split())


def word_set(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def is_sentence(text: str) -> bool:
    """Whether a text is as long as a sentence, also in a script that has no spaces."""
    unspaced_words = len(_UNSPACED_LETTER.findall(text)) // _UNSPACED_LETTERS_A_WORD
    return len(text.split()) + unspaced_words >= _SENTENCE_WORDS


def as_answer(texts: Iterable[str]) -> str:
    """The texts as the paragraphs of one answer: each once, and without the placeholder."""
    cleaned = [PLACEHOLDER.sub("", text).strip() for text in texts]
    return "\n\n".join(dict.fromkeys(text for text in cleaned if text))


def quoted_text(source: str) -> str:
    """The text of a code cell that only prints strings, or gives them names. Empty for any other cell."""
    if len(source) > _LONGEST_CELL_TO_PARSE or not _STARTS_WITH_A_STRING.match(source):
        return ""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the backslashes of a formula
            statements = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""

    texts = []
    for statement in statements:
        for value in _values(statement):
            if isinstance(value, ast.Constant) and isinstance(value.value, str):
                texts.append(value.value)
            elif not isinstance(value, ast.Name):
                return ""
    return tidy("\n".join(texts))


def _values(statement: ast.stmt) -> list[object]:
    """What a statement prints, assigns or shows. A statement of another kind gives `[None]`."""
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Call) and isinstance(value.func, ast.Name) and value.func.id == "print":
        return list(value.args)
    return [value]
