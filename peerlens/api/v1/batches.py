from dataclasses import replace
from decimal import Decimal
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from crowd import batches, controls, jobs
from crowd.channels import CHANNELS, channel_class, channel_of
from crowd.channels.base import Quote
from crowd.forms import QUALIFICATIONS, qualifications
from crowd.models import Batch, Item
from crowd.plans import Plan, plan_of
from crowd.status import Status, status_of
from crowd.visibility import visible_items
from inference.selection import Strategy
from jobs.models import Job
from peerlens.api.fields import Input, Mapped, Number, money, optional_choice, optional_text, texts
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from venues.access import Viewer

TERMS = ["name", "graders_per_review", "reviews_per_person", "minutes", "days_open", "reward", "currency"]
TERMS += ["budget", "contact", "consent_text", "doubtful", "exclude_marked", "stop_at_sd"]


class BatchSerializer(serializers.ModelSerializer):
    practice = serializers.SerializerMethodField(help_text="On the practice marketplace, with play money.")
    options = serializers.DictField(help_text="The terms that only its channel has.")
    contact = serializers.CharField(help_text="The address that outsiders see. Empty on other channels.")

    class Meta:
        model = Batch
        fields = [
            "id",
            "channel",
            "practice",
            "state",
            *TERMS,
            "options",
            "statement",
            "rehearsed",
            "adaptive",
        ]
        fields += ["created_at", "published_at", "closes_at", "synced_at", "sync_error"]

    def get_practice(self, batch: Batch) -> bool:
        return channel_of(batch).is_practice


class ReviewChoice(Input):
    strategy = serializers.ChoiceField(Strategy.choices, required=False)
    top = serializers.IntegerField(min_value=1, max_value=500_000, required=False)
    percent = Number(min_value=0, max_value=100, required=False)
    picked = texts(required=False, help_text="Review ids, for the strategy `picked`.")
    random_share = Number(
        min_value=0, max_value=1, required=False, help_text="For `concern`: the part drawn at random (0.1)."
    )
    fixed_graders = serializers.BooleanField(
        required=False,
        help_text="For `concern`: give every review all its graders, even once its verdict is clear.",
    )


def pop_review_choice(terms: dict[str, Any]) -> dict[str, Any]:
    names = ("strategy", "top", "percent", "picked", "random_share", "fixed_graders")
    return {name: terms.pop(name) for name in names if name in terms}


class NewBatch(ReviewChoice, serializers.ModelSerializer):
    """No field names an endpoint or holds a credential: only the site's operator sets those."""

    channel = serializers.ChoiceField([name for name in CHANNELS if name != "peers"])
    practice = serializers.BooleanField(default=True, help_text="False spends real money.")
    gold = Mapped(child=Number(), required=False, help_text="Known grades by review id, to test graders.")
    stop_at_sd = Number(min_value=0.05, max_value=1, required=False)
    masters = serializers.BooleanField(required=False)
    min_approval = serializers.IntegerField(min_value=0, max_value=100, required=False)
    min_approved = serializers.IntegerField(min_value=0, max_value=100_000, required=False)
    countries = optional_text("Such as `US, GB`.")
    custom = optional_text("The ids of your own MTurk qualification types.", max_length=400)

    class Meta:
        model = Batch
        fields = [
            "channel",
            "practice",
            "strategy",
            "top",
            "percent",
            "picked",
            "random_share",
            "fixed_graders",
            "gold",
        ]
        fields += [*TERMS, *QUALIFICATIONS]
        extra_kwargs = {"name": {"required": False}}


class BatchQuery(Input):
    state = optional_choice(Batch.State.choices)
    channel = optional_choice(list(CHANNELS))


@operation(CHAIRS, BatchSerializer, takes=BatchQuery, paged=True)
def list_batches(viewer: Viewer, **filters: str) -> QuerySet[Batch]:
    """List batches, latest first"""
    return viewer.venue.batches.filter(**{name: value for name, value in filters.items() if value})


@operation(CHAIRS, BatchSerializer, takes=NewBatch, status=201)
def draft_batch(viewer: Viewer, channel: str, **terms: Any) -> Batch:
    """Draft a batch for graders outside the committee, or for the site's language model

    Nothing is sent or spent until you publish it. With neither `top` nor `percent`, it takes all reviews.
    """
    kind = channel_class(channel)
    if kind.has_marketplace and not terms["practice"] and not kind.can_go_live():
        raise serializers.ValidationError({"practice": ["This site has no real marketplace of that kind."]})
    selection = pop_review_choice(terms)
    if "graders_per_review" in terms:
        selection["enough"] = terms["graders_per_review"]
    options = qualifications({name: terms.pop(name, None) for name in QUALIFICATIONS})
    fixed = selection.pop("fixed_graders", False)
    chosen = batches.choose_reviews(viewer, channel=channel, **selection)
    terms |= batches.terms_from(chosen, selection.get("strategy"), fixed)
    return batches.create_batch(viewer, channel, chosen.review_ids, options=options, **terms)


@operation(CHAIRS, BatchSerializer)
def get_batch(viewer: Viewer, pk: int) -> Batch:
    """Read a batch's terms"""
    return get_object_or_404(viewer.venue.batches, pk=pk)


def outside_batch(viewer: Viewer, pk: int) -> Batch:
    """A committee's batch is not found by this, since its work would put names to graders' pseudonyms."""
    batch = get_batch.run(viewer, pk)
    if not channel_of(batch).outside:
        raise Http404
    return batch


