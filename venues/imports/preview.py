"""What a chair sees of a plan. Papers that they have a conflict with are in no count, list or example."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypedDict

from django.db.models import F

from venues.bulk import chunks
from venues.imports.changes import summary_lines, totals_of
from venues.imports.listing import LISTED, list_additions, list_edits
from venues.imports.plan import Plan
from venues.imports.remarks import remarks_on, remarks_on_changed_people
from venues.masking import index_names, mask
from venues.models import Review
from venues.parsers import fields
from venues.parsers.decisions import MEANINGS
from venues.parsers.records import ReviewRecord, Skipped
from venues.parsers.review_form import compose, first_answer, holds_levels

SEARCHED_FOR_EXAMPLES = 500
LARGE_REMOVAL = 0.1  # of the venue's reviews


class Preview(TypedDict):
    """Plain data, so that a job can store it for a page."""

    files: list[tuple[str, str]]
    encodings: dict[str, str]  # by text file
    columns: list[str]  # of all tables
    counts: dict[str, int]
    problem: str
    notes: list[str]
    fields: list[dict[str, Any]]
    levels: list[dict[str, Any]]
    levels_declared: bool
    accept_from: str
    borderline: str
    cut: str
    decisions: list[dict[str, Any]]
    sample: dict[str, str] | None
    totals: dict[str, dict[str, int]]
    changes: list[dict[str, Any]]  # removals and edits, with their old and new values
    changes_count: int
    added: dict[str, list[str]]
    disagreements: list[dict[str, Any]]
    disagreements_count: int
    possibly_withdrawn: list[dict[str, Any]]
    possibly_withdrawn_count: int
    large_removal: str  # a warning, or empty
    stale_grades: int
    skipped: list[dict[str, Any]]
    has_conflicts: bool
    stored: bool


def describe(plan: Plan) -> Preview:
    bundle, hidden = plan.bundle, plan.conflicts
    reviews = [review for review in bundle.reviews if review.paper not in hidden]
    relations = [relation for relation in bundle.relations if relation.paper not in hidden]
    # Someone who appears only on a hidden paper is one of its authors or reviewers.
    unseen = {review.reviewer for review in bundle.reviews} | {
        relation.person for relation in bundle.relations
    }
    unseen -= {review.reviewer for review in reviews} | {relation.person for relation in relations}
    changes = [
        change
        for change in plan.changes
        if change.paper not in hidden and not (change.what == "person" and change.key in unseen)
    ]
    totals = totals_of(changes)
    disagreements = [
        each
        for each in sorted(plan.merge.disagreements.values(), key=lambda each: not each.both_changed)
        if each.paper not in hidden and not (each.what == "person" and each.key in unseen)
    ]
    absent = [key for key in plan.absences.possibly_withdrawn if key not in hidden]
    edits = [change for change in changes if change.action != "added"]
    labels = Counter(paper.decision for key, paper in bundle.papers.items() if key not in hidden)
    people = [change.key for change in changes if change.what == "person"]
    return Preview(
        files=bundle.files,
        encodings=bundle.reading.encodings,
        columns=list(
            dict.fromkeys(name[:200] for header in bundle.reading.headers.values() for name in header)
        ),
        counts={
            "papers": len(bundle.papers.keys() - hidden),
            "reviews": len(reviews),
            "reviewers": len({review.reviewer for review in reviews} - {""}),
            "people": len(bundle.people.keys() - unseen),
            "conflicts": sum(relation.kind in ("author", "conflict") for relation in relations),
            "ratings": sum(len(review.ratings or ()) for review in reviews)
            + sum(rating.paper not in hidden for rating in bundle.ratings),
        },
        problem=plan.problem,
        notes=bundle.notes + remarks_on(plan, reviews, hidden) + remarks_on_changed_people(plan, people),
        fields=_fields(plan, reviews),
        levels=_levels(plan, hidden),
        levels_declared=plan.ladder.declared,
        accept_from=plan.kept.accept_from,
        borderline=plan.kept.borderline,
        cut=plan.scale.describe() if plan.scale else "",
        decisions=[
            {"label": label, "papers": labels[label], "meaning": meaning, "says": MEANINGS[meaning]}
            for label, meaning in plan.papers.meanings.items()
            if labels[label]
        ][:LISTED],
        sample=_sample(plan, reviews),
        totals=totals,
        changes=list_edits(plan, edits),
        changes_count=len(edits),
        added=list_additions([change for change in changes if change.action == "added"]),
        disagreements=[each._asdict() for each in disagreements[:LISTED]],
        disagreements_count=len(disagreements),
        possibly_withdrawn=[
            {
                "key": key,
                "title": plan.papers.papers[key].title,
                "keeps_reviews": key in plan.absences.keep_their_reviews or not bundle.reviews,
            }
            for key in absent[:LISTED]
        ],
        possibly_withdrawn_count=len(absent),
        large_removal=_large_removal(plan, totals.get("review", {}).get("removed", 0)),
        stale_grades=_stale_grades(plan, hidden),
        skipped=group_skipped(row for row in bundle.skipped if row.paper not in hidden),
        has_conflicts=bool(hidden),
        stored=False,
    )


def _large_removal(plan: Plan, removed: int) -> str:
    before = sum(not state.removed and state.paper not in plan.conflicts for state in plan.stored.values())
    if removed <= LARGE_REMOVAL * before:
        return ""
    return (
        f"This import removes {removed:,} of the venue's {before:,} reviews, which is more than a tenth. "
        "If the files hold only some of the reviews, keep the others (--keep-missing)."
    )


def group_skipped(rows: Iterable[Skipped]) -> list[dict[str, Any]]:
    by_reason: dict[str, list[str]] = {}
    for row in rows:
        by_reason.setdefault(row.reason, []).append(row.where)
    return [
        {"reason": reason, "count": len(places), "places": places[:LISTED]}
        for reason, places in by_reason.items()
    ]


def _fields(plan: Plan, reviews: list[ReviewRecord]) -> list[dict[str, Any]]:
    form = plan.form
    examples: dict[str, str] = {}
    for review in reversed(reviews[:SEARCHED_FOR_EXAMPLES]):
        examples |= plan.bundle.answers(review)
    uses = {"score": form.score, "confidence": form.confidence, "shown": form.shown, "hidden": form.hidden}
    rows, doubtful = [], form.in_doubt(plan.bundle, plan.choices, plan.kept)
    for use, names in uses.items():
        for name in names:
            about = plan.bundle.fields[name]
            why = (
                "confidential" if about.private or (fields.is_private(name) and not about.for_authors) else ""
            )
            if name in doubtful:
                why = "do authors see it?"
            if use == "hidden" and not why and (holds_levels(about) or not fields.is_public(name)):
                why = "another score" if holds_levels(about) else "not recognised"
            example = " ".join(examples.get(name, "")[:200].split())[:120]
            rows.append({"name": name, "use": use, "why": why, "example": example})
    return rows


def _levels(plan: Plan, hidden: set[str]) -> list[dict[str, Any]]:
    states = plan.reviews.after.values() if plan.reviews else []
    given = Counter(state.label for state in states if not state.removed and state.paper not in hidden)
    return [
        {
            "symbol": level.symbol,
            "wording": level.label if level.label != level.symbol else "",
            "reviews": given[rung.label],
            "side": plan.scale.side(rung.value) if plan.scale else 0,
        }
        for level, rung in zip(plan.ladder.levels, plan.ladder.rungs, strict=True)
    ]


def _sample(plan: Plan, reviews: list[ReviewRecord]) -> dict[str, str] | None:
    """The early review that answers the most fields, since it best shows what is left out."""
    if not reviews:
        return None
    review = max(reviews[:SEARCHED_FOR_EXAMPLES], key=lambda review: len(plan.bundle.answers(review)))
    answers, writer = plan.bundle.answers(review), plan.people.members.get(review.reviewer)
    read = next((each for each in plan.incoming if each.record is review), None)
    text = mask(
        compose(answers, plan.form.shown), index_names(plan.people.names()), writer.name if writer else ""
    )
    return {
        "score": read.score.symbol
        if read and read.score
        else first_answer(answers, plan.form.score)[:40] or "none",
        "confidence": f"{read.confidence:g}" if read and read.confidence is not None else "",
        "text": text,
    }


def _stale_grades(plan: Plan, hidden: set[str]) -> int:
    """The grades that count now and will not, because their review's text changes."""
    if plan.reviews is None:
        return 0
    edited = [
        old.pk
        for key, old in plan.reviews.stored.items()
        if old.pk and old.text != plan.reviews.after[key].text and old.paper not in hidden
    ]
    graded = Review.objects.filter(grades__current=True, grades__text=F("text"))
    return sum(graded.filter(pk__in=chunk).count() for chunk in chunks(edited))


def summary(preview: Preview) -> str:
    """What changed, in a line for each kind of thing."""
    lines = summary_lines(preview["totals"])
    if preview["stale_grades"]:
        lines.append(
            f"Grades that are kept but marked stale, since the text changed: {preview['stale_grades']:,}."
        )
    return "\n".join(lines) or "No paper, review or person changes."


def names_people(preview: Preview) -> bool:
    """Whether showing the preview must go into the audit log."""
    rows = [*preview["changes"], *preview["disagreements"]]
    writers = any(value["field"] == "reviewer" for row in rows for value in row.get("values", []))
    return writers or bool({"person", "relation"} & {*preview["added"], *(row["what"] for row in rows)})


def found_counts(preview: Preview) -> list[tuple[str, int]]:
    """The counts worth showing, in order, each with its noun."""
    counts = preview["counts"]
    nouns = ["paper", "review", "reviewer", "person", "conflict", "rating"]
    shown = []
    for noun in nouns:
        plural = "people" if noun == "person" else f"{noun}s"
        count = 0 if noun == "person" and counts[plural] == counts["reviewers"] else counts[plural]
        if count or noun in nouns[:2]:
            shown.append((noun if count == 1 else plural, count))
    return shown
