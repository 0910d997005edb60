"""Pasted pictures and code blocks in Markdown."""

import re

_PICTURE = re.compile(r"!\[[^\]\n]{0,200}\]\((data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+)\)")


def split_pictures(answer: str) -> tuple[str, list[str]]:
    """A written answer's words, and the addresses of its pictures, which hold nothing but an image's bytes."""
    return _PICTURE.sub("[picture]", answer), _PICTURE.findall(answer)


def is_picture(address: str) -> bool:
    """Whether an address holds an image's bytes, and nothing else."""
    return bool(_PICTURE.fullmatch(f"![]({address})"))


def fenced(text: str, language: str = "text") -> str:
    """A Markdown code block that the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
