import re

import pytest
from django.core.management import call_command
from django.db import connection
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from desk.editions import delete_venue
from tests.peerlens.api.caller import Caller
from tests.support.factories import client_of, make_member, make_paper, make_review, make_venue
from venues.models import Review, Role, Text
from venues.word_index import text_has_phrase

pytestmark = pytest.mark.django_db
on_sqlite = pytest.mark.skipif(
    connection.vendor != "sqlite", reason="PostgreSQL clears its index in a vacuum"
)

TEXT = "The ResNet50 baseline is naïve; see https://example.org/proof.pdf or <b>“Lemma 3”</b>. 缺少实验 100%"


def finds(phrase, review):
    return Review.objects.filter(text_has_phrase(phrase), pk=review.pk).exists()


def stored_index():
    return b"".join(row[0] for row in connection.cursor().execute("SELECT block FROM text_words_data"))


@pytest.fixture
def review():
    return make_review(make_paper(make_venue("v")), text=TEXT)


def test_a_phrase_is_found_from_the_start_of_a_word_in_any_case(review):
    found = ["BASE", "resnet", "ResNet50 baseline", "the", "naïve;", "proof", "lemma 3", "实验", "100%"]
    missed = ["line", "baseline resnet", "baselines", "naive", "10_%", 'see" OR "x', "see:* | x", "a'b\\"]
    assert [phrase for phrase in found + missed if finds(phrase, review)] == found


def test_the_index_follows_a_text_that_is_changed(review):
    Text.objects.update(body="Redacted.")
    assert finds("redacted", review) and not finds("baseline", review)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(marks=st.lists(st.text("./@~<>&;:-_'\"\\(#=“—\n", min_size=1, max_size=3), min_size=4, max_size=4))
def test_no_punctuation_hides_a_word(review, marks):
    body = "{}alpha{}beta{}gamma{}".format(*marks)
    Text.objects.update(body=body)
    assert all(finds(word, review) for word in re.findall("[a-z]+", body))


def test_the_page_uses_the_index_and_the_api_also_looks_inside_words(review):
    chair = make_member(review.venue, Role.CHAIR)
    client, api = client_of(chair), Caller(chair)

    def on_page(words):
        return len(
            client.get(reverse("attention:reviews", args=["v"]), {"q": words, "text": "on"}).context["page"]
        )

    assert (on_page("base"), on_page("line")) == (1, 0)
    assert api.rows("reviews/", q="line", in_text=True)
    assert not api.rows("reviews/", q="line", in_text=True, inside_words=False)


@on_sqlite
def test_a_deleted_venues_words_leave_the_index(review):
    assert b"resnet50" in stored_index()
    delete_venue(review.venue)
    assert b"resnet50" not in stored_index()


@on_sqlite
def test_an_erased_signature_leaves_the_index():
    writer = make_member(make_venue(), name="Quilla Zantorre")
    make_review(make_paper(writer.venue), text="The proof is wrong.\n\nQuilla Zantorre", reviewer=writer)
    assert b"zantorre" in stored_index()
    call_command("erase_person", writer.email, "--yes")
    assert b"zantorre" not in stored_index()
