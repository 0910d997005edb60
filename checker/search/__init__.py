"""Fault localisation: find where an answer goes wrong, by experiment on its own code.

The search looks for one edit that repairs the answer. If there is none, it makes the edits that brought the answer
nearest to right, one at a time, and searches what is left. docs/checker.md describes the method and the modules.
"""

from collections.abc import Collection, Sequence

from checker.backends import loaded_backends
from checker.calling import keeping_state
from checker.codec import decode
from checker.finding import Finding
from checker.key import Key
from checker.observe import undisturbed
from checker.outcome import Outcome
from checker.search.conclusions import forbidden_call, of_a_repair, of_two_repairs, without_a_repair
from checker.search.edits.edit import Cost
from checker.search.failure import reproduce
from checker.search.program import NoSource, Program
from checker.search.repair import RepairSearch
from checker.search.runner import Runner
from checker.search.sequels import Sequels

# Budgets of counted work, whose unit is about a microsecond.
_FOR_LIKELY_EDITS = 600_000
_FOR_SUBSTITUTIONS = 250_000
_FOR_ALL_EDITS = 1_200_000
_FOR_THE_BEST_LEAD = 700_000

_MOST_LEADS = 5
_MOST_EARLY_LEADS = 2
_STRONG_GAIN = 1.5  # a lead with this much is followed before the unlikely edits are tried


def locate(key: Key, function: object, outcomes: Sequence[Outcome], trusted: Collection[str]) -> Finding | None:
    """Where a failing function goes wrong, if an experiment can show it. The key must hold no hidden case.

    `trusted` names the functions that pass their own checks.
    """
    decode(list(key.cases))  # loads the back ends that the cases need, before their state is saved
    with keeping_state(), undisturbed():
        for backend in loaded_backends():
            backend.seed()
        try:
            runner = Runner(key, Program(function, trusted))
        except (NoSource, RecursionError):
            return None
        failure = reproduce(runner, outcomes)
        if not failure:
            return None
        runner.tighten()
        return _conclude(RepairSearch(runner, failure))


def _conclude(search: RepairSearch) -> Finding | None:
    ban = search.runner.key.forbidden
    if ban and search.failure.outcome.calls:  # no other change can make it pass
        return forbidden_call(search.trace, ban)

    search.try_edits(_FOR_LIKELY_EDITS, highest_cost=Cost.PLAUSIBLE)
    if search.repairs:
        return of_a_repair(search)

    sequels = Sequels(search)
    strong_leads = [lead for lead in search.leads() if lead.progress.gain >= _STRONG_GAIN]
    repaired = sequels.first_repaired(strong_leads[:_MOST_EARLY_LEADS])
    if repaired and repaired.repair_elsewhere:  # two changes on one line may yet turn out to be one
        return of_two_repairs(search, repaired)

    _try_the_rest(search, _FOR_ALL_EDITS)
    if search.repairs:
        return of_a_repair(search)
    leads = search.leads()[:_MOST_LEADS]
    best_sequel = sequels.of(leads[0]) if leads else None
    if best_sequel and not repaired and not best_sequel.search.repairs:
        _try_the_rest(best_sequel.search, _FOR_THE_BEST_LEAD)
    repaired = repaired or sequels.first_repaired(leads)
    if repaired:
        return of_two_repairs(search, repaired)
    return without_a_repair(search, sequels)


def _try_the_rest(search: RepairSearch, budget: int) -> None:
    search.try_substitutions(_FOR_SUBSTITUTIONS)
    search.try_edits(budget)
