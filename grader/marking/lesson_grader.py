"""Mark one lesson's submissions: run each, judge every try, keep the best, and then look for the faults."""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from checker.finding import Finding
from checker.judge import Verdict, not_attempted
from grader.assignment import Limits
from grader.course import Course
from grader.course.lessons import Item, Lesson
from grader.course.manifest import ConditionalWarmUp
from grader.execution.launchers import Launcher
from grader.execution.protocol import Found, Harness, Job, Search, StandIns, Tried
from grader.execution.supervisor import Observations, run_job, run_job_once
from grader.intake.values import Program
from grader.marking import doubts
from grader.marking.answer_text import AnswerText
from grader.marking.carrying import Retry, carry_forward, earlier_exercises
from grader.marking.denials import denials_of, without_details
from grader.marking.harnesses import rewritten_classes
from grader.marking.jobs import JobMaker
from grader.marking.pointing import searches_for, with_finding
from grader.marking.results import CriterionMark, Judged, Result
from grader.marking.stored_keys import StoredKeys
from grader.marking.tries import JudgedTry, TryJudge, best_try
from grader.util.files import digest

_LONGEST_MESSAGE = 4000
_LIMITS_FOR_A_SEARCH = 4
_MAGICS = ConditionalWarmUp(re.compile(r"^\s*[%!]|^\s*pip ", re.M), code="%time x = 1")


class LessonGrader:
    """What marks the code of one lesson, with its hidden keys kept in `key_folder`. Threads may share it."""

    def __init__(self, course: Course, lesson: Lesson, key_folder: Path, limits: Limits) -> None:
        self.lesson = lesson
        self.settings = course.manifest.grading
        self.limits = limits
        self.stored = StoredKeys(course, lesson, key_folder)
        self.jobs = JobMaker(lesson, self.stored.keys, limits, self.settings.expected_errors)
        self.judge = TryJudge(self.stored.keys)
        self.findings: dict[str, Finding] = {}  # of the searches so far, by their identities

    def fingerprint(self, program: Program) -> str:
        """A digest of all that the program's verdicts depend on."""
        code = [list(program.cells), sorted(program.modules.items())]
        data = [(path, hashlib.sha256(content).hexdigest()) for path, content in sorted(program.files.items())]
        return digest(self.stored.version, self.limits, *code, *data, *sorted(program.withheld))

    def warm_up_for(self, programs: Collection[Program]) -> list[str]:
        cells = set(self.lesson.setup)
        for program in programs:
            cells.update(self.lesson.own_cells(program.cells))
        warm_ups = (_MAGICS, *self.settings.warm_up_if)
        return [warm_up.code for warm_up in warm_ups if any(map(warm_up.pattern.search, cells))]

    def mark(self, launcher: Launcher, program: Program) -> Judged:
        marking = _Marking(self, launcher, program)
        for test in self.lesson.tests:
            marking.settle(test)
        marking.point_at_faults()
        return marking.judged()


