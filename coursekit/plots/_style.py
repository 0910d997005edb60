"""One look for every figure, and the way that a figure reaches the page."""

import base64
import html
import io
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
CONTEXT, TARGET, MEAN, OTHER, INK = "#0072B2", "#E69F00", "#009E73", "#A0A0A0", "#222222"
SERIES = (INK, "#CC79A7", "#56B4E9", "#D55E00")  # for what is not a word's role
_DPI, _SHOWN_DPI = 144, 90


def panels(count: int, width: float, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    """On white, so that it reads the same in a dark theme."""
    figure = Figure((width, height), facecolor="white", layout="constrained")
    axes = list(figure.subplots(1, count, squeeze=False, **options)[0])
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def role_colours(count: int, context: Collection[int], target: int | None) -> list[str]:
    return [TARGET if i == target else CONTEXT if i in context else OTHER for i in range(count)]


def numbers(values: Any) -> np.ndarray:
    return np.asarray(values.detach().numpy() if hasattr(values, "detach") else values, dtype=float)


def render(figure: Figure, alt: str) -> dict[str, str]:
    """The figure in each form that a front end may want. Only the HTML can carry the alt text."""
    png = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # a text in another script
        figure.savefig(png, format="png", dpi=_DPI)
    data, width = base64.b64encode(png.getvalue()).decode(), round(figure.get_figwidth() * _SHOWN_DPI)
    tag = f'<img alt="{html.escape(alt)}" width="{width}" style="max-width:100%" src="data:image/png;base64,{data}">'
    return {"text/html": tag, "image/png": data, "text/plain": alt}


def show(figure: Figure, alt: str) -> None:
    display(render(figure, alt), raw=True)
