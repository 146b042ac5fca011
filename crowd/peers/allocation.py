"""Keeps a peer batch's tasks in step with the venue's people and conflicts."""

import hashlib
import random
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import (
    Case,
    Count,
    Exists,
    F,
    IntegerField,
    Max,
    OuterRef,
    Q,
    QuerySet,
    Sum,
    Value,
    When,
)
from django.db.models.functions import Greatest

from crowd import adaptive, leases, overlaps
from crowd.models import Batch, Item, Task
from crowd.models.peers import SyncState
from crowd.peers import rules
from crowd.peers.matching import Need, match, most_graders
from grading.grades import exclude_grade
from grading.models import Grade, Grader
from jobs.progress import Progress, silent
from venues import bulk
from venues.models import Part, Relation, Review, Role, Venue

CONFLICTED = "Its grader has a conflict with the paper, or wrote the review"


def allocate_tasks(batch: Batch, progress: Progress = silent) -> None:
    """Take back what people may no longer grade, and give out what is free. Quick if nothing has changed."""
    digest = _inputs_digest(batch)
    if SyncState.objects.get_or_create(batch=batch)[0].settled_for == digest:
        return
    with transaction.atomic():
        # The update also locks the row, so that two workers cannot give out the same places.
        unsettled = SyncState.objects.filter(batch=batch).exclude(settled_for=digest)
        if not unsettled.update(settled_for=digest):
            return
        progress("Checking conflicts")
        tasks = Task.objects.filter(batch=batch, holds_place=True)
        take_back(tasks.filter(_conflicted()))
        _follow_edits(tasks)
        if not batch.is_over:
            leases.release(tasks.filter(_no_longer_needed(batch), state=Task.State.OPEN))
            _fill_places(batch, progress)


def allocate_again(batch: Batch, progress: Progress = silent) -> None:
    """After the batch's own items have changed."""
    SyncState.objects.filter(batch=batch).update(settled_for="")
    allocate_tasks(batch, progress)


