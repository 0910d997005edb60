"""The pictures that are pasted into Markdown."""

import re

_PICTURE = re.compile(r"!\[[^\]\n]{0,200}\]\((data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+)\)")


def split_pictures(answer: str) -> tuple[str, list[str]]:
    """A written answer's words, and the addresses of its pictures, which hold nothing but an image's bytes."""
    return _PICTURE.sub("[picture]", answer), _PICTURE.findall(answer)
