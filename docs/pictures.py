"""Write the README's pictures: `make pictures`. It runs lesson 04 and the demo, and needs Chromium on PATH."""

import base64
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import sync_playwright

from grader.course import find_course
from grader.examples import write_example_class

HERE = Path(__file__).parent


def before_and_after() -> None:
    notebook = nbformat.read(find_course().lesson("04_training").source_path, as_version=4)
    last = next(n for n, cell in enumerate(notebook.cells) if '"before training"' in cell.source)
    notebook.cells = notebook.cells[: last + 1]
    figure = NotebookClient(notebook).execute().cells[last].outputs[0]
    (HERE / "before-and-after.png").write_bytes(base64.b64decode(figure.data["image/png"]))


def feedback() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        write_example_class(Path(name))
        command = ["grade", "submissions", "--out", "graded", "--allow-unconfined"]
        subprocess.run([sys.executable, "-m", "grader", *command], cwd=name, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 940, "height": 835})
        page.goto(Path(name, "graded/feedback/summed/02_forward.html").as_uri())
        page.screenshot(path=HERE / "feedback.png")


if __name__ == "__main__":
    before_and_after()
    feedback()
