"""Batches to test on, and workers who go through the real pages and the real practice marketplace."""

import io
import re
from decimal import Decimal
from functools import cache
from html import unescape
from threading import get_ident
from urllib.parse import parse_qsl, urlsplit

from django.test import Client

from crowd import batches, checks, ledger
from crowd.channels import channel_of
from crowd.channels.link import address
from crowd.syncing import sync
from grading.rubric import CRITERIA, QUOTED
from grading.shown_review import show_review
from grading.wording import rubric_for
from inference.models.reading import ReviewReading
from tests.support.factories import make_paper, make_review, make_venue
from venues.access import Viewer

INSTRUCTION = re.compile("choose “(\\w+)” here")
LONG_REASON = "The form on our site was never completed, so there is no work that we could review. " * 2


def draft(channel, reviews=2, venue=None, **terms):
    venue = venue or make_venue()
    if isinstance(reviews, int):
        paper = make_paper(venue)
        reviews = [make_review(paper) for _ in range(reviews)]
    terms.setdefault("contact", "chair@example.org")
    return batches.create_batch(Viewer.operator(venue), channel, [review.pk for review in reviews], **terms)


def publish(batch):
    batches.publish(operator(batch), batch, cost=channel_of(batch).quote().total, statement="public")
    return batch


def launch(channel, reviews=2, **terms):
    return settled(publish(draft(channel, reviews, **terms)))


def with_concerns(venue, first=0.5):
    """Stands in for the reader: the first review is the most doubtful, and each later one a little less."""
    ReviewReading.objects.filter(review__venue=venue).delete()
    for place, review in enumerate(venue.reviews.order_by("pk")):
        ReviewReading.objects.create(review=review, text_read=review.text.digest, concern=first - place / 100)


def launch_adaptive(channel, reviews, top, **terms):
    """On the first `top` of a new venue's reviews."""
    paper = make_paper(make_venue())
    made = [make_review(paper) for _ in range(reviews)]
    with_concerns(paper.venue, first=0.13)
    return launch(channel, made[:top], venue=paper.venue, adaptive=True, **terms)


def settled(batch):
    assert sync(batch).errors == []
    return batch


def operator(batch):
    return Viewer.operator(batch.venue)


def cases(batch):
    return sorted(batch.mismatches.filter(resolution="").values_list("kind", flat=True))


class Market:
    """The practice marketplace, with a record of its requester traffic."""

    def __init__(self, application, http):
        self.application, self.http = application, http
        self.store, self.faults = application.store, application.faults
        self.traffic = []

    def serve(self, environ, start_response):
        sent = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        statuses = []

        def start(status, headers):
            statuses.append(int(status[:3]))
            return start_response(status, headers)

        answered = b"".join(self.application(environ | {"wsgi.input": io.BytesIO(sent)}, start))
        if "HTTP_AUTHORIZATION" in environ:
            self.traffic.append((environ, sent, statuses[0], answered))
        return [answered]

    def all(self, kind):
        with self.store.transaction():
            return self.store.all(kind)

    def change(self, record, **fields):
        with self.store.transaction():
            self.store.change(record, **fields)

    def charges(self):
        return [(paid["worker"], paid["purpose"], paid["amount"]) for paid in self.all("charge")]

    def assert_ledger_agrees(self, batch):
        charged = Decimal(sum(paid["amount"] + paid["fee"] for paid in self.all("charge"))) / 100
        assert ledger.spent(batch) == charged <= batch.budget

    def accept(self, batch, worker="AONE", position=0):
        hit = batch.listings.filter(item__position=position).latest("pk").external_id
        return self._take("/mturk/groups/any/accept", {"hit": hit, "worker": worker})

    def take_part(self, batch, number=1):
        study = batch.listings.latest("pk").external_id
        return self._take(f"/prolific/studies/{study}/start", {"participant": participant(number)})

    def arrive(self, batch, number=1):
        return self.accept(batch, f"A{number}") if batch.channel == "mturk" else self.take_part(batch, number)

    def _take(self, path, fields):
        reply = self.http.post(path, data=fields, headers={"Accept": "application/json"})
        return Visitor(reply.json()["url"], self) if reply.is_success else None


