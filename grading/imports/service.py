"""Storing a file's grades, all or none. A grade that differs from the stored one becomes its next version."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isclose
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from grading.imports.reader import REPEATED, GradeFile, GradeRecord, read_grades
from grading.models import Grade, Grader
from grading.rubric import CRITERIA
from jobs.errors import UserError
from jobs.progress import Progress, silent
from venues import audit
from venues.access import Viewer
from venues.bulk import CHUNK_SIZE, chunks, insert_rows
from venues.erasures import pseudonyms_of
from venues.imports.preview import group_skipped
from venues.imports.report import skipped_lines
from venues.models import Erasure, Relation, Venue
from venues.parsers.cells import quoted
from venues.parsers.containers.sources import Source
from venues.parsers.headers import Reading
from venues.parsers.records import Skipped
from venues.services import reload_for_import

OWN_WORK = "The grader wrote this review or has a conflict with its paper"
COLUMNS = ("venue", "review", "grader", "text", "version", "excluded_reason", "overall", *CRITERIA)


class _Review(NamedTuple):
    pk: int
    paper_id: int
    text_id: int
    reviewer_id: int | None
    delegated_by_id: int | None


@dataclass
class GradeImport:
    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = ", ".join(f"{self.counts[what]:,} {what}" for what in ("added", "revised", "unchanged"))
        lines = [f"Grades: {counts}."]
        if repeats := sum(row.reason == REPEATED for row in self.skipped):
            lines.append(f"Repeated (grader, review) pairs: {repeats:,}. The last row of each counts.")
        if left := self.counts["out of reach"]:
            lines.append(f"Left for another chair, being of your own reviews or your conflicts: {left:,}.")
        if self.counts["own"]:
            lines.append(f"Stored but excluded: {self.counts['own']:,}. {OWN_WORK}.")
        return "\n".join(
            [*lines, *skipped_lines(group_skipped(self.skipped)), *(f"Note: {n}" for n in self.notes)]
        )


def import_grades(
    viewer: Viewer,
    sources: Sequence[Source],
    progress: Progress = silent,
    *,
    dry_run: bool = False,
    reading: Reading | None = None,
) -> GradeImport:
    found = read_grades(sources, progress, reading)
    with transaction.atomic():
        reload_for_import(viewer.venue, lock=True)
        progress("Storing the grades")
        done = _store(viewer, found)
        transaction.set_rollback(dry_run)
    return done


def _store(viewer: Viewer, found: GradeFile) -> GradeImport:
    venue = viewer.venue
    reviews = _reviews_in_reach(viewer, found)
    done = GradeImport(
        skipped=[row for row in found.skipped if not row.paper or row.paper in reviews], notes=found.notes
    )
    grades = {pair: record for pair, record in found.grades.items() if pair[1] in reviews}
    done.counts["out of reach"] = len(found.grades) - len(grades)
    erased = pseudonyms_of(venue, Erasure.Kind.GRADER, {grader for grader, _ in grades})
    if erased:
        grades = {(erased.get(grader, grader), key): record for (grader, key), record in grades.items()}
        done.notes.append("The files name a grader who was erased. Their grades stay under an anonymous id.")
    graders = _graders(venue, {grader for grader, _ in grades})
    collected_here = set(venue.graders.exclude(source="import").values_list("pk", flat=True))
    members = _members(venue, graders)
    conflicts = set(
        Relation.objects.filter(paper__venue=venue, kind__in=Relation.CONFLICTING).values_list(
            "paper_id", "member_id"
        )
    )
    current = Grade.objects.filter(venue=venue, current=True)
    columns = ("grader_id", "review_id", "pk", "version", "excluded_reason", "overall", *CRITERIA)
    stored = {row[:2]: row[2:] for row in current.values_list(*columns).iterator()}
    rows, revised = [], []
    for (grader, key), record in grades.items():
        review, member = reviews[key], members.get(grader)
        pk, version, reason, *values = stored.pop((graders[grader], review.pk), (None, 0, ""))
        if pk and _same(record, values):
            done.counts["unchanged"] += 1
            continue
        if graders[grader] in collected_here:
            raise UserError(
                f"{record.where}: {quoted(grader)} grades on this site, so a file cannot grade for them."
            )
        done.counts["revised" if pk else "added"] += 1
        revised += [pk] if pk else []
        wrote_it = member in (review.reviewer_id, review.delegated_by_id)
        if member and (wrote_it or (review.paper_id, member) in conflicts):
            reason = OWN_WORK
            done.counts["own"] += 1
        row = [venue.pk, review.pk, graders[grader], review.text_id, version + 1, reason or record.not_used]
        rows.append([*row, record.overall, *record.ratings])
    for chunk in chunks(revised):
        Grade.objects.filter(pk__in=chunk).update(current=False, changed_at=timezone.now())
    insert_rows(Grade, COLUMNS, rows)
    if rows:
        audit.record(viewer, audit.Action.CHANGED_DATA, f"Imported grades from {found.files[0][0]}")
    return done


def _reviews_in_reach(viewer: Viewer, found: GradeFile) -> dict[str, _Review]:
    """Not the importer's own reviews, or the counts would tell who graded them; nor those of conflicts."""
    rows = viewer.venue.reviews.values_list("external_id", *_Review._fields)
    reviews = {key: _Review(*row) for key, *row in rows}
    for (_, key), record in found.grades.items():
        if key not in reviews:
            hint = "Check the id." if reviews else "Import the reviews first."
            raise UserError(f"{record.where}: {viewer.venue.slug} has no review {quoted(key)}. {hint}")
    return {key: review for key, review in reviews.items() if viewer.sees_grades_of(review.pk)}


def _graders(venue: Venue, keys: set[str]) -> dict[str, int]:
    known = set(venue.graders.values_list("external_id", flat=True))
    Grader.objects.bulk_create(
        [Grader(venue=venue, external_id=key, source="import") for key in sorted(keys - known)], CHUNK_SIZE
    )
    return dict(venue.graders.values_list("external_id", "pk"))


def _members(venue: Venue, graders: dict[str, int]) -> dict[str, int]:
    """The graders who are surely members. A short id such as 7 may stand for two people in two files."""
    by_email = dict(venue.members.exclude(email="").values_list("email", "pk"))
    return {key: by_email[key.lower()] for key in graders if key.lower() in by_email}


def _same(record: GradeRecord, stored: list[float | None]) -> bool:
    """A spreadsheet keeps 15 digits, and a file with only the overall grade does not unsay the criteria."""
    return all(
        new is None or (old is not None and isclose(new, old, abs_tol=1e-9))
        for new, old in zip((record.overall, *record.ratings), stored, strict=True)
    )
