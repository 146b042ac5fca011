from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from jobs.compiled import RUNS_A_PLAN, CompiledQuery
from tests.support.factories import make_member, make_paper, make_review, make_venue
from venues.models import Review, Role, Venue

pytestmark = pytest.mark.django_db


def stored(instance):
    return instance and {field.attname: getattr(instance, field.attname) for field in instance._meta.fields}


def test_the_rows_are_those_of_the_queryset_and_it_is_built_once(django_assert_num_queries):
    venue, built = make_venue(), []
    paper = make_paper(venue)
    reviews = [make_review(paper), make_review(paper, reviewer=make_member(venue, Role.REVIEWER))]
    Review.objects.filter(pk=reviews[0].pk).update(reviewer=None)

    def with_related(review):
        return [stored(each) for each in (review, review.reviewer, review.paper, review.paper.venue)]

    @CompiledQuery
    def query(slug, pk):
        built.append(pk)
        found = Review.objects.filter(pk=pk, removed=False, venue__slug=slug)
        return found.exclude(external_id__contains="%s $1").select_related("reviewer", "paper__venue")

    for review in reviews:
        expected = with_related(Review.objects.get(pk=review.pk))
        with django_assert_num_queries(1):
            assert with_related(query.first(venue.slug, review.pk)) == expected
    assert query.first("it's %s", reviews[0].pk) is None and len(built) == 1


@pytest.mark.parametrize(("slots", "found"), [(7, 1), (None, 2), (2**40, 0), (10**30, 0)])
def test_any_value_means_what_it_does_to_the_orm(slots, found):
    for each in (7, None, None):
        make_venue(slots=each)
    assert len(CompiledQuery(lambda slots: Venue.objects.filter(slots=slots)).all(slots)) == found


def test_a_date_is_a_value_too():
    venue = make_venue()
    since = CompiledQuery(
        lambda time: Venue.objects.filter(created_at__gte=time).values_list("pk", flat=True)
    )
    assert since.all(venue.created_at) == [venue.pk] and not since.all(timezone.now() + timedelta(days=1))


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite keeps no plans by name")
def test_a_plan_for_an_empty_table_is_dropped_once_the_table_has_grown():
    def scans():
        cursor.execute("SELECT seq_scan FROM pg_stat_xact_user_tables WHERE relname = 'venues_venue'")
        return cursor.fetchone()[0]

    def scans_in(runs):
        before = scans()
        for _ in range(runs):
            query.first("none")
        return scans() - before

    query, cursor = CompiledQuery(lambda slug: Venue.objects.filter(slug=slug)), connection.cursor()
    cursor.execute("TRUNCATE venues_venue CASCADE; ANALYZE venues_venue")
    assert scans_in(10) == 10
    Venue.objects.bulk_create(Venue(slug=f"v{number}") for number in range(1000))
    scans_in(RUNS_A_PLAN)
    assert scans_in(10) == 0


@pytest.mark.django_db(transaction=True)
def test_a_query_outlasts_a_rollback_and_its_connection():
    venue = make_venue()
    levels = CompiledQuery(lambda pk: Venue.objects.filter(pk=pk).values_list("levels", flat=True))
    expected = Venue.objects.get().levels
    with suppress(ZeroDivisionError), transaction.atomic():
        assert levels.first(venue.pk) == expected
        raise ZeroDivisionError
    assert levels.first(venue.pk) == expected
    connection.close()
    assert levels.first(venue.pk) == expected
