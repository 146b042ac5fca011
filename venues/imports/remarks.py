"""What a chair should know about a plan. Nothing here speaks of the papers that they have a conflict with."""

from collections import defaultdict
from collections.abc import Callable

from venues.access import Viewer
from venues.imports.plan import Plan
from venues.models import Member, Role
from venues.parsers.cells import listed
from venues.parsers.records import ReviewRecord

# What higher packages have to say of those who join the committee. Add to it in one of the `JOB_MODULES`.
remarks_on_people: list[Callable[[Viewer, list[Member]], list[str]]] = []


def remarks_on_changed_people(plan: Plan, keys: list[str]) -> list[str]:
    members = [plan.people.members[key] for key in dict.fromkeys(keys) if key in plan.people.members]
    committee = [member for member in members if member.role != Role.NONE]
    return [remark for remarks_of in remarks_on_people for remark in remarks_of(plan.viewer, committee)]


def remarks_on(plan: Plan, reviews: list[ReviewRecord], hidden: set[str]) -> list[str]:
    remarks = []
    if plan.left_alone:
        remarks.append(
            "What is stored of the papers that you have a conflict with is left alone, whatever the files "
            "say. To update them, ask a chair without that conflict to import the files."
        )
    if plan.people.erased:
        remarks.append(
            "The files name someone who was erased at their request. Their reviews and conflicts stay under "
            "an anonymous id, and their name and address are not stored."
        )
    unscored = [r.record.where for r in plan.incoming if r.score is None and r.record.paper not in hidden]
    if unscored:
        remarks.append(
            f"Reviews without a score: {len(unscored):,} (first: {unscored[0]}). They are kept unscored."
        )
    undecided = {key for key, paper in plan.bundle.papers.items() if paper.decision == ""} - hidden
    if any(plan.papers.papers[key].decision for key in undecided):
        remarks.append("Papers that have a decision here and none in the files keep their decision.")
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    for review in reviews:
        places[review.paper, review.reviewer].append(review.where)
    if repeats := [where for (_, reviewer), where in places.items() if reviewer and len(where) > 1]:
        remarks.append(
            f"Reviewers with more than one review of a paper: {len(repeats):,} (first: {repeats[0][0]} and "
            f"{repeats[0][1]}). Each review counts. If one replaces the other, remove the earlier one."
        )
    if doubtful := plan.form.in_doubt(plan.bundle, plan.choices, plan.kept):
        remarks.append(
            f"Do authors see {listed(doubtful)}? Only HotCRP's JSON download says, so for now graders do "
            "not. If authors do, add that file or choose what graders see (--text FIELD)."
        )
    if reviews and plan.form.score and not plan.form.shown:
        remarks.append(
            "No text field is shown to graders. Reviews that have a text already keep it."
            if not plan.choices.text
            else "No text field is shown to graders."
        )
    if any(plan.bundle.people[review.reviewer].anonymous for review in reviews if review.reviewer):
        remarks.append(
            "Without the map of anonymous reviewers, every review counts as another reviewer's. "
            "`peerlens pull-openreview` fetches the map."
        )
    return remarks
