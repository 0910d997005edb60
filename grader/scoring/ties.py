"""Which attempt counts, where nothing but its marks can tell."""

from collections.abc import Mapping, Sequence

from grader.marking.results import Judged
from grader.scoring.values import Entry


def best_attempt(tied: Sequence[Entry], verdicts: Mapping[str, Judged]) -> Entry:
    """The attempt with the most automatic marks. Among equals the upload's id decides, and never their order."""

    def worth(attempt: Entry) -> tuple[float, str]:
        results = verdicts[attempt.fingerprint].results.values() if attempt.fingerprint else ()
        return sum(result.score for result in results), attempt.submission.upload

    return max(tied, key=worth)