class _Marking:
    """The marking of one program. Making it runs the notebook."""

    def __init__(self, grader: LessonGrader, launcher: Launcher, program: Program) -> None:
        self._lesson = grader.lesson
        self._keys = grader.stored.keys
        self._sections = grader.stored.sections
        self._limits = grader.limits
        self._judge = grader.judge
        self._findings = grader.findings
        self._launcher = launcher
        self._program = program
        self._job = grader.jobs.job_for(program)
        self._observations: Observations = run_job(launcher, self._job, self._limits)

        self._best: dict[str, JudgedTry] = {}  # by test
        self._ever_wrong: set[str] = set()  # the tests that failed any try
        self._unattempted: set[str] = set()
        self._echoes: set[str] = set()  # the exercises that may or may not have been attempted
        self._doubts: list[str] = []
        self._denials = denials_of(self._job, self._observations)
        self._machine_failed = self._observations.machine_failed

    def settle(self, test: Item) -> None:
        """Decide a test's marks. The tests before it must have been settled."""
        tries = self._judge.judge_all(test, self._observations)
        best = best_try(tries)
        if not all(judged.verdict.passed for judged in tries):
            self._ever_wrong.add(test.id)
        if not best.verdict.passed:
            best = self._carried_forward(test, best)
        if best.verdict.share:
            self._doubts += [
                doubts.carried_from_an_echo(test, name) for name in best.carried_from if name in self._echoes
            ]

        why_unreached = doubts.why_unreached(test, best, self._observations)
        if why_unreached:
            best = replace(best, verdict=not_attempted(test.id, why_unreached))
            self._doubts.append(doubts.never_reached(test))
        elif all(judged.is_blank for judged in tries):
            self._unattempted.add(test.id)
        elif all(judged.is_blank or judged.is_echo for judged in tries):
            self._echoes.add(test.id)
        if not best.verdict.passed:
            key = self._keys.get(test.id)
            self._doubts += doubts.doubts_about_lost_marks(
                self._lesson, test, key, best, self._observations, self._denials
            )
        if best.verdict.doubt:
            self._doubts.append(best.verdict.doubt)
        if test.id in self._job.harnesses:
            self._doubts += self._doubts_about_the_harness(test, best)
        self._best[test.id] = best

    def point_at_faults(self) -> None:
        """Add to each wrong answer's message the place that the search finds. It changes no mark."""
        searches = searches_for(self._best, self._keys)
        texts: dict[str, AnswerText] = {}  # by test
        identities: dict[str, str] = {}
        new_searches = []
        for search in searches:
            name = search.at.test
            texts[name] = self._text_of(name)
            identities[name] = texts[name].identity(search)
            if identities[name] not in self._findings:
                new_searches.append(search)

        for name, finding in self._search(new_searches).items():
            self._findings[identities[name]] = texts[name].without_comments(finding)

        for name, identity in identities.items():
            if identity in self._findings:
                finding = texts[name].as_written(self._findings[identity])
                self._best[name] = with_finding(self._best[name], self._keys[name], finding, self._program)

    def judged(self) -> Judged:
        all_doubts = list(dict.fromkeys(self._doubts))
        if self._machine_failed:
            all_doubts.append(doubts.MACHINE_FAILED)
        return Judged(
            code=self._program.cells,
            results={test.id: self._result(test) for test in self._lesson.tests},
            notes=(*self._observations.notes, *all_doubts),
            needs_look=bool(all_doubts),
            modules=self._program.modules,
            unsure=self._machine_failed,
        )

    def _text_of(self, test: str) -> AnswerText:
        names = [test, *self._job.harnesses.get(test, Harness()).answers]
        return AnswerText(self._program, self._lesson.own_cells(self._program.cells), names)

    def _search(self, searches: Sequence[Search]) -> dict[str, Finding]:
        """What one more child finds, by test."""
        if not searches:
            return {}
        names = [search.at.test for search in searches]
        job = replace(self._job_for_only(names), searches=searches, essentials_only=self._observations.essentials_only)
        # The search's budget is counted, so this limit is only for a child that hangs. A slow machine must not meet it.
        limits = replace(self._limits, seconds=self._limits.seconds * _LIMITS_FOR_A_SEARCH)
        events = run_job_once(self._launcher, job, limits)
        return {event.test: event.finding for event in events if isinstance(event, Found) and event.test in names}

    def _carried_forward(self, test: Item, best: JudgedTry) -> JudgedTry:
        """The try with right versions of the wrong exercises that it calls, if that is fairer. Or else `best`."""
        wrong_earlier = [name for name in earlier_exercises(self._lesson, test.id) if name in self._ever_wrong]
        wrong_earlier = _named_by_the_student(wrong_earlier, self._job)
        if not wrong_earlier:
            return best

        def retry(stand_ins: StandIns) -> Retry:
            observations = self._run_again(replace(self._job_for_only([test.id]), stand_ins=stand_ins))
            self._denials += without_details(observations, test.id)
            second = best_try(self._judge.judge_all(test, observations))
            return Retry(second.verdict, second.event.stand_ins_called if isinstance(second.event, Tried) else ())

        carried = carry_forward(
            self._lesson,
            self._keys[test.id],
            best.verdict,
            wrong_earlier=wrong_earlier,
            unattempted=self._unattempted,
            retry=retry,
        )
        if carried is None:
            return best
        behaviour = "" if carried.verdict.passed else digest(carried.verdict.message)
        return JudgedTry(carried.verdict, best.event, behaviour=behaviour, carried_from=list(carried.called))

    def _doubts_about_the_harness(self, test: Item, best: JudgedTry) -> list[str]:
        found = []
        if best.verdict.share:
            rewritten = rewritten_classes(self._job.harnesses[test.id], self._lesson.own_cells(self._program.cells))
            found += [doubts.rewritten_class(test, name) for name in rewritten]
        if not best.verdict.passed and self._earns_more_without_the_harness(test, best):
            found.append(doubts.changed_harness(test))
        return found

    def _earns_more_without_the_harness(self, test: Item, best: JudgedTry) -> bool:
        """Whether a test does better with the provided code as the notebook has it, which may be an older release's."""
        if test.id in self._observations.interruptions:
            return False
        is_worked_on = any(test.id in source for source in self._lesson.own_cells(self._program.cells))
        is_untouched = not best.verdict.attempted and not is_worked_on
        if is_untouched or doubts.has_a_listed_mistake(self._keys.get(test.id), best):
            return False
        observations = self._run_again(replace(self._job_for_only([test.id]), harnesses={}))
        as_handed_in = best_try(self._judge.judge_all(test, observations))
        return as_handed_in.verdict.share > best.verdict.share

    def _run_again(self, job: Job) -> Observations:
        observations = run_job(self._launcher, job, self._limits)
        self._machine_failed |= observations.machine_failed
        return observations

    def _job_for_only(self, tests: Collection[str]) -> Job:
        """A job that tries just these tests, and skips what the first one could not get past."""
        tasks = {name: self._job.tasks[name] for name in tests}
        return replace(self._job, tasks=tasks, skipped=self._observations.left_out)

    def _result(self, test: Item) -> Result:
        best = self._best[test.id]
        verdict = best.verdict
        advice = self._keys[test.exercise].advice if test.exercise else {}
        cells = self._program.cells
        has_a_cell = best.cell is not None and 0 <= best.cell < len(cells)
        return Result(
            score=test.marks_for(verdict.share),
            attempted=verdict.attempted,
            mistakes=verdict.mistakes,
            message=verdict.message[:_LONGEST_MESSAGE],
            blocks=verdict.blocks if len(verdict.message) <= _LONGEST_MESSAGE else (),
            criteria=self._marks_by_criterion(test, verdict),
            sections=self._sections_to_read(test, best),
            behaviour=best.behaviour,
            code=cells[best.cell or 0] if has_a_cell else "",
            carried_from=best.carried_from,
            failure=best.failure,
            lines=verdict.lines,
            kind=verdict.kind,
            advice={name: advice[name] for name in verdict.mistakes if name in advice},
        )

    def _marks_by_criterion(self, test: Item, verdict: Verdict) -> list[CriterionMark]:
        criteria = self._keys[test.exercise].criteria if test.exercise else ()
        total_weight = sum(criterion.weight for criterion in criteria)
        states = verdict.states or ["not tried"] * len(criteria)
        return [
            CriterionMark(criterion.label, round(test.points * criterion.weight / total_weight, 2), state)
            for criterion, state in zip(criteria, states, strict=True)
        ]

    def _sections_to_read(self, test: Item, best: JudgedTry) -> list[str]:
        """The headings of the lesson that explain what went wrong."""
        sections = [earlier.section for earlier in self._lesson.tests if earlier.id in best.carried_from]
        only_earlier_is_wrong = sections and best.verdict.passed
        if not only_earlier_is_wrong:
            by_mistake = self._sections[test.exercise] if test.exercise else {}
            named = [by_mistake[name] or test.section for name in by_mistake if name in best.verdict.mistakes]
            sections += named or [test.section]
        return list(dict.fromkeys(sections))


def _named_by_the_student(exercises: Sequence[str], job: Job) -> list[str]:
    """Those of the exercises that the student's code names anywhere but in a `def`, a check or a hint."""
    provided = {cell.cell for cell in job.provided}
    cells = [source for number, source in enumerate(job.code) if number not in provided]
    code = "\n".join([*cells, *job.modules.values()])
    return [name for name in exercises if re.search(rf"(?<!def )(?<!check\()(?<!hint\()\b{name}\b", code)]
