"""Grade different submissions of 02_forward with `cbow grade` and with stock nbgrader, and compare the rates."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from benchmarks.timing import timed
from grader.course import find_course
from grader.examples import filled_in
from grader.util.files import write_file

LESSON = "02_forward"
_LOSS = "z = W_out @ W_in[context_ids].{pool}(0) * {scale}\nreturn {sign}F.log_softmax(z, 0)[target_id]  # {n}"
_CALLING = "return -log_softmax(compute_logits(average_context(context_ids, W_in), W_out))[target_id]"


def write_class(folder: Path, numbers: range, edition: int = 0) -> None:
    """No two hold the same code. Three in eight are right, one has its marks carried, and four have a mistake."""
    lesson = find_course().lesson(LESSON)
    for n in numbers:
        kind = n % 8
        scale = 1 + (n + 1) / 997 if kind == 7 else 1
        pool, sign = "sum" if kind in (1, 5) else "mean", "" if kind in (3, 5) else "-"
        body = _LOSS.format(pool=pool, scale=scale, sign=sign, n=f"{n}.{edition}")
        answers = {"cbow_forward": body, "what_the_bag_loses": f"Answer {n}."}
        if kind == 2:
            answers |= {"average_context": "return W_in[context_ids].sum(0)", "cbow_forward": f"{_CALLING}  # {n}"}
        notebook = filled_in(lesson, answers)
        write_file(folder / f"s{n:04}" / LESSON / f"{LESSON}.ipynb", json.dumps(notebook))


def grade(work: Path, name: str, count: int) -> tuple[float, float]:
    measured = timed(work, "cbow", "grade", name, "--out", f"{name}-graded")
    results = json.loads((work / f"{name}-graded" / "results.json").read_bytes())["submissions"]
    right = sum(one["exercises"]["cbow_forward"]["score"] == 8 for one in results)
    if len(results) != count or right != (count + 1) // 2:
        raise SystemExit(f"Expected {count} results, half of them right, and got {len(results)} and {right}.")
    return measured


def stock_seconds(course: Path, count: int) -> float:
    timed(course.parent, "cbow", "init", course.name)
    timed(course, "nbgrader", "generate_assignment", LESSON)
    write_class(course / "submitted", range(count))
    return sum(timed(course, "nbgrader", step, LESSON)[0] for step in ("autograde", "generate_feedback")) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=200)
    parser.add_argument("--stock", type=int, default=10, help="how many stock nbgrader gets")
    parser.add_argument("--large", type=int, default=2000, help="the size of a second class, or 0")
    options = parser.parse_args()
    work, count = Path(tempfile.mkdtemp()), options.submissions
    try:
        write_class(work / "class", range(count))
        seconds, peak = grade(work, "class", count)
        print(f"cbow grade, {count}: {seconds:.1f} s, {seconds / count:.3f} s each; {peak:.0f} MB", flush=True)
        write_class(work / "alone", range(1))
        alone, _ = grade(work, "alone", 1)
        print(f"one submission alone: {alone:.1f} s", flush=True)
        write_class(work / "class", range(1, 2), edition=1)
        again, _ = grade(work, "class", count)
        print(f"again, with one file changed: {again:.1f} s, {again / seconds:.2f} of the first run", flush=True)
        if options.stock:
            each = stock_seconds(work / "stock", options.stock)
            print(f"stock nbgrader: {each:.2f} s each, so cbow is {each * count / seconds:.0f} times as fast")
        if large := options.large:
            write_class(work / "large", range(large))
            total, peak = grade(work, "large", large)
            ratio = total / large / (seconds / count)
            print(f"cbow grade, {large}: {total:.0f} s, {ratio:.2f} times as long for each; {peak:.0f} MB")
    finally:
        shutil.rmtree(work)


if __name__ == "__main__":
    main()