def participant(number):
    return f"{number:024x}"


def visit_link(batch, **identity):
    return Visitor(address(batch.links.latest("pk"))).post(identity)


@cache
def _browser(thread):
    """One serves all of a thread's visitors, since it is never given a cookie, and making one takes long."""
    return Client(enforce_csrf_checks=True)


class Visitor:
    """Someone with an address, and a browser that keeps no cookies."""

    def __init__(self, url, market=None):
        self.market, self.query = market, dict(parse_qsl(urlsplit(url).query))
        self.entrance = urlsplit(url).path
        self.graded = 0
        self.reload()

    def reload(self, **changed):
        return self._show(_browser(get_ident()).get(self.entrance, self.query | changed, follow=True))

    def post(self, data, path=None):
        return self._show(_browser(get_ident()).post(path or self.path, data, follow=True))

    def _show(self, response):
        assert not response.cookies
        self.response, self.path = response, response.request["PATH_INFO"]
        self.text = unescape(response.text)
        return self

    def consent(self):
        return self.post({}) if "I agree" in self.text else self

    def answers(self, rating=3, **changes):
        # One rating alternates, so that a visitor's grades are not identical.
        ratings = dict.fromkeys(CRITERIA, rating) | {"length": 3 + self.graded % 2}
        checks = {"recommendation": "accept", "instructed": INSTRUCTION.search(self.text)[1]}
        return ratings | checks | {f"{key}_no_quote": "on" for key in QUOTED} | changes

    def wrong_word(self):
        return "Pebble" if self.answers()["instructed"] == "Meadow" else "Meadow"

    def grade(self, rating=3, **changes):
        self.post(self.consent().answers(rating, **changes))
        self.graded += 1
        return self

    def grade_all(self, rating=3, **changes):
        while INSTRUCTION.search(self.consent().text):
            self.grade(rating, **changes)
            assert "Not sent yet" not in self.text
        return self

    @property
    def receipt(self):
        return re.search('name="receipt" value="(.+?)"', self.text)[1]

    def hand_in(self, proof=None):
        """Finish on the marketplace, with what our last page gave unless another proof is given."""
        if "assignmentId" in self.query:
            fields = {"assignmentId": self.query["assignmentId"], "receipt": proof or self.receipt}
            return self.market.http.post("/mturk/externalSubmit", data=fields)
        code = proof or re.search('class="completion-code">(\\w+)', self.text)[1]
        query = {"submission": self.query["SESSION_ID"], "cc": code}
        return self.market.http.get("/submissions/complete", params=query)

    def finish(self, rating=3, **changes):
        assert not self.grade_all(rating, **changes).hand_in().is_error
        return self

    def give_back(self):
        if "assignmentId" in self.query:
            self.market.http.post(f"/mturk/assignments/{self.query['assignmentId']}/return")
        else:
            self.market.http.post(f"/prolific/submissions/{self.query['SESSION_ID']}/return")


def answer_instructed_check(form):
    """In a browser's page or frame."""
    word = INSTRUCTION.search(form.get_by_text(INSTRUCTION).inner_text())[1]
    form.get_by_label(word, exact=True).check()


def filled_form(task, careful=True):
    """A valid form, for work that need not go through the pages. A careless one fails the attention check."""
    word = checks.instructed_word(task)
    data = dict.fromkeys(CRITERIA, 3) | {"length": 1 + task.turn % 4, "instructed": word}
    data |= {f"{key}_no_quote": "on" for key in QUOTED} | {
        "recommendation": "accept" if careful else "reject"
    }
    shown, rubric = show_review(task.item.review), rubric_for(task.batch.venue)
    form = checks.form_asking_for(word)(data, shown=shown, rubric=rubric, full=True)
    assert form.is_valid()
    return form