@operation(CHAIRS)
def discard_batch(viewer: Viewer, pk: int) -> None:
    """Discard a draft"""
    batches.discard(get_batch.run(viewer, pk))


class ItemSerializer(serializers.ModelSerializer):
    review_id = serializers.CharField(source="review.external_id")

    class Meta:
        model = Item
        fields = ["review_id", "wanted", "taken", "closed", "gold", "most", "settled", "joined", "problem"]


@operation(CHAIRS, ItemSerializer, paged=True)
def list_batch_reviews(viewer: Viewer, pk: int) -> QuerySet[Item]:
    """List a batch's reviews, the most needed first"""
    items = visible_items(viewer).filter(batch=get_batch.run(viewer, pk))
    return items.prefetch_related("review").order_by("position")


class FindsSerializer(serializers.Serializer):
    in_batch = serializers.FloatField()
    at_random = serializers.FloatField(help_text="Among as many reviews, drawn at random.")
    in_venue = serializers.FloatField()


class PlanSerializer(serializers.Serializer):
    adaptive = serializers.BooleanField()
    reviews = serializers.IntegerField()
    coverage = serializers.DictField(
        child=serializers.IntegerField(),
        help_text="Reviews by their number of graders; if adaptive, at most.",
    )
    people = serializers.IntegerField(help_text="For the first grades.")
    first_grades = serializers.IntegerField()
    first_minutes = serializers.IntegerField()
    most_grades = serializers.IntegerField()
    most_minutes = serializers.IntegerField()
    finds = FindsSerializer(allow_null=True, help_text="The model's estimate of the numbers of poor reviews.")


@operation(CHAIRS, PlanSerializer)
def get_plan(viewer: Viewer, pk: int) -> Plan:
    """Read what a draft asks of people, and what it should find

    For a published batch, the first grades are those asked for so far.
    """
    return plan_of(viewer, get_batch.run(viewer, pk))


class QuoteSerializer(serializers.Serializer):
    places = serializers.IntegerField()
    rewards = money()
    fees = money()
    total = money(help_text="Send it back as `cost` to publish.")
    currency = serializers.CharField()
    balance = money(allow_null=True)
    warnings = texts()


@operation(CHAIRS, QuoteSerializer)
def get_quote(viewer: Viewer, pk: int) -> Quote:
    """Read what a batch for outsiders costs"""
    batch = outside_batch(viewer, pk)
    quote = channel_of(batch).quote()
    problems = batches.obstacles(viewer, batch, quote) if batch.state == Batch.State.DRAFT else []
    return replace(quote, warnings=[*quote.warnings, *problems])


class Publication(Input):
    cost = money(default=Decimal(0), help_text="The quote's total. Any other amount is refused.")
    statement = optional_choice(Batch.Statement.choices, "Needed if the reviews leave the committee.")


@operation(CHAIRS, JobSerializer, takes=Publication, status=202)
def publish_batch(viewer: Viewer, pk: int, cost: Decimal, statement: str) -> Job:
    """Publish a draft

    The job puts it on the marketplace, or mails the committee. A model grades in the background.
    """
    batch = get_batch.run(viewer, pk)
    batches.publish(viewer, batch, cost=cost, statement=statement)
    return jobs.start_sync(viewer, batch, "Publishing")


class VerdictsSerializer(serializers.Serializer):
    settled = serializers.IntegerField(help_text="Reviews that need no more graders.")
    joined = serializers.IntegerField(help_text="Reviews that came in on the places that were freed.")
    grade_limit = serializers.IntegerField()


class StatusSerializer(serializers.Serializer):
    reviews = serializers.IntegerField()
    wanted = serializers.IntegerField()
    counted = serializers.IntegerField()
    under_way = serializers.IntegerField()
    left_out = serializers.IntegerField()
    graders = serializers.IntegerField()
    spent = money()
    promised = money()
    room = money(help_text="What is left of the budget.")
    median_seconds = serializers.FloatField(allow_null=True)
    hourly_pay = money(allow_null=True)
    agreement = serializers.FloatField(allow_null=True, help_text="Krippendorff's alpha.")
    cases = serializers.IntegerField(help_text="How many mismatches wait for a person's decision.")
    verdicts = VerdictsSerializer(allow_null=True, help_text="Only for an adaptive batch.")
    warnings = texts()


@operation(CHAIRS, StatusSerializer)
def get_batch_status(viewer: Viewer, pk: int) -> Status:
    """Read a batch's progress and spending"""
    return status_of(viewer, get_batch.run(viewer, pk))


class Control(Input):
    action = serializers.ChoiceField([control.value for control in controls.Control])
    days = serializers.IntegerField(min_value=1, max_value=365, required=False, help_text="For `extend`.")
    budget = money(required=False, help_text="For `budget`.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        needed = {"extend": "days", "budget": "budget"}.get(given["action"])
        if needed and needed not in given:
            raise serializers.ValidationError({needed: ["This action needs it."]})
        return given


@operation(CHAIRS, JobSerializer, takes=Control, status=202)
def control_batch(viewer: Viewer, pk: int, action: str, **given: Any) -> Job:
    """Pause, resume, stop, extend, fund, sync or rehearse a batch

    The change holds at once, and the job tells the channel. A committee's batch has no budget, and only a
    batch on the practice marketplace can be rehearsed.
    """
    return controls.start(viewer, get_batch.run(viewer, pk), action, **given)
