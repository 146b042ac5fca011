"""A file gives the clean file's result however it was saved, or a message that names the cause."""

import csv
import os

import pytest

from jobs.errors import UserError
from tests.support.exports import (
    PLAIN,
    as_csv,
    as_json,
    as_spreadsheet_xml,
    as_xlsx,
    as_zip,
    cmt_tracks,
    load,
    openreview_notes,
    stored,
)
from venues.models import Text, Venue
from venues.parsers import limits

pytestmark = pytest.mark.django_db
HEADER, *ROWS = PLAIN
CLEAN = {
    "1A": ("1", "R1", "7", 4, ROWS[0][5]),
    "1B": ("1", "R2", "3.5", None, ROWS[1][5]),
    "2A": ("2", "R1", "0", 2, ROWS[2][5]),
}
SAVED = {
    "tabs": as_csv(PLAIN, "\t"),
    "bars": as_csv(PLAIN, "|", quoting=csv.QUOTE_ALL),
    "decimal comma": as_csv([[cell.replace("3.5", "3,5") for cell in row] for row in PLAIN], ";"),
    **{
        name: as_csv(PLAIN, encoding=name)
        for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252", "mac_roman")
    },
    "old Mac lines": as_csv(PLAIN).replace(b"\r\n", b"\n").replace(b"\n", b"\r"),
    "no-break spaces": as_csv(PLAIN).replace(b" ", "\xa0".encode()),
    "wide digits": as_csv([HEADER, *([row[0].replace("1", "１"), *row[1:]] for row in ROWS)]),
    "decomposed accents": as_csv(PLAIN).replace("é".encode(), "e\u0301".encode()),
    "synonyms": as_csv(
        [["Submission #", "reviewId", " Reviewer ", "Overall Rating", "CONFIDENCE", "Review"], *ROWS]
    ),
    "ids under review": as_csv(
        [["paper", "review", "reviewer", "Overall merit", "confidence", "text"], *ROWS]
    ),
    "title": b"sep=;\n" + as_csv([["Reviews, 2027"], [], ["Submission", "all"], *PLAIN], ";"),
    "blank rows and totals": as_csv(
        [HEADER, ROWS[0], [], [""] * 6, HEADER, *ROWS[1:], ["Total", "", "", "10.5", "", ""]]
    ),
    "ids with a point": as_csv([HEADER, *([f"{row[0]}.0", *row[1:]] for row in ROWS)]),
    "trailing separators": as_csv([HEADER, *([*row, ""] for row in ROWS)]),
    "columns reversed": as_csv([row[::-1] for row in PLAIN]),
    "a row twice": as_csv([*PLAIN, ROWS[0]]),
    "xlsx": as_xlsx(Cover=[["Reviews"]], Data=[["Reviews"], [], *(["", *row] for row in PLAIN)]),
    "zip": as_zip({"export/reviews.csv": as_csv(PLAIN)}),
}


@pytest.mark.parametrize("way", SAVED)
def test_same_result(way):
    load({"mislabelled.pdf": SAVED[way]}, accept_from="6")
    assert stored() == CLEAN


def with_cell(column, value):
    return as_csv(
        [
            HEADER,
            ROWS[0],
            [value if name == column else cell for name, cell in zip(HEADER, ROWS[1], strict=True)],
        ]
    )


def far_cell():
    sheet = '<worksheet><row><c r="A1"><v>1</v></c><c r="XFD1048576"><v>1</v></c></row></worksheet>'
    return as_zip({"xl/workbook.xml": "<workbook/>", "xl/worksheets/sheet1.xml": sheet})


