"""Writes the example files again: `python -m examples.make`. Everything in them is simulated."""

from pathlib import Path
from random import Random

from grading.rubric import CRITERIA
from peerlens.demo.conference import simulate, simulate_graders
from peerlens.demo.plain_files import as_csv, plain_files

SEED, PAPERS, GRADED = 7, 40, 45


def main() -> None:
    edition, random = simulate(SEED, PAPERS), Random(SEED)
    files, graders = plain_files(edition, random), simulate_graders(SEED, 6)
    grades = (
        [grader.grader_id, review.review_id, *grader.grade(random, review.writing)[0].values()]
        for review in random.sample(edition.reviews, GRADED)
        for grader in random.sample(graders, 3)
    )
    files["grades.csv"] = as_csv(["grader_id", "review_id", *CRITERIA], grades)
    for name, content in files.items():
        Path(__file__).with_name(name).write_text(content, encoding="utf-8", newline="")


if __name__ == "__main__":
    main()
