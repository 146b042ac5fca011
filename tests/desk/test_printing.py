import io
from datetime import timedelta

import pytest
from django.urls import reverse
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pypdf import PdfReader

from desk.models import PdfPiece
from desk.printing.jobs import KEPT_FOR, forget_old_pdfs
from inference.flags.refreshing import refresh_flags
from inference.ranking.options import Options
from inference.ranking.services import rank
from jobs.models import Job
from tests.peerlens.api.caller import Caller
from tests.support.factories import (
    client_of,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
    run_jobs,
    viewer_of,
)
from venues.models import Role
from venues.set_aside import set_score_aside

PDF = reverse("ranking:pdf", args=["conf"])


@pytest.fixture
def chair(db, monkeypatch):
    monkeypatch.setattr("inference.bopa.sampling.MOST_DRAWS", 500)
    venue = make_venue("conf")
    for k in range(6):
        paper = make_paper(venue, external_id=f"P{k}", title=f"Title {k}")
        for j in range(3):
            make_review(paper, 8 - k + j % 2, external_id=f"P{k}-{j}")
    rank(venue, Options(3))
    return make_member(venue, Role.CHAIR)


def text_of(response):
    pages = PdfReader(io.BytesIO(response.getvalue())).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def test_it_has_scores_and_the_findings_that_stand(chair):
    venue = chair.venue
    paper = venue.papers.get(external_id="P2")
    flagged, dismissed = (make_review(paper, 9, "Fine.", external_id=key) for key in ("brief", "excused"))
    set_score_aside(viewer_of(chair), paper.reviews.earliest("pk").pk, "It was meant for {nb}.")
    rank(venue, Options(3))
    refresh_flags(viewer_of(chair).venue)
    dismissed.flags.update(state="dismissed")

    text = text_of(client_of(chair).get(PDF, {"paper": paper.pk}))

    assert "Mean score 7.75. Scores: 9 (brief), 9 (excused), 7 (P2-1), 6 (P2-2)." in text
    assert "Review P2-0: its score is set aside. It was meant for {nb}." in text
    assert flagged.flags.first().reason in text and "Review brief: " in text and "Without it: " in text
    assert "Review excused" not in text


def test_a_long_list_is_a_job_whose_pdf_only_its_maker_gets(chair, monkeypatch):
    monkeypatch.setattr("desk.printing.views.MAX_PDF_PAPERS", 4)
    monkeypatch.setattr("desk.printing.jobs.PIECE_BYTES", 10_000)
    client = client_of(chair)
    assert "This list has 6 papers" in client.get(PDF).text

    client.post(f"{PDF}?sort=-rank")
    run_jobs()

    made = Job.objects.get(kind="ranking-pdf").next_url
    text = text_of(client.get(made))
    assert PdfPiece.objects.count() > 1 and 0 < text.index("Title 5") < text.index("Title 0")
    assert client_of(make_member(chair.venue, Role.CHAIR)).get(made).status_code == 404
    conflict = relate(chair, chair.venue.papers.first())
    assert "conflicts have changed" in client.get(made).text
    conflict.delete()
    forget_old_pdfs()
    assert client.get(made).status_code == 200
    first = PdfPiece.objects.earliest("pk")
    PdfPiece.objects.filter(pk=first.pk).update(made_at=first.made_at - KEPT_FOR - timedelta(seconds=1))
    forget_old_pdfs()
    assert "has gone" in client.get(made).text


def test_through_the_api(chair):
    api = Caller(chair)
    text = text_of(api.client.get(api.finish(api.post("ranking/pdfs/", q="Title 4"))))
    assert "Title 4" in text and "Title 3" not in text
    api.call("post", "ranking/pdfs/", {"q": "no such title"}, status=409)


def test_other_scripts_print_where_the_machine_has_a_font(chair, tmp_path, monkeypatch):
    pen, builder, names = TTGlyphPen(None), FontBuilder(1000), [".notdef", "deep", "degree"]
    pen.moveTo((0, 0)), pen.lineTo((500, 800)), pen.lineTo((900, 0)), pen.closePath()
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({ord("深"): "deep", ord("度"): "degree"})
    builder.setupGlyf(dict.fromkeys(names, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Two", "styleName": "Regular"})
    builder.setupOS2(), builder.setupPost()
    builder.save(tmp_path / "two.ttf")
    (tmp_path / "broken.ttf").write_text("no font")
    installed = [str(tmp_path / name) for name in ("broken.ttf", "two.ttf")]
    monkeypatch.setattr("inference.ranking.fonts.installed_fonts", lambda: installed)
    chair.venue.papers.filter(external_id="P0").update(title="深度学 Глубина\x07 עומק")

    text = text_of(client_of(chair).get(PDF, {"q": "P0"}))

    assert "深度□Глубина" in text.replace(" ", "") and "no font on the server" in text
