"""A file gives the clean file's result however it was saved, or a message that names the cause."""

import csv
import io
import os
import unicodedata
import zipfile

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
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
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
    "JSON": as_json(OBJECTS),
    "JSON lines": b"\n".join(map(as_json, OBJECTS)),
    "JSON in a wrapper": as_json({"count": 3, "data": OBJECTS}),
    "JSON after comments": b'// "reviews"\n/* 2027 */ ' + as_json(OBJECTS),
    "a marketplace's prefixes": as_csv(
        [["Input.paper_id", "Input.review_id", "WorkerId", *(f"Answer.{name}" for name in HEADER[3:])], *ROWS]
    ),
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


def far_ods_cell():
    def cell(repeats=""):
        return f'<table:table-cell office:value-type="float" office:value="1"{repeats}/>'

    gap = '<table:table-cell table:number-columns-repeated="90"/>'
    empty = '<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>'
    rows = (
        f"<table:table-row>{cell()}</table:table-row>{empty}<table:table-row>{gap}{cell()}</table:table-row>"
    )
    content = f'<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return as_zip({"mimetype": kind, "META-INF/manifest.xml": "<manifest:manifest/>", "content.xml": content})


def filled_down(rows=3000):
    with zipfile.ZipFile(io.BytesIO(as_xlsx(Data=[["x"]]))) as workbook:
        parts = {name: workbook.read(name) for name in workbook.namelist()}
    cells = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, rows))
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{'long ' * 6400}</t></si></sst>"
    return as_zip(parts)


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
    "NaN": (b'[{"paper_id": 1, "score": NaN}]', "holds NaN"),
    "a comment after #": (b'# reviews\n[{"paper_id": 1}]', "starts with a comment"),
    "mixed encodings": (as_csv(PLAIN) + "3,3A,R1,5,1,été\n".encode("cp1252"), "line 7.*mixed"),
    "no paper column": (b"Talk,score\na,4\n", "column paper_id is missing.*--column"),
    "no paper key": (b'[{"talk": 1, "score": 4}]', "column paper_id is missing"),
    "a doubtful score": (b"paper_id,email,topic_score\n1,a@example.org,4\n", "column score is missing"),
    "far ods cell": (far_ods_cell(), "stray cells"),
    "a text filled down": (filled_down(), "filled down"),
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


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1254", "Çalışmanın yöntemi açık değil, deneyler yetersiz."),
        ("cp1250", "Praca jest ciekawa, ale część eksperymentów wymaga poprawy."),
        ("cp1251", "Статья интересная, но экспериментов недостаточно."),
        ("cp850", "Die Größe der Stichprobe ist zu klein für diese Schlüsse."),
        ("cp1252", "The authors’ claim is weak."),
        ("gbk", "这篇论文的想法很有趣，但是实验不够充分。"),
    ],
)
def test_older_encodings_are_found_and_named(encoding, text):
    preview = load(as_csv([HEADER, [*ROWS[0][:5], text]], encoding=encoding), accept_from="6")
    assert stored()["1A"][4] == text
    assert f"read as {preview['encodings']['reviews.csv']}" in preview["notes"][0]


def test_the_first_accent_may_come_late_and_the_encoding_can_be_given():
    content = as_csv([HEADER, *([n, n, "", "6", "", "plain " * 30_000] for n in range(7))])
    load(content + "9,9A,,6,,The authors’ café\n".encode("cp1252"), accept_from="6")
    assert stored()["9A"][4] == "The authors’ café"
    content = as_csv([HEADER, [*ROWS[0][:5], "Ā"]], encoding="cp1257")
    assert load(content, encoding="windows-1257")["encodings"] == {"reviews.csv": "cp1257"}
    assert stored()["1A"][4] == "Ā"
    for encoding, cause in [("utf-8", "not utf-8"), ("base64", "no encoding"), ("klingon", "no encoding")]:
        with pytest.raises(UserError, match=cause):
            load(content, encoding=encoding)


def test_a_long_run_of_accents_is_normalised_in_short_pieces(monkeypatch):
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda *given: lengths.append(len(given[1])) or normalize(*given)
    )
    load(with_cell("text", "x" + "\u0301\u0323" * 99_500), accept_from="6")
    assert len(stored()["1B"][4]) == 199_001
    assert max(lengths) < 4000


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
