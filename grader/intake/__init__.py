"""From whatever an LMS hands out to one `Submission` for each student and lesson."""

from grader.intake.collecting import Intake, collect
from grader.intake.roster import Roster, read_roster

__all__ = ["Intake", "Roster", "collect", "read_roster"]
