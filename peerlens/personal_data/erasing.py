"""Erasing a person. Their members and graders stay under random ids, so no work or payment is lost."""

import re
import secrets
from collections import defaultdict
from functools import partial

from django.apps import apps
from django.db import transaction
from django.db.models import CharField, Q

from crowd.channels.link import OpenLink
from crowd.syncing import due
from desk.models import Reply
from desk.own_reviews.replies import topic_of
from grading.models import Grader
from inference.models.assessment import TextVectors
from inference.models.reading import ReviewReading, TextReading
from jobs.database import leaving_no_trace
from jobs.errors import UserError
from jobs.progress import Progress, silent
from peerlens.personal_data.mentions import Mention, Search, with_strings
from peerlens.personal_data.people import Person
from peerlens.personal_data.tables import (
    BYTES,
    DELETED,
    OWN_WORDS,
    REFERENCES,
    byte_fields,
    label_of,
    references,
)
from venues import audit
from venues.access import Viewer
from venues.erasures import ERASED, fingerprint, without_signature
from venues.models import (
    Account,
    AuditEntry,
    Edit,
    Erasure,
    HistoryEntry,
    Mail,
    Member,
    Paper,
    Part,
    Role,
    Text,
    Upload,
    Venue,
)
from venues.outbox import withdraw
from venues.services import lock_venue, mark_changed
from venues.word_index import forget_deleted_words


def require_settled(person: Person) -> None:
    """A marketplace knows a worker by their id, and a list of what is owed is no use without it."""
    assignments = person.assignments.select_related("batch")
    if batch := due().filter(assignments__in=assignments).first():
        raise UserError(
            f"They took part in {batch.name} at {batch.venue.slug}, which is still open or has work to pay. "
            "Stop and sync it first."
        )
    for assignment in assignments.filter(link__isnull=False, batch__restored=False):
        if any(each.owed for each in OpenLink(assignment.batch).accounts() if each.assignment == assignment):
            raise UserError(
                f"They are still owed for {assignment.batch.name} at {assignment.batch.venue.slug}. "
                "Pay them, and record that on the batch's page."
            )


def venues_left_without_a_chair(person: Person) -> list[Venue]:
    chairs = Member.objects.filter(role=Role.CHAIR).exclude(pk__in=[member.pk for member in person.members])
    chaired = (member.venue for member in person.members if member.role == Role.CHAIR)
    return [venue for venue in chaired if not chairs.filter(venue=venue).exists()]


def erase_person(person: Person, progress: Progress = silent) -> None:
    """All of it or, with a UserError, none."""
    require_settled(person)
    venues, search = list(Venue.objects.filter(pk__in=person.venue_ids).order_by("pk")), Search(person)
    mentions = list(search.mentions(progress))  # before the transaction, which holds up every grader
    progress("Erasing")
    pseudonyms: dict[int | None, str] = defaultdict(_pseudonym)  # by venue
    with leaving_no_trace(), transaction.atomic():
        for venue in venues:
            lock_venue(venue)
        require_settled(person)
        changed_texts = set()
        for member in person.members:
            changed_texts |= _unsign_reviews(member, person)
            pseudonyms[member.venue_id] = _anonymise_member(member, person)
        for grader in person.graders:
            _anonymise_grader(grader)
        _delete_rows(person, venues)
        for mention in mentions:
            _redact(mention, search, pseudonyms[mention.venue_id])
        _forget_readings(changed_texts | {mention.pk for mention in mentions if mention.model is Text})
        forget_deleted_words()
        for venue in venues:
            mark_changed(venue, Part.PEOPLE, Part.EDITS)
            audit.record(Viewer.operator(venue), audit.Action.CHANGED_ACCESS, "Erased one person")


def _pseudonym() -> str:
    return f"erased-{secrets.token_hex(5)}"


def _remember(venue_id: int, kind: str, keys: set[str], pseudonym: str) -> None:
    Erasure.objects.bulk_create(
        Erasure(venue_id=venue_id, kind=kind, fingerprint=fingerprint(key), pseudonym=pseudonym)
        for key in keys
    )


def _unsign_reviews(member: Member, person: Person) -> set[int]:
    """Earlier versions too. A text keeps its digest, so its grades stand and an import sees no edit."""
    reviews = member.reviews.all()
    versions = [
        *reviews.values_list("text", "remarks"),
        *reviews.values_list("grades__text", "revision_requests__text"),
        *HistoryEntry.objects.filter(review__in=reviews).values_list("text_before", "text_after"),
    ]
    changed = set()
    for text in Text.objects.filter(pk__in={pk for pair in versions for pk in pair if pk}):
        if (body := without_signature(text.body, person.identities, member.name)) != text.body:
            Text.objects.filter(pk=text.pk).update(body=body)
            changed.add(text.pk)
    return changed