def graders_within_reach(batch: Batch, review_ids: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Each of these reviews, with the number of graders that have room for it, up to the batch's number."""
    spread = batch.options["spread"] == rules.Spread.COMMITTEE
    for some in bulk.chunks(review_ids):
        reviews = Review.objects.filter(pk__in=some)
        people = _People(batch, reviews.values("pk"), spread)
        loads = people.loads()
        if all(load >= batch.reviews_per_person for load in loads.values()):
            return
        rows = {row[0]: row for row in reviews.values_list("pk", "paper", "reviewer", "delegated_by")}
        for pk in some:
            need = people.need(*rows[pk], 0, batch.graders_per_review)
            yield pk, most_graders(need, loads, batch.reviews_per_person)


def request_allocation(venue: Venue) -> None:
    """Make the next `allocate_tasks` of each open batch look again."""
    SyncState.objects.filter(batch__venue=venue, batch__state=Batch.State.RUNNING).update(settled_for="")


@transaction.atomic
def take_back(tasks: QuerySet[Task]) -> None:
    """Free the places of tasks whose grader has a conflict. A grade that was given already stops counting."""
    pks = list(tasks.select_for_update(of=["self"]).values_list("pk", flat=True))
    for some in bulk.chunks(pks):
        chunk = Task.objects.filter(pk__in=some)
        leases.release(chunk)
        for grade in Grade.objects.filter(tasks__in=chunk, excluded_reason=""):
            exclude_grade(grade, CONFLICTED)


def _follow_edits(tasks: QuerySet[Task]) -> None:
    """A task whose review was edited is open again, with its grade to start from, until they match again."""
    graded, same_text = tasks.filter(grade__isnull=False), Q(grade__text=F("item__review__text"))
    edited = graded.filter(~same_text, state=Task.State.RECORDED, grade__excluded_reason="")
    edited.update(state=Task.State.OPEN, told_at=None)
    graded.filter(same_text, state=Task.State.OPEN).update(state=Task.State.RECORDED)


def _inputs_digest(batch: Batch) -> str:
    venue = batch.venue
    relations = Relation.objects.filter(paper__venue=venue).aggregate(Count("pk"), Max("pk"), Sum("member"))
    people = list(rules.willing_members(venue).order_by("pk").values_list("pk", "role"))
    changed_at = Venue.objects.values_list(Part.SCORES.value, Part.TEXTS.value).get(pk=venue.pk)
    hidden = sorted(rules.hidden_from_guests(venue))
    guests = hidden and list(rules.guests(venue).order_by("pk").values_list("pk", flat=True))
    inputs = (batch.state, relations, people, changed_at, hidden, guests)
    return hashlib.blake2b(repr(inputs).encode(), digest_size=16).hexdigest()


def _conflicted() -> Q:
    conflicts = Relation.objects.filter(
        member=OuterRef("grader__member"),
        paper=OuterRef("item__review__paper"),
        kind__in=Relation.CONFLICTING,
    )
    own = Q(item__review__reviewer=F("grader__member")) | Q(item__review__delegated_by=F("grader__member"))
    return own | Q(Exists(conflicts))


def _no_longer_needed(batch: Batch) -> Q:
    """The grader has left or cannot see the review, it is gone, or another batch has asked the same."""
    twins = Task.objects.filter(
        grader=OuterRef("grader"),
        item__review=OuterRef("item__review"),
        batch__in=_other_running(batch),
        holds_place=True,
    )
    left = Q(grader__member=None) | ~Q(grader__member__in=rules.willing_members(batch.venue))
    unseen = Q(
        item__review__in=rules.hidden_from_guests(batch.venue), grader__member__in=rules.guests(batch.venue)
    )
    gone = left | unseen | ~rules.is_gradable("item__review")
    return gone | Q(Exists(twins)) if _other_running(batch).exists() else gone


def _other_running(batch: Batch) -> QuerySet[Batch]:
    return rules.peer_batches(batch.venue).filter(state=Batch.State.RUNNING).exclude(pk=batch.pk)


def _fill_places(batch: Batch, progress: Progress) -> None:
    """The plan sets each review's target. After that, a place that loses its grader is still wanted."""
    planning = batch.state == Batch.State.DRAFT or not batch.tasks.exists()
    spread = batch.options["spread"] == rules.Spread.COMMITTEE
    elsewhere = overlaps.items_out(batch.venue).exclude(batch=batch).values("review")
    standing = batch.items.filter(rules.is_gradable("review"))
    # Another batch may have taken over a review that had nobody here. A draft is refused for that instead.
    ours = standing if batch.state == Batch.State.DRAFT else standing.exclude(taken=0, review__in=elsewhere)
    # An adaptive batch starts with one grader a review, and `crowd.adaptive` raises `wanted` from there.
    full, fixed = (
        Value(batch.graders_per_review),
        adaptive.fixed_reviews(batch.venue) if batch.adaptive else (),
    )
    first = Case(When(review__in=fixed, then=full), default=Value(1)) if batch.adaptive else full
    wanted = F("wanted") if batch.adaptive and not planning else first
    _give_out(batch, ours.annotate(target=wanted), progress, spread=spread)
    unwanted = batch.items.all() if planning else batch.items.exclude(pk__in=ours.values("pk"))
    unwanted.filter(wanted__gt=F("taken")).update(wanted=F("taken"))
    if batch.adaptive and planning:
        _plan_further_graders(batch, ours.filter(taken__gt=0).exclude(review__in=fixed), spread)

    once = SyncState.objects.filter(batch=batch, pass_on_once=True).update(pass_on_once=False)
    if not spread and (once or rules.passes_on(batch)) and rules.conflicts_are_loaded(batch.venue):
        target = Case(
            When(wanted=0, settled=False, then=first), default="wanted", output_field=IntegerField()
        )
        _give_out(batch, ours.annotate(target=target), progress, spread=True)
        if batch.adaptive:
            _widen_limit(batch)


def _plan_further_graders(batch: Batch, items: QuerySet[Item], spread: bool) -> None:
    """Set each item's `most`, and the batch's limit, to what the committee could give at the most."""
    batch.items.update(most=F("taken"))
    found = _choose(batch, items.annotate(target=Value(batch.graders_per_review)), silent, spread)
    for gain, some in _by_gain(found):
        Item.objects.filter(pk__in=some).update(most=F("most") + gain)
    _set_limit(batch, batch.items.aggregate(sum=Sum("most", default=0))["sum"])


def _widen_limit(batch: Batch) -> None:
    """Reviews that the plan left without a grader bring their own places when they are passed on."""
    passed_on = batch.items.filter(wanted__gt=F("most"))
    had = passed_on.aggregate(sum=Sum("most", default=0))["sum"]
    gained = passed_on.update(most=batch.graders_per_review) * batch.graders_per_review - had
    _set_limit(batch, batch.grade_limit + gained)


def _set_limit(batch: Batch, limit: int) -> None:
    batch.grade_limit = limit
    batch.save(update_fields=["grade_limit"])


def _give_out(batch: Batch, wanting: QuerySet[Any], progress: Progress, *, spread: bool) -> None:
    """Bring each item up to its `target` of graders, from its co-reviewers or the whole committee."""
    chosen = _choose(batch, wanting, progress, spread)
    if not chosen:
        return
    graders = _graders(batch.venue, {member for members in chosen.values() for member in members})
    progress("Storing tasks")
    places = (
        [batch.pk, item, graders[member], True] for item, members in chosen.items() for member in members
    )
    bulk.insert_rows(Task, ["batch", "item", "grader", "holds_place"], places)
    for gain, some in _by_gain(chosen):
        taken = F("taken") + gain
        wanted = Greatest("wanted", taken, output_field=IntegerField())
        Item.objects.filter(pk__in=some).update(taken=taken, wanted=wanted)


def _by_gain(chosen: dict[int, list[int]]) -> Iterator[tuple[int, list[int]]]:
    """Items that gain the same number of graders, a query's worth at a time."""
    gains = _grouped((len(members), item) for item, members in chosen.items() if members)
    return ((gain, some) for gain, items in gains.items() for some in bulk.chunks(items))


def _choose(batch: Batch, wanting: QuerySet[Any], progress: Progress, spread: bool) -> dict[int, list[int]]:
    """By item, the members who would bring it up to its `target`."""
    progress("Reading conflicts")
    short = wanting.filter(taken__lt=F("target"))
    columns = ("pk", "review", "review__paper", "review__reviewer", "review__delegated_by", "taken", "target")
    rows = list(short.order_by("taken", "position").values_list(*columns))
    if not rows:
        return {}
    people = _People(batch, short.values("review"), spread)
    needs = [people.need(*row[1:]) for row in rows]

    progress("Choosing graders")
    # Unseeded on purpose: whoever could repeat the draw would know who grades them.
    chosen = match(needs, people.loads(), batch.reviews_per_person, random.Random())
    return {row[0]: members for row, members in zip(rows, chosen, strict=True)}


class _People:
    """Everything that bears on who may grade a review, read in a few queries."""

    def __init__(self, batch: Batch, reviews: QuerySet[Any], spread: bool) -> None:
        self.batch, venue = batch, batch.venue
        self.spread = spread
        self.hidden_from_guests = set(rules.hidden_from_guests(venue))
        self.guests = (
            set(rules.guests(venue).values_list("pk", flat=True)) if self.hidden_from_guests else set()
        )
        self.chairs = set(venue.members.filter(role=Role.CHAIR).values_list("pk", flat=True))
        relations = Relation.objects.filter(paper__venue=venue).values_list("paper", "member")
        self.conflicted = _grouped(relations.filter(kind__in=Relation.CONFLICTING))
        self.area_chairs = _grouped(relations.filter(kind=Relation.Kind.AREA_CHAIR))
        self.assigned = _grouped(relations.filter(kind=Relation.Kind.ASSIGNED))

        pool = rules.committee(venue) if self.spread else rules.willing_members(venue)
        self.pool = set(pool.values_list("pk", flat=True))
        written = Review.objects.filter(venue=venue, removed=False)
        self.co_reviewers = _grouped(
            (paper, writer if writer in self.pool else delegator)
            for paper, writer, delegator in written.values_list("paper", "reviewer", "delegated_by")
        )

        asked = Task.objects.filter(item__review__in=reviews, grader__member__isnull=False).filter(
            Q(batch__in=[batch, *_other_running(batch)], holds_place=True) | Q(state=Task.State.SKIPPED)
        )
        graded = Grade.objects.filter(
            venue=venue, review__in=reviews, grader__member__isnull=False, text=F("review__text")
        )
        self.asked = _grouped(asked.values_list("item__review", "grader__member"))
        self.graded = _grouped(graded.values_list("review", "grader__member"))

    def loads(self) -> dict[int, int]:
        """Skipped tasks count too, or skipping would only bring more."""
        tasks = Task.objects.filter(Q(holds_place=True) | Q(state=Task.State.SKIPPED), batch=self.batch)
        counts = dict(tasks.values_list("grader__member").annotate(Count("pk")))
        return {member: counts.get(member, 0) for member in self.pool}

    def need(
        self, review: int, paper: int, writer: int | None, delegator: int | None, taken: int, target: int
    ) -> Need:
        wanted = target - taken
        authors = {member for member in (writer, delegator) if member}
        barred = authors.union(
            self.conflicted.get(paper, ()), self.asked.get(review, ()), self.graded.get(review, ())
        )
        if review in self.hidden_from_guests:
            barred |= self.guests
        # These writers can look up their own review's results, and the names of its co-reviewers.
        watched = not (
            authors.isdisjoint(self.chairs) and authors.isdisjoint(self.area_chairs.get(paper, ()))
        )
        if not self.spread:
            return Need(0 if watched else wanted, barred, tuple(self.co_reviewers.get(paper, ())))
        if not authors:
            # Any of those assigned to the paper may have written it; with no such list, anyone may have.
            if paper not in self.assigned:
                return Need(0)
            barred |= self.assigned[paper]
        return Need(wanted, barred, discreet=watched, held=taken)


def _grouped(pairs: Iterable[tuple[int, int | None]]) -> dict[int, set[int]]:
    groups = defaultdict(set)
    for key, value in pairs:
        if value is not None:
            groups[key].add(value)
    return dict(groups)


def _graders(venue: Venue, members: set[int]) -> dict[int, int]:
    """Each member's grader. New ones are stored in the order of their pseudonyms, which says nothing."""
    known = (
        Grader.objects.filter(venue=venue, member__isnull=False).order_by("-pk").values_list("member", "pk")
    )
    new = [
        Grader(
            venue=venue, external_id=f"peer-{secrets.token_hex(5)}", source=rules.CHANNEL, member_id=member
        )
        for member in members - dict(known).keys()
    ]
    Grader.objects.bulk_create(sorted(new, key=lambda grader: grader.external_id))
    return dict(known.all())
