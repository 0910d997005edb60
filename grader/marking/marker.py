"""Mark one lesson's submissions: run each, judge every try, and keep the best."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cattrs

from coursekit.engine.explain import BELOW_THE_RAISE
from coursekit.engine.files import digest
from coursekit.engine.judge import Verdict, judge, not_attempted
from coursekit.engine.layout import Block
from coursekit.engine.outcome import Outcome
from coursekit.engine.readings import bare, leaves
from grader.child import MOST_TRIES, NEEDS_A_GPU
from grader.course.lessons import Item, Lesson, earlier_id
from grader.marking.carrying import carried, earlier_than, references
from grader.marking.launchers import Launcher
from grader.marking.pointing import believable, search_order
from grader.marking.stored_keys import StoredKeys
from grader.marking.supervisor import Event, Job, Observed, run, run_once
from grader.values import Judged, Limits, Program, Result

_REMEMBERED = 64
_CHECK = re.compile(r"\bcheck\((\w+)\)")
_UNREADABLE = (
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    cattrs.BaseValidationError,
)
_UNREACHED = {
    "below": BELOW_THE_RAISE,
    "inside": "Your function only defines another one of the same name. Delete the outer `def`.",
    "elsewhere": "There is code for it in the notebook, but calling the function of this name does not finish it.",
}
# An answer that raises one of these may well have worked on the student's own machine.
_AWAY = re.compile(
    r"\w*(Permission|FileNotFound|OS|Import|ModuleNotFound|Text|URL|gai|Memory)Error|.*allocate memory"
    f"|.*{NEEDS_A_GPU}",
    re.I,
)


@dataclass(frozen=True)
class _Try:
    verdict: Verdict
    event: Event = field(default_factory=dict)
    behaviour: str = ""  # equal for wrong answers that give the same results
    failure: str = ""  # why it gave no results at all
    called: Sequence[str] = ()  # the earlier exercises that were replaced


@dataclass(frozen=True)
class Marker:
    lesson: Lesson
    stored: StoredKeys
    limits: Limits
    # Most of a class gives the same few sets of outcomes, and comparing those is quicker than judging.
    _judged: list[tuple[tuple[str, object], _Try]] = field(default_factory=list)

    def fingerprint(self, program: Program) -> str:
        return digest(self.stored.version, self.limits, list(program.cells), sorted(program.modules.items()))

    def mark(self, launcher: Launcher, program: Program) -> Judged:
        job = self._job(program)
        observed = run(launcher, job, self.limits)
        chosen, doubts, wrong = {}, [], set()
        for test in self.lesson.tests:
            tries = self._tries(test, observed)
            best = _best(tries)
            if not all(one.verdict.passed for one in tries):
                wrong.add(test.id)
            if not best.verdict.passed and (failed := [one for one in self._suspects(test, job) if one in wrong]):
                alone = replace(job, tasks={test.id: job.tasks[test.id]}, passed_over=observed.left_out)
                second = run(launcher, replace(alone, references=references(test.id, self.lesson, failed)), self.limits)
                best, observed.unsure = self._carry(test, best, second, failed), observed.unsure or second.unsure
            where = observed.written.get(test.id, "")
            if (why := _UNREACHED.get(where)) and (
                not best.verdict.attempted or where == "inside" and not best.verdict.share
            ):
                best = replace(best, verdict=not_attempted(test.id, why))
                doubts.append(f"{test.id} has code that was never reached.")
            chosen[test.id] = best
            if not best.verdict.passed and not best.called:
                doubts += self._doubts(test, best, observed)
        doubts += ["The process that ran this code failed, perhaps through no fault of the code."] * observed.unsure
        chosen |= self._pointed(launcher, job, program, observed, chosen)
        results = {test.id: self._result(test, chosen[test.id], program) for test in self.lesson.tests}
        notes = (*observed.notes, *dict.fromkeys(doubts))
        return Judged(program.cells, results, notes, bool(doubts), program.modules, observed.unsure)

    def _job(self, program: Program) -> Job:
        provided = {
            n: cell for n, cell in enumerate(program.cells) if cell.strip() in self._skipped or earlier_id(cell)
        }
        checks = {n: [*_CHECK.findall(cell), *self._skipped.get(cell.strip(), ())] for n, cell in provided.items()}
        demos, exercises = "\n".join(self._skipped), [*self._tasks]
        return Job(
            self.lesson.setup,
            program.cells,
            program.modules,
            [*provided],
            demos,
            checks,
            exercises,
            self._tasks,
            self.lesson.wrappers,
        )

    @cached_property
    def _skipped(self) -> dict[str, list[str]]:
        """The course's own demos, checks and tests, each with its grade id if it has one."""
        lesson, setup = self.lesson, {source.strip() for source in self.lesson.setup}
        cells = [c for c in lesson.outline.cells if c.kind == "code" and c.grade_id not in lesson.answer_cells]
        skipped: dict[str, list[str]] = {}
        for grade_id, source in [*((c.grade_id, c.source) for c in cells), *((t.id, t.source) for t in lesson.tests)]:
            skipped.setdefault(source.strip(), []).extend([grade_id] if grade_id else [])
        return {source: names for source, names in skipped.items() if source not in setup}

    @cached_property
    def _tasks(self) -> dict[str, str]:
        return {
            test.id: json.dumps(vars(self.stored.keys[test.exercise].task()) if test.exercise else test.source)
            for test in self.lesson.tests
        }

    def _suspects(self, test: Item, job: Job) -> list[str]:
        """The earlier exercises that the student's code names anywhere but in a `def` or a check."""
        own = "\n".join([*(cell for n, cell in enumerate(job.code) if n not in job.provided), *job.modules.values()])
        earlier = earlier_than(test.id, self.lesson)
        return [name for name in earlier if re.search(rf"(?<!def )(?<!check\()(?<!hint\()\b{name}\b", own)]

    def _tries(self, test: Item, observed: Observed) -> list[_Try]:
        tries = [self._judge(test, event) for event in observed.tries.get(test.id, ())]
        if why := observed.stopped.get(test.id):
            failure = "out of memory" if "memory" in why else "time-out" if re.search("finish|time", why) else "crash"
            tries.append(
                _Try(Verdict.saying([Block("title", f"{test.id}: no marks. {why}")]), {}, digest(why), failure)
            )
        elif (event := observed.undefined.get(test.id)) and not any(one.verdict.attempted for one in tries):
            why = str(event.get("why"))[:500]
            tries.append(
                _Try(
                    Verdict.saying([Block("title", f"{test.id}: no marks. {why}")]),
                    event,
                    digest(why),
                    "syntax error" if "cell" in event else "crash",
                )
            )
        return tries or [_Try(not_attempted(test.id, "The notebook has no function of that name."))]

    def _carry(self, test: Item, own: _Try, observed: Observed, failed: Sequence[str]) -> _Try:
        second = _best(self._tries(test, observed))
        said = second.event.get("called")
        called = [name for name in failed if isinstance(said, list) and name in said]
        verdict = carried(self.stored.keys[test.id], own.verdict, second.verdict, called)
        return _Try(verdict, own.event, digest(verdict.message) * (not verdict.passed), "", called) if verdict else own

    def _pointed(
        self, launcher: Launcher, job: Job, program: Program, observed: Observed, chosen: dict[str, _Try]
    ) -> dict[str, _Try]:
        """The wrong answers in which the search found the place, with that in their verdicts."""
        keys = self.stored.keys
        passed = {name: one.verdict.passed for name, one in chosen.items() if name in keys}
        wrong = {name: one for name, one in chosen.items() if one.verdict.states and not (passed[name] or one.called)}
        if not wrong:
            return {}
        searches = {
            str(one.event.get("at")): search_order(keys[name], one.event["outcomes"], one.verdict.mistakes, passed)
            for name, one in wrong.items()
        }
        tasks = {name: job.tasks[name] for name in wrong}
        events = run_once(launcher, replace(job, tasks=tasks, searches=searches), self.limits, observed)
        return {
            name: replace(one, verdict=judge(keys[name], _outcomes(one.event), finding))
            for name, one in wrong.items()
            if (finding := believable(keys[name], events, program))
        }

    def _judge(self, test: Item, event: Event) -> _Try:
        said = test.id, event.get("outcomes", event.get("error"))
        if found := next((one for seen, one in self._judged if seen == said), None):
            return replace(found, event=event)
        try:
            if not test.exercise:
                problem = str(event["error"])[:100]
                verdict = (
                    Verdict.saying([Block("title", f"{test.id}: no marks. {problem}")])
                    if problem
                    else Verdict.saying([Block("title", f"{test.id}: passed.")], share=1)
                )
                return _Try(verdict, event, problem and digest(problem))
            verdict = judge(self.stored.keys[test.exercise], outcomes := _outcomes(event))
            wrong = verdict.attempted and not verdict.passed
            crashed = wrong and not verdict.share and any(outcome.error for outcome in outcomes)
            found = _Try(verdict, event, digest(_behaviour(outcomes)) if wrong else "", "crash" * crashed)
        except _UNREADABLE:
            return _Try(
                Verdict.saying([Block("title", f"{test.id}: what it returned could not be read.")]), {}, "unreadable"
            )
        if (verdict.share or verdict.mistakes) and len(self._judged) < _REMEMBERED:
            self._judged.append((said, found))
        return found

    def _doubts(self, test: Item, best: _Try, observed: Observed) -> Iterator[str]:
        """Reasons to think that these marks were lost to the way in which the notebook was run."""
        if why := observed.stopped.get(test.id):
            yield f"{test.id} was stopped. {why}"
        elif len(observed.tries.get(test.id, ())) >= MOST_TRIES:
            yield f"{test.id} was tried {MOST_TRIES} times, and a better version may have been passed over."
        elif test.exercise and {*best.verdict.mistakes} & self.stored.keys[test.exercise].advice.keys():
            return  # a known mistake explains it
        errors = [outcome.error.text for outcome in _outcomes(best.event) if outcome.error]
        if error := next(filter(_AWAY.match, errors), None):
            yield f"{test.id} raised {error[:200]}, which may not happen on the student's own machine."
        elif name := next((one for one in self._to_define(test) if f"name '{one}' is not" in "".join(errors)), None):
            yield f"{test.id} needs {name}, which is not defined. It may be there under another name."
        elif observed.differences and (best.verdict.attempted or not best.event):
            yield f"Marks were lost, and the notebook may run differently here: {observed.differences[0]}."
        elif "why" in best.event and best.failure == "crash":
            yield f"{test.id} has code that was never reached."

    def _to_define(self, test: Item) -> list[str]:
        cell = self.lesson.answer_cells.get(self.lesson.cell_of.get(test.id, ""), "")
        return re.findall(r"(?m)^(?:def|class) (\w+)", cell)

    def _result(self, test: Item, best: _Try, program: Program) -> Result:
        verdict, criteria, sections = best.verdict, [], [test.section]
        if test.exercise:
            key, headings = self.stored.keys[test.exercise], self.stored.sections[test.exercise]
            total = sum(one.weight for one in key.criteria)
            states = verdict.states or ["not tried"] * len(key.criteria)
            criteria = [
                (one.label, round(test.points * one.weight / total, 2), str(state))
                for one, state in zip(key.criteria, states, strict=True)
            ]
            named = (heading or test.section for name, heading in headings.items() if name in verdict.mistakes)
            sections = list(dict.fromkeys(named)) or sections
        earlier = [one.section for one in self.lesson.tests if one.id in best.called]
        cell = best.event.get("cell")
        return Result(
            test.marks_for(verdict.share),
            verdict.attempted,
            verdict.mistakes,
            verdict.message[:4000],
            criteria,
            list(dict.fromkeys(earlier if earlier and verdict.passed else earlier + sections)),
            best.behaviour,
            code=program.cells[cell] if isinstance(cell, int) and 0 <= cell < len(program.cells) else "",
            carried_from=best.called,
            failure=best.failure,
            lines=verdict.lines,
            kind=verdict.kind,
            blocks=verdict.blocks if len(verdict.message) <= 4000 else (),
            advice={name: key.advice[name] for name in verdict.mistakes if name in key.advice},
        )


def _best(tries: Sequence[_Try]) -> _Try:
    """Students have unlimited tries with `check`, so the best counts. Between equals, the one that says most."""
    return max(reversed(tries), key=lambda one: (one.verdict.share, one.verdict.attempted, bool(one.verdict.mistakes)))


def _outcomes(event: Event) -> list[Outcome]:
    return cattrs.structure(event.get("outcomes", ()), list[Outcome])


def _behaviour(outcomes: Iterable[Outcome]) -> str:
    """Equal for two answers that give the same results, however they are written."""
    readings = [[one.error.name] if one.error else leaves(bare(one.value)) for one in outcomes]
    return json.dumps([[f"{x + 0:.5g}" if isinstance(x, int | float) else x for x in one] for one in readings])
