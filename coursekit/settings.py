"""The two settings that the course reads from the environment."""

import os
from pathlib import Path

import platformdirs

from coursekit._failures import Cache, TextError, cache_trouble


def cache_dir() -> Path:
    """The folder for tokenised texts and trained vectors, made if need be. CBOW_CACHE moves it."""
    folder = Path(os.environ.get("CBOW_CACHE") or platformdirs.user_cache_dir("cbow-course")).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TextError(cache_trouble(error, Cache(folder))) from None
    return folder


def quick() -> bool:
    """Whether CBOW_QUICK=1 asks for a small default text and short demos, as CI does."""
    return os.environ.get("CBOW_QUICK") == "1"
