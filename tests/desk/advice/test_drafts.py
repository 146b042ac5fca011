"""The drafts here are model-written."""

import io
import json
import subprocess

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from desk.advice import drafts
from jobs.errors import UserError
from tests.support.browser import PHONE, assert_accessible, open_link
from tests.support.factories import client_of, make_member, make_venue, viewer_of
from venues.signin import account_for, make_link

SOUND = (
    "The paper prunes attention heads by their gradient norm. The baselines in Table 2 use default settings, "
    "while the proposed method is tuned on each dataset, so the gap of 0.4 points may be due to tuning. "
    "Eq. 3 assumes independent heads, which Figure 5 contradicts. The proof of Lemma 1 skips the case in "
    "which two norms are equal. Could the authors report the variance over seeds? Please also compare with "
    "magnitude pruning at the same sparsity. "
)
INSULT = "The authors are clearly incompetent and should be ashamed of this garbage."
ALLEGATION = "This paper is plagiarised: whole paragraphs are copied verbatim from a published article."
URL = reverse("advice:draft", args=["conf"])


@pytest.fixture
def reviewer(db):
    return make_member(make_venue("conf"))


def check(tmp_path, content, *options):
    (tmp_path / "draft.txt").write_bytes(content)
    out = io.StringIO()
    call_command("check_review", str(tmp_path / "draft.txt"), "--format=json", *options, stdout=out)
    return json.loads(out.getvalue())


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_quotes_an_insult_and_keeps_allegations_out(tmp_path, encoding):
    assert check(tmp_path, SOUND.encode(encoding), "--score=4") == {"findings": [], "not_read": ""}
    [finding] = check(tmp_path, f"{SOUND}\r\n\r\n{INSULT} {ALLEGATION}".encode(encoding))["findings"]
    assert (finding["kind"], finding["quote"]) == ("tone", INSULT)


def test_the_command_reads_the_score_on_the_scale_that_is_named(tmp_path):
    draft = f"{SOUND} I strongly recommend rejection.".encode()
    assert kinds(check(tmp_path, draft, "--score=A", "--preset=hotcrp-letters")) == ["mismatch"]
    assert kinds(check(tmp_path, draft, "--score=4", "--levels=1,2,3,4", "--accept-from=3")) == ["mismatch"]
    assert kinds(check(tmp_path, draft, "--score=4")) == []
    with pytest.raises(UserError, match="not one of the levels"):
        check(tmp_path, draft, "--score=12")


def test_the_command_says_why_it_cannot_check(tmp_path):
    assert check(tmp_path, b" \n")["not_read"]
    with pytest.raises(UserError, match="is a PDF"):
        check(tmp_path, b"%PDF-1.7")
    with pytest.raises(UserError, match="too large"):
        check(tmp_path, b"word " * 200_000)


def test_the_command_reads_standard_input_without_torch_or_a_database(site):
    script = "import sys, peerlens.cli; peerlens.cli.main(); assert 'torch' not in sys.modules"
    command = [site.command()[0], "-c", script, "check-review"]
    done = subprocess.run(command, input=SOUND + INSULT, env=site.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "This may read as rude" in done.stdout
    assert not list(site.home.glob("*.sqlite3"))


def test_a_check_stores_nothing_but_a_count(reviewer):
    client = client_of(reviewer)
    with CaptureQueriesContext(connection) as queries:
        page = client.post(URL, {"text": f"{SOUND}{INSULT}", "score": "3"}).text
    assert f'<mark title="This may read as rude">{INSULT}</mark>' in page
    writes = [query["sql"] for query in queries if not query["sql"].startswith("SELECT")]
    assert writes and all("ratecounter" in sql and reviewer.email not in sql for sql in writes)


def test_size_and_rate_are_limited_and_the_draft_stays_in_the_form(reviewer, monkeypatch):
    with pytest.raises(UserError, match="up to 30,000 characters"):
        drafts.check_members_draft(viewer_of(reviewer), "x" * 30_001, None)
    monkeypatch.setattr(drafts, "CHECKS_AN_HOUR", 0)
    page = client_of(reviewer).post(URL, {"text": INSULT}).text
    assert "try again later" in page and f"{INSULT}</textarea>" in page


def test_a_venue_without_a_scale_checks_the_text_alone(db):
    reviewer = make_member(make_venue("conf", cut=None, levels=[]))
    page = client_of(reviewer).post(URL, {"text": SOUND}).text
    assert "Nothing stands out" in page and "reads like" not in page


def test_on_a_phone(live_server, settings, new_page):
    settings.PUBLIC_URL = live_server.url
    page = new_page(PHONE)
    open_link(page, make_link(account_for(make_member(make_venue("conf")).email), URL))
    page.get_by_label("Your draft", exact=True).fill(SOUND + INSULT)
    page.get_by_label("Your score").select_option(label="3")
    page.get_by_role("button", name="Check the draft").click()
    page.get_by_role("heading", name="This may read as rude").wait_for()
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_terminal_that_knows_only_ascii_still_gets_the_remarks(site, tmp_path):
    (tmp_path / "draft.txt").write_text(SOUND + INSULT)
    site.env["PYTHONIOENCODING"] = "ascii"
    assert f"\\u201c{INSULT}\\u201d" in site.run("check-review", tmp_path / "draft.txt").stdout
