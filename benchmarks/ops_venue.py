"""What the operations benchmarks stand on: a simulated venue of any size, and a PostgreSQL of their own."""

import csv
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

import httpx

from grading.rubric import CRITERIA
from peerlens.demo.writing import invent_topic, write_review
from tests.support.site import Site, free_port

VENUE = "simulated"
CHAIR = "chair@example.org"
ACCEPT_FROM = 6
REVIEWS_A_PAPER = 4
CONFLICTS_A_PAPER = 8
PAPERS_AN_AREA = 20
# The demo's reviews are short. This many of them make one as long as ICLR's.
WRITINGS_A_REVIEW = 4


def write_venue(folder: Path, papers: int, seed: int = 0) -> list[Path]:
    """Write the files to import, with a reviewer for every three papers, and grades.csv beside them."""
    random, reviewers = Random(seed), max(papers // 3, 2 * (REVIEWS_A_PAPER + CONFLICTS_A_PAPER))
    paper_rows, reviews, relations = [], [], []
    for paper in range(papers):
        topic, quality = invent_topic(random), random.gauss(5.1, 1.3)
        accepted = quality + random.gauss(0, 0.5) > 5.8
        paper_rows.append([paper, topic.title, topic.track, "Accept" if accepted else "Reject"])
        panel = random.sample(range(reviewers), REVIEWS_A_PAPER + CONFLICTS_A_PAPER)
        for reviewer in panel[:REVIEWS_A_PAPER]:
            score = min(10, max(1, round(random.gauss(quality, 1.1))))
            parts = [write_review(random, topic, score >= ACCEPT_FROM) for _ in range(WRITINGS_A_REVIEW)]
            text = "\n\n".join(part.text for part in parts)
            reviews.append([len(reviews), paper, f"R{reviewer}", score, random.randint(2, 5), text])
        relations += [[paper, f"R{reviewer}", "conflict"] for reviewer in panel[REVIEWS_A_PAPER:]]
        relations.append([paper, f"AC{paper // PAPERS_AN_AREA}", "area_chair"])
    # Conflicts make every page filter, so the chair has some.
    relations += [[paper, "chair", "conflict"] for paper in range(0, papers, 100)]
    people = [[f"R{n}", f"r{n}@example.org", f"Reviewer {n}", "reviewer"] for n in range(reviewers)]
    areas = range(-(-papers // PAPERS_AN_AREA))
    people += [[f"AC{n}", f"ac{n}@example.org", f"Area Chair {n}", "area_chair"] for n in areas]
    people.append(["chair", CHAIR, "Program Chair", "chair"])
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "grades.csv", f"review_id,grader_id,{','.join(CRITERIA)}", _grades(len(reviews), random))
    return [
        _write(folder / "papers.csv", "paper_id,title,track,decision", paper_rows),
        _write(folder / "reviews.csv", "review_id,paper_id,reviewer_id,score,confidence,text", reviews),
        _write(folder / "people.csv", "reviewer_id,email,name,role", people),
        _write(folder / "relations.csv", "paper_id,reviewer_id,relation", relations),
    ]


def _grades(reviews: int, random: Random) -> Iterator[list[object]]:
    biases = [random.gauss(0, 0.3) for _ in range(max(10, reviews // 40))]
    for review in range(reviews):
        merit = random.gauss(3.1, 0.5)
        for grader in random.sample(range(len(biases)), 3):
            ratings = (round(random.gauss(merit + biases[grader], 0.6)) for _ in CRITERIA)
            yield [review, f"G{grader}", *(min(4, max(1, rating)) for rating in ratings)]


def _write(path: Path, header: str, rows: Iterable[list[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def import_command(files: list[Path]) -> list[object]:
    return ["import", VENUE, *files, "--accept-from", ACCEPT_FROM, "--simulated"]


def open_link_batch(site: Site, *selection: object) -> str:
    """Publish an unpaid batch, three graders a review, and return its link's path."""
    terms = ["--channel=link", "--per-person=5000", f"--contact={CHAIR}"]
    number = re.search(r"Batch (\d+)", site.run("batch", "create", VENUE, *terms, *selection).stdout)[1]
    published = site.run("batch", "publish", number, "--statement=public").stdout
    return re.search(r"/work/link/[\w-]+/", published)[0]


class Postgres:
    """A server with PostgreSQL's default settings, fsync included."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"postgres://peerlens@127.0.0.1:{self.port}/postgres"

    def run(self, program: str, *arguments: str) -> None:
        programs = subprocess.check_output(["pg_config", "--bindir"], text=True).strip()
        command = [f"{programs}/{program}", f"--pgdata={self.folder}/data", *arguments]
        user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        subprocess.run(command, check=True, user=user, cwd=self.folder, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        self.run("pg_ctl", "start", "--log=log", f"--options=-h 127.0.0.1 -p {self.port} -k ''")

    def crash(self) -> None:
        """Stop at once, with no checkpoint, so that the next start must replay the log."""
        self.run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        server = Postgres(Path(folder))
        server.run("initdb", "--username=peerlens", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8")
        server.start()
        try:
            yield server
        finally:
            server.crash()


@contextmanager
def signed_in(site: Site, email: str) -> Iterator[httpx.Client]:
    link = site.run("link", email).stdout.strip()
    with httpx.Client(base_url=site.url, follow_redirects=True, timeout=120) as browser:
        browser.get(link)
        browser.post(link, headers={"X-CSRFToken": browser.cookies["csrftoken"]}).raise_for_status()
        browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
        yield browser
