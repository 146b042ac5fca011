"""The `reviews` and `graders` exports."""

from collections.abc import Iterable, Iterator

from django.db.models import Count, OuterRef, QuerySet, Subquery

from grading.grades import USABLE, usable_grades, visible_to
from grading.models import Grade, Grader
from grading.rubric import CRITERIA
from inference.attention.flags import flags_by_review
from inference.exports.table import Cell, Table
from venues.access import Viewer

MODEL_FIGURES = ("p_agrees", "entropy", "conformity", "conformity_sd")
QUALITY_FIGURES = ("quality", "quality_sd", "quality_low", "quality_high")
GRADER_FIGURES = ("bias", "bias_sd", "reliability", "reliability_sd", "p_ignores")


def count_by(grades: QuerySet[Grade], field: str) -> dict[int, int]:
    return dict(grades.values_list(field).annotate(count=Count("pk")).order_by())


def countable_grades(viewer: Viewer) -> QuerySet[Grade]:
    """Counting a grade that the viewer cannot see would give away who graded the viewer's own review."""
    return usable_grades(viewer.venue).filter(visible_to(viewer))


def visible_graders(viewer: Viewer) -> QuerySet[Grader]:
    """Those with a grade that the viewer may see."""
    # Not EXISTS, which PostgreSQL answers by reading all of the venue's grades.
    one = Grade.objects.filter(visible_to(viewer), grader=OuterRef("pk")).values("pk")[:1]
    return viewer.venue.graders.alias(one_grade=Subquery(one)).filter(one_grade__isnull=False)


def count_grades_of(viewer: Viewer, graders: Iterable[Grader]) -> dict[int, int]:
    """`countable_grades` for a page of the venue's graders, without a scan of the venue."""
    return count_by(Grade.objects.filter(USABLE, visible_to(viewer), grader__in=list(graders)), "grader_id")


def reviews_table(viewer: Viewer) -> Table:
    columns = ["review_id", "paper_id", "score", *MODEL_FIGURES, "quality", "quality_sd", "n_grades", "flags"]
    columns += ["quality_lo", "quality_hi", "text_quality", *(f"quality_{key}" for key in CRITERIA)]
    return Table(columns, _review_rows(viewer))


def graders_table(viewer: Viewer) -> Table:
    n_grades = count_by(countable_grades(viewer), "grader_id")
    figures = [f"assessment__{name}" for name in GRADER_FIGURES]
    graders = visible_graders(viewer).order_by("external_id").values_list("pk", "external_id", *figures)
    rows = ([name, n_grades.get(pk, 0), *found] for pk, name, *found in graders)
    return Table(["grader_id", "n_grades", *GRADER_FIGURES], rows)


def _review_rows(viewer: Viewer) -> Iterator[list[Cell]]:
    flags, n_grades = flags_by_review(viewer), count_by(countable_grades(viewer), "review_id")
    scale = viewer.venue.scale if viewer.venue.cut is not None else None
    figures = [
        f"assessment__{name}" for name in (*MODEL_FIGURES, *QUALITY_FIGURES, "text_quality", "criteria")
    ]
    reviews = (
        viewer.reviews()
        .order_by("pk")
        .values_list("pk", "external_id", "paper__external_id", "score", *figures)
    )
    for pk, review, paper, score, *found, text_quality, criteria in reviews.iterator():
        model, quality = found[: len(MODEL_FIGURES)], found[len(MODEL_FIGURES) :]
        if pk not in n_grades:  # Ungraded, the viewer's own, or its grades have ceased to count.
            quality, criteria = [None] * len(quality), None
        own = pk in viewer.own_review_ids
        if own:  # With few co-reviewers, any figure from these grades would give its graders away.
            model[2:] = None, None
        yield [
            review,
            paper,
            None if score is None or scale is None else _as_written(scale.label(score)),
            *model,
            *quality[:2],
            None if own else n_grades.get(pk, 0),
            ";".join(flags.get(pk, ())),
            *quality[2:],
            text_quality,
            *((criteria or {}).get(key, {}).get("mean") for key in CRITERIA),
        ]


def _as_written(label: str) -> Cell:
    try:
        number = float(label)
    except ValueError:
        return label
    return int(number) if number.is_integer() else number