def _anonymise_member(member: Member, person: Person) -> str:
    pseudonym, venue, key = _pseudonym(), member.venue, member.external_id
    former = Edit.objects.filter(member=member, field="email").values_list("source_said", flat=True)
    _remember(venue.pk, Erasure.Kind.MEMBER, {key, *person.identities, *filter(None, former)}, pseudonym)
    Member.objects.filter(pk=member.pk).update(external_id=pseudonym, email="", name="", role=Role.NONE)
    for pk, marks in venue.papers.exclude(metareviews=[]).values_list("pk", "metareviews"):
        if {key, member.email} & set(marks):
            marks = {pseudonym if mark in (key, member.email) else mark for mark in marks}
            Paper.objects.filter(pk=pk).update(metareviews=sorted(marks))
    # The log names a member by id after these words. Elsewhere in it, a short id could be a paper's.
    named = re.compile(
        rf"^((?:Added|Removed|Changed|(?:Opened|Changed) the record of) ){re.escape(key)}(?= on | from |$)"
    )
    for pk, detail in venue.audit_entries.filter(detail__contains=key).values_list("pk", "detail"):
        AuditEntry.objects.filter(pk=pk).update(detail=named.sub(rf"\g<1>{pseudonym}", detail))
    return pseudonym


def _anonymise_grader(grader: Grader) -> None:
    """Its pseudonym is its own, or the list of graders would show whose reviews are its owner's."""
    pseudonym = _pseudonym()
    _remember(grader.venue_id, Erasure.Kind.GRADER, {grader.external_id}, pseudonym)
    Grader.objects.filter(pk=grader.pk).update(external_id=pseudonym)
    for assignment in grader.assignments.all():
        assignment.worker, assignment.external_id = pseudonym, _pseudonym()
        assignment.token = secrets.token_urlsafe(24)
        assignment.save(update_fields=["worker", "external_id", "token"])


def _delete_rows(person: Person, venues: list[Venue]) -> None:
    rows_of = {Member: person.members, Account: person.accounts, Grader: person.graders}
    replies = Reply.objects.filter(request__review__reviewer__in=person.members).values_list("pk", flat=True)
    withdraw(Mail.objects.filter(venue__in=venues, topic__in=list(map(topic_of, replies))))
    for label, path in OWN_WORDS.items():
        apps.get_model(label).objects.filter(**{f"{path}__in": person.members}).delete()
    for key in references():
        if REFERENCES.get(label_of(key)) is DELETED:
            theirs = key.model.objects.filter(**{f"{key.name}__in": rows_of[key.related_model]})
            # An edit to a relation keeps an import from undoing a conflict, and holds no name.
            (theirs.filter(paper=None) if key.model is Edit else theirs).delete()
    for field in byte_fields():
        if to_venue := BYTES.get(label_of(field)):
            field.model.objects.filter(**{f"{to_venue}__in": venues}).delete()
    Upload.objects.filter(venue__in=venues).delete()
    Mail.objects.filter(address__in=person.identities).delete()
    person.carried_records.delete()
    Account.objects.filter(pk__in=[account.pk for account in person.accounts]).delete()


def _redact(mention: Mention, search: Search, pseudonym: str) -> None:
    """Prose gets no pseudonym, which would tell graders that two reviews have one writer."""
    row, field = mention.model._default_manager.filter(pk=mention.pk), mention.field
    for value in row.values_list(field.name, flat=True):
        if search.is_signature(mention.venue_id, field, value):
            redacted = pseudonym
        else:
            mark = pseudonym if isinstance(field, CharField) else ERASED
            redacted = with_strings(value, partial(search.pattern(mention.venue_id).sub, mark))
        row.update(**{field.name: redacted[: field.max_length] if field.max_length else redacted})


def _forget_readings(text_ids: set[int]) -> None:
    """They point into the texts as those were, so the venue is read again."""
    TextReading.objects.filter(text__in=text_ids).delete()
    TextVectors.objects.filter(text__in=text_ids).delete()
    ReviewReading.objects.filter(Q(review__text__in=text_ids) | Q(review__remarks__in=text_ids)).delete()
    for venue in Venue.objects.filter(texts__in=text_ids).distinct():
        mark_changed(venue, Part.TEXTS)
