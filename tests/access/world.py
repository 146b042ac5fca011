"""A venue with every kind of data, in which each secret carries a marker and each text carries markup."""

from collections import defaultdict
from datetime import timedelta
from decimal import Decimal
from unittest.mock import patch

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import override_settings
from django.urls import resolve
from django.utils import timezone

from crowd import batches, decisions, syncing
from crowd.channels.link import access_code
from crowd.channels.mturk import PREVIEW
from crowd.models import Task
from crowd.peers import feedback, mail, queue
from crowd.peers.launching import draft_batch
from desk.attention.actions import raise_flag, reveal_writer
from desk.attention.notes import add_note, mark_excellent
from desk.attention.revisions import request_revision
from desk.exports.catalog import exports_for, formats_for
from desk.meeting.agenda import add_to_agenda
from desk.meeting.recommendations import recommend
from desk.models import AgendaItem, BulkDecision, Dispute, Thanks
from desk.own_reviews import advice
from desk.own_reviews.replies import reply_to_request
from desk.printing.jobs import start_pdf
from desk.reviewers import thanks
from desk.reviewers.notes import set_note
from grading.grades import Answers, grader_for, record_grade
from grading.rubric import CRITERIA
from inference.assessment import jobs as assessment
from inference.assessment.options import Options as AssessOptions
from inference.evaluation.jobs import start_evaluation
from inference.flags.refreshing import refresh_flags
from inference.models.runs import Run
from inference.ranking import jobs as ranking
from inference.ranking.options import Options as RankOptions
from inference.ranking.what_if import Exclusion
from peerlens.api.tokens import create_token
from sync.models import Connection
from sync.tokens import encrypt
from sync.writes import Write, dump
from tests.crowd import support as crowd
from tests.support.factories import (
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
    viewer_of,
)
from venues import people
from venues.access import Viewer
from venues.imports.jobs import start_preview
from venues.imports.uploads import store_upload
from venues.models import Abstract, Relation, Role
from venues.signin import account_for, make_link

CHAIRS = {"chair", "conflicted chair"}
# Each kind of secret, and all who may see it.
ENTITLED = {
    "venue": CHAIRS | {"area chair", "reviewer", "guest"},
    "title": CHAIRS | {"area chair", "reviewer"},  # of the paper that all of them work on
    "text": CHAIRS | {"area chair", "reviewer", "worker"},  # of its reviews
    "request": CHAIRS | {"area chair", "reviewer"},  # to revise the reviewer's own review
    "name": CHAIRS | {"area chair"},  # of its other reviewers, one of whom signs the review
    "email": CHAIRS | {"area chair"},
    "grade": CHAIRS | {"area chair"},  # who graded its reviews, the reviewer's among them, and what they said
    "remark": CHAIRS,
    "other": CHAIRS,  # anything about papers that only the chairs handle
    "own": {"chair"},  # who graded the review that the conflicted chair wrote for the area chair, and how
    "conflict": {"chair"},  # anything about a paper that everyone else has a conflict with
}
MARKUP = "\"'><zzx onzz=1></textarea><script>zzx()</script>"
WORDS = (
    "The method is sound, but Section 3 lacks a baseline and the proof of the second lemma has a gap. " * 6
)


