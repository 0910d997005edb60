"""The search for a second fault: make a lead's edit, and search what is left."""

from collections.abc import Iterable
from typing import NamedTuple

from checker.finding import Place
from checker.search.edits.edit import Cost, Edit
from checker.search.failure import reproduce
from checker.search.repair import Lead, RepairSearch

# Counted work.
_FOR_A_LEAD = 300_000
_LAST_START = 2_700_000  # once the whole search has done this much, no more leads are followed


class Sequel(NamedTuple):
    """The search of what is left once a lead's edit is made."""

    lead: Lead
    place: Place  # of that edit
    search: RepairSearch

    @property
    def repair_elsewhere(self) -> Lead | None:
        return self.search.repair_away_from(self.place)


class Sequels:
    """The sequels to one search. Each is made when it is first asked for, with the likely edits tried."""

    def __init__(self, search: RepairSearch) -> None:
        self._search = search
        self._made: dict[Edit, Sequel | None] = {}

    def first_repaired(self, leads: Iterable[Lead]) -> Sequel | None:
        for lead in leads:
            if lead.edit not in self._made and self._search.runner.work > _LAST_START:
                continue
            sequel = self.of(lead)
            if sequel and sequel.search.repairs:
                return sequel
        return None

    def of(self, lead: Lead) -> Sequel | None:
        """A lead's sequel. There is none if no failure is left to search."""
        if lead.edit not in self._made:
            self._made[lead.edit] = self._follow(lead)
        return self._made[lead.edit]

    def _follow(self, lead: Lead) -> Sequel | None:
        program = self._search.program
        runner = self._search.runner.of_edited(program.edited(lead.edit.changes(), lead.edit.at))
        failure = reproduce(runner, outcomes=None)
        if not failure:
            return None
        rest = RepairSearch(runner, failure)
        rest.try_edits(_FOR_A_LEAD, highest_cost=Cost.PLAUSIBLE)
        return Sequel(lead, program.place(lead.edit.at), rest)