XML = as_spreadsheet_xml(**cmt_tracks())
ENTITY = b'<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>'
REFUSED = {
    "empty": (b"", "is empty"),
    "only a header": (as_csv([HEADER]), "no rows"),
    "binary": (bytes(range(256)) * 20, "binary"),
    "pdf": (b"%PDF-1.7 ...", "a PDF"),
    "web page": (b"<!DOCTYPE html><html>Sign in</html>", "web page"),
    "prose": (b"Dear chairs,\nhere they are.\n", "no header was recognised"),
    "cut in a text": (as_csv(PLAIN)[:100], "row 2.*never closed"),
    "cut in a row": (as_csv(PLAIN)[:-20], "row 4.*cut short"),
    "cut in a letter": (as_csv(PLAIN) + "3,3A,R1,5,1,é".encode()[:-1], "cut short"),
    "cut JSON": (as_json(openreview_notes())[:-40], "cut short"),
    "cut XML": (XML[:-40], "cut short"),
    "cut xlsx": (SAVED["xlsx"][:-200], "cut short"),
    "cut zip": (SAVED["zip"][:-30], "cut short"),
    "other JSON": (b'{"a": [1, 2]}', "neither OpenReview"),
    "deep JSON": (b"[" * 100_000, "nested"),
    "entities": (XML.replace(b"?>", b"?>" + ENTITY), "entities"),
    "entities in xlsx": (as_zip({"xl/workbook.xml": ENTITY}), "entities"),
    "far XML cell": (XML.replace(b'<Cell ss:Index="2"', b'<Cell ss:Index="999999999"'), "limit"),
    "far xlsx cell": (far_cell(), "stray cells"),
    "zip bomb": (as_zip({"a.csv": b"0" * (60 << 20)}), "ZIP bomb"),
    "useless zip": (as_zip({"a.txt": "hello", "b.txt": ""}), "nothing in it"),
    "long field": (with_cell("text", "x" * 200_001), "row 3.*200,000"),
    "unreadable score": (with_cell("score", "3-4"), 'row 3: "3-4"'),
    "word among numbers": (with_cell("score", "about 3"), "row 3.*not a number"),
    "rounded id": (with_cell("paper_id", "1.23E+11"), "row 3.*spreadsheet"),
    "a row of units": (as_csv([HEADER, ["-"] * 6, *ROWS]), 'row 2: "paper_id" is empty'),
    "no paper": (with_cell("paper_id", ""), 'row 3: "paper_id" is empty'),
    "one id twice": (with_cell("review_id", "1A"), "row 3.*also at .*row 2"),
    "unquoted comma": (b"paper_id,score,text\n1,4,Fine\n2,3,5,\n", "row 3.*more cells"),
    "unquoted line break": (b"paper_id,score,text\n1,4,Fine,\nbut slow\n", "row 3.*line break"),
    "one column twice": (b"paper_id,score,Score\n1,4,5\n", "two columns"),
    "two scores": (b"paper_id,rating,final rating\n1,4,5\n", "could be any of"),
    "no score": (b"paper_id,review_id,verdict\n1,a,5\n", "--score"),
    "grades": (b"grader_id,review_id,grade\ng,1A,3\n", "import-grades"),
    "console": (b"\xef\xbb\xbfnumber,forum,title,num Reviewers,min rating\n1,u,t,3,2\n", "pull-openreview"),
    "offline form": (b"==+== Review Form\n", "HotCRP offline"),
    "review list": (b"LIST OF REVIEWS\n", "Conference data download"),
    "review XML": (b"<?xml version='1.0'?>\n<review id='1'/>", "EasyChair XML"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_refused_and_the_venue_is_as_it_was(fault):
    load(PLAIN, accept_from="6")
    before = list(Venue.objects.values()), Text.objects.count()
    content, cause = REFUSED[fault]
    with pytest.raises(UserError, match=cause):
        load({"papers.csv": [["paper_id", "title"], ["9", "Nine"]], "bad.csv": content})
    assert (list(Venue.objects.values()), Text.objects.count()) == before
    assert stored() == CLEAN
    assert Venue.objects.get().papers.count() == 2


def test_a_table_without_the_score_is_not_mixed_in_with_one_that_has_it():
    with pytest.raises(UserError, match=r"pairs\.csv: holds reviews"):
        load({"r.csv": PLAIN, "pairs.csv": [["paper_id", "reviewer_id"], ["2", "R2"]]}, accept_from="6")


def test_the_longest_field_is_read():
    text = os.urandom(100_000).hex()
    load(with_cell("text", text), accept_from="6")
    assert stored()["1B"][4] == text


@pytest.mark.parametrize(
    ("limit", "value", "cause"), [("MAX_REVIEWS", 2, "2 reviews"), ("MAX_BYTES", 200, "1 GB")]
)
def test_limits(monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match=cause):
        load({"a.zip": as_zip({"a.csv": as_csv(PLAIN) + b"\n" * 500})}, accept_from="6")
    assert not Venue.objects.exists()