class World:
    """`rows` holds route parameters by kind of row, and `hidden` those kept from the conflicted chair."""

    def __init__(self, prefix, size, market):
        self.prefix, self.size, self.market = prefix, size, market
        self.rows, self.hidden = defaultdict(list), defaultdict(list)
        self.venue = make_venue(f"{prefix}-2030", name=self.said("venue"), simulated=True)
        self._add_people()
        self._add_papers()
        self._grade_by_committee()
        self._grade_by_crowd()
        self._run_models()
        self._work_at_the_desk()
        self._keep_records()
        self._prepare_the_meeting()
        # The page of mail opens on what is unsent.
        later = timezone.now() + timedelta(days=1)
        requests = self.venue.mail.filter(purpose="Request to revise a review")
        assert requests.update(state="waiting", next_attempt_at=later) >= 2

    def marker(self, kind):
        return f"{self.prefix}{kind}x"

    def said(self, kind):
        """Text that a user might have written: it starts as a formula does, and holds markup."""
        return f"={self.marker(kind)} {MARKUP}"

    def member(self, label, role=Role.REVIEWER, **fields):
        return make_member(self.venue, role, **({"email": f"{label}@{self.prefix}.example.org"} | fields))

    def writer(self, number):
        name = f"{self.marker('name').capitalize()} {'Abcdefghijklmnop'[number:].capitalize()}"
        return self.member(f"{self.marker('email')}{number}", name=name)

    def _add_people(self):
        self.members = {
            "chair": self.member("chair", Role.CHAIR),
            "conflicted chair": self.member("conflicted", Role.CHAIR),
            "area chair": self.member("area", Role.AREA_CHAIR, name=MARKUP),
            "reviewer": self.member("reviewer"),
            "author": self.member("author", Role.NONE),
        }
        self.writers = [self.writer(number) for number in range(3 + self.size)]
        self.tokens = {
            who: create_token(account_for(member.email), MARKUP) for who, member in self.members.items()
        }

    def viewer(self, who):
        return viewer_of(self.members[who])

    def _add_papers(self):
        members, (first, second, *rest) = self.members, self.writers
        self.shared = self.paper("title", [first, second, rest[0], members["reviewer"]], text="text")
        self.own_paper = self.paper("title", [first, second])
        self.own_review = make_review(
            self.own_paper,
            7,
            f"Own. {WORDS}",
            reviewer=members["conflicted chair"],
            delegated_by=members["area chair"],
            ratings=[self.said("own")],
        )
        self.others = [self.paper("other", [first, *rest[n : n + 2]]) for n in range(2 * self.size)]
        for paper in [
            self.shared,
            self.own_paper,
            *(self.paper("title", rest[:2]) for _ in range(self.size)),
        ]:
            relate(members["area chair"], paper, Relation.Kind.AREA_CHAIR)
        self.conflict = self.conflicted_paper()
        # A flag on a copied review must not name the other copy to those who may not see it.
        for paper, kind in [
            (self.own_paper, "title"),
            (self.others[0], "other"),
            (self.conflict, "conflict"),
        ]:
            make_review(
                paper, 4, f"Copied. {WORDS}", external_id=f"{self.marker(kind)}-copy", reviewer=rest[-1]
            )
        self.reviews = list(self.venue.reviews.order_by("pk"))
        for review in self.reviews:
            self.grade(review)

    def paper(self, kind, reviewers, text=None):
        number, marker = self.venue.papers.count(), self.marker(kind)
        label, outcome = [("Accept", "accept"), ("Reject", "reject")][number % 2]
        paper = make_paper(
            self.venue,
            external_id=f"{marker}-{number}",
            title=self.said(kind),
            track=self.said(kind),
            decision=f"{label} {self.said(kind)}",
            outcome=outcome,
        )
        for place, reviewer in enumerate(reviewers):
            signature = f"Signed, {reviewer.name}, {reviewer.email}" if place == 0 else ""
            make_review(
                paper,
                [9, 2, 3, 8][(number + place) % 4],
                f"{self.said(text or kind)} Report {number}.{place}. {WORDS if place else ''} {signature}",
                f"{self.said('remark')} {marker}",
                external_id=f"{marker}-{number}-{place}",
                reviewer=reviewer,
                confidence=1 + place,
            )
        self._discuss(paper, kind)
        return paper

    def _discuss(self, paper, kind):
        """A rebuttal, a report and an edit, and a post and an edit that are for the chairs alone."""
        review, now = paper.reviews.earliest("pk"), timezone.now()
        Abstract.objects.create(paper=paper, text=self.said(kind))
        for post, readers, secret in [
            ("rebuttal", "everyone", kind),
            ("report", "area_chairs", kind),
            ("ethics", "", "remark"),
        ]:
            body, flagged = f"{self.said(secret)} {self.marker(kind)}", post != "rebuttal"
            said = {"kind": post, "role": "author", "readers": readers, "body": body, "raises_flag": flagged}
            paper.posts.create(venue=self.venue, external_id=post, about=review, arrived_at=now, **said)
        for what, text in [("text", review.text), ("remarks", review.remarks)]:
            paper.history.create(venue=self.venue, review=review, at=now, what=what, text_after=text)

    def _connect(self):
        """Nothing is ever called: the sweep runs no job."""
        address, absent = (
            "https://conference.invalid",
            [self.conflict.external_id, self.others[0].external_id],
        )
        connection = Connection.objects.create(
            venue=self.venue,
            system="hotcrp",
            address=address,
            encrypted_token=encrypt("word"),
            approved_form={},
            absent_papers=absent,
            last_error="It failed.",
            last_error_detail=self.said("conflict"),
            failures=1,
        )
        writes = [
            Write(paper.external_id, "decision", paper.decision, "", state)
            for paper, state in [(self.shared, "planned"), (self.others[0], "held"), (self.conflict, "held")]
        ]
        pushes = [
            connection.pushes.create(kind="decisions", account=self.viewer(who).account, writes=dump(writes))
            for who in ("conflicted chair", "chair")
        ]
        self.add("push", pushes[0], hidden=pushes[1:])

    def conflicted_paper(self):
        marker = f"{self.marker('conflict')}{self.venue.papers.count()}"
        paper = self.paper("conflict", self.writers[:3])
        author = self.member(marker, Role.NONE, name=marker, external_id=marker)
        relate(author, paper, Relation.Kind.AUTHOR)
        relate(self.members["reviewer"], paper, Relation.Kind.AUTHOR)
        relate(self.members["area chair"], paper, Relation.Kind.AREA_CHAIR)
        relate(self.members["area chair"], paper)
        relate(self.members["conflicted chair"], paper)
        return paper

    def grade_kind(self, review):
        if review == self.own_review:
            return "own"
        return next(
            (kind for kind in ("conflict", "other") if self.marker(kind) in review.external_id), "grade"
        )

    def answers(self, review, rating):
        said = self.said(self.grade_kind(review))
        return Answers(dict.fromkeys(CRITERIA, rating), {"fairness": said, "offensiveness": said}, said)

    def grade(self, review, numbers=(0, 1)):
        for number in numbers:
            grader = grader_for(self.venue, f"{self.said(self.grade_kind(review))}{number}", "import")
            rating = 1 if review == self.own_review or review.text.words < 60 else 3 + number % 2
            record_grade(review, grader, self.answers(review, rating))

    def _grade_by_committee(self):
        """One batch is graded, closed and released, and a second is still open."""
        chair = self.viewer("chair")
        terms = {"graders_per_review": 20, "reviews_per_person": 100, "name": MARKUP}
        closed = crowd.settled(crowd.publish(draft_batch(chair, **terms)))
        for viewer in map(viewer_of, self.writers):
            for task in queue.open_tasks_of(viewer):
                queue.submit(viewer, task, self.answers(task.item.review, 2))
        batches.stop(chair, closed)
        feedback.release_feedback(chair, MARKUP)
        self.peers = crowd.settled(crowd.publish(draft_batch(chair, spread="co-reviewers", **terms)))
        own_task = queue.open_tasks_of(self.viewer("reviewer")).first()
        tasks = Task.objects.filter(batch=closed)
        self.add("task", own_task, hidden=[tasks.filter(item__review__paper=self.conflict).first()])
        self.add("committee batch", self.peers, closed)

    # Release 1.0.0 could leave a review out in several batches at once, which keeps this world small.
    @patch("crowd.batches.obstacles", lambda *arguments: [])
    def _grade_by_crowd(self):
        hidden = [self.conflict.reviews.first(), self.own_review]
        shown = list(self.venue.reviews.exclude(paper=self.conflict).order_by("pk")[: self.size])
        terms = {"venue": self.venue, "reward": Decimal("2.00"), "name": MARKUP, "consent_text": MARKUP}
        self.mturk = crowd.launch("mturk", hidden + shown, graders_per_review=2, budget=1000, **terms)
        for position, review in enumerate(hidden + shown):
            kind = self.grade_kind(review)
            for number, receipt in enumerate([None, "wrong"]):
                worker = self.market.accept(self.mturk, f"A{self.marker(kind).upper()}{number}", position)
                worker.grade_all(feedback=self.said(kind), recommendation=_side(review)).hand_in(receipt)
        crowd.settled(self.mturk)
        turns = self.mturk.assignments.order_by("pk")
        for turn in turns.filter(state="approved"):
            decisions.give_bonus(self.viewer("chair"), turn, Decimal("0.10"), MARKUP)
        cases = crowd.settled(self.mturk).mismatches.order_by("assignment")
        for kind, rows in [("assignment", list(turns)), ("case", list(cases))]:
            self.rows[kind] = [{"pk": self.mturk.pk, "number": rows[-1].pk}]
            self.hidden[kind] = [{"pk": self.mturk.pk, "number": rows[0].pk}]

        shared = list(self.shared.reviews.order_by("pk"))
        self.prolific = crowd.launch("prolific", shared, reviews_per_person=2, **terms)
        participant = self.market.take_part(self.prolific).finish()
        self.open_link = crowd.launch("link", shared, reviews_per_person=2, graders_per_review=9, **terms)
        link = self.open_link.links.get()
        for number in range(1, self.size + 1):
            crowd.visit_link(self.open_link, code=access_code(link, number)).grade_all()
        turn = resolve(crowd.visit_link(self.open_link, code=access_code(link, self.size + 1)).path).kwargs
        self.draft = crowd.draft("mturk", hidden + shown, **terms)
        # This link's address opens the conflict's review, so it is as secret as the paper.
        to_the_conflict = crowd.launch("link", hidden, **terms)
        to_the_conflict.links.update(token=self.marker("conflict"))
        syncing.sync(self.prolific)

        self.add("batch", self.mturk, self.prolific, self.open_link, to_the_conflict, self.draft, self.peers)
        with override_settings(MODEL_URL="http://127.0.0.1/v1", MODEL_NAME=MARKUP):  # it is never called
            by_model = crowd.publish(crowd.draft("model", hidden + shown, venue=self.venue, name=MARKUP))
        by_model.items.update(problem=MARKUP)
        self.add("model batch", by_model)
        self.rows["link"] = [
            {"pk": b.pk, "number": b.links.get().pk} for b in (self.open_link, to_the_conflict)
        ]
        self.rows["channel"] = [{"channel": name} for name in ("mturk", "prolific", "link")]
        elsewhere = Task.objects.filter(batch=self.mturk).order_by("pk").first()
        self.rows["worker's task"] = [turn, turn | {"number": elsewhere.pk}]
        self.rows["worker's turn"] = [{"token": turn["token"]}]
        self.rows["worker's link"] = [{"token": link.token}]
        # What a marketplace adds to a listing's address. The first HIT is about the conflict.
        self.arrivals = {"crowd:hit": {"assignmentId": PREVIEW}, "crowd:study": participant.query}
        self.rows["listing"] = [
            {"token": b.listings.earliest("pk").token} for b in (self.mturk, self.prolific)
        ]

    @patch("inference.pgpr.model.MAX_ROUNDS", 1)  # what the figures are does not matter here
    def _run_models(self):
        chair, conflicted = self.viewer("chair"), self.viewer("conflicted chair")
        assessment.start_assessment(chair, AssessOptions(encoder="none"))
        ranking.start_ranking(chair, RankOptions(slots=2))
        ranking.start_review_ranking(chair)
        run_jobs()
        assessment.start_saving_model(chair)
        for viewer, paper in [(chair, self.conflict), (conflicted, self.shared)]:
            start_evaluation(viewer)
            ranking.start_what_if(viewer, Exclusion([paper.reviews.earliest("pk").pk]))
        run_jobs()
        by_chair, by_conflicted = self.venue.runs.filter(kind=Run.Kind.WHAT_IF).order_by("pk")
        self.add("what-if", by_conflicted, hidden=[by_chair])

    def _work_at_the_desk(self):
        chair, conflicted = self.viewer("chair"), self.viewer("conflicted chair")
        hidden_review = self.conflict.reviews.earliest("pk")
        reviewers_own = self.shared.reviews.get(reviewer=self.members["reviewer"])
        request_revision(chair, reviewers_own, self.said("request"))
        request_revision(chair, hidden_review, self.said("conflict"))
        reveal_writer(chair, hidden_review)
        notes = []
        for paper, kind in [(self.shared, "name"), (self.others[0], "other"), (self.conflict, "conflict")]:
            review = paper.reviews.earliest("pk")
            notes.append(add_note(chair, paper, self.said(kind), review))
            raise_flag(chair, review, self.said(kind))
            mark_excellent(chair, review)
        self.add("note", notes[0], hidden=notes[2:])
        self.add("area chair", self.members["area chair"])
        relation = people.add_relation(
            chair, self.conflict.external_id, self.writers[0].email, Relation.Kind.ASSIGNED
        )
        uploads = [self._upload(viewer) for viewer in (conflicted, chair)]
        run_jobs()
        self.venue.refresh_from_db()
        refresh_flags(self.venue)
        venue, flags = self.venue, self.venue.flags.filter(active=True)
        assert not self.viewer("chair").jobs().exclude(state="done").values_list("kind", "message")

        pdfs = [start_pdf(viewer, {"q": self.shared.external_id}) for viewer in (conflicted, chair)]
        run_jobs()
        self.add("PDF", pdfs[0], hidden=pdfs[1:])
        self._connect()
        self.add("upload", uploads[0], hidden=uploads[1:])
        self.add("job", *chair.jobs().filter(kind__in=["assess", "what-if", "import-preview"]).order_by("pk"))
        self.add("paper", self.shared, self.own_paper, self.others[0], hidden=[self.conflict])
        copy = self.own_paper.reviews.latest("pk")
        reviews = [self.shared.reviews.earliest("pk"), reviewers_own, self.own_review, copy]
        self.add("review", *reviews, self.others[0].reviews.first(), hidden=[hidden_review])
        self.add("ranked paper", self.shared, hidden=[self.conflict])
        self.add("score", reviews[0], hidden=[hidden_review])
        own_flag = flags.filter(review=self.own_review, kind="unfair").get()
        self.add(
            "flag",
            flags.filter(paper=self.shared).first(),
            hidden=[flags.filter(paper=self.conflict).first(), own_flag],
        )
        grades = [
            review.grades.filter(current=True).first()
            for review in (reviews[0], hidden_review, self.own_review)
        ]
        self.add("grade", grades[0], hidden=grades[1:])
        self.add(
            "person", self.writers[0], hidden=[venue.members.get(name__startswith=self.marker("conflict"))]
        )
        self.add("relation", self.shared.relations.first(), hidden=[relation])
        self.add("API token", conflicted.account.api_tokens.get(), hidden=chair.account.api_tokens.all())
        self.rows["export"] = [
            {"table": table, "format": format, "kind": format}
            for table in exports_for(chair)
            for format in formats_for(table, chair)
        ]
        self.rows["sign-in link"] = [
            resolve(_path(make_link(account_for(self.members["author"].email)))).kwargs
        ]
        self.rows["opt-out link"] = [{"token": mail._opt_outs.sign(self.members["reviewer"].pk)}]
        self.rows["manual page"] = [{"name": "reviewers"}]
        self.rows["no route"] = [{"rest": "1/nothing/"}]

    def _prepare_the_meeting(self):
        """Three papers are on the agenda, and two were decided in bulk, against their recommendations."""
        chair, items, bulks = self.viewer("chair"), [], []
        for paper, kind in [(self.shared, "grade"), (self.others[0], "other"), (self.conflict, "conflict")]:
            verdict = "reject" if paper.outcome == "accept" else "accept"
            recommend(chair, paper, verdict, self.said(kind))
            add_to_agenda(chair, paper.external_id)
            items.append(AgendaItem.objects.get(paper=paper))
        for paper in (self.shared, self.conflict):
            bulks.append(BulkDecision.objects.create(venue=self.venue, label=paper.decision, actor=MARKUP))
            bulks[-1].items.create(paper=paper)
        self.add("agenda item", *items[:2], hidden=items[2:])
        self.add("bulk decision", bulks[0], hidden=bulks[1:])

    def _keep_records(self):
        chair, writer, reviewer = self.viewer("chair"), self.writers[0], self.members["reviewer"]
        own, hidden_review = self.shared.reviews.get(reviewer=reviewer), self.conflict.reviews.earliest("pk")
        advice.set_shown(chair, True)
        reply_to_request(own, self.said("request"))
        reply_to_request(hidden_review, self.said("conflict"))
        Dispute.objects.create(flag=hidden_review.flags.earliest("pk"), text=self.said("conflict"))
        set_note(chair, writer, "promote", self.said("remark"))
        set_note(Viewer.operator(self.venue), self.members["conflicted chair"], "invite", self.said("own"))
        for member in (writer, reviewer):
            thanks.set_chosen(chair, member, True)
        Thanks.objects.filter(member=reviewer).update(
            sent_at=timezone.now(), message=MARKUP, listed_as=MARKUP
        )
        self.add("own review", own, hidden=[hidden_review])
        self.add("record", writer, hidden=self.venue.members.filter(name__startswith=self.marker("conflict")))

    def _upload(self, viewer):
        """The venue's reviews with other scores, so that a preview has changes to show."""
        lines = ["paper_id,review_id,score,text"]
        lines += [f"{r.paper.external_id},{r.external_id},5,Edited {r.external_id}" for r in self.reviews]
        upload = store_upload(viewer, [SimpleUploadedFile("reviews.csv", "\n".join(lines).encode())])
        start_preview(viewer, upload)
        return upload

    def add(self, kind, *rows, hidden=()):
        self.rows[kind] = [{"pk": row.pk} for row in rows]
        self.hidden[kind] = [{"pk": row.pk} for row in hidden]


def _side(review):
    return "accept" if review.score >= 6 else "reject"


def _path(url):
    return "/" + url.split("/", 3)[3]
