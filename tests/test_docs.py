import csv
import re
import subprocess
from io import StringIO

import pytest
from django.core.management import call_command

from crowd.models import Batch
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = (ROOT / "README.md").read_text().partition("## Manual")[2]
    assert set(re.findall(r"docs/([\w-]+\.md)", listed)) == {page.name for page in ROOT.glob("docs/*.md")}


def words_of(line):
    """As the shell expands them."""
    return subprocess.check_output(["bash", "-c", f"printf '%s\\n' {line}"], text=True).splitlines()


def test_the_readmes_walk_through_runs_as_written(transactional_db, tmp_path, monkeypatch):
    section = (ROOT / "README.md").read_text().partition("## Your own conference")[2]
    script = re.search(r"```sh\n(.+?)```", section, re.DOTALL)[1]
    *steps, serve = map(words_of, re.findall(r"^[^#\n].*", script, re.MULTILINE))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    output, errors = StringIO(), StringIO()
    for program, name, *arguments in steps:
        assert program == "peerlens"
        call_command(name.replace("-", "_"), *arguments, stdout=output, stderr=errors)
    # It would not return, and tests/test_whole_loop.py runs it.
    assert serve == ["peerlens", "serve"]

    def saved(name):
        return list(csv.DictReader((tmp_path / name).read_text(encoding="utf-8-sig").splitlines(True)))

    reviews = saved("reviews-assessed.csv")
    assert "reader" in {flag["source"] for flag in saved("attention.csv")}
    assert Batch.objects.get().items.count() == pytest.approx(len(reviews) / 10, abs=1)
    assert all(review["concern"] for review in reviews)
    assert any(review["quality"] for review in reviews)
    assert sum(float(paper["p_accept"]) for paper in saved("ranking.csv")) == pytest.approx(12, abs=0.1)
    assert "/sign-in/" in output.getvalue()
    assert "out of date" not in errors.getvalue()
