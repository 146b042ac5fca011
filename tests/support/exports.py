"""One small made-up conference as each system would export it, and ways to import it.

Paper 1 has two reviews and paper 2 one. SECRET stands wherever only chairs may read.
"""

import csv
import io
import json
import zipfile
from xml.sax.saxutils import escape

from openpyxl import Workbook

from venues.access import Viewer
from venues.imports.service import preview_import, run_import
from venues.models import Venue
from venues.parsers.choices import Choices
from venues.parsers.containers.sources import Source

SECRET = "HUSH-HUSH"
VENUE_ID = "Example.org/2027/Conference"
PLAIN = [
    ["paper_id", "review_id", "reviewer_id", "score", "confidence", "text"],
    ["1", "1A", "R1", "7", "4", 'A naïve idea, but "sound".\n\nTable 2 convinces me.'],
    ["1", "1B", "R2", "3.5", "", "The café data set is too small; see §3."],
    ["2", "2A", "R1", "0", "2", "No evaluation."],
]


def as_csv(rows, delimiter=",", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(**sheets):
    workbook, file = Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append([int(cell) if str(cell).isdecimal() else cell for cell in row])
    workbook.save(file)
    return file.getvalue()


def as_zip(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_spreadsheet_xml(**sheets):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    parts = [f'<?xml version="1.0"?>\n<Workbook xmlns="{space}" xmlns:ss="{space}">']
    for name, rows in sheets.items():
        parts.append(f'<Worksheet ss:Name="{name}"><Table>')
        for number, row in enumerate(rows, 1):
            cells = [
                f'<Cell ss:Index="{column}"><Data ss:Type="String">{escape(cell)}</Data></Cell>'
                for column, cell in enumerate(row, 1)
                if cell
            ]
            parts += [f'<Row ss:Index="{number}">', *cells, "</Row>"] if cells else []
        parts.append("</Table></Worksheet>")
    return "".join([*parts, "</Workbook>"]).encode()


def as_json(value):
    return json.dumps(value).encode()


def sources(files):
    named = files if isinstance(files, dict) else {"reviews.csv": files}
    return [
        Source.from_bytes(name, as_csv(body) if isinstance(body, list) else body)
        for name, body in named.items()
    ]


def operator(slug="v"):
    return Viewer.operator(Venue.objects.filter(slug=slug).first() or Venue(slug=slug, name=slug))


def load(files, slug="v", viewer=None, **choices):
    return run_import(viewer or operator(slug), sources(files), Choices(**choices))


def look(files, slug="v", viewer=None, **choices):
    return preview_import(viewer or operator(slug), sources(files), Choices(**choices))


def stored(slug="v"):
    """Each review's paper, writer, score, confidence and visible text, by its id."""
    venue = Venue.objects.get(slug=slug)
    return {
        review.external_id: (
            review.paper.external_id,
            review.reviewer and review.reviewer.external_id,
            None if review.score is None else venue.scale.label(review.score),
            review.confidence,
            review.text.body,
        )
        for review in venue.reviews.filter(removed=False)
    }


def hotcrp_json():
    def review(paper, letter, number, merit, **more):
        who = {"reviewer": f"Reviewer <b>{number}</b>", "reviewer_email": f"R{number}@example.org"}
        answers = {"OveMer": merit, "RevExp": "X", "ComAut": f"Report {paper}{letter}.\n", "Str": SECRET}
        about = {"object": "review", "pid": paper, "rid": paper * 10 + number, "ordinal": letter, "rtype": 4}
        return about | who | answers | more

    form = {
        "OveMer": {"name": "Overall merit", "visibility": "au", "values": ["No", "Hm", "Yes"], "start": "A"},
        "RevExp": {"name": "Reviewer expertise", "visibility": "au", "values": ["Low", "High"], "start": "X"},
        "ComAut": {"name": "Comments for authors", "type": "text", "visibility": "au"},
        "Str": {"name": "Strengths", "type": "text", "visibility": "pconly"},
    }
    first = [review(1, "A", 1, "A", ratings=["good", "short"]), review(1, "B", 2, "C", RevExp=False)]
    second = [
        review(2, "A", 1, False),
        review(2, "B", 3, "A", rtype=5),
        review(2, "C", 4, "A", status="draft"),
    ]
    papers = [
        {"pid": 1, "title": "One", "status": "accept", "decision": "Long talk", "reviews": first},
        {
            "pid": 2,
            "title": "Two",
            "status": "withdrawn",
            "reviews": second,
            "pc_conflicts": {"r2@example.org": True},
        },
    ]
    return {"papers": papers, "reviewform": form}


EASYCHAIR_HEADER = (
    "#,submission #,member #,member name,number,version,text,scores,total score,reviewer first name,"
    "reviewer last name,reviewer email,reviewer person #,date,time,attachment?"
)


def easychair_tables():
    def review(row, paper, member, number, version, text, score, sub=("", "", "", "")):
        scores = f"Overall evaluation: {score}\nReviewer's confidence: 3"
        return [
            row,
            paper,
            member,
            f"Member {member}",
            number,
            version,
            text,
            scores,
            "9",
            *sub,
            "",
            "",
            "no",
        ]

    secret = f"(CONFIDENTIAL REMARKS FOR THE PROGRAMME COMMITTEE) {SECRET}"
    return {
        "review": [
            EASYCHAIR_HEADER.split(","),
            review("1", "1", "5", "1", "2", f"(REVIEW) Uses an\n(SVM) baseline. {secret}", "-2 (reject)"),
            review("2", "1", "5", "1", "1", "(REVIEW) An early draft.", "1"),
            review(
                "3",
                "1",
                "6",
                "2",
                "1",
                f"(SUMMARY) Fine.\n(NOTES) {SECRET}",
                "0",
                ("Sub", "7", "s@example.org", "5"),
            ),
            review("4", "2", "6", "1", "1", "(REVIEW) Good.", "3"),
        ],
        "submission": [
            ["#", "title", "authors", "decision", "deleted?"],
            ["1", "One", "Author 1", "ACCEPT", "no"],
            ["2", "Two", "Member 5", "no decision", "yes"],
        ],
        "committee": [
            ["#", "person #", "first name", "last name", "email", "role"],
            ["5", "50", "Member", "5", "m5@example.org", "PC member"],
            ["6", "60", "Member", "6", "m6@example.org", "senior PC member"],
        ],
        "author": [
            ["submission #", "first name", "last name", "email", "person #"],
            ["2", "Member", "5", "private5@example.org", "50"],
        ],
        "assignment": [["member #", "member name", "submission #"], ["6", "Member 6", "1"]],
    }


def cmt_tracks():
    fixed = ["Paper ID", "Paper Title", "Reviewer Name", "Reviewer Email", "Reviewer Number"]
    verdict = "Overall rating (choose one)\n"
    return {
        "Main": [
            ["Main"],
            [],
            [
                *fixed,
                "Q1 (Detailed comments)",
                f"Q2 ({verdict})",
                f"Q2 ({verdict} - Value)",
                "Q5 (Notes to the chairs)",
            ],
            ["1", "One", "Reviewer 1", "r1@example.org", "1", "Holds if a < b.", "Accept: yes", "2", SECRET],
            ["1", "One", "Reviewer 2", "r2@example.org", "4", "", "Reject: no", "-5", ""],
        ],
        "Demo": [
            ["Demo"],
            [],
            [
                *fixed,
                f"Q1 ({verdict})",
                f"Q1 ({verdict} - Value)",
                "Q2 (Detailed comments)",
                "Q3 (Who helped?)",
            ],
            ["2", "Two", "Reviewer 1", "r1@example.org", "1", "Weak Reject: hm", "-1", "Thin.", SECRET],
        ],
    }


def openreview_notes(version=2):
    """Submissions, each with its replies in `details`."""
    word = "Submission" if version == 2 else "Paper"

    def note(key, number, kind, content, signature="Program_Chairs", **more):
        paper = "" if kind.endswith("Submission") else f"{word}{number}/"
        invitation = f"{VENUE_ID}/{paper}-/{kind}"
        shaped = {"invitation": invitation, "content": content}
        if version == 2:
            content = {name: v if isinstance(v, dict) else {"value": v} for name, v in content.items()}
            shaped = {
                "invitations": [f"{VENUE_ID}/-/Edit", invitation],
                "content": content,
                "domain": VENUE_ID,
            }
        signatures = [f"{VENUE_ID}/{word}{number}/{signature}"]
        return {"id": key, "forum": f"forum{number}", "number": 99, "signatures": signatures} | shaped | more

    def review(key, number, who, rating, **more):
        secret = {"summary": {"value": SECRET, "readers": [VENUE_ID]}} if version == 2 else {"aside": SECRET}
        content = {"review": f"Report {key}.", "rating": rating, "confidence": "3: fairly sure"} | secret
        return note(key, number, "Official_Review", content, f"Reviewer_{who}", **more)

    def submission(number, replies):
        content = {"title": f"Paper {number}", "authorids": [f"~Author_Number{number}"]}
        kind = "Submission" if version == 2 else "Blind_Submission"
        return note(f"forum{number}", number, kind, content) | {
            "number": number,
            "details": {"replies": replies},
        }

    first = [
        review("ra", 1, "aaaa", "10: Top 5%"),
        review("rb", 1, "bbbb", 0),
        review("gone", 1, "cccc", 4, ddate=1),
        note("meta", 1, "Meta_Review", {"rating": 8, "recommendation": "Reject"}, "Area_Chair_zzzz"),
        note("decided", 1, "Decision", {"decision": "Accept (Oral)"}),
        note("rated", 1, "Rating", {"review_quality": 2}, replyto="ra"),
    ]
    return [submission(1, first), submission(2, [review("rc", 2, "bbbb", 6)])]


def openreview_groups(version=2):
    prefix = f"{VENUE_ID}/{'Submission' if version == 2 else 'Paper'}"
    return [
        {"id": f"{prefix}1/Reviewer_aaaa", "members": ["~Reviewer_One1"]},
        {"id": f"{prefix}1/Reviewer_bbbb", "members": ["~Reviewer_Two1"]},
        {"id": f"{prefix}1/Area_Chair_zzzz", "members": ["~Area_Chair1"]},
        {"id": f"{prefix}1/Area_Chairs", "members": [f"{prefix}1/Area_Chair_zzzz"]},
        {"id": f"{prefix}2/Reviewer_bbbb", "members": ["~Reviewer_One1"]},
        {"id": f"{prefix}2/Reviewer_idle", "members": []},
    ]
