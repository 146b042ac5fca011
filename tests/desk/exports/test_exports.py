import csv
import io
import json

import pytest
from django.core.management import call_command
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from desk.exports import hotcrp
from desk.exports.catalog import EXPORTS, write_export
from jobs.errors import UserError
from tests.support.factories import (
    client_of,
    make_grade,
    make_member,
    make_paper,
    make_review,
    make_venue,
    relate,
)
from venues.access import Viewer
from venues.models import Role
from venues.table_writers import write_csv, write_json, write_xlsx
from venues.tables import Table

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@A1", "\t=1", "\r=1", " =1", "-cmd|x"]


def written(write, rows, columns=("value",), **options):
    write(Table(columns, rows), file := io.BytesIO(), **options)
    return file.getvalue()


def parsed(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


def test_csv_guards_formulas_but_not_numbers_or_ids():
    assert parsed(written(write_csv, [[text] for text in FORMULAS]))[1:] == [
        [f"'{text}"] for text in FORMULAS
    ]
    row = ["-Hk_9x", "=x", -2.5, "-2", 0, None, float("nan")]
    content = written(write_csv, [row], ["paper_id", "review_id", *"abcde"])
    assert content.splitlines()[1] == b"-Hk_9x,'=x,-2.5,-2,0,,"


def test_xlsx_keeps_text_as_text_and_numbers_as_numbers():
    sheet = load_workbook(io.BytesIO(written(write_xlsx, [["=1+1"], ["007"], [-2]]))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [
        ("=1+1", "s"),
        ("007", "s"),
        (-2, "n"),
    ]


@given(
    st.lists(
        st.tuples(st.text(st.characters(codec="utf-8")), st.floats(allow_nan=False, allow_infinity=False))
    )
)
def test_any_table_survives_csv_and_json(rows):
    assert [tuple(row.values()) for row in json.loads(written(write_json, rows, "ab"))] == rows
    for (text, number), (cell, figure) in zip(rows, parsed(written(write_csv, rows, "ab"))[1:], strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.startswith(("=", "@", "\t", "\r"))
        assert float(figure) == number


@pytest.fixture
def venue(db):
    venue = make_venue("v")
    for number, decision in [("1", "Accept, oral"), ("2", "")]:
        paper = make_paper(venue, external_id=number, title=f"TITLE{number}", decision=decision)
        make_grade(make_review(paper, external_id=f"REVIEW{number}"), quotes={"fairness": f"QUOTE{number}"})
    return venue


def exported(venue, name, format="csv"):
    write_export(Viewer.operator(venue), name, format, file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("name", EXPORTS)
def test_every_table_in_every_format_before_any_run(venue, name, capsysbinary):
    call_command("export", "v", name)
    header, *rows = parsed(capsysbinary.readouterr().out)
    assert [list(row) for row in json.loads(exported(venue, name, "json"))] == [header] * len(rows)
    assert load_workbook(io.BytesIO(exported(venue, name, "xlsx"))).active.max_row == len(rows) + 1


@pytest.mark.parametrize("letter", ["x", "😀"])
def test_a_text_too_long_for_a_cell_is_cut_with_a_word(venue, letter, tmp_path, capsys):
    venue.papers.update(title=letter * 40_000)
    call_command("export", venue.slug, "decisions", "--format", "xlsx", "-o", tmp_path / "d.xlsx")
    assert "32,767 characters" in capsys.readouterr().err
    cell = load_workbook(tmp_path / "d.xlsx").active["B2"].value
    assert cell.endswith("have the whole text.]")
    assert 32_766 <= len(cell.encode("utf-16-le")) // 2 <= 32_767


def test_downloads_obey_conflicts_and_are_audited(venue):
    chair = make_member(venue, Role.CHAIR)
    relate(chair, venue.papers.get(external_id="2"))
    client = client_of(chair)
    everything = b"".join(
        client.get(reverse("exports:download", args=["v", name, "csv"])).getvalue() for name in EXPORTS
    )
    assert all(f"{marker}1".encode() in everything for marker in ("TITLE", "REVIEW", "QUOTE"))
    assert not any(f"{marker}2".encode() in everything for marker in ("TITLE", "REVIEW", "QUOTE"))
    assert venue.audit_entries.filter(action="exported", actor=chair.email).count() == len(EXPORTS)


def test_a_chair_gets_no_grades_of_their_own_reviews_and_an_area_chair_none_at_all(venue):
    chair = make_member(venue, Role.CHAIR)
    venue.reviews.update(reviewer=chair)
    for name in ("grades", "research"):
        url = reverse("exports:download", args=["v", name, "json"])
        assert json.loads(client_of(chair).get(url).getvalue()) == []
        assert client_of(make_member(venue, Role.AREA_CHAIR)).get(url).status_code == 404


def test_the_research_export_names_nothing_and_cannot_be_joined_to_another(venue):
    first, second = (parsed(exported(venue, "research"))[1:] for _ in range(2))
    assert [row[5] for row in first] == ["3.0", "3.0"]
    assert not {cell for row in first for cell in row[:3]} & {cell for row in second for cell in row}
    assert "REVIEW" not in str(first)
    assert "QUOTE" not in str(first)


def test_openreview_gets_only_the_chairs_decisions(venue):
    assert exported(venue, "decisions", "openreview") == b'1,"Accept, oral"\n'
    venue.papers.update(decision="")
    with pytest.raises(UserError, match="No decisions"):
        exported(venue, "decisions", "openreview")


def test_hotcrp_gets_chair_only_tags_for_numbered_papers(venue, monkeypatch):
    monkeypatch.setattr(
        hotcrp, "flags_by_review", lambda viewer: {venue.reviews.get(external_id="REVIEW1").pk: ["short"]}
    )
    options = {"columns": ["paper_id", "rank"], "viewer": Viewer.operator(venue)}
    assert written(hotcrp.write_tags, [["2", 1], ["1", 2]], **options).decode().splitlines() == [
        "paper,action,tag",
        "all,cleartag,~~rank",
        "all,cleartag,~~checkreview",
        "2,tag,~~rank#1",
        "1,tag,~~rank#2",
        "1,tag,~~checkreview",
    ]
    with pytest.raises(UserError, match="by number"):
        written(hotcrp.write_tags, [["all", 1]], **options)
