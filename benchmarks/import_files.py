"""Simulated exports of any size, in each system's layout. Texts are as long as ICLR's and all differ."""

import csv
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple
from xml.sax.saxutils import escape

from xlsxwriter import Workbook

REVIEWS_A_PAPER, REVIEWS_A_PERSON, GRADES_A_REVIEW = 4, 6, 3
SENTENCES = 28  # about 3,000 characters


class Review(NamedTuple):
    paper: int
    number: int
    reviewer: int
    score: int
    text: str


def reviews(count: int) -> Iterator[Review]:
    random = Random(0)
    words = ["".join(random.choices("etaoinshrdlucm", k=random.randint(2, 9))) for _ in range(5000)]
    # Curly quotes double the memory of a Python string, and real reviews have them.
    sentences = [
        " ".join(random.choices(words, k=16)) + random.choice([". ", ".\n", ", “so”. "])
        for _ in range(20_000)
    ]
    for place in range(count):
        paper, number = divmod(place, REVIEWS_A_PAPER)
        text = "".join(random.choices(sentences, k=SENTENCES))
        yield Review(paper + 1, number + 1, place % (count // REVIEWS_A_PERSON), random.randint(1, 10), text)


def _plain_rows(count: int) -> Iterator[list[object]]:
    yield ["paper_id", "review_id", "reviewer_id", "score", "confidence", "text"]
    yield from (
        [r.paper, f"{r.paper}-{r.number}", f"R{r.reviewer}", r.score, 3, r.text] for r in reviews(count)
    )


def _write_csv(path: Path, rows: Iterator[list[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def plain(path: Path, count: int) -> None:
    _write_csv(path, _plain_rows(count))


def grades(path: Path, count: int) -> None:
    def rows() -> Iterator[list[object]]:
        yield ["grader_id", "review_id", "grade"]
        for review in reviews(count):
            for turn in range(GRADES_A_REVIEW):
                yield [f"G{review.reviewer + turn}", f"{review.paper}-{review.number}", 1 + review.score % 4]

    _write_csv(path, rows())


def xlsx(path: Path, count: int) -> None:
    """With a table of shared strings, as Excel saves it, which takes twice the memory to read."""
    with Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(_plain_rows(count)):
            sheet.write_row(number, 0, row)


def easychair(path: Path, count: int) -> None:
    def rows() -> Iterator[list[object]]:
        yield ["submission #", "member #", "number", "version", "text", "scores"]
        for r in reviews(count):
            text = f"(REVIEW) {r.text}\n(CONFIDENTIAL REMARKS FOR THE PROGRAM COMMITTEE) None."
            yield [r.paper, r.reviewer, r.number, 1, text, f"Overall evaluation: {r.score}"]

    _write_csv(path, rows())


def cmt(path: Path, count: int) -> None:
    def row(*cells: object) -> str:
        return (
            "<Row>" + "".join(f"<Cell><Data>{escape(str(cell))}</Data></Cell>" for cell in cells) + "</Row>\n"
        )

    space = "urn:schemas-microsoft-com:office:spreadsheet"
    with path.open("w", encoding="utf-8") as file:
        file.write(f'<Workbook xmlns="{space}" xmlns:ss="{space}"><Worksheet ss:Name="Main"><Table>')
        file.write(
            row(
                "Paper ID",
                "Reviewer Email",
                "Reviewer Number",
                "Q1 (Overall rating - Value)",
                "Q2 (Comments)",
            )
        )
        file.writelines(
            row(r.paper, f"r{r.reviewer}@example.org", r.number, r.score, r.text) for r in reviews(count)
        )
        file.write("</Table></Worksheet></Workbook>")


def hotcrp(path: Path, count: int) -> None:
    with path.open("w") as file:
        for r in reviews(count):
            about = {"object": "review", "pid": r.paper, "ordinal": "ABCD"[r.number - 1]}
            answers = {"reviewer_email": f"r{r.reviewer}@example.org", "OveMer": r.score, "ComAut": r.text}
            file.write(("," if file.tell() else "[") + json.dumps(about | answers))
        file.write("]")


def openreview(path: Path, count: int) -> None:
    with path.open("w") as file:
        for r in reviews(count):
            paper = f"Example.org/2027/Conference/Submission{r.paper}"
            signature = f"{paper}/Reviewer_{r.number}"
            note = {"id": f"n{r.paper}-{r.number}", "forum": f"f{r.paper}", "signatures": [signature]}
            content = {"rating": {"value": r.score}, "confidence": {"value": 3}, "review": {"value": r.text}}
            print(
                json.dumps(note | {"invitations": [f"{paper}/-/Official_Review"], "content": content}),
                file=file,
            )
            print(json.dumps({"id": signature, "members": [f"~Reviewer_{r.reviewer}"]}), file=file)


WRITERS: dict[str, Callable[[Path, int], None]] = {
    writer.__name__: writer for writer in (plain, xlsx, easychair, cmt, hotcrp, openreview)
}
