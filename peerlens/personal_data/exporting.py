"""All that is held about one person, as plain data."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import BinaryField, Model, QuerySet
from django.utils import timezone

from crowd.models import Assignment
from desk.models import CarriedRecord
from grading.models import Grade, Grader
from inference.models.attention import Flag, RevisionRequest
from jobs.progress import Progress, silent
from peerlens.archive.contents import foreign_keys, is_secret
from peerlens.personal_data.mentions import Search, strings_in
from peerlens.personal_data.people import Person
from peerlens.personal_data.tables import label_of, own_models
from venues import audit
from venues.access import Viewer
from venues.models import Account, Member, Review, Text, Venue

# Whatever refers to one of the person's rows in these tables is about them too.
FOLLOWED = (Member, Account, Grader, Review, Flag, RevisionRequest, Assignment)
# These references lead to other people's reviews.
NOT_FOLLOWED = {"venues.Review.delegated_by", "inference.RevisionRequest.asked_by"}
# Of a grade that someone else gave to one of their reviews, these would tell who it was.
ABOUT_ITS_GRADER = ("grader_id", "created_at", "changed_at", "seconds", "id")
AROUND_A_MENTION = 100  # characters


def export_person(person: Person, progress: Progress = silent) -> dict[str, Any]:
    found: dict[type[Model], set[Any]] = defaultdict(set)
    for model, rows in [(Member, person.members), (Account, person.accounts), (Grader, person.graders)]:
        _collect(model, {row.pk for row in rows}, found)  # type: ignore[attr-defined]
    found[CarriedRecord] = set(person.carried_records.values_list("pk", flat=True))
    written = Review.objects.filter(reviewer__in=person.members)
    found[Text] = {pk for pair in written.values_list("text", "remarks") for pk in pair if pk}
    venues = list(Venue.objects.filter(pk__in=person.venue_ids).order_by("pk"))
    data = {
        "made_at": timezone.now(),
        "known_as": sorted(person.identities | person.names),
        "venues": [{"id": venue.pk, "short_name": venue.slug, "name": venue.name} for venue in venues],
        "tables": {
            model._meta.label: list(_rows(model._default_manager.filter(pk__in=pks), person))
            for model, pks in found.items()
            if pks
        },
        "mentions": list(_mentions(person, found, progress)),
    }
    for venue in venues:
        audit.record(Viewer.operator(venue), audit.Action.EXPORTED, "Exported what is held about one person")
    return data


def _collect(
    model: type[Model], pks: set[Any], found: dict[type[Model], set[Any]], follow: bool = True
) -> None:
    new = pks - found[model]
    found[model] |= new
    if not (new and follow and model in FOLLOWED):
        return
    keys = [key for other in own_models() for key in foreign_keys(other) if key.related_model is model]
    for key in sorted(keys, key=lambda key: label_of(key) in NOT_FOLLOWED):
        rows = key.model._default_manager.filter(**{f"{key.name}__in": new})
        _collect(key.model, set(rows.values_list("pk", flat=True)), found, label_of(key) not in NOT_FOLLOWED)


def _rows(rows: QuerySet[Any], person: Person) -> Iterator[dict[str, Any]]:
    fields = rows.model._meta.concrete_fields
    own_graders = {grader.pk for grader in person.graders}
    names = [field.attname for field in fields if not (is_secret(field) or isinstance(field, BinaryField))]
    for row in rows.order_by("pk").values(*names):
        if rows.model is Grade and row["grader_id"] not in own_graders:
            row = {name: value for name, value in row.items() if name not in ABOUT_ITS_GRADER}
        elif rows.model is CarriedRecord:
            row["reviews"] = [review["facts"] for review in row["reviews"]]
        yield row


def _mentions(
    person: Person, found: dict[type[Model], set[Any]], progress: Progress
) -> Iterator[dict[str, Any]]:
    """Only the words around each, since the rest of such a text is about others."""
    search = Search(person)
    for model, pk, venue_id, field, value in search.mentions(progress):
        if pk not in found.get(model, ()):
            passages = [
                text[max(match.start() - AROUND_A_MENTION, 0) : match.end() + AROUND_A_MENTION]
                for text in strings_in(value)
                for match in search.pattern(venue_id).finditer(text)
            ]
            yield {
                "field": label_of(field),
                "id": pk,
                "venue_id": venue_id or None,
                "passages": passages or [value],
            }
