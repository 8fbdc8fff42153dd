"""Compare a release with the earlier ones."""

from collections.abc import Mapping

from course.gradebook.book import Gradebook
from course.gradebook.facts import RELEASED_TOTALS, Student
from course.gradebook.grades import NOTHING_SUBMITTED
from course.gradebook.identity import Registry
from course.tables import parse_number


def has_mark_to_clear(book: Gradebook, student: Student) -> bool:
    """Whether a mark was released, in a row that no other student's mark now fills."""
    if book.registry.find_shared_row(student):
        return False
    releases = (batch.options.get(RELEASED_TOTALS, {}) for batch in book.batches)
    return any(parse_number(totals.get(str(student.id), "")) is not None for totals in releases)


def list_changes(book: Gradebook, totals: Mapping[Student, str]) -> list[str]:
    """Return a line for each student, or member who changed team, whose total is another."""
    if not (released := book.options.get(RELEASED_TOTALS)):
        return []
    earlier_totals = {s: released.get(str(s.id), NOTHING_SUBMITTED) for s in totals}
    earlier_teams, lines = find_released_teams(book), []
    teams = set(earlier_teams.values())  # a team that has been renamed since is not among them
    for student, total in totals.items():
        if earlier_totals[student] != total:
            lines.append(f"{student.label}: {earlier_totals[student]} -> {total}")
        for person in book.registry.people[student]:
            team = earlier_teams.get(person.id)
            earlier = earlier_totals[team] if team else NOTHING_SUBMITTED
            if team is not student and (team or student in teams) and earlier != total:
                lines.append(f"{person.name}, now in {student.label}: {earlier} -> {total}")
    return lines


def find_released_teams(book: Gradebook) -> dict[str, Student]:
    """Return each person's team at the last release, by their id; none if there are no teams."""
    roster_ids = [batch_id for batch_id in book.rosters if batch_id <= book.last_release_id]
    if not (roster_ids and book.roster.teams):
        return {}
    registry = Registry(book.list_students(), book.load_roster(max(roster_ids)))
    return {person.id: student for student, people in registry.people.items() for person in people}
