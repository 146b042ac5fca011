"""The tables with a row for each review."""

from collections.abc import Iterator

from grading.counts import count_by, countable_grades
from grading.rubric import CRITERIA
from inference.assessment.concerns import grading_order, reading_figures
from inference.assessment.figures import ReviewFigures, figures_by_review
from inference.flags.selectors import flags_by_review
from inference.ranking.reviews import review_ranking_for
from inference.ranking.selectors import ranking_for
from venues.access import Viewer
from venues.bulk import chunks
from venues.models.submissions import SCORE_COUNTS
from venues.tables import Cell, Table

MODEL_FIGURES = ("p_agrees", "entropy", "conformity", "conformity_sd")
QUALITY_FIGURES = ("quality", "quality_sd", "quality_low", "quality_high")
RANK_FIGURES = ("rank", "mean_rank", "rank_lo", "rank_hi", "mean_grade", "n_grades", "ess", "rhat")


def reviews_table(viewer: Viewer) -> Table:
    columns = ["review_id", "paper_id", "score", *MODEL_FIGURES, "quality", "quality_sd", "n_grades", "flags"]
    columns += ["quality_lo", "quality_hi", "text_quality", *(f"quality_{key}" for key in CRITERIA)]
    columns += ["concern", "text_score", "not_read"]
    columns += ["p_accept_without", "set_aside", "grading_order"]
    return Table(columns, _review_rows(viewer))


def review_ranking_table(viewer: Viewer) -> Table:
    """The graded reviews, best first."""
    ranking, names = review_ranking_for(viewer), dict(viewer.reviews().values_list("pk", "external_id"))
    rows = [
        [names[row.review], *(round(getattr(row, column), 6) for column in RANK_FIGURES)]
        for row in (ranking.reviews() if ranking else [])
    ]
    return Table(("review_id", *RANK_FIGURES), rows)


def _review_rows(viewer: Viewer) -> Iterator[list[Cell]]:
    flags, n_grades = flags_by_review(viewer), count_by(countable_grades(viewer), "review_id")
    scale = viewer.venue.scale if viewer.venue.cut is not None else None
    reviews = viewer.reviews().order_by("pk").values_list("pk", "external_id", "paper__external_id", "score")
    chance_without, order = _chances_without(viewer), grading_order(viewer)
    set_aside = dict(viewer.reviews().exclude(set_aside_at=None).values_list("pk", "set_aside_reason"))
    for chunk in chunks(reviews):
        assessed = figures_by_review(viewer, [pk for pk, *_ in chunk])
        read = reading_figures(viewer, [pk for pk, *_ in chunk])
        for pk, review, paper, score in chunk:
            figures = assessed.get(pk, ReviewFigures())
            quality = [getattr(figures, name) for name in QUALITY_FIGURES]
            yield [
                review,
                paper,
                None if score is None or scale is None else _as_written(scale.label(score)),
                *(getattr(figures, name) for name in MODEL_FIGURES),
                *quality[:2],
                n_grades.get(pk, 0) if viewer.sees_grades_of(pk) else None,
                ";".join(flags.get(pk, ())),
                *quality[2:],
                figures.text_quality,
                *((figures.criteria or {}).get(key, {}).get("mean") for key in CRITERIA),
                read[pk].concern,
                read[pk].text_score,
                read[pk].not_read,
                chance_without.get(pk),
                set_aside.get(pk, ""),
                order.get(pk),
            ]


def _chances_without(viewer: Viewer) -> dict[int, float]:
    """By review. Where a review has no score that counts, that is its paper's chance as it is."""
    ranking = ranking_for(viewer)
    if ranking is None:
        return {}
    by_paper = {row.paper: row.p_accept for row in ranking.rows()}
    unscored = viewer.reviews().exclude(SCORE_COUNTS).values_list("pk", "paper_id")
    chances = {review: by_paper[paper] for review, paper in unscored if paper in by_paper}
    found = ranking.review_chances
    chances.update(zip(found.review.tolist(), found.p_accept_without.tolist(), strict=True))
    return {review: round(chance, 6) for review, chance in chances.items()}


def _as_written(label: str) -> Cell:
    try:
        number = float(label)
    except ValueError:
        return label
    return int(number) if number.is_integer() else number
