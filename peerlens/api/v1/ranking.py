from functools import cached_property
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from inference.bopa.result import DEFAULT_TIME_LIMIT
from inference.models.ranking import ReviewerEstimate
from inference.models.runs import Run
from inference.ranking import jobs, what_if
from inference.ranking.options import MAX_SEED, MAX_TIME_LIMIT, Method, Options
from inference.ranking.paper_filter import SORTS, SUBSETS, PaperFilter
from inference.ranking.reviews import RankedReview, review_ranking_for
from inference.ranking.selectors import RankedPaper, Ranking, ranking_for, reviewer_estimates
from jobs.models import Job
from peerlens.api.bodies import page_of
from peerlens.api.fields import Input, Number, optional_choice, optional_text, texts
from peerlens.api.operations import AREA_CHAIRS, CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from peerlens.api.v1.runs import RunSerializer
from venues import audit
from venues.access import Viewer
from venues.models import Paper

R = TypeVar("R", bound=Ranking)


class RankingSerializer(serializers.Serializer):
    run = RunSerializer()
    slots = serializers.IntegerField()
    size = serializers.IntegerField(help_text="How many papers the ranks run over.")
    stale = serializers.CharField(help_text="Why it no longer reflects the venue. Empty if it does.")
    failure = serializers.CharField(help_text="Why the chains did not converge. Empty if they did.")
    warnings = texts()


class NewRanking(Input):
    slots = serializers.IntegerField(min_value=1, max_value=10**6, help_text="Papers to be accepted.")
    method = serializers.ChoiceField(Method.choices, default=Method.CALIBRATED.value)
    reliability = serializers.BooleanField(default=False)
    weight_by_grades = serializers.BooleanField(default=False)
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, default=0)
    time_limit = Number(min_value=1, max_value=MAX_TIME_LIMIT, default=DEFAULT_TIME_LIMIT)


@operation(AREA_CHAIRS, RankingSerializer)
def get_ranking(viewer: Viewer) -> Ranking:
    """Read the latest ranking's settings and warnings"""
    return _found(ranking_for(viewer))


@operation(CHAIRS, JobSerializer, takes=NewRanking, status=202)
def start_ranking(viewer: Viewer, **options: Any) -> Job:
    """Rank the papers"""
    return jobs.start_ranking(viewer, Options(**options))


class PlaceSerializer(serializers.Serializer):
    rank = serializers.IntegerField()
    mean_rank = serializers.FloatField()
    rank_lo = serializers.IntegerField(help_text="With `rank_hi`, a 90% interval.")
    rank_hi = serializers.IntegerField()
    ess = serializers.FloatField()
    rhat = serializers.FloatField()


class RankedPaperSerializer(PlaceSerializer):
    paper_id = serializers.SerializerMethodField()
    p_accept = serializers.FloatField(
        help_text="The chance on merit: that it is truly among the best `slots`."
    )
    p_decision = serializers.FloatField(
        allow_null=True,
        help_text="The chance that this committee accepts it. Null without earlier decisions.",
    )
    mean_score = serializers.FloatField()
    n_reviews = serializers.IntegerField()
    grey = serializers.BooleanField(help_text="In the grey zone.")
    disagrees = serializers.BooleanField(help_text="The mean score would decide otherwise.")
    status = serializers.SerializerMethodField(help_text="As it is now, so `withdrawn` if it has left since.")

    @cached_property
    def ids(self) -> dict[int, str]:
        return _own_ids(self.context["viewer"].papers(), [row.paper for row in page_of(self)])

    @cached_property
    def statuses(self) -> dict[int, str]:
        return dict(Paper.objects.filter(pk__in=self.ids).values_list("pk", "status"))

    def get_paper_id(self, row: RankedPaper) -> str:
        return self.ids[row.paper]

    def get_status(self, row: RankedPaper) -> str:
        return self.statuses[row.paper]


class RankQuery(Input):
    q = optional_text("A paper's id, or words in its title.")
    track = optional_text()
    show = optional_choice([mark for mark in SUBSETS.items() if mark[0] != "unranked"])
    sort = serializers.ChoiceField([sign + name for name in SORTS for sign in ("", "-")], default="rank")
    slots = serializers.IntegerField(
        min_value=1, max_value=10**6, default=None, help_text="See the chances under another quota."
    )


@operation(AREA_CHAIRS, RankedPaperSerializer, takes=RankQuery, paged=True, shows=Run.Kind.RANKING)
def list_ranked_papers(viewer: Viewer, q: str, slots: int | None, **listing: Any) -> list[RankedPaper]:
    """List the ranked papers

    The ranks close over your conflicts, which leave no gap.
    """
    ranking = _found(ranking_for(viewer, slots))
    return ranking.rows(PaperFilter(words=q, **listing).places(ranking))


class ReviewChanceSerializer(serializers.Serializer):
    review_id = serializers.CharField()
    paper_id = serializers.CharField()
    p_accept = serializers.FloatField(help_text="Its paper's chance on merit.")
    p_accept_without = serializers.FloatField(help_text="The same without this review.")


