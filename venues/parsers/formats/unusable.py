"""Files that chairs may well try but that cannot serve, each with the export to use instead."""

import re
from typing import NoReturn

from venues.parsers.containers.text import Text, Unrecognised
from venues.parsers.tables import Layout, Table

USE_EASYCHAIR = "Use the ZIP or workbook from Administration > Conference data download."
USE_HOTCRP = (
    'Search "All", select all papers and download "JSON for reviewqualitycollector.org" or "Reviews (CSV)".'
)
USE_CMT = "Use Chair Console > Actions > Export to Excel > Reviews."

BY_START = [
    (r"==\+==", f"is a HotCRP offline review form. {USE_HOTCRP}"),
    (r"[^\n]{0,200}Paper #\d+ Reviews[^\n]*\n={20}", f"is HotCRP's reviews as plain text. {USE_HOTCRP}"),
    (r"LIST OF REVIEWS|.{0,500}\*{5} PAPER \d", f'is EasyChair\'s "List of reviews". {USE_EASYCHAIR}'),
    (r"<.{0,500}<!ENTITY", "declares XML entities, which no export does. It was not read."),
    (r"(?=<).{0,500}<reviews?[\s>]", f"is an EasyChair XML review form. {USE_EASYCHAIR}"),
    (r"(?=<).{0,500}(shortName=|<submission\s)", f"is a CMT offline form or list of assignments. {USE_CMT}"),
    (
        r"(?=<).{0,500}<(!doctype html|html)",
        "is a web page, perhaps a sign-in page. Download the export again.",
    ),
    (r"<[?!]", f"is XML, but not CMT's spreadsheet, the only XML that is read. {USE_CMT}"),
]


def refuse_by_name(text: Text) -> None:
    for pattern, message in BY_START:
        if re.match(pattern, text.head.lstrip(), re.DOTALL | re.IGNORECASE if "<" in pattern else re.DOTALL):
            raise Unrecognised(f"{text.name}: {message}")


def refused(message: str, **columns: str) -> Layout:
    """A table with all of `columns`, which is turned away with `message`."""

    def refuse(table: Table, into: object) -> NoReturn:
        raise Unrecognised(f"{table.sheet.where}: {message}")

    return Layout("", columns, " ".join(columns), refuse)


LAYOUTS = [
    refused(
        "is OpenReview's console export, which has only each paper's averages. "
        "Run `peerlens pull-openreview VENUE_ID` and import the file that it writes.",
        paper="forum",
        count="numsubmittedreviewers numreviewers minrating averagerating",
    ),
    refused(
        "holds grades of reviews. Use `peerlens import-grades`, or the page for importing grades.",
        grader="graderid grader",
        review="reviewid review",
    ),
    refused(
        "holds a marketplace's grades. Use `peerlens import-grades`, or the page for importing grades.",
        worker="workerid",
        review="reviewid",
        assignment="assignmentid",
    ),
    refused(
        f"lists HotCRP's shepherds, whom Peerlens does not use. {USE_HOTCRP}",
        paper="paper",
        who="shepherdemail",
    ),
    refused(
        f"holds CMT's comparisons of papers, not reviews. {USE_CMT}",
        left="left",
        operator="operator",
        right="right",
    ),
    refused(
        f"holds comments or single scores, not whole reviews. {USE_EASYCHAIR}",
        review="review#",
        value="score value",
        field="field# field fieldname",
    ),
    refused(f"has one row for each field of a review. {USE_HOTCRP}", paper="pid", field="field", data="data"),
]
