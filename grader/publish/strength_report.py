"""The words of `cbow build --strength`."""

from collections.abc import Sequence

from grader.publish.strength import Strength, Survivor

UNEXPLAINED = "no altered case"  # the group of the listed mutants that were never seen to differ
_MOST_ADDITIONS = 3  # in a group, of the mutants that add code


def groups_of(strength: Strength, *, in_full: bool = False) -> dict[str, list[Survivor]]:
    """The survivors that are worth an author's look, by the alteration on which they differ from the reference."""
    groups: dict[str, list[Survivor]] = {}
    for survivor in sorted(strength.survivors, key=lambda survivor: (not survivor.differs_when, survivor.adds_code)):
        may_hide = not survivor.adds_code and (survivor.is_of_a_boundary or not strength.altered)
        if survivor.differs_when or may_hide or in_full:
            groups.setdefault(survivor.differs_when or UNEXPLAINED, []).append(survivor)
    return groups


def report(strength: Strength, *, in_full: bool) -> str:
    if strength.obstacle:
        return f"{strength.exercise}: no mutant was tried, because {strength.obstacle}."
    groups = groups_of(strength, in_full=in_full)
    lines = [f"{strength.exercise}: {len(strength.survivors)} of {strength.tried} mutants pass."]
    for when, survivors in groups.items():
        if when == UNEXPLAINED:
            lines.append(f"  {len(survivors)} may be the reference in other words, or differ on one exact input:")
        else:
            lines.append(f"  {len(survivors)} would fail a case where {when}, such as {survivors[0].example}:")
        lines += _listed(strength, survivors, in_full)
    unlisted = len(strength.survivors) - sum(map(len, groups.values()))
    if unlisted:
        lines.append(
            f"  {unlisted} agree with the reference on {strength.altered} altered cases too. --verbose lists them."
        )
    return "\n".join(lines)


def _listed(strength: Strength, survivors: Sequence[Survivor], in_full: bool) -> list[str]:
    count = len(survivors) if in_full else sum(not survivor.adds_code for survivor in survivors) + _MOST_ADDITIONS
    lines = []
    for survivor in survivors[:count]:
        lines.append(f"    {strength.file}:{survivor.line}")
        lines += [f"      {line}" for line in survivor.diff]
    if len(survivors) > count:
        lines.append(f"    and {len(survivors) - count} more")
    return lines