@operation(AREA_CHAIRS, ReviewChanceSerializer, paged=True, shows=Run.Kind.RANKING)
def list_review_chances(viewer: Viewer, pk: int) -> list[dict[str, Any]]:
    """List a paper's chance without each of its reviews"""
    paper, ranking = get_object_or_404(viewer.papers(), pk=pk), _found(ranking_for(viewer))
    ids = dict(viewer.reviews().filter(paper=paper).values_list("pk", "external_id"))
    return [
        {"review_id": ids[review], "paper_id": paper.external_id} | chances._asdict()
        for review, chances in ranking.chances_without(ids).items()
    ]


class ReviewerEstimateSerializer(serializers.ModelSerializer):
    reviewer_id = serializers.CharField(source="member.external_id")

    class Meta:
        model = ReviewerEstimate
        fields = ["reviewer_id", "leniency", "leniency_low", "leniency_high"]
        fields += ["precision", "precision_low", "precision_high"]


@operation(CHAIRS, ReviewerEstimateSerializer, paged=True, shows=Run.Kind.RANKING)
def list_reviewer_estimates(viewer: Viewer) -> QuerySet[ReviewerEstimate]:
    """List reviewers' leniency and precision"""
    estimates = reviewer_estimates(_found(ranking_for(viewer)))
    audit.record_identities_seen(viewer, "Reviewers' leniency and precision")
    return estimates.order_by("member_id")


class RankedReviewSerializer(PlaceSerializer):
    review_id = serializers.SerializerMethodField()
    mean_grade = serializers.FloatField()
    n_grades = serializers.IntegerField()

    @cached_property
    def ids(self) -> dict[int, str]:
        return _own_ids(self.context["viewer"].reviews(), [row.review for row in page_of(self)])

    def get_review_id(self, row: RankedReview) -> str:
        return self.ids[row.review]


@operation(CHAIRS, RankedReviewSerializer, paged=True, shows=Run.Kind.REVIEW_RANKING)
def list_ranked_reviews(viewer: Viewer) -> list[RankedReview]:
    """List the graded reviews, best first"""
    return _found(review_ranking_for(viewer)).reviews()


@operation(CHAIRS, JobSerializer, status=202)
def start_review_ranking(viewer: Viewer) -> Job:
    """Rank the graded reviews"""
    return jobs.start_review_ranking(viewer)


class NewWhatIf(Input):
    reviews = texts(default=list, max_length=100, help_text="Review ids to leave out.")
    reviewers = texts(default=list, max_length=100, help_text="Ids, emails or names. For chairs only.")


class ChangeSerializer(serializers.Serializer):
    paper_id = serializers.SerializerMethodField()
    crossing = serializers.ChoiceField(
        ["in", "out"], allow_blank=True, help_text="If it gains or loses a place."
    )
    in_question = serializers.BooleanField(help_text="It loses a review. These come first.")
    beyond_noise = serializers.BooleanField(help_text="False if any two runs could differ by as much.")
    rank_before = serializers.IntegerField(source="before.rank")
    rank_after = serializers.IntegerField(source="after.rank", allow_null=True)
    p_accept_before = serializers.FloatField(source="before.p_accept")
    p_accept_after = serializers.FloatField(source="after.p_accept", allow_null=True)

    @cached_property
    def ids(self) -> dict[int, str]:
        return _own_ids(self.context["viewer"].papers(), [each.before.paper for each in page_of(self)])

    def get_paper_id(self, change: what_if.Change) -> str:
        return self.ids[change.before.paper]


@operation(AREA_CHAIRS, JobSerializer, takes=NewWhatIf, status=202)
def start_what_if(viewer: Viewer, reviews: list[str], reviewers: list[str]) -> Job:
    """Rank again without some reviews

    The venue's ranking stays as it is.
    """
    what_if.require_ranking(viewer)
    return jobs.start_what_if(viewer, what_if.Exclusion.named(viewer, reviews, reviewers))


@operation(AREA_CHAIRS, ChangeSerializer, paged=True, shows=Run.Kind.RANKING)
def list_what_if_changes(viewer: Viewer, pk: int) -> list[what_if.Change]:
    """List the papers that a what-if of yours moves"""
    ranking = _found(ranking_for(viewer))
    run = get_object_or_404(what_if.what_ifs(ranking.run, viewer.account_id), pk=pk)
    if not what_if.Exclusion(**run.settings["without"]).describe(viewer):
        raise Http404  # it is about a paper that has become a conflict since
    changes = what_if.Changes(ranking, Ranking.of(viewer, run, ranking.slots))
    return changes.at(changes.places)


def _found(ranking: R | None) -> R:
    if ranking is None:
        raise Http404
    return ranking


def _own_ids(rows: QuerySet, pks: list[int]) -> dict[int, str]:
    return dict(rows.filter(pk__in=pks).values_list("pk", "external_id"))
